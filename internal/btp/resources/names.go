// Package resources builds the module's objects: values in, objects out.
package resources

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apply"
)

// Labels of the module's objects.
const (
	ManagedByLabel    = "app.kubernetes.io/managed-by"
	ManagedBy         = "btp-manager"
	ChartVersionLabel = "chart-version"
	ModuleLabel       = "kyma-project.io/module"
	ModuleName        = "btp-operator"
)

// Names of the module's objects.
const (
	InstanceCRD       = "serviceinstances.services.cloud.sap.com"
	BindingCRD        = "servicebindings.services.cloud.sap.com"
	OperandConfig     = "sap-btp-operator-config"
	OperandSecret     = "sap-btp-service-operator"
	WebhookService    = "sap-btp-operator-webhook-service"
	MutatingWebhook   = "sap-btp-operator-mutating-webhook-configuration"
	ValidatingWebhook = "sap-btp-operator-validating-webhook-configuration"
	CASecret          = "ca-server-cert"
	LeafSecret        = "webhook-server-cert"
	CustomCASecret    = "custom-ca-certs"
	// OperandDeployment is the name that the vendor's chart always gives.
	OperandDeployment = "sap-btp-operator-controller-manager"
	// ChartCache is the ConfigMap that keeps a downloaded chart.
	ChartCache = "sap-btp-operator-chart"
	// ClusterIDSecret is made by the operand, which refuses to start under any other ID than the one in it.
	ClusterIDSecret = "sap-btp-operator-clusterid"
)

// Keys of OperandConfig and ClusterIDSecret.
const (
	ClusterIDKey           = "CLUSTER_ID"
	ReleaseNamespaceKey    = "RELEASE_NAMESPACE"
	ManagementNamespaceKey = "MANAGEMENT_NAMESPACE"
	ClusterAccessKey       = "ALLOW_CLUSTER_ACCESS"
	InitialClusterIDKey    = "INITIAL_CLUSTER_ID"
)

// Kinds that are treated apart.
const (
	KindCRD               = "CustomResourceDefinition"
	KindDeployment        = "Deployment"
	KindMutatingWebhook   = "MutatingWebhookConfiguration"
	KindValidatingWebhook = "ValidatingWebhookConfiguration"
)

const (
	managerContainer = "manager"
	managerBinding   = "sap-btp-operator-manager-rolebinding"
	customCAKey      = "ca-certificates.crt"
)

// OperandPods selects the pods of any operand, whoever installed it.
func OperandPods() client.MatchingLabels {
	return client.MatchingLabels{"control-plane": "controller-manager", "app.kubernetes.io/instance": "sap-btp-operator"}
}

// IsManaged tells whether the object carries the label of the module's objects.
func IsManaged(obj metav1.Object) bool { return obj.GetLabels()[ManagedByLabel] == ManagedBy }

// SecretRef names a Secret.
func SecretRef(namespace, name string) apply.Ref {
	return apply.Ref{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name}
}

// ConfigMapRef names a ConfigMap.
func ConfigMapRef(namespace, name string) apply.Ref {
	return apply.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: name}
}

// DeploymentRef names a Deployment.
func DeploymentRef(namespace, name string) apply.Ref {
	return apply.Ref{APIVersion: "apps/v1", Kind: KindDeployment, Namespace: namespace, Name: name}
}

// WebhookRef names a webhook configuration of either kind.
func WebhookRef(kind, name string) apply.Ref {
	return apply.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: kind, Name: name}
}

func rbacRef(kind, namespace, name string) apply.Ref {
	return apply.Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: kind, Namespace: namespace, Name: name}
}

func policyRef(namespace, name string) apply.Ref {
	return apply.Ref{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy", Namespace: namespace, Name: policyPrefix + name}
}

// Optional lists what btp-manager may have installed and a module need not have.
func Optional(namespace string) []apply.Ref {
	return []apply.Ref{
		rbacRef("ClusterRole", "", "sap-btp-operator-metrics-reader"),
		rbacRef("ClusterRole", "", "sap-btp-operator-proxy-role"),
		rbacRef("ClusterRoleBinding", "", "sap-btp-operator-proxy-rolebinding"),
		policyRef(namespace, "btp-operator-allow-to-webhook"),
		policyRef(namespace, apiServerPolicy),
		policyRef(namespace, dnsPolicy),
		policyRef(namespace, metricsPolicy),
		policyRef(namespace, webhookPolicy),
	}
}

// Customary lists a module's usual objects, so that one can be removed with neither a chart nor an inventory.
func Customary(namespace, deployment string) []apply.Ref {
	return append(Optional(namespace), []apply.Ref{
		{APIVersion: "apiextensions.k8s.io/v1", Kind: KindCRD, Name: BindingCRD},
		{APIVersion: "apiextensions.k8s.io/v1", Kind: KindCRD, Name: InstanceCRD},
		{APIVersion: "v1", Kind: "ServiceAccount", Namespace: namespace, Name: "sap-btp-operator"},
		rbacRef("ClusterRole", "", "sap-btp-operator-manager-role"),
		rbacRef("ClusterRoleBinding", "", managerBinding),
		rbacRef("Role", namespace, "sap-btp-operator-leader-election-role"),
		rbacRef("RoleBinding", namespace, "sap-btp-operator-leader-election-rolebinding"),
		ConfigMapRef(namespace, OperandConfig),
		ConfigMapRef(namespace, ChartCache),
		SecretRef(namespace, CASecret),
		SecretRef(namespace, LeafSecret),
		{APIVersion: "v1", Kind: "Service", Namespace: namespace, Name: WebhookService},
		{APIVersion: "v1", Kind: "Service", Namespace: namespace, Name: "sap-btp-operator-controller-manager-metrics-service"},
		WebhookRef(KindMutatingWebhook, MutatingWebhook),
		WebhookRef(KindValidatingWebhook, ValidatingWebhook),
		DeploymentRef(namespace, deployment),
	}...)
}
