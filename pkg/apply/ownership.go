package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// Option changes how a child is applied or deleted.
type Option func(*settings)

type settings struct {
	adopt        func(metav1.Object) bool
	withoutForce bool
	withoutOwner bool
	unreferenced bool
	assumeAbsent bool
	basis        *string
	confirm      func(context.Context) error
}

// AdoptIf also counts as ours an existing object that has no controller and that accept approves.
func AdoptIf(accept func(live metav1.Object) bool) Option {
	return func(s *settings) { s.adopt = accept }
}

// WithoutOwner has Ensure set no owner reference: for a child that holds data, or lies in another namespace.
func WithoutOwner() Option {
	return func(s *settings) { s.withoutOwner = true }
}

// WithoutOwnerReference is for a child that has an owner, but that the garbage collector must never delete, such as
// a generated password: a restore can leave a reference pointing at a UID that is gone. Its labels alone say whose
// it is (see WithAdoption), and the owner's finalizer must delete it, with this option too.
func WithoutOwnerReference() Option {
	return func(s *settings) { s.unreferenced = true }
}

// WithoutForce fails on a field that another manager holds, where the default takes it.
func WithoutForce() Option {
	return func(s *settings) { s.withoutForce = true }
}

// AssumeAbsent creates the child without reading it first, for an owner that has had no children yet. If the child
// exists after all, the result is a conflict and nothing changes.
func AssumeAbsent() Option {
	return func(s *settings) { s.assumeAbsent = true }
}

// ConfirmedBy replaces the check before each write that the owner is current, for a caller that checks once for many.
func ConfirmedBy(confirm func(context.Context) error) Option {
	return func(s *settings) { s.confirm = confirm }
}

// BasedOn is for a child whose content comes from its own stored version, such as a generated password. If that
// version is no longer the stored one, Apply returns lifecycle.ErrStale, so that it undoes no edit or deletion.
// The empty version stands for a child that was absent.
func BasedOn(resourceVersion string) Option {
	return func(s *settings) { s.basis = &resourceVersion }
}

func (s settings) outdatedBy(live *unstructured.Unstructured) bool {
	var stored string
	if live != nil {
		stored = live.GetResourceVersion()
	}
	return s.basis != nil && *s.basis != stored
}

func settingsOf(options []Option) settings {
	var s settings
	for _, option := range options {
		option(&s)
	}
	return s
}

// ForeignError is returned for an object of the child's name that is not ours.
type ForeignError struct {
	// Controller is nil if the object has none.
	Controller *metav1.OwnerReference
}

func (e *ForeignError) Error() string {
	holder := "someone else"
	if e.Controller != nil {
		holder = e.Controller.Kind + " " + e.Controller.Name
	}
	return "exists and belongs to " + holder + "; use another name, or have its owner give this one up"
}

// IsForeign tells whether err is about an object that is not ours.
func IsForeign(err error) bool {
	_, foreign := errors.AsType[*ForeignError](err)
	return foreign
}

// owns accepts a child of any owner of this kind and name, since a restore or a recreation changes the UID.
func (a *Applier) owns(owner client.Object, live *unstructured.Unstructured, s settings) bool {
	controller := metav1.GetControllerOf(live)
	if controller == nil {
		return a.manages(live) && !s.unreferenced || a.isChild != nil && a.isChild(owner, live) || s.adopt != nil && s.adopt(live)
	}
	if owner == nil {
		return false
	}
	kind, err := apiutil.GVKForObject(owner, a.env.Client.Scheme())
	return err == nil && controller.Name == owner.GetName() &&
		schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind() == kind.GroupKind()
}

func (a *Applier) manages(live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == a.manager
	})
}

// takeOver makes the fields of a legacy operator or a restore tool ours, and points the child at the present
// owner. It updates live.
func (a *Applier) takeOver(ctx context.Context, owner client.Object, live *unstructured.Unstructured, s settings) error {
	if !a.owns(owner, live, s) {
		return &ForeignError{Controller: metav1.GetControllerOf(live)}
	}
	before := live.DeepCopy()
	restored := !a.manages(live) && a.isChild != nil && a.isChild(owner, live)
	restorers, err := splitRestoredSpec(live, func(manager string) bool {
		return (restored || manager == beforeFirstApply) && !slices.Contains(a.legacyManagers, manager)
	})
	if err == nil {
		err = csaupgrade.UpgradeManagedFields(live, sets.New(a.legacyManagers...).Insert(restorers...), a.manager)
	}
	if err != nil {
		return fmt.Errorf("take over the fields of earlier managers: %w", err)
	}
	if controller := metav1.GetControllerOf(live); controller != nil && s.unreferenced {
		live.SetOwnerReferences(slices.DeleteFunc(live.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == controller.UID }))
	} else if controller != nil && controller.UID != owner.GetUID() {
		references := live.GetOwnerReferences()
		references[slices.IndexFunc(references, func(r metav1.OwnerReference) bool { return r.UID == controller.UID })].UID = owner.GetUID()
		live.SetOwnerReferences(references)
	}
	if equality.Semantic.DeepEqual(before, live) {
		return nil
	}
	if err := a.confirm(ctx, owner, s); err != nil {
		return err
	}
	return a.env.Client.Patch(ctx, live, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// confirm keeps a stale view from restoring an old spec, or from tying a child to an owner that is gone,
// which would have the garbage collector delete it.
func (a *Applier) confirm(ctx context.Context, owner client.Object, s settings) error {
	if s.confirm != nil {
		return s.confirm(ctx)
	}
	if owner == nil {
		return nil
	}
	kind, err := apiutil.GVKForObject(owner, a.env.Client.Scheme())
	if err != nil {
		return err
	}
	live := MetadataOf(kind)
	err = a.env.Live.Get(ctx, client.ObjectKeyFromObject(owner), live)
	if apierrors.IsNotFound(err) || err == nil && (live.UID != owner.GetUID() || live.Generation != owner.GetGeneration()) {
		return lifecycle.ErrStale
	}
	return err
}
