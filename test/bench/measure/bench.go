// Package measure is what the benchmarks of all operators share. See docs/benchmarks.md.
package measure

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quintet-ops/quintet/test/harness/operatortest"
	"github.com/quintet-ops/quintet/test/metrics"
)

// Workers is the concurrency of the floors.
const Workers = 8

// Bench is a user beside an operator's real binary.
type Bench struct {
	*operatortest.User

	B *testing.B
	// Args are the operator's flags. Unless it is a singleton, they begin with the user's namespace to serve.
	Args []string
	// Account is the chart's service account.
	Account *operatortest.Cluster
	// Operator is the process that Start started last.
	Operator *operatortest.Process

	binary   string
	endpoint metrics.Endpoint
}

// New installs the chart's RBAC in a new namespace. The operator does not run yet.
func New(b *testing.B, suite *operatortest.Suite) *Bench {
	definition := suite.Operator()
	x := &Bench{User: suite.User(b), B: b, binary: operatortest.Root("bin", definition.Name)}
	if !definition.Singleton {
		x.Args = []string{"--watch-namespaces=" + x.Namespace}
	}
	var err error
	x.Account, err = suite.ControlPlane(b).InstallRBAC(b.Context(), definition.Name, x.Namespace, suite.Values...)
	x.Must(err)
	b.ReportMetric(0, "ns/op")
	return x
}

// Start stops the operator if it runs, and starts it without waiting for it.
func (x *Bench) Start() {
	if x.Operator != nil {
		x.Operator.Stop()
	}
	var err error
	x.endpoint, err = metrics.NewEndpoint()
	x.Must(err)
	x.Operator = x.StartBinary(x.binary, x.Account, append(slices.Clone(x.Args), x.endpoint.Flag())...)
}

// Scrape returns the operator's metrics.
func (x *Bench) Scrape() (scrape metrics.Scrape) {
	x.Eventually(func() (err error) {
		scrape, err = x.endpoint.Scrape()
		return err
	})
	return scrape
}

// Counts are an operator's totals since its start.
type Counts struct{ Reconciles, Requests, Writes, Calls, CPUSeconds float64 }

// Counts reads them. Writes are all API requests but GETs, refused ones and dry runs included.
func (x *Bench) Counts() Counts {
	scrape := x.Scrape()
	requests := scrape.Sum("rest_client_requests_total")
	if requests == 0 {
		x.B.Fatal("the operator serves no count of its requests")
	}
	return Counts{
		Reconciles: scrape.Sum("controller_runtime_reconcile_total"), Requests: requests,
		Writes: requests - scrape.Sum("rest_client_requests_total", "method="+http.MethodGet),
		Calls:  scrape.Sum("quintet_outside_call_duration_seconds"), CPUSeconds: scrape.Sum("process_cpu_seconds_total"),
	}
}

// Settle waits until the operator has made a reconcile, and then none for two seconds.
func (x *Bench) Settle() {
	for last, deadline := 0.0, time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(2 * time.Second) {
		scrape := x.Scrape()
		reconciles := scrape.Sum("controller_runtime_reconcile_total")
		if reconciles > 0 && reconciles == last && scrape.Sum("controller_runtime_active_workers") == 0 {
			return
		}
		last = reconciles
	}
	x.Must(errors.New("the operator does not come to rest"))
}

// Memory returns the operator's resident MiB, now and at their peak.
func (x *Bench) Memory() (now, peak float64) {
	now, peak, err := operatortest.Memory(x.Operator.PID())
	x.Must(err)
	return now, peak
}

// ReportBacklog prints the figures of count objects that the running operator has just converged.
func (x *Bench) ReportBacklog(count int, elapsed, floor time.Duration) {
	x.ReportLoad()
	x.Settle()
	counts := x.Counts()
	_, peak := x.Memory()
	x.B.ReportMetric(elapsed.Seconds(), "s")
	x.B.ReportMetric(floor.Seconds(), "floor-s")
	x.B.ReportMetric(elapsed.Seconds()/floor.Seconds(), "x-floor")
	x.B.ReportMetric(counts.Requests/float64(count), "requests/object")
	x.B.ReportMetric(counts.Writes/float64(count), "writes/object")
	x.B.ReportMetric(counts.Calls, "outside-calls")
	x.B.ReportMetric(counts.CPUSeconds, "cpu-s")
	x.B.ReportMetric(peak, "peak-MiB")
	mapped, err := operatortest.MappedMemory(x.Operator.PID())
	x.Must(err)
	x.B.ReportMetric(mapped, "mapped-MiB")
}

// ReportLoad prints the machine's load average of the last minute, since a time means little without it.
func (x *Bench) ReportLoad() {
	text, err := os.ReadFile("/proc/loadavg")
	x.Must(err)
	var load float64
	_, err = fmt.Sscan(string(text), &load)
	x.Must(err)
	x.B.ReportMetric(load, "load")
}

// Sizes runs a benchmark with 100 and with 1,000 objects, times SCALE.
func Sizes(b *testing.B, run func(b *testing.B, count int)) {
	scale, err := strconv.Atoi(cmp.Or(os.Getenv("SCALE"), "1"))
	if err != nil || scale < 1 {
		b.Fatal("SCALE must be a positive whole number")
	}
	for _, count := range []int{100 * scale, 1000 * scale} {
		b.Run(strconv.Itoa(count), func(b *testing.B) { run(b, count) })
	}
}

// InParallel calls do for each item, Workers at a time.
func InParallel[T any](u *operatortest.User, items []T, do func(T) error) {
	WithWorkers(u, Workers, items, do)
}

// WithWorkers is InParallel with another concurrency.
func WithWorkers[T any](u *operatortest.User, workers int, items []T, do func(T) error) {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	u.Must(group.Wait())
}

// Times returns count items, made from their numbers.
func Times[T any](count int, item func(int) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}
