package controller_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/btptest"
)

func TestSlowAnUpgradePrunesOnlyOursAndADowngradeMustBeAskedFor(t *testing.T) {
	m := installed(t)
	for _, obj := range []client.Object{m.required, m.settings} {
		m.label(obj, resources.ManagedByLabel, resources.ManagedBy)
		m.label(obj, resources.ChartVersionLabel, btptest.OldVersion)
	}
	retired := &rbacv1.Role{ObjectMeta: btptest.Named(btptest.RetiredRole)}
	m.Get(retired)
	m.set("ChartPath", btptest.ChartPath(t, btptest.NewVersion))
	m.wait(v1alpha1.StateReady, v1alpha1.ReasonReconcileSucceeded, btptest.NewVersion)
	m.WaitGone(retired)

	m.set("ChartPath", "./module-chart/chart")
	m.wait(v1alpha1.StateError, v1alpha1.ReasonDowngradeRefused, "v2.0.0 is newer than v1.0.0")
	assert.Equal(t, btptest.NewVersion, m.deployment().Labels[resources.ChartVersionLabel])
	m.set("AllowDowngrade", "true")
	m.wait(v1alpha1.StateReady, v1alpha1.ReasonReconcileSucceeded, btptest.OldVersion)

	m.set("ChartPath", "/nowhere")
	m.wait(v1alpha1.StateError, v1alpha1.ReasonChartPathEmpty, "/nowhere")
	m.Delete(m.resource)
	m.WaitGone(m.resource)
	assert.ElementsMatch(t, []string{"Secret sap-btp-manager", "ConfigMap sap-btp-manager"}, m.objects(), "without a chart, the inventory tells what to remove")
}

func TestSlowADownloadedChartIsCheckedRetriedAndKeptInTheCluster(t *testing.T) {
	m, repository := newModule(t), btptest.NewRepository(t)
	m.Create(m.required, m.resource)
	m.start("--chart-path=")
	m.wait(v1alpha1.StateError, v1alpha1.ReasonChartPathEmpty, "set ChartPath or ChartRepository")

	repository.Down.Store(true)
	repository.Corrupt.Store(true)
	flags := []string{"--chart-path=", "--chart-repository=" + repository.URL, "--chart-version=" + btptest.OldVersion}
	m.start(flags...)
	m.wait(v1alpha1.StateError, v1alpha1.ReasonPreparingInstallInfoFailed, "503")
	repository.Down.Store(false)
	m.wait(v1alpha1.StateError, v1alpha1.ReasonPreparingInstallInfoFailed, "digest")
	assert.Empty(t, m.objects())
	repository.Corrupt.Store(false)
	m.WaitReady(m.resource)

	downloads := repository.Downloads.Load()
	m.start(flags...)
	service := &corev1.Service{ObjectMeta: btptest.Named(resources.WebhookService)}
	m.Delete(service)
	m.WaitFor(service, func() bool { return true })
	assert.Equal(t, downloads, repository.Downloads.Load(), "a restart needs no repository")

	m.set("ChartDigest", strings.Repeat("0", 64))
	m.wait(v1alpha1.StateError, v1alpha1.ReasonPreparingInstallInfoFailed, "ChartDigest")
	m.Edit(m.settings, func() { m.settings.Data = map[string]string{"ChartVersion": "2.0.0"} })
	m.wait(v1alpha1.StateReady, v1alpha1.ReasonReconcileSucceeded, btptest.NewVersion)

	repository.Down.Store(true)
	m.Delete(m.resource)
	m.requireUninstalled()
}

// asIfByBtpManager stops the operator, and makes the module one that btp-manager wrote with whole objects: with
// no inventory, a proxy container and its role.
func (m *module) asIfByBtpManager() {
	m.operator.Stop()
	m.Delete(&corev1.ConfigMap{ObjectMeta: btptest.Named("sap-btp-operator-inventory")})
	legacy := client.WithFieldOwner(m.Client, "manager")
	objects, err := btptest.ModuleObjects(m.T.Context(), m.Client)
	m.Must(err)
	for _, obj := range objects {
		if obj.GetKind() == resources.KindCRD {
			continue
		}
		m.Delete(&obj)
		obj.SetManagedFields(nil)
		obj.SetResourceVersion("")
		obj.SetUID("")
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIPs")
		m.Must(legacy.Create(m.T.Context(), &obj))
	}
	deployment := m.deployment()
	proxied := deployment.DeepCopy()
	proxied.Spec.Template.Spec.Containers = append(proxied.Spec.Template.Spec.Containers, corev1.Container{Name: "kube-rbac-proxy", Image: "proxy"})
	m.Must(legacy.Patch(m.T.Context(), proxied, client.MergeFrom(deployment)))
	m.Must(legacy.Create(m.T.Context(), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "sap-btp-operator-proxy-role", Labels: deployment.Labels}}))
	m.markReady(m.resource)
}

func TestTakesOverFromBtpManagerKeepingObjectsAndCertificates(t *testing.T) {
	m := newModule(t)
	m.resource = resourceIn(suite.User(t).Namespace, "anywhere")
	m.Create(m.required, m.resource)
	m.start("--primary=oldest-anywhere")
	m.WaitReady(m.resource)
	m.asIfByBtpManager()
	deployment, ca, leaf := m.deployment(), m.secret(resources.CASecret), m.secret(resources.LeafSecret)

	m.clock.SetTime(m.clock.Now().Add(time.Hour))
	m.start()
	m.WaitReady(m.resource)
	m.WaitGone(&rbacv1.ClusterRole{ObjectMeta: btptest.Named("sap-btp-operator-proxy-role")})
	assert.Equal(t, deployment.UID, m.deployment().UID)
	assert.Len(t, m.deployment().Spec.Template.Spec.Containers, 1)
	for _, before := range []*corev1.Secret{ca, leaf} {
		assert.Equal(t, before.UID, m.secret(before.Name).UID)
		assert.Equal(t, before.Data, m.secret(before.Name).Data)
	}
	m.operator.RequireRest()
}

func TestFinishesADeletionThatBtpManagerBegan(t *testing.T) {
	m := installed(t, "--chart-path="+btptest.ChartPath(t, btptest.NewVersion))
	m.asIfByBtpManager()
	m.Delete(m.required, m.resource)
	m.start("--chart-path=")
	m.requireUninstalled()
}
