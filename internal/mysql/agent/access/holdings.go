package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quintet-ops/quintet/internal/mysql/agent/quote"
	"github.com/quintet-ops/quintet/internal/mysql/privilege"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// holdingsQuery reads the grant tables, which unlike information_schema's views are indexed. Only mysql.db can
// hold a database under two spellings, so it has a condition of its own. Its flags are in the order of pb.Privilege.
const holdingsQuery = `
SELECT user, host, db, IF(@@partial_revokes, 'LITERAL', 'PATTERN'), db, '', CONCAT(
	select_priv, insert_priv, update_priv, delete_priv, create_priv, drop_priv, references_priv, index_priv, alter_priv,
	create_view_priv, show_view_priv, trigger_priv, create_tmp_table_priv, lock_tables_priv, create_routine_priv,
	alter_routine_priv, execute_priv, event_priv, grant_priv)
FROM mysql.db WHERE %[1]s
UNION ALL SELECT user, host, db, 'TABLE', table_name, '', table_priv FROM mysql.tables_priv WHERE %[2]s
UNION ALL SELECT user, host, db, 'COLUMN', table_name, column_name, column_priv FROM mysql.columns_priv WHERE %[2]s
UNION ALL SELECT user, host, db, routine_type, routine_name, '', proc_priv FROM mysql.procs_priv WHERE %[2]s`

var (
	escapeWildcards   = strings.NewReplacer("_", `\_`, "%", `\%`).Replace
	unescapeWildcards = strings.NewReplacer(`\_`, "_", `\%`, "%").Replace
)

// spelling returns how a grant must name the database to mean it alone. With partial_revokes on, names are
// literal and an escaped one matches nothing; with it off, they are patterns.
func spelling(database string, partialRevokes bool) string {
	if partialRevokes {
		return database
	}
	return escapeWildcards(database)
}

func (s *Service) allRights(ctx context.Context) ([]*pb.Rights, error) {
	return s.readRights(ctx, fmt.Sprintf(holdingsQuery, "TRUE", "TRUE"))
}

func (s *Service) rights(ctx context.Context, account *pb.AccountName, database string) (*pb.Rights, error) {
	ofAccount := "user = " + quote.String(account.GetUser()) + " AND host = " + quote.String(account.GetHost())
	found, err := s.readRights(ctx, holdingsOn(database, ofAccount))
	if err != nil || len(found) == 0 {
		return &pb.Rights{Account: account, Database: database}, err
	}
	return found[0], nil
}

// holdersOf returns the privileges of every account on one database.
func (s *Service) holdersOf(ctx context.Context, database string) ([]*pb.Rights, error) {
	return s.readRights(ctx, holdingsOn(database, "TRUE"))
}

// holdingsOn narrows holdingsQuery. It names a second spelling only if there is one, since MySQL plans a range scan for that.
func holdingsOn(database, accounts string) string {
	spellings := slices.Compact([]string{quote.String(database), quote.String(escapeWildcards(database))})
	return fmt.Sprintf(holdingsQuery, accounts+" AND db IN ("+strings.Join(spellings, ", ")+")", accounts+" AND db = "+spellings[0])
}

func (s *Service) readRights(ctx context.Context, query string) ([]*pb.Rights, error) {
	var found []*pb.Rights
	byKey := map[[3]string]*pb.Rights{}
	var user, host, db, kind, object, column, privileges string
	err := s.db.Each(ctx, query, nil, []any{&user, &host, &db, &kind, &object, &column, &privileges}, func() {
		database := unescapeWildcards(db)
		holding := &pb.Holding{Level: levelOf(kind, db, database), Object: object, Column: column}
		onObject := holding.Level > pb.Level_LEVEL_MISSPELT_DATABASE
		if onObject {
			holding.Privileges = parseStored(privileges).List()
		} else {
			holding.Privileges = parseFlags(privileges)
		}
		otherDatabase := db != database && (db != escapeWildcards(database) || onObject)
		if len(holding.Privileges) == 0 || otherDatabase {
			return
		}
		key := [3]string{user, host, database}
		if byKey[key] == nil {
			byKey[key] = &pb.Rights{Account: &pb.AccountName{User: user, Host: host}, Database: database}
			found = append(found, byKey[key])
		}
		byKey[key].Holdings = append(byKey[key].Holdings, holding)
	})
	for _, rights := range found {
		slices.SortFunc(rights.Holdings, func(a, b *pb.Holding) int {
			return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Column, b.Column))
		})
	}
	return found, err
}

func levelOf(kind, spelt, database string) pb.Level {
	switch {
	case kind != "LITERAL" && kind != "PATTERN":
		return pb.Level(pb.Level_value["LEVEL_"+kind])
	case spelt == spelling(database, kind == "LITERAL"):
		return pb.Level_LEVEL_DATABASE
	}
	return pb.Level_LEVEL_MISSPELT_DATABASE
}

func parseStored(list string) privilege.Set {
	var set privilege.Set
	for name := range strings.SplitSeq(list, ",") {
		if name == "Grant" {
			name = "Grant Option"
		}
		set |= privilege.Parse(name)
	}
	return set
}

// parseFlags reads one Y or N for each privilege.
func parseFlags(flags string) (held []pb.Privilege) {
	for i, flag := range flags {
		if flag == 'Y' {
			held = append(held, pb.Privilege_PRIVILEGE_SELECT+pb.Privilege(i))
		}
	}
	return held
}
