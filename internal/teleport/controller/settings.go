package controller

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quintet-ops/quintet/internal/teleport/resources"
	"github.com/quintet-ops/quintet/internal/teleport/tctl"
	"github.com/quintet-ops/quintet/pkg/operator"
)

const (
	// Where teleport-plus found tctl and its configuration.
	sidecarTctl   = "/tctl"
	sidecarConfig = "/etc/teleport/teleport.yaml"
	// defaultWorkers is high because a worker mostly waits, and only concurrent reconciles can share a run.
	defaultWorkers = 128

	// Entries of --allowed-kinds that are not kinds.
	ordinaryKinds = "default"
	allKinds      = "*"
)

var allowedKindSyntax = regexp.MustCompile(`^([a-z][a-z0-9_]*|\*)$`)

// settings are the operator's own flags.
type settings struct {
	command        tctl.Command
	installationID string
	resync         time.Duration
	allowedKinds   []string
	enableRoles    bool
	workers        int
}

func (s *settings) bind(flags *flag.FlagSet, o *operator.Options) {
	flags.StringVar(&s.command.Path, "tctl-path", "", "The tctl to run; by default the one on PATH, or else "+sidecarTctl+".")
	flags.StringVar(&s.command.ConfigFile, "tctl-config", "", "The auth server's configuration, for running beside it; "+sidecarConfig+" unless --identity-file is set.")
	flags.StringVar(&s.command.AuthServer, "auth-server", "", "HOST:PORT of the auth server or a proxy.")
	flags.StringVar(&s.command.IdentityFile, "identity-file", "", "The identity to connect with. It is read on each run, so it can be renewed.")
	flags.DurationVar(&s.command.Timeout, "command-timeout", 30*time.Second, "How long one run of tctl may take.")
	flags.DurationVar(&s.resync, "resync-interval", time.Minute, "How often Teleport is checked for drift.")
	flags.StringVar(&s.installationID, "installation-id", "default", "Part of the owner label. Give each Kubernetes cluster that writes to one Teleport its own.")
	flags.BoolVar(&s.enableRoles, "enable-roles", false, "Act on Role objects, which teleport-plus ignored.")
	flags.Func("allowed-kinds", `Comma-separated Teleport kinds that may be written: "default" is roles, users, tokens, `+
		`connectors and the like, but no cluster-wide setting, and "*" is all. (default "default")`, s.allowKinds)

	flags.StringVar(&o.MetricsAddress, "metrics-addr", o.MetricsAddress, "The legacy name of --metrics-bind-address.")
	flags.BoolVar(&o.LeaderElect, "enable-leader-election", o.LeaderElect, "The legacy name of --leader-elect.")
	flags.StringVar(&o.APIServer, "master", "", "The API server's URL, in place of the kubeconfig's.")
	o.SetDefaultWorkers(flags, defaultWorkers)
}

func (s *settings) allowKinds(list string) error {
	kinds := operator.SplitList(strings.ToLower(list))
	if len(kinds) == 0 {
		return errors.New("name at least one kind")
	}
	for _, kind := range kinds {
		if !allowedKindSyntax.MatchString(kind) {
			return fmt.Errorf("%q is not a Teleport kind", kind)
		}
	}
	s.allowedKinds = append(s.allowedKinds, kinds...)
	return nil
}

func (s *settings) complete(o *operator.Options) error {
	c := &s.command
	switch {
	case c.IdentityFile != "" && c.ConfigFile != "":
		return errors.New("set --identity-file or --tctl-config, not both: tctl would ignore the identity and act as the administrator")
	case c.IdentityFile != "" && c.AuthServer == "":
		return errors.New("--identity-file needs --auth-server")
	case c.Timeout <= 0:
		return errors.New("--command-timeout must be positive")
	case s.resync < time.Second:
		return errors.New("--resync-interval must be at least 1s")
	case len(validation.IsDNS1123Subdomain(s.installationID)) > 0:
		return errors.New("--installation-id must consist of lower-case letters, digits, hyphens and dots")
	case c.IdentityFile == "":
		c.ConfigFile = cmp.Or(c.ConfigFile, sidecarConfig)
	}
	if c.Path == "" {
		onPath, _ := exec.LookPath("tctl")
		c.Path = cmp.Or(onPath, sidecarTctl)
	}
	if s.allowedKinds == nil {
		s.allowedKinds = []string{ordinaryKinds}
	}
	s.workers, o.ReconcileTimeout = o.MaxConcurrentReconciles, max(o.ReconcileTimeout, 4*c.Timeout)
	if len(o.Namespaces) > 0 {
		return nil
	}
	// An empty name would stand for the whole cluster.
	namespace := operator.PodNamespace()
	if namespace == "" {
		return errors.New("there is no namespace to serve; outside a pod, pass --watch-namespaces")
	}
	o.Namespaces = []string{namespace}
	return nil
}

func (s *settings) allows(kind string) bool {
	return slices.ContainsFunc(s.allowedKinds, func(allowed string) bool {
		return allowed == kind || allowed == allKinds || allowed == ordinaryKinds && resources.IsOrdinary(kind)
	})
}
