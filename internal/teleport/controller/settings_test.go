package controller

import (
	"flag"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/pkg/operator"
)

func parseFlags(line string) (operator.Options, error) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return Definition().Parse(flags, strings.Fields("--watch-namespaces=a "+line))
}

func TestTheFlagsOfTeleportPlusStillWork(t *testing.T) {
	options, err := parseFlags("--metrics-addr=127.0.0.1:9 --enable-leader-election --master=https://127.0.0.1:1")
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1:9", options.MetricsAddress)
	assert.True(t, options.LeaderElect)
	assert.Equal(t, "https://127.0.0.1:1", options.APIServer)
}

func TestBadFlagsAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"--identity-file=i --auth-server=a --tctl-config=c": "act as the administrator",
		"--identity-file=i":         "needs --auth-server",
		"--command-timeout=0":       "must be positive",
		"--resync-interval=0":       "at least 1s",
		"--installation-id=a/b":     "--installation-id must",
		"--allowed-kinds=":          "at least one kind",
		"--allowed-kinds=role/user": "not a Teleport kind",
	} {
		_, err := parseFlags(line)
		assert.ErrorContains(t, err, want, line)
	}
}

func TestOutsideAPodTheOperatorNeedsANamespace(t *testing.T) {
	options, err := Definition().Parse(flag.NewFlagSet("", flag.ContinueOnError), nil)
	if own := operator.PodNamespace(); own != "" {
		require.NoError(t, err)
		assert.Equal(t, []string{own}, options.Namespaces)
		return
	}
	require.ErrorContains(t, err, "--watch-namespaces")
}
