package resources

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	aiv1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/ai/v1beta1"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// The slugs from which the services' names, labels and images derive.
const (
	Inference          = "inference"
	Drain              = "drain"
	PayloadReceiver    = "payload-receiver"
	Preprocessing      = "preprocessing"
	GPUController      = "gpu-controller"
	Metrics            = "metrics"
	OpenSearchUpdate   = "opensearch-update"
	TrainingController = "training-controller"
)

// WorkloadDrainName is the one Deployment whose name has no slug.
const WorkloadDrainName = "opni-workload-drain"

const (
	nkeyVolume      = "nkey"
	trainingDataDir = "/var/opni-data"
	// defaultVersion is Opni's last release.
	defaultVersion = "v0.12.1"
)

// Adopted tells whether an earlier operator made the Deployment, which then keeps that operator's defaults.
func Adopted(cluster *aiv1beta1.OpniCluster, deployment string) bool {
	return slices.Contains(cluster.Status.Adopted, deployment)
}

// Buckets returns the names of the nulog and the drain bucket.
func Buckets(spec aiv1beta1.S3) (nulog, drain string) {
	return cmp.Or(spec.NulogS3Bucket, "opni-nulog-models"), cmp.Or(spec.DrainS3Bucket, "opni-drain-model")
}

// ServiceName is the name of a service's Deployment, container and Service.
func ServiceName(slug string) string { return "opni-svc-" + slug }

func serviceLabels(slug string) map[string]string {
	return map[string]string{nameLabel: ServiceName(slug), serviceLabel: slug, partOfLabel: "opni"}
}

// NATSAccess is how the services reach NATS. Here and below, Credential is the Secret's value; it is only digested.
type NATSAccess struct {
	Cluster    NATS
	Credential string
}

// OpenSearchAccess is how the services reach OpenSearch.
type OpenSearchAccess struct {
	Endpoint, Username string
	Password           *corev1.SecretKeySelector
	Credential         string
}

// S3Access is how the services reach S3.
type S3Access struct {
	Endpoint, SecretName string
	Credential           string
}

// Services builds the Deployments of an OpniCluster. All need NATS and OpenSearch; some need S3.
type Services struct {
	Cluster    *aiv1beta1.OpniCluster
	NATS       *NATSAccess
	OpenSearch *OpenSearchAccess
	S3         *S3Access
}

// workload is what differs between the Deployments.
type workload struct {
	slug string
	spec aiv1beta1.Service
	// name and container default to the service's name.
	name, container string
	labels          map[string]string
	replicas        *int32
	usesS3          bool
	bucket          string
	env             []corev1.EnvVar
}

func (s Services) deployment(w workload) *appsv1.Deployment {
	labels := serviceLabels(w.slug)
	maps.Copy(labels, w.labels)
	pod := corev1.PodSpec{
		Containers:       []corev1.Container{s.container(w)},
		NodeSelector:     s.Cluster.Spec.GlobalNodeSelector,
		Tolerations:      slices.Concat(s.Cluster.Spec.GlobalTolerations, w.spec.Tolerations),
		ImagePullSecrets: pullSecrets(w.spec.ImagePullSecrets),
	}
	if len(w.spec.NodeSelector) > 0 {
		pod.NodeSelector = w.spec.NodeSelector
	}
	if nats := s.NATS.Cluster; nats.UsesNkey() {
		mount(&pod, corev1.VolumeMount{Name: nkeyVolume, MountPath: "/etc/nkey", ReadOnly: true}, secretVolume(nats.AuthKey().Name))
	}
	name := cmp.Or(w.name, ServiceName(w.slug))
	if !ptr.Deref(w.spec.RunAsRoot, Adopted(s.Cluster, name)) {
		pod.SecurityContext, pod.Containers[0].SecurityContext = podspec.RestrictedTo(serverUser), podspec.Restricted()
	}
	// One digest of them all, so that a weak password cannot be guessed from it alone.
	credentials := []string{s.NATS.Credential, s.OpenSearch.Credential}
	if w.usesS3 {
		credentials = append(credentials, s.S3.Credential)
	}
	return &appsv1.Deployment{
		ObjectMeta: objectMeta(s.Cluster.Namespace, name, labels),
		Spec: appsv1.DeploymentSpec{
			Replicas: w.replicas,
			Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(labels)},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{CredentialsAnnotation: Digest(credentials...)}},
				Spec:       pod,
			},
		},
	}
}

func (s Services) image(slug string, spec aiv1beta1.Service) string {
	repository := strings.TrimSuffix(cmp.Or(s.Cluster.Spec.DefaultRepo, "docker.io/rancher"), "/")
	version := defaultVersion
	if len(s.Cluster.Status.Adopted) > 0 {
		version = "latest"
	}
	return cmp.Or(spec.Image, fmt.Sprintf("%s/opni-%s-service:%s", repository, slug, cmp.Or(s.Cluster.Spec.Version, version)))
}

func (s Services) container(w workload) corev1.Container {
	c := container(cmp.Or(w.container, ServiceName(w.slug)), s.image(w.slug, w.spec))
	c.ImagePullPolicy = cmp.Or(w.spec.ImagePullPolicy, c.ImagePullPolicy)
	c.Resources = *cmp.Or(w.spec.Resources.DeepCopy(), &corev1.ResourceRequirements{})

	nats := s.NATS.Cluster
	c.Env = []corev1.EnvVar{literal("NATS_SERVER_URL", nats.URL())}
	if nats.UsesNkey() {
		c.Env = append(c.Env, literal("NKEY_SEED_FILENAME", "/etc/nkey/"+SeedKey))
	} else {
		c.Env = append(c.Env, literal("NATS_USERNAME", nats.Username()), fromSecret("NATS_PASSWORD", nats.AuthKey()))
	}
	c.Env = append(c.Env, literal("ES_ENDPOINT", s.OpenSearch.Endpoint), literal("ES_USERNAME", s.OpenSearch.Username), fromSecret("ES_PASSWORD", s.OpenSearch.Password))
	if w.usesS3 {
		c.Env = append(c.Env,
			fromSecret("S3_ACCESS_KEY", SecretKey(s.S3.SecretName, AccessKey)),
			fromSecret("S3_SECRET_KEY", SecretKey(s.S3.SecretName, SecretAccessKey)),
			literal("S3_ENDPOINT", s.S3.Endpoint))
	}
	if w.bucket != "" {
		c.Env = append(c.Env, literal("S3_BUCKET", w.bucket))
	}
	c.Env = append(c.Env, w.env...)
	return c
}

// Inference serves the models that Opni trained, on a CPU.
func (s Services) Inference() *appsv1.Deployment {
	d := s.deployment(workload{
		slug: Inference, spec: s.Cluster.Spec.Services.Inference.Service, labels: map[string]string{"opni.io/inference-type": "cpu"},
		usesS3: true, bucket: s.Cluster.Spec.S3.NulogS3Bucket, env: []corev1.EnvVar{literal("SERVICE_TYPE", "cpu")},
	})
	mountHyperparameters(d, nulog, nulogHyperparameters(s.Cluster))
	return d
}

// Drain mines the templates of control plane logs.
func (s Services) Drain() *appsv1.Deployment {
	drain := s.Cluster.Spec.Services.Drain
	return s.deployment(workload{slug: Drain, spec: drain.Service, replicas: drain.Replicas, usesS3: true, bucket: s.Cluster.Spec.S3.DrainS3Bucket})
}

// WorkloadDrain mines the templates of workloads' logs.
func (s Services) WorkloadDrain() *appsv1.Deployment {
	drain := s.Cluster.Spec.Services.Drain
	return s.deployment(workload{
		slug: Drain, spec: drain.Service, replicas: drain.Workload.Replicas, usesS3: true, bucket: s.Cluster.Spec.S3.DrainS3Bucket,
		name: WorkloadDrainName, container: "workload-drain-service", labels: map[string]string{nameLabel: WorkloadDrainName},
		env: []corev1.EnvVar{literal("FAIL_KEYWORDS", "fail,error,missing,unable"), literal("IS_PRETRAINED_SERVICE", "false")},
	})
}

// PayloadReceiver takes in logs.
func (s Services) PayloadReceiver() *appsv1.Deployment {
	d := s.deployment(workload{slug: PayloadReceiver, spec: s.Cluster.Spec.Services.PayloadReceiver})
	if security := d.Spec.Template.Spec.SecurityContext; security != nil {
		security.Sysctls = []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "80"}}
	}
	return d
}

// PayloadReceiverService is where logs are sent.
func PayloadReceiverService(namespace string) *corev1.Service {
	return service(namespace, ServiceName(PayloadReceiver), serviceLabels(PayloadReceiver), servicePort("", 80, 80))
}

// Preprocessing masks and routes logs.
func (s Services) Preprocessing() *appsv1.Deployment {
	spec := s.Cluster.Spec.Services.Preprocessing
	return s.deployment(workload{slug: Preprocessing, spec: spec.Service, replicas: spec.Replicas})
}

// OpenSearchUpdate writes the verdicts back.
func (s Services) OpenSearchUpdate() *appsv1.Deployment {
	return s.deployment(workload{slug: OpenSearchUpdate, spec: s.Cluster.Spec.Services.OpenSearchUpdate})
}

// TrainingController schedules training.
func (s Services) TrainingController() *appsv1.Deployment {
	d := s.deployment(workload{slug: TrainingController, spec: s.Cluster.Spec.Services.TrainingController, usesS3: true, bucket: s.Cluster.Spec.S3.NulogS3Bucket})
	if pod := &d.Spec.Template.Spec; pod.SecurityContext != nil {
		// Only root could make this directory.
		mount(pod, corev1.VolumeMount{Name: "data", MountPath: trainingDataDir}, emptyDir())
	}
	return d
}

// GPUWorker runs the inference image on a GPU.
func (s Services) GPUWorker() *appsv1.Deployment {
	gpu, inference := s.Cluster.Spec.Services.GPUController, s.Cluster.Spec.Services.Inference.Service
	spec := gpu.Service
	spec.Image, spec.ImagePullPolicy = s.image(Inference, inference), cmp.Or(spec.ImagePullPolicy, inference.ImagePullPolicy)
	spec.ImagePullSecrets = slices.Concat(spec.ImagePullSecrets, inference.ImagePullSecrets)
	if ptr.Deref(gpu.Privileged, false) {
		spec.RunAsRoot = cmp.Or(spec.RunAsRoot, new(true))
	}
	parameters := nulogHyperparameters(s.Cluster)
	d := s.deployment(workload{
		slug: GPUController, spec: spec, container: "gpu-service-worker", usesS3: true, bucket: s.Cluster.Spec.S3.NulogS3Bucket,
		env: []corev1.EnvVar{
			// These outrank the file, so they must agree with it.
			literal("MODEL_THRESHOLD", nulogValue(parameters, modelThreshold)), literal("MIN_LOG_TOKENS", nulogValue(parameters, minLogTokens)),
			literal("SERVICE_TYPE", "gpu"), literal("NVIDIA_VISIBLE_DEVICES", "all"), literal("NVIDIA_DRIVER_CAPABILITIES", "compute,utility"),
		},
	})
	// A second pod would wait for the GPU that the first one holds.
	d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	pod := &d.Spec.Template.Spec
	if gpu.RuntimeClass != "" {
		pod.RuntimeClassName = &gpu.RuntimeClass
	}
	worker := &pod.Containers[0]
	if privileged := ptr.Deref(gpu.Privileged, Adopted(s.Cluster, d.Name)); privileged || pod.SecurityContext == nil {
		worker.SecurityContext = &corev1.SecurityContext{Privileged: &privileged}
	}
	worker.Resources.Limits = defaulted(worker.Resources.Limits, "nvidia.com/gpu", resource.MustParse("1"))
	mount(pod, corev1.VolumeMount{Name: "data", MountPath: trainingDataDir}, emptyDir())
	mountHyperparameters(d, nulog, parameters)
	return d
}

// Metrics finds anomalies in what the Prometheus at the endpoint holds.
func (s Services) Metrics(endpoint string) (*appsv1.Deployment, error) {
	spec := s.Cluster.Spec.Services.Metrics
	d := s.deployment(workload{slug: Metrics, spec: spec.Service, env: []corev1.EnvVar{literal("PROMETHEUS_ENDPOINT", endpoint)}})
	pod := &d.Spec.Template.Spec
	for i, extra := range spec.ExtraVolumeMounts {
		clashes := func(m corev1.VolumeMount) bool { return m.Name == extra.Name || m.MountPath == extra.MountPath }
		if extra.Name == "" || extra.MountPath == "" || slices.ContainsFunc(pod.Containers[0].VolumeMounts, clashes) {
			return nil, fmt.Errorf("spec.services.metrics.extraVolumeMounts[%d] needs a name and a mountPath that no other volume has", i)
		}
		mount(pod, corev1.VolumeMount{Name: extra.Name, MountPath: extra.MountPath, ReadOnly: extra.ReadOnly}, *extra.VolumeSource.DeepCopy())
	}
	return d, nil
}

// MetricsService is what Prometheus scrapes.
func MetricsService(namespace string) *corev1.Service {
	return service(namespace, ServiceName(Metrics), serviceLabels(Metrics), servicePort("metrics", 8000, 8000))
}

// KeepSelector fits a Deployment to the selector that it was created with, which cannot change.
func KeepSelector(d *appsv1.Deployment, selector *metav1.LabelSelector) {
	if selector != nil {
		d.Spec.Selector = selector.DeepCopy()
		maps.Copy(d.Spec.Template.Labels, selector.MatchLabels)
	}
}
