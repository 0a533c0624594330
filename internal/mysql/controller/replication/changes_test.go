package replication_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

func TestSlowAGroupIsChangedUnderItsClients(t *testing.T) {
	s, instance := newSite(t), patient()
	instance.Spec.TLS, instance.Spec.Service = &v1alpha1.TLS{SecretName: "issued"}, &v1alpha1.Service{Type: corev1.ServiceTypeLoadBalancer}
	s.Create(&corev1.Secret{ObjectMeta: named("issued"), Data: mysqltest.IssueCertificate(t, "db.example.org")})
	s.startOperator().create(instance).startClients()
	s.inTurn(s.anotherCAIsTakenUp, s.aDeletedPrimaryHandsOver, s.optionsReachEveryMember, s.aChangeThatDoesNotStartIsTakenBack, s.anUpgradeRolls,
		s.nothingHasFailedOver, s.allAreStoppedAndStarted)
}

func (s *site) nothingHasFailedOver() {
	for _, event := range s.Events() {
		assert.False(s.t, event.Reason == v1alpha1.ReasonFailingOver && event.Type == corev1.EventTypeWarning, event.Note)
	}
}

func (s *site) anotherCAIsTakenUp() {
	issued, next := &corev1.Secret{ObjectMeta: named("issued")}, mysqltest.IssueCertificate(s.t, "db.example.org")
	s.Edit(issued, func() { issued.Data = map[string][]byte{"tls.crt": next["tls.crt"], "tls.key": next["tls.key"]} })
	s.WaitReason(s.instance, v1alpha1.ReasonCertificateRefused, "replicas could not verify it")
	s.Edit(issued, func() { issued.Data = next })
	for _, pod := range pods {
		s.Eventually(func() error {
			_, err := s.node.Member(pod).As(s.t.Context(), app.Verifying(next["ca.crt"], "db.example.org"))
			return err
		})
	}
}

func (s *site) allAreStoppedAndStarted() {
	s.Edit(s.instance, func() { s.instance.Spec.Stopped = true })
	s.WaitReason(s.instance, v1alpha1.ReasonStopped, "is stopped")
	s.WaitFor(s.instance, func() bool { return s.instance.Status.Replication.Ready == "0/3" })
	for _, pod := range pods {
		assert.False(s.t, s.node.Member(pod).Runs(), pod)
	}
	s.Edit(s.instance, func() { s.instance.Spec.Stopped = false })
}

func (s *site) aDeletedPrimaryHandsOver() {
	before := s.group()
	// An edit that the API server refuses must not keep the extra Service from moving.
	s.Edit(s.instance, func() { s.instance.Spec.Service.LoadBalancerSourceRanges = []string{"nonsense"} })
	s.WaitReason(s.instance, v1alpha1.ReasonServiceFailed, "db-external")
	s.Delete(&corev1.Pod{ObjectMeta: named(before.Primary)})
	next, external := s.awaitNewPrimary(before.Epoch), &corev1.Service{ObjectMeta: named("db-external")}
	assert.NotEqual(s.t, before.Primary, next)
	s.WaitFor(external, func() bool { return external.Spec.Selector[appsv1.StatefulSetPodNameLabel] == next })
	s.Edit(s.instance, func() { s.instance.Spec.Service.LoadBalancerSourceRanges = []string{"10.0.0.0/8"} })
	s.WaitFor(external, func() bool { return len(external.Spec.LoadBalancerSourceRanges) > 0 })
	assert.Equal(s.t, next, external.Spec.Selector[appsv1.StatefulSetPodNameLabel])
}

func (s *site) optionsReachEveryMember() {
	before := s.group()
	s.Edit(s.instance, func() { s.instance.Spec.Config["sync_binlog"] = option("0") })
	s.WaitReason(s.instance, v1alpha1.ReasonInvalidSpec, "sync-binlog")
	s.Edit(s.instance, func() {
		s.instance.Spec.Config["sync_binlog"], s.instance.Spec.Config["max_connections"] = option("1"), option("77")
	})
	s.WaitReady(s.instance)
	for _, pod := range pods {
		assert.Equal(s.t, []string{"77"}, s.admin(pod, "SELECT @@max_connections"))
	}
	assert.Equal(s.t, before.Epoch, s.group().Epoch)
}

// This starts on an empty volume, but not on one whose system tablespace has its size already.
func (s *site) aChangeThatDoesNotStartIsTakenBack() {
	before := s.group()
	s.Edit(s.instance, func() { s.instance.Spec.Config["innodb_data_file_path"] = option(`"ibdata1:20M"`) })
	s.WaitReason(s.instance, v1alpha1.ReasonChangeRolledBack, "container mysql fails")
	s.awaitWrite()
	s.Edit(s.instance, func() { delete(s.instance.Spec.Config, "innodb_data_file_path") })
	s.WaitReady(s.instance)
	assert.Equal(s.t, before.Epoch, s.group().Epoch)
}

func (s *site) anUpgradeRolls() {
	before := s.group()
	s.Edit(s.instance, func() { s.instance.Spec.Image, s.instance.Spec.Config["back_log"] = "mysql:9", option("77") })
	for _, pod := range append(s.replicas(), before.Primary) {
		s.Eventually(s.shows(pod, "SELECT LEFT(VERSION(), 2), @@back_log", "9.\t77"))
	}
	s.WaitReady(s.instance)
	assert.Equal(s.t, before.Epoch+1, s.group().Epoch)
}

func TestAServerFromTheLastReleaseScalesToThreeAndBack(t *testing.T) {
	s, single := newSite(t), patient()
	single.Spec.Replicas, single.Spec.FailoverDelay = 0, nil
	released := suite.StartReleased(s.User, "--agent-image="+mysqltest.ReleasedAgentImage)
	s.create(single).admin("db-0", "INSERT INTO shop.numbers VALUES (-1)", "CREATE TABLE shop.old (n INT) ENGINE = MyISAM")
	released.Stop()
	s.startOperator().Edit(s.instance, func() { s.instance.Spec.Replicas, s.instance.Spec.FailoverDelay = 3, patient().Spec.FailoverDelay })
	s.WaitReason(s.instance, v1alpha1.ReasonReplicationRefused, "shop.old")
	s.admin("db-0", "ALTER TABLE shop.old ENGINE = InnoDB")
	s.operator.Resync()
	s.awaitNewPrimary(0)
	s.awaitHealth()
	s.startClients().ready(switchover("db-2"))
	s.awaitHealth()

	s.Edit(s.instance, func() { s.instance.Spec.Replicas = 1 })
	s.WaitFor(s.instance, func() bool { return s.instance.Status.Replication == nil })
	s.WaitReady(s.instance)
	s.WaitGone(&corev1.Pod{ObjectMeta: named("db-1")}, &corev1.Service{ObjectMeta: named("db-replicas")}, &policyv1.PodDisruptionBudget{ObjectMeta: named("db-mysql")})
	s.Get(&corev1.PersistentVolumeClaim{ObjectMeta: named("db-data-db-2")})
	set := &appsv1.StatefulSet{ObjectMeta: named("db")}
	s.Get(set)
	assert.Equal(t, appsv1.RollingUpdateStatefulSetStrategyType, set.Spec.UpdateStrategy.Type)
	s.awaitWrite()
	s.operator.RequireRest()

	// The retired volumes are out of date.
	s.Edit(s.instance, func() { s.instance.Spec.Replicas = 3 })
	s.awaitNewPrimary(0)
	s.requireIntact()
	assert.Equal(t, []string{"-1"}, s.admin("db-2", "SELECT MIN(n) FROM shop.numbers"))
}
