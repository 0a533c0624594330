package operatortest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/quintet-ops/quintet/pkg/operator"
)

// Suite shares one control plane among the tests of a package. It starts with the first test that needs it.
//
//	var suite = &operatortest.Suite{Operator: controller.Definition}
//
//	func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
type Suite struct {
	// Operator returns a new Definition on each call, since flags are bound into it.
	Operator func() operator.Definition
	// CRDPaths are further CRDs to install.
	CRDPaths []string
	// Manifests are files to apply to the new control plane.
	Manifests []string
	// Values are --set arguments for the chart, whose RBAC the operator runs under.
	Values []string
	// ChartNamespace is where the chart is installed; by default quintet-system.
	ChartNamespace string

	once    sync.Once
	plane   *ControlPlane
	account *Cluster
	err     error
}

// Run runs the tests and stops the control plane.
func (s *Suite) Run(m *testing.M) int {
	code := m.Run()
	if s.plane != nil {
		if err := s.plane.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stop the control plane:", err)
			return 1
		}
	}
	return code
}

// ControlPlane returns the shared control plane.
func (s *Suite) ControlPlane(t TB) *ControlPlane {
	t.Helper()
	SkipIfShort(t)
	// Suites run side by side, where waking a second thread only costs CPU. A benchmark has the machine to itself.
	threads := 1
	if _, measured := t.(*testing.B); measured {
		threads = 0
	}
	s.once.Do(func() { s.err = s.start(context.WithoutCancel(t.Context()), threads) })
	if s.err != nil {
		t.Fatalf("%v", s.err)
	}
	return s.plane
}

// Account returns access as the chart's service account.
func (s *Suite) Account(t TB) *Cluster {
	t.Helper()
	s.ControlPlane(t)
	return s.account
}

// User returns a user with a namespace of their own, so that tests can run in parallel.
func (s *Suite) User(t TB) *User {
	t.Helper()
	return s.ControlPlane(t).NewUser(t, "")
}

// Exclusive is for a test that disturbs the whole control plane, as by deleting a CRD. It panics if the test is
// parallel or becomes so later.
func Exclusive(t *testing.T) {
	t.Setenv("QUINTET_EXCLUSIVE", t.Name()) // The testing package refuses this together with t.Parallel.
}

func (s *Suite) start(ctx context.Context, threads int) (err error) {
	definition := s.Operator()
	if s.plane, err = startControlPlane(ctx, threads, []operator.Definition{definition}, s.CRDPaths); err != nil {
		return err
	}
	for _, path := range s.Manifests {
		if _, err := Output(s.plane.Kubectl(ctx, "apply", "--filename", path)); err != nil {
			return err
		}
	}
	if !hasChart(definition) {
		s.account = s.plane.Cluster
		return nil
	}
	s.account, err = s.plane.InstallRBAC(ctx, definition.Name, cmp.Or(s.ChartNamespace, "quintet-system"), s.Values...)
	return err
}
