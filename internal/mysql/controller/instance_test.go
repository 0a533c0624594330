package controller_test

import (
	"bytes"
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

func (s *site) pod() *corev1.Pod {
	s.T.Helper()
	pod := &corev1.Pod{ObjectMeta: named("db-0")}
	s.Get(pod)
	return pod
}

func option(value string) apiextensionsv1.JSON { return apiextensionsv1.JSON{Raw: []byte(value)} }

func size(text string) *resource.Quantity { return new(resource.MustParse(text)) }

func TestSlowDataOutlivesItsInstanceAndKeepsItsVersion(t *testing.T) {
	s := newSite(t, quiet(), nil)
	instance, user, grant := newInstance(), newUser("app"), newGrant("all")
	instance.Spec.Image = "mysql:8.0.22"
	s.ready(instance, user, newDatabase("shop"), grant)
	require.NoError(t, s.as("app", "first", "CREATE TABLE shop.kept (c INT)"))
	oldRoot := s.secret("db-mysql-admin")["root-password"]
	s.remove(instance)
	s.WaitGone(newPasswordSecret("db-mysql-admin", ""), &appsv1.StatefulSet{ObjectMeta: named("db")})
	s.WaitReason(user, v1alpha1.ReasonInstanceAccessError)
	instance = newInstance()
	s.Create(instance)
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "MySQL 8.0.22")
	s.WaitReady(user, grant)
	require.NoError(t, s.as("app", "first", "SELECT * FROM shop.kept"))
	newRoot := s.secret("db-mysql-admin")["root-password"]
	assert.NotEqual(t, oldRoot, newRoot)
	_, err := s.server().As(t.Context(), mysqltest.Login{User: "root", Password: string(newRoot), Socket: true})
	require.NoError(t, err)

	// A PVC that was bound to the volume by hand tells nothing, so the volume itself has to.
	s.remove(instance)
	s.WaitGone(&corev1.Pod{ObjectMeta: named("db-0")})
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: named("db-data-db-0")}
	s.Edit(pvc, func() { pvc.Annotations = nil })
	instance = newInstance()
	s.Create(instance)
	s.WaitReason(instance, v1alpha1.ReasonUpgradeBlocked, "data of MySQL 8.0.22", "set spec.image")
	s.Edit(instance, func() { instance.Spec.Image = "mysql:8.0.22" })
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "MySQL 8.0.22")
}

func TestAnotherOperatorVersionRestartsNothingUntilTheSpecChanges(t *testing.T) {
	s := serving(t, quiet())
	instance, before := newInstance(), s.pod()
	s.operator.Stop()
	s.operator = suite.Start(s.User, quiet("--mysql-image=mysql:9.6.0", "--exporter-image=exporter:2"))
	s.EditStatus(instance, func() { instance.Status = v1alpha1.InstanceStatus{} })
	s.WaitReady(instance)
	s.operator.RequireRest()
	assert.Equal(t, before.UID, s.pod().UID)

	s.Edit(instance, func() { instance.Spec.NodeSelector = map[string]string{"disk": "ssd"} })
	s.WaitReady(instance)
	after := s.pod().Spec
	assert.Equal(t, instance.Spec.NodeSelector, after.NodeSelector)
	assert.Equal(t, []string{before.Spec.Containers[0].Image, "exporter:2"}, []string{after.Containers[0].Image, after.Containers[2].Image})
}

func TestSlowARefusedEditLeavesTheServerAndItsAccountsWorking(t *testing.T) {
	s := newSite(t, quiet(), warm)
	instance := newInstance()
	instance.Spec.Storage.StorageClassName = new("rigid")
	s.ready(instance)
	before := s.pod().UID
	for i, c := range []struct {
		edit            func(*v1alpha1.InstanceSpec)
		reason, mention string
	}{
		{func(spec *v1alpha1.InstanceSpec) { spec.Config["skip_grant_tables"] = option("true") }, v1alpha1.ReasonInvalidSpec, `"skip_grant_tables" cannot be set`},
		{func(spec *v1alpha1.InstanceSpec) { spec.Config["innodb_buffer_pool_size"] = option(`"2G"`) }, v1alpha1.ReasonInvalidSpec, "does not fit the memory limit of 1Gi"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Config["log_error"] = option("false") }, v1alpha1.ReasonInvalidSpec, "log-error names a file"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Config["lower_case_table_names"] = option("1") }, v1alpha1.ReasonChangeRefused, "is fixed when a volume is initialised"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Config["max_conections"] = option("9") }, v1alpha1.ReasonChangeRefused, "unknown variable 'max-conections=9'"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Config["max_error_count"] = option("9999999") }, v1alpha1.ReasonChangeRefused, "max-error-count=9999999 does not take effect"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Image = mysqltest.MissingImage }, v1alpha1.ReasonChangeRefused, "cannot pull the image"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Database = "sys" }, v1alpha1.ReasonInvalidSpec, "spec.database"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Storage.Size = size("1Gi") }, v1alpha1.ReasonStatefulSetReady, "has 10Gi, more than spec.storage.size, and cannot shrink"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Storage.Size = size("11Gi") }, v1alpha1.ReasonStorageFailed, "cannot grow to 11Gi"},
		{func(spec *v1alpha1.InstanceSpec) { spec.Storage.StorageClassName = new("elastic") }, v1alpha1.ReasonStorageFailed, `"rigid", which cannot change`},
	} {
		s.Edit(instance, func() {
			instance.Spec = newInstance().Spec
			c.edit(&instance.Spec)
		})
		s.WaitReason(instance, c.reason, c.mention)
		s.ready(newUser(fmt.Sprint("user", i)))
	}
	assert.Equal(t, before, s.pod().UID)
}

func TestFailingSidecarsLeaveMySQLInItsService(t *testing.T) {
	s := newSite(t, vigilant(), warm)
	instance := newInstance()
	instance.Spec.Exporter.Image, instance.Spec.Database = mysqltest.MissingImage, "shop"
	s.ready(instance, newUser("app"), newDatabase("shop"))
	assert.Contains(t, instance.Status.Message, "its exporter fails: cannot pull")
	service := &corev1.Service{ObjectMeta: named("db")}
	s.Get(service)
	assert.True(t, service.Spec.PublishNotReadyAddresses)
	assert.Equal(t, corev1.ClusterIPNone, service.Spec.ClusterIP)
	assert.Subset(t, s.pod().Labels, service.Spec.Selector)

	require.NoError(t, s.server().Signal(resources.AgentContainer, syscall.SIGKILL))
	s.WaitReason(instance, v1alpha1.ReasonAgentFailed, "Instance db")
	assert.True(t, meta.IsStatusConditionTrue(instance.Status.Conditions, v1alpha1.ConditionServing))
	require.NoError(t, s.admits("first")())
	user := newUser("app")
	s.Delete(user)
	s.WaitReason(user, v1alpha1.ReasonAgentFailed)
	require.NoError(t, s.server().Restart(t.Context(), resources.AgentContainer))
	s.WaitGone(user)
	s.WaitReady(instance)
	require.NoError(t, s.hasAccounts()())
}

func TestAHungAgentDelaysNoOtherInstance(t *testing.T) {
	s := serving(t, quiet())
	s.ready(mysqltest.SmallInstance("other"))
	require.NoError(t, s.server().Signal(resources.AgentContainer, syscall.SIGSTOP))
	defer func() { assert.NoError(t, s.server().Signal(resources.AgentContainer, syscall.SIGCONT)) }()
	// If each of these held a worker until its deadline, the last Database would wait for longer than any test does.
	var stuck []lifecycle.Object
	for i := range 80 {
		database := newDatabase(fmt.Sprint("stuck", i))
		s.Create(database)
		stuck = append(stuck, database)
	}
	last := newDatabase("last")
	last.Spec.Instance = "other"
	s.ready(last)
	s.WaitReason(stuck[len(stuck)-1], v1alpha1.ReasonAgentFailed, "Instance db")
}

func TestAMoveToAnotherInstanceDropsTheAccountAndKeepsTheData(t *testing.T) {
	s := serving(t, quiet())
	user, database, grant := newUser("app"), newDatabase("shop"), newGrant("read", "SELECT")
	database.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete
	s.ready(mysqltest.SmallInstance("other"), user, database, grant)
	before := s.content()
	s.Edit(database, func() { database.Spec.Instance = "other" })
	s.WaitReason(grant, v1alpha1.ReasonUserDatabaseMismatch, "on Instance other", "on Instance db")
	require.NoError(t, s.hasPrivileges()())
	s.Edit(user, func() { user.Spec.Instance = "other" })
	s.WaitReady(user, database, grant)
	moved, err := s.node.Server("other").Content(t.Context())
	require.NoError(t, err)
	assert.Equal(t, before, moved)
	require.NoError(t, errors.Join(s.hasAccounts()(), s.hasDatabases("shop")()))
}

func TestLostSecretsAndChildrenComeBackWithoutARestart(t *testing.T) {
	s := serving(t, quiet())
	user := newUser("app")
	user.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: "app"}
	s.ready(user)
	pod, oldCA := s.pod().UID, s.secret("app")["ca.crt"]

	s.node.SecretsLag.Store(true)
	s.Delete(newPasswordSecret("db-mysql-tls", ""), newPasswordSecret("db-mysql-admin", ""), &corev1.Service{ObjectMeta: named("db")})
	s.Eventually(func() error {
		if bytes.Equal(oldCA, s.secret("app")["ca.crt"]) {
			return errors.New("the connection Secret has the old CA")
		}
		return errors.Join(s.TryGet(&corev1.Service{ObjectMeta: named("db")}), s.TryGet(newPasswordSecret("db-mysql-admin", "")))
	})
	s.ready(newDatabase("meanwhile"))
	s.node.SecretsLag.Store(false)
	s.Eventually(func() error {
		_, err := s.server().As(t.Context(), mysqltest.Login{User: "root", Password: string(s.secret("db-mysql-admin")["root-password"]), Socket: true})
		return errors.Join(err, s.verified(s.secret("app")))
	})
	assert.Equal(t, pod, s.pod().UID)
}

func TestAPausedInstanceHoldsUpItsDependantsDeletionIncluded(t *testing.T) {
	s := serving(t, quiet())
	instance, user := newInstance(), newUser("app")
	s.ready(user)
	s.Edit(instance, func() { instance.Annotations = map[string]string{lifecycle.PausedAnnotation: "true"} })
	s.WaitReason(user, v1alpha1.ReasonInstanceNotReady, "paused")
	s.Delete(user)
	s.WaitReason(user, v1alpha1.ReasonInstanceNotReady, "paused")
	require.NoError(t, s.hasAccounts("app@%")())
	s.Edit(instance, func() { instance.Annotations = nil })
	s.WaitGone(user)
	require.NoError(t, s.hasAccounts()())
}
