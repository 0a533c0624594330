package controller

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/resources"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// indexes find a dogu's cached objects by its key, so that a reconcile does not go through those of all dogus.
type indexes struct {
	// podsByDogu leaves out pods that have ended, which stay listed and hold nothing.
	podsByDogu *lifecycle.Reference[*corev1.Pod]
	// servicesByDogu goes by names alone.
	servicesByDogu *lifecycle.Reference[*corev1.Service]
	policiesByDogu *lifecycle.Reference[*networkingv1.NetworkPolicy]
}

func newIndexes(ctx context.Context, env operator.Env) (indexes, error) {
	const name = "dogu"
	pods, podsErr := lifecycle.NewReference(ctx, env, name, func(pod *corev1.Pod) []client.ObjectKey {
		if apply.HasPodEnded(*pod) {
			return nil
		}
		return lifecycle.KeysInNamespace(pod, pod.Labels[resources.NameLabel])
	})
	services, servicesErr := lifecycle.NewReference(ctx, env, name, func(service *corev1.Service) []client.ObjectKey {
		return lifecycle.KeysInNamespace(service, service.Name, resources.DoguOfLoadBalancer(service))
	})
	policies, policiesErr := lifecycle.NewReference(ctx, env, name, func(policy *networkingv1.NetworkPolicy) []client.ObjectKey {
		if dogu := doguOfLabels(policy); resources.IsPolicyName(dogu, policy.Name) {
			return lifecycle.KeysInNamespace(policy, dogu)
		}
		return nil
	})
	return indexes{pods, services, policies}, errors.Join(podsErr, servicesErr, policiesErr)
}
