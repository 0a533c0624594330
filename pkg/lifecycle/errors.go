package lifecycle

import (
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Error is a failure with a reason for status. It may be wrapped, or joined with others.
type Error struct {
	State  State
	Reason string
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Waiting reports an expected delay. It is not retried: a watch or Reconciliation.RequeueAfter must cover it.
func Waiting(reason, format string, args ...any) error {
	return &Error{State: StateWaiting, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// Stalled reports what a person must fix. It is not retried: a watch or Reconciliation.RequeueAfter must cover it.
func Stalled(reason, format string, args ...any) error {
	return &Error{State: StateStalled, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// Transient reports a failure that is retried with backoff, as is any error without a reason.
func Transient(reason, format string, args ...any) error {
	return &Error{State: StateFailing, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// HasReason tells whether err is, or holds, an error from Waiting, Stalled or Transient.
func HasReason(err error) bool {
	_, found := errors.AsType[*Error](err)
	return found
}

// OutcomeOf classifies a non-nil error. Joined errors take the state and reason of the gravest one:
// paused, then stalled, then failing, then waiting.
func OutcomeOf(err error) Outcome {
	gravest := &Error{}
	for _, part := range classify(err) {
		if severity[part.State] > severity[gravest.State] {
			gravest = part
		}
	}
	return Outcome{State: gravest.State, Reason: gravest.Reason, Message: err.Error()}
}

var severity = map[State]int{StateWaiting: 1, StateFailing: 2, StateStalled: 3, StatePaused: 4}

// NeedsRetry tells whether err, or any error joined into it, is transient.
func NeedsRetry(err error) bool {
	for _, part := range classify(err) {
		if part.State == StateFailing {
			return true
		}
	}
	return false
}

// classify returns the outermost Error of each joined error, or a transient one where there is none.
func classify(err error) (parts []*Error) {
	if err == nil {
		return nil
	}
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		switch typed := inner.(type) { //nolint:errorlint // This walks the tree, which errors.As would flatten.
		case *Error:
			return []*Error{typed}
		case interface{ Unwrap() []error }:
			for _, joined := range typed.Unwrap() {
				parts = append(parts, classify(joined)...)
			}
			return parts
		}
	}
	return []*Error{{State: StateFailing, Reason: ReasonReconcileFailed, Err: err}}
}

// ErrStale ends a reconcile that has read an outdated object from the cache. It is retried with backoff, and
// status mentions it only if it lasts. A 409 Conflict from the API server counts as the same.
var ErrStale = errors.New("the cached object is out of date")

// RetryError ends a reconcile without touching status, and starts another after a delay.
type RetryError struct {
	After time.Duration
}

func (e *RetryError) Error() string { return fmt.Sprintf("reconciling again in %s", e.After) }

// ErrReconcileAgain ends a reconcile whose own write has outdated what it read.
var ErrReconcileAgain error = &RetryError{After: firstStaleRetry}

// OutsideLags ends a reconcile because an outside system does not show a write yet. The caller must bound how
// long it goes on returning this, since status says nothing meanwhile.
func OutsideLags(retryAfter time.Duration) error { return &RetryError{After: retryAfter} }

// IsInterrupted tells whether err ends the reconcile without an outcome: ErrStale, a conflict or a RetryError.
// Return such an error at once, instead of reporting it in a condition.
func IsInterrupted(err error) bool {
	_, retry := errors.AsType[*RetryError](err)
	return retry || isStale(err)
}

// isStale leaves out the conflicts of an apply without force, which last and must be reported.
func isStale(err error) bool {
	return errors.Is(err, ErrStale) ||
		apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}
