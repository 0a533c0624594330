package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/plugin/cluster"
	"github.com/quintet-ops/quintet/pkg/apply"
)

// Family is what runs for some resources of one namespace.
type Family struct {
	// Workloads are the Deployments, ReplicaSets and StatefulSets.
	Workloads []metav1.PartialObjectMetadata
	Pods      []corev1.Pod
}

// FamilyOf follows the owner references down from the resources. A workload for which also holds belongs to it without one.
func FamilyOf(ctx context.Context, s *cluster.Session, namespace string, resources []cluster.Resource, also func(name string) bool) (f Family, err error) {
	owners := map[types.UID]bool{}
	for _, r := range resources {
		owners[r.GetUID()] = true
	}
	isOwned := func(obj metav1.Object) bool {
		return slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owners[owner.UID] })
	}
	for _, kind := range []string{"Deployment", "ReplicaSet", "StatefulSet"} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kind + "List"))
		err = errors.Join(err, unlessForbidden(s, s.Client.List(ctx, &list, client.InNamespace(namespace))))
		for _, workload := range list.Items {
			if workload.Kind = kind; isOwned(&workload) || also(workload.Name) {
				owners[workload.UID], f.Workloads = true, append(f.Workloads, workload)
			}
		}
	}
	var pods corev1.PodList
	err = errors.Join(err, unlessForbidden(s, s.Client.List(ctx, &pods, client.InNamespace(namespace))))
	f.Pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !isOwned(&pod) })
	return f, err
}

// followWorkloads looks for a pod that does not run, and then for a workload that cannot make one.
func (e *Explanation) followWorkloads(ctx context.Context, s *cluster.Session, r cluster.Resource, message string) (isCause bool, err error) {
	family, err := FamilyOf(ctx, s, r.GetNamespace(), []cluster.Resource{r}, func(name string) bool { return name != r.GetName() && mentions(message, name) })
	if err != nil {
		return false, err
	}
	var events corev1.EventList
	if err := unlessForbidden(s, s.Client.List(ctx, &events, client.InNamespace(r.GetNamespace()), client.MatchingFields{"type": corev1.EventTypeWarning})); err != nil {
		return false, err
	}
	slices.SortFunc(events.Items, func(a, b corev1.Event) int { return LastSeen(b).Compare(LastSeen(a)) })
	// addWarning adds the newest warning about an object, if there is one.
	addWarning := func(kind, name string, uid types.UID) bool {
		i := slices.IndexFunc(events.Items, func(event corev1.Event) bool {
			return event.InvolvedObject.Kind == kind && event.InvolvedObject.Name == name && (uid == "" || event.InvolvedObject.UID == uid)
		})
		if i >= 0 {
			e.add(r, kind, name, events.Items[i].Reason, events.Items[i].Message)
		}
		return i >= 0
	}
	for _, pod := range family.Pods {
		if e.followPod(r, &pod, addWarning) {
			return true, nil
		}
	}
	for _, workload := range family.Workloads {
		hasPod := slices.ContainsFunc(family.Pods, func(pod corev1.Pod) bool { return metav1.IsControlledBy(&pod, &workload) })
		if !hasPod && addWarning(workload.Kind, workload.Name, workload.UID) {
			e.Remedy = "Correct what keeps it from creating its pods, such as a quota, a pod security level or a missing service account."
			return true, nil
		}
	}
	return false, nil
}

func (e *Explanation) followPod(r cluster.Resource, pod *corev1.Pod, addWarning func(kind, name string, uid types.UID) bool) (isCause bool) {
	if apply.IsPodReady(pod) || pod.Status.Phase == corev1.PodSucceeded {
		return false
	}
	e.Remedy = fmt.Sprintf("Correct what the message names. More is in: kubectl describe pod %s --namespace=%s", pod.Name, pod.Namespace)
	if cause := apply.Unschedulable(pod); cause != "" {
		e.add(r, "Pod", pod.Name, corev1.PodReasonUnschedulable, cause)
		for _, volume := range pod.Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil && strings.Contains(cause, "PersistentVolumeClaim") && addWarning("PersistentVolumeClaim", claim.ClaimName, "") {
				e.Remedy = "Give the cluster that storage class or a default one, or name another before the volume exists."
				break
			}
		}
		return true
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if failure := apply.ContainerFailure(status, nil); failure != "" {
			e.add(r, "Pod", pod.Name, "ContainerFailed", "container "+status.Name+": "+failure)
			if status.State.Terminated != nil || status.LastTerminationState.Terminated != nil {
				e.Remedy = fmt.Sprintf("Correct what its log names: kubectl logs %s --container=%s --namespace=%s", pod.Name, status.Name, pod.Namespace)
			}
			return true
		}
	}
	return addWarning("Pod", pod.Name, pod.UID)
}

func (e *Explanation) add(r cluster.Resource, kind, name, reason, message string) {
	e.Chain = append(e.Chain, Link{
		Reference: Reference{Kind: kind, Namespace: r.GetNamespace(), Name: name}, Status: cluster.Status{State: cluster.NotReady, Reason: reason, Message: message},
	})
}

// LastSeen returns the time of an Event of either API.
func LastSeen(event corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}
