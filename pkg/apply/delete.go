package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Ref names a child. A list of them, kept in status or a ConfigMap, is an inventory.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// Key returns the child's namespace and name.
func (r Ref) Key() client.ObjectKey { return client.ObjectKey{Namespace: r.Namespace, Name: r.Name} }

// Metadata is MetadataOf the object's kind.
func (r Ref) Metadata() *metav1.PartialObjectMetadata {
	return MetadataOf(schema.FromAPIVersionAndKind(r.APIVersion, r.Kind))
}

func (r Ref) String() string { return r.Kind + " " + r.Name }

// sameObject ignores the version, because one object is served under several.
func (r Ref) sameObject(other Ref) bool {
	kind, otherKind := metav1.TypeMeta{APIVersion: r.APIVersion, Kind: r.Kind}, metav1.TypeMeta{APIVersion: other.APIVersion, Kind: other.Kind}
	return r.Key() == other.Key() && kind.GroupVersionKind().GroupKind() == otherKind.GroupVersionKind().GroupKind()
}

// MetadataOf returns an empty object with which to read or watch only the metadata of a kind.
func MetadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}}
}

// SecretMetadata is MetadataOf a Secret, which is all that a cache holds of one.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return MetadataOf(corev1.SchemeGroupVersion.WithKind("Secret"))
}

func refOf(obj *unstructured.Unstructured) Ref {
	return Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// RefOf returns the inventory entry of child.
func (a *Applier) RefOf(child client.Object) (Ref, error) {
	kind, err := apiutil.GVKForObject(child, a.env.Client.Scheme())
	return Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: child.GetNamespace(), Name: child.GetName()}, err
}

// Delete reads the child live and deletes it by UID if it is ours. It reports gone once nothing of ours has
// that name, so also for someone else's object, which it leaves alone. Its dependants go in the background.
func (a *Applier) Delete(ctx context.Context, owner client.Object, ref Ref, options ...Option) (gone bool, err error) {
	a.applied.Remove(ref)
	live, err := a.read(ctx, ref)
	switch {
	case meta.IsNoMatchError(err):
		return true, nil
	case err != nil:
		return false, err
	case live == nil || !a.owns(owner, live, settingsOf(options)):
		return true, nil
	case live.GetDeletionTimestamp() != nil:
		return false, nil
	}
	if err := a.confirm(ctx, owner, settingsOf(options)); err != nil {
		return false, err
	}
	if err := DeleteByUID(ctx, a.env.Client, live, client.PropagationPolicy(metav1.DeletePropagationBackground)); err != nil {
		return false, fmt.Errorf("delete %s: %w", ref, err)
	}
	after, err := a.read(ctx, ref)
	return err == nil && (after == nil || after.GetUID() != live.GetUID()), err
}

// DeleteChild is Delete for a child that is at hand, and whose end need not be awaited.
func (a *Applier) DeleteChild(ctx context.Context, owner, child client.Object, options ...Option) error {
	ref, err := a.RefOf(child)
	if err == nil {
		_, err = a.Delete(ctx, owner, ref, options...)
	}
	return err
}

// DeleteByUID deletes the object that was read, and no later one of its name. One that is gone is no error.
func DeleteByUID(ctx context.Context, c client.Writer, obj client.Object, options ...client.DeleteOption) error {
	return client.IgnoreNotFound(c.Delete(ctx, obj, append(options, client.Preconditions{UID: new(obj.GetUID())})...))
}

// Prune deletes the entries of inventory that are not desired, last first. It returns those whose deletion is
// not confirmed yet, which must stay in the inventory.
func (a *Applier) Prune(ctx context.Context, owner client.Object, inventory, desired []Ref, options ...Option) (lingering []Ref, err error) {
	for _, ref := range slices.Backward(inventory) {
		if slices.ContainsFunc(desired, ref.sameObject) {
			continue
		}
		gone, deleteErr := a.Delete(ctx, owner, ref, options...)
		if !gone {
			lingering = slices.Insert(lingering, 0, ref)
		}
		err = errors.Join(err, deleteErr)
	}
	return lingering, err
}

// DeleteSecrets is for the finalizer of an owner whose Secrets were applied WithoutOwnerReference.
func (a *Applier) DeleteSecrets(ctx context.Context, owner client.Object, names ...string) (err error) {
	for _, name := range names {
		_, deleteErr := a.Delete(ctx, owner, Ref{APIVersion: "v1", Kind: "Secret", Namespace: owner.GetNamespace(), Name: name}, WithoutOwnerReference())
		err = errors.Join(err, deleteErr)
	}
	return err
}
