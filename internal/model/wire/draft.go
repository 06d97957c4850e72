package wire

import (
	"encoding/json"
	"fmt"
	"strings"

	"belay/internal/model"
	"belay/internal/plain"
)

// maxCalls bounds the calls in one reply.
const maxCalls = 128

// A draft is a reply that is still arriving.
type draft struct {
	request     model.Request
	watcher     model.Watcher
	constrained bool

	started   bool // something has arrived, so the request is being paid for
	text      prose
	reasoning strings.Builder
	calls     []*partial
	replay    any
	usage     model.Usage
	usd       *float64 // the cost, where the server states it
	stopped   string   // why the reply ended before the model had finished
}

// Why a reply can end early.
const (
	atLimit   = "the reply hit the output limit"
	filtered  = "the provider's filter stopped the reply"
	aborted   = "the provider stopped the reply early"
	malformed = "a tool call was malformed"
)

// A partial is a call that is still arriving.
type partial struct {
	index     json.Number // "" if the server gave none
	id, name  string
	args      []byte
	signature string
	echo      bool // it may only be the name of the call before it, said once more
}

func newDraft(r model.Request, w model.Watcher, constrained bool) *draft {
	d := &draft{request: r, watcher: w, constrained: constrained}
	d.text = prose{show: w.Text, think: d.think, constrained: constrained, watchCalls: len(r.Tools) > 0}
	return d
}

func (d *draft) think(piece string) {
	if piece != "" && d.watcher.Reasoning != nil {
		d.watcher.Reasoning(piece)
	}
	d.reasoning.WriteString(piece)
}

func (d *draft) add(p *partial) error {
	if len(d.calls) == maxCalls {
		return &Failure{Err: fmt.Errorf("the reply holds more than %d tool calls", maxCalls)}
	}
	d.calls = append(d.calls, p)
	return nil
}

// spent is the server's count, with estimates for what it left out.
func (d *draft) spent() model.Usage {
	u := d.usage
	if !d.started {
		return u
	}
	if u.Input == 0 {
		u.Input, u.Estimated = model.EstimateTokens(d.request), true
	}
	if u.Output == 0 {
		u.Output = model.EstimateText(d.text.all.String()) + model.EstimateText(d.reasoning.String())
		for _, c := range d.calls {
			u.Output += model.EstimateText(c.name) + model.EstimateText(string(c.args))
		}
		u.Estimated = u.Estimated || u.Output > 0
	}
	u.CacheRead = min(u.CacheRead, u.Input)
	u.CacheWrite = min(u.CacheWrite, u.Input-u.CacheRead)
	return u
}

// reply finishes a draft whose stream ended properly.
func (d *draft) reply(id string, history []model.Message) model.Reply {
	r := model.Reply{Usage: d.spent(), Incomplete: d.stopped}
	if d.usd != nil && *d.usd >= 0 {
		r.USD, r.Priced = *d.usd, true
	}
	text, written, whole := d.text.finish(d.request.Tools, len(d.calls) > 0)
	r.Message = model.Message{Role: model.Assistant, Model: id, Text: text, Reasoning: d.reasoning.String()}
	if r.Incomplete == "" && !whole {
		r.Incomplete = malformed
	}
	if r.Incomplete == "" {
		r.Message.Calls, r.Incomplete = complete(append(d.calls, written...), history)
	}
	if r.Incomplete == "" && d.replay != nil {
		r.Message.Replay, _ = json.Marshal(d.replay) // it was decoded from JSON
	}
	return r
}

// complete returns all of the calls or, with the reason, none: a later call may
// depend on an earlier one.
func complete(parts []*partial, history []model.Message) (calls []model.Call, problem string) {
	ids := model.UsedIDs(history)
	for _, p := range parts {
		name := strings.TrimPrefix(strings.TrimSpace(p.name), "functions.")
		args, ok := arguments(p.args)
		if name == "" {
			return nil, "a tool call had no name"
		}
		if !ok {
			return nil, "the arguments of " + plain.Line(plain.Clip(name, 64)) + " were not a complete JSON object"
		}
		calls = append(calls, model.Call{ID: ids.Claim(p.id), Name: name, Args: args})
	}
	return calls, ""
}

// arguments accepts the slips whose meaning is certain. It never closes what was cut off.
func arguments(raw []byte) (json.RawMessage, bool) {
	s := strings.TrimSpace(string(raw))
	var inner string
	if json.Unmarshal([]byte(s), &inner) == nil { // encoded twice, or null
		s = strings.TrimSpace(inner)
	}
	if s = strings.TrimPrefix(s, "{}"); s == "" {
		s = "{}"
	}
	args := escapeControls(s)
	return args, model.IsObject(args)
}

// escapeControls escapes the raw newlines and tabs that models leave in JSON strings.
func escapeControls(s string) []byte {
	out := make([]byte, 0, len(s))
	quoted, escaped := false, false
	for _, c := range []byte(s) {
		switch {
		case escaped:
			escaped = false
		case c == '\\':
			escaped = quoted
		case c == '"':
			quoted = !quoted
		case quoted && c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
			continue
		}
		out = append(out, c)
	}
	return out
}
