package resources

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quintet-ops/quintet/pkg/pki"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// ConfigChecksumAnnotation on the pod template rolls the pods when OperandConfig changes: they read it only at start.
const ConfigChecksumAnnotation = "quintet.dev/config-checksum"

// Input is what a module is made of.
type Input struct {
	// Rendered are the chart's objects. They are not changed.
	Rendered []*unstructured.Unstructured
	// Extra are further objects, which are labelled like the others.
	Extra          []client.Object
	ChartVersion   string
	Namespace      string
	DeploymentName string
	// Image, unless empty, replaces the chart's.
	Image        string
	LimitedCache bool
	Credentials  Credentials
}

// Module is the objects to apply.
type Module struct {
	// Objects are in the order of applying. The Deployment, which comes last, is not among them.
	Objects    []client.Object
	Deployment *appsv1.Deployment
	Config     *corev1.ConfigMap
	// CustomCA holds the further authorities that the operand trusts.
	CustomCA []byte

	ca, leaf *corev1.Secret
}

// Build turns the rendered chart into the module, which still lacks its certificates.
func Build(in Input) (*Module, error) {
	m := &Module{
		ca:   certificateSecret(in.Namespace, CASecret, "ca", pki.Pair{}),
		leaf: certificateSecret(in.Namespace, LeafSecret, "tls", pki.Pair{}),
	}
	objects := append([]client.Object{m.ca, m.leaf}, in.Extra...)
	for _, rendered := range in.Rendered {
		obj, err := typed(rendered, in.Namespace)
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", rendered.GetKind(), rendered.GetName(), err)
		}
		objects = append(objects, obj)
	}
	config, hasConfig := find[*corev1.ConfigMap](objects, OperandConfig)
	secret, hasSecret := find[*corev1.Secret](objects, OperandSecret)
	deployment, hasDeployment := find[*appsv1.Deployment](objects, in.DeploymentName)
	switch {
	case !hasConfig || !hasSecret:
		return nil, fmt.Errorf("the chart lacks ConfigMap %s or Secret %s", OperandConfig, OperandSecret)
	case !hasDeployment:
		return nil, fmt.Errorf("the chart has no Deployment %s; check the setting DeploymentName", in.DeploymentName)
	}
	secret.Namespace, secret.Data, secret.StringData = in.Credentials.Namespace, in.Credentials.Data, nil
	config.Data = labels.Merge(config.Data, map[string]string{
		ClusterIDKey:           in.Credentials.ClusterID,
		ReleaseNamespaceKey:    in.Credentials.Namespace,
		ManagementNamespaceKey: in.Credentials.Namespace,
		"ENABLE_LIMITED_CACHE": strconv.FormatBool(in.LimitedCache),
	})
	if err := customize(&deployment.Spec.Template, config, in.Image); err != nil {
		return nil, err
	}
	if in.Credentials.Data == nil {
		objects = slices.DeleteFunc(objects, func(obj client.Object) bool { return obj == secret })
	}
	objects = withAccessTo(in.Credentials.Namespace, objects)
	if authorities, given := find[*corev1.Secret](objects, CustomCASecret); given {
		m.CustomCA = authorities.Data[customCAKey]
	}

	marks := map[string]string{ManagedByLabel: ManagedBy, ModuleLabel: ModuleName, ChartVersionLabel: strings.ReplaceAll(in.ChartVersion, "+", "_")}
	for _, obj := range objects {
		obj.SetLabels(labels.Merge(obj.GetLabels(), marks))
	}
	m.Deployment, m.Config = deployment, config
	m.Objects = slices.DeleteFunc(objects, func(obj client.Object) bool { return obj == deployment })
	slices.SortStableFunc(m.Objects, func(a, b client.Object) int { return cmp.Compare(m.stage(a), m.stage(b)) })
	return m, nil
}

// withAccessTo lets an operand that is restricted to some namespaces also work in that of its credentials, which
// it always watches.
func withAccessTo(namespace string, objects []client.Object) []client.Object {
	var model client.Object
	for _, obj := range objects {
		if obj.GetObjectKind().GroupVersionKind().Kind != "RoleBinding" || obj.GetName() != managerBinding {
			continue
		}
		if model = obj; obj.GetNamespace() == namespace {
			return objects
		}
	}
	if model == nil {
		return objects
	}
	binding := model.DeepCopyObject().(client.Object)
	binding.SetNamespace(namespace)
	return append(objects, binding)
}

// KeepLeafType keeps the type of the server certificate's Secret, which cannot change. cert-manager chooses another.
func (m *Module) KeepLeafType(stored *corev1.Secret) { m.leaf.Type = cmp.Or(stored.Type, m.leaf.Type) }

// SetCertificates fills the two Secrets and every webhook's caBundle.
func (m *Module) SetCertificates(set pki.Set) {
	m.ca.Data = certificateSecret("", "", "ca", set.CA).Data
	m.leaf.Data = certificateSecret("", "", "tls", set.Leaves[LeafSecret]).Data
	for _, obj := range m.Objects {
		SetCABundle(obj, set.CA.Cert)
	}
}

// stage orders the objects. The operand's Secret exists before its ConfigMap points at it, and a CA is stored,
// then published, before a leaf of it is.
func (m *Module) stage(obj client.Object) int {
	if obj == m.leaf {
		return 6
	}
	switch obj.(type) {
	case *apiextensionsv1.CustomResourceDefinition:
		return 0
	case *corev1.Secret:
		return 3
	case *corev1.ConfigMap, *networkingv1.NetworkPolicy:
		return 4
	case *admissionv1.MutatingWebhookConfiguration, *admissionv1.ValidatingWebhookConfiguration:
		return 5
	}
	// A binding to a role that does not exist yet would need the right to bind.
	if strings.HasSuffix(obj.GetObjectKind().GroupVersionKind().Kind, "RoleBinding") {
		return 2
	}
	return 1
}

func customize(pod *corev1.PodTemplateSpec, config *corev1.ConfigMap, image string) error {
	pod.Labels = labels.Merge(pod.Labels, map[string]string{ModuleLabel: ModuleName})
	checksum := sha256.Sum256(fmt.Appendf(nil, "%q", config.Data))
	pod.Annotations = labels.Merge(pod.Annotations, map[string]string{ConfigChecksumAnnotation: fmt.Sprintf("%x", checksum)})
	if image == "" {
		return nil
	}
	manager := podspec.Container(&pod.Spec, managerContainer)
	if manager == nil {
		return fmt.Errorf("the chart's Deployment has no container manager to run %s", image)
	}
	manager.Image = image
	return nil
}

var clusterScoped = []string{
	KindCRD, KindMutatingWebhook, KindValidatingWebhook, "ClusterRole", "ClusterRoleBinding", "PriorityClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
}

// typed returns a copy in its right namespace, of a Go type if the operator reads or edits that kind.
func typed(rendered *unstructured.Unstructured, namespace string) (client.Object, error) {
	obj, err := convert(rendered)
	if err != nil {
		return nil, err
	}
	obj.SetNamespace(cmp.Or(obj.GetNamespace(), namespace))
	if slices.Contains(clusterScoped, rendered.GetKind()) {
		obj.SetNamespace("")
	}
	return obj, nil
}

func convert(rendered *unstructured.Unstructured) (client.Object, error) {
	var obj client.Object
	switch rendered.GetKind() {
	case KindCRD:
		obj = &apiextensionsv1.CustomResourceDefinition{}
	case KindDeployment:
		obj = &appsv1.Deployment{}
	case KindMutatingWebhook:
		obj = &admissionv1.MutatingWebhookConfiguration{}
	case KindValidatingWebhook:
		obj = &admissionv1.ValidatingWebhookConfiguration{}
	case "ConfigMap":
		obj = &corev1.ConfigMap{}
	case "Secret":
		obj = &corev1.Secret{}
	case "NetworkPolicy":
		obj = &networkingv1.NetworkPolicy{}
	default:
		return rendered.DeepCopy(), nil
	}
	encoded, err := rendered.MarshalJSON()
	if err != nil {
		return nil, err
	}
	// This decoder reads an unquoted number or boolean as the text that its field needs.
	return obj, yaml.UnmarshalStrict(encoded, obj)
}

func find[T client.Object](objects []client.Object, name string) (match T, found bool) {
	for _, obj := range objects {
		if candidate, ok := obj.(T); ok && obj.GetName() == name {
			return candidate, true
		}
	}
	return match, false
}
