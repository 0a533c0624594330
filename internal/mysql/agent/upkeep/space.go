package upkeep

import (
	"context"
	"log/slog"

	"github.com/quintet-ops/quintet/internal/mysql/agent/boot"
	"github.com/quintet-ops/quintet/internal/mysql/agent/quote"
	"github.com/quintet-ops/quintet/internal/mysql/agent/sqlconn"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

const (
	// Below these shares of free space, the volume is reported, and binary logs are purged early.
	lowPercent, purgePercent = 15, 10
	// leastFree is what InnoDB extends a large tablespace by.
	leastFree = 4 << 20
)

func (s *Service) space() (pb.Space, error) {
	switch free, total, err := boot.Space(s.pod.Volume); {
	case err != nil:
		return pb.Space_SPACE_UNSPECIFIED, err
	case free < leastFree:
		return pb.Space_SPACE_FULL, nil
	case free < total/100*lowPercent:
		return pb.Space_SPACE_LOW, nil
	}
	return pb.Space_SPACE_AMPLE, nil
}

// keepRoom purges the oldest binary logs, expired or not, until a tenth of the volume is free.
func (s *Service) keepRoom(ctx context.Context) error {
	free, total, err := boot.Space(s.pod.Volume)
	missing := total/100*purgePercent - free
	if err != nil || missing <= 0 {
		return err
	}
	session, err := s.db.Session(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	logs, err := session.BinaryLogs(ctx)
	if len(logs) < 2 {
		return sqlconn.Ignore(err, sqlconn.ErrNoBinaryLog)
	}
	for ; len(logs) > 1 && missing > 0; logs = logs[1:] {
		missing -= logs[0].Size
	}
	slog.Warn("The volume is nearly full. Purging binary logs before they expire", "upTo", logs[0].Name)
	return session.Run(ctx, "PURGE BINARY LOGS TO "+quote.String(logs[0].Name))
}
