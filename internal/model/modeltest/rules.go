package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"belay/internal/model"
)

var word = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// strictly refuses unknown fields, as the hosted services do.
func strictly(data []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode(into)
}

// check applies the rules that the protocols share.
func check(r *Request) error {
	if r.Model == "" || len(r.Messages) == 0 {
		return errors.New("model and messages are required")
	}
	names := map[string]bool{}
	for _, t := range r.Tools {
		var schema struct{ Type string }
		if !word.MatchString(t.Name) || names[t.Name] {
			return fmt.Errorf("tool name %q must be unique and match %s", t.Name, word)
		}
		if json.Unmarshal(t.Schema, &schema) != nil || schema.Type != "object" {
			return fmt.Errorf("the schema of %s must be of type object", t.Name)
		}
		names[t.Name] = true
	}
	var open []string
	ids := map[string]bool{}
	for _, m := range r.Messages {
		at := slices.Index(open, m.CallID)
		switch {
		case m.Role == model.Result && at < 0:
			return fmt.Errorf("the result for %q answers no call of the message before", m.CallID)
		case m.Role == model.Result:
			open = slices.Delete(open, at, at+1)
		case m.Role != model.User && m.Role != model.Assistant:
			return fmt.Errorf("unknown role %q", m.Role)
		case len(open) > 0:
			return fmt.Errorf("calls %q must be followed directly by their results", open)
		case m.Text == "" && len(m.Calls) == 0:
			return errors.New("a message must have content")
		}
		for _, c := range m.Calls {
			if !word.MatchString(c.ID) || len(c.ID) > 40 || ids[c.ID] || !word.MatchString(c.Name) || !model.IsObject(c.Args) {
				return fmt.Errorf("call %q needs a unique id, a name and an object of arguments", c.ID)
			}
			ids[c.ID], open = true, append(open, c.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("calls %q have no results", open)
	}
	return nil
}
