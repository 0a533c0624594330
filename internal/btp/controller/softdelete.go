package controller

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
)

// softDelete removes instances and bindings without the operand, so that what they stand for stays in SAP BTP.
func (w *work) softDelete(ctx context.Context) error {
	// A running operand would deprovision whatever is deleted, and only its webhook protects an instance.
	if _, err := w.deleteAllBut(ctx, ofKinds(w.installed(), resources.KindDeployment), nil); err != nil {
		return err
	}
	if err := w.awaitOperandStopped(ctx, v1alpha1.ReasonSoftDeleting); err != nil {
		return err
	}
	// With the operand down, its webhooks would refuse every change of a finalizer.
	if _, err := w.deleteAllBut(ctx, ofKinds(w.installed(), resources.KindMutatingWebhook, resources.KindValidatingWebhook), nil); err != nil {
		return err
	}
	var firstFailure error
	for _, kind := range blockerKinds {
		if crd, err := w.foreignCRD(ctx, kind); err != nil {
			return err
		} else if crd != nil {
			continue
		}
		page := fullListOf(kind)
		err := w.eachPage(ctx, kind, page, func() error {
			if err := w.recordOrphans(ctx, page.Items); err != nil {
				return err
			}
			for i := range page.Items {
				firstFailure = cmp.Or(firstFailure, w.orphan(ctx, &page.Items[i]))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if firstFailure == nil {
		w.resource.Status.Blockers = nil
	}
	return firstFailure
}

// orphan deletes a binding's Secret first, because nothing leads to it once the binding is gone.
func (w *work) orphan(ctx context.Context, obj *unstructured.Unstructured) error {
	if obj.GetKind() == bindingKind.name {
		if err := w.deleteBindingSecret(ctx, obj); err != nil {
			return fmt.Errorf("delete the Secret of ServiceBinding %s: %w", client.ObjectKeyFromObject(obj), err)
		}
	}
	if err := w.deleteBlocker(ctx, obj); err != nil || len(obj.GetFinalizers()) == 0 {
		return err
	}
	// The UID is a precondition, and without a resource version there is no conflict.
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, obj.GetUID()))
	if err := w.env.Client.Patch(ctx, obj, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("clear the finalizers of %s %s: %w", obj.GetKind(), client.ObjectKeyFromObject(obj), err)
	}
	return nil
}

func (w *work) deleteBindingSecret(ctx context.Context, binding *unstructured.Unstructured) error {
	key := client.ObjectKey{Namespace: binding.GetNamespace(), Name: cmp.Or(text(binding, "spec", "secretName"), binding.GetName())}
	// A name that no Secret can have would fail the request, and with it the whole removal.
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil
	}
	secret := apply.SecretMetadata()
	if err := w.env.Live.Get(ctx, key, secret); err != nil || !metav1.IsControlledBy(secret, binding) {
		return client.IgnoreNotFound(err)
	}
	return w.deleteExactly(ctx, secret)
}
