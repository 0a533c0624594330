package controller

import (
	"context"
	"errors"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/opni/objects"
	"github.com/quintet-ops/quintet/internal/opni/resources"
	aiv1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/ai/v1beta1"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

const (
	// copiedAnnotation is on the staging server's StatefulSet once that has the objects. It holds the UID of the pod
	// that they came from and that of the pod that has them.
	copiedAnnotation = "quintet.dev/copied"
	// copyTimeout leaves part of a reconcile to the other components.
	copyTimeout = 90 * time.Second
)

// seaweedMove replaces the pod of the internal S3. If the objects would not outlast that, it copies them to a staging
// server and back, and closes the Service meanwhile so that no service finds its model gone.
type seaweedMove struct {
	children
	builder resources.Seaweed
	keys    objects.Access
	// staging has no UID if there is none.
	staging *appsv1.StatefulSet
}

// copied returns the pods that copiedAnnotation names.
func (m *seaweedMove) copied() (source, holder types.UID) {
	if m.staging.DeletionTimestamp != nil || !m.controls(m.staging) {
		return "", ""
	}
	from, to, _ := strings.Cut(m.staging.Annotations[copiedAnnotation], " ")
	return types.UID(from), types.UID(to)
}

func (m *seaweedMove) applyService(ctx context.Context) error {
	source, _ := m.copied()
	return m.applyOrRecreate(ctx, resources.SeaweedService(m.owner.GetNamespace(), source != ""))
}

// podOf returns one without a UID if there is none.
func (c children) podOf(ctx context.Context, set *appsv1.StatefulSet) (*corev1.Pod, error) {
	pod := &corev1.Pod{ObjectMeta: c.named(set.Name + "-0")}
	return pod, client.IgnoreNotFound(c.env.Live.Get(ctx, client.ObjectKeyFromObject(pod), pod))
}

func (m *seaweedMove) store(pod *corev1.Pod) objects.Store {
	access := m.keys
	access.Endpoint = resources.SeaweedPodEndpoint(pod)
	return objects.New(access, m.env.Outside)
}

// drive takes the next step towards the StatefulSet, and returns nil once that is rolled out.
func (m *seaweedMove) drive(ctx context.Context, set *appsv1.StatefulSet) error {
	if !isObserved(set) || m.staging.UID == "" && apply.StatefulSetRollout(set).Done {
		return m.awaitStatefulSet(ctx, set)
	}
	pod, err := m.podOf(ctx, set)
	if err != nil {
		return err
	}
	alive := pod.UID != "" && pod.DeletionTimestamp == nil
	outdated := alive && isOutdated(pod, set)
	source, _ := m.copied()
	switch moved := source != "" && (source != pod.UID || !alive); {
	case outdated && m.builder.OpenGRPC:
		return m.poll(corev1beta1.ReasonRollingOut, "pod %s is about to be replaced", pod.Name)
	case moved && !outdated:
		return m.copyBack(ctx, set, pod)
	case !outdated:
		return gravest(m.finish(ctx), m.awaitStatefulSet(ctx, set))
	case moved || !hasStarted(pod, resources.SeaweedContainer) || resources.KeepsObjects(pod) && len(set.Spec.VolumeClaimTemplates) > 0:
		return m.replacePod(ctx, pod)
	}
	return m.copyOut(ctx, pod)
}

// copyOut deletes the pod once the staging server has all of its objects, with the Service closed.
func (m *seaweedMove) copyOut(ctx context.Context, pod *corev1.Pod) error {
	contents, err := objects.Contents(nil), errors.New("it is not ready")
	if isReady(pod) {
		contents, err = m.store(pod).List(ctx)
	}
	if err != nil {
		if err := m.holdForLoss(resources.Digest(string(pod.UID)), "pod %s must be replaced, which would discard the trained models, "+
			"and they cannot be copied from it (if its keys have changed, restore them): %v", pod.Name, err); err != nil {
			return err
		}
	}
	if len(contents) == 0 {
		return m.replacePod(ctx, pod)
	}
	staging := m.builder.Staging()
	if err := m.apply(ctx, staging); err != nil {
		return err
	}
	holder, err := m.podOf(ctx, staging)
	if err != nil {
		return err
	}
	if !apply.StatefulSetRollout(staging).Done || !isReady(holder) {
		return m.await(ctx, staging, holder)
	}
	if err := m.copy(ctx, pod, holder, true); err != nil {
		return err
	}
	if from, to := m.copied(); from == pod.UID && to == holder.UID {
		return m.replacePod(ctx, pod)
	}
	if err := m.annotate(ctx, staging, copiedAnnotation, string(pod.UID+" "+holder.UID)); err != nil {
		return err
	}
	// The next reconcile closes the Service, and copies what has been written since.
	return m.poll(aiv1beta1.ReasonCopying, "copying the objects of pod %s to %s", pod.Name, holder.Name)
}

func (m *seaweedMove) copyBack(ctx context.Context, set *appsv1.StatefulSet, pod *corev1.Pod) error {
	holder, err := m.podOf(ctx, m.staging)
	if err != nil {
		return err
	}
	if _, filled := m.copied(); holder.UID != filled {
		if err := m.holdForLoss(resources.Digest(string(filled)), "pod %s was deleted while it held the only copy of the trained models", holder.Name); err != nil {
			return err
		}
		return m.finish(ctx)
	}
	if !isReady(pod) {
		return m.await(ctx, set, pod)
	}
	if !isReady(holder) {
		return m.await(ctx, m.staging, holder)
	}
	if err := m.copy(ctx, holder, pod, false); err != nil {
		return err
	}
	m.report.Event(aiv1beta1.ReasonCopying, "Copied the objects to the new pod %s", pod.Name)
	return m.finish(ctx)
}

// copy returns nil once it finds nothing left to copy.
func (m *seaweedMove) copy(ctx context.Context, from, to *corev1.Pod, prune bool) error {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	complete, err := m.store(to).CopyFrom(ctx, m.store(from), prune)
	if err != nil {
		return lifecycle.Transient(aiv1beta1.ReasonS3Failed, "copy the objects of pod %s to %s: %w", from.Name, to.Name, err)
	}
	if !complete {
		return m.poll(aiv1beta1.ReasonCopying, "copying the objects of pod %s to %s", from.Name, to.Name)
	}
	return nil
}

func (m *seaweedMove) await(ctx context.Context, set *appsv1.StatefulSet, pod *corev1.Pod) error {
	m.report.RequeueAfter(problemPoll)
	waiting := lifecycle.Waiting(aiv1beta1.ReasonCopying, "%s", joinText("the objects are copied once pod "+pod.Name+" is ready", apply.PodFailure(pod)))
	return gravest(waiting, m.awaitStatefulSet(ctx, set))
}

// finish removes the staging server. The next reconcile opens the Service.
func (m *seaweedMove) finish(ctx context.Context) error {
	if m.staging.UID == "" || !m.controls(m.staging) {
		return nil
	}
	if err := m.applier.DeleteChild(ctx, m.owner, m.staging); err != nil {
		return err
	}
	return m.poll(aiv1beta1.ReasonCopying, "removing StatefulSet %s", m.staging.Name)
}
