// Package controller defines the MySQL operator: its flags, its permissions and its control loops.
package controller

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/controller/access"
	"github.com/quintet-ops/quintet/internal/mysql/controller/backup"
	"github.com/quintet-ops/quintet/internal/mysql/controller/chat"
	"github.com/quintet-ops/quintet/internal/mysql/controller/instance"
	"github.com/quintet-ops/quintet/internal/mysql/controller/logarchive"
	"github.com/quintet-ops/quintet/internal/mysql/controller/operation"
	"github.com/quintet-ops/quintet/internal/mysql/controller/replication"
	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/operator"
	"github.com/quintet-ops/quintet/pkg/version"
)

// +kubebuilder:rbac:groups=mysql.blaqkube.io,resources=stores,verbs=get;list;watch
// +kubebuilder:rbac:groups=mysql.blaqkube.io,resources=operations;chats,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=mysql.blaqkube.io,resources=instances;databases;users;grants,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=mysql.blaqkube.io,resources=backups,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=mysql.blaqkube.io,resources=instances/status;databases/status;users/status;grants/status,verbs=update
// +kubebuilder:rbac:groups=mysql.blaqkube.io,resources=stores/status;backups/status;operations/status;chats/status,verbs=update
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=list
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;patch

const (

	// A renewed certificate must have time to reach the pod, which can take the kubelet over a minute.
	shortestCertificateLifetime = 30 * time.Minute
	longestCertificateLifetime  = 10 * 365 * 24 * time.Hour
	// A reconcile mostly waits for the API server, which does more per second when more writes are under way.
	defaultWorkers = 32
	// maxAgentCalls leaves one of an agent's connections to MySQL for its health check.
	maxAgentCalls = 4
)

type settings struct {
	instance.Settings
	driftInterval time.Duration
	slackURL      string
	workers       int
}

// Definition describes the operator.
func Definition() operator.Definition {
	s := &settings{}
	return operator.Definition{
		Name:        resources.Manager,
		Lease:       "e918cccf.blaqkube.io",
		AddToScheme: v1alpha1.AddToScheme,
		Flags:       s.bind,
		Complete:    s.complete,
		Cache:       cacheScope,
		Controllers: s.controllers,
	}
}

func (s *settings) bind(flags *flag.FlagSet, o *operator.Options) {
	o.SetDefaultWorkers(flags, defaultWorkers)
	tag := strings.NewReplacer("+", "-", "(", "", ")", "").Replace(version.String())
	flags.StringVar(&s.Images.Agent, "agent-image", "localhost/quintet/mysql-agent:"+tag, "Image of the agent, for pods that are made or changed from now on.")
	flags.StringVar(&s.Images.MySQL, "mysql-image", "docker.io/library/mysql:8.4.6", "MySQL image of a new Instance that names none.")
	flags.StringVar(&s.Images.Exporter, "exporter-image", "quay.io/prometheus/mysqld-exporter:v0.17.2", "Exporter image of an Instance that names none.")
	flags.StringVar(&s.Certificates.ClusterDomain, "cluster-domain", "cluster.local", "The cluster's DNS suffix, for the servers' certificates.")
	flags.DurationVar(&s.Certificates.Lifetime, "certificate-lifetime", 365*24*time.Hour, "Lifetime of certificates, which are renewed after two thirds of it.")
	flags.DurationVar(&s.driftInterval, "drift-interval", 10*time.Second, "How often each server is checked for changes made by hand.")
	flags.StringVar(&s.slackURL, "slack-api-url", "https://slack.com/api/", "Address of Slack's Web API, which is sent the token of every Chat.")
}

func (s *settings) complete(options *operator.Options) error {
	s.workers = options.MaxConcurrentReconciles
	s.slackURL = strings.TrimRight(s.slackURL, "/") + "/"
	slack, err := url.Parse(s.slackURL)
	switch lifetime := s.Certificates.Lifetime; {
	case s.Images.Agent == "" || s.Images.MySQL == "" || s.Images.Exporter == "" || s.Certificates.ClusterDomain == "":
		return errors.New("--agent-image, --mysql-image, --exporter-image and --cluster-domain cannot be empty")
	case lifetime < shortestCertificateLifetime || lifetime > longestCertificateLifetime:
		return fmt.Errorf("--certificate-lifetime must be between %s and %s", shortestCertificateLifetime, longestCertificateLifetime)
	case s.driftInterval <= 0:
		return errors.New("--drift-interval must be positive")
	case err != nil || slack.Scheme != "http" && slack.Scheme != "https" || slack.Host == "":
		return errors.New("--slack-api-url must be a URL such as https://slack.com/api/")
	}
	return nil
}

func cacheScope(operator.Options) map[client.Object]cache.ByObject {
	labelled, _ := labels.NewRequirement(resources.InstanceLabel, selection.Exists, nil) // The key is a valid constant.
	ours := cache.ByObject{Label: labels.NewSelector().Add(*labelled)}
	bare := cache.ByObject{Transform: operator.DropAnnotations}
	return map[client.Object]cache.ByObject{
		&appsv1.StatefulSet{}: ours, &corev1.Pod{}: ours, &corev1.Service{}: ours, &corev1.PersistentVolumeClaim{}: ours,
		&policyv1.PodDisruptionBudget{}: ours, &networkingv1.NetworkPolicy{}: ours, &corev1.Secret{}: bare, &corev1.ConfigMap{}: bare,
	}
}

func (s *settings) controllers(ctx context.Context, env operator.Env) ([]operator.Controller, error) {
	shared, err := loop.NewShared(ctx, env, min(max(1, s.workers/2), maxAgentCalls), s.driftInterval)
	if err != nil {
		return nil, err
	}
	instances, instanceErr := instance.Controller(ctx, shared, s.Settings)
	accounts, accessErr := access.Controllers(ctx, shared, s.driftInterval)
	backups, backupErr := backup.Controllers(ctx, shared, s.Images)
	others := []operator.Controller{
		instances, replication.Controller(ctx, shared), operation.Controller(shared),
		chat.Controller(shared, s.slackURL), logarchive.Controller(shared, s.driftInterval),
	}
	return slices.Concat(backups, accounts, others), errors.Join(instanceErr, accessErr, backupErr)
}
