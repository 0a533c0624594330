// Package children keeps the objects around an Instance's pods: its Secrets, PVCs, extra Service and NetworkPolicy.
package children

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

type reconciliation = lifecycle.Reconciliation[*v1alpha1.Instance]

// Keeper writes those objects for the controller of Instances.
type Keeper struct {
	loop.Shared
	Issuer resources.Certificates
	// OperatorNamespace is empty outside a pod.
	OperatorNamespace string
}

// EnsureNetwork makes the extra Service and the NetworkPolicy, or removes them.
func (c Keeper) EnsureNetwork(ctx context.Context, rec *reconciliation) error {
	instance := rec.Object
	stored, err := loop.Find[corev1.Service](ctx, c.Client, instance.Namespace, resources.ExternalServiceName(instance), v1alpha1.ReasonServiceFailed)
	if err != nil {
		return err
	}
	var options []apply.Option
	if stored != nil && instance.IsReplicated() {
		options = append(options, apply.BasedOn(stored.ResourceVersion))
	}
	return errors.Join(
		c.ensureIf(ctx, rec, instance.Spec.NetworkPolicy != nil, resources.NetworkPolicy(instance, c.OperatorNamespace), v1alpha1.ReasonNetworkPolicyFailed),
		c.ensureIf(ctx, rec, instance.Spec.Service != nil, resources.ExternalService(instance, stored), v1alpha1.ReasonServiceFailed, options...))
}

// ensureIf deletes a child that is not wanted, if the cache has it.
func (c Keeper) ensureIf(ctx context.Context, rec *reconciliation, wanted bool, child client.Object, reason string, options ...apply.Option) error {
	if wanted {
		_, err := c.EnsureChild(ctx, rec, child, reason, options...)
		return err
	}
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(child), child); err != nil {
		return client.IgnoreNotFound(err)
	}
	return apply.Reasons{Failed: reason}.Classify(rec, c.Children.DeleteChild(ctx, rec.Object, child))
}

// StopOrStart follows spec.stopped, and updates set. It leaves the template alone, so that a change which was made
// meanwhile is tried like any other.
func (c Keeper) StopOrStart(ctx context.Context, rec *reconciliation, set *appsv1.StatefulSet) error {
	stopped, before := rec.Object.Spec.Stopped, set.DeepCopy()
	switch {
	case stopped == resources.IsStopped(set):
		return nil
	case stopped:
		set.Spec.Replicas = new(int32(0))
	case resources.IsMember(&set.Spec.Template.Spec):
		set.Spec.Replicas = new(int32(v1alpha1.GroupSize))
	default:
		set.Spec.Replicas = new(int32(1))
	}
	if err := rec.Confirm(ctx); err != nil {
		return err
	}
	if err := c.Client.Patch(ctx, set, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return lifecycle.Transient(v1alpha1.ReasonStatefulSetFailed, "Cannot scale StatefulSet %s: %w", set.Name, err)
	}
	rec.Event(v1alpha1.ReasonStatefulSetUpdated, "StatefulSet %s is scaled to %d", set.Name, *set.Spec.Replicas)
	return nil
}

// MissingSource names a ConfigMap, Secret or PVC that spec.volumes needs and that does not exist. A pod would wait
// for it without any failure.
func (c Keeper) MissingSource(ctx context.Context, instance *v1alpha1.Instance) (string, error) {
	var needed []apply.Ref
	need := func(kind, name string, optional *bool) {
		if !ptr.Deref(optional, false) {
			needed = append(needed, apply.Ref{APIVersion: "v1", Kind: kind, Namespace: instance.Namespace, Name: name})
		}
	}
	for _, v := range instance.Spec.Volumes {
		switch {
		case v.ConfigMap != nil:
			need("ConfigMap", v.ConfigMap.Name, v.ConfigMap.Optional)
		case v.Secret != nil:
			need("Secret", v.Secret.SecretName, v.Secret.Optional)
		case v.PersistentVolumeClaim != nil:
			need("PersistentVolumeClaim", v.PersistentVolumeClaim.ClaimName, nil)
		case v.Projected != nil:
			for _, source := range v.Projected.Sources {
				if source.ConfigMap != nil {
					need("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Optional)
				} else if source.Secret != nil {
					need("Secret", source.Secret.Name, source.Secret.Optional)
				}
			}
		}
	}
	for _, ref := range needed {
		source := ref.Metadata()
		if err := c.Live.Get(ctx, ref.Key(), source); ref.Name == "" || apierrors.IsNotFound(err) {
			return ref.String(), nil
		} else if err != nil {
			return "", lifecycle.Transient(v1alpha1.ReasonStatefulSetFailed, "Cannot read %s: %w", ref, err)
		}
	}
	return "", nil
}

// EnsureServices stops at the first that cannot be written.
func (c Keeper) EnsureServices(ctx context.Context, rec *reconciliation, services []*corev1.Service) error {
	for _, service := range services {
		if _, err := c.EnsureChild(ctx, rec, service, v1alpha1.ReasonServiceFailed, apply.ConfirmedBy(rec.Confirm)); err != nil {
			return err
		}
	}
	return nil
}
