package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// refusalRecheck paces the look at a StatefulSet's Events, which are not watched.
const refusalRecheck = 5 * time.Second

// ContainerStatus returns the zero status for a container that the pod does not report, or a pod that is nil.
func ContainerStatus(pod *corev1.Pod, name string) corev1.ContainerStatus {
	if pod != nil {
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.Name == name {
				return status
			}
		}
	}
	return corev1.ContainerStatus{}
}

// IsPodReady tells whether the pod's Ready condition holds, as it still may while the pod is being deleted.
func IsPodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

// HasPodEnded tells whether the pod's containers will never run again.
func HasPodEnded(pod corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// PodFailure says why a pod does not run: it is not scheduled, or one of its containers fails. It is empty for
// a pod that runs or is only starting.
func PodFailure(pod *corev1.Pod) string {
	if cause := Unschedulable(pod); cause != "" {
		return fmt.Sprintf("pod %s is not scheduled: %s", pod.Name, cause)
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if failure := ContainerFailure(status, nil); failure != "" {
			return fmt.Sprintf("container %s of pod %s fails: %s", status.Name, pod.Name, failure)
		}
	}
	return ""
}

// Unschedulable returns the scheduler's message if it has found no node for the pod.
func Unschedulable(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return cmp.Or(condition.Message, condition.Reason)
		}
	}
	return ""
}

// ContainerFailure says why a container is down. It is empty if the container runs, has succeeded or has not had
// its turn. Explain, which may be nil, picks the cause out of a termination message; that message is never quoted
// whole, since it may hold secrets.
func ContainerFailure(status corev1.ContainerStatus, explain func(message string) string) string {
	ended := status.State.Terminated
	if waiting := status.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "", "ContainerCreating", "PodInitializing":
			return ""
		case "ErrImagePull", "ImagePullBackOff":
			return "cannot pull the image " + status.Image + "; check its name and the pod's pull secrets"
		}
		if ended = status.LastTerminationState.Terminated; ended == nil {
			return strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
		}
	}
	switch {
	case ended == nil || ended.ExitCode == 0:
		return ""
	case ended.Reason == "OOMKilled":
		return "it ran out of memory and was killed; raise its memory limit"
	case explain != nil && explain(ended.Message) != "":
		return explain(ended.Message)
	}
	return fmt.Sprintf("%s, exit code %d; its log says more", ended.Reason, ended.ExitCode)
}

// PodRefusal returns the last refusal, as by a quota, that kept the StatefulSet from creating a pod, and asks for
// another reconcile. Call it only while a pod is missing. Unlike a Deployment, a StatefulSet reports this only in
// Events, so the operator needs the permission to list those of the core group.
func PodRefusal(ctx context.Context, live client.Reader, rec lifecycle.Scope, set *appsv1.StatefulSet) (string, error) {
	rec.RequeueAfter(refusalRecheck)
	var events corev1.EventList
	err := live.List(ctx, &events, client.InNamespace(set.Namespace), client.MatchingFields{"involvedObject.uid": string(set.UID)})
	if err != nil {
		return "", fmt.Errorf("list the Events of StatefulSet %s: %w", set.Name, err)
	}
	creations := slices.DeleteFunc(events.Items, func(e corev1.Event) bool { return e.Reason != "FailedCreate" && e.Reason != "SuccessfulCreate" })
	if len(creations) == 0 {
		return "", nil
	}
	// Within one second a refusal counts as the later, since the PVC is created just before the pod is refused.
	last := slices.MaxFunc(creations, func(a, b corev1.Event) int {
		return cmp.Or(a.LastTimestamp.Compare(b.LastTimestamp.Time), strings.Compare(b.Reason, a.Reason))
	})
	if last.Reason != "FailedCreate" {
		return "", nil
	}
	return last.Message, nil
}
