// Package pki keeps a self-signed CA and its leaf certificates valid, with an overlap that lets every peer
// learn a new CA before anything signed by it is in use.
package pki

import (
	"crypto/x509"
	"fmt"
	"slices"
	"time"
)

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Cert, Key []byte
}

// Set is all that is stored. CA.Cert is the trust bundle, and CA.Key belongs to its first certificate.
// Without a usable key, a new CA is made and the bundle's certificates stay trusted through the overlap.
type Set struct {
	CA     Pair
	Leaves map[string]Pair
}

// Leaf describes one certificate.
type Leaf struct {
	CommonName string
	DNSNames   []string
	Usage      x509.ExtKeyUsage
}

// Validity is how long a certificate lasts, and how long before its end it is replaced.
type Validity struct {
	Lifetime, RenewBefore time.Duration
}

// Spec describes a CA and its leaves.
type Spec struct {
	CommonName string
	CA, Leaf   Validity
	// Overlap is the time that peers need to pick up a change. Leaves move to a new CA one overlap after it
	// was made, and the old CA is dropped one overlap after the last of them moved.
	Overlap time.Duration
	// RSABits selects RSA keys in PKCS#1 form. Zero means ECDSA P-256 in PKCS#8 form.
	RSABits int
	Leaves  map[string]Leaf
}

// Result is the Set to store. Publish the bundle before the leaves.
type Result struct {
	Set
	// Issued tells that a new CA or leaf was made; dropping an old CA does not count.
	Issued bool
	// Next is when Ensure has something to do again.
	Next time.Time
	// CAExpiry and LeafExpiry are the ends of the signing CA and of the leaf that ends first.
	CAExpiry, LeafExpiry time.Time
}

// Validate refuses a Spec whose certificates would be due as soon as they are made.
func (s Spec) Validate() error {
	for _, validity := range []Validity{s.CA, s.Leaf} {
		if validity.RenewBefore < 0 || validity.RenewBefore >= validity.Lifetime {
			return fmt.Errorf("a certificate that lasts %s cannot be renewed %s before its end", validity.Lifetime, validity.RenewBefore)
		}
	}
	return nil
}

// Ensure returns stored with whatever is missing, damaged or due made anew. The rest keeps its bytes.
func Ensure(now time.Time, stored Set, spec Spec) (Result, error) {
	if err := spec.Validate(); err != nil {
		return Result{}, err
	}
	result := Result{Set: Set{CA: stored.CA, Leaves: map[string]Pair{}}}
	bundle := parseCertificates(stored.CA.Cert)
	trusted := slices.DeleteFunc(slices.Clone(bundle), func(c *x509.Certificate) bool { return !c.IsCA || !now.Before(c.NotAfter) })
	signer, usable := parse(stored.CA)
	if !usable || !signer.cert.IsCA || !now.Before(spec.CA.due(signer.cert)) {
		var err error
		if signer, result.CA, err = spec.issueCA(now); err != nil {
			return Result{}, err
		}
		trusted, result.Issued = slices.Insert(trusted, 0, signer.cert), true
	}
	result.CAExpiry, result.Next = signer.cert.NotAfter, spec.CA.due(signer.cert)

	lastChange, err := result.ensureLeaves(now, stored, spec, signer, trusted)
	if err != nil {
		return Result{}, err
	}
	if retire := lastChange.Add(spec.Overlap); len(trusted) > 1 && now.Before(retire) {
		result.Next = earlier(result.Next, retire)
	} else {
		trusted = trusted[:1]
	}
	if !slices.EqualFunc(bundle, trusted, (*x509.Certificate).Equal) {
		result.CA.Cert = encodeCertificates(trusted...)
	}
	return result, nil
}

// ensureLeaves returns the time from which the overlap of the older CAs counts.
func (r *Result) ensureLeaves(now time.Time, stored Set, spec Spec, signer keyPair, trusted []*x509.Certificate) (time.Time, error) {
	lastChange := issuedAt(signer.cert)
	move := lastChange.Add(spec.Overlap)
	for name, want := range spec.Leaves {
		pair := stored.Leaves[name]
		leaf, usable := parse(pair)
		var due time.Time
		if usable && want.describes(leaf.cert) {
			switch issuer := slices.IndexFunc(trusted, func(ca *x509.Certificate) bool { return leaf.cert.CheckSignatureFrom(ca) == nil }); {
			case issuer == 0:
				due = spec.Leaf.due(leaf.cert)
			case issuer > 0:
				due = earlier(move, earlier(leaf.cert.NotAfter, trusted[issuer].NotAfter))
			}
		}
		if !now.Before(due) {
			var err error
			if leaf, pair, err = spec.issueLeaf(now, want, signer); err != nil {
				return time.Time{}, err
			}
			due, r.Issued = spec.Leaf.due(leaf.cert), true
		}
		if issued := issuedAt(leaf.cert); issued.After(lastChange) {
			lastChange = issued
		}
		r.Leaves[name], r.Next, r.LeafExpiry = pair, earlier(r.Next, due), earlier(r.LeafExpiry, leaf.cert.NotAfter)
	}
	return lastChange, nil
}

func (v Validity) due(cert *x509.Certificate) time.Time {
	return cert.NotAfter.Add(-v.RenewBefore)
}

func (l Leaf) describes(cert *x509.Certificate) bool {
	return (len(cert.ExtKeyUsage) == 0 || slices.Contains(cert.ExtKeyUsage, l.Usage)) &&
		!slices.ContainsFunc(l.DNSNames, func(name string) bool { return !slices.Contains(cert.DNSNames, name) })
}

// earlier treats the zero time as unset.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}
