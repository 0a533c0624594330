package resources

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/netpolicy"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// The keys of NATS's Secrets.
const (
	ClusterPasswordKey         = "cluster-password"
	UserPasswordKey            = "user-password"
	SeedKey                    = "seed"
	PasswordKey                = "password"
	NATSConfigKey              = "nats-config.conf"
	SystemSeedKey              = "system-seed"
	PreviousClusterPasswordKey = "previous-cluster-password"
	CAKey                      = "ca.crt"
	RouteCertKey               = "route.crt"
	RouteKeyKey                = "route.key"
)

// NATSSuffix follows a NatsCluster's name in those of its children.
const NATSSuffix = "-nats"

// The names in a server's pod.
const (
	NATSContainer = "nats"
	NATSVolume    = "data"
)

const (
	natsClientPort  = 4222
	natsClusterPort = 6222
	natsMonitorPort = 8222
	natsMetricsPort = 7777
	natsConfigDir   = "/opt/nats/conf"
	natsPIDDir      = "/opt/nats/pid"
	natsPIDFile     = natsPIDDir + "/nats-server.pid"
	reloaderName    = "config-reloader"
	natsDataDir     = "/var/data"
	// longestNATSName leaves room for "-nats" and a revision hash in a pod's label.
	longestNATSName = 47
	mostNATSServers = 100
)

// NATS builds the children of a NatsCluster.
type NATS struct {
	*corev1beta1.NatsCluster
	// JoinsLegacyPods adds the legacy operator's route, since its pods have no host names to be reached by.
	JoinsLegacyPods bool
	// LegacyIPs are the addresses of those pods. The route is load-balanced, and may miss one.
	LegacyIPs []string
	Storage   Storage
	// Untuned leaves out the health probe, the derived limits, each server's own configuration file and the reloader's
	// default resources. They are not worth a restart of servers that run without them.
	Untuned bool
}

// Check refuses what could never run.
func (n NATS) Check() error {
	files := n.Spec.JetStream.FileStorage
	negative := func(size *resource.Quantity) bool { return size != nil && size.Sign() < 0 }
	switch {
	case len(n.Name) > longestNATSName || len(validation.IsDNS1123Label(n.Name)) > 0:
		return fmt.Errorf("the name becomes part of host names, so it may have %d characters and no dot; use another", longestNATSName)
	case n.Replicas() < 0 || n.Replicas() > mostNATSServers:
		return fmt.Errorf("spec.replicas must be from 0 to %d", mostNATSServers)
	case negative(files.Size) || negative(n.Spec.JetStream.MemoryStorageSize):
		return errors.New("the sizes in spec.jetStream must not be negative")
	case n.AuthKey().Name == "":
		return errors.New("spec.passwordFrom needs the name of a Secret")
	}
	for key := range n.labels() {
		if _, given := n.Spec.PodMetadata.Labels[key]; given {
			return fmt.Errorf("spec.podMetadata.labels must not have %s, which selects the servers", key)
		}
	}
	return n.checkUsers()
}

// ChildName is the name of the StatefulSet, followed by the suffix.
func (n NATS) ChildName(suffix string) string { return n.Name + NATSSuffix + suffix }

// Replicas is the number of servers.
func (n NATS) Replicas() int32 { return ptr.Deref(n.Spec.Replicas, 3) }

// Members is the number of servers to run, which includes those that are yet to be removed.
func (n NATS) Members() int32 { return cmp.Or(n.Status.Members, n.Replicas()) }

// PodName is the name of a server.
func (n NATS) PodName(ordinal int32) string { return fmt.Sprint(n.ChildName("-"), ordinal) }

// Host is the name by which the servers reach one of them.
func (n NATS) Host(pod string) string {
	return pod + "." + n.ChildName("-headless") + "." + n.Namespace + ".svc"
}

// Selector selects the servers.
func (n NATS) Selector() labels.Selector { return labels.SelectorFromSet(n.labels()) }

// UsesNkey tells whether clients log in with a seed.
func (n NATS) UsesNkey() bool { return n.Spec.AuthMethod == corev1beta1.AuthNkey }

// Username goes with the password.
func (n NATS) Username() string { return cmp.Or(n.Spec.Username, "nats-user") }

// URL is where clients connect.
func (n NATS) URL() string {
	return fmt.Sprintf("nats://%s.%s.svc:%d", n.ChildName("-client"), n.Namespace, natsClientPort)
}

// AuthKey is where clients find their password or seed.
func (n NATS) AuthKey() *corev1.SecretKeySelector {
	switch {
	case n.UsesNkey():
		return SecretKey(n.ChildName("-client"), SeedKey)
	case n.Spec.PasswordFrom != nil:
		return SecretKey(n.Spec.PasswordFrom.Name, n.Spec.PasswordFrom.Key)
	}
	return SecretKey(n.ChildName("-client"), PasswordKey)
}

func (n NATS) labels() map[string]string {
	return map[string]string{nameLabel: "nats", natsClusterLabel: n.Name}
}

// JetStream tells whether the servers keep streams.
func (n NATS) JetStream() bool { return ptr.Deref(n.Spec.JetStream.Enabled, true) }

func (n NATS) storesFiles() bool {
	return n.JetStream() && ptr.Deref(n.Spec.JetStream.FileStorage.Enabled, true)
}

// claim is nil for servers without a PVC.
func (n NATS) claim() *corev1.PersistentVolumeClaimSpec {
	files := n.Spec.JetStream.FileStorage
	if !n.storesFiles() || files.EmptyDir != nil || files.PVC == nil && n.Storage.EmptyDir {
		return nil
	}
	return n.Storage.claim(ptr.Deref(files.PVC, corev1beta1.Claim{}), files.Size)
}

func (n NATS) layout() string {
	if n.Members() > 1 {
		return LayoutClustered
	}
	return LayoutStandalone
}

// Secret is one of the cluster's, by the suffix of its name.
func (n NATS) Secret(suffix string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: objectMeta(n.Namespace, n.ChildName(suffix), n.labels()), Data: data}
}

// ClientSecret holds the generated password or the seed, from the data of the master Secret, and the CA if there is one.
func (n NATS) ClientSecret(master map[string][]byte, tls *NATSTLS) *corev1.Secret {
	data := map[string][]byte{PasswordKey: master[UserPasswordKey]}
	if n.UsesNkey() {
		data = map[string][]byte{SeedKey: master[SeedKey]}
	}
	if tls != nil {
		data[CAKey] = tls.CA
	}
	return n.Secret("-client", data)
}

// Services are those of the clients and of the servers.
func (n NATS) Services() []*corev1.Service {
	clients, peers := servicePort("tcp-client", natsClientPort, natsClientPort), servicePort("tcp-cluster", natsClusterPort, natsClusterPort)
	headless := service(n.Namespace, n.ChildName("-headless"), n.labels(), clients, peers)
	headless.Spec.ClusterIP, headless.Spec.PublishNotReadyAddresses = corev1.ClusterIPNone, true
	if n.Spec.Metrics != nil {
		headless.Spec.Ports = append(headless.Spec.Ports, servicePort("metrics", natsMetricsPort, natsMetricsPort))
	}
	return []*corev1.Service{
		service(n.Namespace, n.ChildName("-client"), n.labels(), clients),
		service(n.Namespace, n.ChildName("-cluster"), n.labels(), peers),
		headless,
	}
}

// DisruptionBudget lets a server be evicted only while all others are ready.
func (n NATS) DisruptionBudget() *policyv1.PodDisruptionBudget {
	return podspec.EvictOneAtATime(objectMeta(n.Namespace, n.ChildName(""), n.labels()), n.labels())
}

// NetworkPolicy opens each port to those who need it. The operator's namespace is empty if it runs outside a pod.
func (n NATS) NetworkPolicy(operatorNamespace string) *networkingv1.NetworkPolicy {
	spec := ptr.Deref(n.Spec.NetworkPolicy.DeepCopy(), corev1beta1.NetworkPolicy{})
	if len(spec.ClientsFrom) == 0 {
		spec.ClientsFrom = []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}
	}
	rules := []networkingv1.NetworkPolicyIngressRule{netpolicy.Allow(spec.ClientsFrom, natsClientPort), netpolicy.Allow(netpolicy.Pods(n.labels()), natsClusterPort)}
	if operatorNamespace != "" {
		rules = append(rules, netpolicy.Allow(netpolicy.Operator(operatorNamespace, operatorName), natsClientPort, natsMonitorPort))
	}
	if n.Spec.Metrics != nil {
		rules = append(rules, netpolicy.Allow(spec.MetricsFrom, natsMetricsPort))
	}
	return netpolicy.Ingress(objectMeta(n.Namespace, n.ChildName(""), n.labels()), metav1.LabelSelector{MatchLabels: n.labels()}, rules...)
}
