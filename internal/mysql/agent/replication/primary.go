package replication

import (
	"context"
	"log/slog"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/quintet-ops/quintet/internal/mysql/agent/member"
	"github.com/quintet-ops/quintet/internal/mysql/agent/scheduled"
	"github.com/quintet-ops/quintet/internal/mysql/agent/timezones"
	"github.com/quintet-ops/quintet/internal/mysql/gtid"
	"github.com/quintet-ops/quintet/internal/mysql/option"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

const (
	// ackTimeout is how long a commit waits for a replica before the primary stops admitting clients.
	ackTimeout = 5 * time.Second
	// eventsInterval is how often a primary reads which events are enabled.
	eventsInterval = time.Second
	// eventsPrecision is that of the list's time, so a busy primary's list changes only this often by itself.
	eventsPrecision = time.Minute
)

// stopWaitingForReplicas reports success for every commit that waits, so it is for a server that has been fenced
// or released. It takes up to a second, which is why the fence leaves it out.
const stopWaitingForReplicas = "SET GLOBAL rpl_semi_sync_source_enabled = OFF"

// lead opens the server, and then keeps it offline for as long as no replica could acknowledge a commit.
func (s *Service) lead(ctx context.Context, file *pb.MemberFile) error {
	known, seen := s.snapshot()
	inRun := func(do func(member.Session) error) error {
		return s.withSession(ctx, func(session member.Session) error {
			if session.RunID != file.GetPromotedRun() {
				return member.ErrRestarted
			}
			return do(session)
		})
	}
	if file.GetOpenedEpoch() < file.GetTerm().GetEpoch() {
		return inRun(func(session member.Session) error { return s.promote(ctx, session, file) })
	}
	if seen.report.GetServer() != pb.ServerState_SERVER_STATE_RUNNING || seen.report.GetFile().GetOpenedEpoch() != file.GetOpenedEpoch() {
		return nil
	}
	// A server that is told to stop by any other way than the launcher would report success for the commits that wait.
	switch online := !file.GetAcknowledged() || seen.replicas > 0 && seen.ackWait < ackTimeout; {
	case online && !seen.report.GetOnline() && file.GetAcknowledged():
		return inRun(func(session member.Session) error { return session.Run(ctx, "SET GLOBAL offline_mode = OFF") })
	case !online && seen.report.GetOnline():
		slog.Warn("No replica acknowledges commits. Going offline until one does")
		return inRun(func(session member.Session) error {
			if err := session.Run(ctx, "SET GLOBAL offline_mode = ON"); err != nil {
				return err
			}
			_, err := session.Kill(ctx, member.Clients+" AND NOT "+member.AgentSessions, 0)
			return err
		})
	case file.GetSchedulerStartTime() != nil && time.Now().After(file.GetSchedulerStartTime().AsTime()):
		return inRun(func(session member.Session) error {
			if err := s.startScheduler(ctx, session); err != nil {
				return err
			}
			return s.advance(file, func(file *pb.MemberFile) { file.SchedulerStartTime = nil })
		})
	case time.Since(known.eventsRead) > eventsInterval && seen.report.GetHeld() != known.eventsHeld:
		s.note(func(p *progress) { p.eventsRead, p.eventsHeld = time.Now(), seen.report.GetHeld() })
		return inRun(func(session member.Session) error { return s.recordEvents(ctx, session, file, eventsPrecision) })
	}
	return nil
}

// recordEvents puts a primary's events into its file, from which the operator copies them to the replicas.
func (s *Service) recordEvents(ctx context.Context, session member.Session, file *pb.MemberFile, precision time.Duration) error {
	events, isFresh, err := scheduled.List(ctx, session.Session, precision)
	if err == nil {
		err = s.advance(file, func(file *pb.MemberFile) { file.Events = events })
	}
	if isFresh || err != nil {
		s.note(func(p *progress) { p.eventsHeld = "" })
	}
	return err
}

// promote keeps the clients of a primary that is open already, and only starts to wait for replicas.
func (s *Service) promote(ctx context.Context, session member.Session, file *pb.MemberFile) error {
	isOpen, term := file.GetOpenedEpoch() > 0, file.GetTerm()
	if !isOpen {
		if err := s.takeOver(ctx, session); err != nil {
			return err
		}
	}
	if file.GetAcknowledged() {
		if err := session.Run(ctx, "SET GLOBAL rpl_semi_sync_source_enabled = ON"); err != nil {
			return err
		}
		// A marker that waits would hold up the clone from which the first replica may have to come.
		err := member.Await(ctx, func() (bool, error) {
			replicas, _, err := session.SemiSync(ctx)
			return replicas > 0, err
		})
		if err != nil {
			return err
		}
	} else if !isOpen {
		if err := session.Run(ctx, stopWaitingForReplicas); err != nil {
			return err
		}
	}
	if err := session.CommitEmpty(ctx, gtid.Single(term.GetGroup(), uint64(term.GetEpoch()))); err != nil {
		return err
	}
	if isOpen {
		return s.advance(file, func(file *pb.MemberFile) { file.OpenedEpoch = term.GetEpoch() })
	}
	schedulerStart, err := s.open(ctx, session, file)
	if err != nil {
		return err
	}
	return s.advance(file, func(file *pb.MemberFile) { file.OpenedEpoch, file.SchedulerStartTime = term.GetEpoch(), schedulerStart })
}

// takeOver applies the relay log and lets the agent write. It ends the readers first, since one can block a
// replicated change of a table.
func (s *Service) takeOver(ctx context.Context, session member.Session) error {
	if err := session.Run(ctx, "SET GLOBAL offline_mode = ON"); err != nil {
		return err
	}
	if _, err := session.Kill(ctx, member.Clients, s.observerID.Load()); err != nil {
		return err
	}
	c, err := session.Channel(ctx)
	if err == nil && !c.Applying && !c.Executed.Contains(c.Held) {
		err = session.Run(ctx, "START REPLICA SQL_THREAD")
	}
	if err == nil && c.Configured {
		if err = session.AwaitApplied(ctx); err == nil {
			err = session.ForgetSource(ctx)
		}
	}
	if err == nil {
		err = session.Run(ctx, "SET GLOBAL super_read_only = OFF")
	}
	if err != nil {
		return err
	}
	return timezones.Ensure(ctx, s.db)
}

// nudge commits an empty transaction. A replica does not repeat an acknowledgement that was lost, but its next
// one covers all before.
func (s *Service) nudge(ctx context.Context, seen observation) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	// The next look tries again.
	_ = s.withSession(ctx, func(session member.Session) error {
		var owned string
		if err := session.QueryRowContext(ctx, "SELECT REGEXP_REPLACE(@@global.gtid_owned, '#[0-9]+', '')").Scan(&owned); err != nil || session.RunID != seen.report.GetRun() {
			return err
		}
		taken, err := gtid.Parse(owned)
		if err != nil {
			return err
		}
		uuid := seen.report.GetServerUuid()
		return session.CommitEmpty(ctx, gtid.Single(uuid, taken.Union(seen.Executed).Last(uuid)+1))
	})
}

// open enables the events that ran on the former primary, and admits clients. It starts the scheduler, or else
// returns when that is due.
func (s *Service) open(ctx context.Context, session member.Session, file *pb.MemberFile) (*timestamppb.Timestamp, error) {
	runsEvents, err := s.runsEvents()
	if err != nil {
		return nil, err
	}
	start, err := scheduled.Resume(ctx, session.Session, scheduled.Predecessor{List: file.GetEvents(), Group: file.GetTerm().GetGroup(), RanEvents: runsEvents})
	if err != nil {
		return nil, err
	}
	if err := session.Run(ctx, "SET GLOBAL read_only = OFF", "SET GLOBAL offline_mode = OFF"); err != nil {
		return nil, err
	}
	if time.Now().Before(start) {
		return timestamppb.New(start), nil
	}
	return nil, s.startScheduler(ctx, session)
}

func (s *Service) startScheduler(ctx context.Context, session member.Session) error {
	if runsEvents, err := s.runsEvents(); err != nil || !runsEvents {
		return err
	}
	return session.Run(ctx, "SET GLOBAL event_scheduler = ON")
}

// runsEvents tells whether the Instance's options leave the scheduler on.
func (s *Service) runsEvents() (bool, error) {
	options, err := s.pod.RunningOptions()
	scheduler := options.Live.Get("event-scheduler")
	return scheduler == "" || option.IsOn(scheduler), err
}
