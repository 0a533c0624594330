package controller

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quintet-ops/quintet/internal/opni/natsadmin"
	"github.com/quintet-ops/quintet/internal/opni/resources"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// templateAnnotation digests the pod template that a StatefulSet was last given.
const templateAnnotation = "quintet.dev/template"

// natsFootprint outlasts the StatefulSet, since JetStream needs a majority of the members that it has had.
type natsFootprint struct {
	Members int32 `json:"members,omitempty"`
}

var natsRecord = &lifecycle.Record[*corev1beta1.NatsCluster, natsFootprint]{
	Get: func(n *corev1beta1.NatsCluster) natsFootprint { return natsFootprint{n.Status.Members} },
	Set: func(n *corev1beta1.NatsCluster, f natsFootprint) { n.Status.Members = f.Members },
}

func natsController(k keeper, s *settings) operator.Controller {
	secrets := &secretMemory{}
	r := &lifecycle.Reconciler[*corev1beta1.NatsCluster]{
		Env: k.env, Finalizer: corev1beta1.Finalizer, Record: natsRecord,
		Forget: func(key client.ObjectKey) {
			k.interests.Forget(key)
			secrets.Delete(key)
		},
		Mirror: func(nats *corev1beta1.NatsCluster, outcome lifecycle.Outcome) {
			nats.Status.State = stateOf(outcome.State)
		},
		Converge: func(ctx context.Context, rec *lifecycle.Reconciliation[*corev1beta1.NatsCluster]) (lifecycle.Outcome, error) {
			p := &natsReconciliation{
				children: k.begin(rec.Object, rec), nats: resources.NATS{NatsCluster: rec.Object}, admin: natsadmin.Client{Outside: k.env.Outside},
				settings: s, secrets: secrets.of(client.ObjectKeyFromObject(rec.Object)),
			}
			return p.converge(ctx)
		},
		Finalize: func(ctx context.Context, rec *lifecycle.Reconciliation[*corev1beta1.NatsCluster]) error {
			return k.applier.DeleteSecrets(ctx, rec.Object, resources.NATS{NatsCluster: rec.Object}.ChildName(masterSuffix))
		},
	}
	return r.Controller(func(_ manager.Manager, b *builder.Builder) error {
		k.interests.watch(b, &appsv1.StatefulSet{}, &corev1.Service{}, &corev1.PersistentVolumeClaim{},
			&networkingv1.NetworkPolicy{}, apply.SecretMetadata())
		b.Watches(&policyv1.PodDisruptionBudget{}, handler.EnqueueRequestsFromMapFunc(k.readersOfBudget))
		return nil
	})
}

// natsReconciliation is one reconcile of a NatsCluster.
type natsReconciliation struct {
	children
	nats     resources.NATS
	admin    natsadmin.Client
	settings *settings
	secrets  map[string]*corev1.Secret

	// running is the StatefulSet as it was found. It has no UID if there is none.
	running *appsv1.StatefulSet
	// config is the stored configuration's Secret, or nil, and next is what the configuration is to have.
	config *corev1.Secret
	next   resources.NATSSettings
	// lossToken is the annotation's value that accepts what the present spec would lose.
	lossToken string
}

func (p *natsReconciliation) converge(ctx context.Context) (none lifecycle.Outcome, err error) {
	if err := p.findRunning(ctx); err != nil {
		return none, err
	}
	if err := p.nats.Check(); err != nil {
		return none, lifecycle.Stalled(corev1beta1.ReasonInvalidSpec, "%w", err)
	}
	if p.report.AddFinalizer(); p.nats.Status.Members == 0 {
		p.nats.Status.Members = p.nats.Replicas()
		if p.running.UID != "" && p.controls(p.running) {
			p.nats.Status.Members = ptr.Deref(p.running.Spec.Replicas, 1)
		}
	}
	if err := p.report.Persist(ctx); err != nil {
		return none, err
	}
	p.nats.Status.Replicas = p.running.Status.ReadyReplicas
	if err := p.credentials(ctx); err != nil {
		return none, err
	}
	if p.nats.Replicas() == 0 {
		return lifecycle.Ready(corev1beta1.ReasonScaledToZero, "No server runs; credentials and claims are kept"), p.stop(ctx)
	}
	if err := p.applyAccess(ctx); err != nil {
		return none, err
	}
	set, remark, err := p.applyServers(ctx)
	if err != nil {
		return none, err
	}
	p.nats.Status.Replicas = set.Status.ReadyReplicas
	return lifecycle.Ready(corev1beta1.ReasonRolledOut, "%s", joinText(apply.StatefulSetRollout(set).Message, remark)), p.drive(ctx, set)
}

// findRunning reads the StatefulSet live, unless an old view of it could undo nothing.
func (p *natsReconciliation) findRunning(ctx context.Context) error {
	p.running = &appsv1.StatefulSet{ObjectMeta: p.named(p.nats.ChildName(""))}
	found, err := p.find(ctx, p.env.Client, p.running)
	if err != nil {
		return err
	}
	p.first = !found && p.nats.Status.Members == 0 && !controllerutil.ContainsFinalizer(p.owner, corev1beta1.Finalizer)
	for _, suffix := range []string{masterSuffix, clientSuffix, configSuffix} {
		found, err := p.find(ctx, p.env.Client, p.secretNamed(p.nats.ChildName(suffix)))
		if err != nil {
			return err
		}
		p.first = p.first && !found
	}
	settled := p.nats.Status.ObservedGeneration == p.nats.Generation && len(p.running.Spec.VolumeClaimTemplates) > 0
	if p.first || settled && resources.ProbesHealth(&p.running.Spec.Template.Spec) {
		return nil
	}
	p.running = emptyLike(p.running)
	_, err = p.find(ctx, p.env.Live, p.running)
	return err
}

// stop removes all but the credentials and the PVCs.
func (p *natsReconciliation) stop(ctx context.Context) error {
	if p.running.UID != "" && p.controls(p.running) {
		p.lossToken = resources.Digest("stop", fmt.Sprint(p.running.Generation))
		if err := p.guardAll(ctx, restart{together: true, keepsClaims: true}); err != nil {
			return err
		}
	}
	p.nats.Status.Replicas = 0
	gone := []client.Object{emptyLike(p.running), p.secretNamed(p.nats.ChildName(configSuffix)), p.nats.DisruptionBudget(), p.nats.NetworkPolicy("")}
	for _, service := range p.nats.Services() {
		gone = append(gone, service)
	}
	if err := p.remove(ctx, gone...); err != nil || p.nats.Status.Members == 0 {
		return err
	}
	// Only PVCs remember the members.
	kept, err := p.find(ctx, p.env.Live, &corev1.PersistentVolumeClaim{ObjectMeta: p.named(resources.NATSVolume + "-" + p.nats.PodName(0))})
	if err == nil && !kept {
		p.nats.Status.Members = 0
	}
	return err
}

// applyAccess keeps the Services, the NetworkPolicy and the PodDisruptionBudget.
func (p *natsReconciliation) applyAccess(ctx context.Context) error {
	for _, service := range p.nats.Services() {
		if err := p.applyOrRecreate(ctx, service); err != nil {
			return err
		}
	}
	if err := p.applyIf(ctx, p.nats.Spec.NetworkPolicy != nil, p.nats.NetworkPolicy(p.settings.namespace)); err != nil {
		return err
	}
	return p.applyBudget(ctx)
}

func (p *natsReconciliation) applyIf(ctx context.Context, wanted bool, child client.Object) error {
	if wanted {
		return p.apply(ctx, child)
	}
	return p.remove(ctx, emptyLike(child))
}

// applyServers stores the configuration and the StatefulSet. If the change is refused, only logins and routes follow the spec.
func (p *natsReconciliation) applyServers(ctx context.Context) (set *appsv1.StatefulSet, remark string, err error) {
	members := p.nats.Status.Members
	set, remark, refusal := p.plan(ctx)
	if refusal != nil {
		p.nats.Status.Members, p.next.KeepJetStreamOf = members, dataOf(p.config)[resources.NATSConfigKey]
		if lifecycle.OutcomeOf(refusal).State != lifecycle.StateStalled || dataOf(p.config)[resources.ClusterPasswordKey] == nil {
			return nil, "", refusal
		}
	}
	if p.nats.Status.Members != members {
		if err := p.report.Persist(ctx); err != nil {
			return nil, "", err
		}
	}
	rolling := refusal == nil && (restartsAnyway(p.running) || p.running.Annotations[templateAnnotation] != set.Annotations[templateAnnotation])
	if err := p.applyConfig(ctx, rolling); err != nil {
		return nil, "", err
	}
	if refusal != nil {
		return nil, "", refusal
	}
	if p.nats.JetStream() && len(set.Spec.VolumeClaimTemplates) == 0 {
		remark = joinText(remark, "the streams are on an emptyDir, which goes with its pod")
	}
	if tls := p.next.TLS; tls != nil && len(tls.Server.Cert) > 0 {
		remark = joinText(remark, "clients and routes use TLS")
	} else if tls != nil {
		remark = joinText(remark, "only routes use TLS")
	}
	return set, remark, p.applyOrRecreate(ctx, set)
}

// plan builds the StatefulSet, and refuses one that would lose streams.
func (p *natsReconciliation) plan(ctx context.Context) (set *appsv1.StatefulSet, remark string, err error) {
	nats, running := &p.nats, p.running
	if nats.Storage, err = p.storageOf(ctx, running, nats.Selector(), resources.NATSVolume); err != nil {
		return nil, "", err
	}
	// Otherwise members leave one by one, in scaleDown.
	relaid := (nats.Members() > 1) != (nats.Replicas() > 1)
	if relaid || nats.Members() < nats.Replicas() || !nats.JetStream() || running.UID == "" && nats.Storage == (resources.Storage{}) {
		nats.Status.Members = nats.Replicas()
	}
	given := running.Annotations[templateAnnotation]
	nats.Untuned = p.staysUntuned()
	if set, remark, err = p.build(ctx); err == nil && nats.Untuned && given != "" && given != set.Annotations[templateAnnotation] {
		nats.Untuned = false
		set, remark, err = p.build(ctx)
	}
	if err != nil || running.UID == "" || !p.controls(running) {
		return set, remark, err
	}
	// A StatefulSet that gets its first digest keeps its template, so that no pod restarts.
	if discards := relaid || !nats.JetStream(); given != set.Annotations[templateAnnotation] && (given != "" || !nats.Untuned || discards) {
		err = p.guardAll(ctx, restart{together: discards, keepsClaims: !discards && len(set.Spec.VolumeClaimTemplates) > 0})
	}
	return set, remark, err
}

// staysUntuned tells whether the servers may keep the pods that the last release made. One that leaves may not, since
// it needs a configuration file of its own.
func (p *natsReconciliation) staysUntuned() bool {
	legacy, shrinking := p.running.Spec.ServiceName == "", p.nats.Members() > p.nats.Replicas()
	return !legacy && !shrinking && !restartsAnyway(p.running) && !resources.ProbesHealth(&p.running.Spec.Template.Spec)
}

func (p *natsReconciliation) build(ctx context.Context) (*appsv1.StatefulSet, string, error) {
	set := p.nats.StatefulSet()
	remark, err := p.fitClaims(ctx, set, p.running)
	if err != nil {
		return nil, "", err
	}
	template, err := json.Marshal(set.Spec.Template)
	set.Annotations = map[string]string{templateAnnotation: resources.Digest(string(template))}
	p.lossToken = resources.Digest(string(template), fmt.Sprint(p.nats.Replicas()), p.running.Spec.Template.Annotations[restartedAnnotation])
	return set, remark, err
}
