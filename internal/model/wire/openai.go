package wire

import (
	"cmp"
	"encoding/json"

	"belay/internal/model"
)

// unsigned stands in for the signature of a call that Gemini did not make.
const unsigned = "skip_thought_signature_validator"

// openAIReplay is what a Chat Completions server wants back with a message.
type openAIReplay struct {
	Content    bool     `json:"reasoning_content,omitempty"` // the reasoning came in that field
	Details    []object `json:"reasoning_details,omitempty"`
	Signatures []string `json:"signatures,omitempty"` // one for each call
}

func (e Endpoint) openAIRequest(r model.Request, format json.RawMessage) object {
	var messages []object
	if r.System != "" {
		messages = append(messages, object{"role": "system", "content": r.System})
	}
	for _, m := range r.Messages {
		messages = append(messages, e.openAIMessage(m))
	}
	if e.Quirks.CacheMarks && !e.Quirks.noCache {
		for _, m := range []object{messages[0], messages[len(messages)-1]} {
			if text, ok := m["content"].(string); ok {
				m["content"] = []object{cached(textBlock(text))}
			}
		}
	}
	body := object{"model": e.Name, "messages": messages, "stream": true}
	if len(r.Tools) > 0 {
		body["tools"] = functions(r.Tools)
	}
	if !e.Quirks.noUsage {
		body["stream_options"] = object{"include_usage": true}
	}
	if e.Quirks.noEffort {
		body["reasoning_effort"] = "none"
	}
	if n := e.limit(r); n > 0 && e.Quirks.CompletionLimit {
		body["max_completion_tokens"] = n
	} else if n > 0 {
		body["max_tokens"] = n
	}
	if e.Grammar != "" {
		body["grammar"] = e.Grammar
	}
	if format != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "reply", "schema": format}}
	}
	return body
}

func functions(tools []model.Tool) []object {
	out := make([]object, len(tools))
	for i, t := range tools {
		out[i] = object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": schemaOf(t)}}
	}
	return out
}

func (e Endpoint) openAIMessage(m model.Message) object {
	out := object{"role": m.Role, "content": m.Text}
	if m.Role == model.Result {
		out["tool_call_id"] = m.CallID
	}
	if m.Role != model.Assistant {
		return out
	}
	var replay openAIReplay
	_ = json.Unmarshal(m.Replay, &replay) // most messages have none
	if rule := e.Quirks.Reasoning; rule == Always || rule == AsReceived && replay.Content && len(m.Calls) > 0 {
		out["reasoning_content"] = m.Reasoning
	}
	if e.Quirks.Reasoning != Never && len(replay.Details) > 0 {
		out["reasoning_details"] = replay.Details
	}
	var calls []object
	for i, c := range m.Calls {
		call := object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": string(c.Args)}}
		var signature string
		if i < len(replay.Signatures) {
			signature = replay.Signatures[i]
		}
		if i == 0 && e.Quirks.SignCalls {
			signature = cmp.Or(signature, unsigned)
		}
		if signature != "" {
			call["extra_content"] = object{"google": object{"thought_signature": signature}}
		}
		calls = append(calls, call)
	}
	if len(calls) > 0 {
		out["tool_calls"] = calls
		if m.Text == "" {
			out["content"] = nil
		}
	}
	return out
}
