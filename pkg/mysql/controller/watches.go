package controller

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/mysql/api/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// indexes lead from an object to those that name it.
type indexes struct {
	instancesBySecret   *lifecycle.Reference[*v1alpha1.Instance]
	databasesByInstance *lifecycle.Reference[*v1alpha1.Database]
	databaseClaims      claims[*v1alpha1.Database]

	usersByInstance, usersBySecret, usersByConfigMap *lifecycle.Reference[*v1alpha1.User]
	userClaims                                       claims[*v1alpha1.User]

	grantsByInstance, grantsByUser, grantsByDatabase *lifecycle.Reference[*v1alpha1.Grant]
	// grantsByPair has each Grant under the resources that it names, and under the target on its record.
	grantsByPair *lifecycle.Reference[*v1alpha1.Grant]
}

type indexer struct {
	env operator.Env
	err error
}

func index[T client.Object](ctx context.Context, i *indexer, name string, keys func(T) []client.ObjectKey) *lifecycle.Reference[T] {
	reference, err := lifecycle.NewReference(ctx, i.env, name, keys)
	i.err = errors.Join(i.err, err)
	return reference
}

func indexNames[T client.Object](ctx context.Context, i *indexer, name string, names func(T) []string) *lifecycle.Reference[T] {
	return index(ctx, i, name, func(obj T) []client.ObjectKey { return lifecycle.Beside(obj, names(obj)...) })
}

func newIndexes(ctx context.Context, env operator.Env) (*indexes, error) {
	i, x := &indexer{env: env}, &indexes{}
	x.instancesBySecret = indexNames(ctx, i, "secret", func(instance *v1alpha1.Instance) []string {
		return []string{resources.AdminSecretName(instance.Name), resources.ExporterSecretName(instance.Name), resources.TLSSecretName(instance.Name)}
	})

	x.databasesByInstance = indexNames(ctx, i, "instance", func(d *v1alpha1.Database) []string { return []string{d.Spec.Instance, recordOf(d).Instance} })
	x.databaseClaims.targetOf = databaseTarget
	x.databaseClaims.Reference = index(ctx, i, "claim", x.databaseClaims.keys)

	x.usersByInstance = indexNames(ctx, i, "instance", func(u *v1alpha1.User) []string { return []string{u.Spec.Instance, recordOf(u).Instance} })
	x.usersBySecret = indexNames(ctx, i, "secret", secretsOf)
	x.usersByConfigMap = indexNames(ctx, i, "configMap", configMapsOf)
	x.userClaims.targetOf = userTarget
	x.userClaims.Reference = index(ctx, i, "claim", x.userClaims.keys)

	x.grantsByInstance = indexNames(ctx, i, "instance", func(g *v1alpha1.Grant) []string { return []string{recordOf(g).Instance} })
	x.grantsByUser = indexNames(ctx, i, "user", func(g *v1alpha1.Grant) []string { return []string{g.Spec.User} })
	x.grantsByDatabase = indexNames(ctx, i, "database", func(g *v1alpha1.Grant) []string { return []string{g.Spec.Database} })
	x.grantsByPair = index(ctx, i, "pair", func(g *v1alpha1.Grant) []client.ObjectKey {
		keys := []client.ObjectKey{pairKey(g.Namespace, g.Spec.User, g.Spec.Database)}
		if r := recordOf(g); r != (record{}) {
			keys = append(keys, r.key(g.Namespace))
		}
		return keys
	})
	return x, i.err
}

func pairKey(namespace, user, database string) client.ObjectKey {
	return client.ObjectKey{Namespace: namespace, Name: user + "/" + database}
}

// resource is any of our kinds.
type resource interface {
	lifecycle.Object
	CommonStatus() *v1alpha1.Status
}

// loop completes a Reconciler with what all four kinds do alike.
func loop[T resource](c *shared, r *lifecycle.Reconciler[T], watch func(manager.Manager, *builder.Builder) error) operator.Controller {
	r.Env, r.Mirror = c.Env, mirror[T]
	if r.Finalize != nil {
		r.Finalizer = finalizer
	}
	converge, forget := r.Converge, r.Forget
	r.Converge = func(ctx context.Context, pass *lifecycle.Pass[T]) (lifecycle.Outcome, error) {
		c.drift.forget(watcherOf(pass.Object))
		return converge(ctx, pass)
	}
	r.Forget = func(key client.ObjectKey) {
		c.drift.forget(watcher{kind: kindOf[T](), key: key})
		if forget != nil {
			forget(key)
		}
	}
	controller := r.Controller(func(mgr manager.Manager, b *builder.Builder) error {
		return watch(mgr, b.WatchesRawSource(c.drift.source(kindOf[T]())))
	})
	controller.ForOptions = []builder.ForOption{builder.WithPredicates(intentChanged())}
	return controller
}

// intentChanged does not count the writing of a record, which would give every new resource a second pass.
func intentChanged() predicate.Predicate {
	intent := lifecycle.IntentChanged()
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		if written := e.ObjectNew.GetAnnotations()[recordAnnotation]; written != "" && e.ObjectOld.GetAnnotations()[recordAnnotation] == "" {
			e.ObjectNew = e.ObjectNew.DeepCopyObject().(client.Object)
			delete(e.ObjectNew.GetAnnotations(), recordAnnotation)
		}
		return intent.Update(e)
	}}
}

// changesForDependants passes what the resources that name this one act on, and not each new message.
func changesForDependants(condition string) builder.Predicates {
	type view struct {
		uid, record            string
		holds, paused, leaving bool
	}
	viewOf := func(obj client.Object) view {
		status := obj.(resource).CommonStatus()
		return view{
			uid: string(obj.GetUID()), record: obj.GetAnnotations()[recordAnnotation],
			holds:  meta.IsStatusConditionTrue(status.Conditions, condition),
			paused: lifecycle.IsPaused(obj), leaving: obj.GetDeletionTimestamp() != nil,
		}
	}
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return viewOf(e.ObjectOld) != viewOf(e.ObjectNew) }})
}

// wakeRivals wakes the other resources with the same target, one of which may hold it now.
func (c *claims[T]) wakeRivals() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		keys := []client.ObjectKey{c.targetOf(changed.(T)).key(changed.GetNamespace()), recordOf(changed).key(changed.GetNamespace())}
		return slices.DeleteFunc(requestsFor(ctx, c.Reference, keys...), func(r reconcile.Request) bool { return r.Name == changed.GetName() })
	})
}

func requestsFor[T client.Object](ctx context.Context, reference *lifecycle.Reference[T], targets ...client.ObjectKey) []reconcile.Request {
	var requests []reconcile.Request
	for _, key := range targets {
		referrers, err := reference.Referrers(ctx, key)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot wake the referrers", "target", key)
		}
		for _, referrer := range referrers {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(referrer)})
		}
	}
	return requests
}
