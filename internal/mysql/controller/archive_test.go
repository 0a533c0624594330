package controller_test

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/faults"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
	"github.com/quintet-ops/quintet/test/harness/s3test"
)

// logging is an Instance with an hourly schedule whose options allow an archive.
func logging(keep int32) *v1alpha1.Instance {
	instance := hourly(keep)
	delete(instance.Spec.Config, "sync_binlog")
	return instance
}

func eachSecond() *v1alpha1.Archive {
	return &v1alpha1.Archive{Interval: &metav1.Duration{Duration: time.Second}}
}

// archives checks the reason of the condition Archiving, or that there is none.
func (s *site) archives(instance *v1alpha1.Instance, reason, mention string) func() error {
	return func() error {
		if err := s.TryGet(instance); err != nil {
			return err
		}
		found := meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionArchiving)
		if found == nil && reason == "" || found != nil && found.Reason == reason && strings.Contains(found.Message, mention) {
			return nil
		}
		return fmt.Errorf("the condition Archiving is %+v, not %s", found, reason)
	}
}

func (s *site) writeLedger(ledger *mysqltest.Ledger, count int) mysqltest.LedgerEntry {
	s.T.Helper()
	session, err := s.server().OpenAdmin(s.T.Context())
	s.Must(err)
	defer session.Close()
	for range count {
		s.Must(ledger.Write(s.T.Context(), session))
	}
	return ledger.Entries[len(ledger.Entries)-1]
}

func (s *site) hasLedger(instance string, entry *mysqltest.LedgerEntry) func() error {
	return func() error {
		if s.node.Server(instance) == nil {
			return errNoServer
		}
		content, err := s.node.Server(instance).ReadLedger(s.T.Context())
		if err == nil && !slices.Equal(content, entry.Content) {
			err = fmt.Errorf("%s has %q, not %q", instance, content, entry.Content)
		}
		return err
	}
}

func chunksIn(folder *s3test.Folder) []string {
	return slices.DeleteFunc(folder.Names(), func(name string) bool { return !strings.Contains(name, ".binlog.zst") })
}

func restoringTo(name string, until v1alpha1.Until) *v1alpha1.Instance {
	instance := mysqltest.SmallInstance(name)
	instance.Spec.Restore = v1alpha1.Restore{Store: "archive", Source: "db", Until: until}
	return instance
}

func TestSlowADropShowsInStatusAndAnotherClusterRestoresTheMomentBefore(t *testing.T) {
	s, folder, instance := newSite(t, vigilant(), nil), s3.Folder(t), logging(0)
	instance.Spec.BackupSchedule.Method = v1alpha1.MethodCopy
	s.ready(instance, newStore(folder))
	s.admin(mysqltest.LedgerSchema...)
	pod, ledger := s.pod().UID, &mysqltest.Ledger{}
	s.Edit(instance, func() { instance.Spec.Archive = eachSecond() })
	s.Eventually(s.archives(instance, v1alpha1.ReasonArchived, ""))
	base := s.settled(good)[0]
	timeline := instance.Status.Archive.Timeline
	assert.Equal(t, timeline, base.Status.Details.Timeline)
	assert.Contains(t, s.WaitEvent(instance, v1alpha1.ReasonTimelineStarted).Note, timeline)

	// The agent needs no operator, not even after its own restart.
	s.operator.Stop()
	s.Must(s.server().Restart(t.Context(), resources.AgentContainer))
	beforeDrop, drop := s.writeLedger(ledger, 7), s.writeLedger(ledger, 1)
	s.Eventually(func() error { return map[bool]error{true: errors.New("no chunk")}[len(chunksIn(folder)) == 0] })
	s.operator = suite.Start(s.User, vigilant())
	s.WaitFor(instance, func() bool { return len(instance.Status.Archive.RecentDrops) > 0 })
	shown := instance.Status.Archive.RecentDrops[0]
	assert.Equal(t, []string{drop.GTID, "DROP TABLE ledger.t3"}, []string{shown.GTID, shown.Object})
	assert.WithinRange(t, shown.Time.Time, beforeDrop.After, drop.After)
	s.Edit(base, func() { base.Spec.Verify = true })
	s.WaitFor(base, base.IsVerified)
	s.operator.RequireRest()

	elsewhere := &site{User: suite.User(t)}
	elsewhere.node, elsewhere.operator = mysqltest.Play(elsewhere.User, nil), suite.Start(elsewhere.User, quiet())
	readOnly := s3.Folder(t)
	readOnly.Intercept(func(r *http.Request) int {
		return map[bool]int{true: http.StatusForbidden}[r.Method != http.MethodGet && r.Method != http.MethodHead]
	})
	restored := restoringTo("db", v1alpha1.Until{Time: "2026-03-01 14:02"})
	elsewhere.Create(mysqltest.S3Store("archive", readOnly.Endpoint, folder.Prefix), restored)
	elsewhere.WaitReason(restored, v1alpha1.ReasonInvalidSpec, "not a time with seconds and a zone")
	elsewhere.Edit(restored, func() { restored.Spec.Restore.Until.Time = drop.After.Format(time.RFC3339Nano) })
	elsewhere.WaitReason(restored, v1alpha1.ReasonTargetUnreachable, "after the last archived commit", timeline+" reaches from", drop.GTID)
	elsewhere.Edit(restored, func() { restored.Spec.Restore.Until = v1alpha1.Until{BeforeGTID: " " + strings.ToUpper(shown.GTID)} })
	elsewhere.WaitReady(restored)
	elsewhere.Must(elsewhere.hasLedger("db", &beforeDrop)())
	assert.NotContains(t, restored.Status.Message, "no effect")
	status := *restored.Status.Restore
	assert.Equal(t, []string{timeline, base.Status.Details.Location}, []string{status.Timeline, status.Base})
	assert.Equal(t, []string{status.GTIDSet}, elsewhere.admin("SELECT @@gtid_executed"))
	assert.WithinRange(t, status.Time.Time, ledger.Entries[5].After, beforeDrop.After)
	elsewhere.EditStatus(restored, func() { restored.Status = v1alpha1.InstanceStatus{} })
	elsewhere.WaitFor(restored, func() bool { return restored.Status.Restore != nil && restored.Status.Restore.Base == status.Base })
	elsewhere.remove(newStore(folder)) // Its check would go on failing.
	elsewhere.operator.RequireRest()

	folder.Intercept(func(*http.Request) int { return http.StatusServiceUnavailable })
	s.writeLedger(ledger, 1)
	s.Eventually(s.archives(instance, v1alpha1.ReasonStoreFailed, "HTTP 503"))
	s.admin("FLUSH LOCAL BINARY LOGS")
	s.admin("PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 HOUR")
	assert.Contains(t, s.WaitEvent(instance, v1alpha1.ReasonArchiveGap).Note, "will have a gap")
	s.WaitReady(instance)
	folder.Intercept(nil)
	s.WaitFor(instance, func() bool { return instance.Status.Archive.Timeline != timeline })
	s.Eventually(s.archives(instance, v1alpha1.ReasonArchived, instance.Status.Archive.Timeline))
	s.settled(good, good)

	// The volume remembers the archive when status does not.
	s.operator.Stop()
	s.Edit(instance, func() { instance.Spec.Archive = nil })
	s.EditStatus(instance, func() { instance.Status = v1alpha1.InstanceStatus{} })
	s.operator = suite.Start(s.User, vigilant())
	s.Eventually(func() error {
		return map[bool]error{true: errors.New("MySQL expires no logs")}[s.admin("SELECT @@binlog_expire_logs_seconds")[0] != "86400"]
	})
	s.Eventually(s.archives(instance, "", ""))
	assert.Equal(t, pod, s.pod().UID)
}

func TestSlowARestoreUnderTheSameNameNeverBringsAbandonedTransactionsBack(t *testing.T) {
	s, folder, instance := newSite(t, vigilant(), nil), s3.Folder(t), newInstance()
	instance.Spec.Archive = eachSecond()
	s.Create(instance)
	s.WaitReason(instance, v1alpha1.ReasonInvalidSpec, "sync-binlog cannot be set like this with spec.archive")
	s.Edit(instance, func() { delete(instance.Spec.Config, "sync_binlog") })
	s.WaitReady(instance)
	s.Eventually(s.archives(instance, v1alpha1.ReasonInvalidSpec, "needs a backupSchedule"))
	s.Edit(instance, func() { instance.Spec.BackupSchedule = hourly(0).Spec.BackupSchedule })
	s.Eventually(s.archives(instance, v1alpha1.ReasonStoreFailed, "Store archive does not exist"))
	store := newStore(folder)
	s.Create(store)
	s.Eventually(s.archives(instance, v1alpha1.ReasonArchived, ""))

	// A Store that is to encrypt gets nothing in clear while its key is missing.
	s.Edit(store, func() { store.Spec.Encryption = &v1alpha1.Encryption{SecretKeyRef: *fromSecret("age").SecretKeyRef} })
	s.Eventually(s.archives(instance, v1alpha1.ReasonStoreFailed, "nothing is archived in clear"))
	s.admin(mysqltest.LedgerSchema...)
	s.admin("DO SLEEP(1.5)")
	assert.Empty(t, chunksIn(folder))
	s.Edit(store, func() { store.Spec.Encryption = nil })
	s.Edit(instance, func() { instance.Spec.Archive.Interval.Duration = time.Hour })
	s.Eventually(s.archives(instance, v1alpha1.ReasonArchived, ""))

	// A source that serves is asked for what it has not archived yet.
	ledger := &mysqltest.Ledger{}
	kept := s.writeLedger(ledger, 4)
	copied := restoringTo("copy", v1alpha1.Until{Time: kept.After.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano)})
	s.ready(copied)
	s.Must(s.hasLedger("copy", &kept)())
	s.writeLedger(ledger, 3)
	ledger.Entries = ledger.Entries[:4]

	for i, until := range []v1alpha1.Until{{ThroughGTID: kept.GTID}, {}} {
		ended := instance.Status.Archive.Timeline
		s.server().Stop()
		s.loseVolume()
		s.WaitReason(instance, v1alpha1.ReasonDataLost)
		s.Edit(instance, func() { instance.Spec.Restore = restoringTo("db", until).Spec.Restore })
		s.ready(newOperation(fmt.Sprint("consent-", i), v1alpha1.OperationTypeReinitialize))
		s.WaitReady(instance)
		s.Must(s.hasLedger("db", &kept)())
		assert.Equal(t, ended, instance.Status.Restore.Timeline)
		s.WaitFor(instance, func() bool { return instance.Status.Archive.Timeline != ended && instance.Status.Archive.From != nil })
		kept = s.writeLedger(ledger, 1)
	}
	s.operator.RequireRest()
}

// archiveLife turns an archive on, restores from it, and has its first base pruned.
func archiveLife(r *faults.Run) {
	s, folder := archiving(r, nil)
	// Timelines, GTIDs and times are each run's own, so the checks below take the comparison's place.
	r.Ignore(`^Backup/|^Instance/.*\.status\.(archive|restore|conditions|lastBackupTime)|^Instance/copy\.(spec\.restore|status\.image$)|^Pod/copy-0\.status\.podIP`)
	r.AtLeastOnce(`Backup/|backups`)
	instance, ledger, target := logging(1), &mysqltest.Ledger{}, &mysqltest.LedgerEntry{}
	instance.Spec.Exporter.Enabled = new(false)
	r.Invariant(func(faults.Write) error {
		names := folder.Names()
		for _, name := range names {
			if object, isPointer := strings.CutSuffix(path.Base(name), ".json"); isPointer && strings.Contains(name, "/bases/") && !slices.Contains(names, object) {
				return fmt.Errorf("%s points to nothing", name)
			}
		}
		return nil
	})
	hasOne := func(part string) func() error {
		return func() error {
			if names := folder.Names(); strings.Count(strings.Join(names, " "), part) != 1 {
				return fmt.Errorf("the folder has %q, and not one %s", names, part)
			}
			return nil
		}
	}
	r.Given(func() { r.Create(instance, newStore(folder)) }, s.instanceIsReady)
	r.Step("archive", func() {
		s.admin(mysqltest.LedgerSchema...)
		r.Edit(instance, func() {
			instance.Spec.Archive = &v1alpha1.Archive{Interval: &metav1.Duration{Duration: time.Hour}, Window: &metav1.Duration{Duration: 30 * time.Minute}}
		})
	}, s.archives(instance, v1alpha1.ReasonArchived, ""), s.hasScheduled(good), hasOne("timeline.json"), hasOne("/bases/"))
	r.Barrier()
	copied := restoringTo("copy", v1alpha1.Until{})
	r.Step("restore", func() {
		*target = s.writeLedger(ledger, 7)
		copied.Spec.Restore.Until.BeforeGTID = s.writeLedger(ledger, 1).GTID
		r.Create(copied)
	}, s.says(copied, v1alpha1.ReasonStatefulSetReady), s.hasLedger("copy", target))
	r.Barrier()
	r.Step("tick", func() {
		nextSecond()
		r.Advance(time.Hour)
	}, s.hasScheduled(good), hasOne("timeline.json"), hasOne("/bases/"), hasOne(".manifest.json"), s.archives(instance, v1alpha1.ReasonArchived, ""), func() error {
		if s.scheduled()[0].Status.Details.GTIDSet != s.admin("SELECT @@gtid_executed")[0] {
			return errors.New("the older Backup is the one that is left")
		}
		return nil
	})
}
