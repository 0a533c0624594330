package controller_test

import (
	"flag"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quintet-ops/quintet/internal/btp/controller"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/btptest"
)

func resourceIn(namespace, name string, finalizers ...string) *v1alpha1.BtpOperator {
	return &v1alpha1.BtpOperator{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Finalizers: finalizers}}
}

// markReady writes the status that btp-manager gives its primary.
func (m *module) markReady(resource *v1alpha1.BtpOperator) {
	m.EditStatus(resource, func() {
		resource.Status = v1alpha1.BtpOperatorStatus{State: v1alpha1.StateReady}
		meta.SetStatusCondition(&resource.Status.Conditions, metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonReconcileSucceeded})
	})
}

func TestSlowTheOldestInTheNamespaceDrivesTheModuleUntilItIsGone(t *testing.T) {
	m := newModule(t)
	// Neither age nor a forged finalizer and status make a resource of another namespace primary.
	outsider := resourceIn(suite.User(t).Namespace, "outsider", v1alpha1.Finalizer)
	m.Create(m.required, outsider, m.resource)
	m.markReady(outsider)
	m.start()
	m.WaitReady(m.resource)
	m.WaitReason(outsider, v1alpha1.ReasonWrongNamespaceOrName, m.Namespace)
	assert.Empty(t, outsider.Finalizers)
	assert.Equal(t, v1alpha1.StateWarning, outsider.Status.State)

	next, stray := resourceIn("", "a-first-by-name"), resourceIn("", "stray", v1alpha1.Finalizer)
	m.operator.Stop()
	m.Create(next, stray)
	m.Delete(stray)
	before := m.deployment()
	m.start()
	m.WaitReason(next, v1alpha1.ReasonOlderCRExists, m.Namespace+"/btpoperator")
	m.WaitGone(stray)
	assert.Equal(t, before.ResourceVersion, m.deployment().ResourceVersion)

	instance := btptest.Instance(m.Namespace, "blocker")
	btptest.Add(m.User, instance)
	m.Delete(m.resource)
	m.wait(v1alpha1.StateWarning, v1alpha1.ReasonNotCleaned)
	m.operator.Resync()
	m.WaitReason(next, v1alpha1.ReasonOlderCRExists)

	m.operand.Hold(before.Name)
	m.Delete(instance)
	m.WaitGone(m.resource)
	m.WaitReason(next, v1alpha1.ReasonProcessing)
	assert.NotEqual(t, before.UID, m.deployment().UID, "it installs afresh")
}

func TestResourcesOfOneSecondAreRankedByName(t *testing.T) {
	m := newModule(t)
	first, second := resourceIn("", "a"), resourceIn("", "b")
	for m.Create(second, first); !first.CreationTimestamp.Equal(&second.CreationTimestamp); m.Create(second, first) {
		m.Delete(first, second)
		first, second = resourceIn("", "a"), resourceIn("", "b")
	}
	m.start()
	m.WaitReason(first, v1alpha1.ReasonMissingSecret)
	m.WaitReason(second, v1alpha1.ReasonOlderCRExists, "/a ")
	m.operator.RequireRest()
}

func TestAResourceThatRunsTheModuleStaysPrimaryUnderAnyRule(t *testing.T) {
	m := newModule(t)
	m.resource = resourceIn(suite.User(t).Namespace, "elsewhere")
	m.resource.Spec.Values = &runtime.RawExtension{Raw: []byte(`{"manager": {"image": {"tag": "mine"}}}`)}
	m.Create(m.required, m.resource)
	m.start("--primary=oldest-anywhere")
	m.wait(v1alpha1.StateReady, v1alpha1.ReasonReconcileSucceeded, "spec.values is ignored")
	assert.NotContains(t, m.deployment().Spec.Template.Spec.Containers[0].Image, "mine")

	right, wrong := btptest.Resource(), resourceIn("", "wrong-name")
	m.start("--primary=fixed")
	m.Create(wrong, right)
	m.WaitReason(wrong, v1alpha1.ReasonWrongNamespaceOrName, m.Namespace+"/btpoperator")
	m.WaitReason(right, v1alpha1.ReasonOlderCRExists, "/elsewhere")
	m.WaitReady(m.resource)

	before := m.deployment()
	m.Edit(m.resource, func() { m.resource.Spec.DeletionPolicy = v1alpha1.DeletionPolicyOrphan })
	m.Delete(m.resource)
	m.WaitGone(m.resource)
	m.WaitReady(right)
	assert.Equal(t, before.ResourceVersion, m.deployment().ResourceVersion, "an orphaned module is adopted as it is")
}

func TestATerminatingResourceWithoutOurFinalizerIsLeftAlone(t *testing.T) {
	m := newModule(t)
	leaving := resourceIn("", "a-leaving", "example.com/other")
	m.Create(m.required, leaving, m.resource)
	m.Delete(leaving)
	m.start()
	m.WaitReady(m.resource)
	m.Get(leaving)
	assert.Equal(t, []string{"example.com/other"}, leaving.Finalizers)
}

func TestBadFlagsAreRefused(t *testing.T) {
	for argument, want := range map[string]string{
		"--watch-namespaces=a": "must see the whole cluster", "--primary=newest": "oldest-anywhere", "--ready-timeout=5": "positive duration",
	} {
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		_, err := controller.Definition().Parse(flags, []string{argument})
		require.ErrorContains(t, err, want)
	}
}
