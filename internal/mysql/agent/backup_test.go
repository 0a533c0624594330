package agent_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/store"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
	"github.com/quintet-ops/quintet/test/harness/s3test"
)

// bulk makes a dump of several parts, and of more than the agent buffers.
var bulk = []string{
	"SET sql_log_bin = 0", "CREATE DATABASE bulk", "CREATE TABLE bulk.t (id INT PRIMARY KEY, c LONGTEXT) ENGINE = InnoDB",
	"INSERT INTO bulk.t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60) SELECT i, REPEAT('x', 1000000) FROM n",
}

func dumpIn(folder *s3test.Folder, name string) *pb.Dump {
	return &pb.Dump{Store: mysqltest.S3Access(folder.Endpoint), Location: folder.Prefix + "/" + name, Id: "id-of-" + name}
}

func laterPart(r *http.Request) bool {
	return !slices.Contains([]string{"", "1"}, r.URL.Query().Get("partNumber"))
}

func (p *pod) connect() {
	p.AgentServiceClient = pb.NewAgentServiceClient(p.dial(p.clientTLS(resources.OperatorPair)))
}

func (p *pod) startBackup(request *pb.EnsureBackupRequest) {
	p.t.Helper()
	_, err := p.EnsureBackup(p.t.Context(), request)
	require.NoError(p.t, err)
}

func (p *pod) awaitBackup(d *pb.Dump) (response *pb.EnsureBackupResponse) {
	p.t.Helper()
	p.eventually(func() bool {
		var err error
		response, err = p.EnsureBackup(p.t.Context(), &pb.EnsureBackupRequest{Dump: &pb.Dump{Id: d.GetId(), Location: d.GetLocation()}, DryRun: true})
		require.NoError(p.t, err)
		return response.GetJob().GetState() != pb.JobState_JOB_STATE_RUNNING
	}, "the end of the backup")
	return response
}

func (p *pod) tryBackup(d *pb.Dump) *pb.EnsureBackupResponse {
	p.t.Helper()
	p.startBackup(&pb.EnsureBackupRequest{Dump: d})
	return p.awaitBackup(d)
}

func (p *pod) backUp(d *pb.Dump) *pb.Manifest {
	p.t.Helper()
	response := p.tryBackup(d)
	requireJob(p.t, response.GetJob(), pb.JobState_JOB_STATE_SUCCEEDED, "")
	return response.GetManifest()
}

func requireJob(t testing.TB, job *pb.Job, state pb.JobState, cause string) {
	t.Helper()
	require.Equal(t, state.String(), job.GetState().String(), job.GetCause())
	require.Contains(t, job.GetCause(), cause)
}

func TestSlowABackupIsWholeOrLeavesNothing(t *testing.T) {
	p, folder := shared(t), s3.Folder(t)
	p.admin(bulk...)

	folder.Intercept(func(r *http.Request) int { return map[bool]int{true: http.StatusForbidden}[laterPart(r)] })
	requireJob(t, p.tryBackup(dumpIn(folder, "refused.sql")).GetJob(), pb.JobState_JOB_STATE_FAILED, "HTTP 403")
	assert.Empty(t, folder.Names())

	folder.Intercept(func(r *http.Request) int {
		return map[bool]int{true: http.StatusForbidden}[r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".json")]
	})
	requireJob(t, p.tryBackup(dumpIn(folder, "no-manifest.sql.zst")).GetJob(), pb.JobState_JOB_STATE_FAILED, "manifest.json")
	assert.Empty(t, folder.Names())

	cut := dumpIn(folder, "cut.sql")
	arrived, release := folder.Hold(laterPart)
	p.startBackup(&pb.EnsureBackupRequest{Dump: cut})
	<-arrived
	// The upload is stuck, and writers are not.
	p.admin("SET lock_wait_timeout = 5", "INSERT INTO bulk.t VALUES (0, 'meanwhile')")
	_, err := p.EnsureDatabase(t.Context(), &pb.EnsureDatabaseRequest{Database: &pb.Database{Name: "meanwhile"}})
	requireCode(t, err, codes.Aborted, "a backup holds DDL")
	p.admin("KILL " + p.admin("SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT `id`%'")[0])
	release(0)
	requireJob(t, p.awaitBackup(cut).GetJob(), pb.JobState_JOB_STATE_FAILED, "dump `bulk`.`t`")
	assert.Empty(t, folder.Names())

	cancelled := dumpIn(folder, "cancelled.sql")
	arrived, release = folder.Hold(laterPart)
	p.startBackup(&pb.EnsureBackupRequest{Dump: cancelled})
	<-arrived
	_, err = p.CancelBackup(t.Context(), &pb.CancelBackupRequest{Dump: cancelled})
	require.NoError(t, err)
	release(http.StatusGone)
	assert.Empty(t, folder.Names())

	retried := dumpIn(folder, "retried.sql")
	arrived, release = folder.Hold(laterPart)
	p.startBackup(&pb.EnsureBackupRequest{Dump: retried})
	<-arrived
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.PID(resources.AgentContainer)))
	require.NoError(t, err)
	assert.NotContains(t, string(environment)+p.Log(resources.AgentContainer), s3test.SecretKey)
	require.NoError(t, p.Restart(t.Context(), resources.AgentContainer))
	release(http.StatusGone)
	p.connect()
	assert.Equal(t, []string{"upload of retried.sql"}, folder.Names())
	p.startBackup(&pb.EnsureBackupRequest{Dump: retried, Interrupted: true})
	manifest := p.awaitBackup(retried).GetManifest()
	assert.Equal(t, []string{"retried.sql", "retried.sql.manifest.json"}, folder.Names())
	stored := folder.Get(retried.GetLocation())
	assert.Equal(t, fmt.Sprintf("%d %x", len(stored), sha256.Sum256(stored)), fmt.Sprint(manifest.GetSize(), " ", manifest.GetSha256()))
	assert.Equal(t, p.admin("SELECT VERSION(), @@gtid_executed"), []string{manifest.GetServerVersion() + "\t" + manifest.GetGtidSet()})
}

func TestAStoredDumpIsNeitherRepeatedNorOverwrittenNorDeletedForAnother(t *testing.T) {
	p, folder := shared(t), s3.Folder(t)
	mine := dumpIn(folder, "mine.sql")
	first := p.backUp(mine)
	require.NoError(t, p.Restart(t.Context(), resources.AgentContainer))
	p.connect()
	p.admin("CREATE DATABASE later")
	assert.Equal(t, first.GetSha256(), p.backUp(mine).GetSha256())

	folder.Put("older.sql", []byte("theirs"))
	rival := dumpIn(folder, "mine.sql")
	rival.Id = "rival"
	for _, d := range []*pb.Dump{rival, dumpIn(folder, "older.sql")} {
		requireJob(t, p.tryBackup(d).GetJob(), pb.JobState_JOB_STATE_LOCATION_TAKEN, "")
		_, err := p.DeleteBackup(t.Context(), &pb.DeleteBackupRequest{Dump: d})
		require.NoError(t, err)
	}
	_, err := p.CancelBackup(t.Context(), &pb.CancelBackupRequest{Dump: mine})
	require.NoError(t, err)
	assert.Equal(t, []string{"mine.sql", "mine.sql.manifest.json", "older.sql"}, folder.Names())
	_, err = p.DeleteBackup(t.Context(), &pb.DeleteBackupRequest{Dump: mine})
	require.NoError(t, err)
	assert.Equal(t, []string{"older.sql"}, folder.Names())

	wrongKey := dumpIn(folder, "wrong-key.sql")
	wrongKey.Store.SecretAccessKey = "wrong"
	requireJob(t, p.tryBackup(wrongKey).GetJob(), pb.JobState_JOB_STATE_STORE_FAILED, "HTTP 403")
}

func TestALateWriteOfAnEarlierAttemptIsReplaced(t *testing.T) {
	p, folder := shared(t), s3.Folder(t)
	d := dumpIn(folder, "late.sql")
	arrived, release := folder.Hold(func(r *http.Request) bool {
		return r.Header.Get("If-None-Match") != "" && strings.HasSuffix(r.URL.Path, ".sql")
	})
	p.startBackup(&pb.EnsureBackupRequest{Dump: d})
	<-arrived
	bucket, err := store.Open(t.Context(), d.GetStore())
	require.NoError(t, err)
	defer bucket.Close()
	require.NoError(t, bucket.Write(t.Context(), store.Object{Location: d.GetLocation(), ID: d.GetId()}, strings.NewReader("late")))
	release(0)
	response := p.awaitBackup(d)
	requireJob(t, response.GetJob(), pb.JobState_JOB_STATE_SUCCEEDED, "")
	assert.Equal(t, response.GetManifest().GetSha256(), fmt.Sprintf("%x", sha256.Sum256(folder.Get(d.GetLocation()))))
}

func TestABackupGivesUpItsGTIDSetBeforeItHoldsUpClients(t *testing.T) {
	p, folder := shared(t), s3.Folder(t)
	p.admin("CREATE DATABASE shop", "CREATE TABLE shop.t (c INT)", "CREATE TABLE shop.other (c INT)")
	// No statement runs, so only the wait for the lock shows that it cannot be had.
	holder := p.open(p.root(), "LOCK TABLES shop.t WRITE")
	d := dumpIn(folder, "busy.sql")
	p.startBackup(&pb.EnsureBackupRequest{Dump: d})
	p.eventually(func() bool {
		return len(p.admin("SELECT id FROM information_schema.processlist WHERE info LIKE 'FLUSH%'")) > 0
	}, "the wait for the lock")
	p.admin("SET lock_wait_timeout = 60", "SELECT COUNT(*) FROM mysql.user", "INSERT INTO shop.other VALUES (1)")
	p.eventually(func() bool {
		return len(p.admin("SELECT id FROM information_schema.processlist WHERE info NOT LIKE 'FLUSH%' AND state LIKE 'Waiting for%'")) > 0
	}, "the second try")
	require.NoError(t, holder.Close())
	response := p.awaitBackup(d)
	requireJob(t, response.GetJob(), pb.JobState_JOB_STATE_SUCCEEDED, "")
	assert.Empty(t, response.GetManifest().GetGtidSet())
}
