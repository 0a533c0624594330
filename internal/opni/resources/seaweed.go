package resources

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	aiv1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/ai/v1beta1"
	"github.com/quintet-ops/quintet/pkg/netpolicy"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// The names of the internal S3's objects, and the keys of S3 credentials.
const (
	SeaweedName        = "opni-seaweed"
	SeaweedServiceName = "opni-seaweed-s3"
	SeaweedSecretName  = "opni-seaweed-config"
	AccessKey          = "accessKey"
	SecretAccessKey    = "secretKey"
	SeaweedConfigKey   = "config.json"
	// SeaweedStagingName is the server that holds the objects while the pod of the first is replaced.
	SeaweedStagingName = "opni-seaweed-staging"
	SeaweedContainer   = "seaweed"
	SeaweedVolume      = "opni-seaweed-data"
	// The certificate of the gRPC port, and a CA whose key nobody has.
	GRPCCertKey = "grpc.crt"
	GRPCKeyKey  = "grpc.key"
	GRPCCAKey   = "grpc-ca.crt"
)

const (
	seaweedPort      = 8333
	seaweedDataDir   = "/var/lib/seaweed/data"
	namesDirVariable = "WEED_LEVELDB2_DIR"
	seaweedTLSDir    = "/etc/seaweed-grpc"
	seaweedConfig    = "/etc/seaweed/" + SeaweedConfigKey
)

func seaweedLabels() map[string]string { return map[string]string{"app": "seaweed"} }

func seaweedHost(namespace string) string { return SeaweedServiceName + "." + namespace + ".svc" }

// SeaweedEndpoint is where the services reach the internal S3.
func SeaweedEndpoint(namespace string) string { return "http://" + seaweedHost(namespace) }

type seaweedIdentities struct {
	Identities []seaweedIdentity `json:"identities"`
}

type seaweedIdentity struct {
	Name        string        `json:"name"`
	Credentials []seaweedKeys `json:"credentials"`
	Actions     []string      `json:"actions"`
}

type seaweedKeys struct {
	AccessKey string `json:"accessKey"`
	SecretKey string `json:"secretKey"`
}

// SeaweedSecret holds the keys and the server's list of identities. A stored list that admits the keys is kept.
func SeaweedSecret(namespace string, accessKey, secretKey, stored []byte) *corev1.Secret {
	keys := seaweedKeys{AccessKey: string(accessKey), SecretKey: string(secretKey)}
	var config seaweedIdentities
	if json.Unmarshal(stored, &config) != nil ||
		!slices.ContainsFunc(config.Identities, func(i seaweedIdentity) bool { return slices.Contains(i.Credentials, keys) }) {
		admin := seaweedIdentity{Name: "admin", Credentials: []seaweedKeys{keys}, Actions: []string{"Admin", "Read", "Write", "List", "Tagging"}}
		stored, _ = json.MarshalIndent(seaweedIdentities{Identities: []seaweedIdentity{admin}}, "", "  ") // Strings always encode.
	}
	return &corev1.Secret{
		ObjectMeta: objectMeta(namespace, SeaweedSecretName, seaweedLabels()),
		Data:       map[string][]byte{AccessKey: accessKey, SecretAccessKey: secretKey, SeaweedConfigKey: stored},
	}
}

// SeaweedService exposes the S3 port alone. While it is closed, it selects no pod.
func SeaweedService(namespace string, closed bool) *corev1.Service {
	s := service(namespace, SeaweedServiceName, seaweedLabels(), servicePort("s3", 80, seaweedPort))
	if closed {
		s.Spec.Selector["quintet.dev/closed-for"] = "copy"
	}
	return s
}

// SeaweedPodEndpoint is where the operator reaches one server.
func SeaweedPodEndpoint(pod *corev1.Pod) string {
	return "http://" + net.JoinHostPort(pod.Status.PodIP, fmt.Sprint(seaweedPort))
}

// SeaweedPolicy closes all but the S3 port. An adopted pod exposes others without a login.
func SeaweedPolicy(namespace string) *networkingv1.NetworkPolicy {
	pod := metav1.LabelSelector{MatchLabels: with(seaweedLabels(), appsv1.StatefulSetPodNameLabel, SeaweedName+"-0")}
	return netpolicy.Ingress(objectMeta(namespace, SeaweedName, seaweedLabels()), pod, netpolicy.Allow(nil, seaweedPort))
}

// Seaweed builds the servers of the internal S3.
type Seaweed struct {
	Cluster *aiv1beta1.OpniCluster
	// Identities is the list in SeaweedSecret.
	Identities []byte
	Storage    Storage
	// OpenGRPC leaves the gRPC port without a certificate, for a pod that runs so and need not restart.
	OpenGRPC bool
}

// StatefulSet runs the server that the services use.
func (s Seaweed) StatefulSet() *appsv1.StatefulSet {
	set, data := s.server(SeaweedName, seaweedLabels())
	persistence := ptr.Deref(s.Cluster.Spec.S3.Internal.Persistence, aiv1beta1.Persistence{})
	if ptr.Deref(persistence.Enabled, !s.Storage.EmptyDir) {
		mountClaim(set, data, LayoutStandalone, s.Storage.claim(persistence.Claim, persistence.Request))
	} else {
		mount(&set.Spec.Template.Spec, data, emptyDir())
	}
	return set
}

// Staging runs a second server, which no Service selects.
func (s Seaweed) Staging() *appsv1.StatefulSet {
	set, data := s.server(SeaweedStagingName, map[string]string{"app": SeaweedStagingName})
	set.Spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
	mount(&set.Spec.Template.Spec, data, emptyDir())
	return set
}

func (s Seaweed) server(name string, labels map[string]string) (*appsv1.StatefulSet, corev1.VolumeMount) {
	cluster, spec := s.Cluster, s.Cluster.Spec.S3.Internal
	pod := corev1.PodSpec{
		Containers:       []corev1.Container{seaweedServer(cluster.Namespace, spec)},
		NodeSelector:     cluster.Spec.GlobalNodeSelector,
		Tolerations:      cluster.Spec.GlobalTolerations,
		ImagePullSecrets: pullSecrets(spec.ImagePullSecrets),
	}
	mount(&pod, corev1.VolumeMount{Name: "seaweed-config", MountPath: seaweedConfig, SubPath: SeaweedConfigKey, ReadOnly: true}, secretVolume(SeaweedSecretName))
	if !s.OpenGRPC {
		lockGRPC(&pod)
	}
	annotations := map[string]string{CredentialsAnnotation: Digest(string(s.Identities))}
	return statefulSet(objectMeta(cluster.Namespace, name, labels), SeaweedServiceName, 1, annotations, pod),
		corev1.VolumeMount{Name: SeaweedVolume, MountPath: seaweedDataDir}
}

const grpcVolume = "grpc-tls"

// lockGRPC has the S3 server's gRPC port, which sets identities and cannot be bound apart from the S3 port, demand
// a client certificate that cannot be issued.
func lockGRPC(pod *corev1.PodSpec) {
	source := secretVolume(SeaweedSecretName)
	for _, file := range [][2]string{{"WEED_GRPC_S3_CERT", GRPCCertKey}, {"WEED_GRPC_S3_KEY", GRPCKeyKey}, {"WEED_GRPC_CA", GRPCCAKey}} {
		source.Secret.Items = append(source.Secret.Items, corev1.KeyToPath{Key: file[1], Path: file[1]})
		pod.Containers[0].Env = append(pod.Containers[0].Env, literal(file[0], seaweedTLSDir+"/"+file[1]))
	}
	mount(pod, corev1.VolumeMount{Name: grpcVolume, MountPath: seaweedTLSDir, ReadOnly: true}, source)
}

// LocksGRPC tells whether the pod's gRPC port admits no client.
func LocksGRPC(pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == grpcVolume })
}

func seaweedServer(namespace string, spec *aiv1beta1.InternalS3) corev1.Container {
	server := container(SeaweedContainer, cmp.Or(spec.Image, SeaweedImage))
	// The image's entry point would have every volume preallocated.
	server.Command = []string{"weed"}
	server.Args = []string{
		"server", "-dir=" + seaweedDataDir,
		// The master, the filer and the volume server ask for no login. This address also outlives the pod's.
		"-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-s3", "-s3.ip.bind=0.0.0.0", fmt.Sprint("-s3.port=", seaweedPort), "-s3.port.iceberg=0", "-s3.config=" + seaweedConfig,
		"-s3.domainName=" + seaweedHost(namespace),
		"-volume.max=0", "-volume.preStopSeconds=1",
		"-master.peers=none", "-master.volumeSizeLimitMB=512", "-master.defaultReplication=000", "-master.telemetry=false",
		// Unless the default is named, each part reconnects to the master at its start, which can leave a core spinning for good.
		"-master.port.grpc=19333",
	}
	server.Env = []corev1.EnvVar{
		fromField("POD_IP", "status.podIP"), fromField("POD_NAME", "metadata.name"), fromField("NAMESPACE", "metadata.namespace"),
		// The image keeps the names of objects outside the data volume.
		literal(namesDirVariable, seaweedDataDir+"/filerldb2"),
		// By default each bucket takes seven volumes at once, and three buckets overflow 10Gi.
		literal("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1"),
	}
	server.Ports = []corev1.ContainerPort{podspec.Port("s3", seaweedPort)}
	server.StartupProbe = httpProbe("/status", "s3", 0, 2, 300)
	server.ReadinessProbe, server.LivenessProbe = httpProbe("/status", "s3", 0, 10, 3), httpProbe("/status", "s3", 0, 10, 12)
	server.Resources = *cmp.Or(spec.Resources.DeepCopy(), &corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("512Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("1Gi")},
	})
	return server
}

// KeepsObjects tells whether the pod's objects outlast it. The legacy operator's pod has their names outside its volume.
func KeepsObjects(pod *corev1.Pod) bool {
	server := podspec.Container(&pod.Spec, SeaweedContainer)
	return HasClaim(pod, SeaweedVolume) && server != nil && slices.ContainsFunc(server.Env, func(v corev1.EnvVar) bool { return v.Name == namesDirVariable })
}
