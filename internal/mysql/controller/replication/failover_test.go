package replication_test

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

// inTurn runs steps on one group, which takes most of the time to start.
func (s *site) inTurn(steps ...func()) {
	for _, step := range steps {
		step()
		s.awaitHealth()
	}
	s.requireIntact()
}

func TestSlowAGroupReplacesItsPrimary(t *testing.T) {
	s := newSite(t).startOperator().create(patient()).startClients()
	s.inTurn(
		s.restsWithAllThatClientsNeed,
		s.aNewLeaderTakesUpWhatItLeftAsAStandby,
		s.aSwitchoverMovesEventsAndAccounts,
		s.eventsAreAsTheLastStatementsLeftThem,
		s.noEventRunsTwiceOrIsLost,
		s.aKilledPrimaryIsReplacedThoughAReaderBlocksItsSuccessor,
		s.aFrozenPrimaryIsReplacedWhileItsConnectionsAreExhausted,
		s.aPrimaryThatItsReplicasCannotReachIsKilledAndCloned,
		s.anUnreachableAgentOrReplicaChangesNothing,
	)
}

func (s *site) restsWithAllThatClientsNeed() {
	s.operator.RequireRest()
	assert.Regexp(s.t, `db-0\s+3/3`, s.Run("get", "instance", "db"))
	secret := &corev1.Secret{ObjectMeta: named("app")}
	s.WaitFor(secret, func() bool { return string(secret.Data["host"]) == "db-primary."+s.Namespace+".svc" })
	for _, service := range []string{"db", "db-primary"} {
		pod, _ := s.node.Through(service)(s.t.Context())
		assert.Equal(s.t, "db-0", pod)
	}
	s.Run("get", "service/db-members", "service/db-replicas", "poddisruptionbudget/db-mysql")
	s.Eventually(s.readersAre("db-1 db-2"))

	s.admin("db-0", "CREATE TABLE shop.fleeting (n INT) ENGINE = MEMORY")
	s.operator.Resync()
	s.WaitReason(s.instance, v1alpha1.ReasonStatefulSetReady, "shop.fleeting")
	s.admin("db-0", "DROP TABLE shop.fleeting")
	_, err := s.query("db-0", "CREATE TABLE shop.old (n INT) ENGINE = MyISAM")
	require.ErrorContains(s.t, err, "disabled")
	s.Eventually(s.shows("db-2", "SELECT CONVERT_TZ('2020-07-01 12:00:00', 'UTC', 'Europe/Berlin')", "2020-07-01 14:00:00"))
}

// The clients rest, since a change of lag would wake the operator too.
func (s *site) aNewLeaderTakesUpWhatItLeftAsAStandby() {
	s.stopClients()
	s.operator.Stop()
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "quintet-system", Name: suite.Operator().LeaseName([]string{s.Namespace})},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("dead-leader"), LeaseDurationSeconds: new(int32(600)), RenewTime: new(metav1.NowMicro())},
	}
	s.Must(s.Client.Create(s.t.Context(), lease))
	s.Run("label", "pod", "db-1", resources.RoleLabel+"-")
	s.startOperator("--leader-elect", "--leader-elect-namespace="+lease.Namespace).linger()
	s.Must(s.readersAre("db-2")())
	s.Must(s.Client.Delete(s.t.Context(), lease))
	s.Eventually(s.readersAre("db-1 db-2"))
	s.startClients()
}

// readersAre checks the pods that the Service of the replicas selects.
func (s *site) readersAre(wanted string) func() error {
	return func() error {
		if found := s.Run("get", "pods", "--selector="+resources.RoleLabel+"=replica", "--output=jsonpath={.items[*].metadata.name}"); found != wanted {
			return fmt.Errorf("the readers are %q, not %q", found, wanted)
		}
		return nil
	}
}

func (s *site) aSwitchoverMovesEventsAndAccounts() {
	_, err := s.node.Member("db-0").As(s.t.Context(), app,
		"CREATE EVENT shop.running ON SCHEDULE EVERY 1 DAY DO DO 1", "CREATE EVENT shop.resting ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1")
	s.Must(err)
	s.ready(switchover("db-2"))
	assert.Equal(s.t, "db-2", s.primary())
	assert.Equal(s.t, []string{"running\tapp@%"}, s.admin("db-2", "SELECT event_name, definer FROM information_schema.events WHERE status = 'ENABLED'"))
	s.awaitScheduler("db-2")
	s.awaitWrite()

	// Stale DNS may still lead clients to the old primary.
	_, err = s.node.Member("db-0").As(s.t.Context(), app, "SELECT 1")
	require.ErrorContains(s.t, err, "offline")
	s.Eventually(s.readersAre("db-1"))

	s.ready(&v1alpha1.User{ObjectMeta: named("late"), Spec: v1alpha1.UserSpec{Instance: "db", Username: "late", Password: "late"}})
	admin, certificates := &corev1.Secret{ObjectMeta: named("db-mysql-admin")}, &corev1.Secret{ObjectMeta: named("db-mysql-tls")}
	s.Edit(admin, func() {
		admin.Data[layout.RootPassword], admin.Data[layout.ReplicationPassword] = []byte("new-root"), []byte("new-replication")
	})
	for _, login := range []mysqltest.Login{{User: "late", Password: "late"}, {User: "root", Password: "new-root", Socket: true}} {
		s.Eventually(func() error {
			_, err := s.node.Member("db-1").As(s.t.Context(), login)
			return err
		})
	}
	const certificate = "SHOW GLOBAL STATUS LIKE 'Ssl_server_not_after'"
	before := s.admin("db-1", certificate)[0]
	s.Edit(certificates, func() { delete(certificates.Data, layout.Certificate) })
	s.Eventually(func() error {
		if s.admin("db-1", certificate)[0] == before {
			return errors.New("the replica has not loaded its new certificate")
		}
		return nil
	})
	uuid := s.admin("db-1", "SELECT @@server_uuid")[0]
	assert.NotContains(s.t, s.admin("db-1", "SELECT @@global.gtid_executed")[0], uuid)

	wrong := switchover("db-7")
	s.Create(wrong)
	s.WaitReason(wrong, v1alpha1.ReasonFailed, "db-0 db-1 db-2")
}

// The change of the table waits in both relay logs, and with it every write after it.
func (s *site) aKilledPrimaryIsReplacedThoughAReaderBlocksItsSuccessor() {
	before := s.group()
	s.admin(before.Primary, "CREATE TABLE shop.busy (n INT PRIMARY KEY)")
	for _, pod := range s.replicas() {
		s.Eventually(s.shows(pod, "SELECT COUNT(*) FROM shop.busy", "0"))
		reader, err := s.node.Member(pod).OpenAdmin(s.t.Context())
		s.Must(err)
		defer reader.Close()
		_, err = reader.Run(s.t.Context(), "BEGIN", "SELECT * FROM shop.busy")
		s.Must(err)
	}
	s.admin(before.Primary, "ALTER TABLE shop.busy ADD m INT", "INSERT INTO shop.busy VALUES (1, 2)")
	s.awaitWrite()
	s.node.Member(before.Primary).Kill(resources.MySQLContainer)
	primary := s.awaitNewPrimary(before.Epoch)
	assert.NotEqual(s.t, before.Primary, primary)
	assert.Equal(s.t, []string{"1\t2"}, s.admin(primary, "SELECT * FROM shop.busy"))
	s.WaitReason(s.instance, v1alpha1.ReasonDegraded, before.Primary+" is down")
	s.awaitWrite()
	s.revive(before.Primary)
}

// impatiently has the default delay while a fault lasts.
func (s *site) impatiently(do func(before v1alpha1.Replication)) {
	s.Edit(s.instance, func() { s.instance.Spec.FailoverDelay = nil })
	s.awaitHealth()
	do(s.group())
	s.Edit(s.instance, func() { s.instance.Spec.FailoverDelay = &metav1.Duration{Duration: time.Minute} })
}

func (s *site) aFrozenPrimaryIsReplacedWhileItsConnectionsAreExhausted() {
	s.impatiently(func(before v1alpha1.Replication) {
		s.admin(before.Primary, "SET GLOBAL max_connections = 1")
		s.signal(syscall.SIGSTOP, before.Primary)
		assert.NotEqual(s.t, before.Primary, s.awaitNewPrimary(before.Epoch))
		s.signal(syscall.SIGCONT, before.Primary)
		s.WaitFor(s.instance, func() bool { return s.instance.Status.Replication.Ready == "3/3" })
		s.Must(s.node.Member(before.Primary).Restart(s.t.Context(), resources.MySQLContainer))
	})
}

// strand leaves a commit on the primary that no replica has, and returns its result.
func (s *site) strand(primary string, stopReplicas func()) <-chan error {
	s.admin(primary, "CREATE TABLE IF NOT EXISTS shop.stranded (n INT)")
	session, err := s.node.Member(primary).OpenAdmin(s.t.Context())
	s.Must(err)
	stopReplicas()
	result := make(chan error, 1)
	go func() {
		defer session.Close()
		_, err := session.ExecContext(context.WithoutCancel(s.t.Context()), "INSERT INTO shop.stranded VALUES (1)")
		result <- err
	}()
	s.Eventually(s.shows(primary, "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'INSERT INTO shop.stranded%' AND state LIKE '%semi-sync%' OR "+
		"info LIKE 'INSERT INTO shop.stranded%' AND state LIKE '%commit%'", "1"))
	return result
}

func (s *site) aPrimaryThatItsReplicasCannotReachIsKilledAndCloned() {
	s.stopClients()
	before := s.group()
	uuid := s.admin(before.Primary, "SELECT @@server_uuid")
	result := s.strand(before.Primary, func() {
		// Its agent would take it offline at once, and with that end the session.
		s.Must(s.node.Member(before.Primary).Signal(resources.AgentContainer, syscall.SIGSTOP))
		s.Must(s.node.Member(before.Primary).CutOff(s.t.Context()))
	})
	s.Must(s.node.Member(before.Primary).Signal(resources.AgentContainer, syscall.SIGCONT))
	s.Edit(s.instance, func() { s.instance.Spec.FailoverDelay = nil })
	primary := s.awaitNewPrimary(before.Epoch)
	s.Edit(s.instance, func() { s.instance.Spec.FailoverDelay = &metav1.Duration{Duration: time.Minute} })
	assert.NotEqual(s.t, before.Primary, primary)
	require.Error(s.t, <-result)
	s.startClients().awaitHealth()
	assert.Contains(s.t, s.Run("get", "events", "--field-selector=reason=Cloning,type=Warning"), uuid[0])
	assert.NotEqual(s.t, uuid, s.admin(before.Primary, "SELECT @@server_uuid"))
	assert.Equal(s.t, []string{"0"}, s.admin(before.Primary, "SELECT COUNT(*) FROM shop.stranded"))
}

func (s *site) anUnreachableAgentOrReplicaChangesNothing() {
	s.Edit(s.instance, func() { s.instance.Spec.FailoverDelay = &metav1.Duration{Duration: 5 * time.Second} })
	before, replica := s.group(), s.replicas()[0]
	s.node.Member(before.Primary).Kill(resources.AgentContainer)
	s.signal(syscall.SIGSTOP, replica)
	s.WaitFor(s.instance, func() bool { return s.instance.Status.Replication.Message == replica+" is unreachable" })
	s.awaitWrite()
	assert.Equal(s.t, before.Epoch, s.group().Epoch)
	s.Edit(s.instance, func() { s.instance.Spec.FailoverDelay = &metav1.Duration{Duration: time.Minute} })
	s.signal(syscall.SIGCONT, replica)
	s.revive(before.Primary)
}
