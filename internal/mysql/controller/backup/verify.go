package backup

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quintet-ops/quintet/internal/mysql/archive"
	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

const verifyPoll = time.Second

// verify rehearses the restore once. While that runs or cannot begin, the condition Verified says so.
func (c backups) verify(ctx context.Context, rec *backupReconciliation) error {
	backup, status := rec.Object, &rec.Object.Status
	if status.Verification == nil && backup.Spec.Verify && backup.IsRestorable() {
		failure, err := c.rehearse(ctx, rec)
		if err != nil {
			lifecycle.SetCondition(backup, v1alpha1.ConditionVerified, false, v1alpha1.ReasonVerifying, err.Error())
			return err
		}
		status.Verification = &v1alpha1.Verification{Time: *c.Now(), Failure: failure}
	}
	switch {
	case status.Verification == nil:
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionVerified)
	case backup.IsVerified():
		lifecycle.SetCondition(backup, v1alpha1.ConditionVerified, true, v1alpha1.ReasonRestored, "It was restored, and every table passed its check")
	default:
		lifecycle.SetCondition(backup, v1alpha1.ConditionVerified, false, v1alpha1.ReasonRestoreFailed, status.Verification.Failure)
	}
	// Turning verify off forgets a failure, so that turning it on tries again.
	if !backup.Spec.Verify && status.Verification != nil && !backup.IsVerified() {
		status.Verification = nil
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionVerified)
	}
	return c.RemoveHelperPod(ctx, rec, resources.VerifyPodName(backup))
}

// rehearse returns an error until the restore has ended.
func (c backups) rehearse(ctx context.Context, rec *backupReconciliation) (failure string, err error) {
	backup := rec.Object
	instance, err := c.Members.Instance(ctx, backup.Namespace, backup.InstanceName())
	if err != nil {
		return "", err
	}
	wanted, err := c.verifyPod(ctx, instance, backup)
	if err != nil {
		return "", err
	}
	pod, err := c.HelperPod(ctx, rec, wanted, v1alpha1.ReasonVerifying)
	if err != nil {
		return "", err
	}
	running := lifecycle.Waiting(v1alpha1.ReasonVerifying, "Pod %s restores it", pod.Name)
	if _, failure := (members.Member{Pod: pod}).FirstFailure(resources.VerifyContainer); failure != "" || apply.Unschedulable(pod) != "" {
		return "", fmt.Errorf("pod %s does not run, which says nothing of the backup; delete it to try again: %s", pod.Name, cmp.Or(failure, apply.Unschedulable(pod)))
	}
	rec.RequeueAfter(verifyPoll)
	s, err := c.Members.DialPod(ctx, instance, pod.Name)
	var state *pb.GetRestoreResponse
	if err == nil {
		state, err = members.Read(ctx, s, pb.AgentServiceClient.GetRestore, &pb.GetRestoreRequest{})
	}
	switch job := state.GetJob(); {
	case err != nil || job.GetState() == pb.JobState_JOB_STATE_RUNNING:
		return "", running
	case job.GetState() != pb.JobState_JOB_STATE_UNSPECIFIED:
		return job.GetCause(), nil
	}
	from, err := c.storeOf(ctx, backup)
	if err == nil {
		details := backup.Status.Details
		request := &pb.EnsureRestoreRequest{Dump: dumpOf(backup, from.Access), Sha256: details.SHA256}
		if details.Timeline != "" {
			request.Archive, request.Point = archive.Directory(path.Dir(details.Location), details.Instance), &pb.RestorePoint{Timeline: details.Timeline}
		}
		_, err = members.Write(ctx, s, pb.AgentServiceClient.EnsureRestore, request)
	}
	return "", cmp.Or(err, running)
}

// verifyPod has the image, the options and the volume's size of the server that runs.
func (c backups) verifyPod(ctx context.Context, instance *v1alpha1.Instance, backup *v1alpha1.Backup) (*corev1.Pod, error) {
	set, setErr := loop.Find[appsv1.StatefulSet](ctx, c.Client, instance.Namespace, instance.Name, v1alpha1.ReasonVerifying)
	pvc, pvcErr := loop.Find[corev1.PersistentVolumeClaim](ctx, c.Client, instance.Namespace, resources.PVCName(instance.Name), v1alpha1.ReasonVerifying)
	if set == nil || pvc == nil {
		return nil, cmp.Or(setErr, pvcErr, lifecycle.Waiting(v1alpha1.ReasonVerifying, "Instance %s has no server", instance.Name))
	}
	images := c.images
	images.MySQL = resources.MySQLImage(set)
	return resources.VerifyPod(instance, backup, images, resources.LiveOptions(set), *pvc.Spec.Resources.Requests.Storage()), nil
}
