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
	path := append(strings.SplitN(section, ".", 2), key)
	return c.edit(func(text string, entries []entry, _ Settings) string {
		return setKey(text, entries, path, literal(value))
	})
}

// AddRule adds a pattern to policy.auto_extra in config.toml, for the next Load.
func (c *Config) AddRule(pattern string) error {
	pattern = strings.TrimSpace(pattern)
	path := []string{"policy", "auto_extra"}
	return c.edit(func(text string, entries []entry, now Settings) string {
		if pattern == "" || slices.Contains(now.Policy.AutoExtra, pattern) {
			return text
		}
		// Adding in place keeps the comments between the items.
		for _, e := range entries {
			if e.is(path...) && e.lastItem > 0 {
				return text[:e.lastItem] + ", " + literal(pattern) + text[e.lastItem:]
			}
		}
		return setKey(text, entries, path, literal(append(now.Policy.AutoExtra, pattern)))
	})
}

func (c *Config) edit(change func(text string, entries []entry, now Settings) string) error {
	path := c.Path()
	return locked(path, func() error {
		original, err := textfile.ReadBytes(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		text, err := textfile.Decode(original)
		if err != nil || strings.ContainsRune(text, utf8.RuneError) {
			return hint.Usagef("save it as UTF-8", "%s was left alone: it is not UTF-8 or UTF-16", plain.Line(path))
		}
		now, err := parseSettings(path, text)
		if err != nil {
			return err
		}
		entries, _ := scanTOML(path, text) // parseSettings has just scanned it
		text = change(text, entries, now)
		if _, err := parseSettings(path, text); err != nil {
			return fmt.Errorf("nothing was saved: %w", err)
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
	if text != "" {
		text += "\n"
	}
	header := make([]string, len(parent))
	for i, key := range parent {
		header[i] = bareKey(key)
	}
	return text + "[" + strings.Join(header, ".") + "]\n" + leaf + " = " + value + "\n"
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
