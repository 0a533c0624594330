package access

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// ownership settles which of several Databases or Users with one target manages it.
type ownership[T resource] struct {
	*lifecycle.Reference[T]
	wantedBy func(T) target
}

// keys lets a resource that is being deleted own its target until it has cleaned up.
func (o *ownership[T]) keys(obj T) []client.ObjectKey {
	switch {
	case obj.GetDeletionTimestamp() == nil:
		return []client.ObjectKey{o.wantedBy(obj).key(obj.GetNamespace())}
	case controllerutil.ContainsFinalizer(obj, loop.Finalizer):
		return []client.ObjectKey{appliedTarget(obj).key(obj.GetNamespace())}
	}
	return nil
}

// ownerAmong prefers a resource that already acts on the target, and then the oldest.
func ownerAmong[T resource](candidates []T, wanted target) T {
	rank := func(obj T) int {
		if appliedTarget(obj) == wanted {
			return 0
		}
		return 1
	}
	return slices.MinFunc(candidates, func(a, b T) int { return cmp.Or(rank(a)-rank(b), lifecycle.CompareAge(a, b)) })
}

// check refuses the resource if another owns its target.
func (o *ownership[T]) check(ctx context.Context, rec *lifecycle.Reconciliation[T], kind string) error {
	wanted := o.wantedBy(rec.Object)
	candidates, err := o.Referrers(ctx, wanted.key(rec.Object.GetNamespace()))
	if err != nil {
		return err
	}
	owner := ownerAmong(append(candidates, rec.Object), wanted)
	if owner.GetName() == rec.Object.GetName() {
		return nil
	}
	if targetOf(*rec.Object.AppliedRecord()) == wanted {
		forgetTarget(rec)
	}
	return lifecycle.Stalled(v1alpha1.ReasonNameConflict, "%s %s already manages this name on Instance %s; delete one of the two or change its name", kind, owner.GetName(), wanted.instanceText())
}

// wantedByAnother tells whether a resource other than obj, and not being deleted, names the target.
func (o *ownership[T]) wantedByAnother(ctx context.Context, obj T, t target) (bool, error) {
	others, err := o.Referrers(ctx, t.key(obj.GetNamespace()))
	return slices.ContainsFunc(others, func(other T) bool { return other.GetName() != obj.GetName() && other.GetDeletionTimestamp() == nil }), err
}

// wakeConflicting wakes the other resources with the same target, one of which may own it now.
func (o *ownership[T]) wakeConflicting() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		obj, namespace := changed.(T), changed.GetNamespace()
		requests := o.Requests(ctx, o.wantedBy(obj).key(namespace), appliedTarget(obj).key(namespace))
		return slices.DeleteFunc(requests, func(r reconcile.Request) bool { return r.Name == changed.GetName() })
	})
}
