package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func quietly(t *testing.T, dir string, names ...string) *Authority {
	return must(Open(dir, names, func(notice string) { t.Error(notice) }))
}

func verify(a *Authority, leaf *tls.Certificate, name string) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(a.PEM)
	_, err := leaf.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name, CurrentTime: a.now()})
	return err
}

func TestTheCAVouchesOnlyForTheServicesNames(t *testing.T) {
	a := quietly(t, t.TempDir(), "Agent.Example.", "192.0.2.7")
	for _, name := range []string{"localhost", "127.0.0.1", "::1", "agent.example", "192.0.2.7"} {
		if err := verify(a, must(a.Certificate(nil)), name); err != nil {
			t.Error(err)
		}
	}
	for name, template := range map[string]*x509.Certificate{
		"bank.example": {DNSNames: []string{"bank.example"}}, "192.0.2.8": {IPAddresses: []net.IP{net.ParseIP("192.0.2.8")}},
	} {
		if verify(a, must(a.issue(template, day, &a.ca)), name) == nil {
			t.Errorf("the CA vouches for %s", name)
		}
	}
}

func TestTheLeafRenewsItself(t *testing.T) {
	a := quietly(t, t.TempDir())
	for _, later := range []time.Duration{0, leafLife - time.Hour, 400 * day, 0} {
		a.now = func() time.Time { return time.Now().Add(later) }
		leaf := must(a.Certificate(nil))
		if err := verify(a, leaf, "localhost"); err != nil || leaf.Leaf.NotAfter.Sub(a.now()) < renewal || leaf != must(a.Certificate(nil)) {
			t.Errorf("after %s the leaf ends %s: %v", later, leaf.Leaf.NotAfter, err)
		}
	}
}

func TestTheCAIsKeptUntilANameIsNew(t *testing.T) {
	dir := t.TempDir()
	first := quietly(t, dir, "a.example")
	if !bytes.Equal(first.PEM, quietly(t, dir).PEM) {
		t.Error("the CA was not kept")
	}
	var notice string
	second := must(Open(dir, []string{"b.example"}, func(text string) { notice = text }))
	if err := verify(second, must(second.Certificate(nil)), "b.example"); err != nil {
		t.Error(err)
	}
	_, old, _ := strings.Cut(notice, "the old one is ")
	if !bytes.Contains(must(os.ReadFile(old)), first.PEM) {
		t.Error("the old CA is lost")
	}
}

func TestANewerOrDamagedCAIsLeftAlone(t *testing.T) {
	for text, cause := range map[string]string{"belay CA, format 2\n": "format 2", "": "cannot use the CA"} {
		path := filepath.Join(t.TempDir(), "ca.key")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(filepath.Dir(path), nil, nil); err == nil || !strings.Contains(err.Error(), cause) || string(must(os.ReadFile(path))) != text {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTheUsersCertificateIsReadAgain(t *testing.T) {
	dir, a := t.TempDir(), quietly(t, t.TempDir())
	certFile, keyFile, stamp := filepath.Join(dir, "cert"), filepath.Join(dir, "key"), time.Now()
	write := func(path, kind string, der []byte) {
		stamp = stamp.Add(time.Minute)
		if err := errors.Join(os.WriteFile(path, encode(kind, der), 0o600), os.Chtimes(path, stamp, stamp)); err != nil {
			t.Fatal(err)
		}
	}
	old, renewed := &a.ca, must(a.Certificate(nil))
	write(certFile, "CERTIFICATE", old.Leaf.Raw)
	write(keyFile, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(old.PrivateKey)))
	files := must(Load(certFile, keyFile))
	write(certFile, "CERTIFICATE", renewed.Leaf.Raw)
	if !must(files.Certificate(nil)).Leaf.Equal(old.Leaf) {
		t.Error("a certificate was taken without its key")
	}
	write(keyFile, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(renewed.PrivateKey)))
	if !must(files.Certificate(nil)).Leaf.Equal(renewed.Leaf) {
		t.Error("the renewed certificate was not taken")
	}
}
