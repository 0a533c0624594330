package e2e

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// killScript finds the processes of the containers with the given IDs by their cgroups.
const killScript = `pids=$(for id; do grep -ls "$id" /proc/[0-9]*/cgroup; done | cut -d/ -f3); [ -n "$pids" ] && kill -9 $pids`

// PrepareKill returns a function that ends a pod as a power cut would, and deletes it. Deleting alone would let
// it shut down in order, so a pod on its node sends SIGKILL to its containers' processes.
func (u *User) PrepareKill(victim *corev1.Pod) (kill func()) {
	u.T.Helper()
	helper := &User{User: u.NewUser(u.T, "kill-"+rand.String(8)), test: u.test}
	helper.Enforce("privileged")
	helper.OnExit(func(u *User) { u.Delete(u.namespace()) })
	killer := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "killer"}, Spec: corev1.PodSpec{
		NodeName: victim.Spec.NodeName, HostPID: true, TerminationGracePeriodSeconds: new(int64(1)),
		Containers: []corev1.Container{{Name: "killer", Image: Image("busybox"), SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(0))}}},
	}}
	helper.Eventually(func() error { return helper.TryCreate(killer) })
	helper.WaitFor(killer, func() bool { return IsReady(killer) })
	return func() {
		u.T.Helper()
		u.Get(victim)
		command := []string{"sh", "-c", killScript, "sh"}
		for _, container := range victim.Status.ContainerStatuses {
			_, id, _ := strings.Cut(container.ContainerID, "://")
			command = append(command, id)
		}
		_, err := helper.Exec(killer.Name, "killer", command...)
		u.Must(err)
		u.Must(u.Client.Delete(u.T.Context(), victim, client.GracePeriodSeconds(1)))
	}
}
