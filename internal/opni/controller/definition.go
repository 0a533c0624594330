// Package controller runs OpniClusters, PretrainedModels and NatsClusters.
package controller

import (
	"context"
	"errors"
	"flag"
	"strings"
	"time"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"go.uber.org/zap/zapcore"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/opni/resources"
	aiv1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/ai/v1beta1"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// +kubebuilder:rbac:groups=ai.opni.io,resources=opniclusters,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=ai.opni.io,resources=pretrainedmodels,verbs=get;list;watch
// +kubebuilder:rbac:groups=ai.opni.io,resources=opniclusters/status;pretrainedmodels/status,verbs=update
// +kubebuilder:rbac:groups=core.opni.io,resources=natsclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=core.opni.io,resources=natsclusters/status,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services;configmaps;secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=events,verbs=list
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=opensearch.org;opensearch.opster.io,resources=opensearchclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=prometheuses,verbs=get;list;watch
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=servicemonitors;prometheusrules,verbs=get;list;watch;create;patch;delete

const name = "opni-operator"

// Definition describes the operator.
func Definition() operator.Definition {
	s := &settings{}
	kinds := runtime.NewSchemeBuilder(aiv1beta1.AddToScheme, corev1beta1.AddToScheme, monitoringv1.AddToScheme)
	return operator.Definition{
		Name:        name,
		Lease:       "98e737d4.opni.io",
		AddToScheme: kinds.AddToScheme,
		Flags:       s.bind,
		Complete:    s.complete,
		Cache:       cached,
		Controllers: s.controllers,
	}
}

// settings are the operator's flags.
type settings struct {
	secretNamespaces []string
	recheck          time.Duration
	// namespace is that of the operator's pod, if it runs in one.
	namespace string
}

func (s *settings) bind(flags *flag.FlagSet, options *operator.Options) {
	flags.Func("secret-namespaces", "Comma-separated namespaces whose S3 and OpenSearch Secrets any OpniCluster may use and copy.", operator.AddNamespaces(&s.secretNamespaces))
	flags.DurationVar(&s.recheck, "recheck-interval", time.Minute, "How often OpenSearch, and whatever cannot be watched, is looked at again.")
	flags.Func("log-level", "debug, info, warn or error; the same as --zap-log-level.", func(text string) error {
		level, err := zapcore.ParseLevel(text)
		options.Log.Level = level
		return err
	})
}

func (s *settings) complete(*operator.Options) error {
	if s.recheck < time.Second {
		return errors.New("--recheck-interval must be at least 1s")
	}
	s.namespace = operator.PodNamespace()
	return nil
}

func (s *settings) controllers(ctx context.Context, env operator.Env) ([]operator.Controller, error) {
	// The legacy operator wrote under the name of its binary.
	applier := apply.New(env, name, "opni", "manager").WithAdoption(resources.IsChild)
	return []operator.Controller{
		natsController(newKeeper(env, applier), s), modelController(newKeeper(env, applier)), clusterController(ctx, newKeeper(env, applier), s),
	}, nil
}

// cached keeps only the identity of others' objects. A selector would hide the one that is in a child's way.
func cached(operator.Options) map[client.Object]cache.ByObject {
	byObject := map[client.Object]cache.ByObject{&corev1.Secret{}: {Transform: operator.DropAnnotations}}
	for _, kind := range []client.Object{&appsv1.Deployment{}, &appsv1.StatefulSet{}, &corev1.Service{}, &corev1.ConfigMap{}, &networkingv1.NetworkPolicy{}} {
		byObject[kind] = cache.ByObject{Transform: slim}
	}
	return byObject
}

func slim(item any) (any, error) {
	obj, ok := item.(client.Object)
	if !ok {
		return item, nil
	}
	obj.SetManagedFields(nil)
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && strings.Contains(owner.APIVersion, ".opni.io/") || resources.MayBeChild(obj) {
		return obj, nil
	}
	bare := emptyLike(obj)
	bare.SetUID(obj.GetUID())
	bare.SetResourceVersion(obj.GetResourceVersion())
	bare.SetOwnerReferences(obj.GetOwnerReferences())
	return bare, nil
}
