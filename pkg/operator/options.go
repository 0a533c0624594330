package operator

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// Options are the settings that every operator shares.
type Options struct {
	MetricsAddress          string
	MetricsSecure           bool
	ProbeAddress            string
	PprofAddress            string
	LeaderElect             bool
	LeaseNamespace          string
	LeaseDuration           time.Duration
	RenewDeadline           time.Duration
	RetryPeriod             time.Duration
	Namespaces              []string
	MaxConcurrentReconciles int
	// ReconcileTimeout bounds one reconcile. An operator with longer reconciles raises it in Definition.Complete.
	ReconcileTimeout time.Duration
	// APIServer replaces the address in the kubeconfig. No common flag sets it.
	APIServer    string
	Log          zap.Options
	PrintVersion bool
}

// Parse reads the command line into Options and into the operator's own flags.
func (d Definition) Parse(flags *flag.FlagSet, args []string) (Options, error) {
	o := Options{ReconcileTimeout: 2 * time.Minute}
	o.bind(flags)
	if d.Flags != nil {
		d.Flags(flags, &o)
	}
	if err := flags.Parse(args); err != nil || o.PrintVersion {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q: a boolean flag takes its value as --flag=value", flags.Arg(0))
	case o.MaxConcurrentReconciles < 1:
		return o, errors.New("--max-concurrent-reconciles must be at least 1")
	case d.Singleton && len(o.Namespaces) > 0:
		return o, fmt.Errorf("%s must see the whole cluster: remove --watch-namespaces", d.Name)
	case d.Complete != nil:
		err := d.Complete(&o)
		return o, err
	}
	return o, nil
}

func (o *Options) bind(flags *flag.FlagSet) {
	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8080", "Address of the metrics endpoint; 0 turns it off.")
	flags.BoolVar(&o.MetricsSecure, "metrics-secure", false, "Serve metrics over HTTPS, to authorised clients only.")
	flags.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz; 0 turns them off.")
	flags.StringVar(&o.PprofAddress, "pprof-bind-address", "", "Address of the profiler; off by default.")
	flags.BoolVar(&o.LeaderElect, "leader-elect", false, "Work only while holding the lease, so that replicas can stand by.")
	flags.StringVar(&o.LeaseNamespace, "leader-elect-namespace", "", "Namespace of the lease; by default the pod's. Needed outside a pod.")
	flags.DurationVar(&o.LeaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long a standby waits for a silent leader.")
	flags.DurationVar(&o.RenewDeadline, "leader-elect-renew-deadline", 10*time.Second, "How long the leader tries to renew before it exits.")
	flags.DurationVar(&o.RetryPeriod, "leader-elect-retry-period", 2*time.Second, "Pause between attempts to take or renew the lease.")
	flags.Func("watch-namespaces", "Comma-separated namespaces to serve.", AddNamespaces(&o.Namespaces))
	flags.IntVar(&o.MaxConcurrentReconciles, "max-concurrent-reconciles", 8, "Objects of one kind worked on at once.")
	flags.BoolVar(&o.PrintVersion, "version", false, "Print the version and exit.")
	o.Log.BindFlags(flags)
}

// SplitList returns the items of a list that commas or white space separate.
func SplitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// AddNamespaces returns the parser of a flag that adds to a sorted list of namespaces.
func AddNamespaces(namespaces *[]string) func(list string) error {
	return func(list string) error {
		for _, name := range SplitList(list) {
			if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
				return fmt.Errorf("%q is not a namespace name: %s", name, problems[0])
			}
			*namespaces = append(*namespaces, name)
		}
		*namespaces = slices.Compact(slices.Sorted(slices.Values(*namespaces)))
		return nil
	}
}

// LeaseName gives each set of namespaces its own lease, so that releases that share the load all lead.
func (d Definition) LeaseName(namespaces []string) string {
	if len(namespaces) == 0 {
		return d.Lease
	}
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(namespaces)), ",")))
	return fmt.Sprintf("%x.%s", sum[:4], d.Lease)
}

// PodNamespace returns the namespace of the operator's pod, or nothing outside one.
func PodNamespace() string {
	namespace, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace") // Only a pod has it.
	return strings.TrimSpace(string(namespace))
}

// SetDefaultWorkers gives --max-concurrent-reconciles an operator's own default. Call it from Definition.Flags.
func (o *Options) SetDefaultWorkers(flags *flag.FlagSet, workers int) {
	o.MaxConcurrentReconciles = workers
	flags.Lookup("max-concurrent-reconciles").DefValue = strconv.Itoa(workers)
}
