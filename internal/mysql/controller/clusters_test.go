package controller_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

// restoreCluster brings the objects back as from a cluster backup, while the operator is down.
func (s *site) restoreCluster(objects ...client.Object) {
	s.T.Helper()
	s.operator.Stop()
	s.BackUp(objects...)()
	s.operator = suite.Start(s.User, quiet())
}

func TestAReplacementUndoesWhatTheSpecNoLongerNames(t *testing.T) {
	s := serving(t, quiet())
	app, grant := newUser("app"), newGrant("grant", "SELECT")
	s.ready(app, newDatabase("shop"), newDatabase("other"), grant)

	s.Replace(grant, func() { grant.Spec.Database = "other" })
	s.Eventually(s.hasPrivileges("app@% other.* SELECT"))
	s.Replace(app, func() { app.Spec.Username = "renamed" })
	s.Eventually(s.hasAccounts("renamed@%"))

	s.Replace(app, func() { app.Spec.Password, app.Spec.PasswordFrom = "", fromSecret("absent") })
	s.WaitReason(app, v1alpha1.ReasonPasswordAccessError)
	s.remove(app)
	require.NoError(t, s.hasAccounts()())
}

func TestSlowARestoreOfTheClusterRepeatsNothingAndKeepsOwnership(t *testing.T) {
	s, folder := newSite(t, quiet(), nil), s3.Folder(t)
	instance, app, backup := newInstance(), newUser("app"), newBackup("nightly")
	app.Spec.Password, app.Spec.ConnectionSecret = "", &v1alpha1.ConnectionSecret{Name: "app"}
	restart := newOperation("once", v1alpha1.OperationTypeRestart)
	restart.Spec.Mode = v1alpha1.OperationModeImmediate
	s.ready(instance, newStore(folder), app, backup)
	s.ready(restart)
	pod, dump, password := s.pod().UID, backup.Status.Details, s.secret("app")["password"]

	s.restoreCluster(instance, app, backup, restart, &corev1.Secret{ObjectMeta: named("app")},
		&corev1.Secret{ObjectMeta: named("db-mysql-admin")}, &corev1.Secret{ObjectMeta: named("db-mysql-tls")}, &corev1.Service{ObjectMeta: named("db")})
	s.WaitReady(instance, app, backup, restart)
	assert.Equal(t, dump, backup.Status.Details)
	require.NoError(t, holdsDumps(folder, 1)())
	assert.Equal(t, pod, s.pod().UID)
	assert.Equal(t, password, s.secret("app")["password"])

	s.remove(app)
	require.NoError(t, s.hasAccounts()())
}

func TestRestoredBackupsAreStillPruned(t *testing.T) {
	s := newTimedSite(t)
	instance := hourly(1)
	s.ready(newStore(s3.Folder(t)), instance)
	s.advance(time.Hour)
	first := s.settled(v1alpha1.ReasonSucceeded)[0]

	s.operator.Stop()
	s.BackUp(instance, first)()
	s.restartOperator(0)
	s.WaitReady(instance, first)
	s.advance(time.Hour)
	s.WaitGone(first)
	s.settled(v1alpha1.ReasonSucceeded)
}

func TestAnInstanceAndItsOwnBackupDoNotWaitForEachOther(t *testing.T) {
	s := newSite(t, quiet(), nil)
	instance := newInstance()
	instance.Spec.Restore.Backup = "own"
	s.Create(newBackup("own"), instance)
	s.WaitReason(instance, v1alpha1.ReasonRestoreFailed, "restore.store and restore.location")
}

func TestAVolumeThatAnAutoscalerEnlargedIsNoFault(t *testing.T) {
	s := serving(t, quiet())
	pvc, instance := &corev1.PersistentVolumeClaim{ObjectMeta: named("db-data-db-0")}, newInstance()
	s.Edit(pvc, func() { pvc.Spec.Resources.Requests[corev1.ResourceStorage] = *size("50Gi") })
	s.Edit(instance, func() { instance.Spec.Storage.Size = size("20Gi") })
	s.WaitReady(instance)
	assert.Contains(t, instance.Status.Message, "has 50Gi")
}

func TestHungStoresDelayNoOther(t *testing.T) {
	s := newSite(t, quiet(), nil)
	hung, release := make(chan struct{}, 100), make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		hung <- struct{}{}
		<-release
	}))
	defer silent.Close()
	defer close(release)
	folder := s3.Folder(t)
	var stuck []*v1alpha1.Store
	for i := range 20 {
		store := newStore(folder)
		store.Name, store.Spec.Endpoint = fmt.Sprint("hung-", i), silent.URL
		s.Create(store)
		stuck = append(stuck, store)
	}
	for range stuck {
		<-hung
	}
	s.ready(newStore(folder))
	for _, store := range stuck {
		s.Get(store)
		assert.Empty(t, store.Status.Reason, "the good Store had to wait for %s to time out", store.Name)
	}
}

func TestAnUpgradeFromTheLastReleaseRestartsNothingAndProtectsItsObjects(t *testing.T) {
	t.Parallel()
	s, folder := &site{User: suite.User(t)}, s3.Folder(t)
	s.addStorageClasses()
	s.node = mysqltest.Play(s.User, nil)
	released := suite.StartReleased(s.User, "--agent-image="+mysqltest.ReleasedAgentImage)
	instance, grant, backup := newInstance(), newGrant("grant", "SELECT"), newBackup("before")
	app, early, late := newUser("app"), newUser("early"), newUser("late")
	s.ready(instance, newStore(folder), app, early, late, newDatabase("shop"), newDatabase("other"), grant, backup)
	released.Stop()
	pod, dump := s.pod().UID, backup.Status.Details

	// This one comes from a cluster backup that was taken before the upgrade.
	s.BackUp(late)()
	s.operator = suite.Start(s.User, quiet())
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: named("db-data-db-0")}
	s.WaitFor(pvc, func() bool { return pvc.Labels["app.kubernetes.io/instance"] == "" })
	assert.Contains(t, pvc.Annotations["argocd.argoproj.io/sync-options"], "Prune=false")
	s.WaitFor(backup, func() bool { return backup.Annotations[lifecycle.RecordAnnotation] != "" })
	s.WaitFor(grant, func() bool { return grant.Status.Applied.Schema == "shop" })
	s.WaitFor(early, func() bool { return early.Status.Applied.Creator != "" })

	s.Replace(grant, func() { grant.Spec.Database = "other" })
	s.Eventually(s.hasPrivileges("app@% other.* SELECT"))
	s.restoreCluster(instance, early, backup)
	s.WaitReady(instance, early, late, backup)
	assert.Equal(t, dump, backup.Status.Details)
	s.remove(early)
	require.NoError(t, s.hasAccounts("app@%", "late@%", "quintet_data@"+instance.Status.Applied.DataID+".invalid")())
	after, copied := newBackup("after"), newBackup("copied")
	after.Spec.Method, copied.Spec.Method = "", v1alpha1.MethodCopy
	s.Create(after, copied)
	s.WaitReason(after, v1alpha1.ReasonSucceeded, "unchecked")
	s.WaitReason(copied, v1alpha1.ReasonAgentFailed, "too old to copy or to encrypt")
	s.remove(copied)
	s.Edit(instance, func() {
		instance.Spec.BackupSchedule, instance.Spec.Archive = hourly(0).Spec.BackupSchedule, eachSecond()
	})
	s.Eventually(s.archives(instance, v1alpha1.ReasonAgentTooOld, "a restart Operation"))
	s.Edit(instance, func() { instance.Spec.BackupSchedule, instance.Spec.Archive = v1alpha1.BackupSchedule{}, nil })
	s.Eventually(s.archives(instance, "", ""))
	s.WaitReady(instance)
	s.Get(instance)
	assert.Equal(t, []string{"the agent"}, instance.Status.Pending)
	assert.Empty(t, s.Run("get", "secrets", "--output=jsonpath={..ownerReferences}"))
	assert.Equal(t, pod, s.pod().UID)

	s.Delete(late)
	s.WaitReason(late, v1alpha1.ReasonAgentFailed, "restart")
	restart := newOperation("new-agent", v1alpha1.OperationTypeRestart)
	restart.Spec.Mode = v1alpha1.OperationModeImmediate
	s.ready(restart)
	s.WaitGone(late)
	s.WaitReady(instance)
	restored := mysqltest.SmallInstance("restored")
	restored.Spec.Restore.Backup = backup.Name
	s.ready(restored)
	s.WaitFor(app, func() bool { return app.Status.Applied.Creator == s.Namespace+"/User/app" })
	s.remove(app)
	require.NoError(t, s.hasAccounts()())
}

func TestTheOperatorRunsWithoutTheChatCRD(t *testing.T) {
	t.Parallel()
	own := &operatortest.Suite{Operator: suite.Operator}
	u := own.User(t)
	t.Cleanup(func() { assert.NoError(t, own.ControlPlane(t).Stop()) })
	u.Run("delete", "crd", "chats.mysql.blaqkube.io")
	own.Start(u, quiet())
	database := newDatabase("shop")
	u.Create(database)
	u.WaitReason(database, v1alpha1.ReasonInstanceAccessError)
}
