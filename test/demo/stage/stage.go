// Package stage runs the parts of the demo on one embedded control plane.
package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/quintet-ops/quintet/pkg/operator"
	"github.com/quintet-ops/quintet/pkg/operatortest"
)

// Part is one operator's share of the demo.
type Part struct {
	Operator operator.Definition
	// Simulated says plainly what is not real in this part.
	Simulated string
	// Show plays the part. What it starts stays up until the demo ends.
	Show func(*Stage)
}

// Stage is a user in the namespace default, with an audience.
type Stage struct {
	*operatortest.User

	Plane *operatortest.ControlPlane

	env []string
}

// Say prints a step.
func (s *Stage) Say(format string, args ...any) {
	fmt.Printf("\n==> "+format+"\n", args...)
}

// ShowKubectl prints a kubectl command and its output. It runs in the root of the checkout.
func (s *Stage) ShowKubectl(args ...string) {
	fmt.Println("$ kubectl", strings.Join(args, " "))
	out, err := operatortest.Output(s.Kubectl(s.T.Context(), args...))
	s.Must(err)
	fmt.Print(out)
}

// StartOperator runs bin/<name> under the RBAC that its chart renders in the namespace.
func (s *Stage) StartOperator(name, namespace string, args ...string) {
	s.Say("Starting bin/%s under its chart's RBAC", name)
	access, err := s.Plane.InstallRBAC(s.T.Context(), name, namespace)
	s.Must(err)
	s.StartBinary(operatortest.Root("bin", name), access, args...)
}

// Export adds a variable to .demo/env.
func (s *Stage) Export(name, value string) {
	s.env = append(s.env, fmt.Sprintf("export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`)))
}

// Run plays the parts and cleans up. With keep, it waits for a signal before it does.
func Run(keep bool, parts ...Part) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	show, end := context.WithCancel(ctx)
	r := &run{ctx: show}
	r.step(func() { play(r, keep, parts) })
	fmt.Println("\n==> Cleaning up")
	end()
	for _, cleanup := range slices.Backward(r.cleanups) {
		r.step(cleanup)
	}
	if r.Failed() {
		return errors.New("the demo failed")
	}
	return nil
}

func play(r *run, keep bool, parts []Part) {
	var operators []operator.Definition
	for _, part := range parts {
		operators = append(operators, part.Operator)
	}
	fmt.Println("==> Starting a real etcd and kube-apiserver on loopback. There is no kubelet: the demo plays it.")
	plane, err := operatortest.StartControlPlane(r.ctx, operators)
	if err != nil {
		r.Fatalf("%v", err)
	}
	r.Cleanup(func() {
		if err := plane.Stop(); err != nil {
			r.Fatalf("%v", err)
		}
	})
	s := &Stage{User: plane.NewUser(r, "default"), Plane: plane}
	for _, part := range parts {
		fmt.Printf("\n======== %s ========\nSimulated: %s\n", part.Operator.Name, part.Simulated)
		part.Show(s)
	}
	if keep {
		s.handOver()
		<-r.ctx.Done()
	}
}

func (s *Stage) handOver() {
	dir := operatortest.Root(".demo")
	s.T.Cleanup(func() { s.Must(os.RemoveAll(dir)) })
	kubeconfig, err := os.ReadFile(s.Kubeconfig)
	s.Must(errors.Join(err, os.MkdirAll(dir, 0o700)))
	s.Export("KUBECONFIG", dir+"/kubeconfig")
	path := fmt.Sprintf("export PATH='%s:%s':\"$PATH\"\n", operatortest.Root(".tools", "kubernetes", "bin"), operatortest.Root(".tools", "mysql-8.4", "bin"))
	s.Must(os.WriteFile(dir+"/kubeconfig", kubeconfig, 0o600))
	s.Must(os.WriteFile(dir+"/env", []byte(strings.Join(s.env, "")+path), 0o600))
	s.Say("The demo stays up. In another shell, run `. .demo/env` and use kubectl. Ctrl-C here ends it.")
}

// run gives the test helpers what they need of a test.
type run struct {
	ctx      context.Context
	failed   atomic.Bool
	mu       sync.Mutex
	cleanups []func()
}

// step runs f in a goroutine of its own, which Fatalf may end.
func (r *run) step(f func()) {
	var done sync.WaitGroup
	done.Go(f)
	done.Wait()
}

func (r *run) Helper()                  {}
func (r *run) Context() context.Context { return r.ctx }
func (r *run) Failed() bool             { return r.failed.Load() }

func (r *run) Cleanup(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, f)
}

func (r *run) Logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}

func (r *run) Fatalf(format string, args ...any) {
	r.failed.Store(true)
	r.Logf(format, args...)
	runtime.Goexit()
}
