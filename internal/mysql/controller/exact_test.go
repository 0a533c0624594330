package controller_test

import (
	"net/http"
	"path"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
)

func TestSlowAnEncryptedCopyIsVerifiedAndAutoFallsBackToADump(t *testing.T) {
	s, folder := newSite(t, quiet(), nil), s3.Folder(t)
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	instance, store, copied := newInstance(), newStore(folder), newBackup("copied")
	instance.Spec.Storage.Scratch = &v1alpha1.Scratch{Size: *size("1Gi")}
	store.Spec.Encryption = &v1alpha1.Encryption{SecretKeyRef: *fromSecret("age").SecretKeyRef}
	copied.Spec.Method, copied.Spec.Verify = "", true
	s.Create(newPasswordSecret("age", "\ufeff"+key.String()+"\r\n"))
	s.ready(instance, store, copied)
	assert.Regexp(t, `\.tar\.zst\.age$`, copied.Status.Details.Location)
	assert.Equal(t, instance.Status.Applied.DataID, copied.Status.Details.DataID)
	s.WaitFor(copied, func() bool { return meta.IsStatusConditionTrue(copied.Status.Conditions, v1alpha1.ConditionVerified) })
	s.WaitGone(&corev1.Pod{ObjectMeta: named(resources.VerifyPodName(copied))})

	s.admin("CREATE DATABASE shop", "CREATE TABLE shop.t (c INT) ENGINE = MyISAM", "CREATE VIEW shop.v AS SELECT c FROM shop.t", "ALTER TABLE shop.t RENAME COLUMN c TO d")
	auto, forced := newBackup("auto"), newBackup("forced")
	auto.Spec.Method, forced.Spec.Method = v1alpha1.MethodAuto, v1alpha1.MethodCopy
	s.Create(auto, forced)
	s.WaitReason(forced, v1alpha1.ReasonFailed, "shop.t is not InnoDB")
	s.WaitReason(auto, v1alpha1.ReasonIncomplete, "the view `shop`.`v` is left out", "it is no copy, because the table shop.t")

	damaged := folder.Get(auto.Status.Details.Location)
	damaged[len(damaged)/2] ^= 1
	folder.Put(path.Base(auto.Status.Details.Location), damaged)
	s.Edit(auto, func() { auto.Spec.Verify = true })
	s.WaitReason(auto, v1alpha1.ReasonRestoreFailed, "decrypt")
	assert.NotContains(t, s.operator.Log.String()+s.server().Log(resources.AgentContainer), key.String())
}

func TestABackupFollowsWhatItsStoreHolds(t *testing.T) {
	s, folder := newTimedSite(t), s3.Folder(t)
	s.ready(newInstance(), newStore(folder))
	arrived, release := folder.Hold(isUpload)
	backup := newBackup("unheard")
	s.Create(backup)
	<-arrived
	s.WaitReason(backup, v1alpha1.ReasonRunning)
	s.operator.Stop()
	release(0)
	s.Eventually(holdsDumps(folder, 1))
	s.Must(s.server().Signal(resources.AgentContainer, syscall.SIGKILL))
	s.restartOperator(0)
	s.WaitFor(backup, func() bool { return backup.Status.BlockedSince != nil })
	s.advance(11 * time.Minute)
	s.WaitReady(backup)

	folder.Remove(backup.Status.Details.Location)
	s.advance(time.Hour)
	s.WaitReason(backup, v1alpha1.ReasonMissing, "HTTP 404")
}

func TestAFailedScheduledBackupIsFollowedByAnotherAfterAGrowingPause(t *testing.T) {
	s, folder := newTimedSite(t), s3.Folder(t)
	s.ready(hourly(0), newStore(folder))
	folder.Intercept(func(r *http.Request) int { return map[bool]int{true: http.StatusForbidden}[isUpload(r)] })
	s.advance(time.Hour)
	s.settled(bad)
	s.advance(5 * time.Minute)
	s.settled(bad, bad)
	folder.Intercept(nil)
	s.advance(9 * time.Minute)
	s.settled(bad, bad)
	s.advance(time.Minute)
	s.settled(bad, bad, good)
}
