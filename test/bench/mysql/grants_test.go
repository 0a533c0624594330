// Package mysql_test measures bin/mysql-operator against a real API server, mysqld and agent.
package mysql_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/controller"
	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/bench/measure"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

var suite = &operatortest.Suite{Operator: controller.Definition}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// bench is a namespace with a ready Instance.
type bench struct {
	*measure.Bench

	server *mysqltest.Server
}

func newBench(b *testing.B) *bench {
	s := &bench{Bench: measure.New(b, suite)}
	node := mysqltest.Play(s.User, nil)
	s.Start()
	instance := mysqltest.SmallInstance("db")
	s.Create(instance)
	s.WaitReady(instance)
	s.server = node.Server(instance.Name)
	return s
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

func untilReady(u *operatortest.User, count int, act func()) time.Duration {
	return measure.UntilReady(u, &v1alpha1.GrantList{}, count, act)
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
	s.ReportLoad()
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
}

// operatorWorkers is the default of --max-concurrent-reconciles.
const operatorWorkers = 32

// BenchmarkBacklog starts the operator on Grants whose Users and Databases are ready.
func BenchmarkBacklog(b *testing.B) {
	measure.Sizes(b, func(b *testing.B, count int) {
		s := newBench(b)
		grants := s.prepare(count)
		wideFloor, floor := s.floor(b, grants, operatorWorkers), s.floor(b, grants, measure.Workers)
		elapsed := s.converge(grants)
		s.ReportBacklog(count, elapsed, floor)
		b.ReportMetric(wideFloor.Seconds(), "wide-floor-s")
		b.ReportMetric(elapsed.Seconds()/wideFloor.Seconds(), "x-wide-floor")
		_, peak, err := operatortest.Memory(s.server.PID(resources.AgentContainer))
		s.Must(err)
		b.ReportMetric(peak, "agent-MiB")
		mapped, err := operatortest.MappedMemory(s.server.PID(resources.AgentContainer))
		s.Must(err)
		b.ReportMetric(mapped, "agent-mapped-MiB")
		if content, err := s.server.Content(b.Context()); err != nil || len(content.Rights) != count*18 {
			b.Fatalf("%d Grants gave %d privileges: %v", count, len(content.Rights), err)
		}
		s.overtake()
	})
}

func BenchmarkBesideSecrets(b *testing.B) {
	s := newBench(b)
	s.converge(s.prepare(100))
	s.BesideSecrets()
}

func BenchmarkRest(b *testing.B) {
	s := newBench(b)
	s.converge(s.prepare(100))
	s.Rest("Observe", "ListAccounts")
}

func (s *bench) converge(grants []*v1alpha1.Grant) time.Duration {
	s.Operator.Stop()
	measure.InParallel(s.User, grants, func(grant *v1alpha1.Grant) error { return s.TryCreate(grant.DeepCopy()) })
	return untilReady(s.User, len(grants), s.Start)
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
	measure.InParallel(s.User, dependencies, func(obj lifecycle.Object) error { return s.TryCreate(obj) })
	s.WaitReady(dependencies...)
	return grants
}

// floor sends the two API writes and the statement of each Grant from a bare client, in a namespace of its own.
func (s *bench) floor(b *testing.B, like []*v1alpha1.Grant, workers int) time.Duration {
	u := suite.User(b)
	var grants []*v1alpha1.Grant
	for _, grant := range like {
		grants = append(grants, grant.DeepCopy())
	}
	measure.InParallel(u, grants, func(grant *v1alpha1.Grant) error { return u.TryCreate(grant) })
	sessions := s.rootSessions()
	run := func(statement string) error {
		session := <-sessions
		defer func() { sessions <- session }()
		_, err := session.ExecContext(b.Context(), statement)
		return err
	}
	const metadataPatch = `{"metadata":{"finalizers":["quintet.dev/mysql"],"annotations":{"quintet.dev/applied":"{}"}}}`
	operator := s.Account.Client
	elapsed := untilReady(u, len(grants), func() {
		measure.WithWorkers(u, workers, grants, func(grant *v1alpha1.Grant) error {
			if err := operator.Patch(b.Context(), grant, client.RawPatch(types.MergePatchType, []byte(metadataPatch))); err != nil {
				return err
			}
			if err := run(fmt.Sprintf("GRANT ALL ON %s.* TO %s", grant.Spec.Database, grant.Spec.User)); err != nil {
				return err
			}
			grant.Status.Status = readyStatus()
			return operator.Status().Update(b.Context(), grant)
		})
	})
	measure.InParallel(u, grants, func(grant *v1alpha1.Grant) error {
		return run(fmt.Sprintf("REVOKE ALL ON %s.* FROM %s", grant.Spec.Database, grant.Spec.User))
	})
	return elapsed
}

func (s *bench) rootSessions() chan *mysqltest.Session {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: resources.AdminSecretName("db")}}
	s.Get(secret)
	sessions := make(chan *mysqltest.Session, measure.Workers)
	for range measure.Workers {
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

// overtake restarts the operator, and times a new Grant as soon as the first old one has been rechecked.
func (s *bench) overtake() {
	s.Start()
	for deadline := time.Now().Add(time.Minute); s.Scrape().Sum("quintet_resources", "kind=Grant") == 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.B.Fatal("no Grant is rechecked")
		}
	}
	s.B.ReportMetric(untilReady(s.User, 1, func() { s.Create(newGrant("u0", "late")) }).Seconds(), "new-during-recheck-s")
	s.B.ReportMetric(s.Scrape().Sum("workqueue_depth", "controller=grant"), "overtaken")
}
