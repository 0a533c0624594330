package resources

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/internal/dogu/config"
	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/image"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
)

func workload(t *testing.T) Workload {
	d, err := descriptor.Parse([]byte(`{"Name": "demo/app", "Version": "1-2", "Image": "i",
		"Dependencies": ["db", {"type": "component", "name": "mail"}], "OptionalDependencies": ["ldap"],
		"ServiceAccounts": [{"Type": "k8s-dogu-operator", "Kind": "k8s"}],
		"Volumes": [
			{"Name": "data", "Path": "/it's here", "Owner": "0", "Group": "33"},
			{"Name": "localConfig", "Path": "/var/ces/config", "Owner": "1", "Group": "2", "NeedsBackup": false},
			{"Name": "Menu_JSON", "Path": "/menu", "Clients": [{"Name": "k8s-dogu-operator", "Params": {"Type": "configmap", "Content": {"Name": "menu"}}}]}],
		"HealthChecks": [{"Type": "http"}, {"Type": "tcp", "Port": 80}, {"Type": "state", "State": "it's up"}],
		"ExposedPorts": [{"Container": 22, "Host": 2222}],
		"Security": {"Capabilities": {"Drop": ["ALL"], "Add": ["SYS_TIME", "KILL", "CHOWN"]}, "RunAsNonRoot": true, "ReadOnlyRootFileSystem": true},
		"Configuration": [{"Name": "container_config/memory_limit", "Default": "1g"}, {"Name": "container_config/memory_request", "Default": "1g"}]}`))
	require.NoError(t, err)
	return Workload{Ecosystem: Ecosystem{ChownImage: "chown"}, Dogu: &v2.Dogu{ObjectMeta: metav1.ObjectMeta{Namespace: "home", Name: "app"}}, Descriptor: d}
}

func podOf(t *testing.T, w Workload) corev1.PodSpec {
	deployment, err := Deployment(w)
	require.NoError(t, err)
	return deployment.Spec.Template.Spec
}

func TestThePodHasWhatDogusRelyOn(t *testing.T) {
	pod := podOf(t, workload(t))
	sources, mounts := map[string]string{}, map[string]string{}
	for _, volume := range pod.Volumes {
		switch {
		case volume.ConfigMap != nil:
			sources[volume.Name] = "ConfigMap " + volume.ConfigMap.Name
		case volume.Secret != nil:
			sources[volume.Name] = "Secret " + volume.Secret.SecretName
		case volume.PersistentVolumeClaim != nil:
			sources[volume.Name] = "pvc " + volume.PersistentVolumeClaim.ClaimName
		default:
			sources[volume.Name] = "emptyDir"
		}
	}
	for _, mount := range pod.Containers[0].VolumeMounts {
		mounts[mount.MountPath] = sources[mount.Name] + ":" + mount.SubPath
	}
	assert.Equal(t, map[string]string{
		"/etc/ces/config/global": "ConfigMap global-config:", "/etc/ces/config/normal": "ConfigMap app-config:", "/etc/ces/config/sensitive": "Secret app-config:",
		"/etc/ces/health": "ConfigMap k8s-dogu-operator-dogu-health:", "/etc/timezone": "ConfigMap k8s-dogu-operator-manager-config:timezone",
		"/etc/ces/dogu_json/app": "ConfigMap dogu-spec-app:", "/etc/ces/dogu_json/db": "ConfigMap dogu-spec-db:", "/etc/ces/dogu_json/ldap": "ConfigMap dogu-spec-ldap:",
		"/var/ces/state": "emptyDir:state", "/var/ces/config": "emptyDir:localConfig", "/it's here": "pvc app:data", "/menu": "ConfigMap menu:",
	}, mounts)
	assert.Equal(t, []string{"app", "app", "i:1-2"}, []string{pod.Hostname, pod.ServiceAccountName, pod.Containers[0].Image})
	assert.True(t, *pod.AutomountServiceAccountToken)
	assert.Equal(t, int64(33), *pod.SecurityContext.FSGroup)
	assert.Equal(t, []string{"0:33", "/dogumount/it's here", "1:2", "/dogumount/var/ces/config"}, pod.InitContainers[0].Command[4:], "owner 0 is accepted")
	assert.Equal(t, "it's up", pod.Containers[0].StartupProbe.Exec.Command[4])
	assert.Equal(t, 80, pod.Containers[0].LivenessProbe.TCPSocket.Port.IntValue())
}

func TestTheSpecOverridesTheDescriptorsSecurity(t *testing.T) {
	w := workload(t)
	w.Dogu.Spec.Security = v2.Security{RunAsNonRoot: new(false), Capabilities: corev1.Capabilities{Drop: []corev1.Capability{"KILL", "BPF"}, Add: []corev1.Capability{"cap_bpf"}}}
	security := podOf(t, w).Containers[0].SecurityContext
	assert.Equal(t, &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"BPF", "CHOWN", "SYS_TIME"}}, security.Capabilities)
	assert.False(t, *security.RunAsNonRoot)
	assert.True(t, *security.ReadOnlyRootFilesystem)
}

func TestSettingsBecomeLimitsAndAliases(t *testing.T) {
	w := workload(t)
	w.Global = config.Values{"fqdn": "ces.example", "k8s/use_internal_ip": "True", "k8s/internal_ip": "192.0.2.1", "containers/additional_hosts/b": "192.0.2.1"}
	assert.Equal(t, []corev1.HostAlias{{IP: "192.0.2.1", Hostnames: []string{"b", "ces.example"}}}, podOf(t, w).HostAliases)
	for text, want := range map[string]string{"512m": "512Mi", "512M": "512Mi", "0.5g": "512Mi", "512Mi": "512Mi", "2048b": "2048", "3k": "3Ki"} {
		w.Normal = config.Values{"container_config/memory_limit": text}
		resources := podOf(t, w).Containers[0].Resources
		assert.Equal(t, []string{want, want}, []string{resources.Limits.Memory().String(), resources.Requests.Memory().String()}, text)
	}
	for key, value := range map[string]string{"container_config/storage_limit": "lots", "container_config/memory_request": "2g"} {
		w.Normal = config.Values{key: value}
		_, err := Deployment(w)
		assert.ErrorContains(t, err, key)
	}
}

func TestBadMountsAreAllReported(t *testing.T) {
	good := v2.DataMount{SourceType: "Secret", Name: "s", Volume: "data"}
	err := Validate(v2.DoguSpec{AdditionalMounts: []v2.DataMount{good, good, {SourceType: "ConfigMap", Name: "s", Volume: "Menu_JSON", Subfolder: "../up"}}}, workload(t).Descriptor)
	for _, cause := range []string{"[1] repeats", `[2] names volume "Menu_JSON"`, "[2] has a subfolder outside", "[2] shares its name"} {
		assert.ErrorContains(t, err, cause)
	}
	assert.ErrorContains(t, Validate(v2.DoguSpec{AdditionalMounts: []v2.DataMount{good}}, &descriptor.Descriptor{}), "need a volume named localConfig")
}

func TestTheServiceTellsTheGatewayWhatToRoute(t *testing.T) {
	w := workload(t)
	service, err := Service(w.Dogu, w.Descriptor, image.Config{Ports: []string{"8080", "80/udp", "80/tcp", "9/tcp"}, Service: map[string]string{
		"80_TAGS": "x, webapp", "8080_TAGS": "webapp", "LOCATION": "all", "8080_NAME": "api", "8080_LOCATION": "/v1", "8080_REWRITE": "a=b",
		"ADDITIONAL_SERVICES": `[{"name": "docs", "pass": "d"}]`,
	}})
	require.NoError(t, err)
	var names []string
	for _, port := range service.Spec.Ports {
		names = append(names, port.Name)
	}
	assert.Equal(t, []string{"9", "80", "80-udp", "8080"}, names)
	assert.JSONEq(t, `[{"name": "app", "port": 80, "location": "/all", "pass": "/app"}, {"name": "api", "port": 8080, "location": "/v1", "pass": "/api", "rewrite": "a=b"},
		{"name": "docs", "port": 9, "location": "/", "pass": "/d"}]`, service.Annotations[WebAppsAnnotation])
	assert.JSONEq(t, `[{"protocol": "tcp", "port": 2222, "targetPort": 22}]`, service.Annotations[exposedPortsAnnotation])
}

func TestPoliciesOpenEachDependencyToTheDogu(t *testing.T) {
	w := workload(t)
	got := map[string]string{}
	for _, policy := range NetworkPolicies(w.Dogu, w.Descriptor, true) {
		got[policy.Name] = metav1.FormatLabelSelector(&policy.Spec.PodSelector)
		for _, rule := range policy.Spec.Ingress {
			got[policy.Name] += " from " + metav1.FormatLabelSelector(rule.From[0].PodSelector)
		}
	}
	assert.Equal(t, map[string]string{
		"app-deny-all":                  "dogu.name=app",
		"app-ingress":                   "dogu.name=app from k8s.cloudogu.com/component.name=k8s-ces-gateway",
		"app-dependency-dogu-db":        "dogu.name=db from dogu.name=app",
		"app-dependency-dogu-ldap":      "dogu.name=ldap from dogu.name=app",
		"app-dependency-component-mail": "k8s.cloudogu.com/component.name=mail from dogu.name=app",
	}, got)
}

func TestALoadBalancerBelongsToOneDogu(t *testing.T) {
	for name, dogu := range map[string]string{"mail-exposed-25": "mail", "mail-exposed-api-exposed-25": "mail-exposed-api", "mail": ""} {
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}}
		assert.Empty(t, DoguOfLoadBalancer(service), name)
		service.Spec.Type = corev1.ServiceTypeLoadBalancer
		assert.Equal(t, dogu, DoguOfLoadBalancer(service), name)
	}
}
