package controller

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apply"
)

// labelParameterSecrets brings the Secrets that instances watch into the operand's limited cache. Outside it, a
// change would go unnoticed, and the operand's finalizer would never be removed.
func (w *work) labelParameterSecrets(ctx context.Context) error {
	if !w.settings.EnableLimitedCache {
		return nil
	}
	unseen, _ := w.informers.objects(parametersInformer)
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:"true"}}}`, operandLabel))
	var failures error
	for _, found := range unseen {
		secret := apply.SecretMetadata()
		secret.Namespace, secret.Name = found.Namespace, found.Name
		if err := w.env.Client.Patch(ctx, secret, patch); client.IgnoreNotFound(err) != nil {
			failures = errors.Join(failures, fmt.Errorf("label Secret %s for the operand's cache: %w", client.ObjectKeyFromObject(secret), err))
		}
	}
	return failures
}
