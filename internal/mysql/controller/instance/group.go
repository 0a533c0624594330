package instance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/rollout"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

func (w workload) hasMembers() bool {
	return w.Set != nil && resources.IsMember(&w.Set.Spec.Template.Spec)
}

// joinGroup hands a server that does not run yet, or whose status was lost, to the replication loop. That asks
// the members for their group, unless there are no volumes that could have one.
func (w workload) joinGroup(instance *v1alpha1.Instance) {
	switch {
	case instance.Status.Replication != nil:
	case w.hasMembers() || instance.WantsGroup() && len(w.pvcs) > 0 && (w.Set == nil && !w.hasLegacyData() || w.isRefusedAlone()):
		instance.Status.Replication = &v1alpha1.Replication{}
	case w.Set == nil && instance.WantsGroup() && !w.hasLegacyData():
		rollout.FoundGroup(instance)
	}
}

// isRefusedAlone is a single server that does not start, because its volume is a member's.
func (w workload) isRefusedAlone() bool {
	return strings.Contains(members.FailureOf(w.Container(resources.MySQLContainer)), layout.MemberVolume)
}

// ensureGroupChildren makes what only three replicas need, and removes it when they have been released.
func (c instances) ensureGroupChildren(ctx context.Context, rec *instanceReconciliation, w workload) (err error) {
	instance := rec.Object
	services, budget := resources.GroupServices(instance), resources.DisruptionBudget(instance)
	if instance.IsReplicated() {
		_, err = c.EnsureChild(ctx, rec, budget, v1alpha1.ReasonStatefulSetFailed)
		return errors.Join(err, c.keeper.EnsureServices(ctx, rec, services))
	}
	if instance.Status.Replication == nil || w.hasMembers() {
		return nil
	}
	for _, child := range []client.Object{services[0], services[1], budget} {
		if err := c.Children.DeleteChild(ctx, instance, child); err != nil {
			return err
		}
	}
	instance.Status.Replication = nil
	rec.RequeueAfter(0) // The spec may ask for three again.
	return nil
}

// awaitGroup prepares the members' volumes, and says what keeps the three from serving the present spec.
func (c instances) awaitGroup(ctx context.Context, rec *instanceReconciliation, w workload) error {
	group := rec.Object.Status.Replication
	isLost := len(group.Members) > 0 && !slices.ContainsFunc(group.Members, func(m v1alpha1.MemberStatus) bool { return m.State != v1alpha1.MemberEmpty })
	if isLost && !group.Appointed && group.Phase != "" {
		// The first pod's volume now decides, as a single server's does.
		rollout.FoundGroup(rec.Object)
		return cmp.Or(rec.Commit(ctx), lifecycle.ErrReconcileAgain)
	}
	if err := c.prepareMembers(ctx, rec, w); err != nil {
		return err
	}
	switch {
	case group.Reason == v1alpha1.ReasonReplicationRefused || group.Reason == v1alpha1.ReasonNoQuorum:
		return lifecycle.Stalled(group.Reason, "%s", group.Message)
	case group.Reason != "":
		return lifecycle.Waiting(group.Reason, "%s", group.Message)
	case len(group.Members) == 0 || !w.Serving():
		return lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, "The primary does not accept connections yet")
	case !w.pods.AllServe():
		return lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, "Not every pod is ready and up to date yet")
	case !rec.Object.WantsGroup() && rec.Object.MayRestart():
		return lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, "Scaling down waits for %s to become the primary", resources.PodName(rec.Object.Name))
	}
	return nil
}

// prepareMembers fills the first pod's volume as a single server's, and leaves any other blank for its clone.
func (c instances) prepareMembers(ctx context.Context, rec *instanceReconciliation, w workload) error {
	group := rec.Object.Status.Replication
	var errs []error
	for i, m := range w.pods {
		switch {
		case m.Pod == nil:
			if err := c.awaitCreation(ctx, rec, w.Set); lifecycle.OutcomeOf(err).State != lifecycle.StateWaiting {
				return err
			}
		case m.Pod.DeletionTimestamp != nil || !isPreparing(m):
		case i == 0 && !group.HasVoter() && group.Appointed && group.Primary == m.Pod.Name:
			errs = append(errs, c.prepareVolume(ctx, rec, w, m, false))
		default:
			if err := c.prepareVolume(ctx, rec, w, m, true); lifecycle.OutcomeOf(err).State != lifecycle.StateWaiting || lifecycle.IsInterrupted(err) {
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}

// groupNotes names the tables that a failover or a clone would empty.
func (w workload) groupNotes(ctx context.Context, instance *v1alpha1.Instance) []string {
	if !instance.IsReplicated() {
		return nil
	}
	found, _ := members.Direct(ctx, w.agent, pb.MemberServiceClient.CheckReplication, &pb.CheckReplicationRequest{}, false) // It is only a note.
	return found.GetObstacles()
}
