package apply

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// Reasons are an API's own status reasons for a child that cannot be written. An empty one means Failed.
type Reasons struct {
	// Foreign is for a name that someone else's object has, Invalid for content that the API server refuses, and
	// Terminating for a child that is being deleted.
	Foreign, Invalid, Terminating string
	// Failed is for everything else; by default ReconcileFailed.
	Failed string
}

// Ensure is Apply for a controller: the reconciled resource owns the child, a repair is reported as an Event,
// and an error has its state and reason.
func (a *Applier) Ensure(ctx context.Context, rec lifecycle.Scope, child client.Object, reasons Reasons, options ...Option) (Action, error) {
	owner := rec.Resource()
	if settingsOf(options).withoutOwner {
		owner = nil
	}
	action, err := a.Apply(ctx, owner, child, options...)
	if err != nil {
		return "", reasons.Classify(rec, err)
	}
	if action == Repaired {
		ref, err := a.RefOf(child)
		rec.Repaired("Restored %s, which had been changed or deleted", ref)
		return action, err
	}
	return action, nil
}

// Classify gives the error of a write to a child its state and reason. Someone else's object and invalid content
// stall, a deletion under way is waited for, and the rest is retried. The cause stays visible to errors.Is and As.
func (r Reasons) Classify(rec lifecycle.Scope, err error) error {
	failed := cmp.Or(r.Failed, lifecycle.ReasonReconcileFailed)
	switch {
	case err == nil || lifecycle.HasReason(err) || lifecycle.IsInterrupted(err):
		return err
	case IsForeign(err):
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return lifecycle.Stalled(cmp.Or(r.Foreign, failed), "%w", err)
	case apierrors.IsInvalid(err):
		// An admission policy answers so too, and may change.
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return lifecycle.Stalled(cmp.Or(r.Invalid, failed), "%w", err)
	case errors.Is(err, ErrTerminating):
		return lifecycle.Waiting(cmp.Or(r.Terminating, failed), "%w, and is created again once it is gone", err)
	}
	return lifecycle.Transient(failed, "%w", err)
}
