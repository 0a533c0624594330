package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"time"
)

// backdate lets peers with slow clocks accept a new certificate.
const backdate = time.Hour

type keyPair struct {
	cert *x509.Certificate
	key  crypto.Signer
}

func (s Spec) issueCA(now time.Time) (keyPair, Pair, error) {
	return s.issue(now, &x509.Certificate{
		Subject:        pkix.Name{CommonName: s.CommonName},
		NotAfter:       now.Add(s.CA.Lifetime),
		KeyUsage:       x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IsCA:           true,
		MaxPathLenZero: true,
	}, nil)
}

func (s Spec) issueLeaf(now time.Time, leaf Leaf, signer keyPair) (keyPair, Pair, error) {
	return s.issue(now, &x509.Certificate{
		Subject:     pkix.Name{CommonName: leaf.CommonName},
		NotAfter:    now.Add(s.Leaf.Lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{leaf.Usage},
		DNSNames:    leaf.DNSNames,
	}, &signer)
}

// issue self-signs when signer is nil.
func (s Spec) issue(now time.Time, template *x509.Certificate, signer *keyPair) (keyPair, Pair, error) {
	key, keyBlock, err := s.newKey()
	if err != nil {
		return keyPair{}, Pair{}, fmt.Errorf("generate a key: %w", err)
	}
	if template.SerialNumber, err = rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 128)); err != nil {
		return keyPair{}, Pair{}, err
	}
	template.NotBefore, template.BasicConstraintsValid = now.Add(-backdate), true
	if signer == nil {
		// Some TLS libraries pick an issuer by its subject alone, so the CAs of one bundle must differ in it.
		template.Subject.SerialNumber = template.SerialNumber.Text(16)
		signer = &keyPair{cert: template, key: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.cert, key.Public(), signer.key)
	if err != nil {
		return keyPair{}, Pair{}, fmt.Errorf("sign the certificate of %s: %w", template.Subject.CommonName, err)
	}
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		return keyPair{}, Pair{}, err
	}
	return keyPair{cert: cert, key: key}, Pair{Cert: encodeCertificates(cert), Key: pem.EncodeToMemory(keyBlock)}, nil
}

func (s Spec) newKey() (crypto.Signer, *pem.Block, error) {
	if s.RSABits != 0 {
		key, err := rsa.GenerateKey(rand.Reader, s.RSABits)
		if err != nil {
			return nil, nil, err
		}
		return key, &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return key, &pem.Block{Type: "PRIVATE KEY", Bytes: der}, err
}

// parse fails unless the key belongs to the first certificate.
func parse(pair Pair) (keyPair, bool) {
	loaded, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil || loaded.Leaf == nil {
		return keyPair{}, false
	}
	key, ok := loaded.PrivateKey.(crypto.Signer)
	return keyPair{cert: loaded.Leaf, key: key}, ok
}

// parseCertificates skips what it cannot read.
func parseCertificates(bundle []byte) []*x509.Certificate {
	var certs []*x509.Certificate
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" {
			certs = append(certs, cert)
		}
	}
	return certs
}

func encodeCertificates(certs ...*x509.Certificate) []byte {
	var bundle []byte
	for _, cert := range certs {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return bundle
}

func issuedAt(cert *x509.Certificate) time.Time {
	return cert.NotBefore.Add(backdate)
}
