package operatortest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/quintet-ops/quintet/pkg/operator"
)

// Request is one call that an operator made, to the API server or to an outside system.
type Request struct {
	// Name is a method and a path, or a system and an operation.
	Name  string
	Write bool
}

// Traffic records an operator's requests. Watches, leases and discovery are left out; a dry run is no write.
type Traffic struct {
	mu       sync.Mutex
	requests []Request
}

// Requests returns what was recorded since the last Reset.
func (t *Traffic) Requests() []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.requests)
}

// Writes returns the names of the writes since the last Reset.
func (t *Traffic) Writes() []string {
	var names []string
	for _, request := range t.Requests() {
		if request.Write {
			names = append(names, request.Name)
		}
	}
	return names
}

// Reset forgets what was recorded.
func (t *Traffic) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests = nil
}

func (t *Traffic) add(request Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests = append(t.requests, request)
}

// Record returns a copy of config whose requests are recorded.
func (t *Traffic) Record(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return RoundTripper(func(request *http.Request) (*http.Response, error) {
			if described, counts := Describe(request); counts {
				t.add(described)
			}
			return next.RoundTrip(request)
		})
	})
	return config
}

func (t *Traffic) outside(ctx context.Context, call operator.Call, do func(context.Context) error) error {
	t.add(Request{Name: call.System + " " + call.Operation, Write: call.Write})
	return operator.Measure(ctx, call, do)
}

// Describe classifies a request to the API server, and tells whether Traffic counts it.
func Describe(request *http.Request) (described Request, counts bool) {
	path, query := request.URL.Path, request.URL.Query()
	discovery := strings.Count(path, "/") <= 2 || strings.HasPrefix(path, "/apis/") && strings.Count(path, "/") == 3
	return Request{
		Name:  request.Method + " " + path,
		Write: request.Method != http.MethodGet && !query.Has("dryRun") && !strings.HasSuffix(path, "/exec"),
	}, !discovery && !query.Has("watch") && !strings.Contains(path, "/leases")
}

// RoundTripper adapts a function to http.RoundTripper.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip calls the function.
func (f RoundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
