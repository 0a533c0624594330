// Package faults crashes an operator at every write, feeds it stale reads, makes it miss states and walks its
// spec from value to value. Each run must end as the undisturbed one does. See docs/fault-testing.md.
package faults

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

// Harness runs one operator's scenarios. Call it from tests whose names start with TestFaults.
type Harness struct {
	Suite *operatortest.Suite
	// Sample is how many perturbations of a scenario are tried, at one point each. The default is 2.
	Sample int
	// Patience is how long a run may take to agree with its reference. The default is a minute, or half of
	// QUINTET_PATIENCE.
	Patience time.Duration
}

// Scenario is a short list of user actions. Play is called anew for each run and must do the same each time.
type Scenario struct {
	Name string
	Play func(*Run)
}

// Perturbation is a way to disturb a run.
type Perturbation string

// The perturbations. See docs/fault-testing.md.
const (
	Crash      Perturbation = "crash"
	Stale      Perturbation = "stale"
	Missed     Perturbation = "missed"
	Manager    Perturbation = "manager"
	Transition Perturbation = "transition"
	Rollback   Perturbation = "rollback"
	Replace    Perturbation = "replace"
	Restore    Perturbation = "restore"
	Foreground Perturbation = "deletion-foreground"
	// Orphan is a deletion that must destroy nothing: with --cascade=orphan, or of the CRDs.
	Orphan    Perturbation = "deletion"
	Admission Perturbation = "admission"
)

// trial is one perturbed run with its check.
type trial struct {
	perturbation Perturbation
	detail       string
	run          func(context.Context) error
}

func (t trial) name() string {
	return strings.TrimSuffix(string(t.perturbation)+"-"+t.detail, "-")
}

// Test runs each scenario undisturbed. One of them, or each if QUINTET_SCENARIOS is "all", also runs under the
// real manager and at a sample of its fault points. QUINTET_FAULTS seeds these choices, and "all" runs everything.
//
// Pass all of a package's scenarios in one call, from a test that is not parallel: some points delete the CRDs.
func (h Harness) Test(t *testing.T, scenarios ...Scenario) {
	operatortest.Exclusive(t)
	operatortest.SkipIfShort(t)
	every := os.Getenv("QUINTET_SCENARIOS") == "all" || os.Getenv("QUINTET_FAULTS") == "all"
	chosen := seeded(t).IntN(len(scenarios))
	for i, scenario := range scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			if !every && i != chosen {
				_, err := h.play(t.Context(), scenario.Play, point{}, nil)
				require.NoError(t, err)
				return
			}
			underManager, perturbed, err := h.trials(t.Context(), scenario)
			require.NoError(t, err, "the undisturbed run")
			h.runTrials(t, append([]trial{underManager}, h.selection(t, perturbed)...))
		})
	}
}

func (h Harness) trials(ctx context.Context, scenario Scenario) (underManager trial, perturbed []trial, err error) {
	ref, err := h.reference(ctx, scenario.Play)
	if err != nil {
		return trial{}, nil, err
	}
	at := func(p point) trial {
		return trial{p.perturbation, p.detail, func(ctx context.Context) error {
			if _, err := h.play(ctx, scenario.Play, p, ref); err != nil {
				return fmt.Errorf("scenario %q, %s:\n%w", scenario.Name, p.description, err)
			}
			return nil
		}}
	}
	for _, p := range ref.points() {
		perturbed = append(perturbed, at(p))
	}
	return at(point{perturbation: Manager, description: "under the real manager, where a difference means a missing watch"}), perturbed, nil
}

func (h Harness) selection(t *testing.T, trials []trial) []trial {
	if os.Getenv("QUINTET_FAULTS") == "all" {
		return trials
	}
	seeded(t).Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
	// Most points are crashes, so the perturbation is drawn first.
	first := map[Perturbation]bool{}
	trials = slices.DeleteFunc(trials, func(candidate trial) bool {
		seen := first[candidate.perturbation]
		first[candidate.perturbation] = true
		return seen
	})
	slices.SortFunc(trials, func(a, b trial) int { return cmp.Compare(a.perturbation, b.perturbation) })
	seeded(t).Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
	return trials[:min(len(trials), cmp.Or(h.Sample, 2))]
}

func seeded(t *testing.T) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(os.Getenv("QUINTET_FAULTS") + t.Name()))
	return rand.New(rand.NewPCG(hash.Sum64(), 0))
}

func (h Harness) runTrials(t *testing.T, trials []trial) {
	domain := strings.TrimSuffix(h.Suite.Operator().Name, "-operator")
	for _, trial := range trials {
		t.Run(trial.name(), func(t *testing.T) {
			verdict := "passed"
			if err := trial.run(t.Context()); err != nil {
				verdict = "failed"
				t.Errorf("%v\nReplay with: make test-faults DOMAINS=%s REPLAY='%s'", err, domain, t.Name())
			}
			// hack/test-faults.sh counts these lines.
			t.Logf("fault tally: %s %s %s", domain, trial.perturbation, verdict)
		})
	}
}

// play performs one run, comparing it with ref unless that is nil.
func (h Harness) play(ctx context.Context, script func(*Run), at point, ref *reference) (*record, error) {
	var recorded *record
	err := operatortest.Scoped(ctx, func(t operatortest.TB) {
		r := newRun(h, t, at, ref)
		script(r)
		r.finish()
		recorded = &r.record
	})
	return recorded, err
}
