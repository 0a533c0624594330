package measure

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/test/metrics"
)

const (
	restTime         = 5 * time.Minute
	unrelatedSecrets = 300
	secretBytes      = 1_000_000
)

// Rest restarts an operator whose objects are ready, now with its lease, and leaves it alone for five minutes.
// It fails on any other write, which a dry run is not. reads are the outside operations that change nothing.
func (x *Bench) Rest(reads ...string) {
	x.Settle()
	x.Args = append(x.Args, "--leader-elect", "--leader-elect-namespace="+x.Namespace)
	x.Start()
	x.Settle()
	before, wroteBefore := x.Counts(), x.writes(reads)
	time.Sleep(restTime)
	after, wrote := x.Counts(), x.writes(reads)

	api, outside := wrote.api-wroteBefore.api, wrote.outside-wroteBefore.outside
	renewals, others := wrote.lease-wroteBefore.lease, api+outside
	if others > 0 || renewals <= 0 {
		x.B.Errorf("%v writes to the API server and %v outside, beside %v of the lease", api, outside, renewals)
	}
	resident, _ := x.Memory()
	x.B.ReportMetric(others, "writes")
	x.B.ReportMetric(renewals, "lease-writes")
	x.B.ReportMetric(after.Reconciles-before.Reconciles, "reconciles")
	x.B.ReportMetric(after.Calls-before.Calls, "outside-reads")
	x.B.ReportMetric((after.CPUSeconds-before.CPUSeconds)/restTime.Seconds()*1000, "millicores")
	x.B.ReportMetric(resident, "MiB")
}

type writes struct{ api, lease, outside float64 }

// writes returns the operator's totals. Only the API server tells an update of a lease from another, so a stand-in's
// updates count as the operator's.
func (x *Bench) writes(reads []string) writes {
	server, err := metrics.Parse(strings.NewReader(x.Run("get", "--raw=/metrics")))
	x.Must(err)
	updates := server.Sum("apiserver_request_total", "verb=PUT") - server.Sum("apiserver_request_total", "verb=PUT", "resource=leases")
	dryRuns := server.Sum("apiserver_request_total", "dry_run=All")
	scrape := x.Scrape()
	sent := func(method string) float64 { return scrape.Sum("rest_client_requests_total", "method="+method) }
	w := writes{
		api:     sent(http.MethodPost) + sent(http.MethodPatch) + sent(http.MethodDelete) + updates - dryRuns,
		lease:   sent(http.MethodPut) - updates,
		outside: scrape.Sum("quintet_outside_call_duration_seconds"),
	}
	for _, operation := range reads {
		w.outside -= scrape.Sum("quintet_outside_call_duration_seconds", "operation="+operation)
	}
	return w
}

// BesideSecrets prints how much more memory an operator whose objects are ready holds at rest beside 300 Secrets
// of 1 MB in its namespace: when they come while it runs, and when it starts among them.
func (x *Bench) BesideSecrets() {
	atRest := func() float64 {
		x.Settle()
		resident, _ := x.Memory()
		return resident
	}
	x.Settle()
	x.Start()
	alone := atRest()
	content := map[string][]byte{"data": make([]byte, secretBytes)}
	InParallel(x.User, Times(unrelatedSecrets, func(i int) string { return fmt.Sprint("unrelated-", i) }), func(name string) error {
		return x.TryCreate(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: content})
	})
	x.B.ReportMetric(alone, "alone-MiB")
	x.B.ReportMetric(atRest()-alone, "more-MiB")
	x.Start()
	x.B.ReportMetric(atRest()-alone, "more-MiB-restarted")
}
