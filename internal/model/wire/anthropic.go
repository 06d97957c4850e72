package wire

import (
	"encoding/json"

	"belay/internal/model"
)

const (
	// anthropicVersion is the one that gateways speak, too.
	anthropicVersion = "2023-06-01"
	// anthropicOutput is the limit sent where the caller sets none: the protocol requires one.
	anthropicOutput = 32000
)

func textBlock(text string) object { return object{"type": "text", "text": text} }

func cached(block object) object {
	block["cache_control"] = object{"type": "ephemeral"}
	return block
}

type anthropicTurn struct {
	Role    model.Role `json:"role"`
	Content []object   `json:"content"`
}

func (e Endpoint) anthropicRequest(r model.Request) object {
	mark := cached
	if e.Quirks.noCache {
		mark = func(block object) object { return block }
	}
	turns := e.anthropicTurns(r.Messages)
	// The newest turn is written to the cache. The user's turn before it is where
	// the last request wrote, however many blocks have come since.
	for i := len(turns) - 1; i >= 0 && i >= len(turns)-3; i -= 2 {
		mark(turns[i].Content[len(turns[i].Content)-1])
	}
	body := object{"model": e.Name, "messages": turns, "max_tokens": e.limit(r), "stream": true}
	if r.System != "" {
		body["system"] = []object{mark(textBlock(r.System))}
	}
	var tools []object
	for _, t := range r.Tools {
		tools = append(tools, object{"name": t.Name, "description": t.Description, "input_schema": schemaOf(t)})
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body
}

func (e Endpoint) anthropicTurns(messages []model.Message) (turns []anthropicTurn) {
	for _, m := range messages {
		turn := anthropicTurn{Role: model.User}
		switch m.Role {
		case model.Assistant:
			turn = anthropicTurn{m.Role, e.assistantBlocks(m)}
		case model.Result:
			turn.Content = []object{{"type": "tool_result", "tool_use_id": m.CallID, "content": m.Text, "is_error": m.IsError}}
		default:
			turn.Content = []object{textBlock(m.Text)}
		}
		if last := len(turns) - 1; last >= 0 && turns[last].Role == turn.Role {
			turns[last].Content = append(turns[last].Content, turn.Content...)
		} else {
			turns = append(turns, turn)
		}
	}
	return turns
}

// assistantBlocks puts the signed thinking back where it stood. In a Replay, the
// text and the calls are only placeholders: the message itself has them.
func (e Endpoint) assistantBlocks(m model.Message) (blocks []object) {
	var layout []object
	if e.Quirks.Reasoning != Never {
		_ = json.Unmarshal(m.Replay, &layout) // most messages have none
	}
	layout = append(layout, object{"type": "text"})
	for range m.Calls {
		layout = append(layout, object{"type": "tool_use"})
	}
	for _, b := range layout {
		switch kind := b["type"]; {
		case kind == "thinking", kind == "redacted_thinking":
			blocks = append(blocks, b)
		case kind == "text" && m.Text != "":
			blocks, m.Text = append(blocks, textBlock(m.Text)), ""
		case kind == "tool_use" && len(m.Calls) > 0:
			c := m.Calls[0]
			blocks, m.Calls = append(blocks, object{"type": kind, "id": c.ID, "name": c.Name, "input": c.Args}), m.Calls[1:]
		}
	}
	return blocks
}
