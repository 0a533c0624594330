package controller_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
)

func TestSlowDynamicOptionsApplyAtOnceAndOthersWaitForTheWindow(t *testing.T) {
	s, instance := newTimedSiteWith(t, nil), newInstance()
	instance.Spec.MaintenanceSchedule = v1alpha1.MaintenanceSchedule{Schedule: "@every 24h", Duration: 60}
	s.ready(instance)
	const query = "SELECT @@max_connections, @@init_connect, @@back_log = 77"
	first := s.pod().UID
	s.Edit(instance, func() {
		instance.Spec.Config["max_connections"], instance.Spec.Config["init_connect"] = option("50"), option(`"DO '$(a)'"`)
	})
	s.WaitReady(instance)
	assert.Equal(t, []string{"50\tDO '$(a)'\t0"}, s.admin(query))
	s.operator.RequireRest()
	s.node.Hold(func() { s.Must(s.server().Restart(t.Context(), resources.MySQLContainer)) })
	assert.Equal(t, []string{"50\tDO '$(a)'\t0"}, s.admin(query), "a crash brings the old values back")

	s.Edit(instance, func() {
		instance.Spec.Config["back_log"] = option("77")
		delete(instance.Spec.Config, "max_connections")
	})
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "the next restart changes back-log")
	assert.Equal(t, []string{"back-log"}, instance.Status.Pending)
	assert.Equal(t, []string{"151\tDO '$(a)'\t0"}, s.admin(query))
	s.operator.RequireRest()
	assert.Equal(t, first, s.pod().UID)
	s.advance(24 * time.Hour)
	s.WaitFor(instance, func() bool { return instance.Status.Pending == nil && lifecycle.IsReady(instance) })
	assert.Equal(t, []string{"151\tDO '$(a)'\t1"}, s.admin(query))

	s.advance(2 * time.Hour)
	s.Edit(instance, func() { instance.Spec.NodeSelector = map[string]string{"disk": "ssd"} })
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "the next restart changes the pod's settings")
	s.ready(newOperation("now", v1alpha1.OperationTypeRestart))
	assert.Equal(t, instance.Spec.NodeSelector, s.pod().Spec.NodeSelector)

	// This starts on an empty volume, but not on one whose system tablespace has its size already.
	s.Edit(instance, func() {
		instance.Spec.MaintenanceSchedule, instance.Spec.Config["innodb_data_file_path"] = v1alpha1.MaintenanceSchedule{}, option(`"ibdata1:20M"`)
	})
	s.WaitReason(instance, v1alpha1.ReasonChangeRolledBack, "container mysql fails")
	s.ready(newUser("app"))
	s.operator.RequireRest()
	back := s.pod().UID
	s.Edit(instance, func() { delete(instance.Spec.Config, "innodb_data_file_path") })
	s.WaitReady(instance)
	assert.Equal(t, back, s.pod().UID)
}

func TestSlowAnUpgradeIsCheckedAndBackedUpFirstAndLocksNobodyOut(t *testing.T) {
	s, folder := newSite(t, quiet(), nil), s3.Folder(t)
	instance, user := hourly(0), newUser("app")
	instance.Spec.Image, instance.Spec.Config["default_authentication_plugin"] = "mysql:8.0.22", option(`"mysql_native_password"`)
	instance.Spec.BackupSchedule.Method = ""
	s.ready(instance, newStore(folder), user, newDatabase("shop"), newGrant("all"))
	s.admin("ALTER USER app IDENTIFIED WITH mysql_native_password BY 'first'", "CREATE USER stray IDENTIFIED BY 'x'", "CREATE TABLE shop.t (c DOUBLE AUTO_INCREMENT PRIMARY KEY)")
	first := s.pod().UID

	s.Edit(instance, func() { instance.Spec.Image = "mysql:8.4.2" })
	s.WaitReason(instance, v1alpha1.ReasonChangeRefused, "default-authentication-plugin")
	s.Edit(instance, func() {
		instance.Spec.Image = "mysql:9.6.0"
		delete(instance.Spec.Config, "default_authentication_plugin")
	})
	s.WaitReason(instance, v1alpha1.ReasonChangeRefused, "8.0.22 and cannot skip to the image's 9.6.0")
	s.Edit(instance, func() { instance.Spec.Image = "mysql:8.4.2" })
	blocked := s.WaitReason(instance, v1alpha1.ReasonUpgradeBlocked, "'stray'@'%'", "shop.t")
	assert.NotContains(t, blocked.Message, "'app'")
	assert.Equal(t, first, s.pod().UID)

	s.admin("DROP USER stray", "ALTER TABLE shop.t MODIFY c INT")
	s.operator.Resync()
	s.WaitReason(instance, v1alpha1.ReasonStatefulSetReady, "MySQL 8.4.2")
	s.Eventually(func() error { return s.as("app", "first", "SELECT * FROM shop.t") })
	backups := s.backups()
	require.Len(t, backups, 1)
	assert.Equal(t, "8.0.22 Copy", backups[0].Status.Details.ServerVersion+" "+string(backups[0].Status.Details.Method))

	s.Edit(instance, func() { instance.Spec.Image = "mysql:8.0.22" })
	s.WaitReason(instance, v1alpha1.ReasonChangeRefused, "8.4.2 and cannot go back")

	restored := mysqltest.SmallInstance("restored")
	restored.Spec.Image, restored.Spec.Restore.Backup = "mysql:9.6.0", backups[0].Name
	s.Create(restored)
	s.WaitReason(restored, v1alpha1.ReasonRestoreFailed, "8.0.22 and cannot skip")
	s.Edit(restored, func() { restored.Spec.Image = "mysql:8.4.2" })
	s.WaitReady(restored)
	_, err := s.node.Server("restored").Admin(t.Context(), "SELECT * FROM shop.t")
	require.NoError(t, err)
}
