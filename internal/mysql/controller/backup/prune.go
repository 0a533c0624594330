package backup

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/storeref"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// prune deletes a Backup that its schedule no longer keeps, and then ends the reconcile. The note says what holds that up.
func (c backups) prune(ctx context.Context, rec *backupReconciliation) (note string, err error) {
	backup, status := rec.Object, &rec.Object.Status
	if status.Result != v1alpha1.BackupPruning {
		// The mark only says whether to look. What is deleted is decided on live data.
		if backup.Annotations[surplusAnnotation] == "" {
			return "", nil
		}
		instance, err := loop.Find[v1alpha1.Instance](ctx, c.Live, backup.Namespace, backup.InstanceName(), v1alpha1.ReasonInstanceAccessError)
		if instance == nil {
			return "", err
		}
		if _, surplus, err := surplusOf(ctx, c.Live, instance, c.Clock.Now()); err != nil || !surplus.Has(backup.Name) {
			return "", err
		}
	}
	s, dump, err := c.reachDump(ctx, backup)
	switch {
	case status.Result == v1alpha1.BackupFailed:
		// An agent that was given up on may have finished after all.
		if err == nil && len(status.Attempts) > 0 && rec.Confirm(ctx) == nil {
			_, _ = members.Write(ctx, s, pb.AgentServiceClient.DeleteBackup, &pb.DeleteBackupRequest{Dump: dump}) // Its Store may be why it failed.
		}
	case err != nil && status.Result != v1alpha1.BackupPruning:
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return "; it cannot be pruned now: " + err.Error(), nil
	case err != nil:
		return "", err
	default:
		if err := c.deleteDump(ctx, rec, s, dump); err != nil {
			return "", err
		}
	}
	if err := rec.Persist(ctx); err != nil {
		return "", err
	}
	err = c.Client.Delete(ctx, backup.DeepCopy(), client.Preconditions{UID: &backup.UID, ResourceVersion: &backup.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return "", err
	}
	return "", lifecycle.ErrReconcileAgain
}

// deleteDump first stores that the Backup is no longer good, so that none says Succeeded without its dump.
func (c backups) deleteDump(ctx context.Context, rec *backupReconciliation, s members.Server, dump *pb.Dump) error {
	status := &rec.Object.Status
	// After a crash, the result may come from the record while status still says Ready.
	if status.Result != v1alpha1.BackupPruning || status.Ready == string(metav1.ConditionTrue) {
		status.Result = v1alpha1.BackupPruning
		rec.RequeueAfter(0)
		return lifecycle.Waiting(v1alpha1.ReasonPruning, "Its schedule keeps newer backups, so its dump is being deleted")
	}
	if err := rec.Confirm(ctx); err != nil {
		return err
	}
	_, err := members.Write(ctx, s, pb.AgentServiceClient.DeleteBackup, &pb.DeleteBackupRequest{Dump: dump})
	return err
}

// storeOf returns the Store as long as it still leads to the Backup's object.
func (c backups) storeOf(ctx context.Context, backup *v1alpha1.Backup) (storeref.Resolved, error) {
	details := backup.Status.Details
	from, err := storeref.Find(ctx, c.Live, backup.Namespace, details.Store, storeReasons)
	switch {
	case err != nil:
	case details.Backend == v1alpha1.BackendBlackhole:
		from.Access = &pb.Store{Backend: pb.Backend_BACKEND_BLACKHOLE}
	case from.Spec.Bucket != details.Bucket || cmp.Or(from.Spec.Backend, v1alpha1.BackendS3) != details.Backend:
		err = lifecycle.Stalled(v1alpha1.ReasonStoreNotReady, "Store %s names another bucket", from.Name)
	default:
		err = from.CheckReady()
	}
	return from, err
}

// reachDump goes through the agent, since the Store may rely on the pod's identity.
func (c backups) reachDump(ctx context.Context, backup *v1alpha1.Backup) (members.Server, *pb.Dump, error) {
	from, err := c.storeOf(ctx, backup)
	if err != nil {
		return members.Server{}, nil, err
	}
	s, err := c.Members.Primary(ctx, backup.Namespace, backup.Status.Details.Instance)
	return s, dumpOf(backup, from.Access), err
}
