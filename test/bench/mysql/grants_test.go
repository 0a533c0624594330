// Package mysql_test measures bin/mysql-operator against a real API server, mysqld and agent.
package mysql_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/mysql/api/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/mysql/controller"
	"github.com/quintet-ops/quintet/pkg/mysql/layout"
	"github.com/quintet-ops/quintet/pkg/mysql/mysqltest"
	"github.com/quintet-ops/quintet/pkg/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/operatortest"
)

// workers is the operator's default, which the floor uses too.
const workers = 8

var suite = &operatortest.Suite{Operator: controller.Definition}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// bench is a namespace with a ready Instance.
type bench struct {
	*operatortest.User

	operator *operatortest.Process
	server   *mysqltest.Server
}

func newBench(b *testing.B) *bench {
	s := &bench{User: suite.User(b)}
	node := mysqltest.Play(s.User, nil)
	s.start()
	instance := mysqltest.SmallInstance("db")
	s.Create(instance)
	s.WaitReady(instance)
	s.server = node.Server(instance.Name)
	return s
}

func (s *bench) start() {
	s.operator = s.StartBinary(operatortest.Root("bin", "mysql-operator"), suite.Account(s.T), "--watch-namespaces="+s.Namespace)
}

func newUser(name string) *v1alpha1.User {
	return &v1alpha1.User{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.UserSpec{Instance: "db", Username: name, Password: "benchmark"}}
}

func newDatabase(name string) *v1alpha1.Database {
	return &v1alpha1.Database{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.DatabaseSpec{Instance: "db", Name: name}}
}

func newGrant(user, database string) *v1alpha1.Grant {
	return &v1alpha1.Grant{
		ObjectMeta: metav1.ObjectMeta{Name: user + "-" + database},
		Spec:       v1alpha1.GrantSpec{User: user, Database: database, AccessMode: v1alpha1.AccessModeReadWrite},
	}
}

func inParallel[T any](u *operatortest.User, items []T, do func(T) error) {
	var group errgroup.Group
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	u.Must(group.Wait())
}

// untilReady returns the time from the start of act until a watch has shown count further Grants Ready.
func untilReady(u *operatortest.User, count int, act func()) time.Duration {
	var now v1alpha1.GrantList
	u.Must(u.Client.List(u.T.Context(), &now, client.InNamespace(u.Namespace), client.Limit(1)))
	watch, err := u.Client.Watch(u.T.Context(), &now, client.InNamespace(u.Namespace), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: now.ResourceVersion}})
	u.Must(err)
	defer watch.Stop()
	ready, done, start := sets.New[string](), make(chan time.Duration, 1), time.Now()
	go func() {
		defer close(done)
		for event := range watch.ResultChan() {
			if grant, ok := event.Object.(*v1alpha1.Grant); ok && lifecycle.IsReady(grant) && ready.Insert(grant.Name).Len() == count {
				done <- time.Since(start)
				return
			}
		}
	}()
	defer time.AfterFunc(30*time.Minute, watch.Stop).Stop()
	act()
	elapsed, finished := <-done
	if !finished {
		u.T.Fatalf("the watch ended with %d of %d Grants ready", ready.Len(), count)
	}
	return elapsed
}

// BenchmarkGrantWake times a waiting Grant from the creation of its last dependency, so it includes making that.
func BenchmarkGrantWake(b *testing.B) {
	s := newBench(b)
	s.Create(newUser("app"))
	var times []time.Duration
	for i := range 21 {
		grant := newGrant("app", fmt.Sprint("d", i))
		s.Create(grant)
		s.WaitReason(grant, v1alpha1.ReasonDatabaseAccessError)
		times = append(times, untilReady(s.User, 1, func() { s.Create(newDatabase(grant.Spec.Database)) }))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
}

// BenchmarkGrantBacklog starts the operator on Grants whose Users and Databases are ready. SCALE multiplies them.
func BenchmarkGrantBacklog(b *testing.B) {
	scale, err := strconv.Atoi(cmp.Or(os.Getenv("SCALE"), "1"))
	if err != nil || scale < 1 {
		b.Fatal("SCALE must be a positive number")
	}
	for _, count := range []int{100 * scale, 1000 * scale} {
		b.Run(strconv.Itoa(count), func(b *testing.B) { backlog(b, count) })
	}
}

func backlog(b *testing.B, count int) {
	s := newBench(b)
	grants := s.prepare(count)
	floor := s.floor(b, grants)
	s.operator.Stop()
	inParallel(s.User, grants, func(grant *v1alpha1.Grant) error { return s.TryCreate(grant.DeepCopy()) })

	elapsed := untilReady(s.User, count, s.start)
	content, err := s.server.Content(b.Context())
	if s.Must(err); len(content.Rights) != count*18 {
		b.Fatalf("%d Grants gave %d rights", count, len(content.Rights))
	}
	for name, pid := range map[string]int{"operator-MiB": s.operator.PID(), "agent-MiB": s.server.PID(resources.AgentContainer)} {
		_, peak, err := operatortest.Memory(pid)
		s.Must(err)
		b.ReportMetric(peak, name)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(elapsed.Seconds(), "s")
	b.ReportMetric(floor.Seconds(), "floor-s")
	b.ReportMetric(elapsed.Seconds()/floor.Seconds(), "x-floor")
	b.ReportMetric(s.overtake().Seconds()*1000, "new-during-recheck-ms")
}

// prepare makes Users and Databases for count Grants, each of a pair of its own, and returns those Grants.
func (s *bench) prepare(count int) (grants []*v1alpha1.Grant) {
	const databases = 25
	dependencies := []lifecycle.Object{newDatabase("late")}
	for i := range count {
		user, database := fmt.Sprint("u", i/databases), fmt.Sprint("d", i%databases)
		if i%databases == 0 {
			dependencies = append(dependencies, newUser(user))
		}
		if i < databases {
			dependencies = append(dependencies, newDatabase(database))
		}
		grants = append(grants, newGrant(user, database))
	}
	inParallel(s.User, dependencies, func(obj lifecycle.Object) error { return s.TryCreate(obj) })
	s.WaitReady(dependencies...)
	return grants
}

// floor sends the two API writes and the statement of each Grant from a bare client, in a namespace of its own.
func (s *bench) floor(b *testing.B, like []*v1alpha1.Grant) time.Duration {
	u := suite.User(b)
	var grants []*v1alpha1.Grant
	for _, grant := range like {
		grants = append(grants, grant.DeepCopy())
	}
	inParallel(u, grants, func(grant *v1alpha1.Grant) error { return u.TryCreate(grant) })
	sessions := s.rootSessions()
	run := func(statement string) error {
		session := <-sessions
		defer func() { sessions <- session }()
		_, err := session.ExecContext(b.Context(), statement)
		return err
	}
	const hold = `{"metadata":{"finalizers":["quintet.dev/mysql"],"annotations":{"quintet.dev/applied":"{}"}}}`
	operator := suite.Account(b).Client
	elapsed := untilReady(u, len(grants), func() {
		inParallel(u, grants, func(grant *v1alpha1.Grant) error {
			if err := operator.Patch(b.Context(), grant, client.RawPatch(types.MergePatchType, []byte(hold))); err != nil {
				return err
			}
			if err := run(fmt.Sprintf("GRANT ALL ON %s.* TO %s", grant.Spec.Database, grant.Spec.User)); err != nil {
				return err
			}
			grant.Status = readyStatus()
			return operator.Status().Update(b.Context(), grant)
		})
	})
	inParallel(u, grants, func(grant *v1alpha1.Grant) error {
		return run(fmt.Sprintf("REVOKE ALL ON %s.* FROM %s", grant.Spec.Database, grant.Spec.User))
	})
	return elapsed
}

func (s *bench) rootSessions() chan *mysqltest.Session {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: resources.AdminSecretName("db")}}
	s.Get(secret)
	sessions := make(chan *mysqltest.Session, workers)
	for range workers {
		session, err := s.server.Open(s.T.Context(), mysqltest.Login{User: layout.RootUser, Password: string(secret.Data[layout.RootPassword]), Socket: true})
		s.Must(err)
		s.T.Cleanup(func() { s.Must(session.Close()) })
		sessions <- session
	}
	return sessions
}

func readyStatus() v1alpha1.Status {
	status := v1alpha1.Status{ObservedGeneration: 1, Ready: "True", Reason: v1alpha1.ReasonSucceeded, Message: "Grant successful"}
	for _, name := range []string{lifecycle.ConditionReady, v1alpha1.ConditionAvailable} {
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: name, Status: metav1.ConditionTrue, Reason: status.Reason, Message: status.Message, ObservedGeneration: 1, LastTransitionTime: metav1.Now(),
		})
	}
	return status
}

// overtake restarts the operator and times a new Grant, once the first pass of a new Database shows it at work.
func (s *bench) overtake() time.Duration {
	s.operator.Stop()
	sign := newDatabase("sign")
	s.Create(sign)
	s.start()
	s.WaitReady(sign)
	return untilReady(s.User, 1, func() { s.Create(newGrant("u0", "late")) })
}
