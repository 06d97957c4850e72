// Package certs gives a service its TLS certificate: the user's own, or one from a local CA.
//
// The CA can vouch only for the service's names, so trusting it opens no other site to whoever
// holds its key. A certificate is renewed, or read again, without a restart.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/hint"
	"belay/internal/textfile"
)

const (
	heading  = "belay CA, format %d\n"
	format   = 1
	day      = 24 * time.Hour
	caLife   = 3650 * day
	leafLife = 30 * day
	renewal  = 10 * day // before a leaf ends
)

// An Authority is the local CA.
type Authority struct {
	PEM  []byte // its certificate, for clients to trust
	Path string // of a file that holds PEM

	ca      tls.Certificate
	domains []string
	ips     []net.IP
	now     func() time.Time

	mu   sync.Mutex
	leaf *tls.Certificate
}

// Open loads the CA in dir, or makes one. A CA that cannot vouch for all the names, which are
// domains or addresses beside those of localhost, is set aside for a new one, and notify is told.
func Open(dir string, names []string, notify func(string)) (*Authority, error) {
	a := &Authority{Path: filepath.Join(dir, "ca.crt"), now: time.Now}
	for _, name := range slices.Concat([]string{"localhost", "127.0.0.1", "::1"}, names) {
		name = strings.ToLower(strings.TrimSuffix(name, "."))
		switch ip := net.ParseIP(name); {
		case ip == nil && !isDomain(name):
			return nil, hint.Usagef("give a host name in ASCII, or an IP address", "%q cannot stand in a certificate", name)
		case ip == nil && !slices.Contains(a.domains, name):
			a.domains = append(a.domains, name)
		case ip != nil && !slices.ContainsFunc(a.ips, ip.Equal):
			a.ips = append(a.ips, ip)
		}
	}
	err := a.open(dir, notify)
	if err != nil && hint.Of(err) == "" {
		err = hint.Errorf("check its permissions; if it is damaged, move it away and belay makes a new CA", "cannot use the CA in %s: %w", dir, err)
	}
	return a, err
}

func isDomain(name string) bool {
	return !slices.ContainsFunc(strings.Split(name, "."), func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	})
}

func (a *Authority) open(dir string, notify func(string)) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(dir, "ca.key")
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	err := a.load(path)
	if err == nil && !a.vouches() {
		old := path + "." + a.ca.Leaf.SerialNumber.Text(16)
		if err = os.Rename(path, old); err == nil {
			notify("the CA had expired or could not vouch for all of the service's names, so clients must trust a new one; the old one is " + old)
			err = fs.ErrNotExist
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		if err = a.create(path); err == nil {
			err = a.load(path)
		}
	}
	if err != nil {
		return err
	}
	a.PEM = encode("CERTIFICATE", a.ca.Leaf.Raw)
	return textfile.Save(a.Path, a.PEM, 0o644)
}

// load reads the one file that holds both key and certificate, so that no crash can part them.
func (a *Authority) load(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var found int
	if _, _ = fmt.Sscanf(string(data), heading, &found); found > format {
		return hint.Errorf("update belay", "%s has format %d, and this belay knows format %d", path, found, format)
	}
	a.ca, err = tls.X509KeyPair(data, data)
	return err
}

func (a *Authority) vouches() bool {
	leaf, err := a.Certificate(nil)
	if a.leaf = nil; err != nil {
		return false
	}
	roots := x509.NewCertPool()
	roots.AddCert(a.ca.Leaf)
	_, err = leaf.Leaf.Verify(x509.VerifyOptions{Roots: roots})
	return err == nil
}

func (a *Authority) create(path string) error {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "belay local CA " + rand.Text()[:8]},
		IsCA:    true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
		PermittedDNSDomainsCritical: true, PermittedDNSDomains: a.domains,
	}
	for _, ip := range a.ips {
		if short := ip.To4(); short != nil {
			ip = short
		}
		template.PermittedIPRanges = append(template.PermittedIPRanges, &net.IPNet{IP: ip, Mask: net.CIDRMask(8*len(ip), 8*len(ip))})
	}
	ca, err := a.issue(template, caLife, nil)
	if err != nil {
		return err
	}
	key, err := x509.MarshalPKCS8PrivateKey(ca.PrivateKey)
	if err != nil {
		return err
	}
	return textfile.Save(path, slices.Concat(fmt.Appendf(nil, heading, format), encode("PRIVATE KEY", key), encode("CERTIFICATE", ca.Leaf.Raw)), 0o600)
}

// issue signs a certificate for a new key. With no issuer, it signs itself.
func (a *Authority) issue(template *x509.Certificate, life time.Duration, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	// A client's clock may be behind.
	template.NotBefore, template.NotAfter = a.now().Add(-day), a.now().Add(life)
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: parsed}, err
}

// Certificate is a tls.Config's GetCertificate. The leaf's key never reaches the disk.
func (a *Authority) Certificate(*tls.ClientHelloInfo) (_ *tls.Certificate, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := a.now(); a.leaf == nil || now.Add(renewal).After(a.leaf.Leaf.NotAfter) || now.Before(a.leaf.Leaf.NotBefore) {
		a.leaf, err = a.issue(&x509.Certificate{
			Subject: pkix.Name{CommonName: "belay"}, DNSNames: a.domains, IPAddresses: a.ips,
			KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true,
		}, leafLife, &a.ca)
	}
	return a.leaf, err
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
