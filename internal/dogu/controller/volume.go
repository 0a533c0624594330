package controller

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// dataIDAnnotation tells a producer's volume from that of a later installation, also after a restore.
const dataIDAnnotation = "quintet.dev/data-id"

// volumeState is what the data volume asks of the rest of the reconcile.
type volumeState struct {
	needsStop bool
	// problem is reported, while the dogu runs on the volume as it is.
	problem error
}

func (r *reconciliation) ensureVolume(ctx context.Context, d *descriptor.Descriptor) (volumeState, error) {
	if !d.NeedsPVC() {
		r.setVolumeCondition(true, "The dogu has no persistent volume")
		return volumeState{}, nil
	}
	size, err := resources.VolumeSize(r.dogu.Spec.Resources)
	if err != nil {
		return volumeState{}, err
	}
	pvc := pvcNamed(r.dogu.Name)
	err = r.objects.Edit(ctx, r.dogu, pvc, func() error {
		if pvc.Annotations[dataIDAnnotation] == "" {
			pvc.Annotations[dataIDAnnotation] = string(r.dogu.UID)
		}
		wanted, class := r.dogu.Spec.Resources.StorageClassName, ptr.Deref(pvc.Spec.StorageClassName, "")
		switch {
		case pvc.UID == "":
			pvc.Spec = resources.PVCSpec(r.dogu, size)
		case wanted != nil && *wanted != class && r.dogu.Status.DataVolumeSize == nil && pvc.Status.Phase == corev1.ClaimBound:
			r.Warn("StorageClassMismatch", "The existing PersistentVolumeClaim %s has the class %q, not %q; it is used as it is", pvc.Name, class, *wanted)
		}
		return nil
	})
	if err != nil {
		return volumeState{}, err
	}
	if pvc.Status.Phase != corev1.ClaimBound {
		// Some classes bind only once a pod is scheduled.
		r.setVolumeCondition(false, fmt.Sprintf("PersistentVolumeClaim %s is not bound yet", pvc.Name))
		return volumeState{}, nil
	}
	capacity := pvc.Status.Capacity.Storage()
	r.dogu.Status.DataVolumeSize = capacity
	r.setVolumeCondition(capacity.Cmp(size) >= 0, fmt.Sprintf("PersistentVolumeClaim %s has %s; the least wanted is %s", pvc.Name, capacity, &size))
	if capacity.Cmp(size) >= 0 {
		return volumeState{}, nil
	}
	return r.grow(ctx, pvc, size)
}

// grow raises the request while no pod uses the volume. Each step follows from what is there, so none is recorded.
func (r *reconciliation) grow(ctx context.Context, pvc *corev1.PersistentVolumeClaim, size resource.Quantity) (volumeState, error) {
	if r.hasStarted() {
		// Stopping would replace the container of an upgrade's script.
		return volumeState{}, nil
	}
	growing := volumeState{problem: lifecycle.Waiting(v2.ReasonVolumePending, "PersistentVolumeClaim %s is growing to %s", pvc.Name, &size)}
	running := r.deployment != nil && ptr.Deref(r.deployment.Spec.Replicas, 1) > 0
	if !apply.NeedsGrowth(pvc, size) {
		r.resizing, growing.needsStop = true, !running && !isMountableInResize(pvc)
		return growing, nil
	}
	if err := r.objects.GoLive(ctx); err != nil {
		return volumeState{}, err
	}
	// The dogu is not stopped for a request that would be refused.
	if err := apply.GrowPVC(ctx, r.env.Client, r, pvc, size, v2.ReasonResizeRefused, client.DryRunAll); err != nil {
		if lifecycle.OutcomeOf(err).State == lifecycle.StateStalled {
			return volumeState{problem: err}, nil
		}
		return volumeState{}, err
	}
	r.resizing, growing.needsStop = true, true
	pods, err := r.livePods(ctx, resources.Selector(r.dogu.Name))
	if err != nil || running || len(pods) > 0 {
		return growing, err
	}
	return growing, apply.GrowPVC(ctx, r.env.Client, r, pvc, size, v2.ReasonResizeRefused)
}

// isMountableInResize tells that the storage has grown and only the file system has not, which takes a pod, or that
// it never will.
func isMountableInResize(pvc *corev1.PersistentVolumeClaim) bool {
	return pvc.Status.AllocatedResourceStatuses[corev1.ResourceStorage] == corev1.PersistentVolumeClaimControllerResizeInfeasible ||
		slices.ContainsFunc(pvc.Status.Conditions, func(condition corev1.PersistentVolumeClaimCondition) bool {
			return condition.Type == corev1.PersistentVolumeClaimFileSystemResizePending && condition.Status == corev1.ConditionTrue
		})
}
