package wire

import (
	"strings"

	"belay/internal/model"
)

const thinkOpen, thinkClose = "<think>", "</think>"

// prose is a reply's text. It shows what is meant for the user as it arrives,
// diverts a leading <think> block, and holds back what may turn out to be a call.
type prose struct {
	show, think func(string)
	constrained bool // the text is a JSON reply
	watchCalls  bool

	all      strings.Builder
	pending  string // not yet known to be thought or speech
	thinking bool
	speaking bool
	speech   strings.Builder
	shown    int  // how much of the speech has been shown
	held     bool // the rest of the speech may be a call
}

func (p *prose) add(piece string) {
	p.all.WriteString(piece)
	if !p.speaking {
		piece = p.afterThought(piece)
	}
	p.speech.WriteString(piece)
	if piece == "" || p.held {
		return
	}
	speech := p.speech.String()
	switch {
	case p.constrained:
		p.showUpTo(spoken(speech))
	case p.watchCalls:
		at, certain := callStart(speech[p.shown:])
		p.held = certain
		p.showUpTo(speech[:p.shown+at])
	default:
		p.showUpTo(speech)
	}
}

// afterThought consumes a leading <think> block and returns what follows it.
func (p *prose) afterThought(piece string) string {
	p.pending += piece
	if !p.thinking {
		start := strings.TrimLeft(p.pending, " \r\n")
		if len(start) < len(thinkOpen) && strings.HasPrefix(thinkOpen, start) {
			return ""
		}
		if p.pending, p.thinking = strings.CutPrefix(start, thinkOpen); !p.thinking {
			p.speaking, p.pending = true, ""
			return start
		}
	}
	thought, rest, closed := strings.Cut(p.pending, thinkClose)
	if closed {
		p.think(thought)
		p.thinking, p.pending = false, ""
		return p.afterThought(rest)
	}
	sure := len(thought) - overlap(thought, thinkClose)
	p.think(thought[:sure])
	p.pending = thought[sure:]
	return ""
}

func (p *prose) showUpTo(text string) {
	if len(text) <= p.shown {
		return
	}
	if p.show != nil {
		p.show(text[p.shown:])
	}
	p.shown = len(text)
}

// finish shows what was held back, unless it is a call. whole is false if a call
// was begun and cannot be read.
func (p *prose) finish(tools []model.Tool, hasCalls bool) (text string, calls []*partial, whole bool) {
	if p.thinking {
		p.think(p.pending)
	} else {
		p.speech.WriteString(p.pending)
	}
	text, whole = p.speech.String(), true
	switch {
	case hasCalls:
	case p.constrained:
		text, calls, whole = readConstrained(text)
	case p.held:
		text, calls, whole = writtenCalls(text, tools)
	}
	p.showUpTo(text)
	return text, calls, whole
}

// overlap is the length of the longest end of s with which marker starts.
func overlap(s, marker string) int {
	for n := min(len(s), len(marker)-1); n > 0; n-- {
		if strings.HasSuffix(s, marker[:n]) {
			return n
		}
	}
	return 0
}
