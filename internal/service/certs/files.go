package certs

import (
	"crypto/tls"
	"os"
	"sync"
	"time"

	"belay/internal/hint"
)

// Files are the user's own certificate and key.
type Files struct {
	cert, key string

	mu      sync.Mutex
	changed [2]time.Time
	pair    *tls.Certificate
}

// Load reads a certificate, with its chain, and its key.
func Load(cert, key string) (*Files, error) {
	f := &Files{cert: cert, key: key}
	if err := f.refresh(); err != nil {
		return nil, hint.Usagef("name PEM files: the certificate with its chain, and its key with no passphrase", "cannot use the certificate: %w", err)
	}
	return f, nil
}

func (f *Files) refresh() error {
	var changed [2]time.Time
	for i, path := range []string{f.cert, f.key} {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		changed[i] = info.ModTime()
	}
	if f.pair != nil && changed == f.changed {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err == nil {
		f.pair, f.changed = &pair, changed
	}
	return err
}

// Certificate is a tls.Config's GetCertificate. While the files are half renewed, the last pair that matched serves on.
func (f *Files) Certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.refresh()
	return f.pair, nil
}
