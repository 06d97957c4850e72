package wire

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"net/http"
	"slices"
	"strconv"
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

	noUsage, noEffort, noCache, noVersion bool

	responses bool // the model takes tools on the Responses route only
	maxOutput int  // the most that the server lets a request ask for; 0: unknown
	stale     staleSet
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
	invalid := f.Status == http.StatusBadRequest || f.Status == http.StatusUnprocessableEntity
	missing := f.Status == http.StatusNotFound || f.Status == http.StatusMethodNotAllowed
	switch {
	case missing && q.responses && once("no responses"):
		q.responses = false // a gateway passed OpenAI's advice on, and lacks the route
	case (invalid || missing) && e.Protocol == OpenAI && f.says("v1/responses") && once("responses"):
		q.responses = true
	case f.Status == http.StatusNotFound && e.Protocol == OpenAI && e.bare() && !f.says("model") && once("path"):
		q.noVersion = !q.noVersion
	case f.affords() >= leastAffordable && once("credit"):
		q.maxOutput = f.affords() / 2 // the rest is for the steps that follow
	case !invalid:
		return false
	case f.says("stream_options", "include_usage") && once("usage"):
		q.noUsage = true
	case f.says("max_completion_tokens") && f.says("support", "unknown", "unrecognized", "permitted") && once("limit"):
		q.CompletionLimit = !q.CompletionLimit
	case f.says("max_tokens", "max_completion_tokens", "max_output_tokens", "in the completion") && e.limit(r) > shortOutput && once("output"):
		q.maxOutput = shortOutput
	case f.says("reasoning_effort") && once("effort"):
		q.noEffort = true
	case f.says("cache_control") && once("cache"):
		q.noCache = true
	case f.says("different conversation", "encrypted content", "required following item", "corrupted thought") && once("stale"):
		q.stale = q.stale.with(r.Messages)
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
	if most := e.Quirks.maxOutput; most > 0 {
		return min(cmp.Or(n, most), most)
	}
	return n
}

// leastAffordable is the credit, in tokens of output, below which it counts as spent.
const leastAffordable = 2000

// affords reads OpenRouter's refusal of a request whose longest possible reply would cost more than is left.
func (f *Failure) affords() int {
	_, rest, _ := strings.Cut(f.body, "can only afford ")
	n, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
	return n
}

// A staleSet holds signed reasoning that the server no longer takes. A signature covers all that came
// before it, so it lapses with a compaction or a change of tools; what is signed after that still holds.
type staleSet map[[sha256.Size]byte]bool

// with returns a copy, since other requests may be reading s.
func (s staleSet) with(messages []model.Message) staleSet {
	more := staleSet{}
	maps.Copy(more, s)
	for _, m := range messages {
		more[sha256.Sum256(m.Replay)] = true
	}
	return more
}

func (s staleSet) strip(messages []model.Message) []model.Message {
	if s == nil {
		return messages
	}
	messages = slices.Clone(messages)
	for i, m := range messages {
		if s[sha256.Sum256(m.Replay)] {
			messages[i].Replay = nil
		}
	}
	return messages
}

func containsAny(s string, words ...string) bool {
	for _, w := range words {
		if strings.Contains(s, w) {
			return true
		}
	}
	return false
}
