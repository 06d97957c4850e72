package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// The longest call id and tool name that every provider takes.
const (
	maxID   = 40
	maxName = 64
)

const noResult = "This call was interrupted and has no result. It may have run in part."

// Repair returns a history that every provider accepts, for a request to the
// model with the given id: it starts with the user and does not end with the
// assistant, nothing is empty, each call is well formed and directly followed by
// its one result, and only that model's own reasoning is left. It is
// deterministic, so a prefix stays cached, and it does not change its argument.
func Repair(history []Message, id string) []Message {
	out := make([]Message, 0, len(history)+1)
	ids := IDs{}
	for i, m := range history {
		switch {
		case m.Role == Result: // placed by its call, or an orphan
		case blank(m.Text) && (m.Role != Assistant || len(m.Calls) == 0):
		case m.Role != Assistant:
			out = append(out, Message{Role: User, Text: m.Text})
		default:
			if m.Model != id {
				m.Reasoning, m.Replay = "", nil
			}
			out = appendTurn(out, m, resultsAhead(history[i+1:]), ids)
		}
	}
	if len(out) == 0 || out[0].Role != User {
		out = slices.Insert(out, 0, Message{Role: User, Text: "Continue."})
	}
	if out[len(out)-1].Role == Assistant {
		out = append(out, Message{Role: User, Text: "Continue."})
	}
	return out
}

// resultsAhead returns the results that come before the next assistant message.
func resultsAhead(rest []Message) (results []Message) {
	for _, m := range rest {
		if m.Role == Assistant {
			break
		}
		if m.Role == Result {
			results = append(results, m)
		}
	}
	return results
}

func appendTurn(out []Message, m Message, results []Message, ids IDs) []Message {
	if blank(m.Text) {
		m.Text = ""
	}
	m.Calls = slices.Clone(m.Calls)
	out = append(out, m)
	for i := range m.Calls {
		c := &m.Calls[i]
		result := Message{Text: noResult, IsError: true}
		if at := slices.IndexFunc(results, func(r Message) bool { return r.CallID == c.ID }); at >= 0 {
			result = results[at]
			results = slices.Delete(results, at, at+1)
		}
		if blank(result.Text) {
			result.Text = "(no output)"
		}
		c.ID, c.Name = ids.Claim(c.ID), cmp.Or(word(c.Name, maxName), "unknown")
		if !IsObject(c.Args) {
			c.Args = json.RawMessage("{}")
		}
		out = append(out, Message{Role: Result, CallID: c.ID, Text: result.Text, IsError: result.IsError})
	}
	return out
}

// IDs is the set of call ids that a conversation has used.
type IDs map[string]bool

// UsedIDs collects the ids of a history's calls.
func UsedIDs(history []Message) IDs {
	ids := IDs{}
	for _, m := range history {
		for _, c := range m.Calls {
			ids[c.ID] = true
		}
	}
	return ids
}

// Claim returns id if it is well formed and new, and otherwise a fresh one.
func (s IDs) Claim(id string) string {
	for n := len(s); id == "" || s[id] || word(id, maxID) != id; n++ {
		id = "call_" + strconv.Itoa(n+1)
	}
	s[id] = true
	return id
}

// IsObject reports whether data is one whole JSON object.
func IsObject(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) && json.Valid(data)
}

// word reduces s to at most n of the characters that names and ids may hold.
func word(s string, n int) string {
	s = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, s)
	return s[:min(len(s), n)]
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
