// Package operator starts an operator: flags, logs, probes, metrics, leader election and cache scope.
package operator

import (
	"context"
	"flag"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Definition describes one operator. Its binary, its tests and the fault harness all start from it.
type Definition struct {
	// Name is the name of the binary and of its chart.
	Name string
	// Lease is the leader lock of the operator that this one replaces, so that the two exclude each other.
	Lease string
	// LeaseIsNamespaced tells that the legacy operator served only the namespace of its lease.
	LeaseIsNamespaced bool
	// Singleton operators must see the whole cluster and refuse --watch-namespaces.
	Singleton bool
	// AddToScheme registers the kinds that client-go does not know.
	AddToScheme func(*runtime.Scheme) error
	// Flags binds the operator's own flags. Optional.
	Flags func(*flag.FlagSet, *Options)
	// Complete checks and completes the options once the flags are parsed. Optional.
	Complete func(*Options) error
	// Cache narrows what is cached of each kind. Optional.
	Cache func(Options) map[client.Object]cache.ByObject
	// Controllers builds the controllers. The context ends when the operator stops.
	Controllers func(context.Context, Env) ([]Controller, error)
}

// Controller is one control loop.
type Controller struct {
	// Name tells a second loop on one kind apart in logs and metrics. The default is the kind in lower case.
	Name string
	// For is the kind whose keys Reconciler is given.
	For client.Object
	// Filter drops events of that kind. Optional.
	Filter predicate.Predicate
	// Optional lets the operator run without the kind's CRD. The loop starts when the CRD is installed.
	Optional bool
	// Workers replaces --max-concurrent-reconciles. Optional.
	Workers int
	// OnStandby also runs the loop in replicas that do not hold the lease.
	OnStandby  bool
	Reconciler reconcile.Reconciler
	// Watch adds further watches and background work. The fault harness calls Reconciler itself and skips
	// this, so a reconcile must depend on it only for being triggered. Optional.
	Watch func(manager.Manager, *builder.Builder) error
}

// Env is all that a controller may touch.
type Env struct {
	// Client reads from the cache and writes to the API server. A controller must watch every kind that it
	// reads this way: no informer starts by accident.
	Client client.Client
	// Live reads from the API server.
	Live    client.Reader
	Indexer client.FieldIndexer
	Events  events.EventRecorder
	Clock   clock.PassiveClock
	// Outside wraps every call to a system other than the API server.
	Outside Outside
	// Config serves what Client cannot, such as exec and discovery.
	Config *rest.Config
	// Namespaces are the ones served; empty means all.
	Namespaces []string
}

// Now returns the time as status stores it, in whole seconds.
func (e Env) Now() *metav1.Time { return new(metav1.NewTime(e.Clock.Now()).Rfc3339Copy()) }

// Scheme returns the built-in kinds and the operator's own.
func (d Definition) Scheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	adders := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, d.AddToScheme)
	return scheme, adders.AddToScheme(scheme)
}
