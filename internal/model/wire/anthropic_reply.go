package wire

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"belay/internal/model"
)

type anthropicEvent struct {
	Type    string
	Index   int
	Error   json.RawMessage
	Message struct{ Usage anthropicUsage }
	Block   anthropicPiece `json:"content_block"`
	Delta   anthropicPiece
	Usage   anthropicUsage
	// A server that does not stream sends the message alone.
	Content    []anthropicPiece
	StopReason string `json:"stop_reason"`
}

// An anthropicPiece is the start of a block, or a delta.
type anthropicPiece struct {
	Type, Text, Thinking, Signature, Data, ID, Name string

	Input       json.RawMessage
	PartialJSON string `json:"partial_json"`
	StopReason  string `json:"stop_reason"`
}

type anthropicUsage struct {
	Input  count `json:"input_tokens"`
	Output count `json:"output_tokens"`
	Read   count `json:"cache_read_input_tokens"`
	Write  count `json:"cache_creation_input_tokens"`
}

type anthropicBlock struct {
	anthropicPiece
	index   int
	thought strings.Builder
	call    *partial
}

type anthropicReader struct {
	*draft
	blocks []*anthropicBlock
	counts anthropicUsage
}

func readAnthropic(body io.Reader, d *draft) error {
	r := anthropicReader{draft: d}
	ended, err := eachEvent(body, r.event)
	if err != nil {
		return err
	}
	if !ended {
		return cutOff()
	}
	var layout []object
	for _, b := range r.blocks {
		switch {
		case b.Type == "thinking" && b.Signature != "":
			layout = append(layout, object{"type": b.Type, "thinking": b.thought.String(), "signature": b.Signature})
			d.replay = &layout
		case b.Type == "redacted_thinking":
			layout = append(layout, object{"type": b.Type, "data": b.Data})
			d.replay = &layout
		case b.Type == "text", b.Type == "tool_use":
			layout = append(layout, object{"type": b.Type})
		}
		if b.call != nil && len(b.call.args) == 0 {
			b.call.args = b.Input
		}
	}
	return nil
}

func (r *anthropicReader) event(data []byte) error {
	var e anthropicEvent
	err := json.Unmarshal(data, &e)
	if e.Type == "error" || present(e.Error) {
		return refusal(0, nil, data)
	}
	if !strings.HasPrefix(e.Type, "message") && !strings.HasPrefix(e.Type, "content_block") {
		return nil // a ping, or an event newer than this code
	}
	if err != nil {
		return garbled(data)
	}
	r.started = true
	switch e.Type {
	case "message_start":
		e.Message.Usage.Output = 0 // a token or two, which a broken stream would leave standing
		r.count(e.Message.Usage)
	case "content_block_start":
		return r.start(e.Index, e.Block)
	case "content_block_delta":
		return r.delta(e.Index, e.Delta)
	case "message_delta":
		r.count(e.Usage)
		r.stop(e.Delta.StopReason)
	case "message":
		for i, b := range e.Content {
			if err := r.start(i, b); err != nil {
				return err
			}
		}
		r.count(e.Usage)
		r.stop(e.StopReason)
		return errDone
	case "message_stop":
		return errDone
	}
	return nil
}

func (r *anthropicReader) start(index int, p anthropicPiece) error {
	b := &anthropicBlock{anthropicPiece: p, index: index}
	r.blocks = append(r.blocks, b)
	if p.Type == "tool_use" {
		b.call = &partial{id: p.ID, name: p.Name}
		return r.add(b.call)
	}
	return r.delta(index, anthropicPiece{Text: p.Text, Thinking: p.Thinking})
}

func (r *anthropicReader) delta(index int, p anthropicPiece) error {
	r.text.add(p.Text)
	r.think(p.Thinking)
	for _, b := range slices.Backward(r.blocks) {
		if b.index == index {
			b.thought.WriteString(p.Thinking)
			b.Signature += p.Signature
			if b.call != nil {
				b.call.args = append(b.call.args, p.PartialJSON...)
			}
			return nil
		}
	}
	if p.PartialJSON != "" {
		return garbled([]byte(p.PartialJSON))
	}
	return nil
}

// count takes cumulative figures, in which a missing one stands as it was.
func (r *anthropicReader) count(u anthropicUsage) {
	c := &r.counts
	*c = anthropicUsage{cmp.Or(u.Input, c.Input), cmp.Or(u.Output, c.Output), cmp.Or(u.Read, c.Read), cmp.Or(u.Write, c.Write)}
	r.usage = model.Usage{Input: int(c.Input + c.Read + c.Write), Output: int(c.Output), CacheRead: int(c.Read), CacheWrite: int(c.Write)}
}

func (r *anthropicReader) stop(reason string) {
	switch reason {
	case "max_tokens", "model_context_window_exceeded":
		r.stopped = atLimit
	case "refusal":
		r.stopped = filtered
	case "pause_turn":
		r.stopped = aborted
	case "schema_enforcement_failed":
		r.stopped = malformed
	}
}
