package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/podexec"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// execInImage runs a command in a pod of the descriptor's image, and waits without blocking for that pod to run.
func (r *reconciliation) execInImage(ctx context.Context, d *descriptor.Descriptor, command podexec.Command) ([]byte, error) {
	r.usesExecPod = true
	workload, _, err := r.workload(ctx, d)
	if err != nil {
		return nil, err
	}
	wanted, err := resources.ExecPod(workload)
	if err != nil {
		return nil, lifecycle.Stalled(v2.ReasonInvalidConfig, "%w", err)
	}
	pod, err := r.awaitHelperPod(ctx, wanted, v2.ReasonWaitingForExecPod, "image "+d.ImageReference()+" is read")
	if err != nil {
		return nil, err
	}
	return r.exec.Run(ctx, pod, r.dogu.Name, command)
}

// awaitHelperPod returns the pod once it runs. It replaces one that was made for another purpose, or has ended.
func (r *reconciliation) awaitHelperPod(ctx context.Context, wanted *corev1.Pod, reason, work string) (*corev1.Pod, error) {
	pod := podNamed(wanted.Name)
	exists, err := r.objects.Read(ctx, pod)
	switch {
	case err != nil:
		return nil, err
	case !exists:
		err = r.createHelperPod(ctx, wanted)
	case pod.Labels[resources.ExecPodLabel] != r.dogu.Name:
		err = fmt.Errorf("pod %s: %w", pod.Name, &apply.ForeignError{Controller: metav1.GetControllerOf(pod)})
	case pod.Annotations[resources.PurposeAnnotation] != wanted.Annotations[resources.PurposeAnnotation] || apply.HasPodEnded(*pod):
		err = r.deletePod(ctx, pod)
	case podexec.IsRunning(pod, wanted.Spec.Containers[0].Name):
		return pod, nil
	}
	if err != nil {
		return nil, apply.Reasons{Failed: reason}.Classify(r, err)
	}
	return nil, lifecycle.Waiting(reason, "pod %s, in which %s, does not run yet%s", pod.Name, work, podFailure(*pod))
}

func (r *reconciliation) createHelperPod(ctx context.Context, pod *corev1.Pod) error {
	if err := controllerutil.SetControllerReference(r.dogu, pod, r.env.Client.Scheme()); err != nil {
		return err
	}
	created := podNamed(pod.Name)
	return r.objects.Change(ctx, created, func() error {
		pod.DeepCopyInto(created)
		return nil
	})
}

func (r *reconciliation) deletePod(ctx context.Context, pod *corev1.Pod) error {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	if err := r.objects.Confirm(ctx); err != nil {
		return err
	}
	if err := apply.DeleteByUID(ctx, r.env.Client, pod); err != nil {
		return err
	}
	r.objects.Remember(podNamed(pod.Name))
	return nil
}

// removeIdlePods keeps a pod for a step that used it and did not finish: its deletion would wake that step again.
func (r *reconciliation) removeIdlePods(ctx context.Context) error {
	for _, helper := range []struct {
		name string
		used bool
	}{{resources.ExecPodName(r.dogu.Name), r.usesExecPod}, {resources.CheckpointPodName(r.dogu.Name), r.usesCheckpointPod}} {
		pod := podNamed(helper.name)
		_, err := r.objects.Read(ctx, pod)
		if err == nil && !helper.used && pod.Labels[resources.ExecPodLabel] == r.dogu.Name {
			err = r.deletePod(ctx, pod)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func podNamed(name string) *corev1.Pod { return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}} }

// podFailure says what keeps pods from running, as the end of a sentence.
func podFailure(pods ...corev1.Pod) string {
	for _, pod := range pods {
		if failure := apply.PodFailure(&pod); failure != "" {
			return ": " + failure
		}
	}
	return ""
}
