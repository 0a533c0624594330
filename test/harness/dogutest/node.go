package dogutest

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/resources"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

// Node stands in for the kubelet of one namespace. It gives each Deployment a pod, named <deployment>-pod, and
// answers the execs that the real API server sends it. No container runs: the programs are played in Go.
type Node struct {
	*operatortest.Workloads

	Registries *Registries
	name       string

	mu        sync.Mutex
	templates map[string]string
	starts    map[string]int
	copied    map[string]string
	accounts  map[string]bool
	runs      []string
	scripts   map[string]Script
	databases map[string]string
	// volumes holds a directory for each PVC.
	volumes string
}

// NewNode registers a node for the user's namespace. Sync it as a World, or call Play.
func NewNode(u *operatortest.User, registries *Registries) *Node {
	u.T.Helper()
	n := &Node{
		Workloads: &operatortest.Workloads{Client: u.Client, Namespace: u.Namespace}, Registries: registries, name: u.Namespace,
		templates: map[string]string{}, starts: map[string]int{}, copied: map[string]string{}, accounts: map[string]bool{}, scripts: map[string]Script{},
		databases: map[string]string{}, volumes: u.T.TempDir(),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/exec/{namespace}/{pod}/{container}", n.serveExec)
	kubelet := httptest.NewTLSServer(mux)
	u.T.Cleanup(kubelet.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	u.Create(node)
	return n
}

// Play keeps the node in sync until the test ends.
func (n *Node) Play(u *operatortest.User) {
	u.Play(n, &appsv1.DeploymentList{}, &corev1.PodList{}, &corev1.PersistentVolumeClaimList{})
}

// Starts tells how many pods a Deployment has had.
func (n *Node) Starts(deployment string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.starts[deployment]
}

// Sync implements operatortest.World.
func (n *Node) Sync(ctx context.Context) (changed bool, err error) {
	var deployments appsv1.DeploymentList
	var pods corev1.PodList
	if err := errors.Join(n.Client.List(ctx, &deployments, client.InNamespace(n.Namespace)), n.Client.List(ctx, &pods, client.InNamespace(n.Namespace))); err != nil {
		return false, err
	}
	missing := map[string]*appsv1.Deployment{}
	for _, d := range deployments.Items {
		if ptr.Deref(d.Spec.Replicas, 1) > 0 {
			missing[d.Name+"-pod"] = &d
		}
	}
	for _, pod := range pods.Items {
		d, standalone := missing[pod.Name], pod.Labels[resources.ExecPodLabel] != ""
		switch {
		case pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0:
			delete(missing, pod.Name)
			continue
		case !standalone && (d == nil || n.templates[pod.Name] != templateOf(d)) || pod.DeletionTimestamp != nil:
			err = errors.Join(err, n.Client.Delete(ctx, &pod, client.GracePeriodSeconds(0)))
		case pod.Status.Phase != corev1.PodRunning:
			delete(missing, pod.Name)
			err = errors.Join(err, n.run(ctx, &pod))
		default:
			delete(missing, pod.Name)
			continue
		}
		changed = true
	}
	for name, d := range missing {
		changed, err = true, errors.Join(err, n.start(ctx, name, d))
	}
	marked, markErr := n.Workloads.Sync(ctx)
	markErr = errors.Join(markErr, n.dropAccountsWithoutVolume(ctx))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) {
		err = nil
	}
	return changed || marked, errors.Join(err, markErr)
}

func templateOf(d *appsv1.Deployment) string {
	encoded, _ := json.Marshal(d.Spec.Template) // API types always encode.
	return string(d.UID) + string(encoded)
}

func (n *Node) start(ctx context.Context, name string, d *appsv1.Deployment) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: name, Labels: d.Spec.Template.Labels}, Spec: d.Spec.Template.Spec}
	pod.Spec.NodeName = n.name
	if err := n.Client.Create(ctx, pod); err != nil {
		return err
	}
	n.mu.Lock()
	n.templates[name] = templateOf(d)
	n.starts[d.Name]++
	n.mu.Unlock()
	return n.run(ctx, pod)
}

func (n *Node) run(ctx context.Context, pod *corev1.Pod) error {
	if pod.Spec.NodeName == "" {
		binding := &corev1.Binding{Target: corev1.ObjectReference{Name: n.name}}
		if err := errors.Join(n.Client.SubResource("binding").Create(ctx, pod, binding), n.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)); err != nil {
			return err
		}
	}
	pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, new(metav1.Now())
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		})
	}
	return n.Client.Status().Update(ctx, pod)
}
