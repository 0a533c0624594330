package controller_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/harness/dogutest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

var (
	postgres1, postgres2 = dogutest.PostgreSQL("1"), dogutest.PostgreSQL("2")
	tracker1, tracker2   = dogutest.Tracker("tracker", "1"), dogutest.Tracker("tracker", "2")
	forum1               = dogutest.Tracker("forum", "1")
)

func (e *ecosystem) write(pvc, file, content string) {
	e.Must(os.MkdirAll(e.node.Volume(pvc), 0o700))
	e.Must(os.WriteFile(filepath.Join(e.node.Volume(pvc), file), []byte(content), 0o600))
}

// files lists a directory of a volume as name=content.
func (e *ecosystem) files(pvc, directory string) (files []string) {
	entries, _ := os.ReadDir(filepath.Join(e.node.Volume(pvc), directory)) // A missing one has no files.
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(e.node.Volume(pvc), directory, entry.Name()))
		files = append(files, entry.Name()+"="+string(content))
	}
	return files
}

// migrateAndFail has post-upgrade change the tracker's files and schema before it fails.
func (e *ecosystem) migrateAndFail() {
	e.write("tracker", ".index", "old")
	e.node.SetDatabase("tracker_1", "old schema")
	e.node.SetScript(dogutest.PostUpgrade, func([]string) (string, int) {
		e.write("tracker", ".index", "new")
		e.write("tracker", "extra", "new")
		e.node.SetDatabase("tracker_1", "new schema")
		return "", 1
	})
}

func withCheckpoint(dogu *v2.Dogu, version string) func() {
	return func() { dogu.Spec.Version, dogu.Spec.UpgradeConfig.Checkpoint = version, new(true) }
}

func TestSlowARollbackRestoresOneConsumerAndKeepsTheFailedState(t *testing.T) {
	e := newEcosystem(t, postgres1, tracker1, tracker2, forum1).start()
	_, tracker, _ := e.install(postgres1), e.install(tracker1), e.install(forum1)
	e.setConfig("tracker-config", "# Mine\ntheme: old\n")
	e.migrateAndFail()
	e.Edit(tracker, withCheckpoint(tracker, "2"))
	e.WaitReason(tracker, v2.ReasonUpgradeScriptFailed, "restores the checkpoint")
	assert.Equal(t, "1", tracker.Status.CheckpointVersion)
	e.setConfig("tracker-config", "theme: [unfinished")
	e.node.SetDatabase("forum_1", "newer rows")

	e.Edit(tracker, func() { tracker.Spec.Version = "1" })
	e.WaitReady(tracker)
	assert.Equal(t, []string{".index=old"}, e.files("tracker", "."))
	assert.Equal(t, []string{"old schema", "newer rows"}, []string{e.node.Database("tracker_1"), e.node.Database("forum_1")})
	assert.Equal(t, "# Mine\ntheme: old\n", e.configMap("tracker-config").Data["config.yaml"])
	assert.Equal(t, "s3cret:tracker", e.sensitive("tracker")["sa-postgresql/password"])
	assert.Equal(t, "1", e.deployment("tracker").Spec.Template.Labels["dogu.version"])
	assert.Equal(t, []int{1, 1}, []int{e.node.Starts("postgresql"), e.node.Starts("forum")})

	assert.Equal(t, []string{".index=new", "extra=new"}, e.files("tracker-replaced-1", "volume"))
	assert.Contains(t, e.files("tracker-replaced-1", "."), "postgresql.dump=new schema")
	assert.Equal(t, "theme: [unfinished", string(e.secret("tracker-replaced-1").Data["config.yaml"]))
	e.WaitGone(&corev1.Pod{ObjectMeta: named("tracker-checkpointpod")})
	e.operator.RequireRest()

	// The next upgrade has a checkpoint of its own, and a finished one can be undone too.
	e.write("tracker", ".index", "later")
	e.node.SetScript(dogutest.PostUpgrade, nil)
	e.Edit(tracker, func() { tracker.Spec.Version = "2" })
	e.WaitReady(tracker)
	e.write("tracker", ".index", "latest")
	e.Edit(tracker, func() { tracker.Spec.Version = "1" })
	e.WaitReady(tracker)
	assert.Equal(t, []string{".index=later"}, e.files("tracker", "."))
	assert.Equal(t, []string{".index=latest"}, e.files("tracker-replaced-2", "volume"))
	e.pvc("tracker-replaced-1")

	e.ask(tracker, v2.ActionRemoveCheckpoint)
	e.WaitFor(tracker, func() bool { return tracker.Status.CheckpointVersion == "" })
	assert.Equal(t, "forum postgresql tracker", e.Run("get", "pvc", "--output=jsonpath={.items[*].metadata.name}"))
}

func TestSlowADamagedDumpStopsARollbackBeforeItChangesAnything(t *testing.T) {
	e := newEcosystem(t, postgres1, tracker1, tracker2).start("--checkpoint-by-default")
	_, tracker := e.install(postgres1), e.install(tracker1)
	e.migrateAndFail()
	e.Edit(tracker, func() { tracker.Spec.Version = "2" })
	e.WaitReason(tracker, v2.ReasonUpgradeScriptFailed)
	e.write("tracker-checkpoint", "postgresql.dump", "old sch")
	e.Edit(tracker, func() { tracker.Spec.Version = "1" })
	e.WaitReason(tracker, v2.ReasonCheckpointFailed, "tracker_1 is damaged")
	assert.Equal(t, []string{".index=new", "extra=new"}, e.files("tracker", "."))
	assert.Equal(t, "new schema", e.node.Database("tracker_1"))

	e.Delete(tracker)
	e.WaitGone(tracker)
	assert.Equal(t, "postgresql", e.Run("get", "pvc", "--output=jsonpath={.items[*].metadata.name}"))
}

func TestAProducersCheckpointStopsItsConsumersUntilTheEnd(t *testing.T) {
	e := newEcosystem(t, postgres1, postgres2, tracker1, forum1).start()
	postgres, tracker := e.install(postgres1), e.install(tracker1)
	e.Edit(tracker, func() { tracker.Spec.PauseReconciliation = true })
	e.WaitReason(tracker, lifecycle.ReasonPaused)
	e.node.SetScript(dogutest.PostUpgrade, fails)
	e.Edit(postgres, withCheckpoint(postgres, "2"))
	e.WaitReason(postgres, v2.ReasonCheckpointing, "dogu tracker has not stopped")
	assert.Equal(t, int32(1), *e.deployment("postgresql").Spec.Replicas)

	e.Edit(tracker, func() { tracker.Spec.PauseReconciliation = false })
	e.WaitReason(postgres, v2.ReasonUpgradeScriptFailed)
	e.WaitReason(tracker, v2.ReasonStoppedForProducer, "postgresql")
	assert.Equal(t, int32(0), *e.deployment("tracker").Spec.Replicas)

	e.node.SetScript(dogutest.PostUpgrade, nil)
	e.WaitReady(postgres, tracker)
	e.install(forum1)
	e.Edit(postgres, func() { postgres.Spec.Version = "1" })
	e.WaitReason(postgres, v2.ReasonUpgradeRefused, "would lose the account of forum")
}

func TestACheckpointIsRefusedForADatabaseWithoutARecipe(t *testing.T) {
	maria := dogutest.Database("1")
	maria.Name = "demo/mariadb"
	shop1, shop2 := plain("shop", `"ServiceAccounts": [{"Type": "mariadb"}]`), plain("shop", "")
	shop2.Version = "2"
	e := newEcosystem(t, maria, shop1, shop2).start()
	_, shop := e.install(maria), e.install(shop1)
	e.Edit(shop, withCheckpoint(shop, "2"))
	e.WaitReason(shop, v2.ReasonUpgradeRefused, "a database in mariadb")
	assert.Equal(t, 1, e.node.Starts("shop"))
}

func TestSlowWithASnapshotClassTheVolumeIsSavedAsASnapshot(t *testing.T) {
	e := newEcosystem(t, db1, db2)
	// Snapshots are polled.
	suite.Start(e.User, operatortest.Launch{Args: []string{"--checkpoint-snapshot-class=fast", "--dogu-registry-endpoint=" + e.registries.URL}})
	db := e.install(db1)
	volume := e.pvc("db").UID
	takeSnapshot := func(name, reason string) {
		e.WaitReason(db, reason, "VolumeSnapshot "+name+" is not ready")
		assert.Equal(t, int32(0), *e.deployment("db").Spec.Replicas)
		assert.JSONEq(t, `{"volumeSnapshotClassName": "fast", "source": {"persistentVolumeClaimName": "db"}}`, e.Run("get", "volumesnapshot", name, "--output=jsonpath={.spec}"))
		e.Must(os.CopyFS(e.node.Volume(name+"-restore"), os.DirFS(e.node.Volume("db"))))
		e.Run("patch", "volumesnapshot", name, "--type=merge", `--patch={"status": {"readyToUse": true}}`)
	}
	e.write("db", "table", "old")
	e.Edit(db, withCheckpoint(db, db2.Version))
	takeSnapshot("db-checkpoint", v2.ReasonCheckpointing)
	e.WaitReady(db)

	e.write("db", "table", "new")
	e.Edit(db, func() { db.Spec.Version = db1.Version })
	takeSnapshot("db-replaced-1", v2.ReasonRollingBack)
	e.WaitReady(db)
	assert.Equal(t, []string{"table=old"}, e.files("db", "."))
	assert.Equal(t, volume, e.pvc("db").UID)
	e.WaitGone(&corev1.PersistentVolumeClaim{ObjectMeta: named("db-checkpoint-restore")})
}
