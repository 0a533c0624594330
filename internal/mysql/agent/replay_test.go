package agent_test

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

func TestSmokeTheMomentBeforeADropComesBackWithAllThatALogCanHold(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, nil)
	a.admin("SET GLOBAL event_scheduler = OFF", "CREATE DATABASE jobs", "CREATE TABLE jobs.runs (n INT)",
		"CREATE EVENT jobs.once ON SCHEDULE AT NOW() + INTERVAL 1 SECOND ON COMPLETION PRESERVE DO INSERT INTO jobs.runs VALUES (1)")
	a.base(".tar.zst")
	a.admin("SET GLOBAL event_scheduler = ON")
	a.eventually(func() bool { return len(a.admin("SELECT * FROM jobs.runs")) > 0 }, "the event's run")
	a.mustRun(slices.Concat(bank, randomSchema(rand.New(rand.NewPCG(1, 0))))...)
	a.chunk(5)
	// The IDs of transactions repeat in the next file.
	a.restart(resources.MySQLContainer)
	a.write(5)
	a.admin("SET binlog_transaction_compression = ON", "USE `my-bank`", "BEGIN", "INSERT INTO ledger (amount) VALUES (4711)", "UPDATE debit SET amount = 4712", "COMMIT",
		"CREATE TABLE scratch (c INT)", "truncate /* DROP TABLE decoy */ scratch")
	tagged := "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee:7"
	if image != "mysql:8.0" {
		tagged = "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee:by_hand:70000"
	}
	a.admin("SET gtid_next = '"+tagged+"'", "DELETE FROM `my-bank`.zcredit WHERE id = 1", "SET gtid_next = AUTOMATIC", "FLUSH LOCAL BINARY LOGS")
	a.admin("XA START 'open'", "INSERT INTO `my-bank`.ledger (amount) VALUES (1)", "XA END 'open'", "XA PREPARE 'open'")
	a.admin("ALTER USER app IDENTIFIED BY 'second'", "ALTER USER root@localhost IDENTIFIED BY 'replayed'", "ALTER USER quintet_agent@localhost PASSWORD EXPIRE")
	a.restart(resources.MySQLContainer)
	last, before := a.write(3), a.fingerprint("my-bank", "random")
	dropped := a.admin("SET @before = @@global.gtid_executed", "DROP TABLE `my-bank`.quiet, `my-bank`.debit", "SELECT GTID_SUBTRACT(@@global.gtid_executed, @before)")[0]
	a.chunk(2)

	var drops []string
	for _, drop := range a.state().GetTip().GetRecentDrops() {
		drops = append(drops, drop.GetObject())
	}
	assert.Equal(t, []string{"DROP TABLE my-bank.quiet, my-bank.debit", "TRUNCATE TABLE my-bank.scratch", "DROP TABLE ledger.t3"}, drops)
	assert.Equal(t, dropped, a.state().GetTip().GetRecentDrops()[0].GetGtid())
	found := a.find("--table", "my-bank.debit", "--since", "10m")
	assert.Regexp(t, `\t\d+\tINSERT my-bank.ledger; UPDATE my-bank.debit\n\S+Z\t`+dropped+`\t\d+\tDROP TABLE my-bank.quiet, my-bank.debit\n$`, found)
	assert.Regexp(t, tagged+`\t\d+\tDELETE my-bank.zcredit\n`, a.find())
	assert.NotRegexp(t, `\b471[12]\b.*my-bank|USER|app|🫖`, strings.Join(lastColumns(a.find()), "\n"))
	assert.Contains(t, a.withStandardTools(a.chunks()[len(a.chunks())-1]), "DROP TABLE `my-bank`.`quiet`")

	p := a.restore(t, &pb.Target{BeforeGtid: dropped})
	p.requireLedger(last)
	for i := range before {
		before[i] = strings.Replace(before[i], "\tENABLED\t", "\tREPLICA_SIDE_DISABLED\t", 1)
	}
	assert.Equal(t, before, strings.Split(strings.ReplaceAll(strings.Join(p.fingerprint("my-bank", "random"), "\x00"), "SLAVESIDE", "REPLICA_SIDE"), "\x00"))
	server, err := p.GetServer(t.Context(), &pb.GetServerRequest{})
	require.NoError(t, err)
	replayed := server.GetServer().GetData().GetReplayed()
	assert.Equal(t, []string{"my-bank.yearly"}, replayed.GetDisabledEvents())
	require.Len(t, replayed.GetPreparedXa(), 1)
	p.admin("XA ROLLBACK " + replayed.GetPreparedXa()[0])
	assert.Equal(t, []string{"1"}, p.admin("SELECT * FROM jobs.runs"), "an event has run again")
	assert.Zero(t, p.try(appWith("second")))
	assert.Empty(t, p.admin("SHOW REPLICA STATUS"))
	assert.Empty(t, p.admin("SELECT user FROM mysql.user WHERE user = 'quintet_replication'"))
	assert.NoDirExists(t, p.Volume()+"/restoring")
}

func lastColumns(table string) (columns []string) {
	for line := range strings.Lines(table) {
		columns = append(columns, line[strings.LastIndex(line, "\t")+1:])
	}
	return columns
}

// withStandardTools reads a chunk as the manual says.
func (a *archiving) withStandardTools(name string) string {
	content := a.folder.Get(a.folder.Prefix + "/" + name)
	for _, command := range [][]string{{"zstd", "--decompress"}, {"mysqlbinlog", "--no-defaults", "--verify-binlog-checksum", "-"}} {
		program, err := mysqltest.Program(image, command[0])
		require.NoError(a.t, err)
		cmd := exec.CommandContext(a.t.Context(), program, command[1:]...)
		cmd.Stdin, cmd.Stderr = bytes.NewReader(content), os.Stderr
		content, err = cmd.Output()
		require.NoError(a.t, err)
	}
	return string(content)
}

func TestSmokeRestoresAfterARandomHistoryEqualTheWritersRecord(t *testing.T) {
	t.Parallel()
	t.Log("The history comes from QUINTET_FAULTS=" + os.Getenv("QUINTET_FAULTS"))
	random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(os.Getenv("QUINTET_FAULTS")))), 0))
	a := newArchiving(t, map[string]string{"binlog_expire_logs_seconds": "1", "max_binlog_size": "4096"})
	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	a.settings.Store.Identities, a.settings.Interval = identity.String(), durationpb.New(200*time.Millisecond)
	endings := []string{".tar.zst.age", ".sql.zst.age"}
	a.base(endings[random.IntN(2)])
	timeline, reachable := a.sync().GetTimeline(), 0
	events := []func(){
		func() { a.restart(resources.MySQLContainer) },
		func() { a.restart(resources.AgentContainer) },
		func() { a.replacePod() },
		func() {
			a.storeIsDown(true)
			a.write(1 + random.IntN(30))
			_, err := a.trySync()
			require.Error(t, err)
			a.restart([]string{resources.MySQLContainer, resources.AgentContainer}[random.IntN(2)])
			a.storeIsDown(false)
		},
		func() { a.base(endings[random.IntN(2)]) },
		func() {
			a.sync()
			older := a.chunks()
			a.chunk(1)
			a.base(endings[random.IntN(2)])
			a.settings.Window, reachable = durationpb.New(time.Millisecond), len(a.ledger.Entries)
			a.state()
			a.eventually(func() bool { return !slices.Contains(a.chunks(), older[len(older)-1]) }, "the pruning")
			a.settings.Window = durationpb.New(time.Hour)
			a.state()
		},
	}
	for _, i := range random.Perm(len(events)) {
		a.write(1 + random.IntN(30))
		events[i]()
	}
	a.write(12)
	synced := a.sync()
	require.Equal(t, timeline, synced.GetTimeline())

	entries := a.ledger.Entries[reachable:]
	for i, entry := range entries[:len(entries)-1] {
		if i%5 == 0 {
			a.requireEndsWith(entry, a.mustPlan(at(entry.After)))
			a.requireEndsWith(entry, a.mustPlan(&pb.Target{BeforeGtid: entries[i+1].GTID}))
		}
	}
	a.requireUnreachable(&pb.Target{BeforeGtid: a.ledger.Entries[reachable-1].GTID}, timeline+" reaches from")
	byTime, byGTID := entries[random.IntN(len(entries))], entries[random.IntN(len(entries))]
	target := at(byTime.After)
	target.Synced = synced
	a.restore(t, target).requireLedger(byTime)
	a.restore(t, &pb.Target{ThroughGtid: byGTID.GTID}).requireLedger(byGTID)
}

func TestSlowARestoreFailsRatherThanSkip(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, nil)
	a.base(".tar.zst")
	first, second, _, fourth := a.chunk(4), a.chunk(4), a.chunk(4), a.chunk(4)
	a.admin("SET sql_log_bin = 0", "CREATE DATABASE unlogged", "CREATE TABLE unlogged.t (secret INT PRIMARY KEY)")
	failing := a.admin("SET @before = @@global.gtid_executed", "INSERT INTO unlogged.t VALUES (4711)", "SELECT GTID_SUBTRACT(@@global.gtid_executed, @before)")[0]
	a.chunk(1)
	p, toFourth := awaitingRestore(t), a.requestFor(a.mustPlan(&pb.Target{ThroughGtid: fourth.GTID}))

	cause := p.tryRestore(a.requestFor(a.mustPlan(&pb.Target{})))
	assert.Contains(t, cause, fmt.Sprintf("transaction %s (INSERT unlogged.t) fails with MySQL error", failing))

	names := a.chunks()
	third := a.folder.Prefix + "/" + names[2]
	whole := a.folder.Get(third)
	flipped := slices.Clone(whole)
	flipped[len(flipped)-20] ^= 1
	for i, spoil := range []func(){
		func() { a.folder.Remove(third) },
		func() { a.folder.Put(names[2], flipped) },
		func() { a.folder.Put(names[2], whole[:len(whole)-3]) },
		func() { a.folder.Put(names[2], a.folder.Get(a.folder.Prefix+"/"+names[3])) },
	} {
		spoil()
		a.requireUnreachable(&pb.Target{ThroughGtid: a.ledger.Entries[9].GTID}, names[2]+" is missing or damaged")
		a.requireUnreachable(at(a.ledger.Entries[9].After), names[2]+" is missing or damaged")
		a.requireEndsWith(first, a.mustPlan(at(first.After)))
		toFourth.Source = fmt.Sprint("attempt ", i)
		assert.Contains(t, p.tryRestore(toFourth), names[2]+" is missing or damaged")
	}
	a.folder.Remove(a.folder.Prefix + "/" + names[0])
	toSecond := a.requestFor(a.mustPlan(&pb.Target{ThroughGtid: second.GTID}))
	assert.Contains(t, p.tryRestore(toSecond), "are missing before chunk 2")

	// A later base needs none of them.
	a.base(".tar.zst")
	last := a.chunk(1)
	require.Empty(t, p.tryRestore(a.requestFor(a.mustPlan(&pb.Target{}))))
	p.requireLedger(last)
}

func TestSlowALongLogIsReplayedInBatchesAndWithoutTheInstancesFilters(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, nil)
	a.admin("CREATE DATABASE bulk", "CREATE TABLE bulk.sink (c LONGBLOB) ENGINE = BLACKHOLE")
	a.base(".sql")
	for range 14 {
		a.admin("INSERT INTO bulk.sink VALUES (REPEAT('x', 20 << 20))")
		a.write(1)
	}
	last, p := a.chunk(3), ownPod(t)
	p.instance.Spec.Config["replicate_ignore_db"] = apiextensionsv1.JSON{Raw: []byte(`"ledger"`)}
	p.startEmpty()
	request := a.requestFor(a.mustPlan(&pb.Target{}))
	require.Empty(t, p.tryRestore(request))
	p.requireLedger(last)
	assert.Equal(t, 2, strings.Count(p.Log(resources.PrepareContainer), "'CHANGE "), "the batches")
}
