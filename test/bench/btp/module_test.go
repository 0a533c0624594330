// Package btp_test measures bin/btp-operator on a bare API server, with the test chart and default key sizes.
package btp_test

import (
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
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/btp/api/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/btp/btptest"
	"github.com/quintet-ops/quintet/pkg/btp/controller"
	"github.com/quintet-ops/quintet/pkg/btp/resources"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operatortest"
)

const rollout = 2 * time.Second

var suite = &operatortest.Suite{Operator: controller.Definition}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

type bench struct {
	*operatortest.User

	b        *testing.B
	resource *v1alpha1.BtpOperator
	process  *operatortest.Process
	metrics  string
}

func newBench(b *testing.B) *bench {
	u := suite.User(b)
	btptest.Sweep(u)
	u.Create(btptest.RequiredSecret())
	b.ReportMetric(0, "ns/op")
	return &bench{User: u, b: b, resource: btptest.Resource()}
}

func (x *bench) start(args ...string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	x.Must(err)
	x.metrics = listener.Addr().String()
	x.Must(listener.Close())
	x.process = x.StartBinary(operatortest.Root("bin", "btp-operator"), suite.Account(x.b), append(args, "--metrics-bind-address="+x.metrics,
		"--chart-namespace="+x.Namespace, "--chart-repository=", "--chart-path="+btptest.ChartPath(x.b, btptest.NewVersion))...)
	x.Eventually(func() error {
		if !strings.Contains(x.process.Log.String(), "Starting workers") {
			return errors.New("the operator has not started")
		}
		return nil
	})
}

// timed returns the seconds from the action until a watch shows an event of the namespace that done accepts.
func (x *bench) timed(kind client.ObjectList, action func(), done func(watch.Event) bool) float64 {
	x.Must(x.Client.List(x.b.Context(), kind, client.InNamespace(x.Namespace)))
	watcher, err := x.Client.Watch(x.b.Context(), kind, client.InNamespace(x.Namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: kind.GetResourceVersion()}})
	x.Must(err)
	defer time.AfterFunc(5*time.Minute, watcher.Stop).Stop()
	defer watcher.Stop()
	start := time.Now()
	action()
	for event := range watcher.ResultChan() {
		if done(event) {
			return time.Since(start).Seconds()
		}
	}
	x.b.Fatal("the watch ended first")
	return 0
}

// install returns the seconds from the resource's creation, and from the rollout's end, to Ready.
func (x *bench) install() (total, afterRollout float64) {
	start := time.Now()
	x.Create(x.resource)
	x.WaitFor(btptest.Deployment(), func() bool { return true })
	time.Sleep(rollout)
	afterRollout = x.timed(&v1alpha1.BtpOperatorList{}, func() {
		_, err := btptest.NewOperand(x.User).Sync(x.b.Context())
		x.Must(err)
	}, func(event watch.Event) bool { return lifecycle.IsReady(event.Object.(*v1alpha1.BtpOperator)) })
	return time.Since(start).Seconds(), afterRollout
}

// counters returns the operator's passes, requests and writes so far.
func (x *bench) counters() (passes, requests, writes float64) {
	response, err := http.Get("http://" + x.metrics + "/metrics")
	x.Must(err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	x.Must(err)
	for _, series := range families["controller_runtime_reconcile_total"].GetMetric() {
		passes += series.GetCounter().GetValue()
	}
	for _, series := range families["rest_client_requests_total"].GetMetric() {
		requests += series.GetCounter().GetValue()
		for _, label := range series.GetLabel() {
			if label.GetName() == "method" && label.GetValue() != http.MethodGet {
				writes += series.GetCounter().GetValue()
			}
		}
	}
	require.Positive(x.b, requests)
	return passes, requests, writes
}

func BenchmarkCreateToReady(b *testing.B) {
	x := newBench(b)
	x.start()
	total, afterRollout := x.install()
	b.ReportMetric(total, "s-to-ready")
	b.ReportMetric(afterRollout, "s-after-rollout")
}

func BenchmarkPassAtRest(b *testing.B) {
	x := newBench(b)
	x.start("--ready-state-requeue-interval=50ms")
	x.install()
	time.Sleep(time.Second)
	passesBefore, requestsBefore, writesBefore := x.counters()
	time.Sleep(5 * time.Second)
	passes, requests, writes := x.counters()
	require.Greater(b, passes, passesBefore)
	b.ReportMetric((requests-requestsBefore)/(passes-passesBefore), "requests/pass")
	b.ReportMetric(writes-writesBefore, "writes")
}

func BenchmarkRepair(b *testing.B) {
	x := newBench(b)
	x.start()
	x.install()
	service := &corev1.Service{ObjectMeta: btptest.Named(resources.WebhookService)}
	added := func(event watch.Event) bool { return event.Type == watch.Added }
	b.ReportMetric(x.timed(&corev1.ServiceList{}, func() { x.Delete(service) }, added), "s-to-repair")

	x.process.Stop()
	x.Get(service)
	again := &corev1.Service{ObjectMeta: btptest.Named(service.Name), Spec: corev1.ServiceSpec{Ports: service.Spec.Ports}}
	b.ReportMetric(x.timed(&corev1.ServiceList{}, func() { x.Delete(service); x.Create(again) }, added), "s-floor")
}

// BenchmarkBlockedDeletion puts the unrelated Secrets in the module's own namespace.
func BenchmarkBlockedDeletion(b *testing.B) {
	scale, _ := strconv.Atoi(os.Getenv("SCALE"))
	instances := 1000 * max(scale, 1)
	for _, unrelated := range []int{0, 2000} {
		b.Run(fmt.Sprintf("instances=%d/unrelated=%d", instances, unrelated), func(b *testing.B) {
			x := newBench(b)
			x.addUnrelated(unrelated)
			x.start()
			x.install()
			var all []*unstructured.Unstructured
			for i := range instances {
				all = append(all, btptest.Instance(x.Namespace, fmt.Sprint("instance-", i)))
			}
			btptest.Add(x.User, all...)
			x.Delete(x.resource)
			x.WaitReason(x.resource, v1alpha1.ReasonNotCleaned, fmt.Sprint(instances, " instance"))
			_, requestsBefore, _ := x.counters()
			for _, instance := range all[1:] {
				x.Delete(instance)
			}
			gone := func(event watch.Event) bool { return event.Type == watch.Deleted }
			b.ReportMetric(x.timed(&v1alpha1.BtpOperatorList{}, func() { x.Delete(all[0]) }, gone), "s-to-gone")
			_, peak, err := operatortest.Memory(x.process.PID())
			x.Must(err)
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(x.mappedFromBinary(), "binary-MiB")
			_, requests, _ := x.counters()
			b.ReportMetric(requests-requestsBefore, "requests")
		})
	}
}

func (x *bench) addUnrelated(count int) {
	elsewhere, labels := suite.User(x.b), map[string]string{"app": "unrelated"}
	var creators errgroup.Group
	creators.SetLimit(32)
	for i := range count {
		deployment := btptest.Deployment()
		deployment.Name = fmt.Sprint("unrelated-", i)
		deployment.Spec.Selector, deployment.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
		deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app"}}
		secret := &corev1.Secret{ObjectMeta: btptest.Named(deployment.Name), Data: map[string][]byte{"data": make([]byte, 4<<10)}}
		creators.Go(func() error { return errors.Join(elsewhere.TryCreate(deployment), x.TryCreate(secret)) })
	}
	x.Must(creators.Wait())
}

// mappedFromBinary returns the resident MiB that are pages of the executable, which the kernel can drop.
func (x *bench) mappedFromBinary() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", x.process.PID()))
	x.Must(err)
	_, rest, _ := strings.Cut(string(status), "RssFile:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	x.Must(err)
	return kibibytes / 1024
}
