package lifecycle_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

func TestASubjectWakesOnlyThoseWhoseLastPassReadIt(t *testing.T) {
	var interests lifecycle.Interests[string]
	a, b := client.ObjectKey{Name: "a"}, client.ObjectKey{Name: "b"}
	interests.Forget(a)
	interests.Note(a, "shared")
	interests.Note(a, "own")
	interests.Note(b, "shared")
	assert.ElementsMatch(t, []reconcile.Request{{NamespacedName: a}, {NamespacedName: b}}, interests.Requests("shared"))
	assert.Equal(t, []reconcile.Request{{NamespacedName: a}}, interests.Requests("own", "unread"))

	interests.Forget(a)
	assert.Equal(t, []reconcile.Request{{NamespacedName: b}}, interests.Requests("shared", "own"))
	assert.Equal(t, []client.ObjectKey{b}, interests.Readers())
}
