// Package apply manages an operator's children: server-side apply that skips no-ops, adoption after a restore
// or from a legacy operator, deletion by UID, PVCs, and the state of rollouts and pods.
package apply

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// rememberedChildren bounds memory. A child that falls out costs one read and one dry run.
const rememberedChildren = 50_000

// Action is what Apply had to do.
type Action string

// The actions of Apply.
const (
	Unchanged Action = "unchanged"
	Created   Action = "created"
	Updated   Action = "updated"
	// Repaired means that someone else changed or deleted the child since this process applied the same content.
	Repaired Action = "repaired"
)

// ErrTerminating is returned for a child that is being deleted and cannot be made anew yet.
var ErrTerminating = errors.New("is being deleted")

// Applier applies children as one field manager. It is safe for concurrent use.
type Applier struct {
	env            operator.Env
	manager        string
	legacyManagers []string
	isChild        func(owner client.Object, live metav1.Object) bool
	applied        *lru.Cache
}

// record is what is remembered of the last apply of a child.
type record struct {
	desired, live   [sha256.Size]byte
	uid             types.UID
	resourceVersion string
}

// New returns an Applier. LegacyManagers are the field managers under which a legacy operator wrote by update;
// their fields are taken over, so that those we omit go away.
func New(env operator.Env, fieldManager string, legacyManagers ...string) *Applier {
	return &Applier{env: env, manager: fieldManager, legacyManagers: legacyManagers, applied: lru.New(rememberedChildren)}
}

// WithAdoption sets how children are recognised by their labels once a restore or an orphan deletion has removed
// their owner reference and managedFields. The owner is nil for a child that is applied without one.
func (a *Applier) WithAdoption(isChild func(owner client.Object, live metav1.Object) bool) *Applier {
	a.isChild = isChild
	return a
}

// WithLegacyFieldManagers returns an Applier that shares a's memory, and also takes over these managers' fields.
func (a *Applier) WithLegacyFieldManagers(managers ...string) *Applier {
	extended := *a
	extended.legacyManagers = slices.Concat(a.legacyManagers, managers)
	return &extended
}

// Apply creates or updates child, controlled by owner unless that is nil. It writes only if the result would differ, and
// sends no request if neither side has changed since its last call and the child's kind is watched.
//
// A typed child is overwritten with the stored object. Secrets and unstructured children are looked up in a
// metadata cache, so rely on nothing but their metadata afterwards. Fields that lack omitempty are applied
// even when zero.
func (a *Applier) Apply(ctx context.Context, owner, child client.Object, options ...Option) (Action, error) {
	referenced := owner
	if settingsOf(options).unreferenced {
		referenced = nil
	}
	desired, err := a.manifest(referenced, child)
	if err != nil {
		return "", err
	}
	ref, digest := refOf(desired), fingerprint(desired)
	last, sameIntent := a.lastApplied(ref, digest)
	if sameIntent && a.cachedAt(ctx, child, ref, last) {
		return Unchanged, nil
	}
	var live *unstructured.Unstructured
	if settingsOf(options).assumeAbsent {
		// The API server ignores the version when it creates, and no stored object has this one.
		desired.SetResourceVersion("1")
	} else if live, err = a.read(ctx, ref); err != nil {
		return "", err
	}
	action := Unchanged
	if live == nil || !sameIntent || fingerprint(live) != last.live {
		if live, action, err = a.write(ctx, owner, desired, live, settingsOf(options)); err != nil {
			return "", fmt.Errorf("%s: %w", ref, err)
		}
	}
	if sameIntent && action != Unchanged {
		action = Repaired
	}
	a.applied.Add(ref, record{desired: digest, live: fingerprint(live), uid: live.GetUID(), resourceVersion: live.GetResourceVersion()})
	return action, overwrite(child, live)
}

func (a *Applier) lastApplied(ref Ref, desired [sha256.Size]byte) (last record, sameIntent bool) {
	value, _ := a.applied.Get(ref)
	last, known := value.(record)
	return last, known && last.desired == desired
}

// cachedAt fills child from the cache if that holds the version last seen. Any failure leads to a live read.
func (a *Applier) cachedAt(ctx context.Context, child client.Object, ref Ref, last record) bool {
	cached := child.DeepCopyObject().(client.Object)
	switch child.(type) {
	case *corev1.Secret, *unstructured.Unstructured:
		cached = ref.Metadata()
	}
	if a.env.Client.Get(ctx, ref.Key(), cached) != nil || cached.GetUID() != last.uid || cached.GetResourceVersion() != last.resourceVersion {
		return false
	}
	return overwrite(child, cached) == nil
}

// read returns nil for a child that does not exist.
func (a *Applier) read(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetAPIVersion(ref.APIVersion)
	live.SetKind(ref.Kind)
	err := a.env.Live.Get(ctx, ref.Key(), live)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return live, nil
}

func (a *Applier) write(ctx context.Context, owner client.Object, desired, live *unstructured.Unstructured, s settings) (*unstructured.Unstructured, Action, error) {
	if s.outdatedBy(live) {
		return nil, "", lifecycle.ErrStale
	}
	action := Created
	if live != nil {
		action = Updated
		if live.GetDeletionTimestamp() != nil {
			return nil, "", ErrTerminating
		}
		if err := a.takeOver(ctx, owner, live, s); err != nil {
			return nil, "", err
		}
		// With the UID, the apply fails if the object was replaced or deleted since it was checked.
		desired.SetUID(live.GetUID())
		if s.basis != nil {
			desired.SetResourceVersion(live.GetResourceVersion())
		}
		preview, err := a.send(ctx, desired, s, client.DryRunAll)
		if err != nil || fingerprint(preview) == fingerprint(live) && a.manages(live) {
			return live, Unchanged, err
		}
	}
	if err := a.confirm(ctx, owner, s); err != nil {
		return nil, "", err
	}
	stored, err := a.send(ctx, desired, s)
	if err == nil && live != nil && len(live.GetManagedFields()) == 0 && len(stored.GetManagedFields()) > 0 {
		// Only now does the API server say which fields were there before, so only now can they be taken over.
		s.basis = nil
		desired.SetResourceVersion("")
		stored, _, err = a.write(ctx, owner, desired, stored, s)
	}
	return stored, action, err
}

func (a *Applier) send(ctx context.Context, desired *unstructured.Unstructured, s settings, options ...client.ApplyOption) (*unstructured.Unstructured, error) {
	options = append(options, client.FieldOwner(a.manager))
	if !s.withoutForce {
		options = append(options, client.ForceOwnership)
	}
	sent := desired.DeepCopy()
	return sent, a.env.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(sent), options...)
}
