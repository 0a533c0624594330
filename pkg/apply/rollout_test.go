package apply_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/pkg/apply"
)

func TestARolloutIsDoneOnlyWhenTheNewTemplateAloneIsReady(t *testing.T) {
	for message, status := range map[string]appsv1.DeploymentStatus{
		"Deployment d has not started its rollout yet": {ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
		"Deployment d has 0 of 1 replicas updated":     {ObservedGeneration: 2},
		"Deployment d has 1 old replicas left":         {ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1},
		"Deployment d has 0 of 1 replicas ready":       {ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1},
		"Deployment d is rolled out":                   {ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
		"Deployment d: exceeded quota": {ObservedGeneration: 2, Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentReplicaFailure, Status: "True", Message: "exceeded quota"},
		}},
	} {
		got := apply.DeploymentRollout(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "d", Generation: 2}, Status: status})
		assert.Equal(t, apply.Rollout{Done: message == "Deployment d is rolled out", Message: message}, got)
	}
	assert.False(t, apply.StatefulSetRollout(&appsv1.StatefulSet{}).Done, "0 of 0 ready")
}
