package agent_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

var bank = []string{
	"CREATE DATABASE `my-bank` CHARSET utf8mb4", "USE `my-bank`",
	"CREATE TABLE quiet (id INT PRIMARY KEY, raw BLOB, bits BIT(9), name VARCHAR(40), latin TEXT CHARSET latin1, doc JSON, at TIMESTAMP(6), exact DOUBLE)",
	"INSERT INTO quiet VALUES (1, x'00ff275c0a0d1a80c3', b'100000001', '🫖 it''s\\r\\n\\\\', 'é', '{\"a\": \"🫖\"}', NOW(6), 0.1e0 + 0.2e0), (2, RANDOM_BYTES(1024), NULL, '', '', 'null', NULL, 1e-300)",
	"CREATE TABLE debit (id INT PRIMARY KEY, amount INT)", "INSERT INTO debit VALUES (0, 0), (1, 0)",
	"CREATE TABLE ledger (id INT AUTO_INCREMENT PRIMARY KEY, amount INT)",
	"CREATE TABLE zcredit LIKE debit", "INSERT INTO zcredit VALUES (0, 0), (1, 0)",
	"CREATE VIEW names AS SELECT name FROM quiet WHERE id = 1",
	"CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC BEGIN DECLARE m INT DEFAULT n; /* kept; */ RETURN m * 2; END",
	"CREATE PROCEDURE nothing() DO 0",
	"CREATE TRIGGER positive BEFORE INSERT ON ledger FOR EACH ROW SET NEW.amount = ABS(NEW.amount)",
	"CREATE EVENT yearly ON SCHEDULE EVERY 1 YEAR STARTS '2037-01-01' DO DO 0",
	"CREATE USER app IDENTIFIED BY 'first'", "GRANT SELECT, EXECUTE ON `my-bank`.* TO app",
}

// awaitingRestore is a new pod whose init container waits to be told the dump.
func awaitingRestore(t *testing.T) *pod {
	p := ownPod(t)
	p.startEmpty()
	return p
}

func (p *pod) startEmpty() {
	p.t.Helper()
	require.ErrorIs(p.t, p.Start(p.t.Context(), p.spec()), mysqltest.ErrAwaitsRestore)
	p.connect()
}

// tryRestore returns the cause of a failure, or nothing once the server is up.
func (p *pod) tryRestore(request *pb.EnsureRestoreRequest) (cause string) {
	p.t.Helper()
	_, err := p.EnsureRestore(p.t.Context(), request)
	require.NoError(p.t, err)
	p.eventually(func() bool {
		if response, err := p.EnsureRestore(p.t.Context(), &pb.EnsureRestoreRequest{DryRun: true}); err == nil {
			cause = response.GetJob().GetCause()
			return response.GetJob().GetState() == pb.JobState_JOB_STATE_FAILED
		}
		err := p.Resume(p.t.Context())
		if errors.Is(err, mysqltest.ErrAwaitsRestore) {
			return false
		}
		require.NoError(p.t, err)
		cause = ""
		return true
	}, "the end of the restore")
	return cause
}

// transfer moves money until stop is called, in transactions that span the dump's first and last tables.
func (p *pod) transfer() (count *atomic.Int64, stop func()) {
	count = &atomic.Int64{}
	ctx, cancel := context.WithCancel(p.t.Context())
	var writers sync.WaitGroup
	for id := range 2 {
		session := p.open(p.root(), "USE `my-bank`")
		writers.Go(func() {
			for ctx.Err() == nil {
				_, err := session.Run(p.t.Context(), "BEGIN", fmt.Sprint("UPDATE debit SET amount = amount - 7 WHERE id = ", id),
					"INSERT INTO ledger (amount) VALUES (7)", fmt.Sprint("UPDATE zcredit SET amount = amount + 7 WHERE id = ", id), "COMMIT")
				if !assert.NoError(p.t, err) {
					return
				}
				count.Add(1)
			}
		})
	}
	return count, func() {
		cancel()
		writers.Wait()
	}
}

func TestSmokeABackupUnderWritesAndDDLRestoresToTheSameData(t *testing.T) {
	source, folder := shared(t), s3.Folder(t)
	seed := crc32.ChecksumIEEE([]byte(os.Getenv("QUINTET_FAULTS")))
	t.Log("The schema comes from QUINTET_FAULTS=" + os.Getenv("QUINTET_FAULTS"))
	source.mustRun(slices.Concat(bank, awkwardData, movingTables)...)
	source.mustRun(randomSchema(rand.New(rand.NewPCG(uint64(seed), 0)))...)
	for _, name := range []string{"bank.sql.zst", "bank.tar.zst"} {
		t.Run(name, func(t *testing.T) {
			source.t = t
			backUpAndRestore(t, source, dumpIn(folder, name))
		})
	}
}

func backUpAndRestore(t *testing.T, source *pod, d *pb.Dump) {
	source.admin("USE `my-bank`", "DELETE FROM ledger", "UPDATE debit SET amount = 0", "UPDATE zcredit SET amount = 0")
	transfers, stop := source.transfer()
	moves, stopMoving := source.keepMovingRows()
	source.eventually(func() bool { return transfers.Load() > 10 && moves.Load() > 0 }, "transfers")
	source.admin("SET GLOBAL sql_select_limit = 1, GLOBAL max_join_size = 1")
	response := source.tryBackup(d)
	source.admin("SET GLOBAL sql_select_limit = DEFAULT, GLOBAL max_join_size = DEFAULT")
	stop()
	stopMoving()
	requireJob(t, response.GetJob(), pb.JobState_JOB_STATE_SUCCEEDED, "")
	manifest := response.GetManifest()
	assert.Empty(t, manifest.GetOmissions())

	p := awaitingRestore(t)
	require.Empty(t, p.tryRestore(&pb.EnsureRestoreRequest{Dump: d}))
	assert.Equal(t, source.fingerprint("awkward", "random", "frozen"), p.fingerprint("awkward", "random", "frozen"))
	assert.Equal(t, []string{"3"}, p.admin("SELECT (SELECT COUNT(*) FROM moving.a) + (SELECT COUNT(*) FROM moving.z)"))
	for _, query := range []string{
		"CHECKSUM TABLE quiet EXTENDED", "SELECT HEX(raw), HEX(bits), HEX(name), HEX(latin), doc, at, exact FROM quiet", "SELECT * FROM names",
		"SELECT routine_name, routine_definition FROM information_schema.routines WHERE routine_schema = 'my-bank' ORDER BY 1",
		"SELECT trigger_name, action_statement FROM information_schema.triggers WHERE trigger_schema = 'my-bank'",
		"SELECT event_name, status FROM information_schema.events ORDER BY 1", "SELECT COUNT(*) FROM information_schema.routines WHERE routine_schema = 'sys'",
	} {
		want := source.admin("USE `my-bank`", query)
		require.NotEmpty(t, want, query)
		assert.Equal(t, want, p.admin("USE `my-bank`", query), query)
	}
	var debit, credit, ledger int64
	_, err := fmt.Sscan(p.admin("USE `my-bank`", "SELECT (SELECT SUM(amount) FROM debit), (SELECT SUM(amount) FROM zcredit), (SELECT SUM(amount) FROM ledger)")[0], &debit, &credit, &ledger)
	require.NoError(t, err)
	assert.Equal(t, []int64{ledger, ledger}, []int64{-debit, credit})
	assert.Less(t, ledger/7, transfers.Load(), "transfers went on during the dump")
	assert.Equal(t, []string{manifest.GetGtidSet()}, p.admin("SELECT @@gtid_executed"))
	var missing int64
	_, err = fmt.Sscan(source.admin(fmt.Sprintf("SELECT SUBSTRING_INDEX(@@gtid_executed, '-', -1) - SUBSTRING_INDEX('%s', '-', -1)", manifest.GetGtidSet()))[0], &missing)
	require.NoError(t, err)
	assert.Equal(t, transfers.Load()-ledger/7, missing, "the GTID set lacks just the transfers that the dump lacks")

	assert.Zero(t, p.try(app, "SELECT `my-bank`.twice(2)"))
	assert.Zero(t, p.try(p.root()))
	assert.Zero(t, p.try(p.exporter()))
	assert.Equal(t, loginDenied, p.try(source.root()))
	assert.Equal(t, []string{"data", "lost+found", "mysql-data.json", "mysql-version"}, p.volume())

	p.admin("CREATE DATABASE later")
	require.NoError(t, p.Start(t.Context(), p.spec()))
	p.connect()
	again, err := p.EnsureRestore(t.Context(), &pb.EnsureRestoreRequest{Dump: d})
	require.NoError(t, err)
	assert.Empty(t, again.GetChanges())
	assert.Contains(t, p.content().Databases, "later")
}

// legacyDump is what the legacy operator stored of a server with these statements run, and the routines and events
// that the first release added.
func legacyDump(t *testing.T, statements ...string) []byte {
	server, err := mysqltest.NewServer()
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Close()) }()
	require.NoError(t, server.StartLegacy(t.Context(), statements...))
	mysqldump, err := mysqltest.Program(resources.LegacyImage, "mysqldump")
	require.NoError(t, err)
	text, err := operatortest.Output(operatortest.Command(t.Context(), mysqldump, "--no-defaults", "--user=root", "--socket="+server.Socket(), "--all-databases", "--lock-all-tables", "--routines", "--events"))
	require.NoError(t, err)
	return []byte(text)
}

func TestSlowOnlyAWholeDumpOfTheLegacyOperatorBecomesAServer(t *testing.T) {
	folder, whole := s3.Folder(t), legacyDump(t, slices.Concat(bank, hardToLoad)...)
	p := awaitingRestore(t)
	request := func(name string, content []byte) *pb.EnsureRestoreRequest {
		if content != nil {
			folder.Put(name, content)
		}
		return &pb.EnsureRestoreRequest{Dump: dumpIn(folder, name)}
	}
	assert.Contains(t, p.tryRestore(request("absent.sql", nil)), "HTTP 404")
	assert.Contains(t, p.tryRestore(request("dump.tar", whole)), "no known format")

	foreign := filepath.Join(p.Volume(), "restoring", "precious")
	require.NoError(t, os.MkdirAll(foreign, 0o700))
	assert.Contains(t, p.tryRestore(request("blocked.sql", whole)), "left as it is")
	require.NoError(t, os.Remove(foreign))

	// The cut is between two statements, so that the client sees nothing wrong.
	cut, _, _ := bytes.Cut(whole, []byte("-- Table structure for table `zcredit`"))
	assert.Contains(t, p.tryRestore(request("cut.sql", cut)), "truncated")
	assert.NotContains(t, p.volume(), "data")

	_, err := p.EnsureRestore(t.Context(), request("interrupted.sql", []byte("CREATE DATABASE leftover; DO SLEEP(600);")))
	require.NoError(t, err)
	p.eventually(func() bool {
		_, err := os.Stat(filepath.Join(p.Volume(), "restoring", "data", "leftover"))
		return err == nil
	}, "the load")
	assert.Error(t, func() error { _, err := p.As(t.Context(), app); return err }(), "no client reaches a server that is being loaded")
	p.Kill(resources.PrepareContainer)
	p.startEmpty()

	require.Empty(t, p.tryRestore(request("whole.sql", whole)))
	assert.Equal(t, []string{"my-bank"}, p.admin("SHOW DATABASES WHERE `Database` IN ('my-bank', 'leftover')"))
	rows, err := p.As(t.Context(), app, "SELECT HEX(raw), (SELECT * FROM `my-bank`.names) FROM `my-bank`.quiet WHERE id = 1")
	require.NoError(t, err)
	assert.Equal(t, []string{"00FF275C0A0D1A80C3\t🫖 it's\r\n\\"}, rows)
	assert.Equal(t, []string{"4"}, p.admin("USE hard", "INSERT INTO prices VALUES (1)", "CALL one()", "SELECT total FROM report"))
	assert.Empty(t, p.admin("SELECT user FROM mysql.user WHERE authentication_string = '' OR user = 'exporter' AND host = '%'"))
	assert.Zero(t, p.try(p.exporter()))
	const rights = "SELECT priv FROM mysql.global_grants WHERE user = '%s' AND host = 'localhost' ORDER BY 1"
	assert.Subset(t, p.admin(fmt.Sprintf(rights, "root")), shared(t).admin(fmt.Sprintf(rights, "root")))
	p.connect()
	assert.NotEmpty(t, p.ensureAccount(accountRequest("second")).GetChanges())
	assert.True(t, strings.HasPrefix(p.backUp(dumpIn(folder, "again.sql")).GetServerVersion(), strings.TrimPrefix(image, "mysql:")))
}
