package controller

import (
	"context"
	"errors"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/internal/teleport/resources"
	teleportv1 "github.com/quintet-ops/quintet/pkg/apis/teleport/v1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// object is a TeleportResource, GitHub or Role.
type object interface {
	lifecycle.Object
	GetStatus() *teleportv1.Status
}

// objectKind lets a reconcile look at objects of any of the kinds.
type objectKind struct {
	empty object
	// holders returns the marks of the objects that have registered a resource.
	holders func(context.Context, resources.Ref) ([]string, error)
}

// blockedKey indexes the objects that wait for some other object.
var blockedKey = client.ObjectKey{Name: "blocked"}

// newController returns the control loop of a kind whose spec drafts turns into documents.
func newController[S any, T interface {
	*S
	object
}](ctx context.Context, r *registrar, name string, drafts func(T) ([]resources.Draft, error)) (operator.Controller, error) {
	secrets, secretsErr := lifecycle.NewReference(ctx, r.env, "secrets", func(obj T) []client.ObjectKey {
		// An invalid spec names no Secret that could correct it.
		drafted, _ := drafts(obj)
		refs, _ := resources.SecretRefs(drafted)
		var keys []client.ObjectKey
		for _, ref := range refs {
			keys = append(keys, lifecycle.KeysInNamespace(obj, ref.Name)...)
		}
		return keys
	})
	registered, registeredErr := lifecycle.NewReference(ctx, r.env, "registered", registeredKeys[T])
	blocked, blockedErr := lifecycle.NewReference(ctx, r.env, "blocked", blockedKeys[T])
	r.kinds[name] = objectKind{empty: T(new(S)), holders: func(ctx context.Context, id resources.Ref) (marks []string, err error) {
		holders, err := registered.Referrers(ctx, indexKey(id))
		for _, holder := range holders {
			marks = append(marks, r.mark(name, client.ObjectKeyFromObject(holder)))
		}
		return marks, err
	}}

	begin := func(rec *lifecycle.Reconciliation[T]) *job {
		return r.begin(rec, rec.Object, name, func() ([]resources.Draft, error) { return drafts(rec.Object) })
	}
	reconciler := &lifecycle.Reconciler[T]{
		Env:       r.env,
		Finalizer: teleportv1.Finalizer,
		Record:    newRecord[T](),
		Converge: func(ctx context.Context, rec *lifecycle.Reconciliation[T]) (lifecycle.Outcome, error) {
			defer r.admit(rec.Object)()
			j := begin(rec)
			defer j.end()
			return j.converge(ctx)
		},
		Finalize: func(ctx context.Context, rec *lifecycle.Reconciliation[T]) error {
			defer r.admit(rec.Object)()
			j := begin(rec)
			defer j.end()
			return j.finalize(ctx)
		},
		Mirror: func(obj T, outcome lifecycle.Outcome) { r.mirror(obj.GetStatus(), outcome) },
		Forget: func(key client.ObjectKey) { r.ledger.forgetOwner(r.mark(name, key)) },
	}
	return reconciler.Controller(func(_ manager.Manager, b *builder.Builder) error {
		b.WatchesMetadata(&corev1.Secret{}, secrets.Wake())
		for _, kind := range r.kinds {
			b.Watches(kind.empty, wakeBlocked(blocked), builder.WithPredicates(mayUnblock))
		}
		return nil
	}), errors.Join(secretsErr, registeredErr, blockedErr)
}

func indexKey(id resources.Ref) client.ObjectKey {
	return client.ObjectKey{Namespace: id.Kind, Name: path.Join(id.SubKind, id.Name)}
}

func registeredKeys[T object](obj T) (keys []client.ObjectKey) {
	for _, entry := range obj.GetStatus().Resources {
		if entry.ObservedHash != "" {
			keys = append(keys, indexKey(idOf(entry)))
		}
	}
	return keys
}

func blockedKeys[T object](obj T) []client.ObjectKey {
	if reason := lifecycle.ReadyCondition(obj).Reason; reason == teleportv1.ReasonConflict || reason == teleportv1.ReasonRoleMissing {
		return []client.ObjectKey{blockedKey}
	}
	return nil
}

func wakeBlocked[T object](blocked *lifecycle.Reference[T]) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return blocked.Requests(ctx, blockedKey)
	})
}

// mayUnblock passes the changes after which a name may be free or a role may exist. A change of reason is one,
// so that an object looks again at what happened while its own status was on the way.
var mayUnblock = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(object), e.ObjectNew.(object)
		return lifecycle.ReadyCondition(before).Reason != lifecycle.ReadyCondition(after).Reason ||
			!slices.EqualFunc(before.GetStatus().Resources, after.GetStatus().Resources, func(a, b teleportv1.Resource) bool {
				return idOf(a) == idOf(b) && a.ObservedHash == b.ObservedHash
			})
	},
}

// mirror fills the status fields of teleport-plus.
func (r *registrar) mirror(status *teleportv1.Status, outcome lifecycle.Outcome) {
	condition, reason := teleportv1.ConditionFailed, outcome.Message
	switch outcome.State {
	case lifecycle.StatePaused:
		return
	case lifecycle.StateReady:
		condition, reason = teleportv1.ConditionRegistered, ""
	}
	if status.Condition != condition || status.LastTransitionTime == nil {
		status.LastTransitionTime = new(metav1.NewTime(r.env.Clock.Now()))
	}
	status.Condition, status.Reason = condition, reason
}
