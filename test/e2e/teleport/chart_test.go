//go:build e2e

// Package teleport_test installs the chart beside a stand-in for Teleport.
package teleport_test

import (
	_ "embed"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quintet-ops/quintet/pkg/operatortest"
	teleportv1 "github.com/quintet-ops/quintet/pkg/teleport/api/v1"
	"github.com/quintet-ops/quintet/pkg/teleport/controller"
	"github.com/quintet-ops/quintet/pkg/teleport/teleporttest"
	"github.com/quintet-ops/quintet/test/e2e"
)

//go:embed older-crds.yaml
var olderCRDs string

func release() e2e.Release {
	return e2e.Release{Chart: "teleport-operator", Name: "access", Values: []string{"teleport.image=" + e2e.Image("teleport-stand-in")}}
}

// startTeleport runs the auth server under the chart's default address, and returns the administrator's access.
func startTeleport(u *e2e.User) *teleporttest.Teleport {
	pod := u.StartPod(corev1.Container{
		Name: "teleport-auth", Image: e2e.Image("teleport-stand-in"),
		ReadinessProbe: &corev1.Probe{PeriodSeconds: 1, ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(3025)}}},
	})
	u.Create(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name},
		Spec:       corev1.ServiceSpec{Selector: pod.Labels, Ports: []corev1.ServicePort{{Port: 3025}}},
	})
	return teleporttest.Reach(u.T, u.Forward("pod/"+pod.Name, 3025))
}

func identity(u *e2e.User, teleport *teleporttest.Teleport) *corev1.Secret {
	content, err := os.ReadFile(teleport.Identity("1h"))
	u.Must(err)
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "teleport-operator-identity"}, Data: map[string][]byte{"identity": content}}
}

func TestTheChartRegistersAResource(t *testing.T) {
	u := e2e.NewUser(t, controller.Definition(), "")
	teleport := startTeleport(u)
	bare := release()
	bare.Values = nil
	u.Install(bare)
	u.Run("apply", "--filename", operatortest.Root("examples", "teleport", "team.yaml"))
	team := &teleportv1.TeleportResource{ObjectMeta: metav1.ObjectMeta{Name: "team"}}
	u.WaitReason(team, teleportv1.ReasonUnreachable, "cannot read the identity file")

	u.Create(identity(u, teleport))
	u.Upgrade(release())
	u.WaitReady(team)
	assert.Contains(t, teleport.WaitFor("user/alice", `"roles":["developers"]`), "default/"+u.Namespace+"/TeleportResource/team")

	u.Delete(team)
	u.WaitGone(team)
	require.NoError(t, teleport.Absent("role/developers"))
}

func TestTheChartInstallsOverTeleportPlus(t *testing.T) {
	u := e2e.NewUser(t, controller.Definition(), "")
	teleport := startTeleport(u)
	u.Create(identity(u, teleport))
	teleport.Create("{kind: role, version: v3, metadata: {name: older}, spec: {allow: {logins: [older]}}}")
	u.InstallOverOlder(release(), olderCRDs, `
apiVersion: teleport.gravitational.com/v1
kind: TeleportResource
metadata: {name: older, finalizers: [finalizer.teleport-plus.gravitational.com]}
spec:
  stray: kept by the older CRD
  data: "{kind: role, version: v3, metadata: {name: older}, spec: {allow: {logins: [older]}}}"
---
apiVersion: teleport.gravitational.com/v1
kind: Role
metadata: {name: inert}
spec: {stray: kept by the older CRD}
`, nil)

	older := &teleportv1.TeleportResource{ObjectMeta: metav1.ObjectMeta{Name: "older"}}
	u.WaitReady(older)
	teleport.WaitFor("role/older", "/TeleportResource/older")
	u.WaitReason(&teleportv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "inert"}}, teleportv1.ReasonRolesDisabled)
	require.NoError(t, teleport.Absent("role/inert"))
}
