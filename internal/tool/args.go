package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"belay/internal/plain"
)

// A kind is a parameter's type, named as JSON Schema names it.
type kind string

const (
	text   kind = "string"
	number kind = "integer"
	flag   kind = "boolean"
	list   kind = "array"
	pairs  kind = "object"
)

type param struct {
	name     string
	kind     kind
	about    string
	required bool
	also     string // other names that models use for it
}

func pathParam(required bool) param {
	return param{name: "path", kind: text, required: required, also: "file file_path filename dir directory folder"}
}

// schema keeps the parameters in order, since a model writes them in the order that it reads them.
func (s spec) schema() json.RawMessage {
	var properties, required []string
	for _, p := range s.params {
		property := fmt.Sprintf(`%q:{"type":%q`, p.name, p.kind)
		if p.kind == list {
			property += `,"items":{"type":"string"}`
		}
		if p.about != "" {
			property += fmt.Sprintf(`,"description":%q`, p.about)
		}
		properties = append(properties, property+"}")
		if p.required {
			required = append(required, strconv.Quote(p.name))
		}
	}
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + "}"
	if required != nil {
		schema += `,"required":[` + strings.Join(required, ",") + "]"
	}
	return json.RawMessage(schema + "}")
}

func (s spec) usage() string {
	var names []string
	for _, p := range s.params {
		if p.required {
			names = append(names, fmt.Sprintf("%s (%s)", p.name, p.kind))
		} else {
			names = append(names, fmt.Sprintf("%s (%s, optional)", p.name, p.kind))
		}
	}
	if names == nil {
		return s.name + " takes no arguments"
	}
	return s.name + " takes " + strings.Join(names, ", ")
}

// args are checked arguments by parameter name. One that is absent reads as its zero value.
type args map[string]any

func (a args) text(name string) string             { v, _ := a[name].(string); return v }
func (a args) number(name string) int              { v, _ := a[name].(int); return v }
func (a args) flag(name string) bool               { v, _ := a[name].(bool); return v }
func (a args) list(name string) []string           { v, _ := a[name].([]string); return v }
func (a args) pairs(name string) map[string]string { v, _ := a[name].(map[string]string); return v }

// count is a number that must be positive: usual if it is not, and at most limit.
func (a args) count(name string, usual, limit int) int {
	if n := a.number(name); n > 0 {
		return min(n, limit)
	}
	return usual
}

// Arguments that models add by habit, and whose loss changes nothing that matters.
const (
	remarks  = "description explanation reason thought comment timeout timeout_seconds"
	wrappers = "arguments args parameters params input properties"
)

// among compares names whatever their case and separators.
func among(name, names string) bool {
	fold := func(s string) string {
		return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(s, "_", ""), "-", ""))
	}
	return slices.Contains(strings.Fields(fold(names)), fold(strings.TrimSpace(name)))
}

func (s spec) parse(raw json.RawMessage) (args, error) {
	fields, err := object(raw)
	if err != nil {
		return nil, errors.New("the arguments are not a JSON object")
	}
	for name, value := range fields {
		if len(fields) == 1 && among(name, wrappers) {
			if inner, err := object(value); err == nil {
				fields = inner
			}
		}
		break
	}
	given, spelt := args{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := fields[name]
		i := slices.IndexFunc(s.params, func(p param) bool { return among(name, p.name+" "+p.also) })
		if string(value) == "null" || i < 0 && (s.onlyLooks || among(name, remarks) || blank(value)) {
			continue
		}
		if i < 0 {
			return nil, fmt.Errorf("there is no argument %q", plain.Clip(name, 60))
		}
		p := s.params[i]
		if !p.required && string(value) == `""` {
			continue
		}
		if first, twice := spelt[p.name]; twice && !bytes.Equal(fields[first], value) {
			return nil, fmt.Errorf("%q and %q both give %s", first, name, p.name)
		}
		v, ok := p.kind.read(value)
		if !ok {
			return nil, fmt.Errorf("%s must be of type %s, not %s", p.name, p.kind, plain.Clip(string(value), 60))
		}
		given[p.name], spelt[p.name] = v, name
	}
	for _, p := range s.params {
		if _, ok := given[p.name]; p.required && !ok {
			return nil, fmt.Errorf("%s is missing", p.name)
		}
	}
	return given, nil
}

func blank(value json.RawMessage) bool {
	return slices.Contains([]string{`""`, "false", "[]", "{}"}, string(value))
}

// object reads a JSON object, also one that was encoded twice.
func object(raw json.RawMessage) (fields map[string]json.RawMessage, err error) {
	var inner string
	if json.Unmarshal(raw, &inner) == nil {
		raw = json.RawMessage(inner)
	}
	if len(bytes.TrimSpace(raw)) == 0 {
		return nil, nil
	}
	err = json.Unmarshal(raw, &fields)
	return fields, err
}

// read takes a value of this kind, or of another that can only mean one thing.
func (k kind) read(value json.RawMessage) (any, bool) {
	s, ok := scalar(value)
	switch k {
	case number:
		n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
		return int(max(min(n, math.MaxInt32), math.MinInt32)), ok && err == nil && n == math.Trunc(n)
	case flag:
		s = strings.ToLower(strings.TrimSpace(s))
		yes := among(s, "true yes 1")
		return yes, ok && (yes || among(s, "false no 0"))
	case list:
		return readList(value)
	case pairs:
		fields, err := object(value)
		out := map[string]string{}
		for name, field := range fields {
			if out[name], ok = scalar(field); !ok {
				return nil, false
			}
		}
		return out, err == nil
	}
	if value[0] == '{' { // a JSON file or request body, given as itself
		return string(value), true
	}
	return s, ok
}

func scalar(value json.RawMessage) (s string, ok bool) {
	if json.Unmarshal(value, &s) == nil {
		return s, true
	}
	return string(value), value[0] != '[' && value[0] != '{'
}

func readList(value json.RawMessage) (items []string, ok bool) {
	if json.Unmarshal(value, &items) == nil {
		return items, true
	}
	s, ok := scalar(value)
	if json.Unmarshal([]byte(s), &items) == nil {
		return items, true
	}
	return strings.Fields(strings.ReplaceAll(s, ", ", " ")), ok
}
