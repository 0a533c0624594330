package apply_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
	"github.com/quintet-ops/quintet/test/harness/toytest"
)

var suite = toytest.NewSuite()

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

type fixture struct {
	*operatortest.User
	operatortest.Traffic
	*apply.Applier

	env   operator.Env
	owner *toytest.Widget
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{User: suite.User(t), owner: toytest.New("red")}
	f.Create(f.owner)
	options := client.Options{Scheme: f.Client.Scheme(), Cache: &client.CacheOptions{Reader: f.Client}}
	cached, err := client.New(f.Record(f.Config), options)
	require.NoError(t, err)
	options.Cache = nil
	live, err := client.New(f.Record(f.Config), options)
	require.NoError(t, err)
	f.env = operator.Env{Client: cached, Live: live}
	f.restart()
	return f
}

func (f *fixture) restart() { f.Applier = apply.New(f.env, "toy", "legacy") }

func (f *fixture) child(pairs ...string) *corev1.ConfigMap {
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: "child"}, Data: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		child.Data[pairs[i]] = pairs[i+1]
	}
	return child
}

func (f *fixture) expect(want apply.Action, child client.Object, options ...apply.Option) {
	f.T.Helper()
	got, err := f.Apply(f.T.Context(), f.owner, child, options...)
	require.NoError(f.T, err)
	require.Equal(f.T, want, got)
}

func TestAnUnchangedChildCostsNoRequestAndAfterARestartNoWrite(t *testing.T) {
	f := newFixture(t)
	service := func() *corev1.Service {
		return &corev1.Service{ObjectMeta: f.child().ObjectMeta, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	}
	f.expect(apply.Created, service())
	f.Reset()
	filled := service()
	f.expect(apply.Unchanged, filled)
	assert.Empty(t, f.Requests())
	assert.NotEmpty(t, filled.Spec.ClusterIP)

	f.restart()
	f.expect(apply.Unchanged, service())
	assert.Empty(t, f.Writes())
}

func TestAChildThatWasAssumedAbsentIsCreatedButNeverOverwritten(t *testing.T) {
	f := newFixture(t)
	f.expect(apply.Created, f.child("a", "first"), apply.AssumeAbsent())

	f.restart()
	_, err := f.Apply(t.Context(), f.owner, f.child("a", "second"), apply.AssumeAbsent())
	require.True(t, lifecycle.IsInterrupted(err), err)
	f.expect(apply.Unchanged, f.child("a", "first"))
}

func TestDriftIsRepairedAndOthersFieldsStay(t *testing.T) {
	f := newFixture(t)
	stored := f.child("a", "1", "b", "2")
	f.expect(apply.Created, stored)
	f.expect(apply.Updated, f.child("a", "1"))

	f.Edit(stored, func() { stored.Annotations = map[string]string{"theirs": "kept"} })
	f.expect(apply.Unchanged, f.child("a", "1"))
	f.Edit(stored, func() { stored.Data["a"] = "edited" })
	f.expect(apply.Repaired, f.child("a", "1"))
	f.Get(stored)
	assert.Equal(t, map[string]string{"a": "1"}, stored.Data)
	assert.Equal(t, "kept", stored.Annotations["theirs"])

	f.User.Delete(stored)
	f.expect(apply.Repaired, f.child("a", "1"))
}

func TestContentFromAnOldVersionUndoesNoEditOrDeletion(t *testing.T) {
	f := newFixture(t)
	requireStale := func(version string) {
		t.Helper()
		_, err := f.Apply(t.Context(), f.owner, f.child("a", "generated"), apply.BasedOn(version))
		require.ErrorIs(t, err, lifecycle.ErrStale)
	}
	stored := f.child("a", "generated")
	f.expect(apply.Created, stored, apply.BasedOn(""))
	read := stored.ResourceVersion

	f.Edit(stored, func() { stored.Data["a"] = "edited" })
	requireStale(read)
	requireStale("")
	f.Get(stored)
	assert.Equal(t, "edited", stored.Data["a"])
	f.expect(apply.Updated, f.child("a", "edited", "b", "added"), apply.BasedOn(stored.ResourceVersion))

	f.Get(stored)
	f.User.Delete(stored)
	requireStale(stored.ResourceVersion)
	f.WaitGone(stored)
}

func TestSomeoneElsesObjectIsNeitherWrittenNorDeleted(t *testing.T) {
	f := newFixture(t)
	theirs := f.child("a", "theirs")
	f.Create(theirs)
	_, err := f.Apply(t.Context(), f.owner, f.child("a", "ours"))
	require.ErrorAs(t, err, new(*apply.ForeignError))
	require.ErrorContains(t, err, "ConfigMap child: exists and belongs to someone else")

	other := toytest.New("blue")
	other.Name = "other"
	f.Create(other)
	anything := apply.AdoptIf(func(metav1.Object) bool { return true })
	_, err = f.Apply(t.Context(), other, f.child("a", "theirs"), anything)
	require.NoError(t, err)
	_, err = f.Apply(t.Context(), f.owner, f.child("a", "ours"), anything)
	require.ErrorContains(t, err, "belongs to Widget other")

	ref, err := f.RefOf(theirs)
	require.NoError(t, err)
	gone, err := f.Applier.Delete(t.Context(), f.owner, ref, anything)
	require.NoError(t, err)
	assert.True(t, gone)
	f.Get(theirs)
	assert.Equal(t, "theirs", theirs.Data["a"])
}

func TestTakeoverDropsTheLegacyOperatorsFieldsAndKeepsTheObject(t *testing.T) {
	f := newFixture(t)
	legacy := f.child("kept", "1", "retired", "2")
	require.NoError(t, f.Client.Create(t.Context(), legacy, client.FieldOwner("legacy")))
	ours := f.child("kept", "1")
	f.expect(apply.Updated, ours, apply.AdoptIf(func(metav1.Object) bool { return true }))
	assert.Equal(t, legacy.UID, ours.UID)
	assert.Equal(t, map[string]string{"kept": "1"}, ours.Data)
}

func TestAStaleOwnerWritesNothing(t *testing.T) {
	f := newFixture(t)
	current := toytest.New("")
	f.Edit(current, func() { current.Spec.Color = "blue" })
	_, err := f.Apply(t.Context(), f.owner, f.child())
	require.ErrorIs(t, err, lifecycle.ErrStale)

	f.User.Delete(current)
	f.Create(toytest.New("red"))
	_, err = f.Apply(t.Context(), f.owner, f.child())
	require.ErrorIs(t, err, lifecycle.ErrStale)
	assert.Empty(t, f.Writes())
}

func TestPruneKeepsAnEntryUntilItsObjectIsGone(t *testing.T) {
	f := newFixture(t)
	wanted, surplus := f.child(), f.child()
	surplus.Name, surplus.Finalizers = "surplus", []string{"other.example/hold"}
	var inventory []apply.Ref
	for _, child := range []client.Object{wanted, surplus} {
		f.expect(apply.Created, child)
		ref, err := f.RefOf(child)
		require.NoError(t, err)
		inventory = append(inventory, ref)
	}
	lingering, err := f.Prune(t.Context(), f.owner, inventory, inventory[:1])
	require.NoError(t, err)
	assert.Equal(t, inventory[1:], lingering)

	again := f.child()
	again.Name = surplus.Name
	_, err = f.Apply(t.Context(), f.owner, again)
	require.ErrorIs(t, err, apply.ErrTerminating)

	f.Edit(surplus, func() { surplus.Finalizers = nil })
	lingering, err = f.Prune(t.Context(), f.owner, inventory, inventory[:1])
	require.NoError(t, err)
	assert.Empty(t, lingering)
	f.Get(wanted)
}
