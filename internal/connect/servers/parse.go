package servers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"belay/internal/hint"
	"belay/internal/nearest"
	"belay/internal/plain"
)

const (
	maxServers = 200
	maxNesting = 200
)

// A document is one JSON file, with its comments.
type document struct {
	path, text string
	root       hujson.Value
}

func parse(path, text string) (*document, error) {
	d := &document{path: plain.Line(path), text: text}
	if strings.TrimSpace(text) == "" {
		d.text = "{}"
	}
	if nesting(text) > maxNesting {
		return nil, hint.Usagef("name a file that describes MCP servers", "%s is nested over %d deep", d.path, maxNesting)
	}
	var err error
	if d.root, err = hujson.Parse([]byte(d.text + "\n")); err != nil {
		cause := strings.TrimPrefix(err.Error(), "hujson: line ")
		return nil, hint.Usagef(`correct the JSON; a \ in a string is written \\`, "%s:%s", d.path, plain.Line(plain.Clip(strings.Replace(cause, ", column ", ":", 1), 200)))
	}
	if _, ok := d.root.Value.(*hujson.Object); !ok {
		return nil, d.fault(&d.root, `write {"mcpServers": {…}}`, "this is not a JSON object")
	}
	return d, nil
}

// nesting is an upper bound that spares the parser's stack: a closing bracket in a string does not count.
func nesting(text string) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"' || c == '\n':
			quoted = c == '"' && !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}

func (d *document) fault(at *hujson.Value, remedy, format string, args ...any) error {
	line := 1 + strings.Count(d.text[:min(at.StartOffset, len(d.text))], "\n")
	return hint.Usagef(remedy, "%s:%d: %s", d.path, line, plain.Line(fmt.Sprintf(format, args...)))
}

func members(v *hujson.Value) []hujson.ObjectMember {
	if v != nil {
		if o, ok := v.Value.(*hujson.Object); ok {
			return o.Members
		}
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// fold makes mcpServers, mcp_servers and MCP-Servers one word.
func fold(key string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(key))
}

func child(v *hujson.Value, key string) *hujson.Value {
	all := members(v)
	if i := slices.IndexFunc(all, func(m hujson.ObjectMember) bool { return fold(nameOf(m)) == fold(key) }); i >= 0 {
		return &all[i].Value
	}
	return nil
}

// lists finds the objects that map names to servers.
func (d *document) lists() (found []*hujson.Value) {
	for _, parent := range []*hujson.Value{&d.root, child(&d.root, "mcp")} {
		all := members(parent)
		for i, m := range all {
			if key := fold(nameOf(m)); key == "mcpservers" || key == "servers" {
				found = append(found, &all[i].Value)
			}
		}
	}
	if found == nil && slices.ContainsFunc(members(&d.root), func(m hujson.ObjectMember) bool {
		return child(&m.Value, "command") != nil || child(&m.Value, "url") != nil
	}) {
		return []*hujson.Value{&d.root}
	}
	return found
}

// specs reads every server. One that is wrong is left out, and has its error.
func (d *document) specs(lists []*hujson.Value) (specs []Spec, faults []error) {
	for _, m := range members(&d.root) {
		if key := fold(nameOf(m)); len(lists) == 0 && (nearest.Distance(key, "mcpservers") <= 2 || nearest.Distance(key, "servers") <= 1) {
			faults = append(faults, d.fault(&m.Name, "did you mean mcpServers?", "unknown key %q", nameOf(m)))
		}
	}
	var names []string
	for _, list := range lists {
		if kind := list.Value.Kind(); kind != '{' && kind != 'n' {
			faults = append(faults, d.fault(list, `write {"NAME": {"command": …}}`, "the servers must be an object"))
		}
		for _, m := range members(list) {
			s, err := d.spec(m)
			if slices.Contains(names, s.Name) {
				specs = slices.DeleteFunc(specs, func(other Spec) bool { return other.Name == s.Name })
				err = d.fault(&m.Name, "rename or remove one of them", "there are two servers called %q", s.Name)
			}
			if names = append(names, s.Name); len(names) > maxServers {
				return nil, []error{d.fault(&m.Name, "remove some", "there are over %d servers", maxServers)}
			}
			if err != nil {
				faults = append(faults, err)
			} else {
				specs = append(specs, s)
			}
		}
	}
	return specs, faults
}
