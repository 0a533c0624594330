package instance

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

func isPreparing(m members.Member) bool {
	return m.Container(resources.PrepareContainer).State.Running != nil
}

// reportServing leaves a server with other data closed to its dependants until observeServer says otherwise.
func (w workload) reportServing(instance *v1alpha1.Instance) {
	switch last := meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionServing); {
	case instance.Spec.Stopped && !w.legacy():
		lifecycle.SetCondition(instance, v1alpha1.ConditionServing, false, v1alpha1.ReasonStopped, "spec.stopped is set")
	case !w.isOpen(instance):
		lifecycle.SetCondition(instance, v1alpha1.ConditionServing, false, v1alpha1.ReasonStatefulSetWaitingForReady, "No pod of this operator accepts connections")
	case last == nil || last.Reason != v1alpha1.ReasonDataLost:
		setServing(instance)
	}
}

func setServing(instance *v1alpha1.Instance) {
	lifecycle.SetCondition(instance, v1alpha1.ConditionServing, true, v1alpha1.ReasonStatefulSetReady, "MySQL accepts connections")
}

// awaitPod says what keeps the present spec from serving.
func (c instances) awaitPod(ctx context.Context, rec *instanceReconciliation, w workload) error {
	waiting := func(format string, args ...any) error {
		return lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, format, args...)
	}
	switch {
	case rec.Object.Spec.Stopped && slices.ContainsFunc(w.pods, func(m members.Member) bool { return m.Pod != nil }):
		return waiting("MySQL is being stopped")
	case rec.Object.Spec.Stopped:
		return nil
	case rec.Object.IsReplicated():
		return c.awaitGroup(ctx, rec, w)
	case w.Pod == nil:
		return c.awaitCreation(ctx, rec, w.Set)
	case w.Pod.DeletionTimestamp != nil || !w.Current():
		if err := c.replaceStuckPod(ctx, w); err != nil {
			return err
		}
		return waiting("Pod %s is being replaced", w.Pod.Name)
	case w.Serving():
		return nil
	case isPreparing(w.Member):
		return c.prepareVolume(ctx, rec, w, w.Member, false)
	}
	if container, failure := w.FirstFailure(resources.MySQLContainer); failure != "" {
		return lifecycle.Stalled(v1alpha1.ReasonStatefulSetFailed, "Container %s of pod %s fails: %s", container, w.Pod.Name, failure)
	}
	if cause := apply.Unschedulable(w.Pod); cause != "" {
		return waiting("Pod %s is not scheduled: %s", w.Pod.Name, cause)
	}
	return waiting("MySQL in pod %s does not accept connections yet", w.Pod.Name)
}

// replaceStuckPod deletes an outdated pod that is not ready. A StatefulSet would wait for it forever, so that
// a bad image or option could not be taken back.
func (c instances) replaceStuckPod(ctx context.Context, w workload) error {
	if apply.IsPodReady(w.Pod) || w.Pod.DeletionTimestamp != nil || !w.RolloutBegun() || w.Set.Status.UpdateRevision == "" {
		return nil
	}
	err := c.Client.Delete(ctx, w.Pod, client.Preconditions{UID: &w.Pod.UID, ResourceVersion: &w.Pod.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return lifecycle.Transient(v1alpha1.ReasonStatefulSetFailed, "Cannot replace pod %s: %w", w.Pod.Name, err)
	}
	return nil
}

func (w workload) containerNotes(instance *v1alpha1.Instance) (notes []string) {
	for _, name := range []string{resources.MySQLContainer, resources.AgentContainer} {
		if last := w.Container(name).LastTerminationState.Terminated; last != nil && last.Reason == "OOMKilled" {
			notes = append(notes, fmt.Sprintf("its container %s ran out of memory and was killed at %s; raise its memory limit", name, last.FinishedAt.UTC().Format(time.RFC3339)))
		}
	}
	if failure := members.FailureOf(w.Container(resources.ExporterContainer)); failure != "" {
		notes = append(notes, "its exporter fails: "+failure)
	}
	for _, sidecar := range instance.Spec.Sidecars {
		if failure := apply.ContainerFailure(w.Container(sidecar.Name), nil); failure != "" {
			notes = append(notes, fmt.Sprintf("its sidecar %s fails: %s", sidecar.Name, failure))
		}
	}
	return notes
}

// awaitCreation gives the refusal, as by a quota, that keeps the StatefulSet from making its pod.
func (c instances) awaitCreation(ctx context.Context, rec *instanceReconciliation, set *appsv1.StatefulSet) error {
	switch refusal, err := apply.PodRefusal(ctx, c.Live, rec, set); {
	case err != nil:
		return err
	case refusal != "":
		return lifecycle.Stalled(v1alpha1.ReasonStatefulSetFailed, "StatefulSet %s cannot create its pod: %s", set.Name, refusal)
	}
	return lifecycle.Waiting(v1alpha1.ReasonStatefulSetWaitingForReady, "StatefulSet %s has no pod yet", set.Name)
}
