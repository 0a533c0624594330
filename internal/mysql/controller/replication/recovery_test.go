package replication_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
)

func TestSlowAGroupRecovers(t *testing.T) {
	s := newSite(t).startOperator().create(patient()).startClients()
	s.inTurn(
		s.aPrimaryThatStopsWithoutReplicasAcknowledgesNothing,
		s.aFullOutageEndsThoughTheFirstPodIsStaleAndStatusIsLost,
		s.aReplicaWhoseApplierFailsIsCloned,
		s.aLostVolumeIsCloned,
		s.aLostVolumeBesideAPowerFailureNeedsConsent,
	)
}

func (s *site) aPrimaryThatStopsWithoutReplicasAcknowledgesNothing() {
	s.stopClients()
	before, replicas := s.group(), s.replicas()
	primary := s.node.Member(before.Primary)
	result := s.strand(before.Primary, func() {
		primary.Kill(resources.AgentContainer)
		s.crash(replicas...)
	})
	s.Must(syscall.Kill(primary.PID(resources.MySQLContainer), syscall.SIGTERM))
	require.Error(s.t, <-result)
	s.revive(replicas...)
	assert.NotEqual(s.t, before.Primary, s.awaitNewPrimary(before.Epoch))
	s.Delete(&corev1.Pod{ObjectMeta: named(before.Primary)})
	s.startClients()
}

func (s *site) aFullOutageEndsThoughTheFirstPodIsStaleAndStatusIsLost() {
	require.NotEqual(s.t, "db-0", s.primary())
	s.crash("db-0")
	s.awaitWrite()
	s.awaitWrite()
	before := s.group()
	s.operator.Stop()
	s.crash("db-1", "db-2")
	s.BackUp(s.instance)()
	s.revive(pods...)
	s.startOperator().awaitNewPrimary(before.Epoch)
	assert.Equal(s.t, before.Group, s.group().Group)
}

func (s *site) aReplicaWhoseApplierFailsIsCloned() {
	primary, replica := s.primary(), s.replicas()[0]
	s.admin(primary, "CREATE TABLE shop.drifting (n INT PRIMARY KEY)")
	s.Eventually(s.shows(replica, "SELECT COUNT(*) FROM shop.drifting", "0"))
	s.admin(replica, "SET GLOBAL super_read_only = OFF", "SET sql_log_bin = 0", "DROP TABLE shop.drifting", "SET GLOBAL super_read_only = ON")
	s.admin(primary, "INSERT INTO shop.drifting VALUES (7)")
	s.Eventually(s.shows(replica, "SELECT n FROM shop.drifting", "7"))
}

func (s *site) aLostVolumeIsCloned() {
	before := s.group()
	s.loseVolume(before.Primary)
	assert.NotEqual(s.t, before.Primary, s.awaitNewPrimary(before.Epoch))
}

// The last writes may have been only on the primary and in the relay log of one replica.
func (s *site) aLostVolumeBesideAPowerFailureNeedsConsent() {
	before, replicas := s.group(), s.replicas()
	s.requireIntact()
	s.crash(replicas[0])
	s.cutPower(replicas[0])
	s.WaitReason(s.instance, v1alpha1.ReasonDegraded, replicas[0]+" is unreachable")
	s.loseVolume(before.Primary)
	s.revive(replicas[0])
	s.WaitReason(s.instance, v1alpha1.ReasonNoQuorum, before.Primary+" is closed and has no vote", "acceptDataLoss")
	s.WaitFor(s.instance, func() bool { return strings.Count(s.instance.Status.Message, "has no vote") == 2 })

	consent := switchover(replicas[1])
	consent.Spec.AcceptDataLoss = true
	s.ready(consent)
	assert.Equal(s.t, replicas[1], s.primary())
	require.NoError(s.t, s.history.Check(s.t.Context(), s.node.Member(replicas[1])))
	s.startClients()
}

func TestSlowAGroupsVolumesOutliveTheirInstance(t *testing.T) {
	s := newSite(t).startOperator().create(patient())
	s.ready(switchover("db-1"))
	s.awaitHealth()
	s.crash("db-0")
	s.admin("db-1", "INSERT INTO shop.numbers VALUES (42)")
	s.Delete(s.instance)
	s.WaitGone(s.instance, &appsv1.StatefulSet{ObjectMeta: named("db")})
	s.node.Hold(func() {
		s.crash(pods...)
		for _, pod := range pods {
			s.Destroy(&corev1.Pod{ObjectMeta: s.placed(pod)})
		}
	})

	s.instance = patient()
	s.instance.Spec.Replicas = 1
	s.Create(s.instance)
	s.WaitReason(s.instance, v1alpha1.ReasonStatefulSetFailed, "set spec.replicas to 3")
	s.Edit(s.instance, func() { s.instance.Spec.Replicas = 3 })
	s.WaitReady(s.instance)
	s.Eventually(s.shows("db-0", "SELECT n FROM shop.numbers", "42"))

	s.loseVolume(pods...)
	s.WaitReason(s.instance, v1alpha1.ReasonDataLost)
	s.ready(&v1alpha1.Operation{ObjectMeta: named("anew"), Spec: v1alpha1.OperationSpec{Instance: "db", Type: v1alpha1.OperationTypeReinitialize}})
	s.WaitReady(s.instance)
	_, err := s.query("db-2", "SELECT n FROM shop.numbers")
	require.ErrorContains(t, err, "shop")
}
