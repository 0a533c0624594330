package resources

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	kubelabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// customise adds what the user has asked for. It changes nothing if that is nothing.
func customise(pod *corev1.PodSpec, instance *v1alpha1.Instance) {
	options := instance.Spec.PodOptions.DeepCopy()
	for _, c := range []*corev1.Container{&pod.InitContainers[1], &pod.Containers[0], &pod.Containers[1]} {
		c.Env, c.VolumeMounts = append(c.Env, options.Env...), append(c.VolumeMounts, options.VolumeMounts...)
	}
	pod.Volumes = append(pod.Volumes, options.Volumes...)
	for _, sidecar := range options.Sidecars {
		sidecar.SecurityContext = cmp.Or(sidecar.SecurityContext, podspec.Restricted())
		if ptr.Deref(sidecar.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			pod.InitContainers = append(pod.InitContainers, sidecar)
		} else {
			pod.Containers = append(pod.Containers, sidecar)
		}
	}
	if given, ours := options.SecurityContext, pod.SecurityContext; given != nil {
		given.RunAsNonRoot, given.SeccompProfile = cmp.Or(given.RunAsNonRoot, ours.RunAsNonRoot), cmp.Or(given.SeccompProfile, ours.SeccompProfile)
		given.FSGroupChangePolicy = cmp.Or(given.FSGroupChangePolicy, ours.FSGroupChangePolicy)
		pod.SecurityContext = given
	}
	pod.TopologySpreadConstraints = podspec.Spread(instance.Spec.TopologySpreadConstraints, map[string]string{InstanceLabel: instance.Name})
}

// addMetadata leaves the keys that the object has as they are.
func addMetadata(meta *metav1.ObjectMeta, given v1alpha1.Metadata) {
	meta.Labels = kubelabels.Merge(given.Labels, meta.Labels)
	if len(given.Annotations) > 0 {
		meta.Annotations = kubelabels.Merge(given.Annotations, meta.Annotations)
	}
}

// pvcMetadataAnnotation lists the keys that spec.storage has put on a PVC, so that those it drops can be removed.
const pvcMetadataAnnotation = "quintet.dev/storage-keys"

// SetPVCMetadata gives a PVC the labels and annotations of spec.storage, in place of those that it had from there.
func SetPVCMetadata(pvc *corev1.PersistentVolumeClaim, given v1alpha1.Metadata) {
	labelKeys, annotationKeys, _ := strings.Cut(pvc.Annotations[pvcMetadataAnnotation], ";")
	for key := range strings.SplitSeq(labelKeys, ",") {
		delete(pvc.Labels, key)
	}
	for key := range strings.SplitSeq(annotationKeys+","+pvcMetadataAnnotation, ",") {
		delete(pvc.Annotations, key)
	}
	if len(given.Labels)+len(given.Annotations) > 0 {
		pvc.Labels, pvc.Annotations = kubelabels.Merge(pvc.Labels, given.Labels), kubelabels.Merge(pvc.Annotations, given.Annotations)
		keysOf := func(m map[string]string) string { return strings.Join(slices.Sorted(maps.Keys(m)), ",") }
		pvc.Annotations[pvcMetadataAnnotation] = keysOf(given.Labels) + ";" + keysOf(given.Annotations)
	}
}

// CheckPod refuses additions that would collide with what the operator puts into the pod and its other objects.
func CheckPod(instance *v1alpha1.Instance) error {
	spec, root := instance.Spec, field.NewPath("spec")
	problems := slices.Concat(checkMetadata(spec.PodMetadata, root.Child("podMetadata")), checkMetadata(spec.Storage.Metadata, root.Child("storage")),
		checkMetadata(ptr.Deref(spec.Service, v1alpha1.Service{}).Metadata, root.Child("service")))

	// This pod has all that any may have.
	ours := podSpec(currentFormat, &v1alpha1.Instance{ObjectMeta: instance.ObjectMeta, Spec: v1alpha1.InstanceSpec{Storage: v1alpha1.Storage{Scratch: &v1alpha1.Scratch{}}}}, Images{}, nil)
	taken, volumes := sets.New(dataVolume(instance.Name), instance.Name+"-init"), sets.New(dataVolume(instance.Name))
	for _, volume := range ours.Volumes {
		taken.Insert(volume.Name)
	}
	for _, volume := range podSpec(currentFormat, instance, Images{}, nil).Volumes {
		volumes.Insert(volume.Name)
	}
	const isOurs = "the operator uses it"
	for i, volume := range spec.Volumes {
		if taken.Has(volume.Name) {
			problems = append(problems, field.Invalid(root.Child("volumes").Index(i).Child("name"), volume.Name, isOurs))
		}
	}
	for i, mount := range spec.VolumeMounts {
		if slices.ContainsFunc(ours.Containers[0].VolumeMounts, func(m corev1.VolumeMount) bool { return overlap(m.MountPath, mount.MountPath) }) {
			problems = append(problems, field.Invalid(root.Child("volumeMounts").Index(i).Child("mountPath"), mount.MountPath, isOurs+", or a directory above or below it"))
		}
	}
	problems = append(problems, checkMounts(spec.VolumeMounts, volumes, root)...)
	for i, sidecar := range spec.Sidecars {
		at := root.Child("sidecars").Index(i)
		if podspec.Container(&ours, sidecar.Name) != nil {
			problems = append(problems, field.Invalid(at.Child("name"), sidecar.Name, isOurs))
		}
		if sidecar.Image == "" {
			problems = append(problems, field.Required(at.Child("image"), ""))
		}
		problems = append(problems, checkMounts(sidecar.VolumeMounts, volumes, at)...)
	}
	// Maps have no order, and a message must not change between reconciles.
	slices.SortFunc(problems, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return problems.ToAggregate()
}

func overlap(a, b string) bool {
	a, b = strings.TrimSuffix(path.Clean("/"+a), "/")+"/", strings.TrimSuffix(path.Clean("/"+b), "/")+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func checkMounts(mounts []corev1.VolumeMount, volumes sets.Set[string], at *field.Path) (problems field.ErrorList) {
	for i, mount := range mounts {
		if !volumes.Has(mount.Name) {
			problems = append(problems, field.Invalid(at.Child("volumeMounts").Index(i).Child("name"), mount.Name, "the pod has no such volume"))
		}
	}
	return problems
}

func checkMetadata(given v1alpha1.Metadata, at *field.Path) field.ErrorList {
	problems := append(metavalidation.ValidateLabels(given.Labels, at.Child("labels")), apivalidation.ValidateAnnotations(given.Annotations, at.Child("annotations"))...)
	for name, entries := range map[string]map[string]string{"labels": given.Labels, "annotations": given.Annotations} {
		for key := range entries {
			if _, isOurs := podLabels("", nil)[key]; isOurs || strings.HasPrefix(key, "quintet.dev/") {
				problems = append(problems, field.Forbidden(at.Child(name), fmt.Sprintf("the operator sets %s", key)))
			}
		}
	}
	return problems
}
