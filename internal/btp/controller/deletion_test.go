package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/btptest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

func (m *module) force() { m.label(m.resource, v1alpha1.ForceDeleteLabel, "true") }

func (m *module) waitTerminating(obj *unstructured.Unstructured) {
	m.T.Helper()
	m.WaitFor(obj, func() bool { return obj.GetDeletionTimestamp() != nil })
}

func (m *module) orphans() string {
	list := &corev1.ConfigMap{ObjectMeta: btptest.Named("sap-btp-operator-orphans")}
	if m.TryGet(list) != nil {
		return ""
	}
	return list.Data["orphans.csv"]
}

func (m *module) requestsTo(part string) []operatortest.Request {
	return slices.DeleteFunc(m.operator.Requests(), func(r operatortest.Request) bool { return !strings.Contains(r.Name, part) })
}

func TestSlowDeletionIsBlockedUntilTheLastInstanceGoesAlsoAfterARestartAndAReinstall(t *testing.T) {
	m := installed(t)
	team := suite.User(t)
	instance := btptest.Instance(team.Namespace, "database")
	binding := btptest.Binding(instance, "app")
	btptest.Add(team, instance, binding)
	m.label(m.resource, v1alpha1.ForceDeleteLabel, "True")
	m.Delete(m.resource)
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned, "1 instance(s) and 1 binding(s)")
	assert.Equal(t, &v1alpha1.Blockers{ServiceInstances: 1, ServiceBindings: 1, First: []string{
		"ServiceInstance " + team.Namespace + "/database", "ServiceBinding " + team.Namespace + "/app",
	}}, m.resource.Status.Blockers)
	m.waitMetric(1, "quintet_btp_deletion_blockers", "ServiceBinding")

	deployment := m.deployment()
	m.Delete(deployment)
	m.WaitFor(deployment, func() bool { return true })
	m.start()
	m.Delete(binding)
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned, "1 instance(s) and 0 binding(s)")
	m.operator.RequireRest()
	m.Delete(instance)
	m.requireUninstalled()
	m.WaitGone(secretIn("", resources.ClusterIDSecret))
	m.Get(m.required)
	m.Get(m.settings)
	m.waitMetric(-1, "quintet_btp_state")
	m.waitMetric(-1, "quintet_btp_certificate_expiry_timestamp_seconds")

	m.resource, instance = btptest.Resource(), btptest.Instance(team.Namespace, "second")
	m.Create(m.resource)
	m.WaitReady(m.resource)
	btptest.Add(team, instance)
	m.Delete(m.required, m.resource)
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned, "/second", "cannot be repaired: Secret")
	m.Delete(instance)
	m.requireUninstalled()
}

func TestSlowManyDeletionsCostNoListEach(t *testing.T) {
	m := installed(t)
	var instances []*unstructured.Unstructured
	for i := range 60 {
		instances = append(instances, btptest.Instance(m.Namespace, fmt.Sprint("instance-", i)))
	}
	btptest.Add(m.User, instances...)
	m.Delete(m.resource)
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned, "60 instance(s)", "...")
	assert.Len(t, m.resource.Status.Blockers.First, 3)
	m.Eventually(func() error {
		m.operator.RequireRest()
		return expect(len(m.requestsTo("services.cloud.sap.com")) == 0, "the watches are not in sync yet")
	})
	for _, instance := range instances[1:] {
		m.Delete(instance)
	}
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned, "for 1 instance(s)")
	assert.Empty(t, m.requestsTo("services.cloud.sap.com"))
}

func TestSlowHardDeleteTakesEachInstanceAfterItsBindingsAndOutlastsRefusals(t *testing.T) {
	m := installed(t)
	team, guarded, empty := suite.User(t), suite.User(t), suite.User(t)
	free, bound, protected := btptest.Instance(team.Namespace, "free"), btptest.Instance(team.Namespace, "bound"), btptest.Instance(guarded.Namespace, "protected")
	quick, slow := btptest.Binding(free, "quick"), btptest.Binding(bound, "slow")
	slow.SetNamespace(m.Namespace)
	slow.SetFinalizers([]string{"example.com/slow"})
	m.Must(unstructured.SetNestedField(slow.Object, team.Namespace, "spec", "serviceInstanceNamespace"))
	btptest.Provision(m.User, free, bound, protected, quick, slow)
	m.enforceWebhooks(protected)

	m.Delete(m.resource)
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned)
	m.force()
	m.WaitGone(quick, free)
	m.wait(v1alpha1.StateDeleting, v1alpha1.ReasonHardDeleting, "2 instance(s) and 1 binding(s)", "1 refused", "/protected")
	m.Get(bound)
	assert.Nil(t, bound.GetDeletionTimestamp(), "its binding in another namespace remains")

	m.WaitFor(slow, func() bool { return len(slow.GetFinalizers()) == 1 })
	m.Edit(slow, func() { slow.SetFinalizers(nil) })
	m.WaitGone(bound)
	m.label(&corev1.Namespace{ObjectMeta: btptest.Named(guarded.Namespace)}, btptest.WebhooksLabel, "false")
	m.Eventually(func() error {
		// Spares the test the backoff that the refusals have built up.
		m.operator.Resync()
		return expect(len(m.operand.Deprovisioned()) == 5, "deprovisioned only %v", m.operand.Deprovisioned())
	})
	m.requireUninstalled()
	assert.Empty(t, m.orphans())
	assert.Empty(t, m.requestsTo(empty.Namespace))
}

func TestSlowHardDeleteStopsWithoutItsLabelAndKeepsItsStartOverARestart(t *testing.T) {
	m := installed(t)
	m.operand.Stuck.Store(true)
	instance := btptest.Instance(m.Namespace, "database")
	binding := btptest.Binding(instance, "app")
	btptest.Provision(m.User, instance, binding)
	m.force()
	m.Delete(m.resource)
	m.waitTerminating(binding)

	m.Edit(m.resource, func() { m.resource.Labels = nil })
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned)
	m.advance(time.Hour)
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned)
	m.Get(instance)
	assert.Nil(t, instance.GetDeletionTimestamp())

	m.force()
	m.wait(v1alpha1.StateDeleting, v1alpha1.ReasonHardDeleting)
	m.advance(19 * time.Minute)
	m.start()
	m.operator.Resync()
	m.wait(v1alpha1.StateDeleting, v1alpha1.ReasonHardDeleting)
	m.clock.SetTime(m.clock.Now().Add(time.Minute))
	m.start()
	m.requireUninstalled()
}

func TestSlowSoftDeleteWorksWithTheOperandDownAndRecordsWhatItOrphans(t *testing.T) {
	m := installed(t)
	m.operand.Stuck.Store(true)
	team := suite.User(t)
	instance := btptest.Instance(team.Namespace, "database")
	own, usurping := btptest.Binding(instance, "app"), btptest.Binding(instance, "usurper")
	own.SetFinalizers([]string{"example.com/other"})
	namesake, foreign, parameters := secretIn("", "app"), btptest.BindingSecret(usurping), secretIn("", "parameters")
	parameters.Labels = map[string]string{"services.cloud.sap.com/watch-secret": "true"}
	parameters.Finalizers = []string{btptest.OperandFinalizer, "example.com/other"}
	team.Create(namesake, foreign, parameters)
	btptest.Provision(team, instance, own, usurping)
	m.enforceWebhooks(instance)
	// This holds the removal halfway.
	held := operandConfig()
	m.Edit(held, func() { held.Finalizers = []string{"example.com/hold"} })

	m.force()
	m.Delete(m.resource)
	m.waitTerminating(own)
	m.advance(20 * time.Minute)
	m.wait(v1alpha1.StateDeleting, v1alpha1.ReasonSoftDeleting, "ConfigMap "+m.Namespace+"/sap-btp-operator-config waits for its finalizers")

	m.Edit(m.resource, func() { m.resource.Labels, m.resource.Spec.DeletionPolicy = nil, v1alpha1.DeletionPolicyOrphan })
	m.start()
	m.operator.RequireRest()
	assert.ElementsMatch(t, []string{"ConfigMap sap-btp-operator-config", "ConfigMap sap-btp-operator-inventory"}, m.objects(), "nothing calls it off or reinstalls")
	m.Edit(held, func() { held.Finalizers = nil })
	m.requireUninstalled()

	m.WaitGone(btptest.BindingSecret(own))
	team.Get(namesake)
	team.Get(foreign)
	team.Get(parameters)
	assert.Equal(t, []string{"example.com/other"}, parameters.Finalizers)
	require.Equal(t, strings.ReplaceAll(`kind,namespace,name,id
ServiceBinding,TEAM,app,id-of-app
ServiceBinding,TEAM,usurper,id-of-usurper
ServiceInstance,TEAM,database,id-of-database
`, "TEAM", team.Namespace), m.orphans())
}

func TestDeletionFinishesWhenTheWholeNamespaceGoes(t *testing.T) {
	m := installed(t)
	m.operand.Stuck.Store(true)
	team := suite.User(t).Namespace
	btptest.Provision(m.User, btptest.Instance(team, "database"))
	m.force()
	m.Delete(&corev1.Namespace{ObjectMeta: btptest.Named(m.Namespace)}, m.resource)
	m.wait(v1alpha1.StateDeleting, v1alpha1.ReasonHardDeleting)
	m.advance(time.Hour)
	m.requireUninstalled()
	list := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "sap-btp-operator-orphans"}}
	m.Get(list)
	assert.Contains(t, list.Data["orphans.csv"], ","+team+",database,id-of-database")
}
