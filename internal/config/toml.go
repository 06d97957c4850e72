package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"belay/internal/hint"
	"belay/internal/plain"
)

// Limits that keep a wrong file from holding up every new terminal.
const (
	maxTOMLBytes = 1_000_000
	maxKeyDepth  = 8
)

// An entry is a header or a key of a TOML file, with its place in the text.
type entry struct {
	path  []string // as written, from the top of the file
	value any
	line  int

	table  bool // a header, or a key whose value is an inline table
	header bool
	inline bool // it stands inside an inline table

	// Offsets: the key runs from start to keyEnd, and its last part from leaf.
	// end follows the value, and lastItem a list's last item (0 if there is none).
	start, leaf, keyEnd, end, lastItem int
}

// is compares paths in any letter case, except for the name of a target.
func (e entry) is(path ...string) bool {
	if len(path) > 1 && len(e.path) > 1 && strings.EqualFold(path[0], "target") && path[1] != e.path[1] {
		return false
	}
	return slices.EqualFunc(e.path, path, strings.EqualFold)
}

// scanTOML lists a file's entries in order.
func scanTOML(path, text string) ([]entry, error) {
	if len(text) > maxTOMLBytes {
		return nil, hint.Usagef("shorten it", "%s is larger than %s", plain.Line(path), plain.Bytes(maxTOMLBytes))
	}
	s := scanner{text: text, line: 1}
	if err := toml.Unmarshal([]byte(text), &s.values); err != nil {
		return nil, syntaxError(path, text, err)
	}
	var p unstable.Parser
	var table []string
	for p.Reset([]byte(text)); p.NextExpression(); {
		switch node := p.Expression(); node.Kind {
		case unstable.Table:
			table = s.add(node, nil, false).path
		case unstable.ArrayTable:
			return nil, at(path, s.add(node, nil, false).line, hint.Errorf("use single brackets, as in [policy] or [target.NAME]", "no setting is a list of sections"))
		case unstable.KeyValue:
			s.add(node, table, false)
		}
	}
	return s.entries, p.Error()
}

type scanner struct {
	text         string
	values       map[string]any
	entries      []entry
	line, offset int // the line of the last entry, and where that entry starts
}

func (s *scanner) add(node *unstable.Node, parent []string, inline bool) entry {
	e := entry{path: slices.Clone(parent), inline: inline, header: node.Kind != unstable.KeyValue}
	for keys := node.Key(); keys.Next(); {
		key := keys.Node()
		e.leaf, e.keyEnd = int(key.Raw.Offset), after(key)
		if len(e.path) == len(parent) {
			e.start = e.leaf
		}
		e.path = append(e.path, string(key.Data))
	}
	s.line += strings.Count(s.text[s.offset:e.start], "\n")
	s.offset = e.start
	e.line, e.end, e.value = s.line, after(node), s.lookUp(e.path)
	e.table = e.header || node.Value().Kind == unstable.InlineTable
	if !e.table {
		for items := node.Value().Children(); items.Next(); {
			e.lastItem = after(items.Node())
		}
	}
	s.entries = append(s.entries, e)
	if e.table && !e.header && len(e.path) < maxKeyDepth {
		for pairs := node.Value().Children(); pairs.Next(); {
			s.add(pairs.Node(), e.path, true)
		}
	}
	return e
}

func after(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }

func (s *scanner) lookUp(path []string) any {
	var value any = s.values
	for _, key := range path {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

// syntaxError leaves the line itself out of the message, as it may hold a token.
func syntaxError(path, text string, err error) error {
	cause := plain.Line(plain.Clip(strings.TrimPrefix(err.Error(), "toml: "), 200))
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return hint.Usagef(syntaxHint(""), "%s: %s", plain.Line(path), cause)
	}
	lines := strings.Split(text, "\n")
	line, _ := decodeErr.Position()
	line = min(max(line, 1), len(lines))
	if strings.Contains(cause, "already") {
		return at(path, line, hint.Errorf("keep one of the two", "%s", cause))
	}
	return at(path, line, hint.Errorf(syntaxHint(lines[line-1]), "%s", cause))
}

func syntaxHint(line string) string {
	_, value, _ := strings.Cut(line, "=")
	_, notBool := parseBool(value)
	switch {
	case strings.ContainsAny(line, "“”‘’"):
		return `use straight quotes: "`
	case strings.ContainsAny(line, "\u00a0\u3000\u200b＝，"):
		return "retype the line: it has a no-break, full-width or invisible character"
	case strings.Contains(line, `\`):
		return `put text with backslashes in single quotes: 'C:\Users'`
	case notBool == nil:
		return "write true or false, in lower case"
	case strings.HasPrefix(strings.TrimSpace(line), "export "):
		return "variables go in the .env file beside this one"
	}
	return `write key = "text", key = 12 or key = ["a", "b"] under a [section]; comments start with #`
}
