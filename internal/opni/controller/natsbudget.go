package controller

import (
	"context"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/internal/opni/resources"
)

// applyBudget keeps the PodDisruptionBudget, unless a user's covers the servers.
func (p *natsReconciliation) applyBudget(ctx context.Context) error {
	p.note(&policyv1.PodDisruptionBudget{ObjectMeta: p.named("")})
	var budgets policyv1.PodDisruptionBudgetList
	if err := p.env.Client.List(ctx, &budgets, client.InNamespace(p.nats.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	own := p.nats.DisruptionBudget()
	podLabels := labels.Merge(p.nats.Spec.PodMetadata.Labels, own.Spec.Selector.MatchLabels)
	// Kubernetes evicts no pod that has two budgets.
	covered := slices.ContainsFunc(budgets.Items, func(other policyv1.PodDisruptionBudget) bool {
		if other.Spec.Selector == nil || isClustersBudget(&other) || other.Name == own.Name && p.controls(&other) && resources.IsMarked(&other) {
			return false
		}
		selector, err := metav1.LabelSelectorAsSelector(other.Spec.Selector)
		return err == nil && selector.Matches(podLabels)
	})
	return p.applyIf(ctx, !covered && ptr.Deref(p.nats.Spec.PodDisruptionBudget.Enabled, true), own)
}

// isClustersBudget recognises the one that is made for a NatsCluster, which covers no other cluster's servers.
func isClustersBudget(budget client.Object) bool {
	owner := metav1.GetControllerOfNoCopy(budget)
	return owner != nil && owner.Kind == "NatsCluster" && budget.GetName() == owner.Name+resources.NATSSuffix && resources.IsMarked(budget)
}

// readersOfBudget wakes all NatsClusters of the namespace only for a user's budget.
func (k keeper) readersOfBudget(_ context.Context, budget client.Object) []reconcile.Request {
	changed := []subject{{kindOf(budget), client.ObjectKeyFromObject(budget)}}
	if !isClustersBudget(budget) {
		changed = append(changed, subject{kindOf(budget), client.ObjectKey{Namespace: budget.GetNamespace()}})
	}
	return k.interests.Requests(changed...)
}
