package controller

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/manifests"
	"github.com/quintet-ops/quintet/internal/dogu/registry"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// settings are the operator's flags. Those that the legacy operator read from the environment default to it.
type settings struct {
	remote                         descriptor.Remote
	localRegistry, etcdEndpoint    string
	stage                          string
	networkPolicies                bool
	loadBalancers                  bool
	authRegistration               bool
	skipPostfix                    bool
	warpMenu, exposition           bool
	remoteDirectory                string
	checkpointByDefault            bool
	checkpointImage, snapshotClass string
	helperResources                corev1.ResourceRequirements
	startupProbeTimeout            int
	scriptTimeout                  time.Duration
	manifestKinds                  []string
	keptRestarts, failedRestarts   int
	keepAllRestarts                bool

	environmentErr error
}

func (s *settings) bind(flags *flag.FlagSet) {
	flags.StringVar(&s.remote.Endpoint, "dogu-registry-endpoint", "", "URL of the dogu registry.")
	flags.StringVar(&s.remote.Schema, "dogu-registry-urlschema", "", "Layout of the dogu registry: default, or index for static files.")
	flags.StringVar(&s.remoteDirectory, "dogu-registry-secret-dir", "", "Directory of the mounted Secret of the dogu registry, which is read before each request.")
	flags.StringVar(&s.localRegistry, "registry", "kubernetes", "Where dogus read their configuration: kubernetes, or etcd for images from before August 2024.")
	flags.StringVar(&s.etcdEndpoint, "etcd-endpoint", registry.DefaultEtcdEndpoint, "URL of the ecosystem's etcd.")
	flags.StringVar(&s.stage, "stage", "production", "With development, images are always pulled, also over plain HTTP.")
	flags.BoolVar(&s.networkPolicies, "network-policies-enabled", true, "Admit to a dogu only its dependants and the gateway.")
	flags.BoolVar(&s.loadBalancers, "expose-load-balancers", false, "Create a LoadBalancer Service for each exposed port.")
	flags.BoolVar(&s.authRegistration, "auth-registration-enabled", false, "Ask for cas accounts through AuthRegistration resources.")
	flags.BoolVar(&s.warpMenu, "warp-menu-entry-enabled", false, "Create a WarpMenuEntry for each dogu with the tag warp.")
	flags.BoolVar(&s.exposition, "exposition-enabled", false, "Publish routes and exposed ports in an Exposition, not in the Service's annotations.")
	flags.BoolVar(&s.checkpointByDefault, "checkpoint-by-default", false, "Take a checkpoint before the upgrade of a Dogu that does not say.")
	flags.StringVar(&s.checkpointImage, "checkpoint-image", "busybox:1.36", "Image of the pod that copies a checkpoint's files.")
	flags.StringVar(&s.snapshotClass, "checkpoint-snapshot-class", "", "VolumeSnapshotClass for checkpoints. Without one, a volume is copied to a second PVC.")
	flags.Func("helper-resources", "Requests and limits of the exporter and of helper pods, as JSON. By default they have the dogu's limits.", func(text string) error {
		return yaml.UnmarshalStrict([]byte(text), &s.helperResources)
	})
	flags.BoolVar(&s.skipPostfix, "disable-postfix-dependency-check", false, "Install dogus that need postfix without it.")
	flags.IntVar(&s.startupProbeTimeout, "dogu-startup-probe-timeout", 1, "Timeout of a dogu's startup probe, in seconds.")
	flags.DurationVar(&s.scriptTimeout, "script-timeout", time.Hour, "How long an upgrade or service account script may run.")
	flags.IntVar(&s.keptRestarts, "dogu-restart-successful-history-limit", 3, "Completed DoguRestarts kept per dogu; negative keeps all.")
	flags.IntVar(&s.failedRestarts, "dogu-restart-failed-history-limit", 3, "Failed DoguRestarts kept per dogu; negative keeps all.")
	flags.BoolVar(&s.keepAllRestarts, "dogu-restart-garbage-collection-disabled", false, "Never delete a DoguRestart.")
	s.manifestKinds = slices.Clone(manifests.DefaultKinds)
	flags.Func("extra-manifest-kinds", "Further kinds that images may bring, comma-separated, as in ClusterRole.rbac.authorization.k8s.io.", func(list string) error {
		s.manifestKinds = append(s.manifestKinds, operator.SplitList(list)...)
		return nil
	})

	for _, name := range []string{
		"dogu-registry-endpoint", "dogu-registry-urlschema", "stage", "network-policies-enabled", "auth-registration-enabled",
		"warp-menu-entry-enabled", "exposition-enabled",
		"disable-postfix-dependency-check", "dogu-startup-probe-timeout", "dogu-restart-successful-history-limit",
		"dogu-restart-failed-history-limit", "dogu-restart-garbage-collection-disabled",
	} {
		variable := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		flags.Lookup(name).Usage += " Also $" + variable + "."
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" && flags.Set(name, value) != nil {
			s.environmentErr = errors.Join(s.environmentErr, fmt.Errorf("%s is %q, which --%s cannot be", variable, value, name))
		}
	}
}

func (s *settings) complete(options *operator.Options) error {
	if s.localRegistry != "kubernetes" && !s.usesEtcd() {
		return fmt.Errorf("--registry is %q, but must be kubernetes or etcd", s.localRegistry)
	}
	if text := os.Getenv("LOG_LEVEL"); text != "" && options.Log.Level == nil {
		level, err := zapcore.ParseLevel(strings.Replace(strings.ToLower(text), "trace", "debug", 1))
		if err != nil {
			return fmt.Errorf("LOG_LEVEL: %w", err)
		}
		options.Log.Level = level
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if text := strings.TrimSpace(os.Getenv("PROXY_URL")); text != "" {
		proxy, err := url.Parse(text)
		if err != nil || proxy.Host == "" {
			return errors.New("PROXY_URL is not a URL such as http://proxy:3128")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	s.remote.Client = &http.Client{Transport: transport}
	s.remote.Username, s.remote.Password = os.Getenv("DOGU_REGISTRY_USERNAME"), os.Getenv("DOGU_REGISTRY_PASSWORD")
	return s.environmentErr
}

func (s *settings) usesEtcd() bool    { return s.localRegistry == "etcd" }
func (s *settings) development() bool { return s.stage == "development" }

// skipped are the dogus that an ecosystem on Kubernetes does without.
func (s *settings) skipped() []string {
	names := []string{"nginx", "registrator"}
	if s.authRegistration {
		names = append(names, "cas")
	}
	if s.skipPostfix {
		names = append(names, "postfix")
	}
	return names
}

// currentRemote returns the dogu registry with the credentials that its Secret has now.
func (s *settings) currentRemote() (descriptor.Remote, error) {
	remote := s.remote
	if s.remoteDirectory == "" {
		return remote, nil
	}
	// What flags or the environment give stays as it is.
	for key, field := range map[string]*string{"endpoint": &remote.Endpoint, "urlschema": &remote.Schema, "username": &remote.Username, "password": &remote.Password} {
		if *field != "" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(s.remoteDirectory, key))
		if err == nil {
			*field = string(content)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return remote, err
		}
	}
	return remote, nil
}

// neighbourKinds are the kinds of other components that the operator writes.
func (s *settings) neighbourKinds() (kinds []schema.GroupVersionKind) {
	if s.warpMenu {
		kinds = append(kinds, resources.WarpMenuEntryKind)
	}
	if s.exposition {
		kinds = append(kinds, resources.ExpositionKind)
	}
	return kinds
}
