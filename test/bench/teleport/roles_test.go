// Package teleport_test measures bin/teleport-operator against the stand-in, or against the Teleport in TELEPORT_BIN.
package teleport_test

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operatortest"
	teleportv1 "github.com/quintet-ops/quintet/pkg/teleport/api/v1"
	"github.com/quintet-ops/quintet/pkg/teleport/controller"
	"github.com/quintet-ops/quintet/pkg/teleport/teleporttest"
	"github.com/quintet-ops/quintet/pkg/teleport/teleporttest/standin"
)

const resync = 20 * time.Second

var suite = &operatortest.Suite{Operator: controller.Definition}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

type bench struct {
	*operatortest.User

	b        *testing.B
	teleport *teleporttest.Teleport
	metrics  string
}

func newBench(b *testing.B) *bench {
	return &bench{User: suite.User(b), b: b, teleport: teleporttest.Start(b, standin.Config{Lag: standin.TypicalLag})}
}

func role(i int) *teleportv1.TeleportResource {
	return &teleportv1.TeleportResource{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("role-", i)},
		Spec:       teleportv1.TeleportResourceSpec{Data: fmt.Sprintf("kind: role\nversion: v6\nmetadata: {name: role-%d}\nspec: {allow: {logins: [ubuntu]}}\n", i)},
	}
}

// BenchmarkBacklog times a backlog of roles from the operator's start, then a resync, then one more role.
func BenchmarkBacklog(b *testing.B) {
	scale, err := strconv.Atoi(cmp.Or(os.Getenv("SCALE"), "1"))
	if err != nil {
		b.Fatal(err)
	}
	for _, count := range []int{100 * scale, 1000 * scale} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(newBench(b).floor(count), "floor-s")
			newBench(b).backlog(count)
		})
	}
}

func (x *bench) backlog(count int) {
	x.each(count, func(i int) error { return x.TryCreate(role(i)) })
	access, err := suite.ControlPlane(x.b).InstallRBAC(x.b.Context(), "teleport-operator", x.Namespace)
	x.Must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	x.Must(err)
	x.metrics = listener.Addr().String()
	x.Must(listener.Close())

	var process *operatortest.Process
	x.b.ReportMetric(x.untilReady(count, func() {
		process = x.StartBinary(operatortest.Root("bin", "teleport-operator"), access,
			append(x.teleport.Flags(), "--watch-namespaces="+x.Namespace, "--metrics-bind-address="+x.metrics, "--resync-interval="+resync.String())...)
	}), "s")
	busy := x.scrape()
	x.b.ReportMetric(busy.runs, "tctl-runs")
	x.b.ReportMetric(busy.requests/float64(count), "API-requests/object")

	// One resync falls into each interval. The first lets the backlog's last passes end.
	time.Sleep(time.Until(time.Now().Truncate(resync).Add(resync * 3 / 2)))
	before := x.scrape()
	time.Sleep(resync)
	after := x.scrape()
	x.b.ReportMetric(after.runs-before.runs, "tctl-runs/resync")
	x.b.ReportMetric(after.writes-before.writes, "writes/resync")
	x.b.ReportMetric(x.untilReady(1, func() { x.Create(role(count)) }), "one-more-s")

	_, peak, err := operatortest.Memory(process.PID())
	x.Must(err)
	x.b.ReportMetric(peak, "peak-MiB")
}

// floor sends what no operator can avoid: a finalizer and a status for each object, and all roles in one run.
func (x *bench) floor(count int) (seconds float64) {
	objects, documents := make([]*teleportv1.TeleportResource, count), make([]string, count)
	x.each(count, func(i int) error {
		objects[i] = role(i)
		documents[i] = objects[i].Spec.Data
		return x.TryCreate(objects[i])
	})
	start := time.Now()
	x.each(count, func(i int) error {
		objects[i].Finalizers = []string{teleportv1.Finalizer}
		if err := x.Client.Update(x.b.Context(), objects[i]); err != nil {
			return err
		}
		objects[i].Status.Condition = teleportv1.ConditionRegistered
		return x.Client.Status().Update(x.b.Context(), objects[i])
	})
	x.teleport.Create(strings.Join(documents, "---\n"))
	x.teleport.WaitFor(fmt.Sprint("role/role-", count-1), "")
	return time.Since(start).Seconds()
}

func (x *bench) each(count int, do func(int) error) {
	var clients errgroup.Group
	clients.SetLimit(16)
	for i := range count {
		clients.Go(func() error { return do(i) })
	}
	x.Must(clients.Wait())
}

// untilReady returns the seconds from the action until that many more objects are ready.
func (x *bench) untilReady(count int, action func()) (seconds float64) {
	var list teleportv1.TeleportResourceList
	x.Must(x.Client.List(x.b.Context(), &list, client.InNamespace(x.Namespace), client.Limit(1)))
	watcher, err := x.Client.Watch(x.b.Context(), &list, client.InNamespace(x.Namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	x.Must(err)
	defer time.AfterFunc(30*time.Minute, watcher.Stop).Stop()
	defer watcher.Stop()
	start, ready := time.Now(), map[string]bool{}
	action()
	for event := range watcher.ResultChan() {
		if obj, ok := event.Object.(*teleportv1.TeleportResource); ok && lifecycle.IsReady(obj) {
			if ready[obj.Name] = true; len(ready) == count {
				return time.Since(start).Seconds()
			}
		}
	}
	x.Must(errors.New("the watch ended before the objects were ready"))
	return 0
}

// counts are totals since the operator's start. Writes are those to Kubernetes and to Teleport.
type counts struct{ runs, requests, writes float64 }

func (x *bench) scrape() (c counts) {
	response, err := http.Get("http://" + x.metrics + "/metrics")
	x.Must(err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	x.Must(err)
	for _, metric := range families["quintet_outside_call_duration_seconds"].GetMetric() {
		runs := float64(metric.GetHistogram().GetSampleCount())
		if c.runs += runs; !strings.Contains(fmt.Sprint(metric.GetLabel()), `"get"`) {
			c.writes += runs
		}
	}
	for _, metric := range families["rest_client_requests_total"].GetMetric() {
		requests := metric.GetCounter().GetValue()
		if c.requests += requests; !strings.Contains(fmt.Sprint(metric.GetLabel()), `"GET"`) {
			c.writes += requests
		}
	}
	if c.runs == 0 || c.requests == 0 {
		x.Must(errors.New("the operator serves no count of its calls"))
	}
	return c
}
