package dogu_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/manifests"
	"github.com/quintet-ops/quintet/internal/dogu/podexec"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/operator"
	"github.com/quintet-ops/quintet/test/bench/measure"
	"github.com/quintet-ops/quintet/test/harness/dogutest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

// BenchmarkBacklog has a floor of the objects that stay. Beside it, pods-s is what a bare client needs for their pods.
func BenchmarkBacklog(b *testing.B) {
	measure.Sizes(b, func(b *testing.B, count int) {
		x, node := prepare(b, independentDogus(count)...)
		// Each sync lists the whole namespace, so it is not done for every change.
		kubelet := &stoppable{World: node}
		x.Play(kubelet)
		elapsed := measure.UntilReady(x.User, &v2.DoguList{}, count, x.Start)
		x.Settle()
		kubelet.stopped.Store(true)
		elsewhere := x.NewUser(b, "")
		floor := x.ReplayFor(elsewhere, &v2.DoguList{}, &appsv1.DeploymentList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{},
			&corev1.SecretList{}, &corev1.PersistentVolumeClaimList{}, &networkingv1.NetworkPolicyList{})
		x.ReportBacklog(count, elapsed, floor)
		b.ReportMetric(runPods(elsewhere, dogutest.NewNode(elsewhere, node.Registries)).Seconds(), "pods-s")
	})
}

// stoppable keeps the lists of a stand-in that has done its work from slowing the floor.
type stoppable struct {
	operatortest.World

	stopped atomic.Bool
}

func (s *stoppable) Sync(ctx context.Context) (changed bool, err error) {
	if s.stopped.Load() {
		return false, nil
	}
	return s.World.Sync(ctx)
}

// runPods times a node that rolls out the user's Deployments, and one command in an exec pod for each.
func runPods(u *operatortest.User, node *dogutest.Node) time.Duration {
	var deployments appsv1.DeploymentList
	u.Must(u.Client.List(u.T.Context(), &deployments, client.InNamespace(u.Namespace)))
	var pods []*corev1.Pod
	for _, d := range deployments.Items {
		pods = append(pods, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: resources.ExecPodName(d.Name), Labels: map[string]string{resources.ExecPodLabel: d.Name}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: d.Name, Image: d.Spec.Template.Spec.Containers[0].Image}}},
		})
	}
	exec, err := podexec.New(operator.Env{Config: u.Config, Outside: operator.Measure})
	u.Must(err)
	start := time.Now()
	measure.InParallel(u, pods, func(pod *corev1.Pod) error { return u.TryCreate(pod) })
	// One sync starts all pods, and then marks the Deployments and binds the PVCs.
	_, err = node.Sync(u.T.Context())
	u.Must(err)
	measure.InParallel(u, pods, func(pod *corev1.Pod) error {
		if _, err := exec.Run(u.T.Context(), pod, pod.Spec.Containers[0].Name, podexec.Command{Args: []string{"/bin/sh", "-c", manifests.ListScript}}); err != nil {
			return err
		}
		return u.Client.Delete(u.T.Context(), pod)
	})
	return time.Since(start)
}
