package resources

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/image"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
)

// The annotations from which other components route traffic to a dogu.
const (
	WebAppsAnnotation      = "k8s-dogu-operator.cloudogu.com/ces-services"
	exposedPortsAnnotation = "k8s-dogu-operator.cloudogu.com/ces-exposed-ports"
)

type webApp struct {
	Name     string          `json:"name"`
	Port     descriptor.Port `json:"port"`
	Location string          `json:"location"`
	Pass     string          `json:"pass"`
	Rewrite  string          `json:"rewrite,omitempty"`
}

type exposedPort struct {
	Protocol   string          `json:"protocol"`
	Port       descriptor.Port `json:"port"`
	TargetPort descriptor.Port `json:"targetPort"`
}

// Service builds the dogu's Service. For an image that exposes no port it is headless, as Kubernetes demands.
func Service(dogu *v2.Dogu, d *descriptor.Descriptor, config image.Config) (*corev1.Service, error) {
	ports, apps, err := routes(dogu, config)
	if err != nil {
		return nil, err
	}
	var exposed []exposedPort
	for _, port := range d.ExposedPorts {
		exposed = append(exposed, exposedPort{Protocol: strings.ToLower(cmp.Or(port.Type, "tcp")), Port: port.Host, TargetPort: port.Container})
	}
	service := &corev1.Service{
		ObjectMeta: objectMeta(dogu, dogu.Name),
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: Selector(dogu.Name), Ports: ports},
	}
	if len(ports) == 0 {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	service.Annotations = map[string]string{}
	return service, errors.Join(annotate(service, WebAppsAnnotation, apps), annotate(service, exposedPortsAnnotation, exposed))
}

func routes(dogu *v2.Dogu, config image.Config) (ports []corev1.ServicePort, apps []webApp, err error) {
	if ports, err = imagePorts(config); err == nil {
		apps, err = webApps(dogu.Name, ports, config.Service)
	}
	return ports, apps, err
}

func annotate[T any](service *corev1.Service, key string, list []T) error {
	encoded, err := json.Marshal(list)
	if len(list) > 0 {
		service.Annotations[key] = string(encoded)
	}
	return err
}

func servicePort(port, target int32, protocol string) corev1.ServicePort {
	return corev1.ServicePort{Port: port, TargetPort: intstr.FromInt32(target), Protocol: corev1.Protocol(strings.ToUpper(cmp.Or(protocol, "tcp")))}
}

// namePorts sorts the ports and names them by number. A second protocol on one number gets a suffix.
func namePorts(ports []corev1.ServicePort) []corev1.ServicePort {
	order := func(a, b corev1.ServicePort) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Protocol, b.Protocol))
	}
	slices.SortFunc(ports, order)
	ports = slices.CompactFunc(ports, func(a, b corev1.ServicePort) bool { return order(a, b) == 0 })
	for i, port := range ports {
		ports[i].Name = strconv.Itoa(int(port.Port))
		if i > 0 && ports[i-1].Port == port.Port {
			ports[i].Name += "-" + strings.ToLower(string(port.Protocol))
		}
	}
	return ports
}

func imagePorts(config image.Config) (ports []corev1.ServicePort, err error) {
	for _, exposed := range config.Ports {
		text, protocol, _ := strings.Cut(exposed, "/")
		number, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("the image exposes %q, which is not a port", exposed)
		}
		ports = append(ports, servicePort(int32(number), int32(number), protocol))
	}
	return namePorts(ports), nil
}

func webApps(dogu string, ports []corev1.ServicePort, settings map[string]string) (apps []webApp, err error) {
	isWebApp := func(key string) bool {
		return slices.Contains(strings.Split(strings.ToLower(strings.ReplaceAll(settings[key], " ", "")), ","), "webapp")
	}
	// The general tag counts only if no port has one of its own.
	all := isWebApp("TAGS") && !slices.ContainsFunc(ports, func(port corev1.ServicePort) bool { return isWebApp(fmt.Sprint(port.Port, "_TAGS")) })
	for _, port := range ports {
		own := strconv.Itoa(int(port.Port)) + "_"
		setting := func(key, fallback string) string { return cmp.Or(settings[own+key], settings[key], fallback) }
		if port.Protocol == corev1.ProtocolTCP && (all || isWebApp(own+"TAGS")) {
			name := setting("NAME", dogu)
			apps = append(apps, webApp{
				Name: name, Port: descriptor.Port(port.Port),
				Location: setting("LOCATION", name), Pass: setting("PASS", name), Rewrite: setting("REWRITE", ""),
			})
		}
	}
	var additional []webApp
	if err := json.Unmarshal([]byte(cmp.Or(settings["ADDITIONAL_SERVICES"], "[]")), &additional); err != nil {
		return nil, fmt.Errorf("the image's SERVICE_ADDITIONAL_SERVICES is no JSON list of services: %w", err)
	}
	apps = append(apps, additional...)
	for i := range apps {
		app := &apps[i]
		if app.Port == 0 && len(ports) > 0 {
			app.Port = descriptor.Port(ports[0].Port)
		}
		app.Location = "/" + strings.TrimPrefix(app.Location, "/")
		app.Pass = "/" + strings.TrimPrefix(app.Pass, "/")
	}
	return apps, nil
}

// loadBalancerInfix stands between the dogu's name and the port in the name of a load balancer.
const loadBalancerInfix = "-exposed-"

// DoguOfLoadBalancer names the dogu whose load balancer the Service is by its name and type, or is empty.
func DoguOfLoadBalancer(service *corev1.Service) string {
	if at := strings.LastIndex(service.Name, loadBalancerInfix); at > 0 && service.Spec.Type == corev1.ServiceTypeLoadBalancer {
		return service.Name[:at]
	}
	return ""
}

// LoadBalancers builds a Service for each host port that the descriptor exposes.
func LoadBalancers(dogu *v2.Dogu, d *descriptor.Descriptor) (services []*corev1.Service) {
	ports := map[descriptor.Port][]corev1.ServicePort{}
	for _, port := range d.ExposedPorts {
		ports[port.Host] = append(ports[port.Host], servicePort(int32(port.Host), int32(port.Container), port.Type))
	}
	for _, host := range slices.Sorted(maps.Keys(ports)) {
		services = append(services, &corev1.Service{
			ObjectMeta: objectMeta(dogu, dogu.Name+loadBalancerInfix+strconv.Itoa(int(host))),
			Spec: corev1.ServiceSpec{
				Type: corev1.ServiceTypeLoadBalancer, Selector: Selector(dogu.Name), Ports: namePorts(ports[host]),
				IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol}, IPFamilyPolicy: new(corev1.IPFamilyPolicySingleStack),
			},
		})
	}
	return services
}
