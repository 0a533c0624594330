package apply

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// instanceLabel is the label by which an Argo CD Application of the same name claims an object, and prunes it.
const instanceLabel = "app.kubernetes.io/instance"

var pruningMarks = map[string]string{
	"argocd.argoproj.io/sync-options":    "Prune=false,Delete=false",
	"argocd.argoproj.io/compare-options": "IgnoreExtraneous",
	"kustomize.toolkit.fluxcd.io/prune":  "disabled",
}

// ProtectData changes, in memory, an object that holds users' data so that no tool deletes it by itself: it loses
// its references to owners of the given kinds and Argo CD's tracking label, and gets the marks against pruning.
func ProtectData(obj metav1.Object, ownerKinds ...string) {
	delete(obj.GetLabels(), instanceLabel)
	// A value that the user has set stays.
	obj.SetAnnotations(labels.Merge(pruningMarks, obj.GetAnnotations()))
	obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return slices.Contains(ownerKinds, owner.Kind)
	}))
}

// ProtectPVC applies ProtectData to a stored PVC, and updates pvc. It sends no request if nothing is missing.
func ProtectPVC(ctx context.Context, c client.Client, pvc *corev1.PersistentVolumeClaim, ownerKinds ...string) error {
	before := pvc.DeepCopy()
	if ProtectData(pvc, ownerKinds...); pvc.DeletionTimestamp != nil || equality.Semantic.DeepEqual(before, pvc) {
		return nil
	}
	if err := c.Patch(ctx, pvc, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("protect PVC %s from pruning: %w", pvc.Name, err)
	}
	return nil
}

// NeedsGrowth tells whether the PVC requests less than size and can be resized now. One that is larger, as after
// an autoscaler, needs nothing, and only a bound one can grow.
func NeedsGrowth(pvc *corev1.PersistentVolumeClaim, size resource.Quantity) bool {
	return pvc.Status.Phase == corev1.ClaimBound && pvc.Spec.Resources.Requests.Storage().Cmp(size) < 0
}

// GrowPVC raises the PVC's request to size if it needs that, and leaves pvc as it was. A refusal stalls with the
// reason. With client.DryRunAll it only finds out whether there would be one.
func GrowPVC(ctx context.Context, c client.Client, rec lifecycle.Scope, pvc *corev1.PersistentVolumeClaim, size resource.Quantity, reason string, options ...client.PatchOption) error {
	if !NeedsGrowth(pvc, size) {
		return nil
	}
	if err := rec.Confirm(ctx); err != nil {
		return err
	}
	grown := pvc.DeepCopy()
	grown.Spec.Resources.Requests[corev1.ResourceStorage] = size
	switch err := c.Patch(ctx, grown, client.MergeFromWithOptions(pvc, client.MergeFromWithOptimisticLock{}), options...); {
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return lifecycle.Stalled(reason, "PVC %s cannot grow to %s; allow expansion in its storage class, or set the size back to %s: %w",
			pvc.Name, &size, pvc.Spec.Resources.Requests.Storage(), err)
	case err != nil:
		return lifecycle.Transient(reason, "Cannot grow PVC %s: %w", pvc.Name, err)
	}
	return nil
}
