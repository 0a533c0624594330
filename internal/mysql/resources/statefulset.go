package resources

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// Annotations of the StatefulSet. The images and the format are pinned for as long as the digest of the user's part of the pod
// stays the same, so that an operator with newer defaults restarts nothing.
const (
	specDigestAnnotation    = "quintet.dev/pod-digest"
	formatAnnotation        = "quintet.dev/pod-format"
	agentImageAnnotation    = "quintet.dev/agent-image"
	exporterImageAnnotation = "quintet.dev/exporter-image"
)

var defaultStorage = resource.MustParse("10Gi")

// StatefulSet returns an Instance's workload. Of the one that exists, if any, it keeps what cannot change and the
// images that the user did not choose.
func StatefulSet(instance *v1alpha1.Instance, images Images, options []string, existing *appsv1.StatefulSet) *appsv1.StatefulSet {
	chosen, format := Images{MySQL: images.MySQL, Exporter: instance.Spec.Exporter.Image}, currentFormat
	digestIn := func(format podFormat) string { return podDigest(format, instance, chosen, options) }
	selector := map[string]string{InstanceLabel: instance.Name}
	images.Exporter = cmp.Or(instance.Spec.Exporter.Image, images.Exporter)
	pvcs := []corev1.PersistentVolumeClaim{pvcTemplate(instance)}
	if existing != nil {
		pvcs = existing.Spec.VolumeClaimTemplates
		if existing.Spec.Selector != nil {
			selector = existing.Spec.Selector.MatchLabels
		}
		lacksCertificate := instance.Spec.TLS != nil && formatOf(existing) <= secondFormat
		if pinned := existing.Annotations; pinned[specDigestAnnotation] == digestIn(formatOf(existing)) && !lacksCertificate {
			format = formatOf(existing)
			images.Agent = cmp.Or(pinned[agentImageAnnotation], images.Agent)
			images.Exporter = cmp.Or(instance.Spec.Exporter.Image, pinned[exporterImageAnnotation], images.Exporter)
		}
	}
	meta := childMeta(instance, instance.Name)
	meta.Annotations = map[string]string{specDigestAnnotation: digestIn(format), agentImageAnnotation: images.Agent, exporterImageAnnotation: images.Exporter}
	if format > firstFormat {
		meta.Annotations[formatAnnotation] = strconv.Itoa(int(format))
	}
	set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Replicas:    new(int32(1)),
		ServiceName: instance.Name,
		Selector:    &metav1.LabelSelector{MatchLabels: selector},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{
				Labels:      podLabels(instance.Name, selector),
				Annotations: map[string]string{"kubectl.kubernetes.io/default-container": MySQLContainer},
			},
			Spec: podSpec(format, instance, images, options),
		},
		VolumeClaimTemplates: pvcs,
		PersistentVolumeClaimRetentionPolicy: &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
			WhenDeleted: appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
			WhenScaled:  appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
		},
	}}
	if instance.IsReplicated() {
		// The replication loop replaces the pods, in the order that their roles need.
		set.Spec.Replicas, set.Spec.UpdateStrategy.Type = new(int32(v1alpha1.GroupSize)), appsv1.OnDeleteStatefulSetStrategyType
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	} else if existing != nil && existing.Spec.PodManagementPolicy == appsv1.ParallelPodManagement {
		// Left to the API server, the partition would be nobody's field, and stay in the way of the next scaling.
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{
			Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(0))},
		}
		set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	}
	if existing != nil {
		SetRestarts(set, Restarts(&existing.Spec.Template))
	}
	if instance.Spec.Stopped {
		set.Spec.Replicas = new(int32(0))
	}
	addMetadata(&set.Spec.Template.ObjectMeta, instance.Spec.PodMetadata)
	return set
}

// podDigest leaves empty metadata out, as the digests of earlier releases do.
func podDigest(format podFormat, instance *v1alpha1.Instance, images Images, options []string) string {
	return digestOf(struct {
		corev1.PodSpec
		v1alpha1.Metadata
	}{podSpec(format, instance, images, options), instance.Spec.PodMetadata})
}

// IsStopped tells whether a StatefulSet is scaled to zero.
func IsStopped(set *appsv1.StatefulSet) bool { return ptr.Deref(set.Spec.Replicas, 1) == 0 }

func formatOf(set *appsv1.StatefulSet) podFormat {
	number, _ := strconv.Atoi(set.Annotations[formatAnnotation]) // The first format has no annotation.
	return max(podFormat(number), firstFormat)
}

// podLabels have app only where the selector needs it: an application of the same name may select that label too.
func podLabels(instance string, selector map[string]string) map[string]string {
	all := labels(instance)
	delete(all, "app")
	maps.Copy(all, selector)
	return all
}

func digestOf[T any](value T) string {
	encoded, _ := json.Marshal(value) // API types and strings always encode.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// MySQLImage returns the image that a StatefulSet's template gives the server.
func MySQLImage(set *appsv1.StatefulSet) string { return serverOf(set).Image }

func serverOf(set *appsv1.StatefulSet) corev1.Container {
	return ptr.Deref(podspec.Container(&set.Spec.Template.Spec, MySQLContainer), corev1.Container{})
}

func pvcTemplate(instance *v1alpha1.Instance) corev1.PersistentVolumeClaim {
	storage := instance.Spec.Storage
	template := corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: dataVolume(instance.Name), Labels: labels(instance.Name)},
		Spec:       pvcSpec(ptr.Deref(storage.Size, defaultStorage), storage.StorageClassName),
	}
	SetPVCMetadata(&template, storage.Metadata)
	apply.ProtectData(&template)
	return template
}

func pvcSpec(size resource.Quantity, class *string) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		StorageClassName: class,
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
	}
}

// Service returns an Instance's headless Service. A pod is unready while any container is down, so the Service
// ignores readiness: with one server, there is no other to send a client to.
func Service(instance *v1alpha1.Instance) *corev1.Service {
	service := &corev1.Service{ObjectMeta: childMeta(instance, instance.HeadlessServiceName()), Spec: corev1.ServiceSpec{
		ClusterIP:                corev1.ClusterIPNone,
		PublishNotReadyAddresses: true,
		Selector:                 map[string]string{InstanceLabel: instance.Name},
		Ports:                    []corev1.ServicePort{servicePort("mysql", layout.MySQLPort), servicePort("agent-metrics", layout.AgentMetricsPort)},
	}}
	if ptr.Deref(instance.Spec.Exporter.Enabled, true) {
		service.Spec.Ports = append(service.Spec.Ports, servicePort("prom-mysql", layout.ExporterPort))
	}
	return service
}

func servicePort(name string, number int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromInt32(number), Protocol: corev1.ProtocolTCP}
}
