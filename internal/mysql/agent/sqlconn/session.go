package sqlconn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
)

// Session is one connection, with settings and locks that no other user of the pool sees.
type Session struct{ *sql.Conn }

// Session returns a connection on which the statements have run. Close it.
func (db *DB) Session(ctx context.Context, statements ...string) (Session, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return Session{}, err
	}
	session := Session{conn}
	if err = session.Run(ctx, statements...); err != nil {
		session.Close()
	}
	return session, err
}

// Close ends the connection: the error makes the pool discard it.
func (s Session) Close() { _ = s.Raw(func(any) error { return driver.ErrBadConn }) }

// Run stops at the first statement that fails.
func (s Session) Run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Each is DB.Each in this session.
func (s Session) Each(ctx context.Context, query string, args, columns []any, row func()) error {
	return each(ctx, s.QueryContext, query, args, columns, row)
}

// Row returns the first row by its columns' names, or nothing.
func (s Session) Row(ctx context.Context, query string) (map[string]string, error) {
	rows, err := s.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil || !rows.Next() {
		return nil, errors.Join(err, rows.Err())
	}
	values, targets, row := make([]sql.NullString, len(names)), make([]any, len(names)), map[string]string{}
	for i := range values {
		targets[i] = &values[i]
	}
	err = rows.Scan(targets...)
	for i, name := range names {
		row[name] = values[i].String
	}
	return row, err
}

// BinaryLog is one of the server's files.
type BinaryLog struct {
	Name string
	Size int64
}

// BinaryLogs returns the oldest first.
func (s Session) BinaryLogs(ctx context.Context) (logs []BinaryLog, err error) {
	var log BinaryLog
	var encrypted string
	err = s.Each(ctx, "SHOW BINARY LOGS", nil, []any{&log.Name, &log.Size, &encrypted}, func() { logs = append(logs, log) })
	return logs, err
}

func each(ctx context.Context, ask func(context.Context, string, ...any) (*sql.Rows, error), query string, args, columns []any, row func()) error {
	rows, err := ask(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		row()
	}
	return rows.Err()
}
