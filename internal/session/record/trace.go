package record

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/model"
)

// maxTraced is how many of a request's last messages its span holds.
const maxTraced = 20

type attributes map[string]any

type span struct {
	trace      [16]byte
	id, parent [8]byte
	name       string
	client     bool // a call to another service
	start, end time.Time
	attributes attributes
	content    attributes // what was said and run, which the user can leave out
	failure    string     // the kind of failure, or ""
	detail     string     // its message, which counts as content
}

// A tracer makes a trace of each task, in the OpenTelemetry GenAI conventions.
type tracer struct {
	conversation string
	exporters    []*exporter
	closeWait    time.Duration
	task         *span
	err          error
}

func newTracer(conversation string, getenv func(string) string, mask masker) tracer {
	t := tracer{conversation: conversation, closeWait: closeWait}
	if getenv == nil {
		return t
	}
	var endpoints []endpoint
	endpoints, t.err = endpointsOf(getenv)
	e := encoder{
		service: cmp.Or(getenv("OTEL_SERVICE_NAME"), "belay"), mask: mask,
		content: !isFalse(getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")),
	}
	for _, to := range endpoints {
		t.exporters = append(t.exporters, &exporter{endpoint: to, encoder: e})
	}
	return t
}

// open starts a span inside the current task, or in a trace of its own if there is none.
func (t *tracer) open(operation, subject, kind string, start time.Time) *span {
	s := &span{name: strings.TrimSpace(operation + " " + subject), start: start, attributes: attributes{
		"gen_ai.operation.name": operation, "gen_ai.conversation.id": t.conversation,
		"langsmith.span.kind": kind, "langsmith.metadata.session_id": t.conversation,
	}}
	_, _ = rand.Read(s.id[:]) // never fails
	if t.task != nil {
		s.trace, s.parent = t.task.trace, t.task.id
	} else {
		_, _ = rand.Read(s.trace[:])
	}
	return s
}

func (t *tracer) send(s *span) {
	s.end = time.Now()
	for _, e := range t.exporters {
		e.add(s)
	}
}

func (t *tracer) begin(e event.Event) {
	if len(t.exporters) == 0 {
		return
	}
	t.end(event.Event{Status: event.Interrupted})
	t.task = t.open("invoke_agent", "belay", "chain", time.Now())
	provider, name := splitModel(e.Model)
	maps.Copy(t.task.attributes, attributes{
		"gen_ai.agent.name": "belay", "gen_ai.provider.name": provider, "gen_ai.request.model": name,
		"belay.task": e.TaskID, "belay.target": e.Target,
	})
	t.task.content = attributes{"input.value": e.Text}
}

func (t *tracer) end(e event.Event) {
	s := t.task
	if s == nil {
		return
	}
	t.task = nil
	s.attributes["belay.status"], s.content["output.value"] = string(e.Status), e.Text
	if e.Status != event.Done {
		s.failure, s.detail = string(e.Status), e.Text
	}
	t.send(s)
}

func (t *tracer) chat(x exchange) {
	if len(t.exporters) == 0 {
		return
	}
	provider, name := splitModel(x.model)
	s := t.open("chat", name, "llm", x.started)
	s.client = true
	u := x.reply.Usage
	maps.Copy(s.attributes, attributes{
		"gen_ai.provider.name": provider, "gen_ai.system": provider, "gen_ai.request.model": name,
		"gen_ai.usage.input_tokens": u.Input, "gen_ai.usage.output_tokens": u.Output, "gen_ai.usage.total_tokens": u.Input + u.Output,
		"gen_ai.usage.cache_read.input_tokens": u.CacheRead, "gen_ai.usage.cache_creation.input_tokens": u.CacheWrite,
	})
	s.content = chatContent(x)
	if x.err != nil {
		s.failure, s.detail = "model_error", x.err.Error()
	}
	t.send(s)
}

func chatContent(x exchange) attributes {
	var input []attributes
	for _, m := range x.request.Messages[max(len(x.request.Messages)-maxTraced, 0):] {
		input = append(input, genAIMessage(m))
	}
	content := attributes{
		"gen_ai.system_instructions": []attributes{{"type": "text", "content": x.request.System}},
		"gen_ai.input.messages":      input,
		"input.value":                attributes{"messages": chatMessages(x.request.Messages[max(len(x.request.Messages)-maxTraced, 0):])},
	}
	if x.err == nil {
		output := genAIMessage(x.reply.Message)
		output["finish_reason"] = finishReason(x.reply)
		content["gen_ai.output.messages"] = []attributes{output}
		content["output.value"] = attributes{"messages": chatMessages([]model.Message{x.reply.Message})}
	}
	return content
}

func genAIMessage(m model.Message) attributes {
	parts := []attributes{}
	if m.Role == model.Result {
		parts = append(parts, attributes{"type": "tool_call_response", "id": m.CallID, "response": m.Text})
	} else if m.Text != "" {
		parts = append(parts, attributes{"type": "text", "content": m.Text})
	}
	for _, c := range m.Calls {
		parts = append(parts, attributes{"type": "tool_call", "id": c.ID, "name": c.Name, "arguments": c.Args})
	}
	return attributes{"role": m.Role, "parts": parts}
}

func finishReason(r model.Reply) string {
	switch {
	case r.Incomplete != "":
		return "length"
	case len(r.Message.Calls) > 0:
		return "tool_call"
	}
	return "stop"
}

func (t *tracer) tool(call model.Call, a event.Action, o event.Outcome) {
	if len(t.exporters) == 0 {
		return
	}
	s := t.open("execute_tool", a.Tool, "tool", time.Now().Add(-time.Duration(o.DurationMS)*time.Millisecond))
	maps.Copy(s.attributes, attributes{
		"gen_ai.tool.name": a.Tool, "gen_ai.tool.call.id": call.ID, "gen_ai.tool.type": "function",
		"belay.target": a.Target, "belay.class": a.Class, "belay.fate": string(o.Fate), "belay.exit_code": o.ExitCode,
	})
	output := cmp.Or(o.Output+o.Stderr, o.Note)
	s.content = attributes{
		"gen_ai.tool.call.arguments": call.Args, "gen_ai.tool.call.result": output,
		"input.value": call.Args, "output.value": output,
	}
	if o.Fate != event.Ran {
		s.failure, s.detail = string(o.Fate), o.Note
	} else if o.ExitCode != 0 {
		s.failure, s.detail = "exit_status", fmt.Sprint("exit status ", o.ExitCode)
	}
	t.send(s)
}

// splitModel gives the provider the name that the conventions have for it.
func splitModel(id string) (provider, name string) {
	provider, name, found := strings.Cut(id, "/")
	if !found {
		return "", id
	}
	if provider == "google" || provider == "gemini" {
		provider = "gcp.gemini"
	}
	return provider, name
}

func (t *tracer) close() error {
	t.end(event.Event{Status: event.Interrupted})
	return errors.Join(t.err, drain(t.exporters, t.closeWait))
}
