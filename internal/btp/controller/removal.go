package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// The operand's marks on Secrets.
const (
	operandFinalizer = "services.cloud.sap.com/sap-btp-finalizer"
	parametersLabel  = "services.cloud.sap.com/watch-secret"
	operandLabel     = "services.cloud.sap.com/managed-by-sap-btp-operator"
)

const (
	repairRetry     = 10 * time.Second
	removingMessage = "Removing the module"
)

// remove is a reconcile of the primary's deletion. It returns nil once the module is gone, or is to be left.
func (w *work) remove(ctx context.Context) error {
	status := &w.resource.Status
	status.Rollout = nil
	if !w.committed() {
		if w.resource.Spec.DeletionPolicy == v1alpha1.DeletionPolicyOrphan {
			w.rec.Event(eventModuleOrphaned, "The module keeps running, but is not repaired, nor are its certificates renewed, until another BtpOperator adopts it")
			return nil
		}
		if err := w.keepPrimary(ctx); err != nil {
			return err
		}
	}
	if status.Removal.SoftDeleteStartedAt != nil {
		if err := w.softDelete(ctx); err != nil {
			// API servers call a deleted webhook for a moment longer, which is no cause for the state Error.
			return withReason(v1alpha1.ReasonSoftDeleting, err)
		}
		return w.uninstall(ctx, v1alpha1.ReasonSoftDeleting)
	}
	found, err := w.findBlockers(ctx)
	if err != nil {
		return err
	}
	status.Blockers = found.summary()
	switch {
	case status.Blockers == nil && status.Removal.UninstallStartedAt == nil:
		return w.begin(&status.Removal.UninstallStartedAt, v1alpha1.ReasonHardDeleting, removingMessage)
	case status.Blockers == nil:
		return w.uninstall(ctx, v1alpha1.ReasonHardDeleting)
	case w.resource.ForcesDeletion():
		return w.hardDelete(ctx, found)
	}
	status.Removal.HardDeleteStartedAt = nil
	trouble, err := w.repair(ctx)
	if err != nil {
		return err
	}
	return lifecycle.Stalled(v1alpha1.ReasonNotCleaned, "The deletion waits for %s. Delete them, or label this resource %s=true to have them deleted%s",
		describeBlockers(status.Blockers), v1alpha1.ForceDeleteLabel, trouble)
}

// committed tells whether parts of the module may be gone for good.
func (w *work) committed() bool {
	removal := w.resource.Status.Removal
	return removal.SoftDeleteStartedAt != nil || removal.UninstallStartedAt != nil
}

// keepPrimary keeps a resource that is primary only for running the module from losing that rank halfway through removing it.
func (w *work) keepPrimary(ctx context.Context) error {
	if w.eligible(w.resource) {
		return nil
	}
	if err := w.storeInventory(ctx); !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return err
	}
	return nil
}

// begin ends the reconcile so that the start of a step is stored before the next reconcile takes it.
func (w *work) begin(step **metav1.Time, reason, message string) error {
	*step = w.env.Now()
	w.rec.RequeueAfter(0)
	return lifecycle.Waiting(reason, "%s", message)
}

// repair keeps the operand working, since it alone can deprovision. A failure does not hold up the deletion,
// and is returned as a clause for its message.
func (w *work) repair(ctx context.Context) (trouble string, err error) {
	if w.committed() {
		return "", nil
	}
	_, err = w.install(ctx)
	if err == nil || lifecycle.IsInterrupted(err) {
		return "", err
	}
	if lifecycle.OutcomeOf(err).State == lifecycle.StateFailing {
		w.rec.RequeueAfter(repairRetry)
	}
	return ". Meanwhile the module cannot be repaired: " + err.Error(), nil
}

// installed needs no chart, and for a module that btp-manager installed no inventory.
func (w *work) installed() []apply.Ref {
	return union(w.inventory.Objects, resources.Customary(w.namespace(), w.settings.DeploymentName))
}

// uninstall deletes the CRDs first. That stops new instances, and leaves the operand running for one that slipped in.
func (w *work) uninstall(ctx context.Context, reason string) error {
	installed := w.installed()
	crds := ofKinds(installed, resources.KindCRD)
	lingering, err := w.deleteAllBut(ctx, crds, nil)
	if err != nil {
		return err
	}
	if len(lingering) > 0 {
		return lifecycle.Waiting(reason, removingMessage)
	}
	credentials, err := w.operandSecrets(ctx, w.env.Live, "")
	if err != nil {
		return err
	}
	if lingering, err = w.deleteAllBut(ctx, union(credentials, installed), crds); err != nil {
		return err
	}
	if len(lingering) > 0 {
		return lifecycle.Waiting(reason, "%s: %s waits for its finalizers", removingMessage, located(lingering[0]))
	}
	if err := w.cleanUpAfterOperand(ctx); err != nil || !exists(w.inventory.stored) {
		return err
	}
	return w.deleteExactly(ctx, w.inventory.stored)
}

// cleanUpAfterOperand does nothing while a CRD is left: that one is someone else's, and so is its operand.
func (w *work) cleanUpAfterOperand(ctx context.Context) error {
	err := w.env.Live.Get(ctx, client.ObjectKey{Name: resources.InstanceCRD}, apply.MetadataOf(apiextensionsv1.SchemeGroupVersion.WithKind(resources.KindCRD)))
	if !apierrors.IsNotFound(err) {
		return err
	}
	return errors.Join(w.deleteClusterIDs(ctx), w.releaseParameters(ctx))
}

// deleteClusterIDs looks everywhere, because the Secret that names the credentials namespace may be gone.
func (w *work) deleteClusterIDs(ctx context.Context) error {
	secrets := metadataListOf(corev1.SchemeGroupVersion, "Secret")
	if err := w.env.Live.List(ctx, secrets, client.MatchingFields{metav1.ObjectNameField: resources.ClusterIDSecret}); err != nil {
		return fmt.Errorf("find Secret %s: %w", resources.ClusterIDSecret, err)
	}
	ours := append(ofKinds(w.inventory.Objects, "Secret"), resources.SecretRef(w.namespace(), resources.OperandSecret))
	for _, secret := range secrets.Items {
		if secret.Labels[operandLabel] != "true" && !slices.Contains(ours, resources.SecretRef(secret.Namespace, resources.OperandSecret)) {
			continue
		}
		delete(w.lastRead, resources.SecretRef(secret.Namespace, secret.Name))
		if err := w.deleteExactly(ctx, &secret); err != nil {
			return fmt.Errorf("delete Secret %s: %w", client.ObjectKeyFromObject(&secret), err)
		}
	}
	return nil
}

// releaseParameters takes the operand's finalizer off the Secrets that instances read parameters from.
func (w *work) releaseParameters(ctx context.Context) error {
	secrets := metadataListOf(corev1.SchemeGroupVersion, "Secret")
	if err := w.env.Live.List(ctx, secrets, client.MatchingLabels{parametersLabel: "true"}); err != nil {
		return fmt.Errorf("list the instances' parameter Secrets: %w", err)
	}
	for _, secret := range secrets.Items {
		released := secret.DeepCopy()
		if !controllerutil.RemoveFinalizer(released, operandFinalizer) {
			continue
		}
		err := w.env.Client.Patch(ctx, released, client.MergeFromWithOptions(&secret, client.MergeFromWithOptimisticLock{}))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("release Secret %s: %w", client.ObjectKeyFromObject(&secret), err)
		}
	}
	return nil
}
