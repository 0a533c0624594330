// Package resources builds the children of the three kinds: a spec goes in, objects come out.
package resources

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quintet-ops/quintet/pkg/podspec"
)

// The helper images. A field of the spec replaces each.
const (
	NATSImage     = "docker.io/library/nats:2.14.6-alpine"
	ReloaderImage = "docker.io/natsio/nats-server-config-reloader:0.23.0"
	ExporterImage = "docker.io/natsio/prometheus-nats-exporter:0.17.3"
	SeaweedImage  = "docker.io/chrislusf/seaweedfs:4.18"
	CurlImage     = "docker.io/curlimages/curl:8.16.0"
)

// Pod annotations whose change restarts what reads its settings only once.
const (
	CredentialsAnnotation     = "quintet.dev/credentials"
	ConfigAnnotation          = "quintet.dev/config"
	HyperparametersAnnotation = "opni.io/hyperparameters"
)

const (
	nameLabel        = "app.kubernetes.io/name"
	natsClusterLabel = "opni.io/cluster-name"
	serviceLabel     = "opni.io/service"
	nulogLabel       = "opni-service"
	partOfLabel      = "app.kubernetes.io/part-of"
)

// Digest changes when one of the values does.
func Digest(values ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", values)))
}

// SecretKey refers to one key of a Secret.
func SecretKey(name, key string) *corev1.SecretKeySelector {
	return &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: key}
}

// Secret is a Secret without labels.
func Secret(namespace, name string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: objectMeta(namespace, name, nil), Data: data}
}

// SecretCopy holds keys of another namespace's Secret for an OpniCluster.
func SecretCopy(namespace, name string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: objectMeta(namespace, name, map[string]string{partOfLabel: "opni"}), Data: data}
}

func objectMeta(namespace, name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: maps.Clone(labels)}
}

func with(labels map[string]string, key, value string) map[string]string {
	labels = maps.Clone(labels)
	labels[key] = value
	return labels
}

func literal(name, value string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: podspec.Literal(value)}
}

func fromSecret(name string, key *corev1.SecretKeySelector) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: key.DeepCopy()}}
}

func fromField(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}}}
}

// container spells out Kubernetes' default pull policy, which would otherwise stay that of the first image.
func container(name, image string) corev1.Container {
	policy := corev1.PullIfNotPresent
	if _, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":"); tag == "" || tag == "latest" {
		policy = corev1.PullAlways
	}
	return corev1.Container{Name: name, Image: image, ImagePullPolicy: policy}
}

func emptyDir() corev1.VolumeSource {
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
}

func secretVolume(name string) corev1.VolumeSource {
	return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}
}

// mount adds a volume to the pod and to its first container.
func mount(pod *corev1.PodSpec, at corev1.VolumeMount, source corev1.VolumeSource) {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: at.Name, VolumeSource: source})
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, at)
}

func service(namespace, name string, labels map[string]string, ports ...corev1.ServicePort) *corev1.Service {
	return &corev1.Service{ObjectMeta: objectMeta(namespace, name, labels), Spec: corev1.ServiceSpec{Selector: maps.Clone(labels), Ports: ports}}
}

func servicePort(name string, port, target int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromInt32(target)}
}

func httpProbe(path, port string, delay, period, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(port)}},
		InitialDelaySeconds: delay, PeriodSeconds: period, TimeoutSeconds: 5, FailureThreshold: failures,
	}
}

func defaulted(given corev1.ResourceList, name corev1.ResourceName, amount resource.Quantity) corev1.ResourceList {
	list := corev1.ResourceList{name: amount}
	maps.Copy(list, given)
	return list
}

// pullSecrets joins lists. Server-side apply refuses a name that is empty or comes twice.
func pullSecrets(lists ...[]corev1.LocalObjectReference) (joined []corev1.LocalObjectReference) {
	for _, secret := range slices.Concat(lists...) {
		if secret.Name != "" && !slices.Contains(joined, secret) {
			joined = append(joined, secret)
		}
	}
	return joined
}
