package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quintet-ops/quintet/pkg/operator"
)

// Reconciliation is one reconcile of one object. Steps change Object in memory, and what differs is stored when
// the reconcile ends. Every write carries the resource version that was read.
type Reconciliation[T Object] struct {
	Object T

	env              operator.Env
	finalizer        string
	legacyFinalizers []string
	record           Recorder[T]
	staleness        *staleness

	stored  T
	start   time.Time
	requeue time.Duration
}

// Scope is the part of a Reconciliation that does not depend on the kind.
type Scope interface {
	// Resource returns the object that is reconciled.
	Resource() client.Object
	AddFinalizer()
	RemoveFinalizer()
	HasChanges() bool
	Commit(context.Context) error
	Persist(context.Context) error
	Confirm(context.Context) error
	RequeueAfter(time.Duration)
	Event(reason, format string, args ...any)
	Warn(reason, format string, args ...any)
	Repaired(format string, args ...any)
}

// Resource implements Scope.
func (r *Reconciliation[T]) Resource() client.Object { return r.Object }

// AddFinalizer adds the finalizer in memory. Commit it before the first effect that Finalize would have to undo.
// An object with a Record gets it without this call.
func (r *Reconciliation[T]) AddFinalizer() {
	if r.Object.GetDeletionTimestamp() == nil && r.finalizer != "" {
		controllerutil.AddFinalizer(r.Object, r.finalizer)
	}
}

// RemoveFinalizer removes our finalizer and the legacy operator's, in memory.
func (r *Reconciliation[T]) RemoveFinalizer() {
	r.Object.SetFinalizers(slices.DeleteFunc(r.Object.GetFinalizers(), r.ownsFinalizer))
}

func (r *Reconciliation[T]) ownsFinalizer(name string) bool {
	return name == r.finalizer || slices.Contains(r.legacyFinalizers, name)
}

// Commit is the call to make before an effect. It stores the changes made so far or, if there are none, asks the
// API server whether the object is current. Either way, nil means that the intent is stored and is not outdated.
func (r *Reconciliation[T]) Commit(ctx context.Context) error {
	if r.HasChanges() {
		return r.Persist(ctx)
	}
	return r.Confirm(ctx)
}

// HasChanges tells whether Persist would write.
func (r *Reconciliation[T]) HasChanges() bool {
	return r.syncRecord() != nil || r.metadataChanged() || r.statusChanged()
}

// Persist stores the changes made so far to finalizers, annotations, labels and status. It sends no request if
// there are none, so it proves nothing about the cache: use it after an effect, and Commit before one.
func (r *Reconciliation[T]) Persist(ctx context.Context) error {
	if err := r.persistMetadata(ctx); err != nil || !r.statusChanged() {
		return err
	}
	return r.persistStatus(ctx)
}

// persistAll is the last write of a reconcile, which includes the record's copy in status.
func (r *Reconciliation[T]) persistAll(ctx context.Context) error {
	if err := r.persistMetadata(ctx); err != nil || equality.Semantic.DeepEqual(r.stored, r.Object) {
		return err
	}
	return r.persistStatus(ctx)
}

// statusChanged ignores a change of the record alone. The annotation stores that, and status gets it with its
// next write, which saves one.
func (r *Reconciliation[T]) statusChanged() bool {
	stored := r.stored
	if r.record != nil {
		stored = clone(stored)
		r.record.copyStatus(r.Object, stored)
	}
	return !equality.Semantic.DeepEqual(stored, r.Object)
}

func (r *Reconciliation[T]) persistStatus(ctx context.Context) error {
	// An update, not a patch: a patch leaves out required fields that hold their zero value.
	sent := clone(r.Object)
	if err := r.env.Client.Status().Update(ctx, sent); err != nil {
		return staleIfChanged(fmt.Errorf("write status: %w", err))
	}
	r.setVersion(sent.GetResourceVersion())
	r.stored = clone(r.Object)
	return nil
}

// syncRecord gives an object with a record its annotation and its finalizer.
func (r *Reconciliation[T]) syncRecord() error {
	if r.record == nil {
		return nil
	}
	if r.record.needsFinalizer(r.Object) {
		r.AddFinalizer()
	}
	return r.record.annotate(r.Object)
}

func (r *Reconciliation[T]) metadataChanged() bool {
	return !slices.Equal(r.stored.GetFinalizers(), r.Object.GetFinalizers()) ||
		!maps.Equal(r.stored.GetAnnotations(), r.Object.GetAnnotations()) ||
		!maps.Equal(r.stored.GetLabels(), r.Object.GetLabels())
}

func (r *Reconciliation[T]) persistMetadata(ctx context.Context) error {
	if err := r.syncRecord(); err != nil || !r.metadataChanged() {
		return err
	}
	before, err := r.emptyMetadata()
	if err != nil {
		return err
	}
	before.ObjectMeta = metav1.ObjectMeta{Namespace: r.stored.GetNamespace(), Name: r.stored.GetName(), ResourceVersion: r.stored.GetResourceVersion()}
	copyMetadata(r.stored, before)
	sent := before.DeepCopy()
	copyMetadata(r.Object, sent)
	if err := r.env.Client.Patch(ctx, sent, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return staleIfChanged(fmt.Errorf("write metadata: %w", err))
	}
	r.setVersion(sent.ResourceVersion)
	r.stored.SetResourceVersion(sent.ResourceVersion)
	copyMetadata(r.Object, r.stored)
	return nil
}

// emptyMetadata returns an object of this kind for a request that the API server answers without spec and status.
func (r *Reconciliation[T]) emptyMetadata() (*metav1.PartialObjectMetadata, error) {
	kind, err := apiutil.GVKForObject(r.Object, r.env.Client.Scheme())
	partial := &metav1.PartialObjectMetadata{}
	partial.SetGroupVersionKind(kind)
	return partial, err
}

// copyMetadata copies the part that a reconcile may change.
func copyMetadata(from, to metav1.Object) {
	to.SetFinalizers(slices.Clone(from.GetFinalizers()))
	to.SetAnnotations(maps.Clone(from.GetAnnotations()))
	to.SetLabels(maps.Clone(from.GetLabels()))
}

// setVersion notes the resource version that a write returned.
func (r *Reconciliation[T]) setVersion(version string) {
	if before := r.Object.GetResourceVersion(); before != version {
		r.staleness.markReplaced(client.ObjectKeyFromObject(r.Object), before)
	}
	r.Object.SetResourceVersion(version)
}

// Confirm returns ErrStale unless the API server holds the version that this reconcile sees. It is Commit for an
// effect that needs no stored intent, and never writes.
func (r *Reconciliation[T]) Confirm(ctx context.Context) error {
	live, err := r.emptyMetadata()
	if err != nil {
		return err
	}
	if err := r.env.Live.Get(ctx, client.ObjectKeyFromObject(r.Object), live); err != nil {
		return staleIfChanged(fmt.Errorf("read %s %s: %w", kindOf(r.Object), r.Object.GetName(), err))
	}
	if live.UID != r.Object.GetUID() || live.ResourceVersion != r.Object.GetResourceVersion() {
		return ErrStale
	}
	return nil
}

// UnwatchedRetry is the delay before looking again for a remedy that no watch shows.
const UnwatchedRetry = 30 * time.Second

// RequeueAfter asks for another reconcile. The shortest request wins; a transient error's backoff replaces it.
func (r *Reconciliation[T]) RequeueAfter(delay time.Duration) {
	delay = max(delay, time.Millisecond)
	if r.requeue == 0 || delay < r.requeue {
		r.requeue = delay
	}
}

// Event records a Normal Event. Emit it on a transition, not on every reconcile.
func (r *Reconciliation[T]) Event(reason, format string, args ...any) {
	r.emit(corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...))
}

// Warn records a Warning Event. Emit it on a transition, not on every reconcile.
func (r *Reconciliation[T]) Warn(reason, format string, args ...any) {
	r.emit(corev1.EventTypeWarning, reason, fmt.Sprintf(format, args...))
}

// Repaired reports drift that this reconcile has reverted.
func (r *Reconciliation[T]) Repaired(format string, args ...any) {
	driftRepairs.WithLabelValues(kindOf(r.Object)).Inc()
	r.Warn(ReasonDriftRepaired, format, args...)
}

func (r *Reconciliation[T]) emit(eventType, reason, note string) {
	r.env.Events.Eventf(clone(r.Object), nil, eventType, reason, "Reconcile", "%s", shorten(note, maxNoteBytes))
}

func staleIfChanged(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	return err
}

func clone[T Object](obj T) T {
	return obj.DeepCopyObject().(T)
}
