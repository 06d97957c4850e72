package wire

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"belay/internal/model"
)

type openAIChunk struct {
	Error   json.RawMessage
	Choices []struct {
		Index          int
		Delta, Message *openAIDelta
		FinishReason   string `json:"finish_reason"`
	}
	Usage *openAIUsage
	Groq  struct{ Usage *openAIUsage } `json:"x_groq"`
}

type openAIDelta struct {
	Content, Refusal, Reasoning loose
	ReasoningContent            *string         `json:"reasoning_content"`
	ReasoningDetails            []object        `json:"reasoning_details"`
	ToolCalls                   []openAICall    `json:"tool_calls"`
	FunctionCall                *openAIFunction `json:"function_call"`
}

type openAIFunction struct {
	Name      string
	Arguments loose
}

type openAICall struct {
	Index    json.Number
	ID       loose
	Function openAIFunction
	Extra    struct {
		Google struct {
			Signature string `json:"thought_signature"`
		}
	} `json:"extra_content"`
}

type openAIUsage struct {
	Prompt     count       `json:"prompt_tokens"`
	Completion count       `json:"completion_tokens"`
	Total      count       `json:"total_tokens"`
	Hit        count       `json:"prompt_cache_hit_tokens"`
	Details    cacheCounts `json:"prompt_tokens_details"`
	Cost       any
}

type cacheCounts struct {
	Read  count `json:"cached_tokens"`
	Write count `json:"cache_write_tokens"`
}

type openAIReader struct {
	*draft
	kept     openAIReplay
	finished bool
}

func readOpenAI(body io.Reader, d *draft) error {
	r := openAIReader{draft: d}
	ended, err := eachEvent(body, r.chunk)
	if err != nil {
		return err
	}
	if !r.finished && (!ended || !d.started) {
		return cutOff()
	}
	d.calls = slices.DeleteFunc(d.calls, func(p *partial) bool { return p.echo && len(p.args) == 0 })
	if slices.ContainsFunc(d.calls, func(p *partial) bool { return p.signature != "" }) {
		for _, p := range d.calls {
			r.kept.Signatures = append(r.kept.Signatures, p.signature)
		}
	}
	if r.kept.Content || r.kept.Details != nil || r.kept.Signatures != nil {
		d.replay = r.kept
	}
	return nil
}

func (r *openAIReader) chunk(data []byte) error {
	var c openAIChunk
	if json.Unmarshal(data, &c) != nil {
		return garbled(data)
	}
	if present(c.Error) {
		return refusal(0, nil, data)
	}
	if u := cmp.Or(c.Usage, c.Groq.Usage); u != nil {
		r.count(u)
	}
	for _, choice := range c.Choices {
		if choice.Index != 0 {
			continue
		}
		r.started = true
		r.finished = r.finished || choice.FinishReason != "" || choice.Delta == nil && choice.Message != nil
		if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
			if err := r.delta(delta); err != nil {
				return err
			}
		}
		switch reason := strings.ToLower(choice.FinishReason); {
		case reason == "length", reason == "max_tokens", reason == "model_length":
			r.stopped = atLimit
		case strings.Contains(reason, "malformed"):
			r.stopped = malformed
		case strings.HasPrefix(reason, "content_filter"):
			r.stopped = filtered
		case reason == "error", reason == "abort", reason == "insufficient_system_resource":
			return cutOff()
		}
	}
	return nil
}

func (r *openAIReader) count(u *openAIUsage) {
	if u.Prompt+u.Completion == 0 {
		return
	}
	r.usage = model.Usage{
		Input: int(u.Prompt), Output: int(u.Completion),
		CacheRead: int(max(u.Details.Read, u.Hit)), CacheWrite: int(u.Details.Write),
	}
	if u.Prompt > 0 { // Gemini counts its reasoning in the total only
		r.usage.Output = int(max(u.Completion, u.Total-u.Prompt))
	}
	if cost, ok := u.Cost.(float64); ok {
		r.usd = &cost
	}
}

func (r *openAIReader) delta(d *openAIDelta) error {
	if d.ReasoningContent != nil {
		r.kept.Content = true
		d.Reasoning = cmp.Or(loose(*d.ReasoningContent), d.Reasoning)
	}
	r.think(string(d.Reasoning))
	r.text.add(string(d.Content + d.Refusal))
	for _, detail := range d.ReasoningDetails {
		r.kept.Details = mergeDetail(r.kept.Details, detail)
	}
	if d.FunctionCall != nil && *d.FunctionCall != (openAIFunction{}) && len(d.ToolCalls) == 0 {
		d.ToolCalls = []openAICall{{Function: *d.FunctionCall}}
	}
	for _, c := range d.ToolCalls {
		if err := r.piece(c); err != nil {
			return err
		}
	}
	return nil
}

func (r *openAIReader) piece(c openAICall) error {
	p := r.continued(c)
	if p == nil {
		if c.ID == "" && c.Function == (openAIFunction{}) {
			return nil
		}
		p = &partial{index: c.Index, echo: c.Index != "" && slices.ContainsFunc(r.calls, func(q *partial) bool {
			return q.index == c.Index && q.name == c.Function.Name && (c.ID == "" || q.id == string(c.ID))
		})}
		if err := r.add(p); err != nil {
			return err
		}
	}
	if c.Function.Name != p.name { // some servers repeat the name in every piece
		p.name += c.Function.Name
	}
	p.id, p.signature = cmp.Or(p.id, string(c.ID)), cmp.Or(p.signature, c.Extra.Google.Signature)
	p.args = append(p.args, c.Function.Arguments...)
	return nil
}

// continued finds the call that a piece belongs to, or nil if it opens a new one.
// Neither index nor id can be relied on: each may be missing, or the same for all.
func (r *openAIReader) continued(c openAICall) *partial {
	id, name := string(c.ID), c.Function.Name
	var p *partial
	for _, q := range r.calls {
		sameIndex := c.Index == "" || q.index == "" || q.index == c.Index
		if sameIndex && (p == nil || id == "" || p.id != id || q.id == id) {
			p = q
		}
	}
	if p == nil || name == "" || p.name == "" {
		return p
	}
	_, offered := findTool(r.request.Tools, name)
	goesOn := len(p.args) > 0 && c.Function.Arguments != "" && c.Function.Arguments[0] != '{'
	switch {
	case name != p.name && (len(p.args) > 0 || offered), model.IsObject(p.args):
		return nil
	case id != "" && p.id != "" && id != p.id && !goesOn:
		return nil
	}
	return p
}

// mergeDetail joins the streamed pieces of one of OpenRouter's reasoning blocks.
func mergeDetail(details []object, piece object) []object {
	kind, _ := piece["type"].(string)
	field := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
	if field == "" || len(details) == 0 {
		return append(details, piece)
	}
	last := details[len(details)-1]
	index, _ := piece["index"].(float64)
	if lastIndex, _ := last["index"].(float64); last["type"] != kind || lastIndex != index {
		return append(details, piece)
	}
	before, _ := last[field].(string)
	more, _ := piece[field].(string)
	for key, value := range piece {
		if value != nil && value != "" {
			last[key] = value
		}
	}
	last[field] = before + more
	return details
}
