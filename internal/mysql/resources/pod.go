package resources

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

const (
	volumeDirectory   = "/var/lib/mysql"
	binDirectory      = "/quintet/bin"
	secretsDirectory  = "/quintet/secrets"
	stateDirectory    = layout.StateDirectory
	socketDirectory   = "/var/run/mysqld"
	scratchDirectory  = "/quintet/scratch"
	tmpDirectory      = "/tmp"
	exporterDirectory = "/home"

	agentBinary = binDirectory + "/mysql-agent"
	socketPath  = socketDirectory + "/mysqld.sock"

	// mysqlID is the user and group of the official image.
	mysqlID = 999
	// Crash recovery and upgrades take as long as they take; a kill would only start them over.
	startupSeconds = 7 * 24 * 60 * 60
)

// Images are those of one pod.
type Images struct {
	MySQL, Agent, Exporter string
}

// podFormat numbers the shapes of the pod. A StatefulSet keeps its format until its pod is replaced anyway.
type podFormat int

const (
	// firstFormat gives every container but MySQL's fixed resources, and has no scratch volume.
	firstFormat podFormat = 1
	// In secondFormat the exporter listens on the network, and MySQL has the agent's certificate.
	secondFormat  podFormat = 2
	currentFormat podFormat = 3
)

// podSpec must go on returning the same for the same arguments: any change restarts every database.
func podSpec(format podFormat, instance *v1alpha1.Instance, images Images, options []string) corev1.PodSpec {
	spec := instance.Spec
	installResources, agentResources, exporterResources := sidecarResources(), sidecarResources(), sidecarResources()
	if format > firstFormat {
		spec.Resources = withMemoryRequest(spec.Resources)
		installResources = spec.Resources
		agentResources.Limits[corev1.ResourceMemory] = AgentMemory
		// A quota that asks for a CPU limit on MySQL asks for one on every container.
		if !spec.Resources.Limits.Cpu().IsZero() {
			agentResources.Limits[corev1.ResourceCPU] = resource.MustParse("1")
			exporterResources.Limits[corev1.ResourceCPU] = resource.MustParse("200m")
		}
	}
	install := container("install", images.Agent, installResources, corev1.VolumeMount{Name: "bin", MountPath: binDirectory})
	install.Args = []string{"install", binDirectory}

	prepare := container(PrepareContainer, images.MySQL, spec.Resources, serverMounts(instance)...)
	prepare.Command, prepare.Args = agentCommand("prepare"), slices.Concat([]string{"--"}, options)
	if format == firstFormat && spec.Restore != (v1alpha1.Restore{}) {
		prepare.Command = append(prepare.Command, "--require-data")
	}

	agent := container(AgentContainer, images.MySQL, ptr.Deref(spec.AgentResources, agentResources), serverMounts(instance)...)
	agent.Command = agentCommand("serve")
	agent.Ports = []corev1.ContainerPort{podspec.Port("agent", layout.AgentPort), podspec.Port("agent-metrics", layout.AgentMetricsPort)}

	pod := corev1.PodSpec{
		InitContainers:                []corev1.Container{install, prepare},
		Containers:                    []corev1.Container{server(instance, images.MySQL, spec.Resources, options), agent},
		Volumes:                       volumes(instance.Name),
		ImagePullSecrets:              spec.ImagePullSecrets,
		ServiceAccountName:            spec.ServiceAccountName,
		DeprecatedServiceAccount:      spec.ServiceAccountName, // Left to the API server, this alias would keep an unset name.
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		NodeSelector:                  spec.NodeSelector,
		Affinity:                      spec.Affinity,
		Tolerations:                   spec.Tolerations,
		PriorityClassName:             spec.PriorityClassName,
		TerminationGracePeriodSeconds: new(int64(300)),
		SecurityContext:               podspec.RestrictedTo(mysqlID),
	}
	if format > firstFormat {
		addSizes(&pod, spec)
	}
	if instance.IsReplicated() {
		makeMember(&pod, instance.Name)
	}
	if ptr.Deref(spec.Exporter.Enabled, true) {
		addExporter(&pod, instance.Name, images.Exporter, ptr.Deref(spec.Exporter.Resources, exporterResources))
		if format > secondFormat {
			relayExporter(&pod)
		}
	}
	if format > secondFormat {
		secrets := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == "secrets" })].Projected
		certificates := secrets.Sources[len(secrets.Sources)-1].Secret
		certificates.Items = append(certificates.Items, keys(layout.ServerCA, layout.ServerCertificate, layout.ServerKey)...)
	}
	customise(&pod, instance)
	return pod
}

// AgentMemory is the agent's default limit. It holds the private server that settles a copy.
var AgentMemory = resource.MustParse("512Mi")

func withMemoryRequest(given corev1.ResourceRequirements) corev1.ResourceRequirements {
	if !given.Requests.Memory().IsZero() || !given.Limits.Memory().IsZero() {
		return given
	}
	requests := corev1.ResourceList{}
	maps.Copy(requests, given.Requests)
	requests[corev1.ResourceMemory] = resource.MustParse("512Mi")
	given.Requests = requests
	return given
}

// addSizes tells the agent's commands of the memory limit and the scratch volume.
func addSizes(pod *corev1.PodSpec, spec v1alpha1.InstanceSpec) {
	server, agent := &pod.Containers[0], &pod.Containers[1]
	if limit := spec.Resources.Limits.Memory(); !limit.IsZero() {
		for _, c := range []*corev1.Container{&pod.InitContainers[1], server, agent} {
			c.Command = append(c.Command, fmt.Sprint("--memory-limit=", limit.Value()))
		}
	}
	if scratch := spec.Storage.Scratch; scratch != nil {
		mount := corev1.VolumeMount{Name: "scratch", MountPath: scratchDirectory}
		pod.Volumes = append(pod.Volumes, ephemeralVolume(mount.Name, scratch.Size, scratch.StorageClassName))
		server.VolumeMounts, agent.VolumeMounts = append(server.VolumeMounts, mount), append(agent.VolumeMounts, mount)
		agent.Command = append(agent.Command, "--scratch="+scratchDirectory)
	}
}

func ephemeralVolume(name string, size resource.Quantity, class *string) corev1.Volume {
	template := &corev1.PersistentVolumeClaimTemplate{Spec: pvcSpec(size, class)}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}}}
}

// server has no liveness probe: killing a busy database makes nothing better.
func server(instance *v1alpha1.Instance, image string, resources corev1.ResourceRequirements, options []string) corev1.Container {
	c := container(MySQLContainer, image, resources, serverMounts(instance)...)
	c.Command, c.Args = agentCommand("mysqld"), slices.Concat([]string{"--"}, options)
	c.Ports = []corev1.ContainerPort{podspec.Port("mysql", layout.MySQLPort)}
	answers := corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: agentCommand("probe")}}
	c.StartupProbe = &corev1.Probe{ProbeHandler: answers, PeriodSeconds: 1, TimeoutSeconds: 5, FailureThreshold: startupSeconds}
	c.ReadinessProbe = &corev1.Probe{ProbeHandler: answers, PeriodSeconds: 5, TimeoutSeconds: 5, FailureThreshold: 3}
	return c
}

func addExporter(pod *corev1.PodSpec, instance, image string, resources corev1.ResourceRequirements) {
	secret := ExporterSecretName(instance)
	c := container(ExporterContainer, image, resources,
		corev1.VolumeMount{Name: secret, MountPath: exporterDirectory, ReadOnly: true},
		corev1.VolumeMount{Name: "socket", MountPath: socketDirectory})
	c.Args = []string{"--config.my-cnf=" + exporterDirectory + "/" + exporterConfigKey, "--web.listen-address=:" + strconv.Itoa(layout.ExporterPort)}
	c.Ports = []corev1.ContainerPort{podspec.Port("prom-mysql", layout.ExporterPort)}
	pod.Containers = append(pod.Containers, c)
	pod.Volumes = append(pod.Volumes, secretVolume(secret, projection(secret, keys(exporterConfigKey))))
}

// relayExporter gives the exporter's port to the agent, which passes on only requests for this server's metrics.
func relayExporter(pod *corev1.PodSpec) {
	agent, exporter := &pod.Containers[1], &pod.Containers[2]
	agent.Command, agent.Ports = append(agent.Command, "--relay-exporter"), append(agent.Ports, exporter.Ports...)
	exporter.Args[1], exporter.Ports = "--web.listen-address=127.0.0.1:"+strconv.Itoa(layout.ExporterLoopbackPort), nil
}

func agentCommand(name string) []string {
	return []string{agentBinary, name, "--volume=" + volumeDirectory, "--secrets=" + secretsDirectory, "--state=" + stateDirectory, "--socket=" + socketPath}
}

func container(name, image string, resources corev1.ResourceRequirements, mounts ...corev1.VolumeMount) corev1.Container {
	security := podspec.Restricted()
	security.ReadOnlyRootFilesystem = new(true)
	return corev1.Container{
		Name: name, Image: image, Resources: resources, VolumeMounts: mounts,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext:          security,
	}
}

func sidecarResources() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")},
	}
}

func serverMounts(instance *v1alpha1.Instance) []corev1.VolumeMount {
	return []corev1.VolumeMount{
		{Name: dataVolume(instance.Name), MountPath: volumeDirectory},
		{Name: "bin", MountPath: binDirectory, ReadOnly: true},
		{Name: "secrets", MountPath: secretsDirectory, ReadOnly: true},
		{Name: "state", MountPath: stateDirectory},
		{Name: "socket", MountPath: socketDirectory},
		{Name: "tmp", MountPath: tmpDirectory},
	}
}

// volumes leave the CA's key and the operator's certificate out of the pod.
func volumes(instance string) []corev1.Volume {
	scratch := func(name string, medium corev1.StorageMedium) corev1.Volume {
		return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: medium}}}
	}
	return []corev1.Volume{
		scratch("bin", corev1.StorageMediumDefault),
		scratch("tmp", corev1.StorageMediumDefault),
		scratch("state", corev1.StorageMediumMemory),
		scratch("socket", corev1.StorageMediumMemory),
		secretVolume("secrets",
			projection(AdminSecretName(instance), keys(layout.RootPassword, layout.AgentPassword)),
			projection(ExporterSecretName(instance), []corev1.KeyToPath{{Key: PasswordKey, Path: layout.ExporterPassword}}),
			projection(TLSSecretName(instance), keys(layout.CACertificate, layout.Certificate, layout.Key))),
	}
}

func secretVolume(name string, sources ...corev1.VolumeProjection) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
		Projected: &corev1.ProjectedVolumeSource{Sources: sources, DefaultMode: new(int32(0o440))},
	}}
}

func projection(secret string, items []corev1.KeyToPath) corev1.VolumeProjection {
	return corev1.VolumeProjection{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Items: items}}
}

func keys(names ...string) []corev1.KeyToPath {
	items := make([]corev1.KeyToPath, len(names))
	for i, name := range names {
		items[i] = corev1.KeyToPath{Key: name, Path: name}
	}
	return items
}
