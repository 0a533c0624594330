package recovery

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/bounded"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// IsServing tells whether an Instance has a primary that can archive.
func IsServing(instance *v1alpha1.Instance) bool {
	return instance.Status.Applied.DataID != "" && meta.IsStatusConditionTrue(instance.Status.Conditions, v1alpha1.ConditionServing) &&
		(!instance.IsReplicated() || instance.Status.Replication.IsServing())
}

// Condition returns Archiving, or nil.
func Condition(instance *v1alpha1.Instance) *metav1.Condition {
	return meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionArchiving)
}

// SetCondition sets Archiving.
func SetCondition(instance *v1alpha1.Instance, reason, message string) {
	lifecycle.SetCondition(instance, v1alpha1.ConditionArchiving, reason == v1alpha1.ReasonArchived, reason, message)
}

// SetStopping sets it for as long as a server may still keep its logs for an archive that is no longer wanted.
func SetStopping(instance *v1alpha1.Instance) {
	SetCondition(instance, v1alpha1.ReasonInstanceNotReady, "spec.archive is not set, which not every server has been told yet")
}

// MicroTime rounds as the API does, so that what is stored compares equal.
func MicroTime(at *timestamppb.Timestamp) *metav1.MicroTime {
	if at == nil {
		return nil
	}
	return new(metav1.NewMicroTime(at.AsTime().Truncate(time.Microsecond)))
}

// NoteServer puts into status what only the volume remembers: how it was restored, and that it was archiving.
func NoteServer(instance *v1alpha1.Instance, server *pb.Server) {
	if server.GetKeepsLogs() && instance.Spec.Archive == nil && Condition(instance) == nil {
		SetStopping(instance)
	}
	data := server.GetData()
	if replayed := data.GetReplayed(); replayed != nil {
		status := restoreStatus(data.GetRestoredFrom(), replayed.GetPoint())
		status.DisabledEvents, status.PreparedXA = replayed.GetDisabledEvents(), replayed.GetPreparedXa()
		instance.Status.Restore = status
	} else if !instance.IsReplicated() {
		instance.Status.Restore = nil
	}
}

// RestoreNotes point to what a replay has left to the user.
func RestoreNotes(instance *v1alpha1.Instance) (notes []string) {
	if status := instance.Status.Restore; status != nil && len(status.DisabledEvents) > 0 {
		notes = append(notes, "the restore left these events disabled: "+bounded.Join(status.DisabledEvents, ", "))
	}
	if status := instance.Status.Restore; status != nil && len(status.PreparedXA) > 0 {
		notes = append(notes, "the restore left the XA transactions of status.restore.preparedXA open")
	}
	return notes
}
