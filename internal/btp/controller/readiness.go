package controller

import (
	"context"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

func (w *work) installAndAwait(ctx context.Context) (lifecycle.Outcome, error) {
	p, err := w.install(ctx)
	if err != nil {
		return lifecycle.Outcome{}, err
	}
	if awaited := p.awaited(); awaited != "" {
		return lifecycle.Outcome{}, w.await(p, awaited)
	}
	health := w.checkHealth(ctx, p)
	if cause := health.failure(v1alpha1.ConditionWebhookAvailable); cause != "" {
		return lifecycle.Outcome{}, w.await(p, cause)
	}
	w.inventory.Change = nil
	if err := w.storeInventory(ctx); err != nil {
		return lifecycle.Outcome{}, err
	}
	w.resource.Status.Rollout, w.resource.Status.ChartVersion = nil, p.chartVersion
	if err := w.obstacles(p, health); err != nil {
		return lifecycle.Outcome{}, err
	}
	outcome := lifecycle.Ready(v1alpha1.ReasonReconcileSucceeded, "The module is installed from the chart %s and rolled out", p.chartVersion)
	if len(p.missingNamespaces) > 0 {
		outcome.Message += "; these allowed namespaces do not exist: " + strings.Join(p.missingNamespaces, ", ")
	}
	if w.ignoresValues() {
		outcome.Message += fmt.Sprintf("; spec.values is ignored outside the namespace %s", w.namespace())
	}
	if len(w.resource.Status.IgnoredSettings) > 0 {
		outcome.Message += "; some settings are ignored, see status.ignoredSettings"
	}
	return outcome, nil
}

// obstacles are what a person must see to although the operand runs.
func (w *work) obstacles(p *plan, health healthChecks) error {
	if len(p.held) > 0 {
		w.rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return lifecycle.Stalled(v1alpha1.ReasonChangeHeld, "%s", strings.Join(p.held, ". "))
	}
	if cause := health.failure(v1alpha1.ConditionCredentialsValid); cause != "" {
		return lifecycle.Stalled(v1alpha1.ReasonCredentialsRefused, "Correct Secret %s: %s", p.required.Name, cause)
	}
	if cause := health.failure(v1alpha1.ConditionPodsAdmitted); cause != "" {
		return lifecycle.Stalled(v1alpha1.ReasonReconcileFailed, "%s", cause)
	}
	return nil
}

// awaited says what keeps an applied module from being ready.
func (p *plan) awaited() string {
	if len(p.terminating) > 0 {
		return located(p.terminating[0]) + " is being deleted, and will be made again when it is gone"
	}
	if rollout := apply.DeploymentRollout(p.Deployment); !rollout.Done {
		return rollout.Message
	}
	if p.Deployment.Status.AvailableReplicas == 0 {
		return "Deployment " + p.Deployment.Name + " has no replicas, so the webhooks refuse every instance and binding"
	}
	for _, obj := range p.Objects {
		if crd, isCRD := obj.(*apiextensionsv1.CustomResourceDefinition); isCRD && !isEstablished(crd) {
			return "CustomResourceDefinition " + crd.Name + " is not established"
		}
	}
	return ""
}

// await gives each generation of the Deployment its own ReadyTimeout.
func (w *work) await(p *plan, awaited string) error {
	status := &w.resource.Status
	if status.Rollout == nil || status.Rollout.DeploymentGeneration != p.Deployment.Generation {
		status.Rollout = &v1alpha1.Rollout{DeploymentGeneration: p.Deployment.Generation, StartedAt: *w.env.Now()}
	}
	left := w.settings.ReadyTimeout - w.env.Clock.Since(status.Rollout.StartedAt.Time)
	if left <= 0 {
		return lifecycle.Stalled(w.failureReason(), "Not ready after %s: %s. Look at its pods and Events in the namespace %s", w.settings.ReadyTimeout, awaited, w.namespace())
	}
	w.rec.RequeueAfter(left)
	return lifecycle.Waiting(w.progressReason(), "%s", awaited)
}
