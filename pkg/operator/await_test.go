package operator

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

func TestTheStartWaitsUntilTheAPIServerAnswers(t *testing.T) {
	for _, answer := range []int{http.StatusOK, http.StatusForbidden} {
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if asked.Add(1) == 1 {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			w.WriteHeader(answer)
		}))
		t.Cleanup(server.Close)
		require.NoError(t, awaitAPIServer(t.Context(), &rest.Config{Host: server.URL}, logr.Discard()))
		assert.EqualValues(t, 2, asked.Load())
	}
}

func TestAnEndedWaitNamesItsCause(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	endAtFirstLog := funcr.New(func(_, _ string) { cancel() }, funcr.Options{})
	require.ErrorContains(t, awaitAPIServer(ctx, &rest.Config{Host: server.URL}, endAtFirstLog), "connection refused")
}
