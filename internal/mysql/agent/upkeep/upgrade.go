package upkeep

import (
	"context"
	"errors"
	"fmt"

	"github.com/quintet-ops/quintet/internal/mysql/agent/sqlconn"
	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/internal/mysql/option"
	"github.com/quintet-ops/quintet/internal/mysql/release"
	"github.com/quintet-ops/quintet/pkg/bounded"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// CheckUpgrade implements the RPC.
func (s *Service) CheckUpgrade(ctx context.Context, request *pb.CheckUpgradeRequest) (*pb.CheckUpgradeResponse, error) {
	next, err := release.Parse(request.GetVersion())
	if err != nil {
		return nil, sqlconn.Invalid(err)
	}
	response := &pb.CheckUpgradeResponse{}
	if next.Before(release.Version{8, 4}) {
		return response, nil
	}
	if !next.Before(release.Version{9}) || !option.IsOn(option.List(request.GetOptions()).Get("mysql-native-password")) {
		var user, host string
		// The pod's own accounts get their plugin at each start.
		const query = "SELECT user, host FROM mysql.user WHERE plugin = 'mysql_native_password' AND account_locked = 'N' AND (host <> 'localhost' OR user NOT IN (?, ?)) ORDER BY 1, 2"
		err = s.db.Each(ctx, query, []any{layout.RootUser, layout.ExporterUser}, []any{&user, &host}, func() {
			response.LockedOut = append(response.LockedOut, &pb.AccountName{User: user, Host: host})
		})
	}
	for _, check := range obstacles {
		names, checkErr := s.db.Column(ctx, check.query)
		if err = errors.Join(err, checkErr); len(names) > 0 {
			response.Obstacles = append(response.Obstacles, fmt.Sprintf(check.message, bounded.Join(names, ", ")))
		}
	}
	return response, err
}

// obstacles stop an upgrade to 8.4 or later after it has begun.
var obstacles = []struct{ query, message string }{
	{
		"SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.columns WHERE data_type IN ('float', 'double') AND extra LIKE '%auto_increment%'",
		"AUTO_INCREMENT on a FLOAT or DOUBLE column is gone; change it in %s",
	},
	{
		`SELECT DISTINCT CONCAT(s.table_schema, '.', s.table_name) FROM information_schema.statistics s JOIN information_schema.partitions p USING (table_schema, table_name)
			WHERE s.sub_part IS NOT NULL AND s.non_unique = 0 AND p.partition_method LIKE '%KEY'
			AND (IFNULL(p.partition_expression, '') = '' AND s.index_name = 'PRIMARY' OR INSTR(p.partition_expression, CONCAT(CHAR(96 USING ascii), s.column_name, CHAR(96 USING ascii))))`,
		"partitioning by a key with a column prefix is gone; change it in %s",
	},
}
