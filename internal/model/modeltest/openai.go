package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"

	"belay/internal/model"
)

type function struct {
	Type     string
	Function struct {
		Name, Description string
		Parameters        json.RawMessage
	}
}

func tools(functions []function) (out []model.Tool) {
	for _, f := range functions {
		out = append(out, model.Tool{Name: f.Function.Name, Description: f.Function.Description, Schema: f.Function.Parameters})
	}
	return out
}

// content is a string, or a list of text parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, p := range parts {
		*c += content(p.Text)
	}
	return nil
}

type openAIMessage struct {
	Role      model.Role
	Content   content
	CallID    string  `json:"tool_call_id"`
	Reasoning *string `json:"reasoning_content"`
	Details   []any   `json:"reasoning_details"`
	Calls     []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
		Extra    *struct {
			Google struct {
				Signature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

type openAIBody struct {
	Model         string
	Messages      []openAIMessage
	Tools         []function
	Stream        bool
	StreamOptions struct {
		Usage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens     int    `json:"max_tokens"`
	MaxCompletion int    `json:"max_completion_tokens"`
	Effort        string `json:"reasoning_effort"`
	Format        any    `json:"response_format"`
}

func parseOpenAI(r *Request, service string) error {
	var b openAIBody
	switch err := strictly(r.Raw, &b); {
	case err != nil:
		return err
	case b.Tools != nil && len(b.Tools) == 0:
		return errors.New("tools: [] is too short")
	case service == "openai" && b.MaxTokens != 0:
		return errors.New("unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead")
	}
	r.Model, r.Tools, r.MaxOutput = b.Model, tools(b.Tools), cmp.Or(b.MaxCompletion, b.MaxTokens)
	for _, m := range b.Messages {
		if err := m.check(service); err != nil {
			return err
		}
		if m.Role == "system" {
			r.System += string(m.Content)
			continue
		}
		out := model.Message{Role: m.Role, Text: string(m.Content), CallID: m.CallID, Reasoning: *cmp.Or(m.Reasoning, new(string))}
		for _, c := range m.Calls {
			out.Calls = append(out.Calls, model.Call{ID: c.ID, Name: c.Function.Name, Args: json.RawMessage(c.Function.Arguments)})
		}
		r.Messages = append(r.Messages, out)
	}
	return check(r)
}

func (m openAIMessage) check(service string) error {
	switch {
	case service == "groq" && m.Reasoning != nil:
		return errors.New("property 'reasoning_content' is unsupported")
	case len(m.Calls) == 0:
	case service == "deepseek" && m.Reasoning == nil:
		return errors.New("the `reasoning_content` in the thinking mode must be passed back to the API")
	case service == "groq" && m.Calls[0].Extra != nil:
		return errors.New("property 'extra_content' is unsupported")
	case service == "google" && m.Calls[0].Extra == nil:
		return errors.New("function call is missing a thought_signature")
	case service == "google":
		if s := m.Calls[0].Extra.Google.Signature; s != sign(m.Calls[0].Function.Name) && s != "skip_thought_signature_validator" {
			return errors.New("corrupted thought signature")
		}
	}
	return nil
}

func sign(s string) string { return "signed:" + s }

func data(v any) string { return "data: " + string(encode(v)) + "\n\n" }

func openAIStream(t Turn, r Request, service string) []string {
	chunk := func(delta object, finish any) string {
		return data(object{"object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	out := []string{chunk(object{"role": "assistant", "content": ""}, nil)}
	for _, piece := range halves(t.Reasoning) {
		out = append(out, chunk(object{"reasoning_content": piece}, nil))
	}
	for _, piece := range halves(t.Text) {
		out = append(out, chunk(object{"content": piece}, nil))
	}
	finish := "stop"
	for i, c := range t.Calls {
		finish = "tool_calls"
		head := object{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": ""}}
		if service == "google" && i == 0 {
			head["extra_content"] = object{"google": object{"thought_signature": sign(c.Name)}}
		}
		out = append(out, chunk(object{"tool_calls": []object{head}}, nil))
		for _, piece := range halves(string(c.Args)) {
			out = append(out, chunk(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil))
		}
	}
	if t.AtLimit {
		finish = "length"
	}
	end := chunk(object{}, finish)
	var b openAIBody
	if u := t.Usage; !t.NoUsage && json.Unmarshal(r.Raw, &b) == nil && b.StreamOptions.Usage {
		end += data(object{"choices": []object{}, "usage": object{
			"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
			"prompt_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		}})
	}
	return append(out, end+"data: [DONE]\n\n")
}
