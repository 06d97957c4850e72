package servers

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
	"mvdan.cc/sh/v3/shell"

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

func (d *document) spec(server hujson.ObjectMember) (Spec, error) {
	s := Spec{Name: strings.TrimSpace(nameOf(server))}
	var seen []string
	for _, m := range members(&server.Value) {
		key := fold(nameOf(m))
		if usual, ok := map[string]string{"transport": "type", "transporttype": "type", "serverurl": "url", "httpurl": "url", "environment": "env"}[key]; ok {
			key = usual
		}
		if slices.Contains(seen, key) && key != "type" && key != "//" {
			return s, d.fault(&m.Name, "keep one of them", "%q gives its %s twice", s.Name, key)
		}
		seen = append(seen, key)
		if m.Value.Value.Kind() == 'n' {
			continue
		}
		if err := s.set(key, &m.Value); err != nil {
			return s, d.fault(&m.Name, hint.Of(err), "%q: %q %v", s.Name, nameOf(m), err)
		}
	}
	if err := s.Check(); err != nil {
		return s, d.fault(&server.Name, `give it "command" and "args", or "url"`, "%q: %v", s.Name, err)
	}
	return s, nil
}

func (s *Spec) set(key string, v *hujson.Value) (err error) {
	switch key {
	case "command":
		if v.Value.Kind() != '[' {
			s.Command, err = scalar(v)
			s.Command = strings.TrimSpace(s.Command)
			return err
		}
		all, err := words(v)
		if len(all) > 0 {
			s.Command, s.Args = all[0], append(all[1:], s.Args...)
		}
		return err
	case "args":
		all, err := words(v)
		s.Args = append(s.Args, all...)
		return err
	case "env":
		s.Env, err = pairs(v)
	case "headers":
		s.Headers, err = pairs(v)
	case "envfile":
		s.EnvFile, err = scalar(v)
	case "cwd":
		s.Dir, err = scalar(v)
	case "url":
		s.URL, err = scalar(v)
		s.URL = strings.TrimSpace(s.URL)
	case "type":
		text, _ := scalar(v)
		s.Type, err = ParseType(text)
	case "disabled", "enabled":
		text, _ := scalar(v)
		on, bad := strconv.ParseBool(text)
		if s.Disabled = s.Disabled || on == (key == "disabled"); bad != nil {
			return hint.Errorf("write true or false", "is unclear")
		}
	case "oauth":
		standard := v.Clone()
		standard.Standardize()
		if v.Value.Kind() == '{' && json.Unmarshal(standard.Pack(), &s.OAuth) != nil {
			return hint.Errorf(`write {"clientId": "…", "callbackPort": 8123}`, "is unclear")
		}
	default:
		// Other programs have keys of their own, such as autoApprove, which counts for nothing here.
		for _, known := range []string{"command", "args", "env", "envFile", "cwd", "url", "headers", "type", "disabled", "oauth"} {
			if key != "auth" && nearest.Distance(key, fold(known)) <= 1+len(known)/7 {
				return hint.Errorf("did you mean "+known+"?", "is an unknown key")
			}
		}
	}
	return err
}

// ParseType reads the name of a transport.
func ParseType(name string) (string, error) {
	if kind, ok := map[string]string{"": "", "remote": "", "local": Stdio, Stdio: Stdio, SSE: SSE, HTTP: HTTP, "streamablehttp": HTTP}[fold(name)]; ok {
		return kind, nil
	}
	return "", hint.Usagef(nearest.Hint(name, []string{Stdio, HTTP, SSE}), "names the unknown transport %q", name)
}

func scalar(v *hujson.Value) (string, error) {
	literal, ok := v.Value.(hujson.Literal)
	if !ok {
		return "", hint.Errorf("put one value in quotes", "must be text")
	}
	return literal.String(), nil
}

func words(v *hujson.Value) (all []string, err error) {
	array, ok := v.Value.(*hujson.Array)
	if !ok {
		text, err := scalar(v)
		if err != nil || strings.ContainsAny(text, "$`\\") {
			return nil, hint.Errorf(`write ["one", "two"]`, "must be a list")
		}
		return shell.Fields(text, func(string) string { return "" })
	}
	for _, item := range array.Elements {
		text, bad := scalar(&item)
		all, err = append(all, text), errors.Join(err, bad)
	}
	return all, err
}

func pairs(v *hujson.Value) (map[string]string, error) {
	if v.Value.Kind() != '{' {
		return nil, hint.Errorf(`write {"NAME": "value"}`, "must be an object")
	}
	var all map[string]string
	for _, m := range members(v) {
		text, err := scalar(&m.Value)
		if old, twice := all[nameOf(m)]; twice && old != text {
			err = hint.Errorf("keep one of them", "gives %s twice", nameOf(m))
		}
		if err != nil {
			return nil, err
		}
		if all == nil {
			all = map[string]string{}
		}
		if m.Value.Value.Kind() != 'n' {
			all[nameOf(m)] = text
		}
	}
	return all, nil
}
