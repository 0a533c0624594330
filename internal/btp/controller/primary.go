package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// primaryRule says which resources may come to drive the module.
type primaryRule string

const (
	oldest         primaryRule = "oldest"
	oldestAnywhere primaryRule = "oldest-anywhere"
	fixed          primaryRule = "fixed"

	fixedName = "btpoperator"
)

func (r *reconciler) eligible(resource *v1alpha1.BtpOperator) bool {
	return r.flags.rule == oldestAnywhere || resource.Namespace == r.namespace() && (r.flags.rule == oldest || resource.Name == fixedName)
}

// elect returns the primary, or nil if there is none, and reads the inventory. It reads live, and so also proves
// that the reconcile's resource is current: a stale one could reinstall a module that has been removed.
func (w *work) elect(ctx context.Context) (*v1alpha1.BtpOperator, error) {
	var list v1alpha1.BtpOperatorList
	if err := w.env.Live.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("list every BtpOperator: %w", err)
	}
	var candidates []*v1alpha1.BtpOperator
	for i := range list.Items {
		if item := &list.Items[i]; item.DeletionTimestamp == nil || controllerutil.ContainsFinalizer(item, v1alpha1.Finalizer) {
			candidates = append(candidates, item)
		}
	}
	if !slices.ContainsFunc(candidates, func(c *v1alpha1.BtpOperator) bool { return w.is(c) && c.ResourceVersion == w.resource.ResourceVersion }) {
		return nil, lifecycle.ErrStale
	}
	slices.SortFunc(candidates, func(a, b *v1alpha1.BtpOperator) int { return lifecycle.CompareAge(a, b) })
	var err error
	if w.inventory, err = w.readInventory(ctx); err != nil {
		return nil, err
	}
	incumbent, err := w.incumbent(ctx, candidates)
	return cmp.Or(incumbent, first(candidates, w.eligible)), err
}

// incumbent returns the resource that already runs the module. Until there is an inventory, as when taking over
// from btp-manager, that is told from finalizer and status, which others than the operator may have written.
func (w *work) incumbent(ctx context.Context, candidates []*v1alpha1.BtpOperator) (*v1alpha1.BtpOperator, error) {
	if w.inventory.Primary != "" {
		return first(candidates, func(c *v1alpha1.BtpOperator) bool {
			return client.ObjectKeyFromObject(c).String() == w.inventory.Primary
		}), nil
	}
	claimants := slices.DeleteFunc(slices.Clone(candidates), func(c *v1alpha1.BtpOperator) bool {
		return !controllerutil.ContainsFinalizer(c, v1alpha1.Finalizer) || lifecycle.ReadyCondition(c).Reason == "" || stoodBy(c)
	})
	if claimant := first(claimants, w.eligible); claimant != nil || len(claimants) == 0 {
		return claimant, nil
	}
	var deployments appsv1.DeploymentList
	err := w.env.Live.List(ctx, &deployments, client.InNamespace(w.namespace()),
		client.MatchingLabels{resources.ManagedByLabel: resources.ManagedBy}, client.HasLabels{resources.ChartVersionLabel})
	if err != nil || len(deployments.Items) == 0 {
		return nil, err
	}
	return claimants[0], nil
}

func first(candidates []*v1alpha1.BtpOperator, accept func(*v1alpha1.BtpOperator) bool) *v1alpha1.BtpOperator {
	if i := slices.IndexFunc(candidates, accept); i >= 0 {
		return candidates[i]
	}
	return nil
}

func (w *work) is(resource *v1alpha1.BtpOperator) bool {
	return resource != nil && resource.UID == w.resource.UID
}

func stoodBy(resource *v1alpha1.BtpOperator) bool {
	reason := lifecycle.ReadyCondition(resource).Reason
	return reason == v1alpha1.ReasonOlderCRExists || reason == v1alpha1.ReasonWrongNamespaceOrName
}

// standBy is the whole reconcile of a resource that is not the primary.
func (w *work) standBy(primary *v1alpha1.BtpOperator) error {
	w.rec.RemoveFinalizer()
	status := &w.resource.Status
	*status = v1alpha1.BtpOperatorStatus{State: status.State, Conditions: status.Conditions}
	switch {
	case w.eligible(w.resource):
		return lifecycle.Stalled(v1alpha1.ReasonOlderCRExists,
			"BtpOperator %s drives the module. This one takes over when that one is gone; delete it if that is not wanted", client.ObjectKeyFromObject(primary))
	case w.flags.rule == fixed:
		return lifecycle.Stalled(v1alpha1.ReasonWrongNamespaceOrName, "Only BtpOperator %s/%s can drive the module; delete this one", w.namespace(), fixedName)
	}
	return lifecycle.Stalled(v1alpha1.ReasonWrongNamespaceOrName, "Only a BtpOperator in the namespace %s can drive the module; delete this one", w.namespace())
}
