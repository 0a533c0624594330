package scheduled

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/internal/mysql/binlog"
)

func TestADueEventCountsAsRunIfTheLogCannotBeRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "binlog.000001")
	// An encrypted binary log begins like this.
	require.NoError(t, os.WriteFile(path, []byte("\xfdbin\x01"), 0o600))
	h := &history{former: Predecessor{RanEvents: true}, paths: []string{path}}
	due := event{EventName: binlog.EventName{Schema: "shop", Name: "refund"}, once: true, due: time.Now().Add(-time.Second).Unix()}
	require.True(t, h.mayHaveRun(t.Context(), due))
}
