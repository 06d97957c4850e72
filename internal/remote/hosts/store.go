package hosts

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/textfile"
)

const (
	formatVersion = 1
	probeLife     = 30 * 24 * time.Hour
	// usedGrain spares a run of short commands a write each.
	usedGrain = time.Minute
)

// A file is hosts.toml.
type file struct {
	Version int                      `toml:"version"`
	Hosts   map[string]remote.Target `toml:"host,omitempty"`
	Used    map[string]time.Time     `toml:"used,omitempty"`
	Probes  map[string]probe         `toml:"probe,omitempty"`
}

type probe struct {
	Stamp string    `toml:"stamp"`
	Time  time.Time `toml:"time"`
	host.Info
}

func (b *Book) load() (*file, error) {
	f := &file{Hosts: map[string]remote.Target{}, Used: map[string]time.Time{}, Probes: map[string]probe{}}
	text, err := textfile.Read(b.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	// The version comes first: a newer file's unknown keys are not misspellings.
	var head struct{ Version int }
	if err = toml.Unmarshal([]byte(text), &head); head.Version > formatVersion {
		return nil, hint.Usagef("upgrade belay", "%s has format %d, which is newer than this belay reads", plain.Line(b.path), head.Version)
	}
	if err == nil {
		err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(f)
	}
	const remedy = "repair the file, or remove it to start afresh"
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		return nil, hint.Usagef(remedy, "%s has the unknown key %q", plain.Line(b.path), strings.Join(unknown.Errors[0].Key(), "."))
	}
	if err != nil {
		return nil, hint.Usagef(remedy, "%s is damaged: %s", plain.Line(b.path), plain.Line(err.Error()))
	}
	for name, t := range f.Hosts {
		if err := checkPolicy(name, t.Policy); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func checkPolicy(name, policy string) error {
	if !slices.Contains([]string{"", "undoable", "tiered", "approve-all", "deny-all"}, policy) {
		return hint.Usagef("use undoable, tiered, approve-all or deny-all", "host %.80q has the unknown policy %.80q", name, policy)
	}
	return nil
}

func (b *Book) update(change func(*file) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	lock := flock.New(b.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return hint.Errorf("check that belay's home is writable and that no other belay is stuck", "cannot lock %s: %w", plain.Line(b.path), err)
	}
	defer lock.Close()
	f, err := b.load()
	if err == nil {
		err = change(f)
	}
	if err != nil {
		return err
	}
	f.Version = formatVersion
	data, err := toml.Marshal(f)
	if err != nil {
		return err
	}
	return textfile.Save(b.path, data, 0o600)
}

// Add saves a host under a name that the book does not have yet.
func (b *Book) Add(t remote.Target) error { return b.Edit("", t) }

// Edit replaces the entry called name with t, which may have another name. Editing a name from
// ~/.ssh/config saves belay's additions, such as tags, and leaves that file alone.
func (b *Book) Edit(name string, t remote.Target) error {
	if err := errors.Join(b.ours(name), check(t)); err != nil {
		return err
	}
	return b.update(func(f *file) error {
		entries, err := b.entries()
		if e, taken := entries[t.Name]; taken && t.Name != name {
			return hint.Usagef("choose another name, or edit that one", "%q is in %s already", t.Name, e.Source)
		}
		if old, ok := entries[name]; ok && t.Name != name {
			if t.Host == "" && t.Container == "" && t.Pod == "" {
				t.Host = old.Address() // the old name was the address
			}
			f.forget(name)
		}
		f.Hosts[t.Name] = t
		return err
	})
}

func check(t remote.Target) error {
	for _, word := range append([]string{t.Name}, t.Tags...) {
		odd := func(r rune) bool { return r == ',' || unicode.IsSpace(r) || !unicode.IsGraphic(r) }
		if word == "" || len(word) > 255 || word[0] == '@' || word[0] == '-' || strings.ContainsFunc(word, odd) {
			return hint.Usagef("use one word without commas that does not start with @ or -", "%.80q cannot be a name or a tag", word)
		}
	}
	return errors.Join(t.Validate(), checkPolicy(t.Name, t.Policy))
}

func (b *Book) ours(name string) error {
	if _, configured := b.config.Targets[name]; configured {
		return hint.Usagef("change [target."+plain.Line(name)+"] in "+plain.Line(b.config.Path()), "%q comes from config.toml", name)
	}
	return nil
}

// Remove forgets a saved host. Its history and its undo records stay.
func (b *Book) Remove(name string) error {
	if err := b.ours(name); err != nil {
		return err
	}
	return b.update(func(f *file) error {
		if _, saved := f.Hosts[name]; saved {
			f.forget(name)
			return nil
		}
		if _, alias := readAliases(b.sshConfig)[name]; alias {
			return hint.Usagef("remove it from "+plain.Line(b.sshConfig), "%q comes from your ssh configuration, which belay does not change", name)
		}
		return hint.Usagef(`"belay hosts" lists them`, "no host is called %.80q", name)
	})
}

func (f *file) forget(name string) {
	delete(f.Hosts, name)
	delete(f.Used, name)
	delete(f.Probes, name)
}

// remember notes that t was reached. Containers and pods come and go, so only a server is added.
func (b *Book) remember(t remote.Target) error {
	entries, err := b.entries()
	e, known := entries[t.Name]
	if err != nil || !known && !isSSH(t) || time.Since(e.LastUsed).Abs() < usedGrain {
		return err
	}
	// A copy of the entry behind root@prod would not follow that entry's later changes.
	typed, _ := Parse(t.Name)
	base, derived := entries[typed.Host]
	return b.update(func(f *file) error {
		_, saved := f.Hosts[t.Name]
		switch {
		case known || saved:
		case derived:
			t.Name = base.Name
		default:
			f.Hosts[t.Name] = t
		}
		f.Used[t.Name] = time.Now().UTC().Truncate(time.Second)
		return nil
	})
}

// Probe implements remote.Probes.
func (b *Book) Probe(name, stamp string) (host.Info, bool) {
	f, err := b.load()
	if err != nil {
		return host.Info{}, false
	}
	p, ok := f.Probes[name]
	return p.Info, ok && p.Stamp == stamp && time.Since(p.Time) < probeLife
}

// SaveProbe implements remote.Probes, and drops the probes that have grown old.
func (b *Book) SaveProbe(name, stamp string, info host.Info) error {
	return b.update(func(f *file) error {
		for other, p := range f.Probes {
			if time.Since(p.Time) >= probeLife {
				delete(f.Probes, other)
			}
		}
		f.Probes[name] = probe{Stamp: stamp, Time: time.Now().UTC().Truncate(time.Second), Info: info}
		return nil
	})
}
