package openai

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"belay/internal/agent"
	"belay/internal/model"
	"belay/internal/service"
)

// A request holds the fields that count. Sampling, limits on output and the caller's tools do not.
type request struct {
	Model         string
	Messages      []message
	N             *int
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type message struct {
	Role    string
	Content json.RawMessage
}

func read(w http.ResponseWriter, r *http.Request) (q request, err error) {
	body, err := service.ReadBody(w, r)
	if err == nil {
		err = service.Decode(body, &q)
	}
	if err != nil {
		return q, err
	}
	if q.N != nil && *q.N != 1 {
		return q, invalid("n", "n must be 1: a task is carried out once")
	}
	q.Model = cmp.Or(q.Model, models[0])
	return q, checkModel(q.Model)
}

// task makes the last message the task, and the others its past.
func (q request) task() (t service.Request, err error) {
	for _, m := range q.Messages {
		text, err := m.text()
		if err != nil {
			return t, err
		}
		switch m.Role {
		case "system", "developer":
			t.Attachments = append(t.Attachments, agent.Attachment{Name: "the caller's " + m.Role + " message", Text: text})
		case "user":
			t.Earlier = append(t.Earlier, model.Message{Role: model.User, Text: text})
		case "assistant":
			if text != "" {
				t.Earlier = append(t.Earlier, model.Message{Role: model.Assistant, Text: text})
			}
		case "tool", "function": // results of another model's calls
		default:
			return t, invalid("messages", "%.40q is not a role", m.Role)
		}
	}
	last := len(t.Earlier) - 1
	if last < 0 || t.Earlier[last].Role != model.User {
		return t, invalid("messages", "messages must end with the user's, which is the task")
	}
	t.Text, t.Earlier = t.Earlier[last].Text, t.Earlier[:last]
	return t, nil
}

func (m message) text() (text string, err error) {
	if m.Content == nil || json.Unmarshal(m.Content, &text) == nil {
		return text, nil
	}
	var parts []struct{ Type, Text, Refusal string }
	if json.Unmarshal(m.Content, &parts) != nil {
		return "", invalid("messages", "a message's content is a string or a list of parts")
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if part.Type != "text" && part.Type != "refusal" {
			return "", invalid("messages", "belay takes only text, not %.40q", part.Type)
		}
		texts[i] = part.Text + part.Refusal
	}
	return strings.Join(texts, "\n"), nil
}
