package controller_test

import (
	"context"
	"errors"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/faults"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

var legacyData = []string{
	"CREATE DATABASE a_b", "CREATE DATABASE axb", "CREATE DATABASE data", "CREATE TABLE a_b.t (c TEXT)", "INSERT INTO a_b.t VALUES ('older')",
	"CREATE TABLE axb.t (c TEXT)", "CREATE USER app IDENTIFIED BY 'first'", "GRANT ALL ON a_b.* TO app",
}

// layOutAsLegacy stores the Instance with the status, the objects and the pod that the legacy operator left.
func (s *site) layOutAsLegacy(instance *v1alpha1.Instance, podReady corev1.ConditionStatus) (claim *corev1.PersistentVolumeClaim, pod *corev1.Pod) {
	s.Create(instance)
	secret, set := mysqltest.LegacyObjects(instance)
	// A quota would not have admitted the pod without limits.
	for _, containers := range [][]corev1.Container{set.Spec.Template.Spec.InitContainers, set.Spec.Template.Spec.Containers} {
		for i := range containers {
			containers[i].Resources = *faults.Limits()
		}
	}
	legacy := client.NewNamespacedClient(client.WithFieldOwner(s.Client, "manager"), s.Namespace)
	s.Must(errors.Join(legacy.Create(s.T.Context(), secret), legacy.Create(s.T.Context(), set)))
	pod = &corev1.Pod{ObjectMeta: named("db-0"), Spec: *set.Spec.Template.Spec.DeepCopy()}
	pod.Labels, pod.OwnerReferences = set.Labels, []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
	for i, template := range set.Spec.VolumeClaimTemplates {
		made := &corev1.PersistentVolumeClaim{ObjectMeta: named(template.Name + "-db-0"), Spec: template.Spec}
		made.Spec.VolumeName = "pv-" + made.Name
		if s.Create(made); i == 0 {
			claim = made
		}
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: made.Name}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: template.Name, VolumeSource: source})
	}
	s.Create(pod)
	s.EditStatus(pod, func() {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: podReady}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "mysql", Ready: true}}
	})
	s.EditStatus(instance, func() {
		status := &instance.Status
		status.Ready, status.StatefulSet.Name, status.Schedules = "True", "db", &v1alpha1.Schedules{Backup: &v1alpha1.ScheduleEntry{EntryID: -1}}
		for _, reason := range []string{"ExporterSecretCreated", "StatefulSetCreated", "StatefulSetReady"} {
			status.Conditions = append(status.Conditions, metav1.Condition{Type: "available", Status: "True", Reason: reason, LastTransitionTime: metav1.Now()})
		}
	})
	return claim, pod
}

// inheriting is a site with a running server of the legacy operator, and then this one.
func inheriting(t *testing.T, instance *v1alpha1.Instance, podReady corev1.ConditionStatus) *site {
	t.Parallel()
	s := &site{User: suite.User(t)}
	s.node = mysqltest.Play(s.User, nil)
	server, err := mysqltest.NewServer()
	s.Must(err)
	claim, pod := s.layOutAsLegacy(instance, podReady)
	s.node.Inherit("db", server, claim.Spec.VolumeName, pod.UID)
	s.Must(server.StartLegacy(t.Context(), legacyData...))
	s.operator = suite.Start(s.User, quiet())
	return s
}

func (s *site) versions() string {
	return s.Run("get", "statefulsets,secrets,services,pods,persistentvolumeclaims", "--output=jsonpath={range .items[*]}{.metadata.name}={.metadata.resourceVersion} {end}")
}

func TestSlowALegacyServerIsTakenOverOnlyByARestartAndKeepsItsRows(t *testing.T) {
	folder, instance := s3.Folder(t), hourly(0)
	instance.Spec.Restore = v1alpha1.Restore{Store: "archive", Location: folder.Put("seed.sql", []byte("DROP DATABASE IF EXISTS a_b;"))}
	s := inheriting(t, instance, corev1.ConditionTrue)
	set, user, grant := &appsv1.StatefulSet{ObjectMeta: named("db")}, newUser("app"), newGrant("grant")
	database := newDatabase("shop")
	database.Spec.Name = "a_b"
	service := &corev1.Service{ObjectMeta: named("db"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 3306}}}}
	s.Create(newStore(folder), user, database, service)
	s.Get(set)
	legacy, before := set.DeepCopy(), s.versions()

	s.WaitReason(instance, v1alpha1.ReasonTakeoverPending, "Backups and account changes are suspended")
	var types []string
	for _, condition := range instance.Status.Conditions {
		types = append(types, condition.Type+"="+string(condition.Status))
	}
	assert.ElementsMatch(t, []string{"available=False", "Ready=False", "Stalled=True", "Serving=False", "Scheduled=False"}, types)
	s.WaitReason(user, v1alpha1.ReasonInstanceNotReady)
	s.ready(newOperation("noop", v1alpha1.OperationTypeNoop))
	s.operator.RequireRest()
	assert.Equal(t, before, s.versions())
	s.Must(s.as("root", ""))

	s.ready(newOperation("takeover", v1alpha1.OperationTypeRestart))
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "MySQL 8.0.22", "its Service is mysql-db")
	assert.True(t, meta.IsStatusConditionTrue(instance.Status.Conditions, v1alpha1.ConditionScheduled))
	s.Get(set)
	assert.Equal(t, legacy.UID, set.UID)
	assert.Equal(t, legacy.Spec.VolumeClaimTemplates, set.Spec.VolumeClaimTemplates)
	for _, remnant := range []string{"older-agent", "MYSQL_ALLOW_EMPTY_PASSWORD", "mysqladmin", "initdb", "v0.12.1"} {
		assert.NotContains(t, set.Spec.Template.String(), remnant)
	}
	assert.Equal(t, mysqltest.LegacyExporterPassword, string(s.secret("db-exporter")["password"]))
	s.requireDenied(s.as("root", ""))
	_, err := s.server().As(t.Context(), mysqltest.LegacyRoot)
	s.requireDenied(err)

	s.Must(s.as("app", "first", "SELECT * FROM axb.t"))
	s.WaitReady(user, database)
	refusals := s.keepReading()
	s.ready(grant)
	require.NoError(t, refusals())
	s.requireDenied(s.as("app", "first", "SELECT * FROM axb.t"))
	s.ready(newBackup("first"))
	s.operator.RequireRest()

	s.remove(instance)
	s.WaitGone(&corev1.Pod{ObjectMeta: named("db-0")})
	instance = restoring(instance.Spec.Restore)
	s.Create(instance)
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "MySQL 8.0.22")
	assert.Equal(t, []string{"older"}, s.admin("SELECT c FROM a_b.t"))
}

// keepReading logs in and reads as app, again and again, until the result is asked for.
func (s *site) keepReading() (result func() error) {
	ctx, stop := context.WithCancel(s.T.Context())
	done := make(chan error, 1)
	go func() {
		var err error
		for ctx.Err() == nil && err == nil {
			// A session that is ended is no refusal.
			if failure, refused := errors.AsType[*mysql.MySQLError](s.as("app", "first", "SELECT * FROM a_b.t")); refused && failure.Number != 1317 {
				err = failure
			}
		}
		done <- err
	}()
	return func() error {
		stop()
		return <-done
	}
}

func TestSlowALegacyPodThatIsNotReadyIsReplacedAndLeftVolumesStartAtTheirVersion(t *testing.T) {
	instance := newInstance()
	instance.Spec.Image = "mysql:9.6"
	s := inheriting(t, instance, corev1.ConditionFalse)
	operation := newOperation("takeover", v1alpha1.OperationTypeRestart)
	s.Create(operation)
	s.WaitReason(operation, v1alpha1.ReasonRunning, "the data is of MySQL 8.0.22 and cannot skip")

	s.remove(instance, operation)
	s.WaitGone(&corev1.Pod{ObjectMeta: named("db-0")})
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: named(resources.PVCName("db"))}
	s.Edit(claim, func() { claim.Labels, claim.Annotations = nil, nil })
	instance = newInstance()
	s.Create(instance)
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "MySQL 8.0.22")
	assert.Equal(t, []string{"older"}, s.admin("SELECT c FROM a_b.t"))
}
