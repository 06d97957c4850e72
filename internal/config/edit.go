package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// Set writes one setting to config.toml, for the next Load. The section may be
// "target.NAME"; the value is a string, a number, a bool or a []string.
// Comments, order, encoding and a symlink stay, and a wrong setting is not saved.
func (c *Config) Set(section, key string, value any) error {
	return c.Edit(func(f *File) error { return f.Set(section, key, value) })
}

// AddRule adds a pattern to policy.auto_extra in config.toml, for the next Load.
func (c *Config) AddRule(pattern string) error {
	return c.Edit(func(f *File) error {
		_, err := f.Add("policy", "auto_extra", pattern)
		return err
	})
}

// A File is config.toml while it is being edited. It is always valid.
type File struct {
	path, text string
	entries    []entry
	Settings   Settings // as the edits so far leave them
}

// Get returns a setting as the file states it, or nil if it does not.
func (f *File) Get(section, key string) any {
	for _, e := range f.entries {
		if e.is(pathOf(section, key)...) {
			return e.value
		}
	}
	return nil
}

// Set is Config.Set. After an error the file is as it was.
func (f *File) Set(section, key string, value any) error {
	return f.replace(setKey(f.text, f.entries, pathOf(section, key), literal(value)))
}

// Add puts an item at the end of a list, and reports whether the list lacked it.
func (f *File) Add(section, key, item string) (bool, error) {
	var items []string
	if now := f.Get(section, key); now != nil {
		if err := list(&items)(now); err != nil {
			return false, fmt.Errorf("%s.%s %w", section, key, err)
		}
	}
	if item = strings.TrimSpace(item); item == "" || slices.Contains(items, item) {
		return false, nil
	}
	// Adding in place keeps the comments between the items.
	for _, e := range f.entries {
		if e.is(pathOf(section, key)...) && e.lastItem > 0 {
			return true, f.replace(f.text[:e.lastItem] + ", " + literal(item) + f.text[e.lastItem:])
		}
	}
	return true, f.Set(section, key, append(items, item))
}

func (f *File) replace(text string) error {
	entries, err := scanTOML(f.path, text)
	if err != nil {
		return err
	}
	settings, err := settingsOf(f.path, entries)
	if err == nil {
		f.text, f.entries, f.Settings = text, entries, settings
	}
	return err
}

func pathOf(section, key string) []string {
	return append(strings.SplitN(section, ".", 2), key)
}

// Edit saves all of change's edits to config.toml, or with an error none.
func (c *Config) Edit(change func(*File) error) error {
	return rewrite(c.Path(), func(text string) (string, error) {
		f := &File{path: c.Path()}
		if err := f.replace(text); err != nil {
			return "", err
		}
		if err := change(f); err != nil {
			return "", fmt.Errorf("nothing was saved: %w", err)
		}
		return f.text, nil
	})
}

// rewrite changes one of the user's files, and keeps its encoding, line ends and mode.
func rewrite(path string, change func(text string) (string, error)) error {
	return locked(path, func() error {
		original, err := textfile.ReadBytes(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		before, err := textfile.Decode(original)
		if err != nil || strings.ContainsRune(before, utf8.RuneError) {
			return hint.Usagef("save it as UTF-8", "%s was left alone: it is not UTF-8 or UTF-16", plain.Line(path))
		}
		text, err := change(before)
		if err != nil || text == before {
			return err
		}
		data, err := textfile.EncodeLike(original, text)
		if err != nil {
			return err
		}
		perm := fs.FileMode(0o600)
		if info, _ := os.Stat(path); info != nil {
			perm = info.Mode().Perm()
		}
		return textfile.Save(path, data, perm)
	})
}

// setKey replaces a key's value, or adds the key in the form that its section has.
func setKey(text string, entries []entry, path []string, value string) string {
	parent, leaf := path[:len(path)-1], bareKey(path[len(path)-1])
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.is(path...) }); i >= 0 {
		e := entries[i]
		start := e.end - len(strings.TrimLeft(text[e.keyEnd:e.end], " \t="))
		return text[:start] + value + text[e.end:]
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	for _, e := range slices.Backward(entries) {
		pair := leaf + " = " + value
		switch {
		case e.header && e.is(parent...):
			return insertLine(text, e.keyEnd, pair)
		case e.table && e.is(parent...):
			return text[:e.end-1] + pair + text[e.end-1:]
		case e.table || len(e.path) != len(path) || !e.is(append(slices.Clone(parent), e.path[len(parent)])...):
		case e.inline:
			return text[:e.end] + ", " + text[e.start:e.leaf] + pair + text[e.end:]
		default:
			return insertLine(text, e.end, text[e.start:e.leaf]+pair)
		}
	}
	// No header can add to "target = {...}".
	for _, e := range entries {
		if e.table && !e.header && e.is(path[0]) {
			brace := e.keyEnd + strings.IndexByte(text[e.keyEnd:], '{') + 1
			if inner, _ := e.value.(map[string]any); len(inner) > 0 {
				value += ", "
			}
			return text[:brace] + dotted(path[1:]) + " = " + value + text[brace:]
		}
	}
	if text != "" {
		text += "\n"
	}
	return text + "[" + dotted(parent) + "]\n" + leaf + " = " + value + "\n"
}

func dotted(path []string) string {
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = bareKey(key)
	}
	return strings.Join(keys, ".")
}

// insertLine adds a line below the one that holds offset.
func insertLine(text string, offset int, line string) string {
	offset += strings.IndexByte(text[offset:], '\n') + 1
	return text[:offset] + line + "\n" + text[offset:]
}

func bareKey(key string) string {
	if isName(strings.ReplaceAll(key, "-", "_")) {
		return key
	}
	return literal(key)
}

// literal writes a value on one line, which go-toml's encoder does only for whole documents.
func literal(value any) string {
	switch v := value.(type) {
	case bool, int, int64, float64:
		return fmt.Sprint(v)
	case []string:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	var b strings.Builder
	for _, r := range fmt.Sprint(value) {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}
