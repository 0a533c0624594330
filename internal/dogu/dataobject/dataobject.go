// Package dataobject reads and writes the objects that hold a dogu's data. Others write to them too and they may
// outlive the Dogu, so they are edited in place and have no owner reference. Only the Dogu's finalizer deletes them.
package dataobject

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// StateAnnotation tells whether a Dogu uses the object, or has left it behind. Only one in use is ever deleted.
const StateAnnotation = "quintet.dev/data"

const (
	stateInUse    = "in-use"
	stateRetained = "retained"
)

// Fate is what becomes of a deleted Dogu's data.
type Fate int

// The fates of data.
const (
	Delete Fate = iota
	// Retain keeps the data, and marks it as left behind by an uninstalled dogu.
	Retain
	// Orphan keeps the data of a dogu that goes on running without its resource.
	Orphan
)

// IsRetained tells whether an uninstalled dogu has left the object behind.
func IsRetained(obj client.Object) bool {
	return obj.GetAnnotations()[StateAnnotation] == stateRetained
}

// Edit reads obj, which needs only its name, lets change modify it, and creates or updates it if that made a
// difference. An object without a controller is adopted.
func (s *Session) Edit(ctx context.Context, dogu *v2.Dogu, obj client.Object, change func() error) error {
	if _, err := s.Read(ctx, obj); err != nil {
		return err
	}
	if owner := metav1.GetControllerOf(obj); owner != nil && !names(*owner, dogu) || isUsedByAnother(obj, dogu) {
		return fmt.Errorf("%s: %w", Describe(obj), &apply.ForeignError{Controller: owner})
	}
	if obj.GetDeletionTimestamp() != nil {
		return lifecycle.Waiting(v2.ReasonVolumePending, "%s is being deleted; it is made anew once it has gone", Describe(obj))
	}
	return s.Change(ctx, obj, func() error {
		mark(obj, dogu, stateInUse)
		return change()
	})
}

// Change writes what change does to an object that was just read, and creates it if it was absent.
func (s *Session) Change(ctx context.Context, obj client.Object, change func() error) error {
	before := clone(obj)
	if err := change(); err != nil || equality.Semantic.DeepEqual(before, obj) {
		return err
	}
	err := s.Confirm(ctx)
	if err != nil {
		return err
	}
	// The cache keeps only a part of these. Without any, the API server keeps its own.
	obj.SetManagedFields(nil)
	if obj.GetUID() == "" {
		err = s.env.Client.Create(ctx, obj)
	} else {
		err = s.env.Client.Update(ctx, obj)
	}
	switch {
	case err == nil:
		s.Remember(obj)
	case apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && obj.GetUID() != "":
		return lifecycle.ErrStale
	}
	return wrap("write", obj, err)
}

// Disown removes the Dogu as the owner of those objects that it owns, so that the garbage collector spares them.
func (s *Session) Disown(ctx context.Context, dogu *v2.Dogu, objects ...client.Object) error {
	for _, obj := range objects {
		_, err := s.Read(ctx, obj)
		if err == nil && isOwned(obj, dogu) && obj.GetDeletionTimestamp() == nil {
			err = s.Edit(ctx, dogu, obj, func() error { return nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Release gives those of the objects that the Dogu uses their fate. It waits for each deleted one to be gone.
func (s *Session) Release(ctx context.Context, dogu *v2.Dogu, fate Fate, objects ...client.Object) error {
	for _, obj := range objects {
		emptyCopy := clone(obj)
		emptyCopy.SetUID("")
		_, err := s.ReadLive(ctx, obj)
		switch inUse := obj.GetAnnotations()[StateAnnotation] == stateInUse && !isUsedByAnother(obj, dogu); {
		case err != nil || !inUse && !isOwned(obj, dogu):
		case fate == Delete:
			err = s.delete(ctx, obj, emptyCopy)
		default:
			err = s.Change(ctx, obj, func() error {
				if mark(obj, dogu, stateRetained); fate == Orphan {
					annotations := obj.GetAnnotations()
					delete(annotations, StateAnnotation)
					obj.SetAnnotations(annotations)
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) delete(ctx context.Context, obj, after client.Object) error {
	if err := s.Confirm(ctx); err != nil {
		return err
	}
	if obj.GetDeletionTimestamp() == nil {
		if err := apply.DeleteByUID(ctx, s.env.Client, obj); err != nil {
			return wrap("delete", obj, err)
		}
	}
	if exists, err := s.ReadLive(ctx, after); !exists {
		return err
	}
	return lifecycle.Waiting(v2.ReasonDeleting, "%s is not gone yet; it waits for the finalizers %v", Describe(after), after.GetFinalizers())
}

// LastWrite returns when the object was created or last written.
func LastWrite(obj metav1.Object) time.Time {
	last := obj.GetCreationTimestamp().Time
	for _, entry := range obj.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// KeepLastWrite is a cache transform that drops all of managedFields but what LastWrite needs.
func KeepLastWrite(cached any) (any, error) {
	if obj, ok := cached.(metav1.Object); ok {
		obj.SetManagedFields([]metav1.ManagedFieldsEntry{{Time: &metav1.Time{Time: LastWrite(obj)}}})
	}
	return cached, nil
}

func mark(obj client.Object, dogu *v2.Dogu, state string) {
	obj.SetLabels(labels.Merge(obj.GetLabels(), resources.Labels(dogu.Name)))
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{StateAnnotation: state}))
	obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return names(owner, dogu) }))
	// Configuration may come from Git, whose tool would put back its tracking label for ever.
	if _, isVolume := obj.(*corev1.PersistentVolumeClaim); isVolume {
		apply.ProtectData(obj)
	}
}

// isUsedByAnother catches names that collide, such as the PVCs of a dogu a-checkpoint and of a's checkpoint.
func isUsedByAnother(obj client.Object, dogu *v2.Dogu) bool {
	user := obj.GetLabels()[resources.NameLabel]
	return obj.GetAnnotations()[StateAnnotation] != "" && user != "" && user != dogu.Name
}

func isOwned(obj client.Object, dogu *v2.Dogu) bool {
	owner := metav1.GetControllerOf(obj)
	return owner != nil && names(*owner, dogu)
}

// names ignores the UID, which a restore changes.
func names(owner metav1.OwnerReference, dogu *v2.Dogu) bool {
	return owner.Kind == "Dogu" && owner.Name == dogu.Name
}

func wrap(verb string, obj client.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", verb, Describe(obj), err)
}

// Describe returns the kind and name of an object.
func Describe(obj client.Object) string {
	return cmp.Or(obj.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(obj).Elem().Name()) + " " + obj.GetName()
}
