package agent_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

func (p *pod) server() *pb.Server {
	p.t.Helper()
	p.connect()
	response, err := p.GetServer(p.t.Context(), &pb.GetServerRequest{})
	require.NoError(p.t, err)
	return response.GetServer()
}

func TestSlowADumpNamesWhatItCannotHoldAndARestoreChecksTheRest(t *testing.T) {
	source, folder := shared(t), s3.Folder(t)
	source.mustRun("CREATE DATABASE shop", "USE shop",
		"CREATE TABLE plain (c TEXT) ENGINE = MyISAM", "INSERT INTO plain VALUES ('tea')",
		"CREATE TABLE wide (c LONGBLOB)", "INSERT INTO wide VALUES (REPEAT(x'00ff', 32 * 1024 * 1024 - 512))",
		"CREATE TABLE docs (j JSON)", "INSERT INTO docs VALUES (JSON_OBJECT('n', 12345678901234567890.12))",
		"CREATE TABLE days (ts TIMESTAMP, d DATE AS (DATE(ts)) STORED)", "CREATE TABLE utc LIKE days",
		"SET time_zone = '+09:00'", "INSERT INTO days (ts) VALUES ('2024-01-02 03:00:00')", "INSERT INTO utc (ts) VALUES ('2024-01-02 12:00:00')",
		"CREATE TABLE changed (a INT, b INT)", "CREATE VIEW broken AS SELECT b FROM changed",
		"CREATE TRIGGER stale BEFORE UPDATE ON changed FOR EACH ROW SET NEW.b = 1", "CREATE TRIGGER fine BEFORE INSERT ON changed FOR EACH ROW SET NEW.a = 'NEW.b' /* OLD.b */",
		"ALTER TABLE changed DROP COLUMN b")
	requireJob(t, source.tryBackup(dumpIn(folder, "shop.tar.zst")).GetJob(), pb.JobState_JOB_STATE_NEEDS_DUMP, "shop.plain is not InnoDB")
	d := dumpIn(folder, "shop.sql.zst")
	omissions := source.backUp(d).GetOmissions()
	require.Len(t, omissions, 4, omissions)
	for i, named := range []string{"`d` of `shop`.`days`", "`j` of `shop`.`docs`", "view `shop`.`broken`", "trigger `shop`.`stale`"} {
		assert.Contains(t, omissions[i], named)
	}
	_, peak, err := operatortest.Memory(source.PID(resources.AgentContainer))
	require.NoError(t, err)
	assert.Less(t, peak, 512.0, "the largest row fits the agent's default limit")

	// The text is changed, and the manifest's SHA-256 with it, as if the dump had been wrong from the start.
	p := awaitingRestore(t)
	source.admin("DROP TABLE shop.wide")
	small := dumpIn(folder, "small.sql")
	sum := source.backUp(small).GetSha256()
	text := bytes.Replace(folder.Get(small.GetLocation()), []byte("('tea')"), []byte("('tee')"), 1)
	assert.Contains(t, string(text), "-- CREATE DEFINER=`root`@`localhost` TRIGGER", "the text of what is left out is kept")
	folder.Put("small.sql", text)
	folder.Put("small.sql.manifest.json", bytes.Replace(folder.Get(small.GetLocation()+".manifest.json"), []byte(sum), fmt.Appendf(nil, "%x", sha256.Sum256(text)), 1))
	assert.Contains(t, p.tryRestore(&pb.EnsureRestoreRequest{Dump: small}), "`shop`.`plain` does not have the checksum")

	require.Empty(t, p.tryRestore(&pb.EnsureRestoreRequest{Dump: d}))
	assert.Equal(t, []string{fmt.Sprint("tea\t", 64<<20-1024, "\tfine")},
		p.admin("SELECT c, (SELECT LENGTH(c) FROM shop.wide), (SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = 'shop') FROM shop.plain"))
	assert.Subset(t, p.server().GetData().GetDifferences(), omissions)
}

func TestACopyFindsADamagedPageAndLeavesNothing(t *testing.T) {
	p, folder := ownPod(t), s3.Folder(t)
	require.NoError(t, p.start(t.Context()))
	p.admin("CREATE DATABASE shop", "CREATE TABLE shop.t AS SELECT 'a row that rots' AS c")
	p.Stop()
	path := filepath.Join(p.Volume(), "data", "shop", "t.ibd")
	pages, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.Replace(pages, []byte("rots"), []byte("rats"), 1), 0o600))
	// These are the list of pages to read at the start, and what a killed agent leaves.
	require.NoError(t, os.Remove(filepath.Join(p.Volume(), "data", "ib_buffer_pool")))
	require.NoError(t, os.MkdirAll(filepath.Join(p.Volume(), "quintet-copy", "shop"), 0o700))
	require.NoError(t, p.start(t.Context()))
	p.connect()
	requireJob(t, p.tryBackup(dumpIn(folder, "rotten.tar.zst")).GetJob(), pb.JobState_JOB_STATE_FAILED, "of shop/t.ibd is damaged")
	assert.Empty(t, folder.Names())
	assert.NotContains(t, p.volume(), "quintet-copy")
}

const foreignDump = `/*M!999999\- enable the sandbox mode */
-- MariaDB dump 10.19
-- Server version	10.11.9-MariaDB
CREATE DATABASE /*!32312 IF NOT EXISTS*/ ~mysql~ /*!40100 DEFAULT CHARACTER SET latin1 */;
USE ~mysql~;
DROP TABLE IF EXISTS ~user~;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ ~shop~;
USE ~shop~;
CREATE TABLE ~orders~ (~item~ varchar(9));
CREATE TABLE ~audit~ (~item~ varchar(9));
/*!50003 SET sql_mode              = 'STRICT_TRANS_TABLES,NO_AUTO_CREATE_USER,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=~owner~@~%~*/ /*!50003 TRIGGER logged AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit VALUES (NEW.item) */;;
DELIMITER ;
-- Dump completed on 2030-01-01  0:00:00
`

func TestSlowOthersScriptsLoadWholeAndTheirErrorsQuoteNoRow(t *testing.T) {
	p, folder := awaitingRestore(t), s3.Folder(t)
	load := func(name, text string) string {
		folder.Put(name, []byte(strings.ReplaceAll(text, "~", "`")))
		return p.tryRestore(&pb.EnsureRestoreRequest{Dump: dumpIn(folder, name), Database: "shop"})
	}
	assert.Contains(t, load("cut.sql", "SET autocommit = 0;\nCREATE TABLE t (c INT);\nDELIMITER //\nINSERT INTO t VALUES (1)"), "ends inside a transaction")
	cause := load("twice.sql", "CREATE TABLE t (c CHAR(9) PRIMARY KEY);\nINSERT INTO t VALUES ('private'), ('private');")
	assert.Contains(t, cause, "1062")
	assert.NotContains(t, cause+p.Log(resources.PrepareContainer), "private")

	require.Empty(t, load("foreign.sql", strings.ReplaceAll(foreignDump, "\n", "\r\n")))
	assert.Equal(t, []string{"tea"}, p.admin("INSERT INTO shop.orders VALUES ('tea')", "SELECT * FROM shop.audit"))
	assert.Equal(t, []string{"Y\tN"}, p.admin("SELECT account_locked, select_priv FROM mysql.user WHERE user = 'owner'"))
	assert.Regexp(t, "accounts are of another kind.*owner@%", fmt.Sprint(p.server().GetData().GetDifferences()))
}
