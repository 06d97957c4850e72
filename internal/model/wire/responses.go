package wire

import (
	"encoding/json"
	"io"

	"belay/internal/model"
)

// responsesRequest is for OpenAI's models that take tools on no other route.
// Nothing is stored there, so the reasoning comes back encrypted, to be replayed.
func (e Endpoint) responsesRequest(r model.Request) object {
	var input []any
	for _, m := range r.Messages {
		input = append(input, e.responsesItems(m)...)
	}
	body := object{"model": e.Name, "input": input, "stream": true, "store": false, "include": []string{"reasoning.encrypted_content"}}
	if r.System != "" {
		body["instructions"] = r.System
	}
	var tools []object
	for _, t := range r.Tools {
		// Strict is the default here, and would make every optional argument a required one.
		tools = append(tools, object{"type": "function", "name": t.Name, "description": t.Description, "parameters": schemaOf(t), "strict": false})
	}
	if tools != nil {
		body["tools"] = tools
	}
	if n := e.limit(r); n > 0 {
		body["max_output_tokens"] = n
	}
	return body
}

// responsesReplay is what the Responses route wants back with a message.
type responsesReplay struct {
	Reasoning []object `json:"reasoning_items,omitempty"`
	Phase     string   `json:"phase,omitempty"`
}

func (e Endpoint) responsesItems(m model.Message) (items []any) {
	if m.Role == model.Result {
		return []any{object{"type": "function_call_output", "call_id": m.CallID, "output": m.Text}}
	}
	var replay responsesReplay
	if e.Quirks.Reasoning != Never {
		_ = json.Unmarshal(m.Replay, &replay) // most messages have none
	}
	for _, item := range replay.Reasoning {
		items = append(items, item)
	}
	if m.Text != "" {
		message := object{"role": m.Role, "content": m.Text}
		if replay.Phase != "" {
			message["phase"] = replay.Phase
		}
		items = append(items, message)
	}
	for _, c := range m.Calls {
		items = append(items, object{"type": "function_call", "call_id": c.ID, "name": c.Name, "arguments": string(c.Args)})
	}
	return items
}

type responsesEvent struct {
	Type     string
	Error    json.RawMessage
	Delta    loose
	Item     responsesItem
	Response struct {
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   count       `json:"input_tokens"`
			Output  count       `json:"output_tokens"`
			Details cacheCounts `json:"input_tokens_details"`
		}
	}
}

type responsesItem struct {
	Type, ID, Name, Phase string

	CallID    string `json:"call_id"`
	Arguments loose
	Summary   []object
	Encrypted string `json:"encrypted_content"`
}

type responsesReader struct {
	*draft
	kept responsesReplay
}

func readResponses(body io.Reader, d *draft) error {
	r := responsesReader{draft: d}
	ended, err := eachEvent(body, r.event)
	if err == nil && !ended {
		return cutOff()
	}
	if r.kept.Reasoning != nil || r.kept.Phase != "" {
		d.replay = r.kept
	}
	return err
}

func (r *responsesReader) event(data []byte) error {
	var e responsesEvent
	if json.Unmarshal(data, &e) != nil {
		return garbled(data)
	}
	if e.Type == "error" || present(e.Error) {
		return refusal(0, nil, data)
	}
	r.started = true
	if u := e.Response.Usage; u.Input > 0 {
		r.usage = model.Usage{Input: int(u.Input), Output: int(u.Output), CacheRead: int(u.Details.Read), CacheWrite: int(u.Details.Write)}
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		r.text.add(string(e.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.think(string(e.Delta))
	case "response.output_item.done":
		return r.item(e.Item)
	case "response.failed":
		return refusal(0, nil, e.Response.Error)
	case "response.incomplete":
		if r.stopped = atLimit; e.Response.Incomplete.Reason == "content_filter" {
			r.stopped = filtered
		}
		return errDone
	case "response.completed":
		return errDone
	}
	return nil
}

func (r *responsesReader) item(i responsesItem) error {
	switch {
	case i.Type == "function_call":
		return r.add(&partial{id: i.CallID, name: i.Name, args: []byte(i.Arguments)})
	case i.Type == "message":
		r.kept.Phase = i.Phase
	case i.Type == "reasoning" && i.Encrypted != "":
		r.kept.Reasoning = append(r.kept.Reasoning, object{
			"type": i.Type, "id": i.ID, "summary": append([]object{}, i.Summary...), "encrypted_content": i.Encrypted,
		})
	}
	return nil
}
