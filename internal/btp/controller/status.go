package controller

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// Reasons of Events that are no reasons of the Ready condition.
const (
	eventSettingsIgnored    = "SettingsIgnored"
	eventCertificatesIssued = "CertificatesIssued"
	eventInstancesAffected  = "InstancesAffected"
	eventOperandAdopted     = "OperandAdopted"
	eventModuleOrphaned     = "ModuleOrphaned"
)

func stateOf(reason string) v1alpha1.State {
	switch reason {
	case v1alpha1.ReasonReconcileSucceeded:
		return v1alpha1.StateReady
	case v1alpha1.ReasonInitialized, v1alpha1.ReasonUpdated, v1alpha1.ReasonProcessing,
		v1alpha1.ReasonClusterIDChanged, v1alpha1.ReasonCredentialsNamespaceChanged:
		return v1alpha1.StateProcessing
	case v1alpha1.ReasonMissingSecret, v1alpha1.ReasonWrongNamespaceOrName, v1alpha1.ReasonOlderCRExists,
		v1alpha1.ReasonNotCleaned, v1alpha1.ReasonOtherOperandExists, v1alpha1.ReasonChangeHeld, lifecycle.ReasonPaused:
		return v1alpha1.StateWarning
	case v1alpha1.ReasonHardDeleting, v1alpha1.ReasonSoftDeleting:
		return v1alpha1.StateDeleting
	}
	return v1alpha1.StateError
}

func (r *reconciler) mirror(resource *v1alpha1.BtpOperator, outcome lifecycle.Outcome) {
	resource.Status.State = stateOf(outcome.Reason)
	r.gauges.observe(resource)
}

// progressReason says why a rollout is under way.
func (w *work) progressReason() string {
	switch last := lifecycle.ReadyCondition(w.resource).Reason; {
	case w.inventory.Change != nil:
		return w.inventory.Change.Reason
	case last == "":
		return v1alpha1.ReasonInitialized
	case stoodBy(w.resource):
		return v1alpha1.ReasonProcessing
	case stateOf(last) == v1alpha1.StateProcessing:
		return last
	}
	return v1alpha1.ReasonUpdated
}

// failureReason tells a failed installation from the failure of a module that has been ready.
func (w *work) failureReason() string {
	last := lifecycle.ReadyCondition(w.resource).Reason
	if w.resource.Status.ChartVersion != "" || last == v1alpha1.ReasonReconcileSucceeded || last == v1alpha1.ReasonReconcileFailed {
		return v1alpha1.ReasonReconcileFailed
	}
	return v1alpha1.ReasonProvisioningFailed
}

// explained gives a reason to an error of installing that has none. An invalid object will not be fixed by retrying.
func (w *work) explained(err error) error {
	if apierrors.IsInvalid(err) {
		return lifecycle.Stalled(w.failureReason(), "%w", err)
	}
	return withReason(w.failureReason(), err)
}

// withReason makes an error that has no reason yet a transient one.
func withReason(reason string, err error) error {
	if err == nil || lifecycle.HasReason(err) {
		return err
	}
	return lifecycle.Transient(reason, "%w", err)
}
