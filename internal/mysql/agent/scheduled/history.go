package scheduled

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/quintet-ops/quintet/internal/mysql/agent/sqlconn"
	"github.com/quintet-ops/quintet/internal/mysql/binlog"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// history is the predecessor's list, and this server's binary logs as far back as they have been needed.
type history struct {
	names

	former Predecessor
	listed map[binlog.EventName]*pb.Event
	// paths has the newest log first, and read has the content of the first ones.
	paths []string
	read  []log
}

// log is what one file says about events.
type log struct {
	statements []binlog.EventStatement
	// lastWrite is the latest commit time of a transaction that an event may have made.
	lastWrite time.Time
	// incomplete tells that the rest of the file could not be read.
	incomplete bool
}

func openHistory(ctx context.Context, session sqlconn.Session, former Predecessor) (*history, error) {
	h := &history{names: names{session: session}, former: former, listed: map[binlog.EventName]*pb.Event{}}
	var base string
	logs, err := session.BinaryLogs(ctx)
	err = errors.Join(err, session.QueryRowContext(ctx, "SELECT @@log_bin_basename, @@lower_case_table_names > 0").Scan(&base, &h.foldsSchemas))
	for _, file := range slices.Backward(logs) {
		h.paths = append(h.paths, filepath.Join(filepath.Dir(base), file.Name))
	}
	for _, listed := range former.List {
		h.listed[h.key(ctx, binlog.EventName{Schema: listed.GetSchema(), Name: listed.GetName()})] = listed
	}
	return h, errors.Join(err, h.err)
}

// reaches tells whether there is such a log, and it may have transactions from after a time.
func (h *history) reaches(index int, since time.Time) bool {
	if index >= len(h.paths) {
		return false
	}
	file, err := os.Stat(h.paths[index])
	return err == nil && file.ModTime().Add(clockSkew).After(since)
}

func (h *history) log(ctx context.Context, index int) log {
	if index < len(h.read) {
		return h.read[index]
	}
	var found log
	err := binlog.EachTransaction(h.paths[index], func(t binlog.Transaction, query binlog.Query) {
		if _, onEvent := binlog.ParseEventStatement(query); onEvent {
			statement, _ := binlog.ParseEventStatement(h.inUTF8(ctx, query))
			statement.From, statement.To = h.key(ctx, statement.From), h.key(ctx, statement.To)
			found.statements = append(found.statements, statement)
		} else if t.ID.Source != h.former.Group && t.Time.After(found.lastWrite) {
			found.lastWrite = t.Time
		}
	})
	if err != nil {
		found.incomplete = true
		slog.Warn("Cannot read all changes of events", "error", err.Error())
	}
	h.read = append(h.read, found)
	return found
}

// wasEnabled goes back from the last statement on an event, to one that gives its status or that the list knows.
func (h *history) wasEnabled(ctx context.Context, e event) bool {
	name := h.key(ctx, e.EventName)
	listed := h.listed[name]
	if listed != nil && listed.GetKnownUntil() == e.altered {
		return !listed.GetDisabled()
	}
	for index := 0; h.reaches(index, listed.GetListTime().AsTime()); index++ {
		statements := h.log(ctx, index).statements
		for i, statement := range slices.Backward(statements) {
			switch {
			case statement.To != name || h.createsNothing(ctx, index, i, e.created):
			case listed != nil && statement.Time <= listed.GetKnownUntil():
				return !listed.GetDisabled()
			case statement.Enables || statement.Disables:
				return statement.Enables
			default:
				name, listed = statement.From, h.listed[statement.From]
			}
		}
	}
	if listed == nil {
		slog.Warn("An event stays disabled, because nothing tells whether it was enabled", "schema", e.Schema, "event", e.Name)
	}
	return listed != nil && !listed.GetDisabled()
}

// createsNothing tells whether a log's statement is a CREATE EVENT IF NOT EXISTS that came after the event's creation.
// MySQL logs it anyway.
func (h *history) createsNothing(ctx context.Context, index, position int, created int64) bool {
	statements := h.log(ctx, index).statements
	statement, earlier := statements[position], statements[:position]
	if statement.Verb != "CREATE" || !statement.Conditional {
		return false
	}
	if statement.Time != created {
		return true
	}
	// A new log may have begun within that second.
	for index++; h.reaches(index, time.Unix(created, 0)); index++ {
		earlier = slices.Concat(h.log(ctx, index).statements, earlier)
	}
	for _, before := range slices.Backward(earlier) {
		if before.To == statement.To && before.Time == created && before.Verb != "DROP" {
			return true
		} else if before.From == statement.To {
			break
		}
	}
	return false
}

// mayHaveRun tells whether this server may hold writes of a one-time event. Those were committed after it was
// due, by the same clock.
func (h *history) mayHaveRun(ctx context.Context, e event) bool {
	since := time.Unix(e.due, 0)
	if !h.former.RanEvents || time.Until(since) > clockSkew {
		return false
	}
	// MySQL disables a one-time event as it begins.
	if listed := h.listed[h.key(ctx, e.EventName)]; listed != nil {
		if listed.GetDisabled() && listed.GetKnownUntil() == e.altered {
			return true
		} else if at := listed.GetListTime().AsTime(); !listed.GetDisabled() && at.After(since) {
			since = at
		}
	}
	found := h.lastWritten(ctx, since)
	return found.incomplete || !found.lastWrite.Before(since)
}

// afterLastRun returns the second after the predecessor's last write, whose clock may be ahead of this one. MySQL
// skips the runs of a recurring event that lie before the second in which its scheduler starts.
func (h *history) afterLastRun(ctx context.Context, now time.Time) time.Time {
	found := h.lastWritten(ctx, now)
	last := found.lastWrite
	if limit := now.Add(clockSkew); last.After(limit) {
		slog.Warn("The former primary's clock was too far ahead for the event scheduler to wait until its last commit", "commit", last)
		last = limit
	} else if found.incomplete && last.Before(now) {
		last = now
	}
	return last.Truncate(time.Second).Add(time.Second)
}

// lastWritten returns the newest log that has or may have a write, unless that is long before a time.
func (h *history) lastWritten(ctx context.Context, since time.Time) log {
	for index := 0; h.reaches(index, since); index++ {
		if found := h.log(ctx, index); found.incomplete || !found.lastWrite.IsZero() {
			return found
		}
	}
	return log{}
}
