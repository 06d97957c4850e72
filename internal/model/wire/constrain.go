package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"belay/internal/model"
)

// A small model cannot be trusted to write a call in any format. So the server
// is given a JSON schema for the whole reply, which admits one call or an answer.

// The rules hold no sample values, since a small model would copy them.
const replyRules = `Reply with one JSON object. To use a tool, give its "plan" (a short sentence), "tool" and "arguments".
Once you have seen what you need, give only an "answer" for the user.
You know nothing about this machine until a tool has shown it. Never guess: look first.`

// constrain rewrites a request as plain turns, and returns the schema of the reply.
func constrain(r model.Request) (model.Request, json.RawMessage) {
	out := model.Request{MaxOutput: r.MaxOutput, System: r.System + "\n\nTools:\n"}
	// The schema is written by hand because the order of its properties is the order of the reply.
	var forms []string
	for _, t := range r.Tools {
		out.System += "- " + signature(t) + ": " + t.Description + "\n"
		forms = append(forms, fmt.Sprintf(`{"type":"object","properties":{"plan":{"type":"string","maxLength":200},"tool":{"const":%s},"arguments":%s},`+
			`"required":["plan","tool","arguments"],"additionalProperties":false}`, quote(t.Name), grammarSchema(t)))
	}
	if model.Circling(r.Messages) {
		forms = nil
	}
	forms = append(forms, `{"type":"object","properties":{"answer":{"type":"string"}},"required":["answer"],"additionalProperties":false}`)
	out.System += "\n" + replyRules
	for _, m := range r.Messages {
		out.Messages = model.Alternate(out.Messages, plainTurn(m))
	}
	return out, json.RawMessage(`{"anyOf":[` + strings.Join(forms, ",") + `]}`)
}

func plainTurn(m model.Message) model.Message {
	switch {
	case m.Role == model.Result:
		return model.PlainResult(m)
	case m.Role == model.User:
		return m
	case len(m.Calls) == 0:
		return model.Message{Role: m.Role, Text: `{"answer":` + quote(m.Text) + `}`}
	}
	var lines []string
	for _, c := range m.Calls {
		lines = append(lines, fmt.Sprintf(`{"plan":%s,"tool":%s,"arguments":%s}`, quote(m.Text), quote(c.Name), c.Args))
	}
	return model.Message{Role: m.Role, Text: strings.Join(lines, "\n")}
}

// signature is name(required, optional?).
func signature(t model.Tool) string {
	var s struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	_ = json.Unmarshal(t.Schema, &s) // a tool without a schema takes nothing
	var optional []string
	for name := range s.Properties {
		if !slices.Contains(s.Required, name) {
			optional = append(optional, name+"?")
		}
	}
	slices.Sort(optional)
	return t.Name + "(" + strings.Join(append(s.Required, optional...), ", ") + ")"
}

// grammarSchema leaves the arguments free where the tool's schema could not be
// compiled once it is nested: one such tool would fail every request.
func grammarSchema(t model.Tool) json.RawMessage {
	if s := schemaOf(t); !containsAny(string(s), `"$ref"`, `"pattern":"`, `"pattern": "`) {
		return s
	}
	return json.RawMessage(`{"type":"object"}`)
}

func quote(s string) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	return strings.TrimSpace(b.String())
}

// spoken decodes as much as has arrived of the plan or answer that opens a reply.
func spoken(partial string) string {
	key, value, _ := strings.Cut(partial, ":")
	value, opened := strings.CutPrefix(strings.TrimLeft(value, " \t\r\n"), `"`)
	if key = strings.Trim(key, "{ \t\r\n"); !opened || key != `"plan"` && key != `"answer"` {
		return ""
	}
	end := 0
	for end < len(value) && value[end] != '"' {
		step := 1
		if rest := strings.ToLower(value[end:min(end+4, len(value))]); rest[0] == '\\' {
			step = 2
			if strings.HasPrefix(rest, `\u`) {
				step = 6
			}
			if rest >= `\ud8` && rest <= `\udb` {
				step = 12 // a surrogate pair
			}
		}
		if end+step > len(value) {
			break
		}
		end += step
	}
	var text string
	_ = json.Unmarshal(escapeControls(`"`+value[:end]+`"`), &text) // what is malformed is not shown
	return text
}

func readConstrained(s string) (text string, calls []*partial, whole bool) {
	if !strings.HasPrefix(s, "{") {
		return s, nil, true // the server ignored the schema
	}
	var r struct {
		Plan, Answer, Tool string
		Arguments          loose
	}
	if json.Unmarshal(escapeControls(s), &r) != nil {
		return spoken(s), nil, false
	}
	if r.Tool != "" {
		calls = []*partial{{name: r.Tool, args: []byte(r.Arguments)}}
	}
	return cmp.Or(r.Plan, r.Answer), calls, true
}
