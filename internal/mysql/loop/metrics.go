package loop

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// InstanceLabels name the Instance of a series.
var InstanceLabels = []string{"instance_namespace", "instance_name"}

// Gauge has a series for each Instance.
type Gauge struct{ series *prometheus.GaugeVec }

// NewGauge registers a gauge, whose name follows quintet_mysql_.
func NewGauge(name, help string) Gauge {
	options := prometheus.GaugeOpts{Namespace: "quintet_mysql", Name: name, Help: help}
	return Gauge{promauto.With(metrics.Registry).NewGaugeVec(options, InstanceLabels)}
}

// Set sets the Instance's value.
func (g Gauge) Set(instance client.Object, value float64) {
	g.series.WithLabelValues(instance.GetNamespace(), instance.GetName()).Set(value)
}

// SetTime removes the series for the zero time.
func (g Gauge) SetTime(instance client.Object, at time.Time) {
	if at.IsZero() {
		ForgetSeries(client.ObjectKeyFromObject(instance), g)
	} else {
		g.Set(instance, float64(at.Unix()))
	}
}

// SetFlag sets 1 or 0.
func (g Gauge) SetFlag(instance client.Object, holds bool) {
	if holds {
		g.Set(instance, 1)
	} else {
		g.Set(instance, 0)
	}
}

// ForgetSeries removes an Instance from the gauges.
func ForgetSeries(instance client.ObjectKey, gauges ...Gauge) {
	for _, g := range gauges {
		g.series.DeleteLabelValues(instance.Namespace, instance.Name)
	}
}
