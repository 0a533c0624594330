package replication_test

import (
	"errors"
	"slices"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/internal/mysql/agent/boot"
	"github.com/quintet-ops/quintet/internal/mysql/agent/member"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// unlisted freezes the primary's agent once the replicas' lists have the named event, so that they get no later one.
func (s *site) unlisted(after string) {
	for _, pod := range s.replicas() {
		s.Eventually(func() error {
			file, err := member.ReadFile(boot.Pod{Volume: s.node.Member(pod).Volume()})
			if !slices.ContainsFunc(file.GetEvents(), func(e *pb.Event) bool { return e.GetName() == after }) {
				return errors.Join(errors.New(pod+" has no list of the events"), err)
			}
			return nil
		})
	}
	s.Must(s.node.Member(s.primary()).Signal(resources.AgentContainer, syscall.SIGSTOP))
}

func (s *site) eventsAreAsTheLastStatementsLeftThem() {
	const schedule = " ON SCHEDULE EVERY 1 DAY "
	const enabled = "SELECT CONCAT(event_schema, '.', event_name) FROM information_schema.events WHERE status = 'ENABLED' ORDER BY event_name"
	before := s.group()
	s.admin(before.Primary, "CREATE DATABASE SHOP", "CREATE EVENT shop.idle"+schedule+"DISABLE DO DO 1", "CREATE EVENT IF NOT EXISTS shop.idle"+schedule+"DO DO 1")
	for _, name := range []string{"edited", "moving", "stopped", "café", "remade"} {
		s.admin(before.Primary, "CREATE EVENT shop."+name+schedule+"DO DO 1")
	}
	s.unlisted("remade")
	s.admin(before.Primary, "USE shop",
		"CREATE EVENT IF NOT EXISTS `new one`"+schedule+"COMMENT 'disable' DO ALTER EVENT idle DISABLE", "CREATE EVENT unused"+schedule+"DISABLE ON REPLICA DO DO 1",
		"alter event Resting enable", "ALTER EVENT stopped DISABLE", "CREATE EVENT mark"+schedule+"DISABLE DO DO 1")
	for _, pod := range s.replicas() {
		s.Eventually(s.shows(pod, "SELECT COUNT(*) FROM information_schema.events WHERE event_name = 'mark'", "1"))
		s.admin(pod, "FLUSH LOCAL BINARY LOGS", "FLUSH LOCAL BINARY LOGS")
	}
	wanted := s.admin(before.Primary, "USE shop", "ALTER EVENT stopped COMMENT 'enable'",
		"ALTER EVENT edited DO DO 2", "ALTER EVENT moving RENAME TO moved", "DROP EVENT remade", "CREATE EVENT IF NOT EXISTS remade"+schedule+"DISABLE DO DO 1",
		"CREATE EVENT IF NOT EXISTS idle"+schedule+"DO DO 1", "ALTER EVENT idle DO DO 2",
		"SET timestamp = (SELECT UNIX_TIMESTAMP(created) FROM information_schema.events WHERE event_name = 'mark')",
		"CREATE EVENT IF NOT EXISTS mark"+schedule+"DO DO 1", "SET timestamp = DEFAULT",
		"CREATE EVENT SHOP.edited"+schedule+"DISABLE DO DO 1", "ALTER EVENT CAFE DISABLE",
		"SET NAMES sjis", "CREATE EVENT `\x83\x60`"+schedule+"DO DO 1", "SET NAMES utf8mb4", enabled)
	require.Equal(s.t, []string{"shop.edited", "shop.moved", "shop.new one", "shop.resting", "shop.running", "shop.チ"}, wanted)
	s.node.Member(before.Primary).Kill(resources.MySQLContainer)
	s.Must(s.node.Member(before.Primary).Signal(resources.AgentContainer, syscall.SIGCONT))
	assert.Equal(s.t, wanted, s.admin(s.awaitNewPrimary(before.Epoch), enabled))
	s.revive(before.Primary)
}

func (s *site) noEventRunsTwiceOrIsLost() {
	const runs = "SELECT GROUP_CONCAT(name ORDER BY name) FROM shop.runs"
	create := func(name, schedule string) string {
		return "CREATE EVENT shop." + name + " ON SCHEDULE " + schedule + " ON COMPLETION PRESERVE DO INSERT INTO shop.runs VALUES ('" + name + "')"
	}
	s.stopClients()
	before := s.group()
	s.awaitScheduler(before.Primary)
	s.admin(before.Primary, "CREATE TABLE shop.runs (name TEXT)", "SET GLOBAL event_scheduler = OFF", "SET time_zone = 'Asia/Tokyo'",
		create("cloned", "AT NOW() + INTERVAL 1 SECOND"), create("done", "AT NOW() + INTERVAL 1 SECOND"))
	s.unlisted("done")
	for _, pod := range s.replicas() {
		// A clone has an event as the primary had it.
		s.Eventually(s.shows(pod, "SELECT COUNT(*) FROM information_schema.events WHERE event_name = 'cloned'", "1"))
		s.admin(pod, "SET sql_log_bin = 0", "SET GLOBAL super_read_only = OFF", "ALTER EVENT shop.cloned ENABLE", "SET GLOBAL super_read_only = ON")
	}
	s.admin(before.Primary, "SET GLOBAL event_scheduler = ON")
	s.Eventually(s.shows(before.Primary, runs, "cloned,done"))
	s.admin(before.Primary, "SET GLOBAL event_scheduler = OFF", create("missed", "AT NOW() + INTERVAL 1 SECOND"), "DO SLEEP(1)")
	s.node.Member(before.Primary).Kill(resources.MySQLContainer)
	s.Must(s.node.Member(before.Primary).Signal(resources.AgentContainer, syscall.SIGCONT))
	primary := s.awaitNewPrimary(before.Epoch)
	s.Eventually(s.shows(primary, runs, "cloned,done,missed"))
	s.revive(before.Primary)
	s.awaitHealth()

	// A switchover stops the scheduler before the last commit.
	s.admin(primary, "SET GLOBAL event_scheduler = OFF", create("overdue", "AT NOW() + INTERVAL 1 SECOND"), "DO SLEEP(1)", "INSERT INTO shop.runs VALUES (NULL)")
	s.ready(switchover(before.Primary))
	s.Eventually(s.shows(before.Primary, runs, "cloned,done,missed,overdue"))
	s.awaitHealth()

	// On an idle machine, the successor opens within the second of the event's first run.
	before = s.group()
	s.admin(before.Primary, "DO SLEEP(1 - MICROSECOND(NOW(6)) / 1e6)", create("recurring", "EVERY 1 DAY"))
	s.Eventually(s.shows(before.Primary, runs, "cloned,done,missed,overdue,recurring"))
	s.node.Member(before.Primary).Kill(resources.MySQLContainer)
	primary = s.awaitNewPrimary(before.Epoch)
	s.revive(before.Primary)
	s.awaitScheduler(primary)
	assert.Equal(s.t, []string{"cloned,done,missed,overdue,recurring"}, s.admin(primary, runs))
	s.awaitHealth()

	// This commits as a primary whose clock is four seconds ahead, and which has just run the event.
	before = s.group()
	s.admin(before.Primary, "SET GLOBAL event_scheduler = OFF", create("skewed", "EVERY 1 DAY STARTS NOW() + INTERVAL 4 SECOND"),
		"SET original_commit_timestamp = CAST((UNIX_TIMESTAMP(NOW(6)) + 4) * 1000000 AS UNSIGNED)", "INSERT INTO shop.runs VALUES ('skewed')",
		create("later", "EVERY 1 SECOND STARTS NOW() + INTERVAL 5 SECOND"))
	s.node.Member(before.Primary).Kill(resources.MySQLContainer)
	primary = s.awaitNewPrimary(before.Epoch)
	s.revive(before.Primary)
	s.Eventually(s.shows(primary, "SELECT COUNT(*) > 0 FROM shop.runs WHERE name = 'later'", "1"))
	assert.Equal(s.t, []string{"1"}, s.admin(primary, "DROP EVENT shop.later", "SELECT COUNT(*) FROM shop.runs WHERE name = 'skewed'"))
	s.startClients()
}

func (s *site) awaitScheduler(primary string) {
	s.Eventually(s.shows(primary, "SELECT @@event_scheduler", "ON"))
}
