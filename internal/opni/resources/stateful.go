package resources

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// LayoutLabel tells how the server that filled a claim was run. Claims of the legacy operator lack it.
const LayoutLabel = "quintet.dev/layout"

// The layouts. A NATS server cannot use the files of the other one.
const (
	LayoutStandalone = "standalone"
	LayoutClustered  = "clustered"
)

// serverUser is the account of SeaweedFS's image. NATS and the services run as any.
const serverUser int64 = 1000

func statefulSet(meta metav1.ObjectMeta, serviceName string, replicas int32, annotations map[string]string, pod corev1.PodSpec) *appsv1.StatefulSet {
	pod.AutomountServiceAccountToken, pod.SecurityContext = new(false), podspec.RestrictedTo(serverUser)
	for i := range pod.Containers {
		pod.Containers[i].SecurityContext = podspec.Restricted()
	}
	return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		ServiceName: serviceName,
		Replicas:    &replicas,
		Selector:    &metav1.LabelSelector{MatchLabels: maps.Clone(meta.Labels)},
		// No NATS server is ready before a majority runs.
		PodManagementPolicy: appsv1.ParallelPodManagement,
		// The operator replaces each pod, once that loses nothing.
		UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		Template:       corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(meta.Labels), Annotations: annotations}, Spec: pod},
	}}
}

// Storage is what a server has been using. The zero value is that of a new one.
type Storage struct {
	// EmptyDir tells that it runs without a PVC.
	EmptyDir bool
	// Claim is its claim template, or else its PVC.
	Claim *corev1.PersistentVolumeClaimSpec
}

// claim fills in what the spec leaves out, from the PVC in use before the defaults.
func (s Storage) claim(given corev1beta1.Claim, size *resource.Quantity) *corev1.PersistentVolumeClaimSpec {
	claim := &corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("10Gi")}},
	}
	if used := s.Claim.DeepCopy(); used != nil {
		claim.AccessModes, claim.StorageClassName, claim.Resources.Requests = used.AccessModes, used.StorageClassName, used.Resources.Requests
	}
	if len(given.AccessModes) > 0 {
		claim.AccessModes = slices.Clone(given.AccessModes)
	}
	if positive(size) {
		claim.Resources.Requests[corev1.ResourceStorage] = *size
	}
	claim.StorageClassName = cmp.Or(given.StorageClass, claim.StorageClassName)
	return claim
}

// HasClaim tells whether the pod's volume of that name is a PVC.
func HasClaim(pod *corev1.Pod, volume string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume && v.PersistentVolumeClaim != nil })
}

func mountClaim(set *appsv1.StatefulSet, at corev1.VolumeMount, layout string, claim *corev1.PersistentVolumeClaimSpec) {
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{
		ObjectMeta: metav1.ObjectMeta{Name: at.Name, Labels: map[string]string{LayoutLabel: layout}}, Spec: *claim,
	}}
	server := &set.Spec.Template.Spec.Containers[0]
	server.VolumeMounts = append(server.VolumeMounts, at)
}

// RunAsImageUser is for claims that the legacy operator's pods filled as root. Host paths and NFS ignore fsGroup,
// so no other user could read them.
func RunAsImageUser(set *appsv1.StatefulSet) {
	pod := &set.Spec.Template.Spec
	pod.SecurityContext = nil
	for i := range pod.Containers {
		pod.Containers[i].SecurityContext = nil
	}
}

func positive(size *resource.Quantity) bool { return size != nil && size.Sign() > 0 }
