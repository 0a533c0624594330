package lifecycle

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	notReady        = &notReadyCollector{since: map[string]map[client.ObjectKey]time.Time{}}
	longestNotReady = prometheus.NewDesc("quintet_longest_not_ready_seconds",
		"How long the resource of this kind that has been unready the longest has been so. Paused ones do not count.", []string{"kind"}, nil)
)

func init() { metrics.Registry.MustRegister(notReady) }

// notReadyCollector serves one series per kind. It goes by the Ready condition's time, so neither a restart of
// the operator nor a change of the reason resets it, and a stream of short waits does not add up.
type notReadyCollector struct {
	mu    sync.Mutex
	since map[string]map[client.ObjectKey]time.Time
}

func (c *notReadyCollector) record(obj Object, counts bool) {
	kind, key := kindOf(obj), client.ObjectKeyFromObject(obj)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since[kind] == nil {
		c.since[kind] = map[client.ObjectKey]time.Time{}
	}
	delete(c.since[kind], key)
	if counts {
		c.since[kind][key] = ReadyCondition(obj).LastTransitionTime.Time
	}
}

func (c *notReadyCollector) remove(kind string, key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.since[kind], key)
}

func (c *notReadyCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- longestNotReady
}

func (c *notReadyCollector) Collect(samples chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for kind, objects := range c.since {
		var longest time.Duration
		for _, since := range objects {
			longest = max(longest, time.Since(since))
		}
		samples <- prometheus.MustNewConstMetric(longestNotReady, prometheus.GaugeValue, longest.Seconds(), kind)
	}
}
