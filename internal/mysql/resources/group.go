package resources

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/internal/mysql/option"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// RoleLabel says on a member's pod what clients can use it for.
const RoleLabel = "quintet.dev/mysql-role"

// The values of RoleLabel.
const (
	RolePrimary = "primary"
	RoleReplica = "replica"
	RoleNone    = "none"
)

const (
	memberFlag = "--member"
	// epochAnnotation has the group and the epoch in which a Service's pod was chosen.
	epochAnnotation = "quintet.dev/epoch"
)

// MemberNames returns the pods of a replicated Instance.
func MemberNames(instance string) (names []string) {
	for ordinal := range v1alpha1.GroupSize {
		names = append(names, fmt.Sprint(instance, "-", ordinal))
	}
	return names
}

// PodNames returns the pods that an Instance has now.
func PodNames(instance *v1alpha1.Instance) []string {
	if instance.IsReplicated() {
		return MemberNames(instance.Name)
	}
	return []string{PodName(instance.Name)}
}

// PrimaryPodName returns the pod that takes an Instance's writes, or last did.
func PrimaryPodName(instance *v1alpha1.Instance) string {
	if status := instance.Status.Replication; status != nil && status.Primary != "" {
		return status.Primary
	}
	return PodName(instance.Name)
}

// MemberPVCName returns the name of the PVC of any of an Instance's pods.
func MemberPVCName(instance, pod string) string { return dataVolume(instance) + "-" + pod }

// IsMember tells whether a pod's server is one of three.
func IsMember(pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
		return c.Name == MySQLContainer && slices.Contains(c.Command, memberFlag)
	})
}

// makeMember is all that replication adds to a pod. Only a voter is ready, so a drain waits for three of them.
func makeMember(pod *corev1.PodSpec, instance string) {
	server := &pod.Containers[0]
	for _, c := range []*corev1.Container{&pod.InitContainers[1], server, &pod.Containers[1]} {
		c.Command = append(c.Command, memberFlag)
	}
	server.ReadinessProbe.Exec, server.ReadinessProbe.PeriodSeconds = &corev1.ExecAction{Command: append(agentCommand("probe"), "--voter")}, 2
	secrets := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == "secrets" })].Projected
	secrets.Sources[0] = projection(AdminSecretName(instance), keys(layout.RootPassword, layout.AgentPassword, layout.ReplicationPassword))
	pod.Affinity = cmp.Or(pod.Affinity, podspec.PreferSeparateNodes(map[string]string{InstanceLabel: instance}))
}

// PrimaryServices returns the Services that lead to the primary: the headless one, and for an Instance that has had
// replicas one with an address of its own, which no client can cache wrongly.
func PrimaryServices(instance *v1alpha1.Instance) []*corev1.Service {
	headless := Service(instance)
	if !instance.Status.Applied.HasPrimaryService {
		return []*corev1.Service{headless}
	}
	RouteToPrimary(headless, instance)
	routed := headless.DeepCopy()
	routed.Name, routed.Spec.ClusterIP, routed.Spec.Ports = instance.ServiceName(), "", routed.Spec.Ports[:1]
	return []*corev1.Service{headless, routed}
}

// IsRoutedLater tells whether a Service leads to the primary of a later epoch than status has.
func IsRoutedLater(service *corev1.Service, status *v1alpha1.Replication) bool {
	group, number, _ := strings.Cut(service.Annotations[epochAnnotation], ":")
	epoch, _ := strconv.ParseInt(number, 10, 64) // Without one, it is of no epoch.
	return group == status.Group && epoch > status.Epoch
}

// GroupServices returns the Service of the replicas that admit readers, and the one of all pods, for their metrics.
func GroupServices(instance *v1alpha1.Instance) []*corev1.Service {
	replicas, everyone := Service(instance), Service(instance)
	replicas.Name, everyone.Name = replicas.Name+"-replicas", everyone.Name+"-members"
	replicas.Spec.ClusterIP, replicas.Spec.PublishNotReadyAddresses, replicas.Spec.Ports = "", false, replicas.Spec.Ports[:1]
	replicas.Spec.Selector[RoleLabel], everyone.Spec.Ports = RoleReplica, everyone.Spec.Ports[1:]
	return []*corev1.Service{replicas, everyone}
}

// DisruptionBudget lets one member be evicted at a time.
func DisruptionBudget(instance *v1alpha1.Instance) *policyv1.PodDisruptionBudget {
	return podspec.EvictOneAtATime(childMeta(instance, instance.Name+"-mysql"), map[string]string{InstanceLabel: instance.Name})
}

// managedByGroup are the beginnings of the options that would filter replication, or that differ between members.
var managedByGroup = []string{
	"replicate-", "binlog-do-db", "binlog-ignore-db", "server-id", "rpl-semi-sync-", "relay-log-index", "clone-ssl-",
	"replica-skip-errors", "slave-", "log-slave-updates", "log-bin-index",
}

// CheckGroupOptions refuses the options that would make three replicas unsafe.
func CheckGroupOptions(options option.List) error {
	fixed, values := slices.Concat(option.Member, option.List{"--binlog-format=ROW", "--log-bin=ON"}).Values(), options.Values()
	for _, given := range slices.Sorted(maps.Keys(values)) {
		name, value := given, values[given]
		if _, known := fixed[name]; !known {
			name = optionPrefixes.ReplaceAllString(name, "")
		}
		needed, isFixed := fixed[name]
		if isFixed && name == given && !strings.HasPrefix(name, "rpl-") && name != "offline-mode" && (strings.EqualFold(value, needed) || option.IsOn(value) && option.IsOn(needed)) {
			continue
		}
		if isFixed || slices.ContainsFunc(managedByGroup, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return fmt.Errorf("spec.config: %s cannot be set like this with three replicas, whose safety depends on it", given)
		}
	}
	return nil
}
