package faults

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/test/harness/operatortest"
	"github.com/quintet-ops/quintet/test/harness/toytest"
)

var (
	suite   = toytest.NewSuite()
	patient = Harness{Suite: &suite.Suite}
	// hasty is for runs that are expected to differ.
	hasty = Harness{Suite: &suite.Suite, Patience: 200 * time.Millisecond}
)

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

func life(planted bug) Scenario {
	return Scenario{Name: "life", Play: func(r *Run) {
		serveToy(r, planted)
		w := toytest.New("red")
		r.Step("create", func() { r.Create(w) })
		r.Step("strip", func() { r.Edit(w, func() { w.Spec.Color = "" }) })
		r.Step("repaint", func() { r.Edit(w, func() { w.Spec.Color = "blue" }) })
		r.Step("lose the Secret", func() { r.Delete(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: w.Name}}) })
		r.Step("delete", func() { r.Delete(w) })
		r.Barrier()
		r.Step("recreate", func() { r.Create(toytest.New("green")) })
	}}
}

func walks(planted bug) Transitions[*toytest.Widget] {
	type edits = []func(*toytest.Widget)
	return Transitions[*toytest.Widget]{
		Base:  func() *toytest.Widget { return toytest.New("red") },
		Setup: func(r *Run) { serveToy(r, planted) },
		Fields: []Field[*toytest.Widget]{
			{Path: "color", Effect: `^shop.color`, Values: edits{func(w *toytest.Widget) { w.Spec.Color = "blue" }}},
			{Path: "finish", Effect: `^shop.gloss`, Values: edits{
				func(w *toytest.Widget) { w.Spec.Finish.Gloss = "high" },
				func(w *toytest.Widget) { w.Spec.Finish.Gloss = "low" },
			}},
		},
		Exempt: map[string]string{"finish.grain": "the toy does not read it", "weight": "nor this"},
		Bad:    map[string]func(*toytest.Widget){"bad-color": func(w *toytest.Widget) { w.Spec.Color = "bad" }},
	}
}

func TestFaultsLeaveASoundControllerUnharmed(t *testing.T) {
	patient.Test(t, life(noBug))
	walks(noBug).Test(t, patient)
}

func TestPlantedBugsAreCaught(t *testing.T) {
	operatortest.Exclusive(t)
	operatortest.SkipIfShort(t)
	trialNamed := func(t *testing.T, h Harness, planted bug, name string) trial {
		underManager, trials, err := h.trials(t.Context(), life(planted))
		require.NoError(t, err, "the bug must not show undisturbed")
		trials = slices.Concat(trials, walks(planted).trials(t.Context(), h), []trial{underManager})
		i := slices.IndexFunc(trials, func(candidate trial) bool { return candidate.name() == name })
		require.NotEqual(t, -1, i, "no such trial")
		return trials[i]
	}
	for _, c := range []struct {
		planted  bug
		trial    string
		mentions []string
	}{
		{chargesTwice, "crash-0.3-lost", []string{`scenario "life"`, "write 3, shop set", `shop.charges: want "$", got "$$"`}},
		{trustsCache, "stale-3-lagging", []string{"change Secret/w password: 4 times, but 3 undisturbed"}},
		{paintsOnlyBare, "missed-1", []string{`shop.color: want "blue", got "red"`}},
		{keepsGloss, "transition-finish", []string{`"unset finish"`, `shop.gloss: want nothing, got "low"`}},
		{ignoresGloss, "transition-finish", []string{"no effect on a path that matches ^shop.gloss"}},
		{recordsInAnnotation, "replace", []string{`annotations.painted: want "red", got ""`}},
		{marksByUID, "restore-0-no-owners", []string{`reason: want "Painted", got "Foreign"`}},
		{ownsItsPVC, "restore-0-stale-owners", []string{"create PersistentVolumeClaim/w: 3 times, but 2 undisturbed"}},
		{cleansUpOrphans, "deletion-0-orphan", []string{`shop.color: was "red", is nothing`}},
		{cleansUpOrphans, "deletion-0-crd", []string{`shop.color: was "red", is nothing`}},
		{neverForgives, "rollback-bad-color", []string{`conditions[Ready].reason: want "Painted", got "BadColor"`}},
	} {
		t.Run(c.trial, func(t *testing.T) {
			require.NoError(t, trialNamed(t, patient, noBug, c.trial).run(t.Context()), "the trial must pass without the bug")
			err := trialNamed(t, hasty, c.planted, c.trial).run(t.Context())
			for _, text := range c.mentions {
				require.ErrorContains(t, err, text, "a controller that %s", c.planted)
			}
		})
	}
}

func TestAMissingWatchIsCaught(t *testing.T) {
	operatortest.SkipIfShort(t)
	t.Parallel()
	underManager, _, err := hasty.trials(t.Context(), Scenario{Play: func(r *Run) {
		serveToy(r, watchesNoChildren)
		w := toytest.New("red")
		r.Given(func() {
			r.Create(w)
			if r.manager != nil {
				// The manager may take longer to start than this harness waits.
				r.WaitReady(w)
				r.manager.Resync()
			}
		})
		r.Step("lose the Secret", func() { r.Delete(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: w.Name}}) })
	}})
	require.NoError(t, err)
	err = underManager.run(t.Context())
	require.ErrorContains(t, err, `after step "lose the Secret"`)
	require.ErrorContains(t, err, `Secret/w.kind: want "Secret", got nothing`)
}

func TestAWriteAtRestIsCaught(t *testing.T) {
	operatortest.SkipIfShort(t)
	t.Parallel()
	_, _, err := hasty.trials(t.Context(), life(writesOnEveryStart))
	require.ErrorContains(t, err, "a restarted operator wrote at rest: shop set")
}

func TestInvariantsAreCheckedBetweenWrites(t *testing.T) {
	operatortest.SkipIfShort(t)
	t.Parallel()
	_, _, err := hasty.trials(t.Context(), Scenario{Play: func(r *Run) {
		outside := serveToy(r, noBug)
		r.Invariant(func(Write) error {
			if outside.get("color") == "" {
				return errors.New("bare")
			}
			return nil
		})
		r.Step("create", func() { r.Create(toytest.New("red")) })
	}})
	require.ErrorContains(t, err, "invariant broken after PATCH")
}

func TestEverySpecFieldNeedsACase(t *testing.T) {
	t.Parallel()
	c := suite.ControlPlane(t).Client
	transitions := walks(noBug)
	require.NoError(t, transitions.coverage(t.Context(), c))

	transitions.Exempt = map[string]string{"height": "removed long ago"}
	transitions.Fields[0].Values, transitions.Fields[1].Effect = nil, ""
	err := transitions.coverage(t.Context(), c)
	require.ErrorContains(t, err, "spec.finish.grain has neither a transition case nor an exemption")
	require.ErrorContains(t, err, "the case of spec.color changes nothing")
	require.ErrorContains(t, err, "the exemption of spec.height names no field")
	require.ErrorContains(t, err, "the case of spec.finish states no effect")
}

func TestARequirementCatchesWhatIsWrongEveryTime(t *testing.T) {
	operatortest.SkipIfShort(t)
	t.Parallel()
	_, _, err := hasty.trials(t.Context(), Scenario{Play: func(r *Run) {
		outside, w := serveToy(r, ignoresGloss), toytest.New("red")
		w.Spec.Finish.Gloss = "high"
		r.Require(func() error {
			if outside.get("gloss") != "high" {
				return errors.New("the shop lacks the gloss")
			}
			return nil
		})
		r.Step("create", func() { r.Create(w) })
	}})
	require.ErrorContains(t, err, "the shop lacks the gloss")
}

func TestAdmissionChangesPodsAndRefusesThoseWithoutLimits(t *testing.T) {
	operatortest.SkipIfShort(t)
	t.Parallel()
	_, err := patient.play(t.Context(), func(r *Run) {
		serveToy(r, noBug)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app:1"}}}}
		require.ErrorContains(r.T, r.TryCreate(pod), "must specify limits.cpu and limits.memory for: main")
		pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("1Gi")}
		r.Step("create", func() { r.Create(pod) })
		require.Equal(r.T, []string{"mesh-proxy", "mirror.example/app:1"}, []string{pod.Spec.Containers[0].Name, pod.Spec.Containers[1].Image})
	}, point{perturbation: Admission}, nil)
	require.NoError(t, err)
}
