// Package lifecycle runs one reconcile: pause, record, finalizer, and the way from an outcome to status, Events
// and the next reconcile. A controller supplies its domain's steps.
package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/pkg/decode"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// PausedAnnotation stops all work on a resource, its deletion included, when it is "true".
const PausedAnnotation = "quintet.dev/paused"

// Object is a resource with standard conditions.
type Object interface {
	client.Object
	StatusConditions() *[]metav1.Condition
	SetObservedGeneration(int64)
}

// Reconciler turns a domain's steps for the kind T, a pointer type, into a control loop.
type Reconciler[T Object] struct {
	Env operator.Env
	// Finalize and Orphan run only for an object that has Finalizer or one of LegacyFinalizers.
	Finalizer        string
	LegacyFinalizers []string
	// Record is kept in both status and an annotation, and an object that has one gets Finalizer. Optional.
	Record Recorder[T]
	// Converge applies the spec. It returns Ready, or an error from Waiting, Stalled or Transient.
	Converge func(context.Context, *Reconciliation[T]) (Outcome, error)
	// Finalize undoes Converge, on an object just confirmed to be current. Returning nil removes the finalizer.
	Finalize func(context.Context, *Reconciliation[T]) error
	// Orphan runs instead of Finalize after `--cascade=orphan` or the deletion of the CRD. It must delete no
	// data, account or outside resource. Optional.
	Orphan func(context.Context, *Reconciliation[T]) error
	// Mirror copies each outcome into the status fields of the legacy API. Optional.
	Mirror func(T, Outcome)
	// NotReadyOnPurpose exempts an object from the alert on resources that stay unready, such as one that waits
	// for its maintenance window. Optional.
	NotReadyOnPurpose func(T) bool
	// Forget releases what is kept in memory for an object that is gone. Optional.
	Forget func(client.ObjectKey)

	staleness staleness
	states    stateGauge
}

// Controller returns the control loop, with the further watches that watch adds.
func (r *Reconciler[T]) Controller(watch func(manager.Manager, *builder.Builder) error) operator.Controller {
	return operator.Controller{For: newObject[T](), Filter: IntentChanged(), Reconciler: r, Watch: watch}
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler[T]) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return reconcileObject(ctx, r.Env, &r.staleness, request.NamespacedName, r.forget, func(rec *Reconciliation[T]) error {
		rec.finalizer, rec.legacyFinalizers = r.Finalizer, r.LegacyFinalizers
		return r.run(ctx, rec)
	})
}

// run returns only the errors that call for a retry.
func (r *Reconciler[T]) run(ctx context.Context, rec *Reconciliation[T]) error {
	deleting := rec.Object.GetDeletionTimestamp() != nil
	if deleting && !slices.ContainsFunc(rec.Object.GetFinalizers(), rec.ownsFinalizer) {
		return nil
	}
	var outcome Outcome
	err := r.restoreRecord(ctx, rec)
	switch problem := decode.Problem(rec.Object); {
	case err != nil:
	case IsPaused(rec.Object):
		outcome = Outcome{StatePaused, ReasonPaused, "All work is paused, deletion included; remove the annotation " + PausedAnnotation + " to resume"}
	case deleting:
		if err = r.finalize(ctx, rec); err == nil {
			return nil
		}
	case problem != "":
		err = Stalled(ReasonUndecodable, "Nothing is changed until this is corrected: %s", problem)
	default:
		outcome, err = r.Converge(ctx, rec)
	}
	switch {
	case isStale(err) && r.staleness.lasts(client.ObjectKeyFromObject(rec.Object)):
		outcome = Outcome{StateFailing, ReasonReconcileFailed, fmt.Sprintf("Writes keep conflicting; look for another controller that changes the same objects: %v", err)}
	case IsInterrupted(err) || errors.Is(ctx.Err(), context.Canceled):
		return err
	case err != nil:
		outcome = OutcomeOf(err)
	}
	if reportErr := r.report(ctx, rec, outcome); reportErr != nil || NeedsRetry(err) || isStale(err) {
		return errors.Join(reportErr, err)
	}
	return nil
}

// restoreRecord stores the annotation and the finalizer at once if they were lost, because the rest of the
// reconcile may end early or take long.
func (r *Reconciler[T]) restoreRecord(ctx context.Context, rec *Reconciliation[T]) error {
	if r.Record == nil {
		return nil
	}
	if err := r.Record.restore(rec.Object); err != nil {
		return err
	}
	rec.record = r.Record
	return rec.persistMetadata(ctx)
}

func (r *Reconciler[T]) report(ctx context.Context, rec *Reconciliation[T], outcome Outcome) error {
	// A reconcile that ran out of time must still be able to say so.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()

	before := ReadyCondition(rec.stored)
	outcome.Message = shorten(outcome.Message, maxMessageBytes)
	setConditions(rec.Object, outcome)
	if r.Mirror != nil {
		r.Mirror(rec.Object, outcome)
	}
	if err := rec.persistAll(ctx); err != nil {
		return err
	}
	r.states.record(rec.Object, outcome.State, before.Status == metav1.ConditionTrue, rec.start)
	notReady.record(rec.Object, outcome.State != StateReady && outcome.State != StatePaused &&
		(r.NotReadyOnPurpose == nil || !r.NotReadyOnPurpose(rec.Object)))
	if before.Reason == outcome.Reason && before.Status == outcome.Status() {
		return nil
	}
	log.FromContext(ctx).Info("State changed", "state", outcome.State, "reason", outcome.Reason, "message", outcome.Message)
	// Waiting is expected, and a first success is plain from status; an Event for each would add a write per object.
	switch {
	case outcome.State == StateStalled || outcome.State == StateFailing:
		rec.Warn(outcome.Reason, "%s", outcome.Message)
	case outcome.State == StatePaused || outcome.State == StateReady && before.Reason != "":
		rec.Event(outcome.Reason, "%s", outcome.Message)
	}
	return nil
}

func (r *Reconciler[T]) forget(key client.ObjectKey) {
	kind := kindOf(newObject[T]())
	r.states.remove(kind, key)
	notReady.remove(kind, key)
	if r.Forget != nil {
		r.Forget(key)
	}
}

// CompareAge orders the older object first. Names settle a tie, since creation times are whole seconds.
func CompareAge(a, b metav1.Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// IsPaused tells whether the object carries the pause annotation.
func IsPaused(obj metav1.Object) bool {
	paused, _ := strconv.ParseBool(obj.GetAnnotations()[PausedAnnotation])
	return paused
}

func newObject[T client.Object]() T {
	return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
}

func kindOf(obj Object) string {
	return reflect.TypeOf(obj).Elem().Name()
}
