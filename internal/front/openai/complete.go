package openai

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/service"
)

// A completion is the answer to one request.
type completion struct {
	request
	w       http.ResponseWriter
	id      string
	created int64

	stream *service.Stream // nil until there is something to send, so that an early failure has its status
	reply  strings.Builder // what has been sent of the model's latest reply
	spoke  bool
}

func (o Options) complete(w http.ResponseWriter, r *http.Request) error {
	q, err := read(w, r)
	if err != nil {
		return err
	}
	task, err := q.task()
	if err != nil {
		return err
	}
	c := &completion{request: q, w: w, id: "chatcmpl-" + rand.Text(), created: time.Now().Unix()}
	ui := desk.Unattended
	if q.Stream {
		ui.Sink = c.event
	}
	result, err := o.Service.Do(r.Context(), task, ui)
	if err != nil {
		return err
	}
	if c.stream == nil && failed(result) {
		// Clients retry a 5xx, which would run the task's commands a second time.
		w.Header().Set("X-Should-Retry", "false")
		return failureOf(result)
	}
	if q.Stream {
		c.end(result)
		return nil
	}
	message := object{"role": "assistant", "content": service.Wording(result), "refusal": nil}
	body := c.object("chat.completion", choice("message", message, finish(result)))
	body["usage"] = usage(result)
	service.WriteJSON(w, http.StatusOK, body)
	return nil
}

func failed(result event.Event) bool {
	return result.Status == event.Failed || result.Status == event.Interrupted
}

func failureOf(result event.Event) failure {
	return failure{status: http.StatusBadGateway, message: service.Wording(result), code: "task_" + string(result.Status)}
}

func finish(result event.Event) string {
	if result.Status == event.Budget {
		return "length"
	}
	return "stop"
}

func usage(result event.Event) object {
	u := result.Usage
	return object{"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens}
}

func choice(key string, content object, finish string) []object {
	return []object{{"index": 0, key: content, "logprobs": nil, "finish_reason": orNull(finish)}}
}

func (c *completion) object(kind string, choices []object) object {
	return object{"id": c.id, "object": kind, "created": c.created, "model": c.Model, "choices": choices}
}

func (c *completion) chunk(choices []object) object {
	return c.object("chat.completion.chunk", choices)
}

func (c *completion) begin() {
	if c.stream == nil {
		c.stream = service.NewStream(c.w)
		c.stream.Send(c.chunk(choice("delta", object{"role": "assistant", "content": ""}, "")))
	}
}

func (c *completion) event(e event.Event) {
	switch e.Type {
	case event.Request:
		c.reply.Reset()
	case event.Start:
		c.begin()
	case event.Text:
		c.say(e.Text)
	}
}

// say sends a piece of text. Each reply of the model's starts a paragraph.
func (c *completion) say(text string) {
	if text == "" {
		return
	}
	c.begin()
	piece := text
	if c.spoke && c.reply.Len() == 0 {
		piece = "\n\n" + text
	}
	c.reply.WriteString(text)
	c.spoke = true
	c.stream.Send(c.chunk(choice("delta", object{"content": piece}, "")))
}

// end sends what the result holds beyond what has been streamed. Usage comes in a chunk of its
// own where that was asked for, and otherwise with the last, for clients that need a choice in each.
func (c *completion) end(result event.Event) {
	c.begin()
	defer c.stream.Close()
	if failed(result) {
		c.stream.Send(failureOf(result).body())
		return
	}
	if strings.HasSuffix(strings.TrimSpace(c.reply.String()), strings.TrimSpace(result.Text)) {
		result.Text = ""
	}
	c.reply.Reset()
	c.say(service.Wording(result))
	last := c.chunk(choice("delta", object{}, finish(result)))
	if c.StreamOptions.IncludeUsage {
		c.stream.Send(last)
		last = c.chunk([]object{})
	}
	last["usage"] = usage(result)
	c.stream.Send(last)
	c.stream.SendLine("[DONE]")
}
