package connect

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/connect/schema"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

const (
	formatVersion  = 1
	maxDescription = 1000
	keepUnused     = 30 * 24 * time.Hour
)

// A catalogue is what a connector offered when it was last asked. It does not change once it is made.
type catalogue struct {
	Version int      `json:"version"`
	Stamp   string   `json:"stamp,omitempty"`  // of the server's program
	Silent  bool     `json:"silent,omitempty"` // it did not answer in time, so its tools are unknown
	Tools   []entry  `json:"tools,omitempty"`
	Notes   []string `json:"notes,omitempty"` // what was left out, and why
}

// An entry is one tool, by its server's name for it.
type entry struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	StandIn     bool            `json:"stand_in,omitempty"` // belay's own way to the server's resources or prompts
	App         string          `json:"app,omitempty"`
	Account     string          `json:"account,omitempty"`
}

// add adapts a tool for models, or leaves it out.
func (c *catalogue) add(e entry) {
	var err error
	if e.Schema, err = schema.Adapt(e.Schema); err != nil {
		c.Notes = append(c.Notes, fmt.Sprintf("%s is left out: %v", plain.Clip(e.Name, 80), err))
	} else if e.Name != "" && !slices.ContainsFunc(c.Tools, func(o entry) bool { return o.Name == e.Name && o.StandIn == e.StandIn }) {
		e.Description = plain.Clip(strings.TrimSpace(e.Description), maxDescription)
		c.Tools = append(c.Tools, e)
	}
}

// readStore reads one of this package's JSON files. A missing or damaged one leaves v as it is.
func readStore(path string, v any) error {
	data, _ := os.ReadFile(path)
	var head struct{ Version int }
	// Version comes first, so a large file need not be parsed twice.
	first, _, _ := strings.Cut(string(data[:min(len(data), 40)]), ",")
	if _ = json.Unmarshal([]byte(strings.TrimRight(first, "}\n")+"}"), &head); head.Version > formatVersion {
		return hint.Usagef("upgrade belay", "a newer belay wrote %s", plain.Line(path))
	}
	if head.Version == formatVersion {
		_ = json.Unmarshal(data, v) // it checks the whole text before it sets anything
	}
	return nil
}

func writeStore(path string, v any) error {
	data, err := json.Marshal(v)
	if err == nil {
		err = readStore(path, &struct{}{})
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return textfile.Save(path, data, 0o600)
}

// prune removes the catalogues of servers that have long been changed or removed.
func prune(dir string) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	for _, path := range paths {
		if time.Since(modified(path)) > keepUnused {
			_ = os.Remove(path) // it is only a cache
		}
	}
}

func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

func digest(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:bytes])
}
