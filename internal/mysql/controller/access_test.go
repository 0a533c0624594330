package controller_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

func TestExamplesGiveAnAccountThatCanWriteUntilItIsReadOnly(t *testing.T) {
	s := newSite(t, quiet(), nil)
	files, err := filepath.Glob(operatortest.Root("examples", "mysql", "*.yaml"))
	require.NoError(t, err)
	for _, file := range files {
		manifests, err := os.ReadFile(file)
		require.NoError(t, err)
		s.ApplyYAML(string(manifests))
	}
	instance, grant := &v1alpha1.Instance{ObjectMeta: named("demo")}, &v1alpha1.Grant{ObjectMeta: named("demo-app-shop")}
	s.WaitReady(instance, grant)
	assert.Equal(t, "Grant readWrite on demo-app for demo-shop successful", grant.Status.Message)
	assert.Equal(t, []string{"True", "StatefulSetReady", "8.4.2"}, []string{instance.Status.Ready, instance.Status.Reason, instance.Status.Version})
	s.operator.RequireRest()

	login := mysqltest.Login{User: "app", Password: string(s.secret("demo-app")["password"])}
	session, err := s.node.Server("demo").Open(t.Context(), login)
	require.NoError(t, err)
	defer session.Close()
	rows, err := session.Run(t.Context(), "USE shop", "CREATE TABLE t (c INT)", "SELECT @@max_connections")
	require.NoError(t, err)
	assert.Equal(t, []string{"100"}, rows)

	s.Edit(grant, func() { grant.Spec.AccessMode = v1alpha1.AccessModeReadOnly })
	s.WaitReady(grant)
	_, err = session.Run(t.Context(), "INSERT INTO t VALUES (1)")
	require.Error(t, err, "the open session still writes")
	_, err = s.node.Server("demo").As(t.Context(), login, "SELECT * FROM shop.t", "INSERT INTO shop.t VALUES (1)")
	require.ErrorContains(t, err, "INSERT command denied")
	assert.NotContains(t, s.operator.Log.String()+fmt.Sprint(s.Events()), login.Password)
}

func permutations(n int) (all [][]int) {
	if n == 0 {
		return [][]int{nil}
	}
	for _, shorter := range permutations(n - 1) {
		for i := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), i, n-1))
		}
	}
	return all
}

func TestSlowTheKindsCanBeCreatedAndDeletedInEveryOrder(t *testing.T) {
	s := newSite(t, quiet(), warm)
	orders := permutations(4)
	require.Len(t, orders, 24)
	for _, order := range orders {
		objects := []lifecycle.Object{newInstance(), newDatabase("shop"), newUser("app"), newGrant("read", "SELECT")}
		for _, i := range order {
			s.Create(objects[i])
			s.WaitFor(objects[i], func() bool { return len(*objects[i].StatusConditions()) > 0 })
		}
		s.WaitReady(objects...)
		require.NoError(t, s.hasPrivileges("app@% shop.* SELECT")(), order)
		server := s.server()

		for n, i := range order {
			s.remove(objects[i])
			if gone := order[:n+1]; !slices.Contains(gone, 0) && (i == 2 || i == 3) {
				require.NoError(t, s.hasPrivileges()(), order)
			}
		}
		require.NoError(t, s.hasDatabases("shop")(), order)
		require.NoError(t, server.Wipe(t.Context()))
	}
}

func TestAGrantSaysWhatItWaitsForAndIsWokenByIt(t *testing.T) {
	s := serving(t, quiet())
	grant, user, database := newGrant("read", "select"), newUser("app"), newDatabase("shop")
	s.Create(grant)
	s.WaitReason(grant, v1alpha1.ReasonUserAccessError, "User app")
	user.Spec.Password, user.Spec.PasswordFrom = "", fromSecret("later")
	s.Create(user)
	s.WaitReason(grant, v1alpha1.ReasonUserNotReady)
	s.Create(newPasswordSecret("later", "first"))
	s.WaitReason(grant, v1alpha1.ReasonDatabaseAccessError, "Database shop")
	database.Spec.Instance = "typo"
	s.Create(database)
	s.WaitReason(database, v1alpha1.ReasonInstanceAccessError, "Instance typo")
	s.WaitReason(grant, v1alpha1.ReasonDatabaseNotReady)
	assert.Empty(t, grant.Finalizers)
	s.Edit(database, func() { database.Spec.Instance = "db" })
	s.WaitReady(grant)
	require.NoError(t, s.hasPrivileges("app@% shop.* SELECT")())
}

func TestAGrantCostsTwoWritesAndOneStatement(t *testing.T) {
	s := serving(t, quiet())
	s.ready(newDatabase("shop"), newUser("app"))
	s.operator.RequireRest()
	s.operator.Reset()
	before := s.admin("SELECT @@gtid_executed")[0]
	s.ready(newGrant("all"))
	s.operator.Resync()
	path := "/apis/mysql.blaqkube.io/v1alpha1/namespaces/" + s.Namespace + "/grants/all"
	writes := slices.DeleteFunc(s.operator.Writes(), func(name string) bool { return strings.Contains(name, "events") })
	assert.Equal(t, []string{"PATCH " + path, "mysql-agent EnsureRights", "PUT " + path + "/status"}, writes)
	assert.Regexp(t, `^[-0-9a-f]+:\d+$`, s.admin("SELECT GTID_SUBTRACT(@@gtid_executed, '" + before + "')")[0])
}

func TestRightsAreTheUnionOfGrantsHoweverTheyRace(t *testing.T) {
	s := serving(t, quiet())
	s.ready(newDatabase("shop"), newUser("app"))
	s.admin("GRANT SELECT ON unnamed.* TO app")
	names := []string{"ALTER", "CREATE", "DELETE", "DROP", "EVENT", "EXECUTE", "INDEX", "INSERT", "TRIGGER", "UPDATE"}
	var grants []lifecycle.Object
	var privileges []string
	for i, name := range names {
		grants = append(grants, newGrant(strings.ToLower(name), name, names[max(0, i-1)]))
		privileges = append(privileges, "app@% shop.* "+name)
	}
	unnamed := "app@% unnamed.* SELECT"
	s.ready(grants...)
	require.NoError(t, s.hasPrivileges(append(privileges, unnamed)...)())

	var most []client.Object
	for _, grant := range grants[:9] {
		most = append(most, grant)
	}
	s.remove(most...)
	require.NoError(t, s.hasPrivileges(privileges[8], privileges[9], unnamed)())
	s.remove(grants[9])
	require.NoError(t, s.hasPrivileges(unnamed)())
}

func TestRightsThatAnAccountAlreadyHasSurviveItsFirstGrants(t *testing.T) {
	s := serving(t, quiet())
	s.admin("CREATE USER app IDENTIFIED BY 'first'", "GRANT SELECT, INSERT ON shop.* TO app")
	session, err := s.server().Open(t.Context(), mysqltest.Login{User: "app", Password: "first"})
	require.NoError(t, err)
	defer session.Close()
	read, write := newGrant("read", "SELECT"), newGrant("write", "INSERT")
	s.Create(read, write)
	s.WaitReason(write, v1alpha1.ReasonUserAccessError)
	s.ready(newDatabase("shop"), newUser("app"))
	s.WaitReady(read, write)
	assert.NoError(t, session.PingContext(t.Context()))
}

func TestAGrantTakesItsRightsAlongWhenItMoves(t *testing.T) {
	s := serving(t, quiet())
	grant, user, database := newGrant("read", "SELECT"), newUser("app"), newDatabase("shop")
	user.Spec.DeletionPolicy = v1alpha1.DeletionPolicyRetain
	s.ready(user, database, grant, newGrant("write", "INSERT"), newUser("other"))

	s.Edit(user, func() { user.Spec.Host = "10.%" })
	s.Eventually(s.hasPrivileges("app@10.% shop.* INSERT", "app@10.% shop.* SELECT"))
	s.Edit(database, func() { database.Spec.Name = "store" })
	s.Eventually(s.hasPrivileges("app@10.% store.* INSERT", "app@10.% store.* SELECT"))
	require.NoError(t, s.hasDatabases("shop", "store")())

	s.Edit(grant, func() { grant.Spec.User = "other" })
	s.WaitReady(grant)
	require.NoError(t, s.hasPrivileges("app@10.% store.* INSERT", "other@% store.* SELECT")())
	s.Edit(grant, func() { grant.Spec.User = "missing" })
	s.WaitReason(grant, v1alpha1.ReasonUserAccessError)
	require.NoError(t, s.hasPrivileges("app@10.% store.* INSERT")())

	s.remove(user, database, newGrant("write"))
	require.NoError(t, s.hasPrivileges()())
}

func TestRightsOnTablesWaitForTheTables(t *testing.T) {
	s := serving(t, quiet("--drift-interval=200ms"))
	s.ready(newDatabase("shop"), newUser("app"))
	s.admin("CREATE TABLE shop.orders (c INT)", "CREATE TABLE shop.secrets (c INT)")
	grant := newGrant("read", "SELECT")
	grant.Spec.Tables = []string{"orders", "items"}
	s.Create(grant)
	s.WaitReason(grant, v1alpha1.ReasonTableNotFound, "no table items")
	require.NoError(t, s.as("app", "first", "SELECT * FROM shop.orders"))
	s.admin("CREATE TABLE shop.items (c INT)")
	s.WaitReady(grant)
	require.NoError(t, s.as("app", "first", "SELECT * FROM shop.items"))
	s.requireDenied(s.as("app", "first", "SELECT * FROM shop.secrets"))
}

func TestChangesByHandAreRepairedFromOneObservation(t *testing.T) {
	s := serving(t, vigilant())
	database, user, read := newDatabase("shop"), newUser("app"), newGrant("read", "SELECT")
	database.Spec.Collation = "utf8mb4_bin"
	s.ready(database, user, read, newGrant("write", "INSERT"))
	wanted := s.content()
	for statement, repaired := range map[string]lifecycle.Object{
		"GRANT DROP ON shop.* TO app":                  nil,
		"REVOKE SELECT ON shop.* FROM app":             read,
		"REVOKE ALL ON shop.* FROM app":                nil,
		"ALTER USER app IDENTIFIED BY 'second'":        user,
		"ALTER USER app WITH MAX_USER_CONNECTIONS 100": nil,
		"DROP USER app":                                nil,
		"ALTER DATABASE shop CHARACTER SET latin1":     database,
		"DROP DATABASE shop":                           nil,
	} {
		s.admin(statement)
		s.Eventually(func() error {
			if found := s.content(); !assert.ObjectsAreEqual(wanted, found) {
				return fmt.Errorf("after %s: %v", statement, found)
			}
			return s.admits("first")()
		})
		s.WaitReady(database, user, read)
		if repaired != nil {
			s.WaitEvent(repaired, lifecycle.ReasonDriftRepaired)
		}
	}

	s.operator.RequireRest()
	s.Eventually(func() error {
		s.operator.Reset()
		s.Eventually(func() error {
			if len(s.operator.Requests()) < 3 {
				return errors.New("the operator has stopped observing")
			}
			return nil
		})
		if requests := slices.Compact(s.operator.Requests()); !slices.Equal(requests, []operatortest.Request{{Name: "mysql-agent Observe"}}) {
			return fmt.Errorf("at rest, the operator sends %v", requests)
		}
		return nil
	})
}

func TestDeletingTheNamespaceFinishes(t *testing.T) {
	s := serving(t, quiet())
	objects := []lifecycle.Object{newDatabase("shop"), newUser("app"), newGrant("all")}
	s.ready(objects...)
	s.Delete(&corev1.Namespace{ObjectMeta: named(s.Namespace)})
	for _, obj := range objects {
		s.WaitGone(obj)
	}
}

// observations waits until the server has been checked for drift so many more times.
func (s *site) observations(count int) {
	calls := func() int { return s.calls("mysql-agent Observe") }
	wanted := calls() + count
	s.Eventually(func() error {
		if calls() < wanted {
			return errors.New("the operator has stopped observing")
		}
		return nil
	})
}

func (s *site) calls(name string) int {
	return len(slices.DeleteFunc(s.operator.Requests(), func(r operatortest.Request) bool { return r.Name != name }))
}

func TestOneMoreGrantDoesNotWakeTheOthers(t *testing.T) {
	const others = 20
	s := serving(t, vigilant())
	s.ready(newDatabase("shop"), newUser("app"))
	var grants []lifecycle.Object
	for i := range others + 1 {
		grant := newGrant(fmt.Sprint("t", i), "CREATE")
		grant.Spec.Tables = []string{grant.Name}
		grants = append(grants, grant)
	}
	s.ready(grants[:others]...)
	s.Eventually(func() error {
		s.operator.Reset()
		if s.observations(3); s.calls("mysql-agent EnsureRights") > 0 {
			return errors.New("the Grants are not at rest")
		}
		return nil
	})
	s.ready(grants[others])
	s.observations(3)
	assert.Less(t, s.calls("mysql-agent EnsureRights"), others/2)

	// Another Grant's reconcile must not hide what was revoked by hand.
	s.admin("REVOKE CREATE ON shop.t0 FROM app")
	s.remove(grants[others])
	s.WaitEvent(grants[0], lifecycle.ReasonDriftRepaired)
	assert.Len(t, s.content().Rights, others)
}

func TestBlockedGrantsLeaveTheAgentAConnection(t *testing.T) {
	s := serving(t, quiet())
	s.ready(newUser("app"))
	var databases, grants []lifecycle.Object
	for i := range 12 {
		grant := newGrant(fmt.Sprint("d", i))
		grant.Spec.Database = grant.Name
		databases, grants = append(databases, newDatabase(grant.Name)), append(grants, grant)
	}
	s.ready(databases...)
	blocker, err := s.server().OpenAdmin(t.Context())
	require.NoError(t, err)
	defer blocker.Close()
	_, err = blocker.Run(t.Context(), "FLUSH TABLES WITH READ LOCK")
	require.NoError(t, err)
	for _, grant := range grants {
		s.Create(grant)
	}
	var most int
	s.Eventually(func() error {
		most = max(most, len(s.admin("SELECT id FROM information_schema.processlist WHERE info LIKE 'GRANT %'")))
		if !slices.ContainsFunc(grants, func(grant lifecycle.Object) bool {
			return s.TryGet(grant) == nil && lifecycle.ReadyCondition(grant).Reason == v1alpha1.ReasonAgentFailed
		}) {
			return errors.New("no Grant says that it is held up")
		}
		return nil
	})
	assert.Positive(t, most)
	assert.Less(t, most, 5, "an agent has five connections")

	_, err = blocker.Run(t.Context(), "UNLOCK TABLES")
	require.NoError(t, err)
	s.WaitReady(grants...)
}
