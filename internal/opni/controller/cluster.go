package controller

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/quintet-ops/quintet/internal/opni/resources"
	aiv1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/ai/v1beta1"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// footprint is what must outlast a restore, which also changes the order of creation.
type footprint struct {
	Active        bool     `json:"active,omitempty"`
	RuleNamespace string   `json:"ruleNamespace,omitempty"`
	Adopted       []string `json:"adopted,omitempty"`
}

var clusterRecord = &lifecycle.Record[*aiv1beta1.OpniCluster, footprint]{
	Get: func(c *aiv1beta1.OpniCluster) footprint {
		return footprint{c.Status.Active, c.Status.PrometheusRuleNamespace, c.Status.Adopted}
	},
	Set: func(c *aiv1beta1.OpniCluster, f footprint) {
		c.Status.Active, c.Status.PrometheusRuleNamespace, c.Status.Adopted = f.Active, f.RuleNamespace, f.Adopted
	},
}

// clusters is the controller of OpniClusters.
type clusters struct {
	keeper
	settings *settings

	mu       sync.Mutex
	memories map[client.ObjectKey]*memory
}

// memory is what is kept of one OpniCluster between its reconciles. A restart may lose it.
type memory struct {
	indices indexVisits
	bucket  bucketCheck
	// published are the components that have a series.
	published []component
	// seaweed is the data of the internal S3's Secret. New keys would restart the server, and empty one without a claim.
	seaweed struct {
		owner types.UID
		data  map[string][]byte
	}
}

// clusterReconciliation is one reconcile over an OpniCluster.
type clusterReconciliation struct {
	children
	*lifecycle.Reconciliation[*aiv1beta1.OpniCluster]
	settings *settings
	memory   *memory
	// services gets each access as it is resolved.
	services   resources.Services
	components components
	// bucketProblem holds back the services that empty the nulog bucket.
	bucketProblem error
}

func clusterController(ctx context.Context, k keeper, s *settings) operator.Controller {
	c := &clusters{keeper: k, settings: s, memories: map[client.ObjectKey]*memory{}}
	context.AfterFunc(ctx, func() {
		for _, key := range k.interests.Readers() {
			dropSeries(key)
		}
	})
	r := &lifecycle.Reconciler[*aiv1beta1.OpniCluster]{
		Env: k.env, Finalizer: corev1beta1.Finalizer, LegacyFinalizers: []string{aiv1beta1.RuleFinalizer},
		Record: clusterRecord, Converge: c.converge, Forget: c.forget,
		Finalize: func(ctx context.Context, rec *lifecycle.Reconciliation[*aiv1beta1.OpniCluster]) error {
			// The Secret is that of the OpniCluster that runs.
			if err := c.newReconciliation(rec).dropForeignRule(ctx); err != nil || !rec.Object.Status.Active {
				return err
			}
			return k.applier.DeleteSecrets(ctx, rec.Object, resources.SeaweedSecretName)
		},
		Mirror: func(cluster *aiv1beta1.OpniCluster, outcome lifecycle.Outcome) {
			cluster.Status.State = stateOf(outcome.State)
			if cluster.DeletionTimestamp != nil || outcome.Reason == aiv1beta1.ReasonDuplicate {
				cluster.Status.Conditions = []string{outcome.Message}
			}
		},
	}
	return r.Controller(c.watch)
}

func (c *clusters) watch(mgr manager.Manager, b *builder.Builder) error {
	c.interests.watch(b,
		&appsv1.Deployment{}, &appsv1.StatefulSet{}, &corev1.Service{}, &corev1.ConfigMap{}, &corev1.PersistentVolumeClaim{},
		&networkingv1.NetworkPolicy{}, apply.SecretMetadata(), &corev1beta1.NatsCluster{}, &aiv1beta1.PretrainedModel{})
	// A Deployment of a model that is no longer listed has no note.
	b.Watches(&appsv1.Deployment{}, handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &aiv1beta1.OpniCluster{}))
	b.Watches(&aiv1beta1.OpniCluster{}, c.interests.wake("OpniCluster"), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	for _, kind := range append([]schema.GroupVersionKind{prometheusKind, serviceMonitorKind, ruleKind}, openSearchKinds...) {
		b.WatchesRawSource(c.interests.watchOnceServed(mgr, kind))
	}
	return nil
}

func (c *clusters) newReconciliation(rec *lifecycle.Reconciliation[*aiv1beta1.OpniCluster]) *clusterReconciliation {
	key := client.ObjectKeyFromObject(rec.Object)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.memories[key] == nil {
		c.memories[key] = &memory{}
	}
	return &clusterReconciliation{
		children: c.begin(rec.Object, rec), Reconciliation: rec, settings: c.settings, memory: c.memories[key],
		services: resources.Services{Cluster: rec.Object},
	}
}

func (c *clusters) forget(key client.ObjectKey) {
	c.interests.Forget(key)
	dropSeries(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.memories[key]; m != nil {
		m.indices.close()
	}
	delete(c.memories, key)
}

func (c *clusters) converge(ctx context.Context, rec *lifecycle.Reconciliation[*aiv1beta1.OpniCluster]) (lifecycle.Outcome, error) {
	p := c.newReconciliation(rec)
	wasActive := rec.Object.Status.Active
	if err := p.checkOldest(ctx); err != nil {
		return lifecycle.Outcome{}, err
	}
	if err := p.noteAdopted(ctx, wasActive); err != nil {
		return lifecycle.Outcome{}, err
	}
	rec.RequeueAfter(c.settings.recheck)
	rec.Object.Status.Auth = aiv1beta1.Auth{}

	p.components.add(aiv1beta1.ComponentNATS)(p.connectNATS(ctx))
	search, err := p.connectOpenSearch(ctx)
	p.components.add(aiv1beta1.ComponentOpenSearch)(search.outcome(), err)
	p.components.add(aiv1beta1.ComponentS3)(p.connectS3(ctx))
	prometheus := sync.OnceValues(func() (*monitoringv1.Prometheus, error) { return p.findPrometheus(ctx) })
	for _, w := range p.workloads(prometheus) {
		p.components.add(w.component)(p.runWorkload(ctx, w))
	}
	p.components.add(aiv1beta1.ComponentModels)(p.runModels(ctx))
	p.components.add(aiv1beta1.ComponentMonitoring)(p.monitor(ctx, prometheus))
	if p.components.stale == nil {
		// OpenSearch comes last, so that no workload waits for its timeouts.
		p.components.add(aiv1beta1.ComponentIndices)(p.ensureIndices(ctx, search))
	}
	return p.conclude()
}

// checkOldest lets one OpniCluster of a namespace run, since its children have fixed names.
func (p *clusterReconciliation) checkOldest(ctx context.Context) error {
	cluster := p.Object
	p.note(&aiv1beta1.OpniCluster{ObjectMeta: p.named("")})
	var all aiv1beta1.OpniClusterList
	if err := p.env.Client.List(ctx, &all, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	// One that runs already stays, since a restore renews creation times.
	idle := func(c *aiv1beta1.OpniCluster) int {
		if clusterRecord.Of(c).Active || meta.FindStatusCondition(c.Status.ComponentConditions, aiv1beta1.ComponentNATS) != nil {
			return 0
		}
		return 1
	}
	oldest := slices.MinFunc(append(all.Items, *cluster), func(a, b aiv1beta1.OpniCluster) int {
		return cmp.Or(idle(&a)-idle(&b), lifecycle.CompareAge(&a, &b))
	})
	if cluster.Status.Active = oldest.Name == cluster.Name; cluster.Status.Active {
		return nil
	}
	p.publish()
	cluster.Status.IndexState, cluster.Status.Auth = "", aiv1beta1.Auth{}
	return lifecycle.Stalled(aiv1beta1.ReasonDuplicate, "a namespace runs one OpniCluster, and %s came first; delete one, or move it to another namespace", oldest.Name)
}

// noteAdopted records the Deployments of an earlier operator before they are changed, and stores the finalizer.
func (p *clusterReconciliation) noteAdopted(ctx context.Context, wasActive bool) error {
	var reader client.Reader = p.env.Client
	if !wasActive {
		reader = p.env.Live
	}
	var deployments appsv1.DeploymentList
	if err := reader.List(ctx, &deployments, client.InNamespace(p.Object.Namespace), client.MatchingLabels{"app.kubernetes.io/part-of": "opni"}); err != nil {
		return err
	}
	adopted := sets.New(p.Object.Status.Adopted...)
	for _, d := range deployments.Items {
		if security := d.Spec.Template.Spec.SecurityContext; p.controls(&d) && !resources.IsMarked(&d) && (security == nil || security.RunAsNonRoot == nil) {
			adopted.Insert(d.Name)
		}
	}
	if adopted.Len() > 0 {
		p.Object.Status.Adopted = sets.List(adopted)
	}
	return p.Persist(ctx)
}

func (p *clusterReconciliation) connectNATS(ctx context.Context) (none lifecycle.Outcome, err error) {
	nats := resources.NATS{NatsCluster: &corev1beta1.NatsCluster{ObjectMeta: p.named(p.Object.Spec.NatsCluster.Name)}}
	if nats.Name == "" {
		return none, lifecycle.Stalled(corev1beta1.ReasonInvalidSpec, "spec.natsCluster.name must name a NatsCluster of this namespace")
	}
	// A live read, since an old view would roll every service back.
	found, err := p.find(ctx, p.env.Live, nats.NatsCluster)
	if err != nil {
		return none, err
	}
	if !found || nats.DeletionTimestamp != nil {
		return none, lifecycle.Waiting(corev1beta1.ReasonNotFound, "the NatsCluster %s does not exist", nats.Name)
	}
	if tls := nats.Spec.TLS; tls != nil && !tls.RoutesOnly {
		return none, lifecycle.Stalled(aiv1beta1.ReasonTLSUnsupported, "Opni's services cannot be given the CA of the NatsCluster %s; set its spec.tls.routesOnly", nats.Name)
	}
	key := nats.AuthKey()
	if published := nats.Status.AuthSecretKeyRef; published == nil || published.Name != key.Name || published.Key != key.Key {
		return none, notReady(nats.NatsCluster)
	}
	values, err := p.values(ctx, client.ObjectKey{Namespace: nats.Namespace, Name: key.Name}, key.Key)
	if err != nil {
		return none, err
	}
	p.services.NATS = &resources.NATSAccess{Cluster: nats, Credential: values[0]}
	if nats.Replicas() == 0 {
		return none, lifecycle.Waiting(aiv1beta1.ReasonDependencyNotReady, "the NatsCluster %s has 0 replicas", nats.Name)
	}
	if !lifecycle.IsReady(nats.NatsCluster) {
		return none, notReady(nats.NatsCluster)
	}
	if !nats.UsesNkey() {
		return lifecycle.Ready(aiv1beta1.ReasonAvailable, "The services connect to %s %s", nats.URL(), passwordCaveat), nil
	}
	return lifecycle.Ready(aiv1beta1.ReasonAvailable, "The services connect to %s", nats.URL()), nil
}

// notReady passes on what a resource of ours says of itself.
func notReady(obj lifecycle.Object) error {
	ready := lifecycle.ReadyCondition(obj)
	switch {
	case ready.ObservedGeneration != obj.GetGeneration() || ready.Reason == corev1beta1.ReasonRollingOut:
		return lifecycle.Waiting(corev1beta1.ReasonRollingOut, "the %s %s is rolling out", kindOf(obj), obj.GetName())
	case meta.IsStatusConditionTrue(*obj.StatusConditions(), lifecycle.ConditionStalled):
		return lifecycle.Stalled(aiv1beta1.ReasonDependencyNotReady, "the %s %s is stalled: %s", kindOf(obj), obj.GetName(), ready.Message)
	}
	return lifecycle.Waiting(aiv1beta1.ReasonDependencyNotReady, "the %s %s is not ready: %s", kindOf(obj), obj.GetName(), ready.Message)
}

// mayRead guards the Secrets of other namespaces, which the author of an OpniCluster may have no right to.
func (p *clusterReconciliation) mayRead(namespace, what string) error {
	if namespace == p.Object.Namespace || slices.Contains(p.settings.secretNamespaces, namespace) {
		return nil
	}
	return lifecycle.Stalled(corev1beta1.ReasonNotAllowed,
		"%s are in the namespace %s, where pods cannot use them; to have them copied, add it to the operator's --secret-namespaces (the chart's secretNamespaces)", what, namespace)
}

// local returns the name of a Secret that pods can use for the keys: the source, or a copy of it.
func (p *clusterReconciliation) local(ctx context.Context, source client.ObjectKey, copyName string, data map[string][]byte) (string, error) {
	if source.Namespace != p.Object.Namespace {
		// A copy with the source's content is ours, also when a restore has taken its owner.
		isCopy := func(live metav1.Object) bool {
			stored, err := p.secret(ctx, client.ObjectKey{Namespace: live.GetNamespace(), Name: live.GetName()})
			return err == nil && maps.EqualFunc(dataOf(stored), data, bytes.Equal)
		}
		return copyName, p.apply(ctx, resources.SecretCopy(p.Object.Namespace, copyName, data), apply.AdoptIf(isCopy))
	}
	if source.Name == copyName {
		return copyName, nil
	}
	return source.Name, p.remove(ctx, p.secretNamed(copyName))
}
