package config

import (
	"context"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// A table is a JSON file in belay's home that maps names to values.
type table[V any] struct {
	Version int          `json:"version"`
	Entries map[string]V `json:"entries"`
}

func readTable[V any](path string) (map[string]V, error) {
	text, err := readOptional(path)
	if err != nil || text == "" {
		return map[string]V{}, err
	}
	var t table[V]
	err = json.Unmarshal([]byte(text), &t)
	switch {
	case t.Version > formatVersion:
		return nil, errNewer(path, t.Version)
	case err != nil:
		return nil, hint.Usagef("repair the file, or remove it to start afresh", "%s is damaged: %w", plain.Line(path), err)
	case t.Entries == nil:
		return map[string]V{}, nil
	}
	return t.Entries, nil
}

func updateTable[V any](path string, change func(map[string]V) error) error {
	return locked(path, func() error {
		entries, err := readTable[V](path)
		if err != nil {
			return err
		}
		if err := change(entries); err != nil {
			return err
		}
		data, err := json.MarshalIndent(table[V]{formatVersion, entries}, "", "  ")
		if err != nil {
			return err
		}
		return textfile.Save(path, append(data, '\n'), 0o600)
	})
}

// locked keeps two terminals from losing each other's change to a file.
func locked(path string, do func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(filepath.Dir(path), "settings.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return hint.Errorf("check that belay's home is writable and that no other belay is stuck", "cannot lock %s: %w", plain.Line(path), err)
	}
	defer lock.Close()
	return do()
}
