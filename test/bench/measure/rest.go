package measure

import (
	"fmt"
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
// It fails on any other write. reads are the outside operations that change nothing.
func (x *Bench) Rest(reads ...string) {
	x.Settle()
	x.Args = append(x.Args, "--leader-elect", "--leader-elect-namespace="+x.Namespace)
	x.Start()
	x.Settle()
	// The API server counts the writes, because only it tells a lease from the rest.
	writes := func() (all, leases, outside float64) {
		server, err := metrics.Parse(strings.NewReader(x.Run("get", "--raw=/metrics")))
		x.Must(err)
		for _, verb := range []string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"} {
			all += server.Sum("apiserver_request_total", "verb="+verb, "dry_run=")
			leases += server.Sum("apiserver_request_total", "verb="+verb, "dry_run=", "resource=leases")
		}
		scrape := x.Scrape()
		outside = scrape.Sum("quintet_outside_call_duration_seconds")
		for _, operation := range reads {
			outside -= scrape.Sum("quintet_outside_call_duration_seconds", "operation="+operation)
		}
		return all, leases, outside
	}
	before := x.Counts()
	allBefore, leasesBefore, outsideBefore := writes()
	time.Sleep(restTime)
	all, leases, outside := writes()
	after := x.Counts()

	renewals := leases - leasesBefore
	others := all - allBefore - renewals + outside - outsideBefore
	if others > 0 || renewals == 0 {
		x.B.Errorf("%v writes beside %v of leases, %v of them outside", others, renewals, outside-outsideBefore)
	}
	resident, _ := x.Memory()
	x.B.ReportMetric(others, "writes")
	x.B.ReportMetric(renewals, "lease-writes")
	x.B.ReportMetric(after.Passes-before.Passes, "passes")
	x.B.ReportMetric(after.Calls-before.Calls, "outside-reads")
	x.B.ReportMetric((after.CPUSeconds-before.CPUSeconds)/restTime.Seconds()*1000, "millicores")
	x.B.ReportMetric(resident, "MiB")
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
