package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"belay/internal/model"
)

// Calls that a model writes into its text, because the server did not take them
// out. They count only if they name an offered tool, and end the reply or stand
// in tags on lines of their own; anything else is the model talking about a call.

var (
	callTags  = []string{"<tool_call>", "<function=", "<function_calls>", `<invoke name="`, "[TOOL_CALLS]", "<|python_tag|>"}
	callFence = []string{"```json", "```tool_call", "```\n{"}
	callBare  = []string{`{"name"`, `{"tool"`, `{"type"`, `{"function"`, `{"arguments"`, `[{"name"`, `{ "name"`, "{\n"}
	// wrapping is what may stand between and around calls.
	wrapping = []string{
		"<tool_call>", "</tool_call>", "<function_calls>", "</function_calls>", "[TOOL_CALLS]", "<|python_tag|>", "```json", "```tool_call", "```",
	}
)

// A markup is a way of writing a call as elements. Each pair opens and ends a name or a key.
type markup struct {
	call, parameter [2]string
	end             string
}

var markups = []markup{
	{[2]string{"<function=", ">"}, [2]string{"<parameter=", ">"}, "</function>"},
	{[2]string{`<invoke name="`, `">`}, [2]string{`<parameter name="`, `">`}, "</invoke>"},
}

// maxCandidates bounds the places in one reply that are tried as the start of its calls.
const maxCandidates = 64

// callStart finds where a call may begin in s. It is not certain while only the
// first bytes of an opening have arrived.
func callStart(s string) (at int, certain bool) {
	at = len(s)
	for _, openings := range [][]string{callTags, callFence, callBare} {
		for _, opening := range openings {
			if i := strings.Index(s, opening); i >= 0 && i <= at {
				at, certain = i, true
			} else if i := len(s) - overlap(s, opening); i < at {
				at, certain = i, false
			}
		}
	}
	return at, certain
}

// writtenCalls splits a reply into its text and the calls that end it.
func writtenCalls(s string, tools []model.Tool) (text string, calls []*partial, whole bool) {
	for from, tries := 0, 0; tries < maxCandidates; tries++ {
		at, certain := callStart(s[from:])
		if !certain {
			break
		}
		at += from
		calls, rest := parseCalls(s[at:], tools)
		if len(calls) > 0 && rest == "" {
			return s[:at], calls, true
		}
		tagged := slices.ContainsFunc(callTags, func(tag string) bool { return strings.HasPrefix(s[at:], tag) })
		apart := tagged && (at == 0 || s[at-1] == '\n') && strings.Count(s[:at], "```")%2 == 0
		switch {
		case (tagged || len(calls) > 0) && looksLikeCall(rest), rest != "" && at == 0 && len(calls) == 0 && namesTool(rest, tools):
			return s[:at], nil, false
		case apart && len(calls) > 0 && !slices.ContainsFunc(callTags, func(tag string) bool { return strings.Contains(rest, tag) }):
			return s[:at], calls, true // what follows was written before any result
		case apart && (len(calls) > 0 || slices.ContainsFunc(tools, func(t model.Tool) bool { return strings.HasPrefix(rest, t.Name) })):
			return s[:at], nil, false
		}
		from = max(at+1, len(s)-len(rest))
	}
	return s, nil, true
}

func looksLikeCall(s string) bool {
	return strings.HasPrefix(s, "{") || strings.HasPrefix(s, "[{") || strings.HasPrefix(s, "<function=") || strings.HasPrefix(s, "<invoke ")
}

// namesTool reports whether s opens as a call of an offered tool does.
func namesTool(s string, tools []model.Tool) bool {
	head := strings.Join(strings.Fields(s[:min(len(s), 100)]), "")
	return !json.Valid([]byte(s)) && slices.ContainsFunc(tools, func(t model.Tool) bool {
		return strings.HasPrefix(head, `{"name":"`+t.Name+`"`)
	})
}

// parseCalls reads calls from the start of s, and returns what follows them.
func parseCalls(s string, tools []model.Tool) (calls []*partial, rest string) {
	for len(calls) < maxCalls {
		s = unwrap(s)
		parse := parseJSONCalls
		for _, m := range markups {
			if strings.HasPrefix(s, m.call[0]) {
				parse = m.parse
			}
		}
		more, after := parse(s, tools)
		if len(more) == 0 {
			break
		}
		calls, s = append(calls, more...), after
	}
	return calls, s
}

func unwrap(s string) string {
	for before := ""; s != before; {
		before = s
		for _, w := range wrapping {
			s = strings.TrimPrefix(strings.TrimLeft(s, " \t\r\n"), w)
		}
	}
	return s
}

func findTool(tools []model.Tool, name string) (model.Tool, bool) {
	i := slices.IndexFunc(tools, func(t model.Tool) bool { return t.Name == name })
	if i < 0 {
		return model.Tool{}, false
	}
	return tools[i], true
}

type jsonCall struct {
	Name, Tool, Description            string
	Arguments, Parameters, Args, Input loose
	Function                           *jsonCall
}

func parseJSONCalls(s string, tools []model.Tool) (calls []*partial, rest string) {
	dec := json.NewDecoder(strings.NewReader(s))
	list := make([]jsonCall, 1)
	var into any = &list[0]
	if strings.HasPrefix(s, "[") {
		into = &list
	}
	if dec.Decode(into) != nil {
		return nil, s
	}
	for _, c := range list {
		if c.Function != nil {
			c = *c.Function
		}
		t, offered := findTool(tools, cmp.Or(c.Name, c.Tool))
		args := cmp.Or(c.Arguments, c.Parameters, c.Args, c.Input)
		if !offered || args == "" || c.Description != "" { // with a description it is a definition
			return nil, s
		}
		calls = append(calls, &partial{name: t.Name, args: []byte(args)})
	}
	return calls, s[dec.InputOffset():]
}

// parse reads one call, which holds JSON or an element for each parameter.
func (m markup) parse(s string, tools []model.Tool) (calls []*partial, rest string) {
	name, body, _ := strings.Cut(strings.TrimPrefix(s, m.call[0]), m.call[1])
	body, rest, closed := strings.Cut(body, m.end)
	t, offered := findTool(tools, name)
	if !closed || !offered {
		return nil, s
	}
	if !strings.HasPrefix(strings.TrimSpace(body), m.parameter[0]) {
		return []*partial{{name: name, args: []byte(body)}}, rest
	}
	var schema struct{ Properties map[string]struct{ Type any } }
	_ = json.Unmarshal(t.Schema, &schema) // without a schema, every value is text
	args := object{}
	for body = strings.TrimSpace(body); body != ""; body = strings.TrimSpace(body) {
		element, opened := strings.CutPrefix(body, m.parameter[0])
		key, value, _ := strings.Cut(element, m.parameter[1])
		if value, body, closed = strings.Cut(value, "</parameter>"); !opened || !closed {
			return nil, s
		}
		value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		args[key] = value
		if kind := schema.Properties[key].Type; kind != nil && kind != "string" && json.Valid([]byte(value)) {
			args[key] = json.RawMessage(value)
		}
	}
	data, _ := json.Marshal(args) // text and valid JSON only
	return []*partial{{name: name, args: data}}, rest
}
