package wire

import (
	"encoding/json"
	"io"

	"belay/internal/model"
)

// ollamaRequest uses the native route, the only one that can set the context
// size and forbid dropping messages to fit it.
func (e Endpoint) ollamaRequest(r model.Request, format json.RawMessage) object {
	var messages []object
	if r.System != "" {
		messages = append(messages, object{"role": "system", "content": r.System})
	}
	names := map[string]string{}
	for _, m := range r.Messages {
		out := object{"role": m.Role, "content": m.Text}
		var calls []object
		for _, c := range m.Calls {
			names[c.ID] = c.Name
			calls = append(calls, object{"id": c.ID, "function": object{"name": c.Name, "arguments": c.Args}})
		}
		if calls != nil {
			out["tool_calls"] = calls
		}
		if m.Reasoning != "" {
			out["thinking"] = m.Reasoning
		}
		if m.Role == model.Result {
			out["tool_call_id"], out["tool_name"] = m.CallID, names[m.CallID]
		}
		messages = append(messages, out)
	}
	options := object{"num_ctx": e.Context}
	if n := e.limit(r); n > 0 {
		options["num_predict"] = n
	}
	body := object{"model": e.Name, "messages": messages, "stream": true, "options": options, "truncate": false, "shift": false}
	if len(r.Tools) > 0 {
		body["tools"] = functions(r.Tools)
	}
	if format != nil {
		body["format"] = format
	}
	return body
}

type ollamaChunk struct {
	Error   json.RawMessage
	Message struct {
		Content, Thinking string
		ToolCalls         []openAICall `json:"tool_calls"`
	}
	Done       bool
	DoneReason string `json:"done_reason"`
	Input      count  `json:"prompt_eval_count"`
	Output     count  `json:"eval_count"`
}

func readOllama(body io.Reader, d *draft) error {
	ended, err := eachEvent(body, func(data []byte) error {
		var c ollamaChunk
		if json.Unmarshal(data, &c) != nil {
			return garbled(data)
		}
		if present(c.Error) {
			return refusal(0, nil, data)
		}
		d.started = true
		d.think(c.Message.Thinking)
		d.text.add(c.Message.Content)
		for _, call := range c.Message.ToolCalls {
			if err := d.add(&partial{id: string(call.ID), name: call.Function.Name, args: []byte(call.Function.Arguments)}); err != nil {
				return err
			}
		}
		if !c.Done {
			return nil
		}
		d.usage = model.Usage{Input: int(c.Input), Output: int(c.Output)}
		if c.DoneReason == "length" {
			d.stopped = atLimit
		}
		return errDone
	})
	if err == nil && !ended {
		return cutOff()
	}
	return err
}
