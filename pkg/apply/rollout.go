package apply

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Rollout is the state of a workload.
type Rollout struct {
	// Done means that every wanted replica runs the present template and is ready, and no other is left.
	Done bool
	// Message says what is awaited.
	Message string
}

// DeploymentRollout reads a Deployment's state.
func DeploymentRollout(d *appsv1.Deployment) Rollout {
	for _, condition := range d.Status.Conditions {
		failed := condition.Type == appsv1.DeploymentProgressing && condition.Status == corev1.ConditionFalse ||
			condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue
		if failed && d.Status.ObservedGeneration >= d.Generation {
			return Rollout{Message: fmt.Sprintf("Deployment %s: %s", d.Name, condition.Message)}
		}
	}
	return replicas{
		observed: d.Status.ObservedGeneration >= d.Generation, wanted: ptr.Deref(d.Spec.Replicas, 1),
		total: d.Status.Replicas, updated: d.Status.UpdatedReplicas, ready: d.Status.AvailableReplicas,
	}.rollout("Deployment " + d.Name)
}

// StatefulSetRollout reads a StatefulSet's state.
func StatefulSetRollout(s *appsv1.StatefulSet) Rollout {
	return replicas{
		observed: s.Status.ObservedGeneration >= s.Generation, wanted: ptr.Deref(s.Spec.Replicas, 1),
		total: s.Status.Replicas, updated: s.Status.UpdatedReplicas, ready: s.Status.ReadyReplicas,
	}.rollout("StatefulSet " + s.Name)
}

type replicas struct {
	observed                      bool
	wanted, total, updated, ready int32
}

func (r replicas) rollout(workload string) Rollout {
	switch {
	case !r.observed:
		return Rollout{Message: workload + " has not started its rollout yet"}
	case r.updated < r.wanted:
		return Rollout{Message: fmt.Sprintf("%s has %d of %d replicas updated", workload, r.updated, r.wanted)}
	case r.total > r.wanted:
		return Rollout{Message: fmt.Sprintf("%s has %d old replicas left", workload, r.total-r.wanted)}
	case r.ready < r.wanted:
		return Rollout{Message: fmt.Sprintf("%s has %d of %d replicas ready", workload, r.ready, r.wanted)}
	}
	return Rollout{Done: true, Message: workload + " is rolled out"}
}
