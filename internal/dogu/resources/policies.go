package resources

import (
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/netpolicy"
)

const (
	componentLabel  = "k8s.cloudogu.com/component.name"
	dependencyLabel = "k8s.cloudogu.com/dependency"
)

// NetworkPolicies closes the dogu to all but the gateway, if it has web apps, and opens its dependencies to it.
func NetworkPolicies(dogu *v2.Dogu, d *descriptor.Descriptor, hasWebApps bool) []*networkingv1.NetworkPolicy {
	own := Selector(dogu.Name)
	policy := func(suffix string, to, from map[string]string) *networkingv1.NetworkPolicy {
		p := netpolicy.Ingress(objectMeta(dogu, dogu.Name+suffix), metav1.LabelSelector{MatchLabels: to})
		if from != nil {
			p.Spec.Ingress = append(p.Spec.Ingress, netpolicy.Allow(netpolicy.Pods(from)))
		}
		return p
	}
	policies := []*networkingv1.NetworkPolicy{policy("-deny-all", own, nil)}
	if hasWebApps {
		policies = append(policies, policy("-ingress", own, map[string]string{componentLabel: "k8s-ces-gateway"}))
	}
	for _, kind := range []struct{ dependencyType, label string }{{descriptor.TypeDogu, NameLabel}, {descriptor.TypeComponent, componentLabel}} {
		for _, name := range d.DependencyNames(kind.dependencyType) {
			p := policy("-dependency-"+kind.dependencyType+"-"+name, map[string]string{kind.label: name}, own)
			p.Labels[dependencyLabel] = name
			policies = append(policies, p)
		}
	}
	return policies
}

// IsPolicyName tells the policies built here from those that an image brings.
func IsPolicyName(dogu, name string) bool {
	return name == dogu+"-deny-all" || name == dogu+"-ingress" || strings.HasPrefix(name, dogu+"-dependency-")
}
