package dogu_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v2 "github.com/quintet-ops/quintet/pkg/dogu/api/v2"
	"github.com/quintet-ops/quintet/pkg/dogu/controller"
	"github.com/quintet-ops/quintet/pkg/dogu/dogutest"
	"github.com/quintet-ops/quintet/pkg/operatortest"
)

var suite = &operatortest.Suite{Operator: controller.Definition}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

func start(b *testing.B, dogus ...dogutest.Dogu) (*operatortest.User, *dogutest.Node, *operatortest.Process) {
	plane := suite.ControlPlane(b)
	u := suite.User(b)
	registries := dogutest.StartRegistries()
	b.Cleanup(registries.Close)
	u.Must(registries.Publish(dogus...))
	access, err := plane.InstallRBAC(b.Context(), "dogu-operator", u.Namespace)
	u.Must(err)
	u.Create(dogutest.Supplied()[0])
	node := dogutest.NewNode(u, registries)
	node.Play(u)
	return u, node, u.StartBinary(operatortest.Root("bin", "dogu-operator"), access, "--watch-namespaces="+u.Namespace, "--dogu-registry-endpoint="+registries.URL)
}

// BenchmarkWake times from the end of a producer's rollout to its consumer's Deployment, with the account,
// the exec pod and the manifests between. The floor is the one status write that ends the rollout.
func BenchmarkWake(b *testing.B) {
	producer, consumer := dogutest.Database("1"), dogutest.Wiki("1")
	u, node, _ := start(b, producer, consumer)
	db, wiki := producer.Resource(), consumer.Resource()
	node.Hold(db.Name)
	u.Create(db, wiki)
	u.WaitReason(db, v2.ReasonRollingOut)
	u.WaitReason(wiki, v2.ReasonDependenciesNotMet, "not healthy")

	node.Resume(db.Name)
	begin := time.Now()
	_, err := node.Workloads.Sync(b.Context())
	u.Must(err)
	b.ReportMetric(time.Since(begin).Seconds(), "s-floor")
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: wiki.Name}}
	u.Eventually(func() error { return u.TryGet(deployment) })
	b.ReportMetric(time.Since(begin).Seconds(), "s-to-start")
}

// BenchmarkEcosystem installs 100 independent dogus at once.
func BenchmarkEcosystem(b *testing.B) {
	var dogus []dogutest.Dogu
	for i := range 100 {
		d := dogutest.Database("1")
		d.Name = fmt.Sprint("demo/db", i)
		dogus = append(dogus, d)
	}
	u, _, process := start(b, dogus...)
	begin := time.Now()
	for _, d := range dogus {
		u.Create(d.Resource())
	}
	for _, d := range dogus {
		u.WaitReady(d.Resource())
	}
	b.ReportMetric(time.Since(begin).Seconds(), "s-to-ready")
	_, peak, err := operatortest.Memory(process.PID())
	u.Must(err)
	b.ReportMetric(peak, "MiB-peak")
}
