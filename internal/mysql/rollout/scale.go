package rollout

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/topology"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// FoundGroup makes the Instance's first pod the primary of a new group.
func FoundGroup(instance *v1alpha1.Instance) {
	instance.Status.Replication = topology.Found(string(uuid.NewUUID()), resources.PodName(instance.Name))
}

// scaleUp founds a group around a server that runs as its spec says, if that asks for one and nothing speaks against it.
func (c change) scaleUp(ctx context.Context, settled *appsv1.StatefulSet) (*appsv1.StatefulSet, error) {
	instance := c.rec.Object
	if !instance.WantsGroup() || instance.Status.Replication != nil || c.w.Server == nil || !c.hasServed() {
		return settled, nil
	}
	found, err := members.Direct(ctx, c.w.Agent, pb.MemberServiceClient.CheckReplication, &pb.CheckReplicationRequest{}, false)
	switch isOutdated := status.Code(err) == codes.Unimplemented; {
	case err != nil && !isOutdated:
		return settled, lifecycle.Transient(v1alpha1.ReasonAgentFailed, "Cannot check the server for replication: %s", status.Convert(err).Message())
	case len(found.GetObstacles()) > 0:
		c.rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return settled, lifecycle.Stalled(v1alpha1.ReasonReplicationRefused, "The server runs on alone: %s", strings.Join(found.GetObstacles(), "; "))
	case !c.mayRestart():
		instance.Status.Pending = []string{"the replicas"}
		return settled, nil
	case isOutdated:
		return c.withCurrentAgent(), lifecycle.Waiting(v1alpha1.ReasonTryingChange, "The server restarts with the current agent, which checks it for replication")
	}
	if _, underWay := resources.LastGoodOf(c.w.Set); underWay || !slices.Equal(resources.LiveOptions(c.w.Set), c.options) {
		return settled, lifecycle.Waiting(v1alpha1.ReasonTryingChange, "The replicas follow the last change")
	}
	// The Services come first, so that a name that is taken stops nothing.
	trial := instance.DeepCopy()
	trial.Status.Applied.HasPrimaryService = true
	if err := c.EnsureServices(ctx, c.rec, append(resources.GroupServices(trial), resources.PrimaryServices(trial)[1])); err != nil {
		return settled, err
	}
	FoundGroup(instance)
	return nil, cmp.Or(c.rec.Commit(ctx), lifecycle.ErrReconcileAgain)
}

// reshape goes from one pod to three or back, with the image and the options that run.
func (c change) reshape(ctx context.Context) (*appsv1.StatefulSet, error) {
	existing := c.w.Set
	if existing.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		c.images.MySQL = resources.MySQLImage(existing)
		return c.render(c.images, resources.LiveOptions(existing)), nil
	}
	// The policy cannot change, and with the other one no pod is made behind one that is not ready.
	if err := c.rec.Commit(ctx); err != nil {
		return nil, err
	}
	err := c.Client.Delete(ctx, existing.DeepCopy(), client.PropagationPolicy(metav1.DeletePropagationOrphan), client.Preconditions{UID: &existing.UID})
	return nil, cmp.Or(client.IgnoreNotFound(err), lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, "StatefulSet %s is made anew for three pods", existing.Name))
}
