package controller_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
)

func restoring(from v1alpha1.Restore) *v1alpha1.Instance {
	instance := newInstance()
	instance.Spec.Restore = from
	return instance
}

func TestSlowARestoreBringsBackDataAndAccountsAndNeverRunsOverLaterRows(t *testing.T) {
	s, folder := newSite(t, quiet(), nil), s3.Folder(t)
	store, user, grant, backup := newStore(folder), newUser("app"), newGrant("grant"), newBackup("nightly")
	backup.Spec.Compression = v1alpha1.CompressionZstd
	s.ready(newInstance(), store, user, newDatabase("shop"), grant)
	s.Must(s.as("app", "first", "CREATE TABLE shop.t (c TEXT)", "INSERT INTO shop.t VALUES ('dumped')"))
	s.ready(backup)
	s.remove(newInstance(), store)
	s.WaitGone(&appsv1.StatefulSet{ObjectMeta: named("db")}, &corev1.Pod{ObjectMeta: named("db-0")})
	s.Run("patch", "pvc", "db-data-db-0", "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
	s.remove(&corev1.PersistentVolumeClaim{ObjectMeta: named("db-data-db-0")})
	s.Edit(user, func() { user.Spec.Password = "second" })
	s.Edit(grant, func() { grant.Spec.AccessMode = v1alpha1.AccessModeReadOnly })

	instance := restoring(v1alpha1.Restore{Backup: "typo"})
	s.Create(instance)
	s.WaitReason(instance, v1alpha1.ReasonRestoreFailed, "Backup typo does not exist")
	s.Edit(instance, func() { instance.Spec.Restore = v1alpha1.Restore{Backup: "nightly", SHA256: strings.Repeat("0", 64)} })
	s.WaitReason(instance, v1alpha1.ReasonStoreInaccessible, "Store archive does not exist")
	require.Error(t, s.TryGet(&appsv1.StatefulSet{ObjectMeta: named("db")}))

	// Keys that may only read fail the Store's check, and are enough.
	folder.Intercept(func(r *http.Request) int { return map[bool]int{true: http.StatusForbidden}[r.Method == http.MethodPut] })
	s.Create(newStore(folder))
	s.WaitReason(instance, v1alpha1.ReasonRestoreFailed, "checksum is "+backup.Status.Details.SHA256)
	s.WaitReason(user, v1alpha1.ReasonInstanceNotReady)
	s.Edit(instance, func() { instance.Spec.Restore.SHA256 = "" })
	s.WaitReady(instance, user, grant)
	s.Must(s.admits("second")())
	s.Must(s.hasPrivileges("app@% shop.* SELECT")())

	s.admin("INSERT INTO shop.t VALUES ('later')")
	requireRows := func() {
		t.Helper()
		s.WaitReady(instance)
		assert.Equal(t, []string{"dumped", "later"}, s.admin("SELECT c FROM shop.t"))
	}
	s.EditStatus(instance, func() { instance.Status = v1alpha1.InstanceStatus{} })
	requireRows()
	s.remove(instance)
	s.WaitGone(&corev1.Pod{ObjectMeta: named("db-0")})
	instance = restoring(v1alpha1.Restore{Backup: "nightly"})
	s.Create(instance)
	requireRows()
	s.Edit(instance, func() { instance.Spec.Restore.Backup = "another" })
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "spec.restore has no effect")
	s.remove(store, backup)
	s.ready(newOperation("restart", v1alpha1.OperationTypeRestart))
	requireRows()
	s.operator.RequireRest()
}

func TestAStoreWithoutEnvsRestoresAllTheSame(t *testing.T) {
	s := newSite(t, quiet(), nil)
	s.ready(&v1alpha1.Store{ObjectMeta: named("void"), Spec: v1alpha1.StoreSpec{Backend: v1alpha1.BackendBlackhole, Bucket: "none"}},
		restoring(v1alpha1.Restore{Store: "void", Location: "/backup/black/data.sql"}))
	s.Must(s.hasDatabases("blue")())
}
