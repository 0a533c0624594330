package opnitest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/opni/resources"
	"github.com/quintet-ops/quintet/pkg/podspec"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

// Servers plays the StatefulSet controller, the kubelet and the reloader for the NatsCluster Name. Each pod is a
// real NATS server in this process, on a loopback address of its own. Other workloads are left to its Node.
type Servers struct {
	Node
	dir, network string

	mu      sync.Mutex
	running map[string]*natsProcess
	// pending pods do not start, and deaf ones get no new configuration.
	pending, deaf sets.Set[string]
}

type natsProcess struct {
	*server.Server
	config string
}

const natsSet = Name + "-nats"

// PlayServers runs Servers until the test ends.
func PlayServers(u *operatortest.User) *Servers {
	dir, err := os.MkdirTemp("", "quintet-nats-")
	u.Must(err)
	s := &Servers{
		Node: NewNode(u), dir: dir, network: fmt.Sprintf("127.%d.%d.", 1+rand.IntN(126), rand.IntN(256)),
		running: map[string]*natsProcess{}, pending: sets.New[string](), deaf: sets.New[string](),
	}
	s.Skip = func(obj client.Object) bool { return obj.GetName() == natsSet }
	u.T.Cleanup(func() {
		for name := range s.running {
			s.stop(name)
		}
		u.Must(os.RemoveAll(dir))
	})
	u.Play(s, &appsv1.DeploymentList{}, &appsv1.StatefulSetList{})
	return s
}

// IP is the address of the server with that ordinal.
func (s *Servers) IP(ordinal int) string { return fmt.Sprint(s.network, ordinal+1) }

// Server returns nil for one that does not run.
func (s *Servers) Server(ordinal int) *server.Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	return ptr.Deref(s.running[podName(ordinal)], natsProcess{}).Server
}

// Delay keeps these servers, and no others, from starting in their next pod.
func (s *Servers) Delay(ordinals ...int) { s.choose(&s.pending, ordinals) }

// Deafen keeps new configurations from these servers, and no others.
func (s *Servers) Deafen(ordinals ...int) { s.choose(&s.deaf, ordinals) }

func (s *Servers) choose(set *sets.Set[string], ordinals []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*set = sets.New[string]()
	for _, ordinal := range ordinals {
		set.Insert(podName(ordinal))
	}
}

func podName(ordinal int) string { return fmt.Sprint(natsSet, "-", ordinal) }

func (s *Servers) stop(name string) {
	if process := s.running[name]; process != nil {
		process.Shutdown()
		process.WaitForShutdown()
		delete(s.running, name)
	}
}

// Sync implements operatortest.World.
func (s *Servers) Sync(ctx context.Context) (changed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed, err = s.Node.Sync(ctx)
	var set appsv1.StatefulSet
	if getErr := s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: natsSet}, &set); getErr != nil || set.DeletionTimestamp != nil {
		return changed, errors.Join(err, client.IgnoreNotFound(getErr))
	}
	template, _ := json.Marshal(set.Spec.Template) // It came as JSON.
	status := appsv1.StatefulSetStatus{ObservedGeneration: set.Generation, UpdateRevision: resources.Digest(string(template))}
	for i := int(*set.Spec.Replicas); s.running[podName(i)] != nil; i++ {
		s.stop(podName(i))
		err = errors.Join(err, s.Client.Delete(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: podName(i)}}))
	}
	for i := range int(*set.Spec.Replicas) {
		pod, podErr := s.syncPod(ctx, &set, i, status.UpdateRevision)
		err = errors.Join(err, podErr)
		status.Replicas++
		if pod.Labels[appsv1.StatefulSetRevisionLabel] == status.UpdateRevision {
			status.UpdatedReplicas++
		}
		if len(pod.Status.Conditions) > 0 {
			status.ReadyReplicas++
		}
	}
	if !equality.Semantic.DeepEqual(set.Status, status) {
		set.Status, changed = status, true
		err = errors.Join(err, s.Client.Status().Update(ctx, &set))
	}
	return changed, err
}

func (s *Servers) syncPod(ctx context.Context, set *appsv1.StatefulSet, ordinal int, revision string) (*corev1.Pod, error) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: podName(ordinal)}}
	err := s.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
	if apierrors.IsNotFound(err) {
		s.stop(pod.Name)
		pod.Labels, pod.Spec = labels.Merge(set.Spec.Template.Labels, labels.Set{appsv1.StatefulSetRevisionLabel: revision}), *set.Spec.Template.Spec.DeepCopy()
		for _, claim := range set.Spec.VolumeClaimTemplates {
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + pod.Name},
			}})
		}
		err = s.Client.Create(ctx, pod)
	}
	if err != nil || s.running[pod.Name] == nil && s.pending.Has(pod.Name) {
		return pod, err
	}
	err = s.load(ctx, pod, ordinal)
	process := s.running[pod.Name]
	if process == nil {
		return pod, err
	}
	before := pod.Status.DeepCopy()
	pod.Status.PodIP, pod.Status.PodIPs, pod.Status.Conditions = s.IP(ordinal), []corev1.PodIP{{IP: s.IP(ordinal)}}, nil
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: resources.NATSContainer, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	if !resources.ProbesHealth(&pod.Spec) || process.Healthz(nil).Status == "ok" {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	if !equality.Semantic.DeepEqual(*before, pod.Status) {
		err = errors.Join(err, s.Client.Status().Update(ctx, pod))
	}
	return pod, err
}

// load starts the pod's server, or has it reload a configuration that has changed.
func (s *Servers) load(ctx context.Context, pod *corev1.Pod, ordinal int) error {
	var secret corev1.Secret
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: natsSet + "-config"}, &secret); err != nil {
		return err
	}
	process, config := s.running[pod.Name], string(secret.Data[resources.NATSConfigKey])
	if process != nil && (process.config == config || s.deaf.Has(pod.Name)) {
		return nil
	}
	options, err := s.options(pod, ordinal, secret.Data)
	if err != nil {
		return err
	}
	if process != nil {
		process.config = config
		return process.ReloadOptions(options)
	}
	started, err := server.NewServer(options)
	if err != nil {
		return err
	}
	started.Start()
	s.running[pod.Name] = &natsProcess{Server: started, config: config}
	return nil
}

// options has the server's own parser read the configuration, with only addresses and paths replaced.
func (s *Servers) options(pod *corev1.Pod, ordinal int, files map[string][]byte) (*server.Options, error) {
	dir, data := filepath.Join(s.dir, string(pod.UID)), filepath.Join(s.dir, string(pod.UID), "data")
	if resources.HasClaim(pod, resources.NATSVolume) {
		data = filepath.Join(s.dir, pod.Name)
	}
	domain := "." + natsSet + "-headless." + s.Namespace + ".svc"
	pairs := []string{
		"$POD_NAME", pod.Name, "0.0.0.0", s.IP(ordinal), "http: ", "http: " + s.IP(ordinal) + ":", "/opt/nats/conf", dir, "/opt/nats/pid", dir, "/var/data", data,
	}
	for i := range 9 {
		pairs = append(pairs, podName(i)+domain, s.IP(i))
	}
	err := os.MkdirAll(dir, 0o700)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer(pairs...).Replace(string(content))), 0o600))
	}
	if err != nil {
		return nil, err
	}
	command := podspec.Container(&pod.Spec, resources.NATSContainer).Command
	file := strings.NewReplacer("$(POD_NAME)", pod.Name, "/opt/nats/conf", dir).Replace(command[len(command)-1])
	options, err := server.ProcessConfigFile(file)
	if err != nil {
		return nil, err
	}
	options.NoSigs, options.NoLog = true, true
	if options.Cluster.TLSConfig != nil {
		options.Cluster.TLSConfig.ServerName = pod.Name + domain
	}
	return options, nil
}
