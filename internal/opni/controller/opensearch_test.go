package controller_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	aiv1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/ai/v1beta1"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
	"github.com/quintet-ops/quintet/test/harness/opnitest"
	"github.com/quintet-ops/quintet/test/harness/opnitest/standin"
)

// send acts on OpenSearch behind the operator's back.
func (s *site) send(method, path, body string) {
	request, answer := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.SetBasicAuth(standin.Username, standin.Password)
	s.search.ServeHTTP(answer, request)
	require.Less(s.T, answer.Code, 300, answer.Body)
}

func TestAnOutageOfOpenSearchHoldsNoWorkloadBack(t *testing.T) {
	s := newSite(t)
	s.install("", "--recheck-interval=1s")
	s.WaitReady(s.cluster)
	s.search.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	s.WaitReason(s.cluster, aiv1beta1.ReasonOpenSearchFailed, "503")
	assert.Equal(t, corev1beta1.StateError, s.cluster.Status.IndexState)
	s.waitRolled(drain, func() { s.patch(s.cluster, "version: v2") })
	s.search.Intercept(nil)
	s.WaitReady(s.cluster)

	s.send(http.MethodDelete, "/templates", "")
	assert.Contains(t, s.WaitEvent(s.cluster, lifecycle.ReasonDriftRepaired).Note, "index templates")
	assert.Contains(t, s.search.Contents().Indices, "templates")
}

func TestOpenSearchIsNeverUsedUnverified(t *testing.T) {
	s := newSite(t)
	s.search = opnitest.StartSearch(s.User)
	s.search.WithoutISM()
	s.search.Publish(s.User, "opensearch.org")
	s.Create(s.nats, s.cluster, opnitest.Secret("opni-admin-password", "password", "outdated"))
	s.start()
	s.WaitReason(s.cluster, corev1beta1.ReasonNotFound, "cannot be verified", "opni-ca")
	s.Create(opnitest.Secret("opni-http-cert", "ca.crt", string(opnitest.StartSearch(s.User).CA)))
	s.WaitReason(s.cluster, aiv1beta1.ReasonOpenSearchFailed, "unknown authority")
	s.Create(opnitest.Secret("opensearch-opni-http", "ca.crt", string(s.search.CA)))
	s.WaitReason(s.cluster, aiv1beta1.ReasonOpenSearchFailed, "401")
	assert.Empty(t, s.search.Contents().Indices)

	s.Create(opnitest.Secret("opensearch-opni-admin", "tls.crt", string(s.search.Client.Cert), "tls.key", string(s.search.Client.Key)))
	s.WaitReason(s.cluster, corev1beta1.ReasonRolledOut, "no ISM plugin")
	assert.Len(t, s.search.Contents().Indices, 4)
}

func TestSlowOtherOperatorsCRDsMayBeAbsentOrLate(t *testing.T) {
	operatortest.Exclusive(t)
	s := siteOf(suite.User(t))
	opnitest.PlayNode(s.User)
	crds, err := os.ReadFile(opnitest.CRDs())
	require.NoError(t, err)
	s.Run("delete", "--filename", opnitest.CRDs())

	leaving := opnitest.Cluster()
	leaving.Name, leaving.Finalizers = "leaving", []string{aiv1beta1.RuleFinalizer}
	s.Create(leaving)
	s.EditStatus(leaving, func() { leaving.Status.PrometheusRuleNamespace = "monitoring" })
	s.Delete(leaving)
	s.search = opnitest.StartSearch(s.User)
	opnitest.CreateSearchSecrets(s.User, s.search.Certificates)
	s.Create(s.nats, s.cluster)
	s.start()
	s.WaitGone(leaving)
	s.WaitReason(s.cluster, corev1beta1.ReasonNotFound, "neither in opensearch.org nor")
	s.waitComponent(aiv1beta1.ComponentNATS, aiv1beta1.ReasonAvailable)
	s.waitComponent(aiv1beta1.ComponentS3, corev1beta1.ReasonRolledOut)

	s.ApplyYAML(string(crds))
	s.Run("wait", "--for=condition=Established", "--filename", opnitest.CRDs())
	s.search.Publish(s.User, "opensearch.opster.io")
	s.WaitReady(s.cluster)
	s.waitRolled(drain, func() { opnitest.StartSearch(s.User).Publish(s.User, "opensearch.org") })
}
