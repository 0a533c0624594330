// Package dogu_test measures bin/dogu-operator beside a stand-in kubelet, with a real OCI registry.
package dogu_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/quintet-ops/quintet/internal/dogu/controller"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/test/bench/measure"
	"github.com/quintet-ops/quintet/test/harness/dogutest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

var suite = &operatortest.Suite{Operator: controller.Definition}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// prepare publishes the dogus and creates their resources.
func prepare(b *testing.B, dogus ...dogutest.Dogu) (*measure.Bench, *dogutest.Node) {
	x, registries := measure.New(b, suite), dogutest.StartRegistries()
	b.Cleanup(registries.Close)
	x.Must(registries.Publish(dogus...))
	x.Args = append(x.Args, "--dogu-registry-endpoint="+registries.URL)
	x.Create(dogutest.Supplied()[0])
	measure.InParallel(x.User, dogus, func(d dogutest.Dogu) error { return x.TryCreate(d.Resource()) })
	return x, dogutest.NewNode(x.User, registries)
}

// BenchmarkWake times from the end of a producer's rollout to its consumer's Deployment, with the account,
// the exec pod and the manifests between. The floor is the one status write that ends the rollout.
func BenchmarkWake(b *testing.B) {
	producer, consumer := dogutest.Database("1"), dogutest.Wiki("1")
	x, node := prepare(b, producer, consumer)
	db, wiki := producer.Resource(), consumer.Resource()
	node.Hold(db.Name)
	node.Play(x.User)
	x.Start()
	x.WaitReason(db, v2.ReasonRollingOut)
	x.WaitReason(wiki, v2.ReasonDependenciesNotMet, "not healthy")

	b.ReportMetric(measure.Until(x.User, &appsv1.DeploymentList{}, func() {
		node.Resume(db.Name)
		begin := time.Now()
		_, err := node.Workloads.Sync(b.Context())
		x.Must(err)
		b.ReportMetric(time.Since(begin).Seconds(), "floor-s")
	}, func(event watch.Event) bool { return event.Type == watch.Added }).Seconds(), "s")
	x.ReportLoad()
}

func independentDogus(count int) []dogutest.Dogu {
	return measure.Times(count, func(i int) dogutest.Dogu {
		d := dogutest.Database("1")
		d.Name = fmt.Sprint("demo/db", i)
		return d
	})
}

// converge starts the operator on a backlog of independent dogus.
func converge(b *testing.B, count int) *measure.Bench {
	x, node := prepare(b, independentDogus(count)...)
	x.Play(node)
	measure.UntilReady(x.User, &v2.DoguList{}, count, x.Start)
	return x
}

func BenchmarkBesideSecrets(b *testing.B) {
	x := converge(b, 20)
	x.BesideSecrets()
}

func BenchmarkRest(b *testing.B) {
	x := converge(b, 20)
	x.Rest()
}

// BenchmarkLargestConfig has a global configuration with nearly as many keys, and as long ones, as are allowed.
func BenchmarkLargestConfig(b *testing.B) {
	x := converge(b, 20)
	global := dogutest.Supplied()[0].(*corev1.ConfigMap)
	keys := measure.Times(50_000, func(i int) string { return fmt.Sprintf(`k%d: ""`, i) })
	x.Edit(global, func() { global.Data["config.yaml"] = strings.Repeat("k", 70) + ": {" + strings.Join(keys, ", ") + "}" })
	x.WaitFor(global, func() bool { return strings.Contains(global.Data["config.yaml"], "key_provider") })
	x.Settle()
	_, peak := x.Memory()
	b.ReportMetric(peak, "peak-MiB")
}
