package controller_test

import (
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

func TestSlowAdditionsReachTheServerAndMistakesInThemLeaveItRunning(t *testing.T) {
	s, instance := newSite(t, quiet(), nil), newInstance()
	s.ready(instance)
	first := s.pod().UID
	s.Edit(instance, func() { instance.Spec.Sidecars = []corev1.Container{{Name: "agent", Image: mysqltest.MissingImage}} })
	s.WaitReason(instance, v1alpha1.ReasonInvalidSpec, "spec.sidecars[0].name")
	s.Edit(instance, func() {
		instance.Spec.Sidecars[0].Name, instance.Spec.Env = "shipper", []corev1.EnvVar{{Name: "TZ", Value: "ABC-3"}}
		instance.Spec.Volumes = []corev1.Volume{
			emptyDir("files"),
			{Name: "keys", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "keys"}}},
		}
		instance.Spec.VolumeMounts, instance.Spec.Config["secure_file_priv"] = []corev1.VolumeMount{{Name: "files", MountPath: "/files"}}, option(`"/files"`)
	})
	s.WaitReason(instance, v1alpha1.ReasonChangeRefused, "Secret keys of spec.volumes does not exist")
	assert.Equal(t, first, s.pod().UID)

	s.Create(newPasswordSecret("keys", "any"))
	s.operator.Resync()
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "its sidecar shipper fails: cannot pull")
	assert.Equal(t, []string{"ABC\t1"}, s.admin("SELECT @@system_time_zone, @@secure_file_priv LIKE '%/files/'"))
}

func TestAChangeWhoseVolumeCannotBeMountedIsRolledBack(t *testing.T) {
	s, instance := newTimedSite(t), newInstance()
	s.Create(newPasswordSecret("keys", "any"))
	s.ready(instance)
	s.Edit(instance, func() {
		source := &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "keys"}, Items: []corev1.KeyToPath{{Key: "typo", Path: "key"}}}
		instance.Spec.Volumes = []corev1.Volume{{Name: "keys", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{Secret: source}}}}}}
	})
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetWaitingForReady, "does not accept connections")
	s.advance(-s.clock.Since(time.Now().Add(6 * time.Minute)))
	s.WaitReason(instance, v1alpha1.ReasonChangeRolledBack, "has not got its volumes")
	s.ready(newDatabase("shop"))
}

func TestSlowAStoppedInstanceKeepsItsDataAndPutsOffItsBackupsAndChanges(t *testing.T) {
	s, instance := newTimedSiteWith(t, nil), hourly(0)
	instance.Spec.Database = "shop"
	s.ready(instance, newStore(s3.Folder(t)))
	s.admin("CREATE TABLE shop.t AS SELECT 'kept' AS c")
	s.Edit(instance, func() { instance.Spec.Stopped, instance.Spec.Image = true, mysqltest.MissingImage })
	s.WaitReason(instance, v1alpha1.ReasonStopped)
	s.node.Hold(func() { assert.False(t, s.server().Runs()) })
	user := newUser("app")
	s.Create(user)
	s.WaitReason(user, v1alpha1.ReasonInstanceNotReady)
	s.advance(3 * time.Hour)
	s.operator.RequireRest()
	s.settled()

	s.Edit(instance, func() { instance.Spec.Stopped = false })
	s.WaitReason(instance, v1alpha1.ReasonChangeRefused, "cannot pull")
	s.WaitReady(user)
	s.settled(good)
	assert.Equal(t, []string{"kept"}, s.admin("SELECT c FROM shop.t"))
}

func TestTheUsersCertificateIsShownAndRenewedWithoutARestart(t *testing.T) {
	s, user := serving(t, quiet()), newUser("app")
	user.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: "app"}
	s.ready(user)
	instance, host, process := newInstance(), string(s.secret("app")["host"]), s.server().PID("mysql")
	shows := func(authority []byte, host string) func() error {
		return func() error {
			_, err := s.server().As(t.Context(), mysqltest.Login{User: "app", Password: "first"}.Verifying(authority, host))
			return err
		}
	}
	s.Edit(instance, func() { instance.Spec.TLS = &v1alpha1.TLS{SecretName: "issued"} })
	s.WaitReason(instance, v1alpha1.ReasonCertificateRefused, "Secret issued of spec.tls does not exist")
	issued := &corev1.Secret{ObjectMeta: named("issued"), Type: corev1.SecretTypeTLS, Data: mysqltest.IssueCertificate(t, "db.example.org")}
	s.Create(issued)
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "its certificate does not name "+host)
	first := maps.Clone(issued.Data)
	s.Eventually(shows(first["ca.crt"], "db.example.org"))

	renewed := mysqltest.IssueCertificate(t, host)
	s.Edit(issued, func() { issued.Data["tls.crt"] = renewed["tls.crt"] })
	s.WaitReason(instance, v1alpha1.ReasonCertificateRefused, "does not match")
	assert.Equal(t, first["tls.crt"], s.secret("db-mysql-tls")["server.crt"])
	s.Edit(issued, func() { issued.Data = renewed })
	s.Eventually(shows(renewed["ca.crt"], host))
	s.Eventually(func() error { return s.verified(s.secret("app")) })

	// A new operator makes a new handshake with the agent.
	s.operator.Stop()
	s.operator = suite.Start(s.User, quiet())
	s.ready(newDatabase("shop"))
	s.operator.RequireRest()

	s.Edit(instance, func() { instance.Spec.TLS = nil })
	s.Eventually(shows(s.secret("db-mysql-tls")["ca.crt"], host))
	require.Equal(t, process, s.server().PID("mysql"))
}

func TestTheExtraServiceHasItsPortOnTheNodes(t *testing.T) {
	s, instance := newSite(t, quiet(), warm), newInstance()
	// The API server picks from this part of the range last.
	instance.Spec.Service = &v1alpha1.Service{NodePort: 30000 + rand.Int32N(80)}
	require.ErrorContains(t, s.TryCreate(instance), "need the type NodePort or LoadBalancer")
	instance.Spec.Service.Type = corev1.ServiceTypeNodePort
	s.ready(instance)
	service := &corev1.Service{ObjectMeta: named("db-external")}
	s.Get(service)
	assert.Equal(t, instance.Spec.Service.NodePort, service.Spec.Ports[0].NodePort)
	assert.Subset(t, s.pod().Labels, service.Spec.Selector)
	s.operator.RequireRest()
	s.Edit(instance, func() { instance.Spec.Service = nil })
	s.WaitGone(service)
}
