package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/teleport/resources"
	teleportv1 "github.com/quintet-ops/quintet/pkg/apis/teleport/v1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

const staticAdvice = "it is managed by static configuration; remove its settings from teleport.yaml and restart the auth servers"

// mark holds no UID, so that an object restored from a backup still owns its resources.
func (r *registrar) mark(kind string, key client.ObjectKey) string {
	return strings.Join([]string{r.installationID, key.Namespace, kind, key.Name}, "/")
}

// parseMark tells whether the mark is of an object that this operator serves.
func (r *registrar) parseMark(mark string) (kind string, key client.ObjectKey, served bool) {
	parts := strings.Split(mark, "/")
	if len(parts) != 4 {
		return "", key, false
	}
	_, known := r.kinds[parts[2]]
	return parts[2], client.ObjectKey{Namespace: parts[1], Name: parts[3]},
		known && parts[0] == r.installationID && slices.Contains(r.env.Namespaces, parts[1])
}

// dropIfTaken removes an entry that was made for a write that found the name taken. It is no sign of ownership.
func (j *job) dropIfTaken(t *target) {
	if entry := j.entry(t.id); t.last.taken && t.live != nil && t.live.Owner != j.owner && entry != nil && !wasWritten(entry) && !entry.Inherited {
		j.drop(t.id)
	}
}

// mayWrite returns an error unless the resource is free, the object's own, or one that it may adopt.
func (j *job) mayWrite(ctx context.Context, t *target) error {
	entry, live := j.entry(t.id), t.live
	switch {
	case live != nil && live.Origin == resources.OriginConfigFile:
		return lifecycle.Stalled(teleportv1.ReasonStaticConfiguration, "cannot write %s: %s", t, staticAdvice)
	case live != nil && live.Owner == j.owner:
		return nil
	case live != nil && live.Owner != "":
		return j.mayTakeFrom(ctx, t, live.Owner)
	case live != nil && live.Origin == resources.OriginKubernetes && !j.adopt:
		return conflict(`%s belongs to Teleport's own operator (its origin is kubernetes); to take it over, set %s: "true" on its object there and %s: "true" on this one`,
			t, teleportv1.KeepAnnotation, teleportv1.AdoptAnnotation)
	case entry != nil && entry.ObservedHash != "":
		return nil // It was removed, or overwritten without the label: that is drift.
	}
	if err := j.checkUnregistered(ctx, t); err != nil {
		return err
	}
	if live == nil || live.Origin == resources.OriginDefaults && resources.IsSingleton(t.id.Kind) || j.adopt ||
		entry != nil && (entry.Inherited || !resources.KeepsLabels(t.id.Kind)) {
		return nil
	}
	return conflict(`%s exists in Teleport and has no owner; to overwrite it, annotate this object with %s: "true"`, t, teleportv1.AdoptAnnotation)
}

// checkUnregistered keeps a resource that has drifted for the object that is about to repair it.
func (j *job) checkUnregistered(ctx context.Context, t *target) error {
	for _, kind := range j.kinds {
		holders, err := kind.holders(ctx, t.id)
		if err != nil {
			return err
		}
		if holders = slices.DeleteFunc(holders, func(mark string) bool { return mark == j.owner }); len(holders) > 0 {
			return j.ownedBy(t, slices.Min(holders))
		}
	}
	return nil
}

// mayTakeFrom permits the adoption of what another object has left behind, as it does with the keep annotation.
func (j *job) mayTakeFrom(ctx context.Context, t *target, mark string) error {
	kind, key, served := j.parseMark(mark)
	if !served {
		return conflict("%s belongs to %q, which this operator does not serve; delete it there, or remove its label %s in Teleport and adopt it",
			t, mark, resources.OwnerLabel)
	}
	other := j.kinds[kind].empty.DeepCopyObject().(object)
	var reader client.Reader = j.env.Client
	if j.fresh {
		reader = j.env.Live
	}
	if err := reader.Get(ctx, key, other); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read %s %s: %w", kind, key, err)
	}
	// An object that has just been restored has no inventory yet.
	restored := other.GetUID() != "" && lifecycle.ReadyCondition(other).Reason == ""
	switch {
	case restored || j.lists(other, other.GetStatus().Resources, t.Ref):
		return j.ownedBy(t, mark)
	case !j.adopt:
		return conflict(`%s was left in Teleport by %s %s; to overwrite it, annotate this object with %s: "true"`, t, kind, key, teleportv1.AdoptAnnotation)
	}
	return nil
}

func (j *job) ownedBy(t *target, mark string) error {
	kind, key, _ := j.parseMark(mark)
	return conflict("%s belongs to %s %s; declare it in only one of the two", t, kind, key)
}

func conflict(format string, args ...any) error {
	return lifecycle.Stalled(teleportv1.ReasonConflict, format, args...)
}

// mayRemove is stricter than mayWrite: without the mark, a resource must be known to be the object's.
func (j *job) mayRemove(entry *teleportv1.Resource, live *resources.Live) bool {
	switch {
	case live == nil, live.Origin == resources.OriginConfigFile, live.Origin == resources.OriginDefaults:
		return false
	case live.Owner != "":
		return live.Owner == j.owner
	}
	return entry.Inherited && live.Origin != resources.OriginKubernetes || j.intact(entry, live)
}
