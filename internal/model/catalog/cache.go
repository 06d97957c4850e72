package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"belay/internal/model/wire"
)

const (
	version = 1
	fresh   = 24 * time.Hour
)

// A Cache is a directory of fetched lists. An empty one keeps nothing.
type Cache string

type stored struct {
	Version int       `json:"version"`
	Fetched time.Time `json:"fetched"`
	Models  []Entry   `json:"models"`
}

func (c Cache) path(e wire.Endpoint) string {
	return filepath.Join(string(c), fmt.Sprintf("%s-%.8x.json", e.Protocol, sha256.Sum256([]byte(e.URL))))
}

func (c Cache) read(e wire.Endpoint) (s stored) {
	if c == "" {
		return s
	}
	data, _ := os.ReadFile(c.path(e))
	if err := json.Unmarshal(data, &s); err != nil || s.Version != version {
		return stored{Version: s.Version}
	}
	return s
}

// Stored returns the list that was last fetched, however old, or nil.
func (c Cache) Stored(e wire.Endpoint) []Entry { return c.read(e).Models }

// List returns a service's list, fetched if the stored one is a day old or with
// refresh. With an error it still returns what was stored.
func (c Cache) List(ctx context.Context, e wire.Endpoint, refresh bool) ([]Entry, error) {
	s := c.read(e)
	if age := time.Since(s.Fetched); !refresh && age >= 0 && age < fresh {
		return s.Models, nil
	}
	list, err := Fetch(ctx, e)
	if err != nil {
		return s.Models, err
	}
	if c != "" && s.Version <= version {
		_ = c.write(e, stored{version, time.Now(), list}) // without it, the list is only fetched again
	}
	return list, nil
}

func (c Cache) write(e wire.Endpoint, s stored) error {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(string(c), "new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	err = json.NewEncoder(f).Encode(s)
	if closeErr := f.Close(); err != nil || closeErr != nil {
		return fmt.Errorf("cannot write %s", f.Name())
	}
	return os.Rename(f.Name(), c.path(e))
}
