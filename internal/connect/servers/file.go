package servers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/tailscale/hujson"

	"belay/internal/hint"
	"belay/internal/nearest"
	"belay/internal/plain"
	"belay/internal/textfile"
)

const formatVersion = 1

// Parse reads the servers in a file's bytes. dir picks among the projects of Claude Code's own file.
func Parse(path string, data []byte, dir string) ([]Spec, []error) {
	d, err := decode(path, data)
	if err != nil {
		return nil, []error{err}
	}
	specs, faults := d.specs(d.lists())
	for _, project := range members(child(&d.root, "projects")) {
		if list := child(&project.Value, "mcpServers"); list != nil && filepath.Clean(nameOf(project)) == dir {
			local, more := d.specs([]*hujson.Value{list})
			for _, s := range local {
				specs = append(slices.DeleteFunc(specs, func(other Spec) bool { return other.Name == s.Name }), s.Within(dir))
			}
			faults = append(faults, more...)
		}
	}
	return specs, faults
}

func decode(path string, data []byte) (*document, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, hint.Usagef("save it as UTF-8", "%s: %w", plain.Line(path), err)
	}
	return parse(path, text)
}

// A File is the path of the user's own list of servers. Editing it keeps its comments and encoding.
type File string

func (f File) open() (d *document, data []byte, err error) {
	if data, err = textfile.ReadBytes(string(f)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if d, err = decode(string(f), data); err != nil {
		return nil, nil, err
	}
	if v := child(&d.root, "version"); v != nil {
		text, _ := scalar(v)
		if n, _ := strconv.ParseFloat(text, 64); n > formatVersion {
			return nil, nil, d.fault(v, "upgrade belay", "a newer belay wrote this file (format %s)", text)
		}
	}
	return d, data, nil
}

// Read returns the servers that are in order, and what is wrong with the rest.
func (f File) Read() ([]Spec, []error) {
	d, _, err := f.open()
	if err != nil {
		return nil, []error{err}
	}
	return d.specs(d.lists())
}

// Add saves a server, and reports whether it is new. Another server of its name is an error.
func (f File) Add(s Spec) (added bool, err error) {
	if err := s.Check(); err != nil {
		return false, hint.Usagef("use belay mcp add NAME -- COMMAND, or belay mcp add NAME --url URL", "cannot add %q: %w", s.Name, err)
	}
	err = f.edit(func(d *document) error {
		if len(d.lists()) == 0 {
			if child(&d.root, "version") == nil {
				put(&d.root, "version", formatVersion, "\n")
			}
			put(&d.root, "mcpServers", struct{}{}, "\n")
		}
		for _, list := range d.lists() {
			for _, m := range members(list) {
				if old, _ := d.spec(m); old.Name == s.Name && reflect.DeepEqual(old, s) {
					return nil
				} else if old.Name == s.Name {
					return hint.Usagef("belay mcp remove "+plain.Line(plain.Quote(s.Name))+" makes room", "there is already another server called %q", s.Name)
				}
			}
		}
		list := d.lists()[0]
		if len(members(list)) >= maxServers || list.Value.Kind() != '{' {
			return d.fault(list, "correct the file", "the servers must be an object with under %d entries", maxServers)
		}
		added = true
		put(list, s.Name, s, "\n  ")
		return nil
	})
	return added, err
}

// put adds a member to an object whose closing brace stands at margin.
func put(to *hujson.Value, name string, value any, margin string) {
	data := bytes.NewBufferString(" ")
	encoder := json.NewEncoder(data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin[1:]+"  ", "  ")
	_ = encoder.Encode(value) // strings and numbers only
	parsed, _ := hujson.Parse(bytes.TrimRight(data.Bytes(), "\n"))
	o := to.Value.(*hujson.Object)
	o.Members = append(o.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: []byte(margin + "  "), Value: hujson.String(name)}, Value: parsed})
	if len(o.AfterExtra) == 0 {
		o.AfterExtra = []byte(margin)
	}
}

// Remove forgets a server, even one whose entry is wrong.
func (f File) Remove(name string) error {
	return f.edit(func(d *document) error {
		var names []string
		for _, list := range d.lists() {
			if o, ok := list.Value.(*hujson.Object); ok {
				o.Members = slices.DeleteFunc(o.Members, func(m hujson.ObjectMember) bool {
					names = append(names, nameOf(m))
					return nameOf(m) == name
				})
			}
		}
		if !slices.Contains(names, name) {
			return Unknown(name, names)
		}
		return nil
	})
}

// Unknown is the error for a name that is not among these.
func Unknown(name string, names []string) error {
	remedy := "belay mcp add adds one"
	if len(names) > 0 {
		remedy = plain.Line(nearest.Hint(name, names))
	}
	return hint.Usagef(remedy, "you have no server called %q", name)
}

func (f File) edit(change func(*document) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(filepath.Dir(string(f)), "mcp.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return hint.Errorf("check that belay's home is writable", "cannot lock %s: %w", plain.Line(string(f)), err)
	}
	defer lock.Close()
	d, original, err := f.open()
	if err == nil {
		err = change(d)
	}
	if err != nil {
		return err
	}
	text := string(d.root.Pack())
	if d.text[len(d.text)-1] == '\n' {
		text = text[:len(text)-1] // parse added it
	}
	data, err := textfile.EncodeLike(original, text)
	if err != nil {
		return err
	}
	return textfile.Save(string(f), data, 0o600)
}

// Elsewhere lists the files in which Claude, Cursor and VS Code keep this user's servers.
func Elsewhere() []string {
	home, _ := os.UserHomeDir()
	settings, _ := os.UserConfigDir()
	return slices.DeleteFunc([]string{
		filepath.Join(home, ".claude.json"), filepath.Join(settings, "Claude", "claude_desktop_config.json"), filepath.Join(home, ".cursor", "mcp.json"),
		filepath.Join(settings, "Code", "User", "mcp.json"), filepath.Join(settings, "Code", "User", "settings.json"),
	}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil || !filepath.IsAbs(path)
	})
}
