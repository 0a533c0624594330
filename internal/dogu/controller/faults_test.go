package controller_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/harness/dogutest"
	"github.com/quintet-ops/quintet/test/harness/faults"
)

var (
	harness = faults.Harness{Suite: suite, Sample: 1}
	blog1   = plain("blog", `"Dependencies": ["wiki"]`)
)

// sharedRegistries gives every run the same image references.
func sharedRegistries(t *testing.T) *dogutest.Registries {
	registries := dogutest.StartRegistries()
	t.Cleanup(registries.Close)
	for _, d := range []dogutest.Dogu{db1, db2, wiki1, blog1, postgres1, tracker1, tracker2} {
		// For the quota of the admission perturbation.
		d.Descriptor += `, "Configuration": [{"Name": "container_config/memory_limit", "Default": "1g"}, {"Name": "container_config/cpu_core_limit", "Default": "1"}]`
		require.NoError(t, registries.Publish(d))
	}
	return registries
}

func underFaults(r *faults.Run, registries *dogutest.Registries) *ecosystem {
	e := prepare(r.User, registries)
	r.Launch.Args = []string{"--dogu-registry-endpoint=" + registries.URL, "--network-policies-enabled=false"}
	r.AddWorld(e.node)
	r.Observe("accounts", func() (any, error) { return e.node.Accounts(), nil })
	// A script whose end was not seen runs again, so only the distinct upgrade scripts are compared.
	r.Observe("scripts", func() (any, error) {
		return slices.Compact(slices.Concat(e.runsOf(dogutest.PreUpgrade), e.runsOf(dogutest.PostUpgrade))), nil
	})
	r.Invariant(e.volumeStays())
	return e
}

func (e *ecosystem) volumeStays() func(faults.Write) error {
	var owner, volume types.UID
	return func(faults.Write) error {
		db, pvc := db1.Resource(), &corev1.PersistentVolumeClaim{ObjectMeta: named("db")}
		if err := client.IgnoreNotFound(errors.Join(e.TryGet(db), e.TryGet(pvc))); err != nil {
			return err
		}
		if db.UID == owner && db.DeletionTimestamp == nil && volume != "" && pvc.UID != volume {
			return errors.New("the volume of a living dogu is lost")
		}
		owner, volume = db.UID, pvc.UID
		return nil
	}
}

func (e *ecosystem) ready(objects ...lifecycle.Object) func() error {
	return func() error {
		for _, obj := range objects {
			if err := e.TryGet(obj); err != nil || !lifecycle.IsReady(obj) {
				return fmt.Errorf("%s is not ready: %v: %w", obj.GetName(), *obj.StatusConditions(), err)
			}
		}
		return nil
	}
}

func equal[T comparable](what string, got func() []T, want ...T) func() error {
	return func() error {
		if !slices.Equal(got(), want) {
			return fmt.Errorf("%s: want %v, got %v", what, want, got())
		}
		return nil
	}
}

// refuseRecordedScripts fails the run if a script runs although status records it as finished.
func refuseRecordedScripts(r *faults.Run, e *ecosystem) {
	var mu sync.Mutex
	var broken error
	for program, step := range map[string]v2.UpgradeStep{dogutest.PreUpgrade: v2.StepPreUpgrade, dogutest.PostUpgrade: v2.StepPostUpgrade} {
		e.node.SetScript(program, func([]string) (string, int) {
			db := db1.Resource()
			if err := e.TryGet(db); err != nil || db.Status.Upgrade == nil || slices.Contains(db.Status.Upgrade.Finished, step) {
				mu.Lock()
				defer mu.Unlock()
				broken = errors.Join(err, fmt.Errorf("%s ran with the record %+v", step, db.Status.Upgrade))
			}
			return "", 0
		})
	}
	r.Invariant(func(faults.Write) error {
		mu.Lock()
		defer mu.Unlock()
		return broken
	})
}

func TestFaults(t *testing.T) {
	registries := sharedRegistries(t)
	installed := func(r *faults.Run) (*ecosystem, *v2.Dogu) {
		e, db := underFaults(r, registries), db1.Resource()
		r.Given(func() { r.Create(db) }, e.ready(db))
		return e, db
	}
	harness.Test(t,
		faults.Scenario{Name: "chain", Play: func(r *faults.Run) {
			e := underFaults(r, registries)
			if r.Under(faults.Crash) {
				r.AtLeastOnce(`Secret/wiki-script-output`) // A removal whose end was not recorded runs again, and finds no account.
			}
			db, wiki, blog := db1.Resource(), wiki1.Resource(), blog1.Resource()
			r.Step("install", func() { r.Create(blog, wiki, db) }, e.ready(db, wiki, blog), equal("accounts", e.node.Accounts, "db/wiki"))
			r.Barrier() // The shared health ConfigMap stays, and only an installation makes it.
			r.Step("delete", func() { r.Delete(db, wiki, blog) }, equal("accounts", e.node.Accounts), func() error {
				if e.TryGet(db) == nil {
					return errors.New("db is still there")
				}
				return nil
			})
		}},
		faults.Scenario{Name: "upgrade", Play: func(r *faults.Run) {
			e, db := installed(r)
			refuseRecordedScripts(r, e)
			r.Step("upgrade", func() { r.Edit(db, func() { db.Spec.Version = db2.Version }) }, e.ready(db),
				equal("post-upgrade", func() []string { return slices.Compact(e.runsOf(dogutest.PostUpgrade)) }, "db 2.0.0-1: /post-upgrade.sh 1.0.0-1 2.0.0-1"))
		}},
		faults.Scenario{Name: "checkpoint-and-rollback", Play: func(r *faults.Run) {
			e, postgres, tracker := underFaults(r, registries), postgres1.Resource(), tracker1.Resource()
			r.AtLeastOnce(`Pod/`) // A new process replaces the checkpoint pod, in which a copy may still be running.
			data := func() []string { return append(e.files("tracker", "."), e.node.Database("tracker_1")) }
			r.Given(func() { r.Create(postgres, tracker) }, e.ready(postgres, tracker))
			r.Given(func() {
				e.write("tracker", "index", "old")
				e.node.SetDatabase("tracker_1", "old schema")
			})
			r.Step("upgrade", func() { r.Edit(tracker, withCheckpoint(tracker, "2")) }, e.ready(tracker))
			r.Barrier()
			r.Step("roll back", func() {
				e.write("tracker", "index", "new")
				e.node.SetDatabase("tracker_1", "new schema")
				r.Edit(tracker, func() { tracker.Spec.Version = "1" })
			}, e.ready(tracker), equal("data", data, "index=old", "old schema"),
				equal("replaced files", func() []string { return e.files("tracker-replaced-1", "volume") }, "index=new"))
		}},
		faults.Scenario{Name: "resize-and-restart", Play: func(r *faults.Run) {
			e, db := installed(r)
			restart := restartOf("once", "db")
			r.Step("resize", func() { r.Edit(db, func() { db.Spec.Resources.MinDataVolumeSize = &fiveGiB }) }, e.ready(db))
			r.Step("restart", func() { r.Create(restart) }, e.ready(restart, db))
		}},
		faults.Scenario{Name: "retain-and-recreate", Play: func(r *faults.Run) {
			e, db := installed(r)
			// Unlike its UID, this stays through a restore.
			volume := func() []string { return []string{e.pvc("db").Annotations["quintet.dev/data-id"]} }
			first, again := volume()[0], db1.Resource()
			r.Step("retain", func() { r.Edit(db, func() { db.Spec.DeletionPolicy = v2.DeletionPolicyRetain }) }, e.ready(db))
			r.Step("delete", func() { r.Delete(db) })
			r.Barrier()
			r.Step("recreate", func() { r.Create(again) }, e.ready(again), equal("volume", volume, first))
		}},
	)
}

func TestFaultsInTransitions(t *testing.T) {
	t.Parallel()
	registries := sharedRegistries(t)
	type (
		field = faults.Field[*v2.Dogu]
		edits = []func(*v2.Dogu)
	)
	faults.Transitions[*v2.Dogu]{
		Base:  db1.Resource,
		Setup: func(r *faults.Run) { underFaults(r, registries) },
		Fields: []field{
			// An upgrade has run scripts, and the registry keeps earlier descriptors.
			{Path: "version", Effect: `^Deployment/db.*image`, OneWay: true, Ignore: []string{`^scripts`, `dogu-spec-db\.data\.1`}, Values: edits{func(d *v2.Dogu) { d.Spec.Version = db2.Version }}},
			{Path: "stopped", Effect: `^Deployment/db.*replicas`, Ignore: []string{`startedAt`}, Values: edits{func(d *v2.Dogu) { d.Spec.Stopped = true }}},
			{Path: "supportMode", Effect: `^Deployment/db`, Values: edits{func(d *v2.Dogu) { d.Spec.SupportMode = true }}},
			{Path: "exportMode", Effect: `^Deployment/db.*containers`, Values: edits{func(d *v2.Dogu) { d.Spec.ExportMode = true }}},
			{Path: "resources", Effect: `^PersistentVolumeClaim/db`, OneWay: true, Values: edits{
				func(d *v2.Dogu) { d.Spec.Resources.DataVolumeSize = "3Gi" },
				func(d *v2.Dogu) {
					d.Spec.Resources.MinDataVolumeSize, d.Spec.Resources.StorageClassName = &fiveGiB, new("growing")
				},
			}},
			{Path: "additionalMounts", Effect: `^Deployment/db.*volumes`, Values: edits{
				func(d *v2.Dogu) {
					d.Spec.AdditionalMounts = []v2.DataMount{{SourceType: "Secret", Name: "tls", Volume: "data", Subfolder: "ssl"}}
				},
				func(d *v2.Dogu) {
					d.Spec.AdditionalMounts = []v2.DataMount{{SourceType: "ConfigMap", Name: "tls", Volume: "localConfig"}}
				},
			}},
			{Path: "security", Effect: `^Deployment/db.*securityContext`, Values: edits{
				func(d *v2.Dogu) {
					d.Spec.Security = v2.Security{
						Capabilities: corev1.Capabilities{Add: []corev1.Capability{"SYS_TIME"}, Drop: []corev1.Capability{"ALL"}},
						RunAsNonRoot: new(true), ReadOnlyRootFileSystem: new(true),
						SELinuxOptions:  &corev1.SELinuxOptions{User: "u", Role: "r", Type: "t", Level: "s0"},
						SeccompProfile:  &corev1.SeccompProfile{Type: "Localhost", LocalhostProfile: new("p")},
						AppArmorProfile: &corev1.AppArmorProfile{Type: "Localhost", LocalhostProfile: new("p")},
					}
				},
				func(d *v2.Dogu) { d.Spec.Security.SeccompProfile = &corev1.SeccompProfile{Type: "RuntimeDefault"} },
			}},
		},
		Exempt: map[string]string{
			"name":                         "only its dogu namespace may change, and only with a flag: TestRiskyVersionChangesNeedTheirFlag",
			"additionalIngressAnnotations": "is accepted and not used",
			"deletionPolicy":               "shows only in a deletion, which the scenarios cover",
			"upgradeConfig":                "shows only in an upgrade: TestRiskyVersionChangesNeedTheirFlag",
			"pauseReconciliation":          "a dogu that is created paused is by design not like one paused later: TestModesShowInThePodAndInStatus",
		},
		Bad: map[string]func(*v2.Dogu){
			"unknown-version": func(d *v2.Dogu) { d.Spec.Version = "9" },
			"downgrade":       func(d *v2.Dogu) { d.Spec.Version = "0.1" },
			"capability":      func(d *v2.Dogu) { d.Spec.Security.Capabilities.Add = []corev1.Capability{"FLY"} },
		},
	}.Test(t, harness)

	faults.Transitions[*v2.DoguRestart]{
		Base:  func() *v2.DoguRestart { return restartOf("once", "db") },
		Setup: func(r *faults.Run) { underFaults(r, registries) },
		Fields: []faults.Field[*v2.DoguRestart]{
			{Path: "doguName", Immutable: true, Values: []func(*v2.DoguRestart){func(r *v2.DoguRestart) { r.Spec.DoguName = "wiki" }}},
		},
	}.Test(t, harness)
}
