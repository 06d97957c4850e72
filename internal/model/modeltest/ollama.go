package modeltest

import (
	"encoding/json"

	"belay/internal/model"
)

type ollamaBody struct {
	Model    string
	Tools    []function
	Messages []struct {
		Role              model.Role
		Content, Thinking string
		CallID            string `json:"tool_call_id"`
		Calls             []struct {
			ID       string
			Function struct {
				Name      string
				Arguments json.RawMessage // an object here, not a string
			}
		} `json:"tool_calls"`
	}
	Truncate *bool
	Options  struct {
		Context int `json:"num_ctx"`
		Predict int `json:"num_predict"`
	}
}

func parseOllama(r *Request) error {
	var b ollamaBody
	b.Options.Context = 4096
	if err := json.Unmarshal(r.Raw, &b); err != nil {
		return err
	}
	r.Model, r.Tools, r.MaxOutput = b.Model, tools(b.Tools), b.Options.Predict
	for _, m := range b.Messages {
		if m.Role == "system" {
			r.System += m.Content
			continue
		}
		out := model.Message{Role: m.Role, Text: m.Content, Reasoning: m.Thinking, CallID: m.CallID}
		for _, c := range m.Calls {
			out.Calls = append(out.Calls, model.Call{ID: c.ID, Name: c.Function.Name, Args: c.Function.Arguments})
		}
		r.Messages = append(r.Messages, out)
	}
	err := check(r)
	// Unless told not to, Ollama drops the oldest messages to fit its context.
	for (b.Truncate == nil || *b.Truncate) && len(r.Messages) > 1 && model.EstimateTokens(r.Request) > b.Options.Context {
		r.Messages = r.Messages[1:]
	}
	return err
}

func ollamaStream(t Turn) []string {
	line := func(message object) string {
		message["role"] = "assistant"
		return string(encode(object{"model": Model, "message": message, "done": false})) + "\n"
	}
	out := []string{line(object{"content": "", "thinking": t.Reasoning})}
	for _, piece := range halves(t.Text) {
		out = append(out, line(object{"content": piece}))
	}
	for _, c := range t.Calls {
		if model.IsObject(c.Args) { // Ollama passes on only the calls that it could parse
			out = append(out, line(object{"tool_calls": []object{{"function": object{"name": c.Name, "arguments": c.Args}}}}))
		}
	}
	end := object{"message": object{"role": "assistant", "content": ""}, "done": true, "done_reason": "stop"}
	if t.AtLimit {
		end["done_reason"] = "length"
	}
	if !t.NoUsage {
		end["prompt_eval_count"], end["eval_count"] = t.Usage.Input, t.Usage.Output
	}
	return append(out, string(encode(end))+"\n")
}
