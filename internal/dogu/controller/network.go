package controller

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/dataobject"
	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/image"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// adoptByLabel adopts what carries this dogu's label but no owner, as after a restore.
func (r *reconciliation) adoptByLabel() apply.Option {
	return apply.AdoptIf(func(live metav1.Object) bool { return doguOfLabels(live) == r.dogu.Name })
}

func (r *reconciliation) applyChild(ctx context.Context, child client.Object) error {
	_, err := r.children.Ensure(ctx, r, child, apply.Reasons{}, r.adoptByLabel(), apply.ConfirmedBy(r.objects.Confirm))
	return err
}

func (r *reconciliation) deleteChild(ctx context.Context, child client.Object) error {
	return r.children.DeleteChild(ctx, r.dogu, child, r.adoptByLabel())
}

func (r *reconciliation) applyNetwork(ctx context.Context, d *descriptor.Descriptor, config image.Config) error {
	service, err := resources.Service(r.dogu, d, config)
	if err != nil {
		return lifecycle.Stalled(v2.ReasonInvalidDescriptor, "image %s: %w", d.ImageReference(), err)
	}
	hasWebApps := service.Annotations[resources.WebAppsAnnotation] != ""
	if r.settings.exposition {
		// The Exposition says the same.
		service.Annotations = nil
	}
	services, err := r.servicesByDogu.Referrers(ctx, client.ObjectKeyFromObject(r.dogu))
	if err != nil {
		return err
	}
	policies, err := r.policiesByDogu.Referrers(ctx, client.ObjectKeyFromObject(r.dogu))
	if err != nil {
		return err
	}
	wanted := []client.Object{service}
	var existing []client.Object
	for _, old := range services {
		if old.Name != service.Name {
			existing = append(existing, old)
		} else if isHeadless(old) != isHeadless(service) {
			// A Service cannot gain or lose its address.
			if err := r.deleteChild(ctx, old); err != nil {
				return err
			}
		}
	}
	for _, balancer := range resources.LoadBalancers(r.dogu, d) {
		if r.settings.loadBalancers || slices.ContainsFunc(existing, sameName(balancer)) {
			wanted = append(wanted, balancer)
		}
	}
	if r.settings.networkPolicies {
		for _, policy := range resources.NetworkPolicies(r.dogu, d, hasWebApps) {
			wanted = append(wanted, policy)
		}
	}
	for _, old := range policies {
		existing = append(existing, old)
	}
	if err := r.replaceChildren(ctx, existing, wanted); err != nil {
		return err
	}
	return r.applyNeighbours(ctx, d, config)
}

// applyNeighbours makes the resources through which other components put the dogu into the menu and route to it.
func (r *reconciliation) applyNeighbours(ctx context.Context, d *descriptor.Descriptor, config image.Config) error {
	for _, kind := range r.settings.neighbourKinds() {
		wanted, err := resources.WarpMenuEntry(r.dogu, d)
		if kind == resources.ExpositionKind {
			wanted, err = resources.Exposition(r.dogu, d, config)
		}
		switch {
		case err != nil:
			return lifecycle.Stalled(v2.ReasonInvalidDescriptor, "%s: %w", kind.Kind, err)
		case wanted != nil:
			err = r.applyChild(ctx, wanted)
		default:
			existing := apply.MetadataOf(kind)
			existing.Name = r.dogu.Name
			if _, err = dataobject.Read(ctx, r.env.Client, r.dogu.Namespace, existing); existing.UID != "" {
				existing.SetGroupVersionKind(kind)
				err = r.deleteChild(ctx, existing)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciliation) replaceChildren(ctx context.Context, existing, wanted []client.Object) error {
	for _, child := range wanted {
		if err := r.applyChild(ctx, child); err != nil {
			return err
		}
	}
	for _, old := range existing {
		if slices.ContainsFunc(wanted, sameName(old)) {
			continue
		}
		if err := r.deleteChild(ctx, old); err != nil {
			return err
		}
	}
	return nil
}

func sameName(obj client.Object) func(client.Object) bool {
	return func(other client.Object) bool { return other.GetName() == obj.GetName() }
}

func isHeadless(service *corev1.Service) bool { return service.Spec.ClusterIP == corev1.ClusterIPNone }
