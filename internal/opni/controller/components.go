package controller

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	aiv1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/ai/v1beta1"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

const (
	// stalledRetry retries a component that fails beside one that stalls. The outcome of the whole is only the stall.
	stalledRetry    = 5 * time.Second
	maxMessageBytes = 2048
	passwordCaveat  = "with a password, which they log and Opni's gateway and ingest plugin cannot use; set the NatsCluster's spec.authMethod to nkey"
)

var componentReady = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "quintet_opni_component_ready",
	Help: "Whether an enabled component of an OpniCluster is ready.",
}, []string{"cluster_namespace", "cluster_name", "component"})

func dropSeries(key client.ObjectKey) {
	componentReady.DeletePartialMatch(prometheus.Labels{"cluster_namespace": key.Namespace, "cluster_name": key.Name})
}

// disabled is the outcome of a component that is not wanted and has been removed. It gets no condition.
var disabled lifecycle.Outcome

type component struct {
	name string
	lifecycle.Outcome
}

// components are the outcomes of one reconcile, always in the same order.
type components struct {
	all   []component
	stale error
}

func (c *components) add(name string) func(lifecycle.Outcome, error) {
	return func(outcome lifecycle.Outcome, err error) {
		if lifecycle.IsInterrupted(err) {
			c.stale = err
		}
		if err != nil {
			outcome = lifecycle.OutcomeOf(err)
		}
		if outcome != disabled {
			text := strings.ReplaceAll(outcome.Message, "\n", "; ")
			outcome.Message = strings.ToValidUTF8(text[:min(len(text), maxMessageBytes)], "")
			c.all = append(c.all, component{name, outcome})
		}
	}
}

func (c *components) has(name string) bool {
	return slices.ContainsFunc(c.all, func(one component) bool { return one.name == name })
}

// severity orders outcomes. A cause outranks the rollouts and the components that wait for it.
func severity(o lifecycle.Outcome) int {
	switch {
	case o.State == lifecycle.StateStalled:
		return 5
	case o.State == lifecycle.StateFailing:
		return 4
	case o.State == lifecycle.StateReady:
		return 0
	case o.Reason == aiv1beta1.ReasonHeldBack:
		return 1
	case o.Reason == corev1beta1.ReasonRollingOut || o.Reason == corev1beta1.ReasonRecreating || o.Reason == aiv1beta1.ReasonMigrating ||
		o.Reason == aiv1beta1.ReasonCopying:
		return 2
	}
	return causeSeverity
}

const causeSeverity = 3

// gravest is errors.Join, except that among waits a cause outranks a rollout.
func gravest(problems ...error) error {
	problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil })
	if len(problems) == 0 {
		return nil
	}
	worst := lifecycle.OutcomeOf(slices.MaxFunc(problems, func(a, b error) int {
		return severity(lifecycle.OutcomeOf(a)) - severity(lifecycle.OutcomeOf(b))
	}))
	return &lifecycle.Error{State: worst.State, Reason: worst.Reason, Err: errors.Join(problems...)}
}

func joinText(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// publish makes the conditions and the series of the components those of this reconcile.
func (p *clusterReconciliation) publish() {
	cluster := p.Object
	cluster.Status.ComponentConditions = slices.DeleteFunc(cluster.Status.ComponentConditions, func(old metav1.Condition) bool {
		return old.Type != lifecycle.ConditionReady && old.Type != lifecycle.ConditionStalled && !p.components.has(old.Type)
	})
	for _, old := range p.memory.published {
		if !p.components.has(old.name) {
			componentReady.DeleteLabelValues(cluster.Namespace, cluster.Name, old.name)
		}
	}
	p.memory.published = p.components.all
	for _, c := range p.components.all {
		before := meta.FindStatusCondition(cluster.Status.ComponentConditions, c.name)
		if isCaveat(c.Outcome) && (before == nil || before.Reason != c.Reason) {
			p.Warn(c.Reason, "%s", c.Message)
		}
		meta.SetStatusCondition(&cluster.Status.ComponentConditions, metav1.Condition{
			Type: c.name, Status: c.Status(), Reason: c.Reason, Message: c.Message, ObservedGeneration: cluster.Generation,
		})
		ready := 0.0
		if c.State == lifecycle.StateReady {
			ready = 1
		}
		componentReady.WithLabelValues(cluster.Namespace, cluster.Name, c.name).Set(ready)
		if c.name == aiv1beta1.ComponentIndices {
			cluster.Status.IndexState = stateOf(c.State)
		}
	}
}

// isCaveat marks a component that has done all that we can, where someone else's set-up takes from its use.
func isCaveat(o lifecycle.Outcome) bool {
	return o.Reason == aiv1beta1.ReasonNoISM || o.Reason == aiv1beta1.ReasonNotSelected
}

// conclude derives the outcome of the whole from those of its components.
func (p *clusterReconciliation) conclude() (lifecycle.Outcome, error) {
	if p.components.stale != nil {
		return lifecycle.Outcome{}, p.components.stale
	}
	p.publish()
	var causes, progress, caveats []string
	for _, c := range p.components.all {
		switch line := c.name + ": " + c.Message; {
		case severity(c.Outcome) >= causeSeverity:
			causes = append(causes, line)
		case isCaveat(c.Outcome) || strings.HasSuffix(c.Message, passwordCaveat):
			caveats = append(caveats, line)
		case c.State != lifecycle.StateReady:
			progress = append(progress, line)
		}
		if c.State == lifecycle.StateFailing {
			p.RequeueAfter(stalledRetry)
		}
	}
	p.Object.Status.Conditions = causes
	worst := slices.MaxFunc(p.components.all, func(a, b component) int { return severity(a.Outcome) - severity(b.Outcome) })
	if worst.State == lifecycle.StateReady {
		return lifecycle.Ready(corev1beta1.ReasonRolledOut, "%s", joinText("Every component is ready", joinText(caveats...))), nil
	}
	return lifecycle.Outcome{}, &lifecycle.Error{State: worst.State, Reason: worst.Reason, Err: errors.New(cmp.Or(strings.Join(causes, "; "), joinText(progress...)))}
}
