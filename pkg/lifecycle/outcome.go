package lifecycle

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Condition types that every kind shares.
const (
	ConditionReady = "Ready"
	// ConditionStalled is present only while a person must act. GitOps tools read it as failure.
	ConditionStalled = "Stalled"
)

// Reasons that every kind shares.
const (
	ReasonPaused          = "Paused"
	ReasonReconcileFailed = "ReconcileFailed"
	ReasonDriftRepaired   = "DriftRepaired"
	ReasonUndecodable     = "Undecodable"
	ReasonOrphaned        = "Orphaned"
)

// An Event's note may hold 1,024 bytes; a condition's message 32 KiB, which nobody reads.
const (
	maxNoteBytes    = 1024
	maxMessageBytes = 4096
)

// State classifies the end of a reconcile.
type State string

// The states of a resource.
const (
	StateReady State = "ready"
	// StateWaiting is expected to end by itself, and a watch will tell.
	StateWaiting State = "waiting"
	// StateStalled needs a person, whose remedy a watch will see.
	StateStalled State = "stalled"
	// StateFailing is retried with capped backoff.
	StateFailing State = "failing"
	StatePaused  State = "paused"
)

// Outcome is the end of a reconcile, as status reports it.
type Outcome struct {
	State   State
	Reason  string
	Message string
}

// Ready is the outcome of a resource that works now.
func Ready(reason, format string, args ...any) Outcome {
	return Outcome{State: StateReady, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Status is the value of the Ready condition.
func (o Outcome) Status() metav1.ConditionStatus {
	switch o.State {
	case StateReady:
		return metav1.ConditionTrue
	case StatePaused:
		return metav1.ConditionUnknown
	default:
		return metav1.ConditionFalse
	}
}

// ReadyCondition returns the zero condition for an object that has had no outcome yet.
func ReadyCondition(obj Object) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(*obj.StatusConditions(), ConditionReady), metav1.Condition{})
}

// SetCondition sets one of a kind's own conditions, for the present generation.
func SetCondition(obj Object, conditionType string, holds bool, reason, message string) {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message, ObservedGeneration: obj.GetGeneration()}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(obj.StatusConditions(), condition)
}

// IsReady tells whether the object's present spec works and it is not being deleted.
func IsReady(obj Object) bool {
	ready := ReadyCondition(obj)
	return ready.Status == metav1.ConditionTrue &&
		ready.ObservedGeneration == obj.GetGeneration() && obj.GetDeletionTimestamp() == nil
}

func setConditions(obj Object, outcome Outcome) {
	obj.SetObservedGeneration(obj.GetGeneration())
	condition := metav1.Condition{
		Type: ConditionReady, Status: outcome.Status(), Reason: outcome.Reason, Message: outcome.Message,
		ObservedGeneration: obj.GetGeneration(),
	}
	meta.SetStatusCondition(obj.StatusConditions(), condition)
	if outcome.State != StateStalled {
		meta.RemoveStatusCondition(obj.StatusConditions(), ConditionStalled)
		return
	}
	condition.Type, condition.Status = ConditionStalled, metav1.ConditionTrue
	meta.SetStatusCondition(obj.StatusConditions(), condition)
}

// shorten also drops invalid UTF-8, which would come back changed from the API server and never compare equal.
func shorten(text string, limit int) string {
	const ellipsis = "..."
	if len(text) > limit {
		text = text[:limit-len(ellipsis)] + ellipsis
	}
	return strings.ToValidUTF8(text, "")
}
