package operator

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	clientconfig "sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/quintet-ops/quintet/pkg/version"
)

// Main runs the operator until it is signalled, and exits the process on failure.
func Main(d Definition) {
	if err := run(d); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", d.Name, err)
		os.Exit(1)
	}
}

func run(d Definition) error {
	options, err := d.Parse(flag.CommandLine, os.Args[1:])
	if err != nil {
		return err
	}
	if options.PrintVersion {
		fmt.Println(d.Name, version.String())
		return nil
	}
	if os.Getenv("GOGC") == "" {
		go paceGC()
	}
	if options.PprofAddress == "" {
		runtime.MemProfileRate = 0
	}
	logger := zap.New(zap.UseFlagOptions(&options.Log))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	restConfig, err := clientconfig.GetConfig()
	if err != nil {
		return fmt.Errorf("find the cluster (outside a pod, pass --kubeconfig): %w", err)
	}
	ctx := signals.SetupSignalHandler()
	// Outside a pod nothing restarts the operator, and a person wants to hear of a wrong address at once.
	if inPod := os.Getenv("KUBERNETES_SERVICE_HOST") != ""; inPod && options.APIServer == "" {
		if err := awaitAPIServer(ctx, restConfig, logger); err != nil {
			return fmt.Errorf("wait for the API server: %w", err)
		}
	}
	mgr, err := d.NewManager(ctx, restConfig, options, logger)
	if err != nil {
		return err
	}
	logger.Info("Starting", "version", version.String(), "namespaces", options.Namespaces)
	return mgr.Start(ctx)
}

// NewManager returns a manager that holds the operator's controllers and is ready to start.
func (d Definition) NewManager(ctx context.Context, restConfig *rest.Config, o Options, logger logr.Logger) (manager.Manager, error) {
	options, err := d.managerOptions(o, logger)
	if err != nil {
		return nil, err
	}
	restConfig = rest.CopyConfig(restConfig)
	restConfig.Host = cmp.Or(o.APIServer, restConfig.Host)
	restConfig.QPS = -1 // The API server's own fairness does this job better.
	// A legacy operator's finalizer name would draw the same warning for every object.
	restConfig.WarningHandlerWithContext = log.NewKubeAPIWarningLogger(log.KubeAPIWarningLoggerOptions{Deduplicate: true})
	if d.LeaseIsNamespaced && o.LeaderElect {
		if options.LeaderElectionResourceLockInterface, err = d.lockWithLegacyLease(restConfig, o); err != nil {
			return nil, fmt.Errorf("set up leader election: %w", err)
		}
	}
	mgr, err := manager.New(restConfig, options)
	if err != nil {
		return nil, fmt.Errorf("connect to the cluster: %w", err)
	}
	mgr = lateManager{Manager: mgr, indexer: &lateIndexer{cache: mgr.GetFieldIndexer()}}
	controllers, err := d.Controllers(ctx, Env{
		Client:     mgr.GetClient(),
		Live:       mgr.GetAPIReader(),
		Indexer:    mgr.GetFieldIndexer(),
		Events:     mgr.GetEventRecorder(d.Name),
		Clock:      clock.RealClock{},
		Outside:    Measure,
		Config:     restConfig,
		Namespaces: o.Namespaces,
	})
	if err != nil {
		return nil, fmt.Errorf("set up the controllers (are the CRDs installed?): %w", err)
	}
	for _, c := range controllers {
		if err := register(ctx, mgr, c); err != nil {
			return nil, fmt.Errorf("set up the controller of %T (is its CRD installed?): %w", c.For, err)
		}
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache())))
}

func (d Definition) managerOptions(o Options, logger logr.Logger) (manager.Options, error) {
	scheme, err := d.Scheme()
	options := manager.Options{
		Scheme:         scheme,
		Logger:         logger,
		MapperProvider: newMapper,
		Cache: cache.Options{
			DefaultTransform:            cache.TransformStripManagedFields(),
			ReaderFailOnMissingInformer: true,
		},
		Metrics:                       metricsserver.Options{BindAddress: o.MetricsAddress, SecureServing: o.MetricsSecure},
		HealthProbeBindAddress:        o.ProbeAddress,
		PprofBindAddress:              o.PprofAddress,
		LeaderElection:                o.LeaderElect,
		LeaderElectionID:              d.LeaseName(o.Namespaces),
		LeaderElectionNamespace:       o.LeaseNamespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &o.LeaseDuration,
		RenewDeadline:                 &o.RenewDeadline,
		RetryPeriod:                   &o.RetryPeriod,
		Controller: config.Controller{
			MaxConcurrentReconciles: o.MaxConcurrentReconciles,
			ReconciliationTimeout:   o.ReconcileTimeout,
			EnableWarmup:            &o.LeaderElect,
			// Tests start several managers in one process.
			SkipNameValidation: new(true),
		},
	}
	if o.MetricsSecure {
		options.Metrics.FilterProvider = guardMetrics
	}
	if d.Cache != nil {
		options.Cache.ByObject = d.Cache(o)
	}
	if len(o.Namespaces) > 0 {
		options.Cache.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range o.Namespaces {
			options.Cache.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options, err
}

func cacheSynced(c cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
		defer cancel()
		if !c.WaitForCacheSync(ctx) {
			return errors.New("the cache is not filled yet")
		}
		return nil
	}
}
