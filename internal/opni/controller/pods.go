package controller

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

const (
	// progressPoll paces the steps that wait for a server, which no watch shows.
	progressPoll = time.Second
	// problemPoll paces the look at a server that does not answer or does not start.
	problemPoll = 10 * time.Second
	// restartedAnnotation is what kubectl rollout restart sets.
	restartedAnnotation = "kubectl.kubernetes.io/restartedAt"
)

func isObserved(set *appsv1.StatefulSet) bool {
	return set.Generation > 0 && set.Status.ObservedGeneration >= set.Generation
}

// restartsAnyway tells whether the StatefulSet has no pod that runs its template as it is.
func restartsAnyway(set *appsv1.StatefulSet) bool {
	return set.UID == "" || isObserved(set) && (set.Status.Replicas == 0 || set.Status.UpdatedReplicas < set.Status.Replicas)
}

func isOutdated(pod *corev1.Pod, set *appsv1.StatefulSet) bool {
	return isObserved(set) && set.Status.UpdateRevision != "" && pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && apply.IsPodReady(pod)
}

// hasStarted tells whether the container has ever run, and so may have stored something.
func hasStarted(pod *corev1.Pod, container string) bool {
	status := apply.ContainerStatus(pod, container)
	return isReady(pod) || status.State.Running != nil || status.State.Terminated != nil || status.LastTerminationState.Terminated != nil
}

// podsOf lists live, by ordinal, the pods that the selector and the StatefulSet's name describe. They may have no owner.
func (c children) podsOf(ctx context.Context, set string, selector labels.Selector) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := c.env.Live.List(ctx, &pods, client.InNamespace(c.owner.GetNamespace()), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("list the pods of StatefulSet %s: %w", set, err)
	}
	ordinal := func(pod corev1.Pod) int {
		if number, err := strconv.Atoi(strings.TrimPrefix(pod.Name, set+"-")); err == nil {
			return number
		}
		return -1
	}
	own := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return ordinal(pod) < 0 })
	slices.SortFunc(own, func(a, b corev1.Pod) int { return ordinal(a) - ordinal(b) })
	return own, nil
}

// replacePod deletes the pod that was looked at, and no later one of its name.
func (c children) replacePod(ctx context.Context, pod *corev1.Pod) error {
	if err := c.report.Confirm(ctx); err != nil {
		return err
	}
	if err := apply.DeleteByUID(ctx, c.env.Client, pod); err != nil {
		return fmt.Errorf("delete pod %s: %w", pod.Name, err)
	}
	return c.poll(corev1beta1.ReasonRollingOut, "pod %s is being replaced", pod.Name)
}

// poll reports a wait, and looks again soon.
func (c children) poll(reason, format string, args ...any) error {
	c.report.RequeueAfter(progressPoll)
	return lifecycle.Waiting(reason, format, args...)
}

// acceptsLoss tells whether the user has agreed to the change that the token stands for.
func (c children) acceptsLoss(token string) bool {
	given := c.owner.GetAnnotations()[corev1beta1.AcceptDataLossAnnotation]
	return given == token || given == "always"
}

// holdForLoss stalls a change that would lose data, unless the user has agreed to it.
func (c children) holdForLoss(token, format string, args ...any) error {
	if c.acceptsLoss(token) {
		return nil
	}
	c.report.RequeueAfter(problemPoll)
	return lifecycle.Stalled(corev1beta1.ReasonDataAtRisk, "%s; to go on regardless, set the annotation %s=%s",
		fmt.Sprintf(format, args...), corev1beta1.AcceptDataLossAnnotation, token)
}
