package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/internal/mysql/backupname"
	"github.com/quintet-ops/quintet/internal/mysql/dump"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/retention"
	"github.com/quintet-ops/quintet/internal/mysql/store"
	"github.com/quintet-ops/quintet/internal/mysql/storeref"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/bounded"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

const (
	maxAttempts = 3
	// blockedLimit ends a Backup that cannot go on, so that it never hangs and never holds up its schedule.
	blockedLimit = 10 * time.Minute
	quickPoll    = 200 * time.Millisecond
	slowPoll     = time.Second
)

// errRunning is a dump that makes progress.
var errRunning = errors.New("is being written")

// run returns nil once the Backup has a result.
func (c backups) run(ctx context.Context, rec *backupReconciliation) error {
	backup, status := rec.Object, &rec.Object.Status
	err := c.advance(ctx, rec)
	begun := len(status.Attempts) > 0
	switch {
	case err == nil || errors.Is(err, errRunning):
		status.BlockedSince = nil
		return err
	case lifecycle.IsInterrupted(err) || !begun && !retention.IsScheduled(backup):
		return err
	case errors.Is(err, members.ErrNoInstance):
		c.abandon(ctx, backup, err.Error())
		return nil
	}
	status.BlockedSince = cmp.Or(status.BlockedSince, c.Now())
	if left := blockedLimit - c.Clock.Since(status.BlockedSince.Time); left > 0 {
		rec.RequeueAfter(left)
		return err
	}
	c.abandon(ctx, backup, fmt.Sprintf("it could not go on for %.0f minutes: %v", blockedLimit.Minutes(), err))
	return nil
}

// abandon asks the Store first, since the agent that cannot be reached may have finished.
func (c backups) abandon(ctx context.Context, backup *v1alpha1.Backup, cause string) {
	if len(backup.Status.Attempts) > 0 {
		if manifest := c.storedManifest(ctx, backup); manifest != nil {
			succeed(backup, manifest)
			return
		}
	}
	c.fail(backup, cause)
}

func (c backups) fail(backup *v1alpha1.Backup, cause string) {
	status := &backup.Status
	status.Result, status.Cause, status.BlockedSince = v1alpha1.BackupFailed, cause, nil
	status.Details.EndTime, status.Details.Size = c.Now(), 0
	status.Details.Identifier = identifierOf(backup)
}

// agentOf does not ask that the Instance serves: its agent knows the result of a dump all the same.
func (c backups) agentOf(ctx context.Context, backup *v1alpha1.Backup) (members.Server, error) {
	name := backup.InstanceName()
	if name == "" {
		return members.Server{}, lifecycle.Stalled(v1alpha1.ReasonInstanceAccessError, "No Instance is named")
	}
	instance, err := c.Members.Instance(ctx, backup.Namespace, name)
	if err != nil {
		return members.Server{}, err
	}
	if len(backup.Status.Attempts) == 0 {
		return c.Members.Primary(ctx, backup.Namespace, name)
	}
	// After a failover, the former primary may still be writing to the same location.
	return c.Members.DialPod(ctx, instance, cmp.Or(backup.Status.Details.Member, resources.PodName(name)))
}

func (c backups) advance(ctx context.Context, rec *backupReconciliation) error {
	backup, details := rec.Object, &rec.Object.Status.Details
	s, err := c.agentOf(ctx, backup)
	if err != nil {
		return err
	}
	response, err := getBackup(ctx, s, backup)
	if err != nil {
		return err
	}
	switch job := response.GetJob(); job.GetState() {
	case pb.JobState_JOB_STATE_SUCCEEDED:
		succeed(backup, response.GetManifest())
		return nil
	case pb.JobState_JOB_STATE_FAILED, pb.JobState_JOB_STATE_STORE_FAILED:
		backup.Status.StoreCheckFailed = job.GetState() == pb.JobState_JOB_STATE_STORE_FAILED
		c.fail(backup, job.GetCause())
		return nil
	case pb.JobState_JOB_STATE_NEEDS_DUMP:
		if backup.Spec.Method == v1alpha1.MethodCopy {
			c.fail(backup, "no copy can be made, because "+job.GetCause())
			return nil
		}
		details.DumpCause = job.GetCause()
		if err := c.start(ctx, rec, response); err != nil {
			return err
		}
	case pb.JobState_JOB_STATE_RUNNING:
		details.Size = members.Progress(job)
	default:
		if len(backup.Status.Attempts) >= maxAttempts && !slices.Contains(backup.Status.Attempts, response.GetRun()) {
			return c.giveUp(ctx, s, backup)
		}
		if err := c.start(ctx, rec, response); err != nil {
			return err
		}
	}
	rec.RequeueAfter(min(max(c.Clock.Since(details.BackupTime.Time)/10, quickPoll), slowPoll))
	return lifecycle.Waiting(v1alpha1.ReasonRunning, "The backup %w to %s in bucket %s", errRunning, details.Location, details.Bucket)
}

// start records the attempt before it makes it.
func (c backups) start(ctx context.Context, rec *backupReconciliation, known *pb.GetBackupResponse) error {
	backup, status := rec.Object, &rec.Object.Status
	s, err := c.Members.Primary(ctx, backup.Namespace, backup.InstanceName())
	if err != nil {
		return err
	}
	to, err := storeref.Find(ctx, c.Live, backup.Namespace, backup.StoreName(), storeReasons)
	if err != nil {
		return err
	}
	if err := to.CheckReady(); err != nil {
		return err
	}
	method, err := methodFor(ctx, s, backup, to)
	if err != nil {
		return err
	}
	instance, err := c.Members.Instance(ctx, backup.Namespace, s.Instance)
	if err != nil {
		return err
	}
	name := backupname.Object(backup, method, to.Access.GetIdentities() != "", known.GetJob().GetState() == pb.JobState_JOB_STATE_LOCATION_TAKEN)
	status.Details = v1alpha1.BackupDetails{
		Identifier: identifierOf(backup), Instance: s.Instance, Store: to.Name, StoreGeneration: to.Generation,
		Backend: cmp.Or(to.Spec.Backend, v1alpha1.BackendS3), Bucket: to.Spec.Bucket, Location: store.Location("/"+to.Spec.Prefix, name),
		BackupTime: cmp.Or(status.Details.BackupTime, c.Now()), Method: method, DumpCause: status.Details.DumpCause, DataID: instance.Status.Applied.DataID,
	}
	if instance.IsReplicated() {
		status.Details.Member = s.Pod
	}
	if !slices.Contains(status.Attempts, known.GetRun()) {
		status.Attempts = append(status.Attempts, known.GetRun())
	}
	if err := rec.Commit(ctx); err != nil {
		return err
	}
	_, err = members.Write(ctx, s, pb.AgentServiceClient.EnsureBackup, &pb.EnsureBackupRequest{Dump: dumpOf(backup, to.Access), Interrupted: len(status.Attempts) > 1})
	return err
}

// methodFor returns nothing for an agent of the first release, which can only make an unchecked dump in clear.
func methodFor(ctx context.Context, s members.Server, backup *v1alpha1.Backup, to storeref.Resolved) (v1alpha1.BackupMethod, error) {
	reported, err := members.Read(ctx, s, pb.AgentServiceClient.GetServer, &pb.GetServerRequest{})
	isCurrent := slices.Contains(reported.GetServer().GetCapabilities(), pb.Capability_CAPABILITY_EXACT_BACKUPS)
	switch details := backup.Status.Details; {
	case err != nil:
		return "", err
	case !isCurrent && (backup.Spec.Method == v1alpha1.MethodCopy || to.Access.GetIdentities() != ""):
		return "", lifecycle.Stalled(v1alpha1.ReasonAgentFailed, "The agent of Instance %s is too old to copy or to encrypt; a restart Operation takes up the current one", s.Instance)
	case !isCurrent:
		return "", nil
	case details.DumpCause != "" || details.Location != "" && !dump.IsCopy(details.Location) || details.Location == "" && backup.Spec.Method == v1alpha1.MethodDump:
		return v1alpha1.MethodDump, nil
	}
	return v1alpha1.MethodCopy, nil
}

func succeed(backup *v1alpha1.Backup, manifest *pb.Manifest) {
	details := &backup.Status.Details
	details.Size, details.SHA256, details.ServerVersion, details.GTIDSet = manifest.GetSize(), manifest.GetSha256(), manifest.GetServerVersion(), manifest.GetGtidSet()
	details.BackupTime = new(metav1.NewTime(manifest.GetStartTime().AsTime()).Rfc3339Copy())
	details.EndTime = new(metav1.NewTime(manifest.GetEndTime().AsTime()).Rfc3339Copy())
	details.DataID, details.Timeline = cmp.Or(manifest.GetDataId(), details.DataID), manifest.GetTimeline()
	backup.Status.Result, backup.Status.BlockedSince = v1alpha1.BackupSucceeded, nil
	if omissions := manifest.GetOmissions(); len(omissions) > 0 {
		backup.Status.Result, backup.Status.Cause = v1alpha1.BackupIncomplete, bounded.Join(omissions, "; ")
	}
}

func (c backups) giveUp(ctx context.Context, s members.Server, backup *v1alpha1.Backup) error {
	if err := c.cancel(ctx, s, backup); err != nil {
		return err
	}
	c.fail(backup, fmt.Sprintf("the agent restarted during each of %d attempts; if it runs out of memory, raise the Instance's agentResources", maxAttempts))
	return nil
}

// cancel also removes what an earlier run of the agent left, if the Store can still be opened.
func (c backups) cancel(ctx context.Context, s members.Server, backup *v1alpha1.Backup) error {
	from, _ := storeref.Find(ctx, c.Live, backup.Namespace, backup.StoreName(), storeReasons) // Without it, the dump is only stopped.
	_, err := members.Write(ctx, s, pb.AgentServiceClient.CancelBackup, &pb.CancelBackupRequest{Dump: dumpOf(backup, from.Access)})
	return err
}

func dumpOf(backup *v1alpha1.Backup, access *pb.Store) *pb.Dump {
	return &pb.Dump{Store: access, Location: backup.Status.Details.Location, Id: backup.Status.Details.Identifier}
}

// identifierOf stays the same when a restore of the cluster changes the UID.
func identifierOf(backup *v1alpha1.Backup) string {
	return cmp.Or(backup.Status.Details.Identifier, string(backup.UID))
}

// getBackup also tells, before the first attempt, which run of the agent answers.
func getBackup(ctx context.Context, s members.Server, backup *v1alpha1.Backup) (*pb.GetBackupResponse, error) {
	id, location := identifierOf(backup), cmp.Or(backup.Status.Details.Location, "-")
	response, err := members.Read(ctx, s, pb.AgentServiceClient.GetBackup, &pb.GetBackupRequest{Id: id, Location: location})
	if !errors.Is(err, members.ErrAgentTooOld) {
		return response, err
	}
	// A pod of an earlier release tells the same through a dry run.
	dry, err := members.Read(ctx, s, pb.AgentServiceClient.EnsureBackup, &pb.EnsureBackupRequest{Dump: &pb.Dump{Id: id, Location: location}, DryRun: true})
	return &pb.GetBackupResponse{Job: dry.GetJob(), Manifest: dry.GetManifest(), Run: dry.GetRun()}, err
}
