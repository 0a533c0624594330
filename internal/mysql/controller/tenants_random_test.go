package controller_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// Few names, so that they collide. As a pattern, a_b would match axb.
var (
	contestedDatabases = []string{"a_b", "axb", "found"}
	contestedUsers     = []string{"app", "App", "web", "found"}
)

// player is a namespace. Its password and its collation show, in MySQL itself, what it has made.
type player struct {
	tenant

	password, collation string
	objects             []lifecycle.Object
}

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// install creates the three resources of an application, some with records that claim what others have made.
func (p *player) install(random *rand.Rand, name string) {
	database, user, grant := p.database(name), p.user(name), newGrant(name)
	database.Spec.Name, database.Spec.Collation = pick(random, contestedDatabases...), p.collation
	database.Spec.DeletionPolicy = pick(random, v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyRetain)
	user.Spec.Username, user.Spec.Host, user.Spec.Password = pick(random, contestedUsers...), pick(random, "%", "127.%"), p.password
	user.Spec.DeletionPolicy = pick(random, "", v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyRetain)
	grant.Spec.User, grant.Spec.Database = name, name
	if p.Namespace != p.home && random.IntN(3) == 0 {
		withRecord(database, v1alpha1.Applied{InstanceNamespace: p.home, Instance: "db", Schema: database.Spec.Name})
		withRecord(user, v1alpha1.Applied{InstanceNamespace: p.home, Instance: "db", Username: pick(random, contestedUsers...), Host: "%", Creator: "*"})
		withRecord(grant, v1alpha1.Applied{InstanceNamespace: p.home, Instance: "db", Username: user.Spec.Username, Host: "%", Schema: pick(random, contestedDatabases...), User: name, Database: name})
	}
	for _, obj := range []lifecycle.Object{database, user, grant} {
		p.Create(obj)
		p.WaitFor(obj, func() bool { return len(*obj.StatusConditions()) > 0 })
		p.objects = append(p.objects, obj)
	}
}

// makers puts a table into each new database, named after the collation that it was made with, and returns those names.
func (s *site) makers() map[string]string {
	makers := map[string]string{}
	for database, collation := range s.content().Databases {
		tables := s.admin("SHOW TABLES FROM " + database)
		if len(tables) == 0 {
			s.admin("CREATE TABLE " + database + "." + collation + " (c INT)")
			tables = []string{collation}
		}
		makers[database] = tables[0]
	}
	return makers
}

func TestSlowNoAccountReadsADatabaseThatItsNamespaceDidNotMake(t *testing.T) {
	s, a, b := sharedSite(t, warm)
	s.startFor(a, b)
	s.ready(newInstance())
	s.admit(a, b)
	s.admin("CREATE DATABASE found COLLATE ascii_bin", "CREATE USER found IDENTIFIED BY 'first'", "GRANT SELECT ON found.* TO found")
	players := []*player{
		{tenant: tenant{site: s, home: s.Namespace}, password: "first", collation: "ascii_bin"},
		{tenant: a, password: "second", collation: "latin1_bin"},
		{tenant: b, password: "third", collation: "utf8mb4_bin"},
	}
	random, before, readers := rand.New(rand.NewPCG(1, 1)), s.makers(), map[string]bool{}
	var history []string
	for step := range 40 {
		p := pick(random, players[0], players[1], players[1], players[2], players[2])
		switch dice := random.IntN(8); {
		case len(p.objects) < 3 || dice < 2 && len(p.objects) < 6:
			p.install(random, fmt.Sprint("app-", step))
			history = append(history, fmt.Sprint(p.collation, " installs app-", step))
		case dice == 2:
			// As a framework's reset does, which leaves the privileges.
			statement := "DROP DATABASE " + pick(random, contestedDatabases...)
			for _, name := range contestedUsers {
				_ = s.as(name, p.password, statement) // Most may not.
			}
			history = append(history, p.collation+" tries "+statement)
		default:
			for range 2 {
				i := random.IntN(len(p.objects))
				p.remove(p.objects[i])
				history = append(history, fmt.Sprintf("%s deletes %T %s", p.collation, p.objects[i], p.objects[i].GetName()))
				p.objects = slices.Delete(p.objects, i, i+1)
			}
		}
		s.operator.Resync()
		s.operator.Resync()

		after, story := s.makers(), strings.Join(history, "\n")
		for database, maker := range before {
			require.True(t, after[database] == maker || maker == p.collation, "%s of %s is gone after:\n%s", database, maker, story)
		}
		before = after
		for _, reader := range players {
			for _, name := range contestedUsers {
				if s.as(name, reader.password) != nil {
					continue
				}
				for database, maker := range after {
					if s.as(name, reader.password, "SELECT * FROM "+database+"."+maker) == nil {
						require.Equal(t, maker, reader.collation, "%s reads %s after:\n%s", name, database, story)
						readers[reader.collation] = true
					}
				}
			}
		}
	}
	require.Greater(t, len(readers), 1, "no tenant ever read anything")
}
