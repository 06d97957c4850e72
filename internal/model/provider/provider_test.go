package provider

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/modeltest"
)

// lookup reads NAME=value pairs, of which the last wins.
func lookup(env ...string) func(string) string {
	return func(name string) string {
		for _, pair := range slices.Backward(env) {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

// at points every address at s, with no model chosen.
func at(t *testing.T, s *modeltest.Server, env ...string) Options {
	return Options{Home: t.TempDir(), Getenv: lookup(slices.Concat(s.Env(), []string{"LLM_URL=", "LLM_API_KEY=", "LLM_MODEL="}, env)...)}
}

func notices(o *Options) *[]string {
	var texts []string
	o.Sink = func(e event.Event) {
		if e.Type == event.Notice {
			texts = append(texts, e.Text)
		}
	}
	return &texts
}

func open(t *testing.T, o Options) model.Model {
	t.Helper()
	m, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func task(text string) model.Request {
	return model.Request{
		System:   "You work in the user's shell.",
		Messages: []model.Message{{Role: model.User, Text: text}},
		Tools: []model.Tool{{
			Name: "run_command", Description: "Run a shell command.",
			Schema: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`),
		}},
	}
}

// One conversation passes through every provider twice, so each meets the
// others' reasoning and its own.
func TestEveryProviderCarriesOneConversation(t *testing.T) {
	s := modeltest.New(t)
	r := task("look around")
	for _, p := range []struct{ env, id, header, value string }{
		{"ANTHROPIC_API_KEY=k1", "anthropic/claude-sonnet-5", "X-Api-Key", "k1"},
		{"DEEPSEEK_API_KEY=k2", "deepseek/deepseek-v4-pro", "Authorization", "Bearer k2"},
		{"GROQ_API_KEY=k3", "groq/openai/gpt-oss-120b", "Authorization", "Bearer k3"},
		{"GEMINI_API_KEY=k4", "google/gemini-3.7-flash", "Authorization", "Bearer k4"},
		{"OPENAI_API_KEY=k5", "openai/gpt-5.4", "Authorization", "Bearer k5"},
		{"OPENROUTER_API_KEY=k6", "openrouter/anthropic/claude-sonnet-5", "Authorization", "Bearer k6"},
		{"HUGGINGFACEHUB_API_TOKEN=k7", "huggingface/openai/gpt-oss-120b:groq", "Authorization", "Bearer k7"},
		{"ANTHROPIC_AUTH_TOKEN=k8", "anthropic/claude-sonnet-5", "Authorization", "Bearer k8"},
		{"ANTHROPIC_BASE_URL=", "ollama/scripted", "Authorization", ""},
	} {
		o := at(t, s, p.env)
		if strings.HasPrefix(p.id, "ollama") {
			o.Getenv = lookup("OLLAMA_HOST=" + s.URL)
		}
		m := open(t, o)
		if m.ID() != p.id {
			t.Fatalf("%s chose %s, want %s", p.env, m.ID(), p.id)
		}
		for range 2 {
			turn := modeltest.Run("ls").And(modeltest.Run("pwd")).Saying("Let me look.")
			turn.Reasoning = "thought of " + p.id
			s.Add(turn)
			var shown string
			reply, err := m.Complete(t.Context(), r, model.Watcher{Text: func(piece string) { shown += piece }})
			if err != nil {
				t.Fatalf("%s: %v", p.id, err)
			}
			calls := reply.Message.Calls
			if shown != turn.Text || reply.Message.Reasoning != turn.Reasoning || len(calls) != 2 || string(calls[1].Args) != `{"command":"pwd"}` {
				t.Fatalf("%s: showed %q, replied %+v", p.id, shown, reply)
			}
			if reply.Usage != (model.Usage{Input: 100, Output: 20}) || !reply.Priced {
				t.Errorf("%s: usage %+v, priced %v", p.id, reply.Usage, reply.Priced)
			}
			// The second call is left without a result, as Ctrl+C leaves it.
			r.Messages = append(r.Messages, reply.Message, model.Message{Role: model.Result, CallID: calls[0].ID, Text: "a b"})
		}
		last := s.Requests()[len(s.Requests())-1]
		if got := last.Header.Get(p.header); got != p.value {
			t.Errorf("%s: %s is %q", p.id, p.header, got)
		}
		for _, sent := range last.Messages {
			if sent.Reasoning != "" && sent.Reasoning != "thought of "+p.id {
				t.Errorf("%s was sent the %s", p.id, sent.Reasoning)
			}
		}
		if replayed := last.Messages[len(last.Messages)-3].Reasoning != ""; replayed == strings.HasPrefix(p.id, "groq") {
			t.Errorf("%s: reasoning replayed: %v", p.id, replayed)
		}
	}
	if refused := s.Refused(); len(refused) > 0 {
		t.Errorf("refused: %q", refused)
	}
}
