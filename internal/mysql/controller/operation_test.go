package controller_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

func newOperation(name string, kind v1alpha1.OperationType) *v1alpha1.Operation {
	return &v1alpha1.Operation{ObjectMeta: named(name), Spec: v1alpha1.OperationSpec{Instance: "db", Type: kind, Mode: v1alpha1.OperationModeImmediate}}
}

func TestAnOperationWaitsForItsInstanceAndItsWindow(t *testing.T) {
	s := newTimedSite(t)
	now, later, instance := newOperation("now", ""), newOperation("later", v1alpha1.OperationTypeRestart), newInstance()
	later.Spec.Mode = ""
	s.Create(now, later)
	s.WaitReason(now, v1alpha1.ReasonPending, "Instance db does not exist")
	s.ready(instance)
	s.WaitReady(now)
	s.WaitReason(later, v1alpha1.ReasonPending, "no maintenance window")
	first := s.pod().UID

	s.Edit(instance, func() {
		instance.Spec.MaintenanceSchedule = v1alpha1.MaintenanceSchedule{Schedule: "@every 1h", Duration: 10}
	})
	s.WaitReason(later, v1alpha1.ReasonPending, "waits for the maintenance window")
	s.restartOperator(80 * time.Minute)
	s.operator.Resync()
	assert.Equal(t, first, s.pod().UID, "a window that has closed is not caught up")

	s.restartOperator(45 * time.Minute)
	s.WaitReady(later)
	second := s.pod().UID
	assert.NotEqual(t, first, second)
	s.WaitFor(instance, func() bool { return instance.Status.MaintenanceMode })
	s.advance(6 * time.Minute)
	s.WaitFor(instance, func() bool {
		return !instance.Status.MaintenanceMode && instance.Status.Schedules.MaintenanceEndTime == nil
	})
	s.advance(50 * time.Minute)
	s.remove(later)
	s.operator.RequireRest()
	assert.Equal(t, second, s.pod().UID, "it restarts once")
}

func TestSlowARestartTakesUpTheNewerAgentAndSucceedsOnlyOnceTheServerIsBack(t *testing.T) {
	s := serving(t, quiet("--agent-image=agent:1"))
	s.operator.Stop()
	s.operator = suite.Start(s.User, quiet("--agent-image="+mysqltest.MissingImage))
	s.operator.RequireRest()
	assert.Equal(t, "agent:1", s.pod().Spec.InitContainers[0].Image)
	first, second := newOperation("first", v1alpha1.OperationTypeRestart), newOperation("second", v1alpha1.OperationTypeRestart)
	s.Create(first)
	s.WaitReason(first, v1alpha1.ReasonFailed, "cannot pull the image")
	instance := newInstance()
	s.WaitReason(instance, v1alpha1.ReasonChangeRolledBack)
	s.WaitFor(instance, func() bool { return meta.IsStatusConditionTrue(instance.Status.Conditions, v1alpha1.ConditionServing) })
	assert.Equal(t, "agent:1", s.pod().Spec.InitContainers[0].Image)
	s.operator.RequireRest()

	s.operator.Stop()
	s.operator = suite.Start(s.User, quiet("--agent-image=agent:2"))
	s.ready(second)
	s.WaitReady(instance)
	assert.Equal(t, "agent:2", s.pod().Spec.InitContainers[0].Image)
	s.operator.RequireRest()
}
