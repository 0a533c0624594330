package logarchive

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/recovery"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

var (
	pendingSince = loop.NewGauge("archive_pending_since_timestamp_seconds", "When an Instance's oldest transaction that is not archived was committed; 0 if there is none.")
	lastGap      = loop.NewGauge("archive_gap_timestamp_seconds", "When an Instance's present timeline began, if that was after a gap; else 0.")
	hasBase      = loop.NewGauge("archive_has_base", "1 while an Instance's present timeline has a backup to be replayed onto.")
)

func recordMetrics(instance *v1alpha1.Instance, state *pb.ArchiveState) {
	var gap int64
	if timeline := state.GetTimeline(); timeline.GetFollowsGap() {
		gap = timeline.GetStartTime().GetSeconds()
	}
	pendingSince.Set(instance, float64(state.GetPendingSince().GetSeconds()))
	lastGap.Set(instance, float64(gap))
	hasBase.SetFlag(instance, state.GetFrom() != nil)
}

// recordTrouble is for an agent that cannot be asked. What it has not archived may be as old as the condition.
func recordTrouble(instance *v1alpha1.Instance) {
	pendingSince.SetTime(instance, recovery.Condition(instance).LastTransitionTime.Time)
}

func forgetMetrics(instance client.ObjectKey) {
	loop.ForgetSeries(instance, pendingSince, lastGap, hasBase)
}
