package controller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quintet-ops/quintet/internal/dogu/dataobject"
	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/manifests"
	"github.com/quintet-ops/quintet/internal/dogu/registry"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// templateAnnotation marks a Deployment as ours. It says "built", or holds the digest of the pod template that
// we would have built when we adopted it: the legacy operator's template stays until ours would change.
const (
	templateAnnotation = "quintet.dev/template"
	templateBuilt      = "built"
	// digestAnnotation holds the digest of what in the pod template is a reason to restart the dogu.
	digestAnnotation = "quintet.dev/template-digest"
)

func isAdopted(d *appsv1.Deployment) bool { return d.Annotations[templateAnnotation] != "" }

func isEarly(d *appsv1.Deployment) bool {
	return d.Spec.Selector.MatchLabels[resources.NameLabel] == ""
}

// runsVersion goes by the label of our own Deployments, whose image admission may rewrite.
func (r *reconciliation) runsVersion(d *descriptor.Descriptor) bool {
	template := &r.deployment.Spec.Template
	if r.deployment.Annotations[templateAnnotation] == templateBuilt {
		return template.Labels[resources.VersionLabel] == string(d.Version)
	}
	container := podspec.Container(&template.Spec, r.dogu.Name)
	return container != nil && (container.Image == d.ImageReference() || template.Labels[resources.VersionLabel] == string(d.Version))
}

func (r *reconciliation) isInSupportMode(deployment *appsv1.Deployment) bool {
	container := podspec.Container(&deployment.Spec.Template.Spec, r.dogu.Name)
	return container != nil && slices.Contains(container.Env, corev1.EnvVar{Name: "SUPPORT_MODE", Value: "true"})
}

func (r *reconciliation) pullPolicy() corev1.PullPolicy {
	if r.settings.development() {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func (r *reconciliation) ecosystem(ctx context.Context) (resources.Ecosystem, error) {
	images := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: resources.AdditionalImages}}
	for _, supplied := range []*corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Name: resources.ManagerConfig}}, images} {
		if exists, err := dataobject.Read(ctx, r.env.Client, r.dogu.Namespace, supplied); err != nil {
			return resources.Ecosystem{}, err
		} else if !exists {
			return resources.Ecosystem{}, lifecycle.Waiting(v2.ReasonConfigMissing, "ConfigMap %s does not exist; the operator's chart supplies it", supplied.Name)
		}
	}
	return resources.Ecosystem{
		ChownImage: images.Data["chownInitImage"], MountsImage: images.Data["additionalMountsInitContainerImage"], ExporterImage: images.Data["exporterImage"],
		CheckpointImage: r.settings.checkpointImage, HelperResources: r.settings.helperResources,
		PullPolicy: r.pullPolicy(), StartupProbeTimeout: int32(r.settings.startupProbeTimeout), Etcd: r.settings.usesEtcd(),
	}, nil
}

func (r *reconciliation) workload(ctx context.Context, d *descriptor.Descriptor) (resources.Workload, registry.Config, error) {
	ecosystem, err := r.ecosystem(ctx)
	if err != nil {
		return resources.Workload{}, registry.Config{}, err
	}
	config, err := r.registry.Config(ctx, r.dogu)
	upgrade := r.dogu.Status.Upgrade
	return resources.Workload{
		Ecosystem: ecosystem, Dogu: r.dogu, Descriptor: d, Global: config.Global, Normal: config.Normal, ConfigDigest: config.Digest,
		Upgrading: upgrade != nil && upgrade.To == string(d.Version),
	}, config, err
}

func (r *reconciliation) applyDeployment(ctx context.Context, d *descriptor.Descriptor, extension *manifests.Extension, down bool) error {
	workload, config, err := r.workload(ctx, d)
	if err != nil {
		return err
	}
	workload.Extension, workload.Down = extension, down
	wanted, err := resources.Deployment(workload)
	if err != nil {
		return lifecycle.Stalled(v2.ReasonInvalidConfig, "%w", err)
	}
	if err := r.deleteEarlyDeployment(ctx); err != nil {
		return err
	}
	if err := r.publishState(ctx, d); err != nil || r.isFrozen(wanted, d) {
		return err
	}
	if err := r.spareRestart(wanted, d); err != nil {
		return err
	}
	if r.deployment != nil && r.deployment.Annotations[digestAnnotation] != wanted.Annotations[digestAnnotation] {
		if err := r.objects.GoLive(ctx); err != nil {
			return err
		}
	}
	if err := r.applyChild(ctx, wanted); err != nil {
		return err
	}
	if r.deployment != nil && !slices.Equal(mountArguments(r.deployment), mountArguments(wanted)) {
		r.dogu.Status.Status = v2.PhaseChangingMounts
	}
	r.objects.Remember(wanted)
	r.deployment, r.configWritten = wanted, config.LastWrite
	return nil
}

// isFrozen keeps a working pod as it is while an upgrade's scripts depend on its container, or while a new one would
// lack an account. Stopping and support mode still go through.
func (r *reconciliation) isFrozen(wanted *appsv1.Deployment, d *descriptor.Descriptor) bool {
	return (r.dogu.Status.Upgrade != nil || r.keepsPod) && r.deployment != nil && isAdopted(r.deployment) && r.runsVersion(d) &&
		len(r.pods) > 0 && podFailure(r.pods...) == "" &&
		ptr.Equal(r.deployment.Spec.Replicas, wanted.Spec.Replicas) && r.isInSupportMode(r.deployment) == r.dogu.Spec.SupportMode
}

func mountArguments(d *appsv1.Deployment) []string {
	for _, container := range d.Spec.Template.Spec.InitContainers {
		if container.Name == resources.MountsContainer {
			return container.Args
		}
	}
	return nil
}

// deleteEarlyDeployment deletes a Deployment with the early selector, which cannot be changed. Its pod must be
// gone before another starts on the same volume.
func (r *reconciliation) deleteEarlyDeployment(ctx context.Context) error {
	if r.deployment != nil && !isEarly(r.deployment) || r.deployment == nil && r.dogu.Status.InstalledVersion == "" && !r.settings.usesEtcd() {
		return nil
	}
	if r.deployment != nil && r.deployment.Spec.Selector.MatchLabels[resources.EarlyNameLabel] == r.dogu.Name {
		// Without the Deployment, nothing else would tell that the dogu is installed.
		if err := r.Persist(ctx); err != nil {
			return err
		}
		if err := r.deleteChild(ctx, r.deployment); err != nil {
			return err
		}
		r.deployment = nil
	}
	pods, err := r.livePods(ctx, map[string]string{resources.EarlyNameLabel: r.dogu.Name})
	if len(pods) > 0 {
		return lifecycle.Waiting(v2.ReasonRollingOut, "pod %s of the legacy operator's Deployment has not gone yet", pods[0].Name)
	}
	return err
}

// spareRestart marks wanted as ours, and leaves in it those parts of the running template whose change alone is no
// reason to restart the dogu: all of the legacy operator's template, and the settings of helper containers.
func (r *reconciliation) spareRestart(wanted *appsv1.Deployment, d *descriptor.Descriptor) error {
	essence := wanted.Spec.Template.DeepCopy()
	resources.CopyHelperSettings(r.dogu.Name, &essence.Spec, func(string) *corev1.Container { return &corev1.Container{} })
	encoded, err := json.Marshal(essence)
	digest := fmt.Sprintf("%x", sha256.Sum256(encoded))
	wanted.Annotations = map[string]string{templateAnnotation: templateBuilt, digestAnnotation: digest}
	if r.deployment == nil {
		return err
	}
	running, marks := r.deployment.Spec.Template.DeepCopy(), r.deployment.Annotations
	exports := podspec.Container(&running.Spec, resources.ExporterName(r.dogu.Name)) != nil
	sameModes := exports == r.dogu.Spec.ExportMode && r.isInSupportMode(r.deployment) == r.dogu.Spec.SupportMode
	switch {
	case marks[templateAnnotation] == digest || !isAdopted(r.deployment) && r.runsVersion(d) && sameModes && r.dogu.Status.Upgrade == nil:
		wanted.Annotations[templateAnnotation], wanted.Spec.Template = digest, *running
	case cmp.Or(marks[digestAnnotation], digest) == digest && len(r.pods) > 0:
		resources.CopyHelperSettings(r.dogu.Name, &wanted.Spec.Template.Spec, func(name string) *corev1.Container { return podspec.Container(&running.Spec, name) })
	}
	return err
}

func (r *reconciliation) awaitRollout() error {
	if r.deployment == nil {
		return nil
	}
	if rollout := apply.DeploymentRollout(r.deployment); !rollout.Done {
		return lifecycle.Waiting(v2.ReasonRollingOut, "%s%s", rollout.Message, podFailure(r.pods...))
	}
	if r.dogu.Spec.Stopped && len(r.pods) > 0 {
		return lifecycle.Waiting(v2.ReasonRollingOut, "pod %s has not stopped yet", r.pods[0].Name)
	}
	return nil
}
