package controller_test

import (
	"bytes"
	"crypto/x509"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/test/harness/btptest"
)

const regenerations = "btpmanager_certs_regenerations_total"

// trusted checks that every webhook accepts the stored leaf, and those that pods may still serve.
func (m *module) trusted(earlier ...[]byte) error {
	mutating, validating := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: btptest.Named(resources.MutatingWebhook)}, validatingWebhooks()
	leaf := secretIn("", resources.LeafSecret)
	if err := errors.Join(m.TryGet(leaf), m.TryGet(mutating), m.TryGet(validating)); err != nil {
		return err
	}
	for _, served := range append(earlier, leaf.Data["tls.crt"]) {
		certs, err := certutil.ParseCertsPEM(served)
		if err != nil {
			return err
		}
		for _, config := range []admissionv1.WebhookClientConfig{
			mutating.Webhooks[0].ClientConfig, mutating.Webhooks[1].ClientConfig, validating.Webhooks[0].ClientConfig, validating.Webhooks[1].ClientConfig,
		} {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(config.CABundle)
			if _, err := certs[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: resources.WebhookService + "." + m.Namespace + ".svc", CurrentTime: m.now()}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *module) leaf() []byte { return m.secret(resources.LeafSecret).Data["tls.crt"] }

func (m *module) publishedCAs() int {
	webhooks := validatingWebhooks()
	m.Get(webhooks)
	return bytes.Count(webhooks.Webhooks[0].ClientConfig.CABundle, []byte("BEGIN CERTIFICATE"))
}

func TestSlowALeafIsRenewedUnderTheSameCA(t *testing.T) {
	m := installed(t)
	m.operator.Resync()
	ca, first, count := m.secret(resources.CASecret), m.leaf(), metric(t, regenerations)
	assert.EqualValues(t, m.clock.Now().Add(8760*time.Hour).Unix(), metric(t, "quintet_btp_certificate_expiry_timestamp_seconds", "webhook"))

	m.advance((8760 - 169) * time.Hour)
	assert.Equal(t, first, m.leaf())
	m.advance(2 * time.Hour)
	assert.NotEqual(t, first, m.leaf())
	assert.Equal(t, count+1, metric(t, regenerations))
	m.WaitEvent(m.resource, "CertificatesIssued")

	leaf := secretIn("", resources.LeafSecret)
	m.Edit(leaf, func() { leaf.Data["tls.key"] = ca.Data["ca.key"] })
	m.WaitFor(leaf, func() bool { return !bytes.Equal(leaf.Data["tls.key"], ca.Data["ca.key"]) })

	webhooks := validatingWebhooks()
	m.Edit(webhooks, func() { webhooks.Webhooks[0].ClientConfig.CABundle = first })
	m.WaitFor(webhooks, func() bool { return bytes.Equal(webhooks.Webhooks[0].ClientConfig.CABundle, ca.Data["ca.crt"]) })
	require.NoError(t, m.trusted())
	assert.Equal(t, ca.Data, m.secret(resources.CASecret).Data)
}

func TestALostCAIsReplacedWithoutDistrustingThePods(t *testing.T) {
	m := installed(t)
	served := m.leaf()
	m.advance(time.Hour)
	m.Delete(secretIn("", resources.CASecret))
	m.Eventually(func() error { return expect(m.publishedCAs() == 2, "the new CA is not published") })
	m.operator.Resync()
	assert.Equal(t, served, m.leaf(), "the leaf waits for the API servers to learn the new CA")

	m.advance(10 * time.Minute)
	assert.NotEqual(t, served, m.leaf())
	require.NoError(t, m.trusted(served))

	m.advance(10 * time.Minute)
	assert.Equal(t, 1, m.publishedCAs())
	require.NoError(t, m.trusted())
}
