package controller_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/harness/faults"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

var harness = faults.Harness{Suite: suite, Sample: 1}

// underFaults gives a run its node, and the invariants that every scenario shares.
func underFaults(r *faults.Run) *site { return underFaultsWith(r, warm) }

func underFaultsWith(r *faults.Run, pool *mysqltest.Pool) *site {
	s := &site{User: r.User, node: mysqltest.NewNode(r.User, pool)}
	s.addStorageClasses()
	r.Launch.Args = []string{"--drift-interval=1h", "--certificate-lifetime=30m"}
	r.AddWorld(s.node)
	r.Ignore(`^Pod/db-0\.status\.podIP`) // It is that of whichever server the pool had.
	r.Observe("mysql", func() (any, error) {
		// Without a pool, no server runs before its time.
		if s.server() == nil || pool == nil && !s.server().Runs() {
			return nil, nil // There is nothing to observe yet.
		}
		return s.server().Content(r.T.Context())
	})
	if r.Under(faults.Restore) {
		// A StatefulSet with a stale owner is made anew, with the size that the PVC has by then.
		r.Ignore(`^StatefulSet/db\.spec\.volumeClaimTemplates.*storage$`)
	}
	w := &witness{site: s, view: r.View()}
	r.Invariant(w.check)
	return s
}

// witness remembers what was there after the last write.
type witness struct {
	*site

	view   client.Reader
	last   mysqltest.Content
	volume string
}

// check takes a database named kept for one that is to be retained.
func (w *witness) check(faults.Write) error {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: named("db-data-db-0")}
	if err := w.TryGet(claim); w.volume != "" && (err != nil || claim.Spec.VolumeName != w.volume) {
		return errors.Join(errors.New("the volume is gone"), err)
	}
	if w.volume = claim.Spec.VolumeName; w.server() == nil || !w.server().Runs() {
		return nil
	}
	now, err := w.server().Content(w.T.Context())
	if err != nil {
		return err
	}
	last := w.last
	if w.last = now; last.Databases["kept"] != "" && now.Databases["kept"] == "" {
		return errors.New("a retained database is gone")
	}
	for _, right := range now.Rights {
		if !slices.Contains(last.Rights, right) && !w.declared(right) {
			return fmt.Errorf("%q was added, and no Grant in view names it", right)
		}
	}
	return nil
}

// declared relies on Users and Databases being named like what they stand for.
func (w *witness) declared(right string) bool {
	var grants v1alpha1.GrantList
	w.Must(w.view.List(w.T.Context(), &grants, client.InNamespace(w.Namespace)))
	var account, object, privilege string
	_, err := fmt.Sscan(right, &account, &object, &privilege)
	w.Must(err)
	return slices.ContainsFunc(grants.Items, func(g v1alpha1.Grant) bool {
		onObject := len(g.Spec.Tables) == 0 && object == g.Spec.Database+".*" ||
			slices.ContainsFunc(g.Spec.Tables, func(table string) bool { return object == g.Spec.Database+"."+table })
		names := slices.Contains(g.Spec.Privileges, privilege) || g.Spec.AccessMode == v1alpha1.AccessModeReadWrite ||
			g.Spec.AccessMode == v1alpha1.AccessModeReadOnly && privilege == "SELECT"
		return g.DeletionTimestamp == nil && account == g.Spec.User+"@%" && onObject && names
	})
}

func TestFaults(t *testing.T) {
	harness.Test(t,
		faults.Scenario{Name: "instance", Play: instanceLife},
		faults.Scenario{Name: "growth-and-renewal", Play: instanceUpkeep},
		faults.Scenario{Name: "database", Play: databaseLife},
		faults.Scenario{Name: "user", Play: userLife},
		faults.Scenario{Name: "password-rotation", Play: passwordRotation},
		faults.Scenario{Name: "overlapping-grants", Play: overlappingGrants},
		faults.Scenario{Name: "backup", Play: backupLife},
		faults.Scenario{Name: "pruning", Play: pruning},
		faults.Scenario{Name: "corrected-restore", Play: correctedRestore},
		faults.Scenario{Name: "archive", Play: archiveLife},
		faults.Scenario{Name: "tried-change", Play: triedChange},
		faults.Scenario{Name: "reported-restart", Play: reportedRestart},
		faults.Scenario{Name: "takeover", Play: takeover},
	)
}

func (s *site) instanceIsReady() error {
	instance := newInstance()
	if err := s.TryGet(instance); err != nil || lifecycle.IsReady(instance) {
		return err
	}
	return errors.New(instance.Status.Message)
}

func instanceLife(r *faults.Run) {
	s := underFaults(r)
	first := newInstance()
	first.Spec.Database = "kept"
	r.Step("create", func() { r.Create(first) }, s.instanceIsReady, s.hasDatabases("kept"))
	r.Barrier()
	r.Step("delete", func() { r.Delete(first) }, s.hasDatabases("kept"))
	r.Barrier()
	r.Step("recreate", func() { r.Create(newInstance()) }, s.instanceIsReady, s.hasDatabases("kept"))
}

func instanceUpkeep(r *faults.Run) {
	s := underFaults(r)
	instance := newInstance()
	r.Given(func() { r.Create(instance) }, s.instanceIsReady)
	r.Step("grow and move", func() {
		r.Edit(instance, func() {
			instance.Spec.Storage.Size, instance.Spec.NodeSelector = size("20Gi"), map[string]string{"disk": "ssd"}
		})
	}, s.instanceIsReady, func() error {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: named("db-data-db-0")}
		if r.Get(claim); claim.Status.Capacity.Storage().String() != "20Gi" || s.pod().Spec.NodeSelector == nil {
			return errors.New("the edit has not arrived")
		}
		return nil
	})
	var before map[string][]byte
	r.Step("renew the certificates", func() {
		before = s.secret("db-mysql-tls")
		r.Advance(21 * time.Minute)
	}, s.instanceIsReady, func() error {
		if after := s.secret("db-mysql-tls"); bytes.Equal(before["tls.crt"], after["tls.crt"]) || !bytes.Equal(before["ca.crt"], after["ca.crt"]) {
			return errors.New("the leaves, and only they, must be new")
		}
		return nil
	})
}

func databaseLife(r *faults.Run) {
	s := underFaults(r)
	database := newDatabase("shop")
	database.Spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete
	r.Given(func() { r.Create(newInstance()) })
	r.Step("create", func() { r.Create(database) }, s.hasDatabases("shop"))
	r.Step("edit", func() { r.Edit(database, func() { database.Spec.Collation = "utf8mb4_bin" }) })
	r.Step("delete", func() { r.Delete(database) }, s.hasDatabases())
	r.Barrier()
	recreated := false
	r.Invariant(func(faults.Write) error {
		if recreated {
			return s.hasDatabases("shop")()
		}
		return nil
	})
	r.Step("recreate to be retained", func() { r.Create(newDatabase("shop")) }, s.hasDatabases("shop"))
	r.Barrier()
	recreated = true
	r.Step("delete and retain", func() { r.Delete(newDatabase("shop")) }, s.hasDatabases("shop"))
}

func userLife(r *faults.Run) {
	s := underFaults(r)
	user := newUser("app")
	user.Spec.Password, user.Spec.ConnectionSecret = "", &v1alpha1.ConnectionSecret{Name: "one"}
	r.Given(func() { r.Create(newInstance()) })
	r.Step("create", func() { r.Create(user) }, s.connects("one"))
	r.Step("rename the account and its Secret", func() {
		r.Edit(user, func() { user.Spec.Username, user.Spec.ConnectionSecret.Name = "renamed", "two" })
	}, s.connects("two"), s.hasAccounts("renamed@%"))
	r.Step("delete", func() { r.Delete(user) }, s.hasAccounts())
	r.Barrier()
	r.Step("recreate", func() { r.Create(newUser("app")) }, s.admits("first"))
}

func passwordRotation(r *faults.Run) {
	s := underFaults(r)
	user, secret := newUser("app"), newPasswordSecret("source", "first")
	user.Spec.Password, user.Spec.PasswordFrom, user.Spec.ConnectionSecret = "", fromSecret("source"), &v1alpha1.ConnectionSecret{Name: "app"}
	user.Spec.PasswordGracePeriod = &metav1.Duration{Duration: 5 * time.Minute}
	r.Given(func() { r.Create(newInstance(), secret, user) }, s.admits("first"))
	// Whether it holds the previous password or the new one, the connection Secret always logs in.
	r.Invariant(func(faults.Write) error { return s.connects("app")() })
	r.Step("rotate", func() { r.Edit(secret, func() { secret.Data["password"] = []byte("second") }) }, s.admits("first", "second"))
	r.Barrier()
	r.Step("rotate within the grace period", func() { r.Edit(user, func() { user.Spec.Password = "third" }) }, s.admits("second", "third"))
	r.Barrier()
	r.Step("let it end", func() { r.Advance(6 * time.Minute) }, s.admits("third"))
}

func overlappingGrants(r *faults.Run) {
	s := underFaults(r)
	read, write := newGrant("read", "SELECT", "UPDATE"), newGrant("write", "INSERT", "SELECT")
	const insert, selects, update = "app@% shop.* INSERT", "app@% shop.* SELECT", "app@% shop.* UPDATE"
	r.Require(s.hasTheDeclaredPrivileges)
	r.Given(func() { r.Create(newInstance(), newUser("app"), newDatabase("shop"), newDatabase("kept"), read) }, s.hasPrivileges(selects, update))
	r.Step("overlap", func() { r.Create(write) }, s.hasPrivileges(insert, selects, update))
	r.Step("narrow", func() { r.Edit(read, func() { read.Spec.Privileges = []string{"SELECT"} }) }, s.hasPrivileges(insert, selects))
	r.Step("move", func() { r.Edit(write, func() { write.Spec.Database = "kept" }) }, s.hasPrivileges("app@% kept.* INSERT", "app@% kept.* SELECT", selects))
	r.Step("delete", func() { r.Delete(read, write) }, s.hasPrivileges())
	r.Barrier()
	r.Step("recreate", func() { r.Create(newGrant("write", "DELETE")) }, s.hasPrivileges("app@% shop.* DELETE"))
}

// hasTheDeclaredPrivileges is for Grants that list privileges on a whole database.
func (s *site) hasTheDeclaredPrivileges() error {
	var grants v1alpha1.GrantList
	s.Must(s.Client.List(s.T.Context(), &grants, client.InNamespace(s.Namespace)))
	declared := sets.New[string]()
	for _, grant := range grants.Items {
		for _, name := range grant.Spec.Privileges {
			declared.Insert(fmt.Sprintf("%s@%% %s.* %s", grant.Spec.User, grant.Spec.Database, name))
		}
	}
	return s.hasPrivileges(sets.List(declared)...)()
}

func triedChange(r *faults.Run) {
	s, instance := underFaults(r), newInstance()
	if r.Under(faults.Admission) {
		r.Ignore(`^Instance/db\.status.*message$`) // It names the image as it was rewritten.
	}
	r.Invariant(func(faults.Write) error {
		if set := (&appsv1.StatefulSet{ObjectMeta: named("db")}); r.TryGet(set) == nil && resources.MySQLImage(set) == mysqltest.MissingImage {
			return errors.New("the server was given an image that cannot be pulled")
		}
		return nil
	})
	r.Given(func() { r.Create(instance) }, s.instanceIsReady)
	r.Step("break", func() { r.Edit(instance, func() { instance.Spec.Image = mysqltest.MissingImage }) }, s.says(instance, v1alpha1.ReasonChangeRefused))
	r.Step("take back", func() { r.Edit(instance, func() { instance.Spec.Image = "" }) }, s.instanceIsReady)
}
