// Package podspec builds the parts that the pods of several operators have in common. A change here restarts them.
package podspec

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Container returns the container or init container of that name, or nil. Admission may add others, anywhere.
func Container(pod *corev1.PodSpec, name string) *corev1.Container {
	for _, containers := range [][]corev1.Container{pod.Containers, pod.InitContainers} {
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
			return &containers[i]
		}
	}
	return nil
}

// Restricted is what the pod security level of that name asks of a container.
func Restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
}

// RestrictedTo runs a pod as one user and group, which also gets its volumes.
func RestrictedTo(id int64) *corev1.PodSecurityContext {
	return &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(id), RunAsGroup: new(id), FSGroup: new(id),
		FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
		SeccompProfile:      &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

// Literal doubles each $ in an argument or a variable's value, since the kubelet would expand $(NAME).
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// Port is a container's TCP port.
func Port(name string, number int32) corev1.ContainerPort {
	return corev1.ContainerPort{Name: name, ContainerPort: number, Protocol: corev1.ProtocolTCP}
}

// PreferSeparateNodes keeps the pods with these labels apart where the cluster has room.
func PreferSeparateNodes(labels map[string]string) *corev1.Affinity {
	apart := corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: labels}}
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: apart}},
	}}
}

// Spread returns the user's constraints. One without a selector spreads the pods with these labels.
func Spread(given []corev1.TopologySpreadConstraint, labels map[string]string) []corev1.TopologySpreadConstraint {
	constraints := slices.Clone(given)
	for i := range constraints {
		constraints[i].LabelSelector = cmp.Or(constraints[i].LabelSelector, &metav1.LabelSelector{MatchLabels: labels})
	}
	return constraints
}

// EvictOneAtATime lets one of the pods with these labels be evicted only while all others are ready.
func EvictOneAtATime(meta metav1.ObjectMeta, labels map[string]string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{
		MaxUnavailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: labels},
	}}
}
