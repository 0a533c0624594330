package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quintet-ops/quintet/internal/mysql/agent/boot"
	"github.com/quintet-ops/quintet/internal/mysql/agent/scheduled"
	"github.com/quintet-ops/quintet/internal/mysql/agent/sqlconn"
	"github.com/quintet-ops/quintet/internal/mysql/archive"
	"github.com/quintet-ops/quintet/internal/mysql/binlog"
	"github.com/quintet-ops/quintet/internal/mysql/dump"
	"github.com/quintet-ops/quintet/internal/mysql/gtid"
	"github.com/quintet-ops/quintet/internal/mysql/store"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// listed is how many events and XA transactions are named.
const listed = 100

// replay is the part of a timeline between a base and a target.
type replay struct {
	timeline archive.Timeline
	point    *pb.RestorePoint
	target   gtid.Set
	// lastCommit is that of the last transaction that was fed to the server.
	lastCommit time.Time
}

// findReplay returns nil if the request asks for none.
func findReplay(ctx context.Context, bucket *store.Bucket, request *pb.EnsureRestoreRequest, base *pb.Manifest) (r *replay, err error) {
	if request.GetPoint() == nil {
		return nil, nil
	}
	r = &replay{point: request.GetPoint()}
	toTheEnd := r.point.GetBase() == nil
	r.timeline, err = archive.Archive{Bucket: bucket, Directory: request.GetArchive()}.Timeline(ctx, r.point.GetTimeline())
	switch {
	case toTheEnd && errors.Is(err, store.ErrNotFound):
		return nil, nil // The backup has outlived its timeline.
	case err != nil:
		return nil, err
	case !toTheEnd:
		r.target, err = gtid.Parse(r.point.GetGtidSet())
		return r, err
	}
	bases, err := r.timeline.Bases(ctx)
	for _, known := range bases {
		if known.GetSha256() == base.GetSha256() {
			tip, err := r.timeline.Tip(ctx)
			r.target = tip.Through
			return r, err
		}
	}
	return nil, err // The log that followed it has been pruned.
}

// onto leaves the stage with exactly the target's transactions, or fails.
func (r *replay) onto(ctx context.Context, stage boot.Stage, progress *dump.Progress) (*pb.Replayed, error) {
	result := &pb.Replayed{Point: r.point}
	return result, stage.Replay(ctx, applierOptions(stage), func(ctx context.Context, db *sqlconn.DB) error {
		// The log may change any password, so there is no second login.
		session, err := db.Session(ctx, "SET SESSION lock_wait_timeout = 3600",
			// A group's log may alter this account, which each member creates for itself.
			"CREATE USER IF NOT EXISTS "+boot.ReplicationAccount+" IDENTIFIED BY RANDOM PASSWORD ACCOUNT LOCK")
		if err != nil {
			return err
		}
		defer session.Close()
		relay := &relayLog{session: session, stage: stage, progress: progress}
		defer relay.closeFile() //nolint:errcheck // It is only open after a failure.
		if relay.written, err = relay.executed(ctx); err != nil {
			return err
		}
		if err := r.feed(ctx, relay); err != nil {
			return err
		}
		if err := relay.apply(ctx); err != nil {
			return err
		}
		executed, err := relay.executed(ctx)
		if err == nil && (!executed.Contains(r.target) || !r.target.Contains(executed)) {
			err = fmt.Errorf("the replay has missed its target: it lacks the transactions %q, and has %q too many", r.target.Minus(executed), executed.Minus(r.target))
		}
		if err != nil {
			return err
		}
		return errors.Join(scheduled.DisableDue(ctx, session, r.lastCommit), listLeftovers(ctx, session, result))
	})
}

func (r *replay) feed(ctx context.Context, relay *relayLog) error {
	if relay.written.Contains(r.target) {
		return nil
	}
	span, err := r.timeline.Span(ctx)
	if err != nil {
		return err
	}
	first, err := r.timeline.Search(ctx, span, func(h archive.Header) bool { return !relay.written.Contains(h.Through) })
	if first.ChunkHeader == nil {
		return err
	}
	for chunk, err := range r.timeline.Chunks(ctx, archive.Span{First: first.GetNumber(), Last: span.Last}) {
		if err != nil {
			return err
		}
		// MySQL would replay past a hole without an error.
		if missing := chunk.Before.Minus(relay.written); len(missing) > 0 {
			return fmt.Errorf("the transactions %s are missing before chunk %d of timeline %s", missing, chunk.GetNumber(), chunk.GetTimeline())
		}
		err = chunk.Each(func(t binlog.Transaction, log *binlog.Reader) error {
			if !r.target.Has(t.ID) || relay.written.Has(t.ID) {
				return nil
			}
			r.lastCommit = t.Time
			return relay.add(ctx, chunk.Header, t, log)
		})
		if err != nil || relay.written.Contains(r.target) {
			return err
		}
		if relay.isFull() {
			if err := relay.apply(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// listLeftovers names what only the user can decide on.
func listLeftovers(ctx context.Context, session sqlconn.Session, result *pb.Replayed) error {
	disabled, err := scheduled.Replicated(ctx, session)
	if err != nil {
		return err
	}
	result.DisabledEvents = disabled[:min(len(disabled), listed)]
	var name, formatID, branchLength string
	var split int
	return session.Each(ctx, "XA RECOVER", nil, []any{&formatID, &split, &branchLength, &name}, func() {
		if len(result.PreparedXa) < listed && split <= len(name) {
			result.PreparedXa = append(result.PreparedXa, fmt.Sprintf("X'%x',X'%x',%s", name[:split], name[split:], formatID))
		}
	})
}
