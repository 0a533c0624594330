package controller

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quintet-ops/quintet/internal/dogu/checkpoint"
	"github.com/quintet-ops/quintet/internal/dogu/dataobject"
	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// readCheckpoint returns the complete checkpoint, or nil, and notes its version in status.
func (r *reconciliation) readCheckpoint(ctx context.Context) (*checkpoint.State, error) {
	saved, err := r.readState(ctx, checkpoint.Name(r.dogu.Name))
	if r.dogu.Status.CheckpointVersion = ""; saved != nil {
		r.dogu.Status.CheckpointVersion = saved.Version
	}
	return saved, err
}

// takeCheckpoint returns nil once the checkpoint is complete and, if there is a pre-upgrade, the old version is
// ready for it again. Each step changes who must be stopped, so another reconcile follows it.
func (r *reconciliation) takeCheckpoint(ctx context.Context, installed, target *descriptor.Descriptor) (err error) {
	var step v2.UpgradeStep
	switch {
	case !r.isRecorded(v2.StepPrepare):
		step = v2.StepPrepare
	case !r.isRecorded(v2.StepStopConsumers):
		step, err = v2.StepStopConsumers, r.awaitConsumers(ctx, v2.ReasonCheckpointing)
	case !r.isRecorded(v2.StepCheckpoint):
		step, err = v2.StepCheckpoint, r.saveState(ctx, checkpoint.Name(r.dogu.Name), installed, v2.ReasonCheckpointing)
	case target.Command(string(v2.StepPreUpgrade)) == "":
		return nil
	default:
		return r.awaitRollout()
	}
	if err != nil {
		return err
	}
	if err := r.recordStep(ctx, step); err != nil {
		return err
	}
	return lifecycle.ErrReconcileAgain
}

// isDownForCheckpoint tells whether this version must not run: until it is saved, and afterwards unless pre-upgrade needs it.
func (r *reconciliation) isDownForCheckpoint(d *descriptor.Descriptor) bool {
	upgrade := r.dogu.Status.Upgrade
	if upgrade == nil || upgrade.From != string(d.Version) || !r.isRecorded(v2.StepStopConsumers) {
		return false
	}
	target, _ := r.registration.Descriptor(upgrade.To) // The upgrade reports a damaged one.
	return !r.isRecorded(v2.StepCheckpoint) || target != nil && target.Command(string(v2.StepPreUpgrade)) == ""
}

// stopsConsumers tells whether a producer's volume may be reverted, with all that its consumers would write meanwhile.
func stopsConsumers(producer *v2.Dogu) bool {
	upgrade := producer.Status.Upgrade
	return producer.Status.Rollback != nil || upgrade != nil && slices.Contains(upgrade.Finished, v2.StepPrepare)
}

// producerInCheckpoint names a producer for which this dogu must be stopped, or is empty.
func (r *reconciliation) producerInCheckpoint(ctx context.Context) (string, error) {
	for _, account := range r.dogu.Status.ServiceAccounts {
		if account.Kind != descriptor.TypeDogu {
			continue
		}
		found, err := r.lookup(ctx, r.objects.Reader(), account.Producer)
		if err != nil || found.Exists && stopsConsumers(found.dogu) {
			return account.Producer, err
		}
	}
	return "", nil
}

// consumers names the dogus that hold an account of this one.
func (r *reconciliation) consumers(ctx context.Context) (names []string, err error) {
	peers, err := r.registeredPeers(ctx)
	for _, other := range peers {
		if slices.ContainsFunc(other.dogu.Status.ServiceAccounts, func(account v2.AccountRecord) bool {
			return account.Kind == descriptor.TypeDogu && account.Producer == r.dogu.Name
		}) {
			names = append(names, other.dogu.Name)
		}
	}
	return names, err
}

// awaitStopped returns nil once none of the dogus has a pod, or is about to get one.
func (r *reconciliation) awaitStopped(ctx context.Context, reason string, dogus ...string) error {
	for _, name := range dogus {
		r.noteInterest(r.dogu, name)
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}}
		exists, err := dataobject.Read(ctx, r.env.Live, r.dogu.Namespace, deployment)
		if err != nil {
			return err
		}
		pods, err := r.livePods(ctx, resources.Selector(name))
		if err != nil {
			return err
		}
		if len(pods) > 0 || exists && ptr.Deref(deployment.Spec.Replicas, 1) > 0 {
			return lifecycle.Waiting(reason, "dogu %s has not stopped yet; a paused one never does", name)
		}
	}
	return nil
}

// awaitConsumers lets a producer go on serving until its consumers have shut down cleanly.
func (r *reconciliation) awaitConsumers(ctx context.Context, reason string) error {
	consumers, err := r.consumers(ctx)
	if err != nil {
		return err
	}
	return r.awaitStopped(ctx, reason, consumers...)
}

func (r *reconciliation) removeCheckpoint(ctx context.Context) error {
	err := r.deleteState(ctx, checkpoint.Name(r.dogu.Name))
	if err == nil {
		r.dogu.Status.CheckpointVersion = ""
	}
	return err
}
