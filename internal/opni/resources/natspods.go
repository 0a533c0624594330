package resources

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

const healthPath = "/healthz"

// StatefulSet runs the servers.
func (n NATS) StatefulSet() *appsv1.StatefulSet {
	pod := corev1.PodSpec{
		Containers:                    []corev1.Container{n.server()},
		ShareProcessNamespace:         new(true),
		TerminationGracePeriodSeconds: new(int64(40)),
		ImagePullSecrets:              pullSecrets(n.Spec.ImagePullSecrets),
	}
	n.schedule(&pod)
	mount(&pod, corev1.VolumeMount{Name: "config", MountPath: natsConfigDir, ReadOnly: true}, secretVolume(n.ChildName("-config")))
	mount(&pod, corev1.VolumeMount{Name: "pid", MountPath: natsPIDDir}, emptyDir())
	pod.Containers = append(pod.Containers, n.reloader(pod.Containers[0].VolumeMounts))
	if n.Spec.Metrics != nil {
		pod.Containers = append(pod.Containers, exporter(n.Spec.Metrics))
	}

	// Logins, routes and certificates are reloaded in place; a server refuses to reload the rest.
	annotations := labels.Merge(n.Spec.PodMetadata.Annotations, labels.Set{ConfigAnnotation: Digest(n.layout(), n.jetStreamConfig())})
	set := statefulSet(objectMeta(n.Namespace, n.ChildName(""), n.labels()), n.ChildName("-headless"), n.Members(), annotations, pod)
	maps.Copy(set.Spec.Template.Labels, n.Spec.PodMetadata.Labels)
	n.mountData(set)
	return set
}

func (n NATS) schedule(pod *corev1.PodSpec) {
	pod.NodeSelector, pod.Tolerations, pod.PriorityClassName = n.Spec.NodeSelector, n.Spec.Tolerations, n.Spec.PriorityClassName
	pod.Affinity = cmp.Or(n.Spec.Affinity, podspec.PreferSeparateNodes(n.labels()))
	pod.TopologySpreadConstraints = podspec.Spread(n.Spec.TopologySpreadConstraints, n.labels())
}

func (n NATS) mountData(set *appsv1.StatefulSet) {
	at, files := corev1.VolumeMount{Name: NATSVolume, MountPath: natsDataDir}, n.Spec.JetStream.FileStorage
	switch claim := n.claim(); {
	case claim != nil:
		mountClaim(set, at, n.layout(), claim)
	case n.storesFiles() && files.EmptyDir != nil:
		mount(&set.Spec.Template.Spec, at, corev1.VolumeSource{EmptyDir: files.EmptyDir.DeepCopy()})
	case n.JetStream():
		// Even without file streams, JetStream keeps its own state in files.
		mount(&set.Spec.Template.Spec, at, emptyDir())
	}
}

// ProbesHealth tells whether the pod is ready only while its server has a JetStream leader and has caught up.
func ProbesHealth(pod *corev1.PodSpec) bool {
	server := podspec.Container(pod, NATSContainer)
	return server != nil && server.ReadinessProbe != nil && server.ReadinessProbe.HTTPGet != nil && server.ReadinessProbe.HTTPGet.Path == healthPath
}

func (n NATS) server() corev1.Container {
	server := container(NATSContainer, cmp.Or(n.Spec.Image, NATSImage))
	server.Env = []corev1.EnvVar{fromField("POD_NAME", "metadata.name")}
	if unicode.IsDigit(rune(n.Name[0])) {
		// The server parses a variable's value, and would take this one for a number.
		server.Env = []corev1.EnvVar{fromField("BARE_POD_NAME", "metadata.name"), {Name: "POD_NAME", Value: `"$(BARE_POD_NAME)"`}}
	}
	file := NATSConfigKey
	if !n.Untuned {
		file = serverConfigKey("$(" + server.Env[0].Name + ")")
	}
	server.Command = []string{"nats-server", "--config", natsConfigDir + "/" + file}
	server.Ports = []corev1.ContainerPort{podspec.Port("client", natsClientPort), podspec.Port("cluster", natsClusterPort), podspec.Port("http", natsMonitorPort)}
	server.ReadinessProbe, server.LivenessProbe = httpProbe("/", "http", 5, 10, 6), httpProbe("/", "http", 30, 10, 6)
	server.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{
		Exec: &corev1.ExecAction{Command: []string{"nats-server", "--signal", "ldm=" + natsPIDFile}},
	}}
	server.Resources = n.resources()
	if n.Untuned {
		return server
	}
	// The failures outlast an election, during which every server is unhealthy.
	server.ReadinessProbe = httpProbe(healthPath, "http", 0, 3, 6)
	// Without a limit in the spec, a LimitRange may still set one. The server sizes JetStream by this variable too.
	goLimit := corev1.EnvVar{Name: "GOMEMLIMIT", ValueFrom: &corev1.EnvVarSource{
		ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory", Divisor: resource.MustParse("1")},
	}}
	if limit := server.Resources.Limits.Memory(); positive(limit) {
		goLimit = literal(goLimit.Name, fmt.Sprint(limit.Value()/10*9))
	}
	server.Env = append(server.Env, goLimit)
	return server
}

// resources fills in the memory that memoryStorageSize implies, within what the user has set.
func (n NATS) resources() corev1.ResourceRequirements {
	given, size := *cmp.Or(n.Spec.Resources.DeepCopy(), &corev1.ResourceRequirements{}), n.Spec.JetStream.MemoryStorageSize
	if !n.JetStream() || !positive(size) {
		return given
	}
	request, limit := size.DeepCopy(), size.DeepCopy()
	limit.Add(resource.MustParse("1Gi"))
	if floor := given.Requests.Memory(); floor.Cmp(limit) > 0 {
		limit = *floor
	}
	if ceiling := given.Limits.Memory(); positive(ceiling) && ceiling.Cmp(request) < 0 {
		request = *ceiling
	}
	given.Requests, given.Limits = defaulted(given.Requests, corev1.ResourceMemory, request), defaulted(given.Limits, corev1.ResourceMemory, limit)
	return given
}

func sidecarResources(given *corev1.ResourceRequirements) corev1.ResourceRequirements {
	return *cmp.Or(given.DeepCopy(), &corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5m"), corev1.ResourceMemory: resource.MustParse("16Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
	})
}

func (n NATS) reloader(mounts []corev1.VolumeMount) corev1.Container {
	reloader := container(reloaderName, cmp.Or(n.Spec.ReloaderImage, ReloaderImage))
	reloader.Args = []string{"-config", natsConfigDir + "/" + NATSConfigKey, "-pid", natsPIDFile}
	reloader.VolumeMounts = slices.Clone(mounts)
	if !n.Untuned || n.Spec.ReloaderResources != nil {
		reloader.Resources = sidecarResources(n.Spec.ReloaderResources)
	}
	return reloader
}

func exporter(spec *corev1beta1.Metrics) corev1.Container {
	c := container("metrics", cmp.Or(spec.Image, ExporterImage))
	c.Args = []string{
		fmt.Sprint("-port=", natsMetricsPort), "-prefix=nats", "-use_internal_server_name", "-varz", "-connz", "-routez", "-healthz", "-jsz=all",
		fmt.Sprintf("http://127.0.0.1:%d/", natsMonitorPort),
	}
	c.Ports, c.Resources = []corev1.ContainerPort{podspec.Port("metrics", natsMetricsPort)}, sidecarResources(spec.Resources)
	return c
}
