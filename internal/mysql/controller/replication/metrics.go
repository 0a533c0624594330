package replication

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/topology"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
)

var (
	readyMembers = loop.NewGauge("ready_members", "How many of a replicated Instance's three members serve or replicate with a vote.")
	primaryOpen  = loop.NewGauge("primary_open", "1 while the primary of a replicated Instance admits clients.")
	lag          = loop.NewGauge("replication_lag_seconds", "How far the slower replica is behind in applying what it has received.")
	failovers    = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "quintet_mysql_failovers_total", Help: "Elections that began because the primary had failed.",
	}, loop.InstanceLabels)
)

func recordMetrics(instance *v1alpha1.Instance, c topology.Cluster) {
	var ready, open, behind float64
	for i, member := range instance.Status.Replication.Members {
		if member.State == v1alpha1.MemberPrimary {
			open = 1
		}
		if member.State == v1alpha1.MemberPrimary || member.State == v1alpha1.MemberReplica {
			ready++
		}
		behind = max(behind, float64(c.Members[i].Report.GetLagSeconds()))
	}
	readyMembers.Set(instance, ready)
	primaryOpen.Set(instance, open)
	lag.Set(instance, behind)
	// It starts at zero, or increase() would miss the first failover.
	failovers.WithLabelValues(instance.Namespace, instance.Name)
}

func forgetMetrics(instance client.ObjectKey) {
	loop.ForgetSeries(instance, readyMembers, primaryOpen, lag)
	failovers.DeleteLabelValues(instance.Namespace, instance.Name)
}
