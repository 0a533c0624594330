package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/recovery"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/store"
	"github.com/quintet-ops/quintet/internal/mysql/storeref"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

const restorePoll = time.Second

var storeReasons = storeref.Reasons{Missing: v1alpha1.ReasonStoreInaccessible, Variable: v1alpha1.ReasonStoreNotReady}

// prepareVolume tells the pod's init container what to do. That answers only if the volume is empty or of another
// series, so no view of the operator's decides whether data is there. A replica gets its data from the primary.
func (c instances) prepareVolume(ctx context.Context, rec *instanceReconciliation, w workload, m members.Member, isReplica bool) error {
	instance := rec.Object
	var volume *pb.GetRestoreResponse
	s, err := c.Members.DialPod(ctx, instance, m.Pod.Name)
	if err == nil {
		volume, err = getRestore(ctx, s)
	}
	if err != nil {
		rec.RequeueAfter(restorePoll)
		return lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, "The pod checks its volume; if this lasts, the operator cannot reach its agent")
	}
	job, delay := volume.GetJob(), restorePoll
	ready := lifecycle.ReadyCondition(instance)
	sameSpec := ready.Reason == v1alpha1.ReasonRestoring && ready.ObservedGeneration == instance.Generation
	if state := job.GetState(); state != pb.JobState_JOB_STATE_SUCCEEDED && (state != pb.JobState_JOB_STATE_RUNNING || !sameSpec) {
		request, err := c.volumeRequest(ctx, rec, w, volume, isReplica)
		if err == nil && request.GetArchive() != "" {
			err = recovery.PinRestorePoint(ctx, c.Shared, rec, s, request)
		}
		if err != nil {
			return err
		}
		response, err := members.Ensure(ctx, rec, s, "EnsureRestore", members.EnsureRestore(request))
		if err != nil {
			return err
		}
		job, delay = response.GetJob(), max(delay, response.GetRetryAfter().AsDuration())
	}
	rec.RequeueAfter(delay)
	restoring, loaded := !isReplica && volume.GetDataVersion() == "" && instance.Spec.Restore != (v1alpha1.Restore{}), members.Progress(job)
	switch failed := job.GetState() == pb.JobState_JOB_STATE_FAILED || job.GetCause() != "" && loaded == 0; {
	case failed && !restoring:
		return lifecycle.Stalled(v1alpha1.ReasonStatefulSetFailed, "Container %s of pod %s fails: %s", resources.PrepareContainer, m.Pod.Name, job.GetCause())
	case failed:
		return lifecycle.Stalled(v1alpha1.ReasonRestoreFailed, "The restore failed, and is tried again from the start: %s", job.GetCause())
	case !restoring:
		return lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, "Pod %s prepares its volume", m.Pod.Name)
	case loaded == 0:
		return lifecycle.Waiting(v1alpha1.ReasonRestoring, "The backup is being loaded")
	}
	return lifecycle.Waiting(v1alpha1.ReasonRestoring, "The backup is being loaded: %d MiB so far", loaded>>20)
}

// volumeRequest returns what the user has agreed to, or says what they have to decide.
func (c instances) volumeRequest(ctx context.Context, rec *instanceReconciliation, w workload, volume *pb.GetRestoreResponse, isReplica bool) (*pb.EnsureRestoreRequest, error) {
	instance := rec.Object
	hadData := instance.HasServed() || instance.Status.Applied.Reinitializing == "" && slices.ContainsFunc(w.pvcs, func(pvc *corev1.PersistentVolumeClaim) bool {
		return pvc.Annotations[resources.DataIDAnnotation] != ""
	})
	switch {
	case volume.GetDataVersion() != "" && instance.Spec.Image == "":
		return nil, lifecycle.Stalled(v1alpha1.ReasonUpgradeBlocked, "The volume holds data of MySQL %s, which the image %s would upgrade to %s for good; "+
			"set spec.image to an image of the data's version, or to this one", volume.GetDataVersion(), resources.MySQLImage(w.Set), volume.GetImageVersion())
	case volume.GetDataVersion() != "":
		return &pb.EnsureRestoreRequest{Upgrade: true}, nil
	case isReplica && !instance.Status.Replication.HasVoter():
		return nil, lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, "An empty replica waits for a member that has the data")
	case isReplica:
		return &pb.EnsureRestoreRequest{Initialize: true}, nil
	case hadData:
		return nil, c.dataLost(ctx, rec, "it is empty. An Operation of the type reinitialize starts from spec.restore, which you can set first, or else empty")
	case instance.Spec.Restore == v1alpha1.Restore{}:
		return &pb.EnsureRestoreRequest{Initialize: true}, nil
	}
	return c.restoreRequest(ctx, instance)
}

// sourceOf says how spec.restore names its backup, or nothing if it is not set.
func sourceOf(spec v1alpha1.Restore) string {
	if spec.Backup != "" {
		return "Backup " + spec.Backup
	}
	if spec.Source != "" {
		return recovery.Describe(spec)
	}
	return cmp.Or(spec.Location, spec.Store)
}

// restoreRequest finds the dump that spec.restore names, or says what to wait for.
func (c instances) restoreRequest(ctx context.Context, instance *v1alpha1.Instance) (*pb.EnsureRestoreRequest, error) {
	spec := instance.Spec.Restore
	var details v1alpha1.BackupDetails
	switch {
	case spec.Source != "":
		return recovery.RestoreRequest(ctx, c.Shared, instance, storeReasons)
	case spec.Backup != "" && spec.Location != "" || spec.Backup == "" && spec.Store == "":
		return nil, loop.InvalidSpec(errors.New("spec.restore needs backup, or store with location or source"))
	case spec.Backup != "":
		backup, err := c.goodBackup(ctx, instance)
		if err != nil {
			return nil, err
		}
		details = backup.Status.Details
		details.Store = backup.StoreName()
	}
	from, err := storeref.Find(ctx, c.Live, instance.Namespace, cmp.Or(spec.Store, details.Store), storeReasons)
	if err != nil {
		return nil, fmt.Errorf("spec.restore: %w", err)
	}
	location := cmp.Or(spec.Location, details.Location)
	if location == "" && from.Spec.Backend != v1alpha1.BackendBlackhole {
		return nil, loop.InvalidSpec(errors.New("spec.restore needs a location in its store"))
	}
	if spec.Store == "" {
		from.Access.Bucket = cmp.Or(details.Bucket, from.Spec.Bucket) // The Store may have moved on since.
	}
	err = from.CheckReadable(ctx, c.Outside, "Stat", func(ctx context.Context, bucket *store.Bucket) error {
		_, err := bucket.Stat(ctx, location)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &pb.EnsureRestoreRequest{
		Dump: &pb.Dump{Store: from.Access, Location: location}, Sha256: cmp.Or(spec.SHA256, details.SHA256), Database: instance.Spec.Database,
		Source: sourceOf(spec),
	}, nil
}

func (c instances) goodBackup(ctx context.Context, instance *v1alpha1.Instance) (*v1alpha1.Backup, error) {
	namespace, name := instance.Namespace, instance.Spec.Restore.Backup
	backup, err := loop.Find[v1alpha1.Backup](ctx, c.Live, namespace, name, v1alpha1.ReasonRestoreFailed)
	switch {
	case err != nil:
		return nil, err
	case backup == nil:
		return nil, lifecycle.Waiting(v1alpha1.ReasonRestoreFailed, "spec.restore: Backup %s does not exist", name)
	case backup.Status.Result == "" && backup.InstanceName() == instance.Name && backup.Annotations[lifecycle.RecordAnnotation] == "":
		return nil, lifecycle.Stalled(v1alpha1.ReasonRestoreFailed, "spec.restore: Backup %s has no record of a dump, and would back up this very Instance; "+
			"name the dump by restore.store and restore.location", name)
	case backup.Status.Result == "":
		return nil, lifecycle.Waiting(v1alpha1.ReasonRestoring, "Backup %s has not ended yet", name)
	case backup.Status.Result != v1alpha1.BackupSucceeded && backup.Status.Result != v1alpha1.BackupIncomplete:
		return nil, lifecycle.Stalled(v1alpha1.ReasonRestoreFailed, "spec.restore: Backup %s has no dump; its status says why", name)
	}
	return backup, nil
}

func getRestore(ctx context.Context, s members.Server) (*pb.GetRestoreResponse, error) {
	response, err := members.Read(ctx, s, pb.AgentServiceClient.GetRestore, &pb.GetRestoreRequest{})
	if !errors.Is(err, members.ErrAgentTooOld) {
		return response, err
	}
	// A pod of an earlier release tells the same through a dry run.
	dry, err := members.Read(ctx, s, pb.AgentServiceClient.EnsureRestore, &pb.EnsureRestoreRequest{DryRun: true})
	return &pb.GetRestoreResponse{Job: dry.GetJob()}, err
}
