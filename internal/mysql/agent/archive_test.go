package agent_test

import (
	"bytes"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/quintet-ops/quintet/internal/mysql/archive"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

func TestATargetIsReachedExactlyOrRefusedWithWhatIsReachable(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, nil)
	a.requireUnreachable(&pb.Target{}, "no archive at "+a.folder.Prefix+"/db.archive")
	early := a.write(1)
	timeline := a.sync().GetTimeline()
	beforeBase, inBase := a.chunk(2), a.chunk(2)
	a.requireUnreachable(&pb.Target{}, timeline+" has no base")
	a.base(".tar.zst")
	a.sync()
	from := a.state().GetFrom().AsTime()
	a.requireEndsWith(inBase, a.mustPlan(&pb.Target{}))

	// A statement's own time is that of its start.
	session := a.open(a.root(), "BEGIN", "INSERT INTO ledger.entries VALUES (0, 'slow')")
	time.Sleep(1100 * time.Millisecond)
	uncommitted := time.Now()
	_, err := session.Run(t.Context(), "COMMIT")
	require.NoError(t, err)
	between, last := a.chunk(2), a.chunk(3)
	a.requireEndsWith(inBase, a.mustPlan(at(from)))
	a.requireEndsWith(inBase, a.mustPlan(at(uncommitted)))
	a.requireEndsWith(between, a.mustPlan(at(between.After)))
	exactly := a.mustPlan(&pb.Target{ThroughGtid: between.GTID}).GetTime().AsTime()
	a.requireEndsWith(between, a.mustPlan(at(exactly)))
	a.requireEndsWith(a.ledger.Entries[5], a.mustPlan(at(exactly.Add(-time.Microsecond))))

	reach := timeline + " reaches from " + archive.FormatTime(from)
	for _, target := range []*pb.Target{
		at(early.After.Add(-time.Hour)), at(beforeBase.After), at(last.After), {BeforeGtid: inBase.GTID}, {ThroughGtid: early.GTID},
		{ThroughGtid: "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee:1"}, {Timeline: "20300101T000000Z-00000000"},
	} {
		a.requireUnreachable(target, reach, "its last drop is DROP TABLE ledger.t3")
	}
	afterTheEnd := at(last.After)
	afterTheEnd.Synced = a.sync()
	a.requireEndsWith(last, a.mustPlan(afterTheEnd))
	afterTheEnd.Time.Seconds += 3600
	a.requireUnreachable(afterTheEnd, reach)
	a.folder.Remove(a.folder.Prefix + "/" + a.chunks()[len(a.chunks())-1])
	a.requireUnreachable(&pb.Target{Synced: afterTheEnd.GetSynced()}, "the last chunk of timeline "+timeline+" is missing")
}

func TestAnIdleServerWritesNothingAndAStoppingOneItsLastCommit(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, nil)
	a.settings.Interval, a.settings.Window = durationpb.New(10*time.Millisecond), durationpb.New(time.Second)
	a.write(1)
	a.base(".sql")
	last := a.write(1)
	a.eventually(func() bool { return a.state().GetTip().GetLastGtid() == last.GTID }, "the chunk")
	var writes, reads atomic.Int64
	a.folder.Intercept(func(r *http.Request) int {
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			reads.Add(1)
		} else {
			writes.Add(1)
		}
		return 0
	})
	a.silently(func() {
		a.admin("FLUSH LOCAL BINARY LOGS")
		a.eventually(func() bool { return reads.Load() > 25 }, "a few prunings")
	})
	assert.Zero(t, writes.Load())

	// A chunk that is full does not wait for its interval.
	a.settings.Interval = durationpb.New(time.Hour)
	a.sync()
	a.admin("CREATE TABLE ledger.bulk AS SELECT REPEAT('x', 17 << 20) AS c")
	a.eventually(func() bool { return len(a.chunks()) > 1 }, "the full chunk")
	last = a.write(2)
	a.Stop()
	assert.Equal(t, strings.Replace(last.GTID, ":", ":1-", 1), a.mustPlan(&pb.Target{}).GetGtidSet())
}

func (a *archiving) logFiles() []string {
	files, err := filepath.Glob(a.Volume() + "/data/binlog.0*")
	require.NoError(a.t, err)
	return files
}

func TestLogsOutlastAnOutageAndAGapBeginsATimeline(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, map[string]string{"binlog_expire_logs_seconds": "1"})
	a.base(".tar.zst")
	first, timeline := a.chunk(1), a.sync().GetTimeline()
	a.storeIsDown(true)
	a.write(2)
	unarchived := a.logFiles()[len(a.logFiles())-1]
	_, err := a.trySync()
	require.ErrorContains(t, err, "HTTP 503")
	state := a.state()
	assert.Equal(t, pb.ArchiveFault_ARCHIVE_FAULT_STORE, state.GetFault())
	assert.WithinRange(t, state.GetPendingSince().AsTime(), first.After, a.ledger.Entries[1].After)
	// MySQL expires files when it rotates, and when it starts.
	a.admin("FLUSH LOCAL BINARY LOGS", "DO SLEEP(2.1)", "FLUSH LOCAL BINARY LOGS")
	a.Kill(resources.AgentContainer)
	a.replacePod()
	last := a.write(1)
	require.FileExists(t, unarchived)
	lock := a.open(a.root(), "LOCK INSTANCE FOR BACKUP")
	a.storeIsDown(false)
	assert.Equal(t, timeline, a.sync().GetTimeline())
	a.requireEndsWith(last, a.mustPlan(&pb.Target{}))
	require.NoError(t, lock.Close())
	a.eventually(func() bool { return a.sync() != nil && !slices.Contains(a.logFiles(), unarchived) }, "the expiry")

	reset := map[bool]string{true: "RESET MASTER", false: "RESET BINARY LOGS AND GTIDS"}[image == "mysql:8.0"]
	for cause, lose := range map[string]func(){
		"left the binary log": func() {
			a.admin("FLUSH LOCAL BINARY LOGS")
			a.admin("PURGE BINARY LOGS TO '" + filepath.Base(a.logFiles()[len(a.logFiles())-1]) + "'")
		},
		"is damaged": func() {
			file := a.logFiles()[len(a.logFiles())-1]
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			content[len(content)-10] ^= 1
			require.NoError(t, os.WriteFile(file, content, 0o600))
		},
	} {
		a.base(".sql")
		kept, lost := a.chunk(1), a.write(1)
		lose()
		a.write(1)
		ended := timeline
		timeline = a.sync().GetTimeline()
		begun := a.state().GetTimeline()
		assert.Contains(t, begun.GetCause(), cause)
		assert.True(t, begun.GetFollowsGap())
		assert.Equal(t, ended, begun.GetAncestors()[0])
		assert.Nil(t, a.state().GetFrom())
		a.requireUnreachable(at(lost.After), timeline+" has no base", ended+" reaches from")
		a.requireUnreachable(&pb.Target{}, timeline+" has no base")
		a.requireEndsWith(kept, a.mustPlan(&pb.Target{Timeline: ended}))
	}
	a.admin(reset)
	assert.NotEqual(t, timeline, a.sync().GetTimeline())
	assert.Contains(t, a.state().GetTimeline().GetCause(), "that the server lacks")

	a.settings = nil
	a.state()
	assert.Equal(t, []string{"1"}, a.admin("SELECT @@binlog_expire_logs_seconds"))
	a.restart(resources.MySQLContainer)
	assert.Equal(t, []string{"1"}, a.admin("SELECT @@binlog_expire_logs_seconds"))
}

// copyVolume is a snapshot of a server that has stopped.
func copyVolume(t *testing.T, from, to string) {
	require.NoError(t, os.RemoveAll(to))
	require.NoError(t, exec.CommandContext(t.Context(), "cp", "-a", from, to).Run())
}

func TestALostAnswerARolledBackVolumeAndASecondWriterMixNothingUp(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, nil)
	a.base(".sql")
	timeline := a.sync().GetTimeline()

	// The store gets the chunk, and the agent an error.
	endpoint, err := url.Parse(a.folder.Endpoint)
	require.NoError(t, err)
	a.folder.Intercept(func(r *http.Request) int {
		if r.Method != http.MethodPut {
			return 0
		}
		a.folder.Intercept(nil)
		httputil.NewSingleHostReverseProxy(endpoint).ServeHTTP(discardingWriter{}, r)
		return http.StatusForbidden
	})
	a.write(2)
	_, err = a.trySync()
	require.Error(t, err)
	require.Len(t, a.chunks(), 1)
	common := a.chunk(2)
	assert.Equal(t, timeline, a.sync().GetTimeline())
	assert.Len(t, a.chunks(), 2)
	assert.Equal(t, len(a.ledger.Entries)+1, strings.Count(a.find(), "\n"))

	a.Stop()
	twin := &archiving{pod: ownPod(t), folder: a.folder, settings: a.settings}
	twin.ledger.Entries = slices.Clone(a.ledger.Entries)
	copyVolume(t, a.Volume(), twin.Volume())
	a.replacePod()
	twin.replacePod()
	a.sync()
	twin.sync()
	theirs := a.chunk(1)
	twin.write(1)
	_, err = twin.trySync()
	require.ErrorContains(t, err, "another server with the same identity")
	assert.Equal(t, pb.ArchiveFault_ARCHIVE_FAULT_CONFLICT, twin.state().GetFault())
	assert.Len(t, a.chunks(), 3)

	// Without the first, the twin is a volume that was rolled back, and has used the same GTID again.
	a.Stop()
	require.Equal(t, theirs.GTID, twin.ledger.Entries[4].GTID)
	twin.admin("FLUSH LOCAL BINARY LOGS")
	twin.write(1)
	twin.restart(resources.AgentContainer)
	second := twin.sync().GetTimeline()
	assert.NotEqual(t, timeline, second)
	twin.bases = a.bases
	twin.base(".sql")
	assert.Equal(t, second, twin.mustPlan(&pb.Target{}).GetTimeline())
	assert.Equal(t, timeline, twin.mustPlan(at(common.After)).GetTimeline())

	// Another Instance of the same name knows nothing of these.
	twin.settings.InstanceId = "second"
	twin.base(".sql")
	third := twin.sync().GetTimeline()
	twin.requireUnreachable(&pb.Target{}, "several timelines", second, third)
	both := twin.chunk(1)
	twin.settings.InstanceId = "first"
	assert.Equal(t, second, twin.sync().GetTimeline())
	twin.requireUnreachable(&pb.Target{ThroughGtid: both.GTID}, "several timelines", second, third)
	twin.requireEndsWith(both, twin.mustPlan(&pb.Target{ThroughGtid: both.GTID, Timeline: third}))
}

type discardingWriter struct{}

func (discardingWriter) Header() http.Header         { return http.Header{} }
func (discardingWriter) Write(p []byte) (int, error) { return len(p), nil }
func (discardingWriter) WriteHeader(int)             {}

func TestAnEncryptedArchiveHoldsNothingInClearAndNamesTheIdentityThatItNeeds(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, nil)
	inClear := a.sync().GetTimeline()
	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	a.settings.Store.Identities = identity.String()
	a.base(".sql.age")
	assert.NotEqual(t, inClear, a.sync().GetTimeline())
	last := a.chunk(8)
	require.Len(t, a.chunks(), 1)
	stored := a.folder.Get(a.folder.Prefix + "/" + a.chunks()[0])
	assert.NotContains(t, string(stored), "ledger")
	_, err = age.Decrypt(bytes.NewReader(stored), identity)
	require.NoError(t, err)
	a.requireEndsWith(last, a.mustPlan(&pb.Target{}))

	// A dump that has no GTID set, or lacks an object, is no base.
	a.admin("CREATE TABLE ledger.gone (c INT)", "CREATE VIEW ledger.broken AS SELECT c FROM ledger.gone", "DROP TABLE ledger.gone")
	incomplete := dumpIn(a.folder, "incomplete.sql.age")
	incomplete.Store = a.settings.GetStore()
	assert.Empty(t, a.backUp(incomplete).GetTimeline())
	a.admin("DROP VIEW ledger.broken")
	lock := a.open(a.root(), "LOCK TABLES ledger.entries READ")
	unplaced := dumpIn(a.folder, "unplaced.sql.age")
	unplaced.Store = a.settings.GetStore()
	a.startBackup(&pb.EnsureBackupRequest{Dump: unplaced})
	const isFlushing = "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'FLUSH%'"
	a.eventually(func() bool { return a.admin(isFlushing)[0] == "1" }, "the dump's wait for its lock")
	a.eventually(func() bool { return a.admin(isFlushing)[0] == "0" }, "the end of that wait")
	require.NoError(t, lock.Close())
	manifest := a.awaitBackup(unplaced).GetManifest()
	require.NotEmpty(t, manifest.GetSha256())
	assert.Empty(t, manifest.GetGtidSet())
	assert.Empty(t, manifest.GetTimeline())

	other, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	for _, identities := range []string{"", other.String()} {
		a.settings.Store.Identities = identities
		a.requireUnreachable(&pb.Target{}, "is encrypted to "+identity.Recipient().String())
	}
}

func TestSlowPruningKeepsTheWindowAtWhicheverStepItStops(t *testing.T) {
	t.Parallel()
	a := newArchiving(t, nil)
	begin := func(instance string) string {
		a.settings.InstanceId = instance
		a.base(".sql")
		a.chunk(1)
		return a.sync().GetTimeline()
	}
	foreign, ended := begin("earlier"), begin("first")
	a.write(1)
	a.admin("FLUSH LOCAL BINARY LOGS")
	a.admin("PURGE BINARY LOGS TO '" + filepath.Base(a.logFiles()[len(a.logFiles())-1]) + "'")
	current := begin("first")
	outside := a.chunk(2)
	a.chunk(1)
	kept := a.base(".sql")
	a.chunk(2)
	vanished, unproven := a.base(".sql"), a.base(".sql")
	a.folder.Remove(vanished.GetLocation())
	time.Sleep(time.Second) // A listing has whole seconds.
	keep := archive.Retention{Since: time.Now(), Unproven: []string{filepath.Base(unproven.GetLocation())}, Spared: []string{"db-2.sql", "db-3.sql"}}
	inside, last := a.ledger.Entries[len(a.ledger.Entries)-2], a.chunk(2)
	all := a.folder.Names()
	require.NoError(t, a.stored().Prune(t.Context(), current, keep))
	require.Equal(t, all, a.folder.Names())

	keep.Spared = nil
	steps := 0
	for done := false; !done; steps++ {
		var deletions atomic.Int64
		a.folder.Intercept(func(r *http.Request) int {
			return map[bool]int{true: http.StatusForbidden}[r.Method == http.MethodDelete && deletions.Add(1) > 1]
		})
		done = a.stored().Prune(t.Context(), current, keep) == nil
		point := a.mustPlan(at(inside.After))
		a.requireEndsWith(inside, point)
		assert.Equal(t, filepath.Base(kept.GetLocation()), point.GetBase().GetObject())
		a.requireEndsWith(last, a.mustPlan(&pb.Target{Timeline: current}))
	}
	a.folder.Intercept(nil)
	assert.Equal(t, 7, steps, "a pointer and three chunks of this timeline; a pointer, a chunk and the description of the one before")
	a.requireUnreachable(at(outside.After))
	left := strings.Join(a.folder.Names(), "\n")
	assert.NotContains(t, left, ended)
	assert.Equal(t, 3, strings.Count(left, foreign))
	assert.Contains(t, left, "db-2.sql\n", "the backups are not the archive's to delete")
	a.restore(t, at(inside.After)).requireLedger(inside)

	_, err := a.DeleteBackup(t.Context(), &pb.DeleteBackupRequest{Dump: kept})
	require.NoError(t, err)
	assert.NotContains(t, strings.Join(a.folder.Names(), "\n"), filepath.Base(kept.GetLocation()))
}
