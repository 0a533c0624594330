package instance

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/backupname"
	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/schedule"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

const (
	longestWindowMinutes = 366 * 24 * 60
	// noEntry is how the legacy operator marked a schedule that it did not run.
	noEntry = -1
	// noIncarnation is the CRD's default, which status must hold to compare equal to what is stored.
	noIncarnation = "00000000-0000-0000-0000-000000000000"
)

// runSchedules reports a schedule's faults in a condition and in notes, since the server works without it.
func (c instances) runSchedules(ctx context.Context, rec *instanceReconciliation, w workload) (notes []string, err error) {
	instance := rec.Object
	takeoverPending.SetFlag(instance, w.legacy())
	if err := c.noteLastBackup(ctx, instance); err != nil {
		return nil, err
	}
	before := ptr.Deref(instance.Status.Schedules, v1alpha1.Schedules{})
	state := &v1alpha1.Schedules{Incarnation: noIncarnation}
	var backupErr, windowErr error
	state.Backup, backupErr = c.scheduleBackups(ctx, rec, before.Backup, w.legacy())
	state.Maintenance, state.MaintenanceEndTime, windowErr = c.scheduleWindow(rec, before.Maintenance)
	instance.Status.Schedules, instance.Status.MaintenanceMode = state, state.MaintenanceEndTime != nil
	switch err := errors.Join(backupErr, windowErr); {
	case lifecycle.IsInterrupted(err):
		return nil, err
	case err != nil:
		outcome := lifecycle.OutcomeOf(err)
		notes = strings.Split(outcome.Message, "\n")
		if last := meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionScheduled); last == nil || last.Reason != outcome.Reason {
			rec.Warn(outcome.Reason, "%s", outcome.Message)
		}
		lifecycle.SetCondition(instance, v1alpha1.ConditionScheduled, false, outcome.Reason, strings.Join(notes, "; "))
	case state.Backup == nil && state.Maintenance == nil:
		instance.Status.Schedules = nil
		meta.RemoveStatusCondition(&instance.Status.Conditions, v1alpha1.ConditionScheduled)
	default:
		lifecycle.SetCondition(instance, v1alpha1.ConditionScheduled, true, v1alpha1.ReasonScheduled, "status.schedules has the next times")
	}
	return notes, nil
}

// noteLastBackup never goes back, because deleting a Backup leaves its dump.
func (c instances) noteLastBackup(ctx context.Context, instance *v1alpha1.Instance) error {
	taken, err := c.BackupsByInstance.Referrers(ctx, client.ObjectKeyFromObject(instance))
	last := &instance.Status.LastBackupTime
	for _, backup := range taken {
		if end := backup.Status.Details.EndTime; backup.IsGood() && backup.Status.Details.SHA256 != "" && (*last == nil || (*last).Before(end)) {
			*last = end.DeepCopy()
		}
	}
	verified := time.Unix(0, 0)
	if instance.Spec.BackupSchedule.Verify {
		verified = instance.CreationTimestamp.Time
		for _, backup := range taken {
			if backup.IsVerified() && backup.Status.Verification.Time.After(verified) {
				verified = backup.Status.Verification.Time.Time
			}
		}
	}
	lastVerified.SetTime(instance, verified)
	lastBackup.SetTime(instance, ptr.Deref(*last, metav1.Time{}).Time)
	return err
}

// register keeps the entry of an expression that has not changed.
func (c instances) register(entry *v1alpha1.ScheduleEntry, field, expression string) (*v1alpha1.ScheduleEntry, schedule.Schedule, error) {
	if entry == nil || entry.Schedule != expression || entry.Since == nil || entry.NextTime == nil {
		entry = &v1alpha1.ScheduleEntry{Schedule: expression, EntryID: noEntry, Since: c.Now()}
	}
	ticks, err := schedule.Parse(expression, entry.Since.Time)
	if err != nil {
		return nil, ticks, lifecycle.Stalled(v1alpha1.ReasonInvalidSchedule, "%s.schedule is not acted on: %w", field, err)
	}
	if entry.NextTime == nil {
		entry.NextTime = new(metav1.NewTime(ticks.Next(entry.Since.Time)))
	}
	return entry, ticks, nil
}

func (c instances) scheduleWindow(rec *instanceReconciliation, entry *v1alpha1.ScheduleEntry) (_ *v1alpha1.ScheduleEntry, end *metav1.Time, err error) {
	spec, now := rec.Object.Spec.MaintenanceSchedule, c.Clock.Now()
	if spec == (v1alpha1.MaintenanceSchedule{}) {
		return nil, nil, nil
	}
	if spec.Duration < 0 || spec.Duration > longestWindowMinutes {
		return nil, nil, lifecycle.Stalled(v1alpha1.ReasonInvalidSchedule, "maintenanceSchedule.duration must be between 1 and %d minutes", longestWindowMinutes)
	}
	entry, ticks, err := c.register(entry, "maintenanceSchedule", spec.Schedule)
	if err != nil {
		return nil, nil, err
	}
	entry.NextTime = new(metav1.NewTime(ticks.Next(now)))
	rec.RequeueAfter(entry.NextTime.Sub(now))
	if until, open := ticks.Window(now, time.Duration(max(spec.Duration, 1))*time.Minute); open {
		end = new(metav1.NewTime(until))
		rec.RequeueAfter(until.Sub(now))
	}
	return entry, end, nil
}

// scheduleBackups leaves a tick due until its Backup exists. However many pass meanwhile, one run catches up.
func (c instances) scheduleBackups(ctx context.Context, rec *instanceReconciliation, entry *v1alpha1.ScheduleEntry, suspended bool) (*v1alpha1.ScheduleEntry, error) {
	instance, spec, now := rec.Object, rec.Object.Spec.BackupSchedule, c.Clock.Now()
	if spec == (v1alpha1.BackupSchedule{}) {
		backupDue.SetTime(instance, time.Time{})
		return nil, nil
	}
	entry, ticks, err := c.register(entry, "backupSchedule", spec.Schedule)
	if err == nil && spec.Store == "" {
		err = lifecycle.Stalled(v1alpha1.ReasonInvalidSchedule, "backupSchedule is not acted on: it names no store")
	}
	if err != nil {
		backupDue.SetTime(instance, instance.CreationTimestamp.Time)
		return nil, err
	}
	covered := entry.Since
	if covered.Before(instance.Status.LastBackupTime) {
		covered = instance.Status.LastBackupTime
	}
	backupDue.SetTime(instance, ticks.Next(covered.Time))
	if suspended {
		return entry, lifecycle.Stalled(v1alpha1.ReasonTakeoverPending, "No backups are taken until a restart Operation takes the server over")
	}
	if !now.Before(entry.NextTime.Time) {
		if started, err := c.startBackup(ctx, rec, entry.NextTime.Time, 0); !started {
			return entry, err
		}
		entry.NextTime = new(metav1.NewTime(ticks.Next(now)))
	}
	rec.RequeueAfter(entry.NextTime.Sub(now))
	return entry, c.retryBackup(ctx, rec)
}

const (
	// retryAnnotation counts the failures that a scheduled Backup follows since its tick.
	retryAnnotation = "quintet.dev/retry"
	firstRetry      = 5 * time.Minute
)

// retryBackup follows a failed scheduled Backup with another, after a pause that doubles until the next tick.
func (c instances) retryBackup(ctx context.Context, rec *instanceReconciliation) error {
	scheduled, err := loop.ScheduledBackups(ctx, c.Client, rec.Object)
	if len(scheduled) == 0 {
		return err
	}
	last := slices.MaxFunc(scheduled, func(a, b v1alpha1.Backup) int { return strings.Compare(a.Name, b.Name) })
	if last.Status.Result != v1alpha1.BackupFailed || last.Status.Details.EndTime == nil {
		return nil
	}
	retries, _ := strconv.ParseUint(last.Annotations[retryAnnotation], 10, 4) // A tick's own Backup has none.
	due := last.Status.Details.EndTime.Add(firstRetry << retries)
	if left := -c.Clock.Since(due); left > 0 {
		rec.RequeueAfter(left)
		return nil
	}
	_, err = c.startBackup(ctx, rec, due, retries+1)
	return err
}

// startBackup gives the Backup no owner, since it outlives the Instance.
func (c instances) startBackup(ctx context.Context, rec *instanceReconciliation, tick time.Time, retries uint64) (started bool, err error) {
	instance := rec.Object
	if !instance.HasServed() || instance.Spec.Stopped || instance.Status.Reason == v1alpha1.ReasonDataLost {
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return false, nil
	}
	backup := resources.Backup(instance, backupname.Scheduled(instance.Name, tick))
	if backup.Labels[resources.ScheduleLabel] = instance.ID(); retries > 0 {
		backup.Annotations = map[string]string{retryAnnotation: strconv.FormatUint(retries, 10)}
	}
	earlier, err := loop.ScheduledBackups(ctx, c.Live, instance)
	if slices.ContainsFunc(earlier, func(b v1alpha1.Backup) bool { return b.Name != backup.Name && b.Status.Result == "" }) {
		return false, nil
	}
	if err == nil {
		err = rec.Confirm(ctx)
	}
	if err == nil && !slices.ContainsFunc(earlier, func(b v1alpha1.Backup) bool { return b.Name == backup.Name }) {
		err = client.IgnoreAlreadyExists(c.Client.Create(ctx, backup))
	}
	if err != nil {
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return false, lifecycle.Transient(v1alpha1.ReasonScheduleFailed, "Cannot create Backup %s: %w", backup.Name, err)
	}
	return true, nil
}
