package controller

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/opni/resources"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// secret returns nil if there is none.
func (c children) secret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	secret := resources.Secret(key.Namespace, key.Name, nil)
	if found, err := c.find(ctx, c.env.Live, secret); !found {
		return nil, err
	}
	return secret, nil
}

// secretNamed is a Secret as the cache knows it.
func (c children) secretNamed(name string) client.Object {
	secret := apply.SecretMetadata()
	secret.ObjectMeta = c.named(name)
	return secret
}

// applyGenerated stores credentials, unless someone has edited them since they were read. They get no owner reference,
// for which the garbage collector would delete them after a restore. A Secret without an owner is adopted if it has
// the key, so that users can supply their own.
func (c children) applyGenerated(ctx context.Context, secret, stored *corev1.Secret, key string) error {
	var version string
	if stored != nil {
		version = stored.ResourceVersion
	}
	return c.apply(ctx, secret, apply.BasedOn(version), apply.WithoutOwnerReference(),
		apply.AdoptIf(func(metav1.Object) bool { return len(dataOf(stored)[key]) > 0 }))
}

// dropKeys removes those of our keys that the stored Secret has and wanted lacks. Applying leaves them to a restore
// tool that has created the Secret.
func (c children) dropKeys(ctx context.Context, stored *corev1.Secret, wanted map[string][]byte, keys ...string) error {
	unwanted := func(key string, value []byte) bool {
		return value != nil && wanted[key] == nil && slices.Contains(keys, key)
	}
	if !slices.ContainsFunc(keys, func(key string) bool { return unwanted(key, dataOf(stored)[key]) }) {
		return nil
	}
	live, err := c.secret(ctx, client.ObjectKeyFromObject(stored))
	if err != nil || live == nil {
		return err
	}
	trimmed := live.DeepCopy()
	if maps.DeleteFunc(trimmed.Data, unwanted); len(trimmed.Data) == len(live.Data) {
		return nil
	}
	if err := c.report.Confirm(ctx); err != nil {
		return err
	}
	return c.env.Client.Patch(ctx, trimmed, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
}

func dataOf(secret *corev1.Secret) map[string][]byte {
	if secret == nil {
		return nil
	}
	return secret.Data
}

// values reads keys that a Secret must have.
func (c children) values(ctx context.Context, key client.ObjectKey, keys ...string) ([]string, error) {
	secret, err := c.secret(ctx, key)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, lifecycle.Waiting(corev1beta1.ReasonNotFound, "the Secret %s does not exist", key)
	}
	return valuesOf(secret, keys...)
}

func valuesOf(secret *corev1.Secret, keys ...string) (values []string, err error) {
	for _, key := range keys {
		if len(secret.Data[key]) == 0 {
			return nil, lifecycle.Stalled(corev1beta1.ReasonInvalidSecret, "the Secret %s has no value under the key %q", client.ObjectKeyFromObject(secret), key)
		}
		values = append(values, string(secret.Data[key]))
	}
	return values, nil
}

func newPassword() ([]byte, error) {
	random := make([]byte, 16)
	_, err := rand.Read(random)
	return hex.AppendEncode(nil, random), err
}
