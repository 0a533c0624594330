package loop

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// mirror also replaces the history that the legacy operator kept as repeated available conditions.
func mirror[T Resource](obj T, outcome lifecycle.Outcome) {
	status := obj.CommonStatus()
	status.Ready, status.Reason, status.Message = string(outcome.Status()), outcome.Reason, outcome.Message
	available := lifecycle.ReadyCondition(obj)
	available.Type = v1alpha1.ConditionAvailable
	seen := false
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c metav1.Condition) bool {
		repeated := seen && c.Type == available.Type
		seen = seen || c.Type == available.Type
		return repeated
	})
	meta.SetStatusCondition(&status.Conditions, available)
}

// InvalidSpec stalls a resource until its spec is corrected.
func InvalidSpec(err error) error { return lifecycle.Stalled(v1alpha1.ReasonInvalidSpec, "%w", err) }
