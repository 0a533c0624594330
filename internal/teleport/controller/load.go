package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/teleport/resources"
	teleportv1 "github.com/quintet-ops/quintet/pkg/apis/teleport/v1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// load returns the documents that the spec declares, in the order of writing.
func (j *job) load(ctx context.Context) ([]resources.Document, error) {
	drafts, err := j.drafts()
	if err != nil {
		return nil, invalid(err)
	}
	refs, err := resources.SecretRefs(drafts)
	if err != nil {
		return nil, invalid(err)
	}
	values, err := j.readSecrets(ctx, refs)
	if err != nil {
		return nil, err
	}
	documents, err := resources.Resolve(drafts, values)
	if err != nil {
		return nil, invalid(err)
	}
	return documents, nil
}

func invalid(err error) error {
	if lifecycle.HasReason(err) {
		return err
	}
	return lifecycle.Stalled(teleportv1.ReasonInvalidSpec, "%w", err)
}

func (j *job) checkKinds(documents []resources.Document) error {
	for _, document := range documents {
		kind := document.Ref.Kind
		if j.allows(kind) {
			continue
		}
		why := "is not allowed"
		if resources.CanLockOut(kind) {
			why = "can lock everyone out of Teleport"
		}
		return lifecycle.Stalled(teleportv1.ReasonKindNotAllowed, "the kind %s %s; to permit it, run the operator with --allowed-kinds=%s,%s (the chart's allowedKinds)",
			kind, why, strings.Join(j.allowedKinds, ","), kind)
	}
	return nil
}

// readSecrets reads each Secret once, so that the values are of one version. The references are sorted.
func (j *job) readSecrets(ctx context.Context, refs []resources.SecretRef) (map[resources.SecretRef]string, error) {
	values := map[resources.SecretRef]string{}
	secret := &corev1.Secret{}
	for _, ref := range refs {
		if secret.Name != ref.Name {
			var err error
			if secret, err = j.readSecret(ctx, ref.Name); err != nil {
				return nil, err
			}
		}
		value := secret.Data[ref.Key]
		switch {
		case len(value) == 0:
			return nil, lifecycle.Waiting(teleportv1.ReasonSecretUnavailable, "Secret %q has no value under the key %q", ref.Name, ref.Key)
		case !utf8.Valid(value):
			return nil, lifecycle.Stalled(teleportv1.ReasonSecretUnavailable, "the key %q of Secret %q does not hold UTF-8 text", ref.Key, ref.Name)
		}
		values[ref] = resources.SecretText(value)
	}
	return values, nil
}

func (j *job) readSecret(ctx context.Context, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	switch err := j.env.Live.Get(ctx, client.ObjectKey{Namespace: j.object.GetNamespace(), Name: name}, secret); {
	case apierrors.IsNotFound(err):
		return nil, lifecycle.Waiting(teleportv1.ReasonSecretUnavailable, "Secret %q does not exist", name)
	case err != nil:
		return nil, fmt.Errorf("read Secret %q: %w", name, err)
	}
	readers := operator.SplitList(secret.Annotations[teleportv1.AllowLookupAnnotation])
	if !slices.Contains(readers, "*") && !slices.Contains(readers, j.object.GetName()) {
		return nil, lifecycle.Stalled(teleportv1.ReasonSecretUnavailable, "Secret %q does not let this object read it; add %q to its annotation %s",
			name, j.object.GetName(), teleportv1.AllowLookupAnnotation)
	}
	return secret, nil
}
