package controller_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

// loseVolume replaces the PVC by a new one, as the StatefulSet does after a deletion.
func (s *site) loseVolume() {
	s.T.Helper()
	s.node.Hold(func() {
		s.Run("patch", "pvc", "db-data-db-0", "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
		s.remove(&corev1.PersistentVolumeClaim{ObjectMeta: named("db-data-db-0")}, s.pod())
	})
}

func TestSlowALostVolumeStaysEmptyUntilAnOperationAgreesAndCostsNoBackup(t *testing.T) {
	s, folder := newTimedSiteWith(t, nil), s3.Folder(t)
	instance := hourly(1)
	instance.Spec.Database = "shop"
	s.ready(instance, newStore(folder))
	s.admin("CREATE TABLE shop.t AS SELECT 'precious' AS c")
	early := newOperation("early", v1alpha1.OperationTypeReinitialize)
	s.Create(early)
	s.WaitReason(early, v1alpha1.ReasonFailed, "has its data")
	s.advance(time.Hour)
	precious := s.settled(good)[0]
	s.Edit(instance, func() { instance.Spec.Restore.Backup = precious.Name })
	s.WaitReady(instance)

	s.loseVolume()
	s.WaitReason(instance, v1alpha1.ReasonDataLost, "it is empty", "reinitialize", "newest Backup is "+precious.Name)
	s.advance(time.Hour)
	s.settled(good)
	s.operator.RequireRest()
	assert.False(t, s.server().Runs(), "it has restored by itself")

	s.Edit(instance, func() { instance.Spec.Restore = v1alpha1.Restore{} })
	s.WaitReason(instance, v1alpha1.ReasonDataLost)
	consent := newOperation("consent", v1alpha1.OperationTypeReinitialize)
	consent.Spec.Mode = ""
	s.ready(consent)
	s.WaitReady(instance)
	assert.Empty(t, s.admin("SHOW TABLES FROM shop"))
	s.advance(time.Second)
	ofTheEmpty := s.settled(good, good)[1]
	s.advance(time.Hour)
	s.WaitGone(ofTheEmpty)
	assert.Equal(t, precious.Name, s.settled(good, good)[0].Name)

	s.loseVolume()
	s.Edit(instance, func() { instance.Spec.Restore.Backup = precious.Name })
	s.WaitReason(instance, v1alpha1.ReasonDataLost)
	s.ready(newOperation("again", v1alpha1.OperationTypeReinitialize))
	s.WaitReady(instance)
	assert.Equal(t, []string{"precious"}, s.admin("SELECT c FROM shop.t"))
	assert.NotContains(t, instance.Status.Message, "spec.restore")
}

func TestAPodFromTheLastReleaseThatInitialisesAnewIsReported(t *testing.T) {
	t.Parallel()
	s, folder := &site{User: suite.User(t)}, s3.Folder(t)
	s.addStorageClasses()
	s.node = mysqltest.Play(s.User, nil)
	released := suite.StartReleased(s.User, "--agent-image="+mysqltest.ReleasedAgentImage)
	instance, user := newInstance(), newUser("app")
	s.ready(instance, newStore(folder), user)
	released.Stop()
	s.operator = suite.Start(s.User, quiet())
	s.WaitFor(instance, func() bool { return instance.Status.Applied.DataID != "" })

	s.loseVolume()
	s.WaitReason(instance, v1alpha1.ReasonDataLost, "initialised anew")
	backup := newBackup("of-nothing")
	s.Create(backup)
	s.WaitReason(backup, v1alpha1.ReasonInstanceNotReady)
	lost := instance.Status.Applied.DataID
	s.ready(newOperation("consent", v1alpha1.OperationTypeReinitialize))
	s.WaitReady(instance, user, backup)
	assert.NotEqual(t, lost, backup.Status.Details.DataID)
}

func TestAPodFromTheLastReleaseWhosePVCIsEmptiedIsReportedAndPrunesNothing(t *testing.T) {
	t.Parallel()
	s, folder := timedSite{site: &site{User: suite.User(t)}, clock: clocktesting.NewFakePassiveClock(time.Now()), launch: quiet()}, s3.Folder(t)
	s.addStorageClasses()
	s.node, s.launch.Clock = mysqltest.Play(s.User, nil), s.clock
	released := suite.StartReleased(s.User, "--agent-image="+mysqltest.ReleasedAgentImage)
	instance := newInstance()
	s.ready(instance, newStore(folder))
	released.Stop()
	s.operator = suite.Start(s.User, s.launch)
	s.Edit(instance, func() { instance.Spec.BackupSchedule = hourly(1).Spec.BackupSchedule })
	s.WaitReady(instance)
	s.advance(time.Hour)
	precious := s.settled(good)[0]

	s.node.Hold(func() {
		s.server().Stop()
		s.Must(errors.Join(os.RemoveAll(s.server().Volume()), os.Mkdir(s.server().Volume(), 0o700)))
		s.remove(s.pod())
	})
	s.WaitReason(instance, v1alpha1.ReasonDataLost, "initialised anew", "newest Backup is "+precious.Name)
	s.advance(time.Hour)
	s.operator.RequireRest()
	assert.Equal(t, precious.Name, s.settled(good)[0].Name)

	s.ready(newOperation("consent", v1alpha1.OperationTypeReinitialize))
	s.advance(time.Second)
	accepted := s.settled(good, good)[1].Status.Details.DataID
	assert.NotEqual(t, precious.Status.Details.DataID, accepted)

	// The current agent keeps the identity in a file.
	s.ready(newOperation("new-agent", v1alpha1.OperationTypeRestart))
	s.Eventually(s.hasAccounts())
	s.WaitReady(instance)
	assert.Equal(t, accepted, instance.Status.Applied.DataID)
}

func TestAnOutOfMemoryKillIsNamedWhileTheServerIsDownAndOnceItIsBack(t *testing.T) {
	s, instance := newSite(t, quiet(), nil), newInstance()
	s.ready(instance)
	s.server().KillForMemory("mysql", time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC))
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetFailed, "Container mysql of pod db-0", "memory")
	s.node.Hold(func() { s.Must(s.server().Restart(t.Context(), "mysql")) })
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "its container mysql ran out of memory and was killed at 2030-01-02T03:04:05Z; raise its memory limit")
}

func TestADroppedDatabaseIsSaidToHaveComeBackEmpty(t *testing.T) {
	s, instance := newSite(t, vigilant(), warm), newInstance()
	instance.Spec.Database = "shop"
	s.ready(instance)
	assert.NotContains(t, instance.Status.Message, "dropped")
	s.admin("DROP DATABASE shop")
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "shop had been dropped, and was created again, empty")
}

func TestAnInstanceKeepsClearOfAnApplicationOfItsName(t *testing.T) {
	s, user := newSite(t, quiet(), warm), newUser("app")
	theirs := &corev1.Service{ObjectMeta: named("db"), Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "db"}, Ports: []corev1.ServicePort{{Port: 80}}}}
	user.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: "app"}
	s.Create(theirs)
	s.ready(newInstance(), user)
	assert.NotContains(t, s.pod().Labels, "app")
	name, _, _ := strings.Cut(string(s.secret("app")["host"]), ".")
	ours := &corev1.Service{ObjectMeta: named(name)}
	s.Get(ours)
	assert.Subset(t, s.pod().Labels, ours.Spec.Selector)
	s.Eventually(func() error { return s.verified(s.secret("app")) })
}
