package pki

import (
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const day = 24 * time.Hour

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func testSpec() Spec {
	return Spec{
		CommonName: "ca", CA: Validity{100 * day, 20 * day}, Leaf: Validity{30 * day, 7 * day}, Overlap: time.Hour,
		Leaves: map[string]Leaf{"server": {CommonName: "server", DNSNames: []string{"db.example"}, Usage: x509.ExtKeyUsageServerAuth}},
	}
}

func ensure(t *testing.T, now time.Time, stored Set, spec Spec) Result {
	t.Helper()
	result, err := Ensure(now, stored, spec)
	require.NoError(t, err)
	require.NoError(t, verify(now, result.Set, result.Set))
	again, err := Ensure(now, result.Set, spec)
	require.NoError(t, err)
	require.Equal(t, result.Set, again.Set, "a second call changes nothing")
	require.True(t, result.Next.After(now))
	return result
}

func verify(now time.Time, truster, server Set) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(truster.CA.Cert)
	_, err := parseCertificates(server.Leaves["server"].Cert)[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: "db.example", CurrentTime: now})
	return err
}

func TestPeersOneStepApartAlwaysTrustEachOther(t *testing.T) {
	current := ensure(t, epoch, Set{}, testSpec())
	keys := map[string]bool{}
	for now := current.Next; now.Before(epoch.Add(1000 * day)); now = current.Next {
		require.Equal(t, current.Set, ensure(t, now.Add(-time.Second), current.Set, testSpec()).Set, "nothing is due before Next")
		next := ensure(t, now, current.Set, testSpec())
		require.NotEqual(t, current.Set, next.Set, "something is due at Next")
		require.NoError(t, verify(now, current.Set, next.Set), "old bundle, new leaf, at %s", now)
		require.NoError(t, verify(now, next.Set, current.Set), "new bundle, old leaf, at %s", now)
		require.LessOrEqual(t, len(parseCertificates(next.CA.Cert)), 2)
		current, keys[string(next.CA.Key)] = next, true
	}
	assert.Greater(t, len(keys), 10, "CAs made")
}

func TestDamagedLeavesAreReplacedUnderTheSameCA(t *testing.T) {
	good, stranger := ensure(t, epoch, Set{}, testSpec()), ensure(t, epoch, Set{}, testSpec())
	renamed := testSpec()
	renamed.Leaves["server"].DNSNames[0] = "other.example"
	otherName, err := Ensure(epoch, Set{CA: good.CA}, renamed)
	require.NoError(t, err)
	for name, leaf := range map[string]Pair{
		"missing":     {},
		"unreadable":  {Cert: []byte("text"), Key: good.Leaves["server"].Key},
		"wrong key":   {Cert: good.Leaves["server"].Cert, Key: stranger.Leaves["server"].Key},
		"other CA":    stranger.Leaves["server"],
		"other names": otherName.Leaves["server"],
	} {
		result := ensure(t, epoch, Set{CA: good.CA, Leaves: map[string]Pair{"server": leaf}}, testSpec())
		assert.True(t, result.Issued, name)
		assert.Equal(t, good.CA, result.CA, name)
	}
}

func TestALostCAKeyKeepsTheLeafThroughTheOverlap(t *testing.T) {
	stored := ensure(t, epoch, Set{}, testSpec()).Set
	stored.CA.Key = nil
	result := ensure(t, epoch.Add(day), stored, testSpec())
	assert.Equal(t, stored.Leaves, result.Leaves)
	assert.Equal(t, epoch.Add(day+time.Hour), result.Next)
}

func TestEverythingExpiredIsMadeAnewAtOnce(t *testing.T) {
	result := ensure(t, epoch.Add(500*day), ensure(t, epoch, Set{}, testSpec()).Set, testSpec())
	assert.Len(t, parseCertificates(result.CA.Cert), 1)
}

func TestRSAKeysArePKCS1AndCertificatesAreBackdated(t *testing.T) {
	spec := testSpec()
	spec.RSABits = 2048
	result := ensure(t, epoch, Set{}, spec)
	assert.Contains(t, string(result.CA.Key), "BEGIN RSA PRIVATE KEY")
	assert.NoError(t, verify(epoch.Add(-30*time.Minute), result.Set, result.Set))
}

func TestARenewalWindowLongerThanTheLifetimeIsRefused(t *testing.T) {
	spec := testSpec()
	spec.Leaf.RenewBefore = spec.Leaf.Lifetime
	_, err := Ensure(epoch, Set{}, spec)
	assert.ErrorContains(t, err, "cannot be renewed 720h0m0s before its end")
}
