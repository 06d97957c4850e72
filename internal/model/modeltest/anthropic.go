package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/model"
)

type block struct {
	Type, Text, ID, Name, Thinking, Signature, Data string

	Input   json.RawMessage
	Content content
	CallID  string `json:"tool_use_id"`
	IsError bool   `json:"is_error"`
	Cache   any    `json:"cache_control"`
}

type anthropicBody struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Stream    bool
	System    []block
	Messages  []struct {
		Role    model.Role
		Content []block
	}
	Tools []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
	}
}

func parseAnthropic(r *Request) error {
	var b anthropicBody
	switch err := strictly(r.Raw, &b); {
	case err != nil:
		return err
	case r.Header.Get("Anthropic-Version") == "":
		return errors.New("anthropic-version: header is required")
	case b.MaxTokens < 1:
		return errors.New("max_tokens: field required")
	case len(b.Messages) > 0 && b.Messages[len(b.Messages)-1].Role != model.User:
		return errors.New("the conversation must end with a user message")
	}
	r.Model, r.MaxOutput = b.Model, b.MaxTokens
	for _, t := range b.Tools {
		r.Tools = append(r.Tools, model.Tool(t))
	}
	blocks := slices.Clone(b.System)
	for _, s := range b.System {
		r.System += s.Text
	}
	for _, m := range b.Messages {
		if m.Role != model.User && m.Role != model.Assistant || len(m.Content) == 0 {
			return fmt.Errorf("a message of role %q is empty or not allowed", m.Role)
		}
		blocks = append(blocks, m.Content...)
		r.Messages = append(r.Messages, messages(m.Role, m.Content)...)
	}
	marks := 0
	for _, b := range blocks {
		if b.Cache != nil {
			marks++
		}
		switch {
		case marks > 4:
			return errors.New("a maximum of 4 blocks with cache_control may be provided")
		case b.Type == "text" && strings.TrimSpace(b.Text) == "":
			return errors.New("text content blocks must contain non-whitespace text")
		case b.Type == "thinking" && b.Signature != sign(b.Thinking):
			return errors.New("invalid `signature` in `thinking` block")
		}
	}
	return check(r)
}

func messages(role model.Role, blocks []block) (out []model.Message) {
	said := model.Message{Role: role}
	for _, b := range blocks {
		switch {
		case b.Type == "tool_result":
			out = append(out, model.Message{Role: model.Result, CallID: b.CallID, Text: string(b.Content), IsError: b.IsError})
		case role == model.User:
			out = append(out, model.Message{Role: role, Text: b.Text})
		case b.Type == "tool_use":
			said.Calls = append(said.Calls, model.Call{ID: b.ID, Name: b.Name, Args: b.Input})
		default:
			said.Text += b.Text
			said.Reasoning += b.Thinking
		}
	}
	if role == model.Assistant {
		out = append(out, said)
	}
	return out
}

func anthropicStream(t Turn) []string {
	event := func(kind string, e object) string {
		e["type"] = kind
		return "event: " + kind + "\n" + data(e)
	}
	u := *t.Usage
	first, last := object{}, object{}
	if !t.NoUsage {
		first = object{
			"input_tokens": u.Input - u.CacheRead - u.CacheWrite, "output_tokens": 1,
			"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
		}
		last = object{"output_tokens": u.Output}
	}
	out := []string{event("message_start", object{"message": object{"role": "assistant", "content": []object{}, "usage": first}}), event("ping", object{})}
	index := 0
	add := func(start object, kind, field, text string, more ...object) {
		out = append(out, event("content_block_start", object{"index": index, "content_block": start}))
		var deltas []object
		for _, piece := range halves(text) {
			deltas = append(deltas, object{"type": kind, field: piece})
		}
		for _, d := range append(deltas, more...) {
			out = append(out, event("content_block_delta", object{"index": index, "delta": d}))
		}
		out = append(out, event("content_block_stop", object{"index": index}))
		index++
	}
	if t.Reasoning != "" {
		add(object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", t.Reasoning, object{"type": "signature_delta", "signature": sign(t.Reasoning)})
	}
	if t.Text != "" {
		add(object{"type": "text", "text": ""}, "text_delta", "text", t.Text)
	}
	stop := "end_turn"
	for _, c := range t.Calls {
		stop = "tool_use"
		add(object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}}, "input_json_delta", "partial_json", string(c.Args))
	}
	if t.AtLimit {
		stop = "max_tokens"
	}
	return append(out, event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": last})+event("message_stop", object{}))
}
