package instance

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
)

var (
	certificateExpiry = loop.NewGauge("certificate_expiry_timestamp_seconds", "When the first of an Instance's certificates ends.")
	lastBackup        = loop.NewGauge("last_backup_timestamp_seconds", "When an Instance's last good backup ended.")
	lastVerified      = loop.NewGauge("last_verified_timestamp_seconds", "When a restore was last rehearsed with success; 0 unless the schedule verifies.")
	backupDue         = loop.NewGauge("backup_due_timestamp_seconds", "The first tick of an Instance's schedule after its last good backup.")
	takeoverPending   = loop.NewGauge("takeover_pending", "1 while an Instance's server is as the legacy operator made it.")
	dataLost          = loop.NewGauge("data_lost", "1 while an Instance's volume does not hold the data that it has served.")
	volumeLow         = loop.NewGauge("volume_low", "1 while less than 15% of an Instance's volume is free.")
)

func forgetSeries(instance client.ObjectKey) {
	loop.ForgetSeries(instance, certificateExpiry, lastBackup, lastVerified, backupDue, takeoverPending, dataLost, volumeLow)
}
