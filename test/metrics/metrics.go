// Package metrics reads what an operator's binary serves to Prometheus.
package metrics

import (
	"io"
	"net"
	"net/http"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Endpoint is a metrics address on loopback.
type Endpoint string

// NewEndpoint picks a port that is free now.
func NewEndpoint() (Endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return Endpoint(listener.Addr().String()), listener.Close()
}

// Flag makes an operator serve there.
func (e Endpoint) Flag() string { return "--metrics-bind-address=" + string(e) }

// Scrape is the answer to one request, by metric name.
type Scrape map[string]*dto.MetricFamily

// Scrape asks the operator.
func (e Endpoint) Scrape() (Scrape, error) {
	response, err := http.Get("http://" + string(e) + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return Parse(response.Body)
}

// Parse reads Prometheus' text format.
func Parse(text io.Reader) (Scrape, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(text)
}

// Sum adds up the series that have all the labels, each given as name=value. A histogram gives its count.
func (s Scrape) Sum(name string, labels ...string) (sum float64) {
	for _, series := range s[name].GetMetric() {
		has := sets.New[string]()
		for _, label := range series.GetLabel() {
			has.Insert(label.GetName() + "=" + label.GetValue())
		}
		if has.HasAll(labels...) {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
	}
	return sum
}

// Labels gives the label names under each name that a query can select.
func (s Scrape) Labels() map[string]sets.Set[string] {
	served := map[string]sets.Set[string]{}
	for name, family := range s {
		var labels []string
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				labels = append(labels, label.GetName())
			}
		}
		if family.GetType() != dto.MetricType_HISTOGRAM {
			served[name] = sets.New(labels...)
			continue
		}
		served[name+"_count"], served[name+"_sum"] = sets.New(labels...), sets.New(labels...)
		served[name+"_bucket"] = sets.New(slices.Concat(labels, []string{"le"})...)
	}
	return served
}
