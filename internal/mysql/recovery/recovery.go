// Package recovery is the operator's part of a restore from a log archive, and what status says of an archive.
package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/quintet-ops/quintet/internal/mysql/archive"
	"github.com/quintet-ops/quintet/internal/mysql/gtid"
	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/store"
	"github.com/quintet-ops/quintet/internal/mysql/storeref"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

type reconciliation = lifecycle.Reconciliation[*v1alpha1.Instance]

// Describe says which moment of which archive a spec.restore names.
func Describe(spec v1alpha1.Restore) string {
	text := fmt.Sprintf("the archive of %s in Store %s", spec.Source, spec.Store)
	if spec.Timeline != "" {
		text += " on timeline " + spec.Timeline
	}
	switch until := spec.Until; {
	case until.Time != "":
		return text + " at " + until.Time
	case until.BeforeGTID != "":
		return text + " before " + until.BeforeGTID
	case until.ThroughGTID != "":
		return text + " through " + until.ThroughGTID
	}
	return text
}

func targetOf(spec v1alpha1.Restore) (*pb.Target, error) {
	target, until := &pb.Target{Timeline: spec.Timeline}, spec.Until
	if until.Time != "" {
		at, err := archive.ParseTime(until.Time)
		target.Time = timestamppb.New(at)
		return target, err
	}
	if text := cmp.Or(until.BeforeGTID, until.ThroughGTID); text != "" {
		id, err := gtid.ParseID(text)
		if until.BeforeGTID != "" {
			target.BeforeGtid = id.String()
		} else {
			target.ThroughGtid = id.String()
		}
		return target, err
	}
	return target, nil
}

// RestoreRequest returns the request for a spec.restore with a source, which PinRestorePoint has to complete.
func RestoreRequest(ctx context.Context, shared loop.Shared, instance *v1alpha1.Instance, reasons storeref.Reasons) (*pb.EnsureRestoreRequest, error) {
	spec := instance.Spec.Restore
	if _, err := targetOf(spec); err != nil {
		return nil, loop.InvalidSpec(fmt.Errorf("spec.restore.until: %w", err))
	}
	from, err := storeref.Find(ctx, shared.Live, instance.Namespace, spec.Store, reasons)
	if err != nil {
		return nil, fmt.Errorf("spec.restore: %w", err)
	}
	directory := archive.Directory(from.Spec.Prefix, spec.Source)
	err = from.CheckReadable(ctx, shared.Outside, "List", func(ctx context.Context, bucket *store.Bucket) error {
		_, err := bucket.List(ctx, directory)
		return err
	})
	return &pb.EnsureRestoreRequest{Dump: &pb.Dump{Store: from.Access}, Archive: directory, Source: Describe(spec)}, err
}

// PinRestorePoint has the pod's agent find the target once, and keeps that in status: the archive's end moves on.
func PinRestorePoint(ctx context.Context, shared loop.Shared, rec *reconciliation, agent members.Server, request *pb.EnsureRestoreRequest) error {
	instance, wanted := rec.Object, request.GetSource()
	if consent := instance.Status.Applied.Reinitializing; consent != "" {
		wanted += ", for Operation " + consent
	}
	if pinned := instance.Status.Restore; pinned == nil || pinned.Target != wanted {
		instance.Status.Restore = nil
		point, err := plan(ctx, shared, rec, agent, request)
		if err != nil {
			return err
		}
		instance.Status.Restore = restoreStatus(wanted, point)
		instance.Status.Restore.Base = archive.BaseLocation(request.GetArchive(), point.GetBase())
		if err := rec.Commit(ctx); err != nil {
			return err
		}
	}
	pinned := instance.Status.Restore
	request.Dump.Location, request.Point = pinned.Base, &pb.RestorePoint{Timeline: pinned.Timeline, Base: &pb.Base{Object: pinned.Base}, GtidSet: pinned.GTIDSet}
	if pinned.Time != nil {
		request.Point.Time = timestamppb.New(pinned.Time.Time)
	}
	return nil
}

func restoreStatus(target string, point *pb.RestorePoint) *v1alpha1.RestoreStatus {
	return &v1alpha1.RestoreStatus{
		Target: target, Timeline: point.GetTimeline(), Base: point.GetBase().GetObject(), GTIDSet: point.GetGtidSet(), Time: MicroTime(point.GetTime()),
	}
}

func plan(ctx context.Context, shared loop.Shared, rec *reconciliation, agent members.Server, request *pb.EnsureRestoreRequest) (*pb.RestorePoint, error) {
	target, err := targetOf(rec.Object.Spec.Restore)
	if err != nil {
		return nil, err
	}
	var syncErr error
	target.Synced, syncErr = syncSource(ctx, shared, rec.Object, request)
	// The end of a source that serves is its last commit, and not whatever happens to be stored.
	if syncErr != nil && rec.Object.Spec.Restore.Until == (v1alpha1.Until{}) && target.GetTimeline() == "" {
		return nil, lifecycle.Transient(v1alpha1.ReasonRestoring, "The source has to archive its last transactions first: %w", syncErr)
	}
	planned, err := members.Read(ctx, agent, pb.AgentServiceClient.PlanRestore, &pb.PlanRestoreRequest{Store: request.GetDump().GetStore(), Directory: request.GetArchive(), Target: target})
	switch {
	case err != nil:
		return nil, err
	case planned.GetUnreachable() != "":
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return nil, lifecycle.Stalled(v1alpha1.ReasonTargetUnreachable, "Cannot restore %s: %s", request.GetSource(), planned.GetUnreachable())
	case planned.GetPoint() == nil:
		rec.RequeueAfter(time.Second)
		return nil, lifecycle.Waiting(v1alpha1.ReasonRestoring, "The target is being looked up in the archive")
	}
	return planned.GetPoint(), nil
}

// syncSource returns nothing unless an Instance of this namespace writes that archive now.
func syncSource(ctx context.Context, shared loop.Shared, instance *v1alpha1.Instance, request *pb.EnsureRestoreRequest) (*pb.SyncPoint, error) {
	source, err := loop.Find[v1alpha1.Instance](ctx, shared.Client, instance.Namespace, instance.Spec.Restore.Source, v1alpha1.ReasonRestoring)
	if source == nil || source.UID == instance.UID || source.Spec.Archive == nil || !IsServing(source) {
		return nil, err
	}
	theirs, err := loop.Find[v1alpha1.Store](ctx, shared.Client, instance.Namespace, source.Spec.BackupSchedule.Store, v1alpha1.ReasonRestoring)
	if theirs == nil || theirs.Spec.Bucket != request.GetDump().GetStore().GetBucket() || archive.Directory(theirs.Spec.Prefix, source.Name) != request.GetArchive() {
		return nil, err
	}
	agent, err := shared.Members.Dial(ctx, source)
	if err != nil {
		return nil, err
	}
	response, err := members.Read(ctx, agent, pb.AgentServiceClient.SyncArchive, &pb.SyncArchiveRequest{})
	if errors.Is(err, members.ErrAgentTooOld) {
		return nil, nil
	}
	return response.GetSynced(), err
}
