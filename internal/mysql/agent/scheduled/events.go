// Package scheduled carries MySQL's events over to a server that takes another's place. MySQL replicates neither
// whether one is enabled nor whether it has run.
package scheduled

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/quintet-ops/quintet/internal/mysql/agent/quote"
	"github.com/quintet-ops/quintet/internal/mysql/agent/sqlconn"
	"github.com/quintet-ops/quintet/internal/mysql/binlog"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

const (
	// errNoSuchEvent is MySQL's number for an event that has been dropped.
	errNoSuchEvent = 1539
	// clockSkew is how far the clocks of two servers are allowed for to differ.
	clockSkew = time.Minute
)

// event has its times in Unix seconds.
type event struct {
	binlog.EventName

	definer string
	// replicated tells that MySQL has disabled it because it came from a primary, whether it was enabled there or not.
	enabled, replicated bool
	created, altered    int64
	// due is set if it runs once.
	due  int64
	once bool
}

func read(ctx context.Context, session sqlconn.Session) (events []event, err error) {
	const query = `SELECT event_schema, event_name, definer, status = 'ENABLED', status NOT IN ('ENABLED', 'DISABLED'),
		UNIX_TIMESTAMP(created), UNIX_TIMESTAMP(last_altered), execute_at IS NOT NULL,
		COALESCE(TIMESTAMPDIFF(SECOND, '1970-01-01', CONVERT_TZ(execute_at, time_zone, '+00:00')), 0)
		FROM information_schema.events ORDER BY 1, 2`
	var e event
	err = session.Each(ctx, query, nil, []any{&e.Schema, &e.Name, &e.definer, &e.enabled, &e.replicated, &e.created, &e.altered, &e.once, &e.due},
		func() { events = append(events, e) })
	return events, err
}

// set names the definer, or the event would from now on run as the agent.
func (e event) set(ctx context.Context, session sqlconn.Session, status string) error {
	at := strings.LastIndex(e.definer, "@")
	return sqlconn.Ignore(session.Run(ctx, fmt.Sprintf("ALTER DEFINER = %s EVENT %s.%s %s",
		quote.Account(e.definer[:at], e.definer[at+1:]), quote.Identifier(e.Schema), quote.Identifier(e.Name), status)), errNoSuchEvent)
}

// List returns a primary's events, with a time that is rounded down to the precision. It reports isFresh if one has
// changed so recently that another statement could get the same second.
func List(ctx context.Context, session sqlconn.Session, precision time.Duration) (list []*pb.Event, isFresh bool, err error) {
	now := time.Now()
	events, err := read(ctx, session)
	for _, e := range events {
		if e.altered >= now.Unix()-1 {
			e.altered, isFresh = e.altered-1, true
		}
		list = append(list, &pb.Event{
			Schema: e.Schema, Name: e.Name, Disabled: !e.enabled, KnownUntil: e.altered, ListTime: timestamppb.New(now.Truncate(precision)),
		})
	}
	return list, isFresh, err
}

// Predecessor is what a new primary knows of the one before it.
type Predecessor struct {
	// List is its last one, which may be outdated.
	List []*pb.Event
	// Group is the source of the transactions that only mark a promotion.
	Group string
	// RanEvents tells that its scheduler was on.
	RanEvents bool
}

// Resume leaves those events enabled that the predecessor had. It returns the time from which the scheduler repeats
// no run, which may be past.
func Resume(ctx context.Context, session sqlconn.Session, former Predecessor) (start time.Time, err error) {
	events, err := read(ctx, session)
	if err != nil || len(events) == 0 {
		return start, err
	}
	h, err := openHistory(ctx, session, former)
	if err != nil {
		return start, err
	}
	for _, e := range events {
		// One that came with a clone is enabled here.
		wanted := e.enabled || e.replicated && h.wasEnabled(ctx, e)
		repeats := wanted && e.once && h.mayHaveRun(ctx, e)
		if wanted && !e.once && start.IsZero() {
			start = h.afterLastRun(ctx, time.Now())
		}
		switch {
		case h.err != nil:
			err = h.err
		case repeats:
			slog.Warn("A one-time event is disabled, because the former primary may have run it", "schema", e.Schema, "event", e.Name)
			err = e.set(ctx, session, "DISABLE")
		case wanted && !e.enabled:
			err = e.set(ctx, session, "ENABLE")
		}
		if err != nil {
			return start, err
		}
	}
	return start, nil
}

// Replicated names the events that MySQL has disabled because they came through replication or a replay.
func Replicated(ctx context.Context, session sqlconn.Session) (found []string, err error) {
	events, err := read(ctx, session)
	for _, e := range events {
		if e.replicated {
			found = append(found, e.Schema+"."+e.Name)
		}
	}
	return found, err
}

// DisableDue disables the one-time events that were due by the last transaction of a replayed log, which has their writes.
func DisableDue(ctx context.Context, session sqlconn.Session, lastCommit time.Time) error {
	events, err := read(ctx, session)
	for _, e := range events {
		if err == nil && e.enabled && e.once && e.due <= lastCommit.Unix() {
			err = e.set(ctx, session, "DISABLE")
		}
	}
	return err
}
