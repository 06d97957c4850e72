package wire

import (
	"net/http"
	"strings"

	"belay/internal/model"
)

// Quirks are the ways in which servers of one protocol differ. Those of known
// services are preset; a gateway's are learnt from its refusals.
type Quirks struct {
	Reasoning       Replay
	SignCalls       bool // Gemini: a turn's first call needs a thought signature
	CompletionLimit bool // max_completion_tokens instead of max_tokens
	CacheMarks      bool // Chat Completions: the server takes Anthropic's cache_control
	Constrain       bool // tools are called through a JSON schema for the whole reply
	LookFirst       bool // with Constrain: a task starts with a call, since the model would make its answer up

	noUsage, noEffort, noCache, noVersion, shortOutput bool
}

// Replay says when a model's reasoning is sent back to it.
type Replay int

// The rules for reasoning.
const (
	AsReceived Replay = iota
	Always            // DeepSeek: reasoning_content, if only an empty one
	Never             // Groq refuses the field
)

// shortOutput is an output limit that every model allows.
const shortOutput = 4096

// adapt changes the quirk that a refusal points to, and reports whether the
// request is worth sending again. Each kind of refusal gets one such try.
func (e *Endpoint) adapt(f *Failure, r model.Request, tried map[string]bool) bool {
	q := &e.Quirks
	once := func(kind string) bool {
		first := !tried[kind]
		tried[kind] = true
		return first
	}
	if f.Status == http.StatusNotFound && e.Protocol == OpenAI && e.bare() && !f.says("model") && once("path") {
		q.noVersion = !q.noVersion
		return true
	}
	if f.Status != http.StatusBadRequest && f.Status != http.StatusUnprocessableEntity {
		return false
	}
	switch {
	case f.says("stream_options", "include_usage") && once("usage"):
		q.noUsage = true
	case f.says("max_completion_tokens") && f.says("support", "unknown", "unrecognized", "permitted") && once("limit"):
		q.CompletionLimit = !q.CompletionLimit
	case f.says("max_tokens", "max_completion_tokens", "in the completion") && e.limit(r) > shortOutput && once("output"):
		q.shortOutput = true
	case f.says("reasoning_effort") && once("effort"):
		q.noEffort = true
	case f.says("cache_control") && once("cache"):
		q.noCache = true
	case f.says("thought_signature", "thought signature") && once("sign"):
		q.SignCalls = true
	case f.says("reasoning_content") && f.says("missing", "must be", "required") && once("replay"):
		q.Reasoning = Always
	case f.says("reasoning_content", "reasoning_details", "signature", "`thinking`") && once("no replay"):
		q.Reasoning = Never
	case f.says("not support tools", "tools param requires", "enable-auto-tool-choice") && e.Protocol != Anthropic && once("tools"):
		q.Constrain = true
	default:
		return false
	}
	return true
}

// limit is the output limit to send, or 0 for none.
func (e Endpoint) limit(r model.Request) int {
	n := max(r.MaxOutput, 0)
	if n == 0 && e.Protocol == Anthropic {
		n = anthropicOutput
	}
	if e.Quirks.shortOutput {
		return min(n, shortOutput)
	}
	return n
}

func containsAny(s string, words ...string) bool {
	for _, w := range words {
		if strings.Contains(s, w) {
			return true
		}
	}
	return false
}
