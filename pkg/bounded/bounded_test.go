package bounded_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quintet-ops/quintet/pkg/bounded"
)

func TestTheLimitItselfIsAllowed(t *testing.T) {
	full := strings.Repeat("x", 2<<10)
	read, err := bounded.ReadAll(strings.NewReader(full), len(full))
	require.NoError(t, err)
	require.Equal(t, full, string(read))

	_, err = bounded.ReadAll(strings.NewReader(full+"x"), len(full))
	require.EqualError(t, err, "more than the limit of 2 KiB")
}

func TestADrainingBufferAcceptsAllAndKeepsNothingAfterAGap(t *testing.T) {
	buffer := &bounded.Buffer{Limit: 1 << 20, Drain: true}
	for _, text := range []string{"start", strings.Repeat("x", 1<<20), "end"} {
		n, err := io.WriteString(buffer, text)
		require.NoError(t, err)
		require.Equal(t, len(text), n)
	}
	require.Equal(t, "start", string(buffer.Bytes()))
	require.EqualError(t, buffer.Err(), "more than the limit of 1 MiB")
}

func TestAListSaysHowManyItLeavesOut(t *testing.T) {
	letters := strings.Split("abcdefghijkl", "")
	require.Equal(t, "a,b,c,d,e,f,g,h,i,j", bounded.Join(letters[:10], ","))
	require.Equal(t, "a,b,c,d,e,f,g,h,i,j and 2 more", bounded.Join(letters, ","))
}
