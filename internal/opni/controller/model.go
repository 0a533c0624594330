package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quintet-ops/quintet/internal/opni/resources"
	aiv1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/ai/v1beta1"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/bounded"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

func modelController(k keeper) operator.Controller {
	r := &lifecycle.Reconciler[*aiv1beta1.PretrainedModel]{Env: k.env, Converge: k.convergeModel, Forget: k.interests.Forget}
	return r.Controller(func(_ manager.Manager, b *builder.Builder) error {
		k.interests.watch(b, &corev1.ConfigMap{})
		return nil
	})
}

func (k keeper) convergeModel(ctx context.Context, rec *lifecycle.Reconciliation[*aiv1beta1.PretrainedModel]) (lifecycle.Outcome, error) {
	model := rec.Object
	c := k.begin(model, rec)
	if err := resources.CheckModel(model); err != nil {
		return lifecycle.Outcome{}, lifecycle.Stalled(corev1beta1.ReasonInvalidSpec, "%w", err)
	}
	configMap := resources.ModelConfigMap(model)
	if err := c.apply(ctx, configMap); err != nil {
		return lifecycle.Outcome{}, err
	}
	model.Status.ConfigMap = &corev1.LocalObjectReference{Name: configMap.Name}
	return lifecycle.Ready(aiv1beta1.ReasonAvailable, "%s",
		joinText("An OpniCluster can list this model in spec.services.inference.pretrainedModels", unreadRemark(model.Spec.Hyperparameters))), nil
}

func unreadRemark(parameters aiv1beta1.Hyperparameters) string {
	if unread := resources.UnreadHyperparameters(parameters); len(unread) > 0 {
		return "Opni 0.12.1 does not read the hyperparameters " + bounded.Join(unread, ", ")
	}
	return ""
}
