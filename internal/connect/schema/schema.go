// Package schema turns an outside tool's JSON Schema into one that models' providers take: an
// object with no references and no top-level alternatives. It only ever loosens a schema,
// since the tool checks its own arguments.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Limits on one schema, with its references written out.
const (
	MaxBytes = 32_000
	maxNodes = 4000
	maxDepth = 12
)

type object = map[string]any

// Adapt returns the schema to show to a model, or why there is none.
func Adapt(raw json.RawMessage) (json.RawMessage, error) {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil && len(raw) > 0 {
		return nil, errors.New("its schema is not JSON")
	}
	if _, ok := root.(object); !ok && root != nil {
		return nil, errors.New("its schema is not an object")
	}
	w := walker{root: root, open: []string{"#"}}
	top := w.walk(root, 0)
	flatten(top)
	if kind, ok := top["type"]; ok && kind != "object" && !slices.Contains(list(kind), any("object")) {
		return nil, errors.New("its arguments are not an object")
	}
	top["type"], top["properties"] = "object", properties(top)
	for _, key := range []string{"enum", "const", "items"} {
		delete(top, key)
	}
	out, err := json.Marshal(top)
	if len(out) > MaxBytes || w.nodes > maxNodes {
		return nil, fmt.Errorf("its schema is over %d bytes or %d parts", MaxBytes, maxNodes)
	}
	return out, err
}

// Arguments lists the names in an adapted schema, and those of them that a call must have.
func Arguments(adapted json.RawMessage) (names, required []string) {
	var s struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	_ = json.Unmarshal(adapted, &s) // Adapt wrote it
	return slices.Sorted(maps.Keys(s.Properties)), s.Required
}

type walker struct {
	root  any
	open  []string // the references being written out
	nodes int
}

func (w *walker) walk(node any, depth int) object {
	in, _ := node.(object)
	out := object{}
	if w.nodes++; w.nodes > maxNodes || depth > maxDepth {
		return out
	}
	// A reference to itself, or to another document, stands for any value. Nothing is fetched.
	if ref, ok := in["$ref"].(string); ok && !slices.Contains(w.open, ref) {
		w.open = append(w.open, ref)
		out = w.walk(w.resolve(ref), depth)
		w.open = w.open[:len(w.open)-1]
	}
	for key, value := range in {
		if kept := w.keyword(key, value, depth+1); kept != nil {
			out[key] = kept
		}
	}
	if (out["type"] == "array" || slices.Contains(list(out["type"]), any("array"))) && out["items"] == nil {
		out["items"] = object{}
	}
	var required []any
	for _, name := range list(out["required"]) {
		if text, ok := name.(string); ok && (depth == 0 || properties(out)[text] != nil) && !slices.Contains(required, name) {
			required = append(required, name)
		}
	}
	setList(out, "required", required)
	return out
}

// keyword returns what to keep of one keyword, or nil.
func (w *walker) keyword(key string, value any, depth int) any {
	switch key {
	case "properties":
		in, _ := value.(object)
		out := object{}
		for name, property := range in {
			out[name] = w.walk(property, depth)
		}
		return out
	case "items":
		return w.walk(value, depth)
	case "additionalProperties":
		if _, ok := value.(bool); !ok {
			return w.walk(value, depth)
		}
		return value
	case "anyOf", "oneOf", "allOf":
		var out []any
		for _, branch := range list(value) {
			out = append(out, w.walk(branch, depth))
		}
		if out != nil {
			return out
		}
	case "type":
		if isType(value) || len(list(value)) > 0 && !slices.ContainsFunc(list(value), func(v any) bool { return !isType(v) }) {
			return value
		}
	case "description", "format":
		if _, ok := value.(string); ok {
			return value
		}
	case "pattern":
		// Providers compile patterns, and their engines know no look-around or \p.
		if text, ok := value.(string); ok && !strings.Contains(text, "(?") && !strings.Contains(text, `\p`) {
			return value
		}
	case "enum", "required":
		if len(list(value)) > 0 {
			return value
		}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems":
		if _, ok := value.(json.Number); ok {
			return value
		}
	case "default", "const":
		return value
	}
	return nil
}

func isType(v any) bool {
	name, _ := v.(string)
	return slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, name)
}

func (w *walker) resolve(ref string) any {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	node := w.root
	for step := range strings.SplitSeq(pointer, "/") {
		if plain, err := url.PathUnescape(step); err == nil {
			step = plain
		}
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list(node)) {
			node = list(node)[i]
			continue
		}
		fields, _ := node.(object)
		node = fields[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return node
}

// flatten replaces alternatives with one object that has the properties of them all.
func flatten(s object) {
	all, required := properties(s), list(s["required"])
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		branches := list(s[key])
		delete(s, key)
		wanted, forms := map[any]int{}, object{}
		for _, b := range branches {
			branch := b.(object) // walk made it
			flatten(branch)
			for name, property := range properties(branch) {
				forms[name] = append(list(forms[name]), property)
			}
			for _, name := range list(branch["required"]) {
				if wanted[name]++; (key == "allOf" || wanted[name] == len(branches)) && !slices.Contains(required, name) {
					required = append(required, name)
				}
			}
		}
		for name, form := range forms {
			switch several := list(form); {
			case all[name] != nil:
			case len(several) == 1:
				all[name] = several[0]
			default:
				all[name] = object{"anyOf": several}
			}
		}
	}
	for _, name := range required {
		if all[name.(string)] == nil {
			all[name.(string)] = object{}
		}
	}
	s["properties"] = all
	setList(s, "required", required)
}

func properties(s object) object {
	if fields, ok := s["properties"].(object); ok {
		return fields
	}
	return object{}
}

func list(v any) []any {
	items, _ := v.([]any)
	return items
}

func setList(s object, key string, items []any) {
	if s[key] = items; len(items) == 0 {
		delete(s, key)
	}
}
