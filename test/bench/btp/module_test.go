// Package btp_test measures bin/btp-operator on a bare API server, with the test chart and default key sizes.
package btp_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/quintet-ops/quintet/internal/btp/controller"
	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/test/bench/measure"
	"github.com/quintet-ops/quintet/test/harness/btptest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

var suite = &operatortest.Suite{Operator: controller.Definition}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// install returns the time from the end of the operand's rollout to Ready.
func install(b *testing.B, args ...string) (*measure.Bench, time.Duration) {
	x := measure.New(b, suite)
	btptest.Sweep(x.User)
	x.Create(btptest.RequiredSecret(), btptest.Resource())
	x.Args = append([]string{"--chart-namespace=" + x.Namespace, "--chart-repository=", "--chart-path=" + btptest.ChartPath(b, btptest.NewVersion)}, args...)
	x.Start()
	x.WaitFor(btptest.Deployment(), func() bool { return true })
	x.Settle()
	return x, measure.UntilReady(x.User, &v1alpha1.BtpOperatorList{}, 1, func() {
		_, err := btptest.NewOperand(x.User).Sync(b.Context())
		x.Must(err)
	})
}

func BenchmarkInstall(b *testing.B) {
	x, afterRollout := install(b)
	_, peak := x.Memory()
	b.ReportMetric(afterRollout.Seconds(), "s-after-rollout")
	b.ReportMetric(x.Counts().Requests, "requests")
	b.ReportMetric(peak, "peak-MiB")
	x.ReportLoad()
}

func BenchmarkIdleReconcile(b *testing.B) {
	x, _ := install(b, "--ready-state-requeue-interval=50ms")
	time.Sleep(time.Second)
	before := x.Counts()
	time.Sleep(5 * time.Second)
	after := x.Counts()
	require.Greater(b, after.Reconciles, before.Reconciles)
	b.ReportMetric((after.Requests-before.Requests)/(after.Reconciles-before.Reconciles), "requests/reconcile")
	b.ReportMetric(after.Writes-before.Writes, "writes")
}

func BenchmarkRepair(b *testing.B) {
	x, _ := install(b)
	service := &corev1.Service{ObjectMeta: btptest.Named(resources.WebhookService)}
	added := func(event watch.Event) bool { return event.Type == watch.Added }
	b.ReportMetric(measure.Until(x.User, &corev1.ServiceList{}, func() { x.Delete(service) }, added).Seconds(), "s")

	x.Operator.Stop()
	x.Get(service)
	again := &corev1.Service{ObjectMeta: btptest.Named(service.Name), Spec: corev1.ServiceSpec{Ports: service.Spec.Ports}}
	b.ReportMetric(measure.Until(x.User, &corev1.ServiceList{}, func() { x.Delete(service); x.Create(again) }, added).Seconds(), "floor-s")
	x.ReportLoad()
}

// BenchmarkBacklog counts ServiceInstances, since there is one module. It times from the first deletion of one
// until the BtpOperator that they held up is gone. The floor is those deletions.
func BenchmarkBacklog(b *testing.B) {
	measure.Sizes(b, func(b *testing.B, count int) {
		x, _ := install(b)
		instances := measure.Times(count, func(i int) *unstructured.Unstructured {
			return btptest.Instance(x.Namespace, fmt.Sprint("instance-", i))
		})
		btptest.Add(x.User, instances...)
		resource := btptest.Resource()
		x.Delete(resource)
		x.WaitReason(resource, v1alpha1.ReasonNotCleaned, fmt.Sprint(count, " instance"))
		var floor time.Duration
		elapsed := measure.Until(x.User, &v1alpha1.BtpOperatorList{}, func() {
			start := time.Now()
			measure.InParallel(x.User, instances, func(instance *unstructured.Unstructured) error { return x.Client.Delete(b.Context(), instance) })
			floor = time.Since(start)
		}, func(event watch.Event) bool { return event.Type == watch.Deleted })
		x.ReportBacklog(count, elapsed, floor)
	})
}

func BenchmarkBesideSecrets(b *testing.B) {
	x, _ := install(b)
	x.BesideSecrets()
}

func BenchmarkRest(b *testing.B) {
	x, _ := install(b)
	x.Rest("token")
}
