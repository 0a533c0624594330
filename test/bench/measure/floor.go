package measure

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

// Replay returns the floor of what the operator has made in the user's namespace. In another one, a bare client
// creates a copy of each child, and gives a copy of each resource its finalizers and its status.
func (x *Bench) Replay(resources client.ObjectList, children ...client.ObjectList) time.Duration {
	return x.ReplayFor(x.NewUser(x.B, ""), resources, children...)
}

// ReplayFor is Replay in the namespace of a given user.
func (x *Bench) ReplayFor(elsewhere *operatortest.User, resources client.ObjectList, children ...client.ObjectList) time.Duration {
	converged, made := x.copies(resources), x.copies(children...)
	InParallel(elsewhere, converged, func(obj client.Object) error {
		bare := obj.DeepCopyObject().(client.Object)
		bare.SetFinalizers(nil)
		err := elsewhere.TryCreate(bare)
		obj.SetNamespace(bare.GetNamespace())
		obj.SetResourceVersion(bare.GetResourceVersion())
		return err
	})

	start := time.Now()
	InParallel(elsewhere, made, elsewhere.TryCreate)
	InParallel(elsewhere, converged, func(obj client.Object) error {
		if held := obj.DeepCopyObject().(client.Object); len(held.GetFinalizers()) > 0 {
			if err := x.Client.Update(x.B.Context(), held); err != nil {
				return err
			}
			obj.SetResourceVersion(held.GetResourceVersion())
		}
		return x.Client.Status().Update(x.B.Context(), obj)
	})
	return time.Since(start)
}

// copies returns the namespace's objects without what the API server has assigned.
func (x *Bench) copies(kinds ...client.ObjectList) (objects []client.Object) {
	for _, kind := range kinds {
		x.Must(x.Client.List(x.B.Context(), kind, client.InNamespace(x.Namespace)))
		x.Must(meta.EachListItem(kind, func(item runtime.Object) error {
			obj := item.(client.Object)
			obj.SetNamespace("")
			obj.SetUID("")
			obj.SetResourceVersion("")
			obj.SetManagedFields(nil)
			obj.SetOwnerReferences(nil)
			if service, ok := obj.(*corev1.Service); ok && service.Spec.ClusterIP != corev1.ClusterIPNone {
				service.Spec.ClusterIP, service.Spec.ClusterIPs = "", nil
			}
			objects = append(objects, obj)
			return nil
		}))
	}
	return objects
}
