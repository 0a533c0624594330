package operator

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// longestOutage stays below the two minutes of the charts' startup probe.
const longestOutage = 100 * time.Second

// awaitAPIServer waits out an outage. A leader exits when it cannot renew its lease, and if each new process
// exited too, the kubelet's backoff would keep the operator down long after the API server is back.
func awaitAPIServer(ctx context.Context, config *rest.Config, logger logr.Logger) error {
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	var last error
	if wait.PollUntilContextTimeout(ctx, time.Second, longestOutage, true, func(ctx context.Context) (bool, error) {
		err := api.RESTClient().Get().AbsPath("/readyz").Timeout(5 * time.Second).Do(ctx).Error()
		// A cluster may hide that path. What else it refuses, the start will say.
		if err == nil || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) {
			return true, nil
		}
		if last == nil {
			logger.Info("Waiting for the API server", "cause", err.Error())
		}
		last = err
		return false, nil
	}) != nil {
		return last
	}
	return nil
}
