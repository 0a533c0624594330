package controller

import (
	"context"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// discoveryInterval paces the look for a missing CRD. Watching CRDs would need a cluster-wide right.
const discoveryInterval = 10 * time.Second

// subject is an object that a pass looked at. Without a name, it is all of its kind in the namespace.
type subject struct {
	kind string
	key  client.ObjectKey
}

// interests wakes a resource when something changes that its last pass looked at. A field index would not do:
// most Secrets are named by another resource, not by the spec.
type interests struct {
	mu        sync.Mutex
	bySubject map[subject]sets.Set[client.ObjectKey]
	byReader  map[client.ObjectKey]sets.Set[subject]
}

// note comes before the read, so that no change falls between the two.
func (i *interests) note(reader client.ObjectKey, s subject) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.bySubject[s] == nil {
		i.bySubject[s] = sets.New[client.ObjectKey]()
	}
	if i.byReader[reader] == nil {
		i.byReader[reader] = sets.New[subject]()
	}
	i.bySubject[s].Insert(reader)
	i.byReader[reader].Insert(s)
}

// forget starts a pass, which will see for itself what changes before its notes.
func (i *interests) forget(reader client.ObjectKey) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for s := range i.byReader[reader] {
		if i.bySubject[s].Delete(reader).Len() == 0 {
			delete(i.bySubject, s)
		}
	}
	delete(i.byReader, reader)
}

func (i *interests) wake(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) (requests []reconcile.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		for _, name := range []string{obj.GetName(), ""} {
			for reader := range i.bySubject[subject{kind, client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}}] {
				requests = append(requests, reconcile.Request{NamespacedName: reader})
			}
		}
		return requests
	})
}

func (i *interests) readers() []client.ObjectKey {
	i.mu.Lock()
	defer i.mu.Unlock()
	return sets.KeySet(i.byReader).UnsortedList()
}

func (i *interests) watch(b *builder.Builder, kinds ...client.Object) {
	for _, kind := range kinds {
		b.Watches(kind, i.wake(kindOf(kind)))
	}
}

// watchOnceServed watches the metadata of a kind from the moment that its CRD exists.
func (i *interests) watchOnceServed(mgr manager.Manager, kind schema.GroupVersionKind) source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		go func() {
			// It fails only when the operator stops.
			_ = wait.PollUntilContextCancel(ctx, discoveryInterval, true, func(ctx context.Context) (bool, error) {
				_, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
				if err == nil {
					watch := source.Kind[client.Object](mgr.GetCache(), metadataOf(kind), i.wake(kind.Kind))
					if err = watch.Start(ctx, queue); err == nil {
						err = watch.WaitForSync(ctx)
					}
				}
				if err != nil && !meta.IsNoMatchError(err) && ctx.Err() == nil {
					mgr.GetLogger().Error(err, "Cannot watch a kind yet", "kind", kind.GroupKind())
				}
				return err == nil, nil
			})
			for _, reader := range i.readers() {
				queue.Add(reconcile.Request{NamespacedName: reader})
			}
		}()
		return nil
	})
}

func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	obj := &metav1.PartialObjectMetadata{}
	obj.SetGroupVersionKind(kind)
	return obj
}

func kindOf(obj client.Object) string {
	if kind := obj.GetObjectKind().GroupVersionKind().Kind; kind != "" {
		return kind
	}
	return reflect.TypeOf(obj).Elem().Name()
}

// emptyLike returns an object of the same type and name, and nothing else.
func emptyLike[T client.Object](obj T) T {
	empty := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(T)
	empty.SetNamespace(obj.GetNamespace())
	empty.SetName(obj.GetName())
	return empty
}
