package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/mysql/api/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/mysql/resources"
)

// workload is what exists of an Instance's server; nil where nothing does.
type workload struct {
	set   *appsv1.StatefulSet
	pod   *corev1.Pod
	claim *corev1.PersistentVolumeClaim
	// olderClaim is looked for only while there is no StatefulSet.
	olderClaim *corev1.PersistentVolumeClaim
}

// gather reads live what may be the older operator's, since that lacks the label which the cache selects.
func (c instances) gather(ctx context.Context, instance *v1alpha1.Instance) (w workload, err error) {
	const reason = v1alpha1.ReasonStatefulSetInaccessible
	var setErr, claimErr error
	w.set, setErr = find[appsv1.StatefulSet](ctx, c.Live, instance.Namespace, instance.Name, reason)
	w.claim, claimErr = find[corev1.PersistentVolumeClaim](ctx, c.Live, instance.Namespace, resources.ClaimName(instance.Name), reason)
	if err := errors.Join(setErr, claimErr); err != nil {
		return w, err
	}
	if w.set == nil {
		w.olderClaim, err = find[corev1.PersistentVolumeClaim](ctx, c.Live, instance.Namespace, resources.OlderInitClaimName(instance.Name), reason)
		return w, err
	}
	w.pod, err = find[corev1.Pod](ctx, c.Client, instance.Namespace, resources.PodName(instance.Name), reason)
	if w.pod != nil && !metav1.IsControlledBy(w.pod, w.set) {
		w.pod = nil
	}
	return w, err
}

// checkOurs stops before anything is written beside a server or a volume that this operator did not make.
func (w workload) checkOurs(instance *v1alpha1.Instance) error {
	const suspended = "Taking it over is not implemented: it is left as it is, and its Databases, Users and Grants wait"
	if w.set != nil {
		ours := w.set.Labels[resources.InstanceLabel] != "" ||
			slices.ContainsFunc(w.set.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == name })
		owner := ptr.Deref(metav1.GetControllerOf(w.set), metav1.OwnerReference{})
		switch {
		case ours:
			return nil
		case owner.Kind == "Instance" && owner.Name == instance.Name || resources.HasOlderLayout(w.set):
			return lifecycle.Stalled(v1alpha1.ReasonTakeoverPending, "StatefulSet %s was made by the older operator. %s", w.set.Name, suspended)
		}
		return lifecycle.Stalled(v1alpha1.ReasonStatefulSetFailed, "StatefulSet %s exists and is someone else's; delete it or give the Instance another name", w.set.Name)
	}
	switch {
	case w.olderClaim != nil && w.claim != nil && w.claim.Labels[resources.InstanceLabel] == "":
		return lifecycle.Stalled(v1alpha1.ReasonTakeoverPending, "Claim %s was made by the older operator. %s", w.claim.Name, suspended)
	case w.claim == nil && instance.Spec.Restore != (v1alpha1.Restore{}):
		return lifecycle.Stalled(v1alpha1.ReasonNotImplemented, "Restoring is not implemented, and no empty server is started in its place; remove spec.restore to get one")
	}
	return nil
}

// image returns the MySQL image to run, and keeps status.image at the one that last did.
func (w workload) image(instance *v1alpha1.Instance, fallback string) string {
	statusLost := instance.Status.StatefulSet.Name == "" && instance.Spec.Image == ""
	if w.set != nil && (w.serving() && w.current() || statusLost) {
		instance.Status.Image = resources.MySQLImage(w.set)
	}
	return cmp.Or(instance.Spec.Image, instance.Status.Image, fallback)
}

func (c instances) ensureStatefulSet(ctx context.Context, pass *instancePass, w *workload, options []string) error {
	instance, images := pass.Object, c.images
	images.MySQL = w.image(instance, images.MySQL)
	set := resources.StatefulSet(instance, images, options, w.set)
	action, err := applyChild(ctx, c.shared, pass, set, v1alpha1.ReasonStatefulSetFailed)
	if err != nil {
		return err
	}
	switch action {
	case apply.Created:
		pass.Event(v1alpha1.ReasonStatefulSetCreated, "StatefulSet %s is created", set.Name)
	case apply.Updated:
		pass.Event(v1alpha1.ReasonStatefulSetUpdated, "StatefulSet %s is updated", set.Name)
	}
	if action != apply.Unchanged {
		w.set = set
	}
	if w.set == nil {
		return lifecycle.ErrStale // It was deleted, and only the cache still has it.
	}
	instance.Status.StatefulSet = referenceTo("apps/v1", "StatefulSet", w.set)
	return nil
}

// growStorage works on the claim, because a StatefulSet's claim templates cannot change.
func (c instances) growStorage(ctx context.Context, pass *instancePass, claim *corev1.PersistentVolumeClaim) (notes []string, err error) {
	if claim == nil {
		return nil, nil
	}
	storage, requested := pass.Object.Spec.Storage, claim.Spec.Resources.Requests.Storage()
	size, class := ptr.Deref(storage.Size, *requested), ptr.Deref(claim.Spec.StorageClassName, "")
	switch {
	case ptr.Deref(storage.StorageClassName, class) != class:
		return nil, lifecycle.Stalled(v1alpha1.ReasonStorageFailed, "Claim %s has the storage class %q, which cannot change; set spec.storage.storageClassName back", claim.Name, class)
	case size.Cmp(*requested) < 0:
		return nil, lifecycle.Stalled(v1alpha1.ReasonStorageFailed, "Claim %s has %s and cannot shrink; set spec.storage.size to at least that", claim.Name, requested)
	case size.Cmp(*requested) > 0 && claim.Status.Phase == corev1.ClaimBound:
		if err := pass.Confirm(ctx); err != nil {
			return nil, err
		}
		before := claim.DeepCopy()
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = size
		err := c.Client.Patch(ctx, claim, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
		if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
			pass.RequeueAfter(unwatchedRetry)
			return nil, lifecycle.Stalled(v1alpha1.ReasonStorageFailed, "Claim %s cannot grow to %s: %w", claim.Name, &size, err)
		}
		if err != nil {
			return nil, lifecycle.Transient(v1alpha1.ReasonStorageFailed, "Cannot grow claim %s: %w", claim.Name, err)
		}
	}
	if capacity := claim.Status.Capacity.Storage(); !capacity.IsZero() && capacity.Cmp(size) < 0 {
		notes = append(notes, fmt.Sprintf("claim %s is growing from %s to %s", claim.Name, capacity, &size))
	}
	return notes, nil
}
