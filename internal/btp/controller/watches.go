package controller

import (
	"context"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// The informers of objects that carry no label of ours.
const (
	settingsInformer    = "settings"
	credentialsInformer = "credentials"
	parametersInformer  = "parameters"
	clusterIDInformer   = "cluster ID"
)

// blockerBatch gathers the changes of instances and bindings, so that thousands of them cost a few reconciles.
const blockerBatch = 500 * time.Millisecond

var secretsResource = corev1.SchemeGroupVersion.WithResource("secrets")

// moduleKinds gives, by kind, the form in which the module's objects are cached. That is the form in which
// package resources builds them, except for Secrets.
func moduleKinds() map[string]client.Object {
	return map[string]client.Object{
		resources.KindCRD:               &apiextensionsv1.CustomResourceDefinition{},
		resources.KindDeployment:        &appsv1.Deployment{},
		resources.KindMutatingWebhook:   &admissionv1.MutatingWebhookConfiguration{},
		resources.KindValidatingWebhook: &admissionv1.ValidatingWebhookConfiguration{},
		"ConfigMap":                     &corev1.ConfigMap{},
		"NetworkPolicy":                 &networkingv1.NetworkPolicy{},
		"Secret":                        apply.SecretMetadata(),
		"Service":                       apply.MetadataOf(corev1.SchemeGroupVersion.WithKind("Service")),
		"ServiceAccount":                apply.MetadataOf(corev1.SchemeGroupVersion.WithKind("ServiceAccount")),
		"ClusterRole":                   apply.MetadataOf(rbacv1.SchemeGroupVersion.WithKind("ClusterRole")),
		"ClusterRoleBinding":            apply.MetadataOf(rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding")),
		"Role":                          apply.MetadataOf(rbacv1.SchemeGroupVersion.WithKind("Role")),
		"RoleBinding":                   apply.MetadataOf(rbacv1.SchemeGroupVersion.WithKind("RoleBinding")),
	}
}

func metadataListOf(version schema.GroupVersion, kind string) *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: apply.MetadataOf(version.WithKind(kind + "List")).TypeMeta}
}

func cacheScope(operator.Options) map[client.Object]cache.ByObject {
	scope := map[client.Object]cache.ByObject{
		&discoveryv1.EndpointSlice{}: {
			Namespaces: map[string]cache.Config{metav1.NamespaceDefault: {}},
			Label:      labels.SelectorFromSet(labels.Set{discoveryv1.LabelServiceName: "kubernetes"}),
		},
	}
	for _, kind := range moduleKinds() {
		scope[kind] = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{resources.ManagedByLabel: resources.ManagedBy})}
	}
	return scope
}

func (r *reconciler) watch(mgr manager.Manager, b *builder.Builder) error {
	wakeAll := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []reconcile.Request {
		return r.requests(ctx, false)
	})
	b.Watches(&v1alpha1.BtpOperator{}, wakeAll, builder.WithPredicates(lifecycle.IntentChanged()))
	b.Watches(&discoveryv1.EndpointSlice{}, wakeAll)
	for _, kind := range moduleKinds() {
		b.Watches(kind, wakeAll)
	}
	api, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	b.WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		wake := func(onlyDeleting bool, delay time.Duration) {
			for _, request := range r.requests(ctx, onlyDeleting) {
				queue.AddAfter(request, delay)
			}
		}
		r.startInformers(ctx, api, func() { wake(false, 0) }, func() { wake(true, blockerBatch) })
		return nil
	}))
	return nil
}

func (r *reconciler) startInformers(ctx context.Context, api metadata.Interface, wake, wakeDeleting func()) {
	r.informers.start(ctx, api, wake)
	configMaps := corev1.SchemeGroupVersion.WithResource("configmaps")
	r.informers.follow(settingsInformer, target{resource: configMaps, namespace: r.namespace(), name: r.flags.settings.ConfigName}, func() {
		found, _ := r.informers.objects(settingsInformer)
		customConfigApplied.Set(float64(len(found)))
		wake()
	})
	r.informers.follow(clusterIDInformer, target{resource: secretsResource, name: resources.ClusterIDSecret}, nil)
	r.informers.follow(parametersInformer, target{resource: secretsResource, labels: parametersLabel + "=true," + operandLabel + "!=true"}, nil)
	for _, kind := range blockerKinds {
		r.followBlockers(kind, wakeDeleting)
	}
}

func (r *reconciler) followCredentials(name string) {
	r.informers.follow(credentialsInformer, target{resource: secretsResource, namespace: r.namespace(), name: name}, nil)
}

func (r *reconciler) requests(ctx context.Context, onlyDeleting bool) []reconcile.Request {
	var list v1alpha1.BtpOperatorList
	// This fails only before the cache has started, and every resource gets a reconcile when it does.
	_ = r.env.Client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	var requests []reconcile.Request
	for _, resource := range list.Items {
		if !onlyDeleting || resource.DeletionTimestamp != nil {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&resource)})
		}
	}
	return requests
}
