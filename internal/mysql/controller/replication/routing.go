package replication

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/topology"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// route points the Services at the primary. Each write carries the Service's version from before the Instance was
// confirmed to be current, so no stale reconcile leads clients back to a deposed primary.
func (d *director) route(ctx context.Context, rec *reconciliation) error {
	status := rec.Object.Status.Replication
	if status.Phase != v1alpha1.PhasePromoting && status.Phase != v1alpha1.PhaseOpen {
		return nil
	}
	for _, service := range slices.Backward(resources.PrimaryServices(rec.Object)) {
		stored, err := loop.Find[corev1.Service](ctx, d.Client, service.Namespace, service.Name, v1alpha1.ReasonServiceFailed)
		if err != nil {
			return err
		}
		if stored == nil {
			continue // The Instance's controller makes it, and reports what is in the way.
		}
		if resources.IsRoutedLater(stored, status) {
			return lifecycle.ErrStale
		}
		if _, err := d.EnsureChild(ctx, rec, service, v1alpha1.ReasonServiceFailed, apply.BasedOn(stored.ResourceVersion), apply.ConfirmedBy(rec.Confirm)); err != nil {
			return err
		}
	}
	return d.routeExternal(ctx, rec)
}

// routeExternal changes only where the Service of spec.service leads, so that no mistake in that can hold it back.
func (d *director) routeExternal(ctx context.Context, rec *reconciliation) error {
	instance, status := rec.Object, rec.Object.Status.Replication
	stored, err := loop.Find[corev1.Service](ctx, d.Client, instance.Namespace, resources.ExternalServiceName(instance), v1alpha1.ReasonServiceFailed)
	if stored == nil || !resources.IsChildOf(instance, stored) {
		return err
	}
	if resources.IsRoutedLater(stored, status) {
		return lifecycle.ErrStale
	}
	moved := stored.DeepCopy()
	if resources.RouteToPrimary(moved, instance); equality.Semantic.DeepEqual(moved, stored) {
		return nil
	}
	if err := rec.Confirm(ctx); err != nil {
		return err
	}
	return client.IgnoreNotFound(d.Client.Patch(ctx, moved, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})))
}

// label marks the replicas that admit readers, for their Service.
func (d *director) label(ctx context.Context, instance *v1alpha1.Instance, c topology.Cluster, pods []members.Member) (err error) {
	status := instance.Status.Replication
	for i, m := range pods {
		role := resources.RoleNone
		switch state := status.Members[i].State; {
		case status.Members[i].Name == status.Primary:
			role = resources.RolePrimary
		case c.Members[i].Report == nil:
			continue // Its readiness tells.
		case c.Members[i].Report.GetOnline() && (state == v1alpha1.MemberReplica || !status.IsServing()):
			role = resources.RoleReplica
		}
		if m.Pod != nil && m.Pod.Labels[resources.RoleLabel] != role && resources.IsMember(&m.Pod.Spec) {
			pod := m.Pod.DeepCopy()
			metav1.SetMetaDataLabel(&pod.ObjectMeta, resources.RoleLabel, role)
			err = errors.Join(err, client.IgnoreNotFound(d.Client.Patch(ctx, pod, client.MergeFrom(m.Pod))))
		}
	}
	return err
}

// replace deletes an outdated pod, which its StatefulSet makes anew.
func (d *director) replace(ctx context.Context, pods []members.Member, name string) error {
	for _, m := range pods {
		if m.Pod != nil && m.Pod.Name == name {
			return apply.DeleteByUID(ctx, d.Client, m.Pod.DeepCopy())
		}
	}
	return nil
}
