// Package hosts is the book of targets: the names in ~/.ssh/config, the [target.*]
// sections of config.toml, and the hosts and probes that belay keeps in hosts.toml.
//
// It writes only hosts.toml, never a password, and never a file of a newer format.
package hosts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/config"
	"belay/internal/hint"
	"belay/internal/nearest"
	"belay/internal/remote"
)

// A Source is where an entry comes from. If several have one name, the first of these counts.
type Source string

// The sources of entries.
const (
	Configured Source = "config.toml"
	Saved      Source = "hosts.toml"
	SSHConfig  Source = "ssh config"
)

// An Entry is a target in the book.
type Entry struct {
	remote.Target
	Source   Source    `json:"source"`
	Where    string    `json:"where"` // for people: user@host:port, or the container
	LastUsed time.Time `json:"last_used,omitzero"`
}

// A Book reads its files anew for every call, and is safe for goroutines and processes.
type Book struct {
	config    *config.Config
	path      string
	sshConfig string
}

// Open reads nothing yet.
func Open(c *config.Config) *Book {
	b := &Book{config: c, path: filepath.Join(c.Home, "hosts.toml")}
	if home := cmp.Or(c.Getenv("HOME"), c.Getenv("USERPROFILE")); home != "" {
		b.sshConfig = filepath.Join(home, ".ssh", "config")
	}
	return b
}

// List returns every entry but this machine's, the most recently used first and the rest by name.
func (b *Book) List() ([]Entry, error) {
	entries, err := b.entries()
	return slices.SortedFunc(maps.Values(entries), func(a, b Entry) int {
		return cmp.Or(b.LastUsed.Compare(a.LastUsed), strings.Compare(a.Name, b.Name))
	}), err
}

func (b *Book) entries() (map[string]Entry, error) {
	f, err := b.load()
	if err != nil {
		return nil, err
	}
	aliases := readAliases(b.sshConfig)
	entries := map[string]Entry{}
	add := func(name string, t remote.Target, source Source) {
		t.Name = name
		shown := t
		if alias, ok := aliases[t.Address()]; ok && isSSH(t) {
			shown.Host, shown.User, shown.Port = cmp.Or(alias.Host, t.Address()), cmp.Or(t.User, alias.User), cmp.Or(t.Port, alias.Port)
		}
		entries[name] = Entry{Target: t, Source: source, Where: spell(shown), LastUsed: f.Used[name]}
	}
	for name := range aliases {
		if t := (remote.Target{Name: name, Mode: remote.SSH}); t.Validate() == nil {
			add(name, t, SSHConfig)
		}
	}
	for name, t := range f.Hosts {
		add(name, t, Saved)
	}
	for name, c := range b.config.Targets {
		if t := configured(c); !t.IsLocal() {
			add(name, t, Configured)
		}
	}
	return entries, nil
}

func configured(c config.Target) remote.Target {
	return remote.Target{
		Mode: c.Mode, Host: c.Host, User: c.User, Port: c.Port, Container: c.Container, Namespace: c.Namespace,
		Pod: c.Pod, Image: c.Image, Workspace: c.Workspace, Policy: c.Policy, Tags: c.Tags, Commands: c.Commands,
	}
}

func isSSH(t remote.Target) bool { return t.Mode == "" || t.Mode == remote.SSH }

// Dial is remote.Dial with belay's home, keyring and probes. A connection that works is remembered.
func (b *Book) Dial(ctx context.Context, t remote.Target, o remote.Options) (*remote.Host, error) {
	o.Home, o.Vault, o.Probes = b.config.Home, b.config.Vault(), b
	if t.Mode == remote.Sandbox {
		o.Probes = nil // each is a new machine
		return remote.Dial(ctx, t, o)
	}
	h, err := remote.Dial(ctx, t, o)
	if err != nil {
		return nil, b.suggest(t, err)
	}
	if err := b.remember(h.Target()); err != nil && o.Notify != nil {
		o.Notify(h.Name() + " was not remembered: " + hint.Text(err))
	}
	return h, nil
}

// suggest names the entry that a host which does not exist may be a slip for.
func (b *Book) suggest(t remote.Target, err error) error {
	entries, _ := b.entries()
	if _, known := entries[t.Name]; known || !strings.Contains(err.Error(), "Could not resolve") {
		return err
	}
	if near := nearest.Name(t.Name, slices.Sorted(maps.Keys(entries))); near != "" {
		return &hint.Error{Err: err, Hint: fmt.Sprintf("did you mean %q?", near)}
	}
	return err
}

// HistoryPath is the file that keeps a target's command history. Its directory is made.
func (b *Book) HistoryPath(name string) (string, error) {
	readable := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' || r == '.' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	dir, sum := filepath.Join(b.config.Home, "history"), sha256.Sum256([]byte(name))
	return filepath.Join(dir, fmt.Sprintf("%.60s-%x", readable, sum[:4])), os.MkdirAll(dir, 0o700)
}
