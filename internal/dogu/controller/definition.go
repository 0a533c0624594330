// Package controller installs, upgrades, runs and deletes dogus.
package controller

import (
	"context"
	"errors"
	"flag"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/dataobject"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// +kubebuilder:rbac:groups=k8s.cloudogu.com,resources=dogus,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=k8s.cloudogu.com,resources=dogurestarts,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=k8s.cloudogu.com,resources=dogus/status;dogurestarts/status,verbs=update
// +kubebuilder:rbac:groups=k8s.cloudogu.com,resources=authregistrations,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=configmaps;secrets;services;serviceaccounts;persistentvolumeclaims;pods,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups="",resources=pods/exec,verbs=create
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=get;create;patch;delete
// +kubebuilder:rbac:groups=k8s.cloudogu.com,resources=warpmenuentries;expositions,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=snapshot.storage.k8s.io,resources=volumesnapshots,verbs=get;list;create;update;delete

// Definition returns the operator.
func Definition() operator.Definition {
	s := &settings{}
	return operator.Definition{
		Name:              "dogu-operator",
		Lease:             "951e217a.cloudogu.com",
		LeaseIsNamespaced: true,
		AddToScheme:       v2.AddToScheme,
		Flags:             func(flags *flag.FlagSet, _ *operator.Options) { s.bind(flags) },
		Complete: func(options *operator.Options) error {
			if len(options.Namespaces) == 0 && os.Getenv("NAMESPACE") != "" {
				options.Namespaces = []string{os.Getenv("NAMESPACE")}
			}
			if len(options.Namespaces) == 0 {
				return errors.New("name the ecosystem's namespace in --watch-namespaces or NAMESPACE")
			}
			options.ReconcileTimeout = 2*s.scriptTimeout + 5*time.Minute
			return s.complete(options)
		},
		Cache: func(operator.Options) map[client.Object]cache.ByObject {
			return map[client.Object]cache.ByObject{
				&corev1.Secret{}: {Transform: operator.DropAnnotations}, &corev1.ConfigMap{}: {Transform: dataobject.KeepLastWrite},
			}
		},
		Controllers: func(ctx context.Context, env operator.Env) ([]operator.Controller, error) {
			d, err := newDogus(ctx, env, s)
			if err != nil {
				return nil, err
			}
			restarts, err := restartController(ctx, env, s)
			controllers := []operator.Controller{d.controller(), restarts}
			if !s.usesEtcd() {
				controllers = append(controllers, d.keyProviderController())
			}
			return controllers, err
		},
	}
}
