package controller_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/pkg/mysql/api/v1alpha1"
)

const olderStatefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, labels: {app: db}}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: mysql, image: "mysql:8.0.22"}]}
  volumeClaimTemplates:
    - {metadata: {name: db-data}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 500Mi}}}}
    - {metadata: {name: db-init}, spec: *claim}
`

func (s *site) requireNoChildren() {
	s.T.Helper()
	s.operator.RequireRest()
	assert.Empty(s.T, s.Run("get", "secrets,services,pods", "--output=name"))
}

func TestWhatTheOlderOperatorMadeIsLeftAlone(t *testing.T) {
	s := newSite(t, quiet(), nil)
	s.operator.Stop()
	s.ApplyYAML(olderStatefulSet)
	set, instance, user := &appsv1.StatefulSet{ObjectMeta: named("db")}, newInstance(), newUser("app")
	s.Get(set)
	for _, name := range []string{"db-data-db-0", "db-init-db-0"} {
		s.Create(&corev1.PersistentVolumeClaim{ObjectMeta: named(name), Spec: set.Spec.VolumeClaimTemplates[0].Spec})
	}
	s.Create(instance, user)
	s.EditStatus(instance, func() {
		instance.Status.Ready, instance.Status.Schedules = "True", &v1alpha1.Schedules{Backup: &v1alpha1.ScheduleEntry{EntryID: -1}}
		for _, reason := range []string{"ExporterSecretCreated", "StatefulSetCreated", "StatefulSetReady"} {
			instance.Status.Conditions = append(instance.Status.Conditions, metav1.Condition{Type: "available", Status: "True", Reason: reason, LastTransitionTime: metav1.Now()})
		}
	})

	s.operator = suite.Start(s.User, quiet())
	s.WaitReason(instance, v1alpha1.ReasonTakeoverPending, "StatefulSet db was made by the older operator")
	var types []string
	for _, condition := range instance.Status.Conditions {
		types = append(types, condition.Type+"="+string(condition.Status))
	}
	assert.ElementsMatch(t, []string{"available=False", "Ready=False", "Stalled=True", "Serving=False"}, types)
	s.WaitReason(user, v1alpha1.ReasonInstanceNotReady)
	s.requireNoChildren()
	before := set.ResourceVersion
	s.Get(set)
	assert.Equal(t, before, set.ResourceVersion)

	s.remove(set, user)
	s.operator.Resync()
	s.WaitReason(instance, v1alpha1.ReasonTakeoverPending, "Claim db-data-db-0")
	s.requireNoChildren()
}

func TestARestoreNeverStartsAnEmptyServerAndSchedulesSayTheyAreIdle(t *testing.T) {
	s := newSite(t, quiet(), warm)
	instance := newInstance()
	instance.Spec.Restore = v1alpha1.Restore{Store: "archive", Location: "/nightly/shop.sql"}
	instance.Spec.BackupSchedule = v1alpha1.BackupSchedule{Store: "archive", Schedule: "0 3 * * *"}
	s.Create(instance)
	s.WaitReason(instance, v1alpha1.ReasonNotImplemented, "no empty server")
	s.requireNoChildren()
	require.Error(t, s.TryGet(&appsv1.StatefulSet{ObjectMeta: named("db")}))

	s.Create(&corev1.Service{ObjectMeta: named("db"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 3306}}}})
	s.Edit(instance, func() { instance.Spec.Restore = v1alpha1.Restore{} })
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "no backups are taken", "Service db is someone else's")
	assert.True(t, meta.IsStatusConditionFalse(instance.Status.Conditions, v1alpha1.ConditionScheduled))
}

func TestTheAPIServerRefusesWhatCouldNeverWork(t *testing.T) {
	t.Parallel()
	u := suite.User(t)
	for refusal, edit := range map[string]func(*v1alpha1.GrantSpec){
		"set either accessMode or privileges": func(spec *v1alpha1.GrantSpec) { spec.AccessMode = v1alpha1.AccessModeReadOnly },
		"must be one of ALL, SELECT":          func(spec *v1alpha1.GrantSpec) { spec.Privileges = []string{"SUPER"} },
		"apply to a whole database":           func(spec *v1alpha1.GrantSpec) { spec.Tables = []string{"t"} },
	} {
		grant := newGrant("bad", "event")
		edit(&grant.Spec)
		assert.ErrorContains(t, u.TryCreate(grant), refusal)
	}
	// One stored value that does not decode would keep the operator from listing any User.
	u.Create(newUser("app"))
	for _, period := range []string{"1d", "15", "-1h", "9999999999h"} {
		out, err := u.Kubectl(t.Context(), "--namespace", u.Namespace, "patch", "user", "app", "--type=merge", `--patch={"spec":{"passwordGracePeriod":"`+period+`"}}`).CombinedOutput()
		require.Error(t, err, period)
		assert.Contains(t, string(out), "passwordGracePeriod")
	}
}
