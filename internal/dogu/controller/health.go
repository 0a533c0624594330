package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// liveConditions say nothing while no operator runs.
var liveConditions = []string{v2.ConditionLegacyReady, v2.ConditionHealthy, v2.ConditionSupportMode, v2.ConditionVolumeSize}

func choose(holds bool, yes, no string) string {
	if holds {
		return yes
	}
	return no
}

func (r *reconciliation) setVolumeCondition(meets bool, message string) {
	lifecycle.SetCondition(r.dogu, v2.ConditionVolumeSize, meets, choose(meets, "ActualVolumeSizeMeetsMinDataSize", "VolumeSizeNotMeetsMinDataSize"), message)
}

// updateHealth derives health and phase from the Deployment as the reconcile leaves it.
func (r *reconciliation) updateHealth() {
	spec, status := r.dogu.Spec, &r.dogu.Status
	rollout, replicas := apply.Rollout{Message: "There is no Deployment"}, int32(0)
	if r.deployment != nil {
		rollout, replicas = apply.DeploymentRollout(r.deployment), ptr.Deref(r.deployment.Spec.Replicas, 1)
		r.updateModes(rollout.Done, replicas)
	}
	status.Health = v2.HealthUnavailable
	if rollout.Done && replicas > 0 {
		status.Health = v2.HealthAvailable
	}
	for _, pod := range r.pods {
		if started := pod.Status.StartTime; started != nil && (status.StartedAt == nil || status.StartedAt.Before(started)) {
			status.StartedAt = started
		}
	}
	// Blueprints wait until the dogu has started after the last write to its configuration.
	if status.Health == v2.HealthAvailable && status.StartedAt != nil && status.StartedAt.Time.Before(r.configWritten) {
		status.StartedAt = &metav1.Time{Time: r.configWritten}
	}
	status.Status = r.phase(rollout.Done)

	healthy, reason := false, "DoguIsNotHealthy"
	switch {
	case r.dogu.DeletionTimestamp != nil:
		reason = "Deleting"
	case meta.IsStatusConditionTrue(status.Conditions, v2.ConditionSupportMode):
		reason = v2.ReasonSupportMode
	case isChangingVersion(r.dogu):
		reason = "Upgrading"
	case status.Health == v2.HealthAvailable:
		healthy, reason = true, "DoguIsHealthy"
	case r.isRestarting():
		reason = "Restarting"
	}
	lifecycle.SetCondition(r.dogu, v2.ConditionHealthy, healthy, reason, choose(rollout.Done && replicas == 0, "The dogu is stopped", rollout.Message))
	paused := spec.PauseReconciliation
	lifecycle.SetCondition(r.dogu, v2.ConditionPause, paused, choose(paused, "ReconciliationIsPaused", "ReconciliationIsEnabled"), "Follows spec.pauseReconciliation")
}

func (r *reconciliation) updateModes(rolledOut bool, replicas int32) {
	status, support := &r.dogu.Status, r.isInSupportMode(r.deployment)
	if support != meta.IsStatusConditionTrue(status.Conditions, v2.ConditionSupportMode) && status.InstalledVersion != "" {
		r.Event("Support", "Support mode is %s", choose(support, "on", "off"))
	}
	lifecycle.SetCondition(r.dogu, v2.ConditionSupportMode, support, choose(support, v2.ReasonSupportMode, "SupportModeInactive"), "Follows spec.supportMode")
	if !rolledOut {
		return
	}
	status.ExportMode = podspec.Container(&r.deployment.Spec.Template.Spec, resources.ExporterName(r.dogu.Name)) != nil
	if replicas > 0 {
		status.Stopped = false
	} else if r.dogu.Spec.Stopped && len(r.pods) == 0 {
		status.Stopped = true
	}
}

// isRestarting tells that a new template replaces a pod that ran.
func (r *reconciliation) isRestarting() bool {
	return r.dogu.Status.Status == v2.PhaseInstalled && !r.dogu.Spec.Stopped && r.deployment != nil &&
		(r.deployment.Status.ObservedGeneration < r.deployment.Generation || r.deployment.Status.UpdatedReplicas == 0)
}

func (r *reconciliation) phase(rolledOut bool) v2.Phase {
	switch spec, status := r.dogu.Spec, r.dogu.Status; {
	case r.dogu.DeletionTimestamp != nil:
		return v2.PhaseDeleting
	case spec.PauseReconciliation:
		return status.Status
	case status.InstalledVersion == "":
		return v2.PhaseInstalling
	case isChangingVersion(r.dogu):
		return v2.PhaseUpgrading
	case r.resizing:
		return v2.PhaseResizing
	case spec.Stopped && !status.Stopped:
		return v2.PhaseStopping
	case !spec.Stopped && status.Stopped:
		return v2.PhaseStarting
	case spec.ExportMode != status.ExportMode:
		return v2.PhaseChangingExport
	case status.Status == v2.PhaseChangingMounts && !rolledOut:
		return v2.PhaseChangingMounts
	}
	return v2.PhaseInstalled
}

// mirror keeps the legacy operator's ready condition and messages beside Ready.
func mirror(dogu *v2.Dogu, outcome lifecycle.Outcome) {
	status := &dogu.Status
	for _, conditionType := range append([]string{v2.ConditionPause}, liveConditions...) {
		if meta.FindStatusCondition(status.Conditions, conditionType) == nil {
			meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: conditionType, Status: metav1.ConditionUnknown, Reason: "Initializing"})
		}
	}
	status.RequeueTime, status.RequeuePhase, status.StatusMessages = 0, "", []string{outcome.Message}
	reason := "HasToReconcile"
	switch healthy := meta.FindStatusCondition(status.Conditions, v2.ConditionHealthy); {
	case outcome.State == lifecycle.StateReady:
		reason, status.StatusMessages = "ReconcileSuccess", nil
	case outcome.State == lifecycle.StateStalled || outcome.State == lifecycle.StateFailing:
		reason = "ReconcileFail"
	case slices.Contains([]string{"Upgrading", "Restarting", "Deleting"}, healthy.Reason):
		reason = healthy.Reason
	}
	lifecycle.SetCondition(dogu, v2.ConditionLegacyReady, outcome.State == lifecycle.StateReady, reason, outcome.Message)
}

// publishState tells other dogus, through the shared ConfigMap that they mount, which state this one has reached.
// Without a descriptor, it removes the entry.
func (r *reconciliation) publishState(ctx context.Context, d *descriptor.Descriptor) error {
	if r.settings.usesEtcd() {
		return nil
	}
	shared := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: resources.HealthConfig}}
	exists, err := r.objects.Read(ctx, shared)
	if err != nil {
		return err
	}
	old, listed := shared.Data[r.dogu.Name]
	if d == nil && !listed || d != nil && listed && old == r.reachedState(d) {
		return nil
	}
	if d == nil || !exists {
		return r.objects.Change(ctx, shared, func() error {
			if delete(shared.Data, r.dogu.Name); d != nil {
				shared.Labels, shared.Data = map[string]string{"app": "ces"}, map[string]string{r.dogu.Name: r.reachedState(d)}
			}
			return nil
		})
	}
	// A patch does not conflict with the entries that other dogus write meanwhile.
	before := shared.DeepCopy()
	shared.Data = labels.Merge(shared.Data, labels.Set{r.dogu.Name: r.reachedState(d)})
	if err = r.objects.Confirm(ctx); err == nil {
		err = r.env.Client.Patch(ctx, shared, client.MergeFrom(before))
	}
	if err == nil {
		r.objects.Remember(shared)
	}
	return err
}

func (r *reconciliation) reachedState(d *descriptor.Descriptor) string {
	check, hasCheck := d.HealthCheck("state")
	for _, pod := range r.pods {
		for _, container := range pod.Status.ContainerStatuses {
			if hasCheck && container.Name == r.dogu.Name && ptr.Deref(container.Started, false) && pod.DeletionTimestamp == nil && !r.dogu.Spec.SupportMode {
				return check.State
			}
		}
	}
	return ""
}

// markUnknownOnShutdown marks the conditions that only a running operator can vouch for, when the leader stops.
func (d *dogus) markUnknownOnShutdown(ctx context.Context) (err error) {
	<-ctx.Done()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, namespace := range d.env.Namespaces {
		var all v2.DoguList
		err = errors.Join(err, d.env.Live.List(ctx, &all, client.InNamespace(namespace)))
		for _, dogu := range all.Items {
			if lifecycle.IsPaused(&dogu) {
				continue
			}
			for _, conditionType := range liveConditions {
				meta.SetStatusCondition(&dogu.Status.Conditions, metav1.Condition{Type: conditionType, Status: metav1.ConditionUnknown, Reason: "StoppingOperator"})
			}
			err = errors.Join(err, d.env.Client.Status().Update(ctx, &dogu))
		}
	}
	if err != nil {
		// It is a courtesy, and no reason to fail the shutdown.
		log.FromContext(ctx).Error(err, "Cannot mark every Dogu's conditions as unknown")
	}
	return nil
}
