package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// apply makes one object so. One that is being deleted is noted in the plan, and does not hold up the others.
func (w *work) apply(ctx context.Context, p *plan, obj client.Object) error {
	ref, err := w.applier.RefOf(obj)
	if err != nil {
		return err
	}
	options := []apply.Option{apply.AdoptIf(func(live metav1.Object) bool { return adoptable(ref, live) })}
	if version, generated := p.certificates.versions[ref]; generated {
		options = append(options, apply.BasedOn(version))
	}
	action, err := w.applier.Apply(ctx, nil, obj, options...)
	if apierrors.IsInvalid(err) && (ref.Kind == "Service" || ref.Kind == resources.KindDeployment) && w.replaceSpec(ctx, ref, obj) == nil {
		_, err = w.applier.Apply(ctx, nil, obj, options...)
		action = apply.Repaired
	}
	if action != apply.Unchanged {
		delete(w.lastRead, ref)
	}
	if apply.IsForeign(err) {
		return fmt.Errorf("%s exists and is not the module's; if the module is to overwrite it, give it the label %s=%s",
			located(ref), resources.ManagedByLabel, resources.ManagedBy)
	}
	// An allowed namespace may have been deleted. That must not hold up the rest.
	if ref.Kind == "RoleBinding" && ref.Namespace != w.namespace() && (apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)) {
		p.missingNamespaces = append(p.missingNamespaces, ref.Namespace)
		w.rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return nil
	}
	if errors.Is(err, apply.ErrTerminating) {
		p.terminating = append(p.terminating, ref)
		return nil
	}
	if err == nil && action == apply.Repaired {
		w.rec.Repaired("Restored %s", ref)
	}
	return err
}

// adoptable takes what names no other manager, unless it may hold a user's own credentials or data.
func adoptable(ref apply.Ref, live metav1.Object) bool {
	return resources.IsManaged(live) || live.GetLabels()[resources.ManagedByLabel] == "" && !holdsData(ref)
}

func holdsData(ref apply.Ref) bool {
	return (ref.Kind == "Secret" || ref.Kind == "ConfigMap") && ref.Name != resources.CASecret && ref.Name != resources.LeafSecret
}

// replaceSpec repairs what applying cannot: a port whose number was edited stays, under the name that ours needs.
func (w *work) replaceSpec(ctx context.Context, ref apply.Ref, desired client.Object) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(desired.DeepCopyObject())
	if err != nil {
		return err
	}
	live := &unstructured.Unstructured{}
	live.SetAPIVersion(ref.APIVersion)
	live.SetKind(ref.Kind)
	if err := w.env.Live.Get(ctx, ref.Key(), live); err != nil {
		return err
	}
	live.Object["spec"] = content["spec"]
	return w.env.Client.Update(ctx, live, client.FieldOwner(fieldManager))
}

// foundOptional returns what may be left from btp-manager, which kept no inventory.
func (w *work) foundOptional(ctx context.Context) []apply.Ref {
	return slices.DeleteFunc(resources.Optional(w.namespace()), func(ref apply.Ref) bool { return !w.cached(ctx, ref).known })
}

// prune never deletes a CRD, which would take its objects along. One that the chart has lost goes with the module.
func (w *work) prune(ctx context.Context, desired []apply.Ref) error {
	kept := union(ofKinds(w.inventory.Objects, resources.KindCRD), desired)
	lingering, err := w.deleteAllBut(ctx, w.inventory.Objects, kept)
	if err != nil {
		return withReason(v1alpha1.ReasonResourceRemovalFailed, err)
	}
	w.inventory.Objects = union(lingering, kept)
	return w.storeInventory(ctx)
}

// deleteAllBut deletes those of refs that are ours, last first, and returns the ones that are not gone yet.
func (w *work) deleteAllBut(ctx context.Context, refs, kept []apply.Ref) ([]apply.Ref, error) {
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref apply.Ref) bool { return w.isUsers(ref) || slices.Contains(kept, ref) })
	for _, ref := range refs {
		delete(w.lastRead, ref)
	}
	return w.applier.Prune(ctx, nil, refs, kept, apply.AdoptIf(resources.IsManaged))
}

// union keeps each entry at its last place, so that an unchanged module has an unchanged inventory.
func union(lists ...[]apply.Ref) []apply.Ref {
	var result []apply.Ref
	for _, ref := range slices.Concat(lists...) {
		result = append(slices.DeleteFunc(result, func(earlier apply.Ref) bool { return earlier == ref }), ref)
	}
	return result
}

func ofKinds(refs []apply.Ref, kinds ...string) []apply.Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref apply.Ref) bool { return !slices.Contains(kinds, ref.Kind) })
}

func located(ref apply.Ref) string {
	if ref.Namespace == "" {
		return ref.String()
	}
	return ref.Kind + " " + ref.Key().String()
}
