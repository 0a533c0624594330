// Package replication holds the loop that directs the three members of an Instance: it gathers their reports, asks
// package topology for the next step, stores that in status, and takes it.
package replication

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/topology"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

const (
	// workers is enough for the primaries of a whole node to fail over at once. No step waits for an agent.
	workers = 16
	// standbyDelay leaves each step to the leader, unless that has died with the primary's node.
	standbyDelay = time.Second
)

type (
	director struct {
		loop.Shared
		groups *groups
		// elected is closed in the replica of the operator that holds the lease.
		elected <-chan struct{}
	}
	reconciliation = lifecycle.Reconciliation[*v1alpha1.Instance]
)

// Controller returns the loop. It also runs in standby operators.
func Controller(ctx context.Context, shared loop.Shared) operator.Controller {
	d := &director{Shared: shared, groups: newGroups(ctx, shared.Members)}
	secondary := &lifecycle.SecondaryLoop[*v1alpha1.Instance]{Env: shared.Env, Name: "replication", Workers: workers, OnStandby: true, Step: d.step, Forget: d.groups.forget}
	return secondary.Controller(func(mgr manager.Manager, b *builder.Builder) error {
		d.elected = mgr.Elected()
		byLabel := loop.WakeNamed(func(child client.Object) []string { return []string{resources.InstanceOf(child)} })
		b.WatchesRawSource(d.groups.source(d.elected)).
			Watches(&v1alpha1.Instance{}, loop.WakeItself(), loop.ReplicationChanged()).
			Watches(&appsv1.StatefulSet{}, byLabel).Watches(&corev1.Pod{}, byLabel).Watches(&corev1.Service{}, byLabel).
			Watches(&v1alpha1.Operation{}, loop.WakeNamed(func(o *v1alpha1.Operation) []string { return []string{o.Spec.Instance} }))
		return nil
	})
}

func (d *director) isLeader() bool {
	select {
	case <-d.elected:
		return true
	default:
		return false
	}
}

func (d *director) step(ctx context.Context, rec *reconciliation) error {
	instance := rec.Object
	if !instance.IsReplicated() {
		d.groups.forget(client.ObjectKeyFromObject(instance))
		return nil
	}
	if stopped, err := d.isStopped(ctx, instance); stopped || err != nil {
		if stopped {
			d.groups.forget(client.ObjectKeyFromObject(instance))
			topology.Stop(instance.Status.Replication)
		}
		return err
	}
	g := d.groups.of(instance)
	cluster, pods, isKnown, err := d.gather(ctx, instance, g)
	if err != nil || !isKnown {
		return err
	}
	step, isLeader := topology.Decide(cluster), d.isLeader()
	if !isLeader && !g.standbyMayTake(cluster.Stored, step, rec.RequeueAfter) {
		return nil
	}
	instance.Status.Replication = &step.Next
	calls := g.due(step.Calls)
	if len(step.Calls) > 0 {
		rec.RequeueAfter(repeatCalls)
	}
	if len(calls) > 0 || step.Replace != "" || !equality.Semantic.DeepEqual(step.Next, cluster.Stored) {
		if err := rec.Commit(ctx); err != nil {
			return err
		}
	}
	for _, call := range calls {
		g.send(instance, call)
	}
	announce(rec, cluster.Stored, step, calls)
	if err := d.route(ctx, rec); err != nil || !isLeader {
		return err
	}
	recordMetrics(instance, cluster)
	return errors.Join(d.label(ctx, instance, cluster, pods), d.replace(ctx, pods, step.Replace))
}

// isStopped goes by the StatefulSet too, so that no server that still runs is left without direction.
func (d *director) isStopped(ctx context.Context, instance *v1alpha1.Instance) (bool, error) {
	if !instance.Spec.Stopped {
		return false, nil
	}
	set, err := loop.Find[appsv1.StatefulSet](ctx, d.Client, instance.Namespace, instance.Name, v1alpha1.ReasonFailingOver)
	return set != nil && resources.IsStopped(set), err
}

// gather reports isKnown once each pod's agent has answered or has had its time to.
func (d *director) gather(ctx context.Context, instance *v1alpha1.Instance, g *group) (c topology.Cluster, pods []members.Member, isKnown bool, err error) {
	c = topology.Cluster{Stored: *instance.Status.Replication.DeepCopy(), NewGroup: string(uuid.NewUUID())}
	c.ScaleDown = instance.Spec.Replicas != v1alpha1.GroupSize && instance.MayRestart()
	set, err := loop.Find[appsv1.StatefulSet](ctx, d.Client, instance.Namespace, instance.Name, v1alpha1.ReasonFailingOver)
	if err != nil {
		return c, nil, false, err
	}
	isKnown = true
	for _, name := range resources.MemberNames(instance.Name) {
		pod := members.Member{Set: set}
		if pod.Pod, err = loop.Find[corev1.Pod](ctx, d.Client, instance.Namespace, name, v1alpha1.ReasonFailingOver); err != nil {
			return c, nil, false, err
		}
		member, known := g.member(instance, name, pod.Pod)
		member.Pod = describePod(pod)
		c.Members, pods, isKnown = append(c.Members, member), append(pods, pod), isKnown && known
	}
	c.Switchover, err = d.dueSwitchover(ctx, instance)
	return c, pods, isKnown, err
}

func describePod(m members.Member) (pod topology.Pod) {
	if m.Pod == nil {
		return pod
	}
	pod = topology.Pod{Address: m.Pod.Status.PodIP, Terminating: m.Pod.DeletionTimestamp != nil, Single: !resources.IsMember(&m.Pod.Spec)}
	pod.Outdated = m.Set != nil && resources.IsMember(&m.Set.Spec.Template.Spec) && m.RolloutBegun() && m.Set.Status.UpdateRevision != "" && !m.Current()
	if _, pod.Failure = m.FirstFailure(resources.MySQLContainer); pod.Failure == "" {
		pod.Failure = apply.Unschedulable(m.Pod)
	}
	return pod
}

// dueSwitchover returns the oldest one that is asked for, once the last one has recorded its end.
func (d *director) dueSwitchover(ctx context.Context, instance *v1alpha1.Instance) (*topology.Request, error) {
	operations, err := d.OperationsByInstance.Referrers(ctx, client.ObjectKeyFromObject(instance))
	last := instance.Status.Replication.Switchover.Operation
	isBusy := slices.ContainsFunc(operations, func(o *v1alpha1.Operation) bool {
		return o.ID() == last && o.Status.EndTime == nil && !lifecycle.IsPaused(o)
	})
	operations = slices.DeleteFunc(operations, func(o *v1alpha1.Operation) bool {
		return o.Spec.Type != v1alpha1.OperationTypeSwitchover || !loop.IsRequested(o) || o.ID() == last || !o.IsDue(instance, d.Clock.Now()) || isBusy && !o.Spec.AcceptDataLoss
	})
	if len(operations) == 0 {
		return nil, err
	}
	oldest := slices.MinFunc(operations, func(a, b *v1alpha1.Operation) int { return lifecycle.CompareAge(a, b) })
	live, err := loop.Find[v1alpha1.Operation](ctx, d.Live, instance.Namespace, oldest.Name, v1alpha1.ReasonFailingOver)
	if live == nil || live.ResourceVersion != oldest.ResourceVersion {
		return nil, err // Its watch follows.
	}
	return &topology.Request{ID: live.ID(), Member: live.Spec.Member, AcceptDataLoss: live.Spec.AcceptDataLoss}, nil
}

func announce(rec *reconciliation, before v1alpha1.Replication, step topology.Step, calls []topology.Call) {
	switch {
	case step.Cause != "" && step.Next.Target == "":
		failovers.WithLabelValues(rec.Object.Namespace, rec.Object.Name).Inc()
		rec.Warn(v1alpha1.ReasonFailingOver, "Epoch %d begins: %s", step.Next.Epoch, step.Cause)
	case step.Cause != "":
		rec.Event(v1alpha1.ReasonFailingOver, "Epoch %d begins: %s", step.Next.Epoch, step.Cause)
	case step.Next.Phase == v1alpha1.PhaseOpen && before.Phase == v1alpha1.PhasePromoting:
		rec.Event(v1alpha1.ReasonPromoted, "%s is the primary in epoch %d", step.Next.Primary, step.Next.Epoch)
	}
	for _, call := range calls {
		if call.Clone != nil && len(call.Discards) > 0 {
			rec.Warn(v1alpha1.ReasonCloning, "%s gets a copy of the primary, and loses the transactions that only it has: %s", call.Member, call.Discards)
		} else if call.Clone != nil {
			rec.Event(v1alpha1.ReasonCloning, "%s gets a copy of the primary", call.Member)
		}
	}
}
