package shell

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/plain"
)

// What belay can answer a hook that has reported its line.
const (
	verbRun  = "run"  // as it is
	verbEdit = "edit" // replace it with the text
	verbTake = "take" // move it to the history
	verbDrop = "drop" // forget it
	verbStep = "step" // run the text as belay's own command
)

const (
	firstRepoke = time.Second
	settleDelay = 100 * time.Millisecond // for a prompt that draws nothing
)

// A request is something for the shell to do at a prompt. belay presses a key, the hook
// asks, and only then is the request handed over. Keys and signals reach the shell in
// order, so no earlier Ctrl+C can arrive after the question.
type request struct {
	verb, text string
	fill       bool // leave the text in the line editor
	fetched    bool
	pokes      int
}

// Everything below runs with the lock held.

func (s *Session) submit(r *request) {
	s.request = r
	if s.idle {
		s.poke()
	}
}

// poke presses the key, and again later if the shell has not reacted.
func (s *Session) poke() {
	r := s.request
	switch {
	case r.fill:
		s.term.send(s.dialect.key(fillKey))
	case s.editor != nil:
		s.display.hidden = true
		s.term.send(wantLine)
		s.pokes++
	default:
		s.term.send(s.dialect.key(wantKey))
		s.pokes++
	}
	r.pokes++
	pokes := r.pokes
	if r.verb == verbEdit {
		return // a spare key would be read by the user's command
	}
	time.AfterFunc(firstRepoke<<min(pokes-1, 4), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.request == r && r.pokes == pokes && !r.fetched && s.idle && !s.ended {
			if s.queried && !s.dialect.queries {
				s.term.send(attributesReply) // Ctrl+C can flush the question that fish is waiting on
			}
			s.poke()
		}
	})
}

func (s *Session) onWant(id int, buffer string, fill bool) {
	if !fill {
		s.pokes, s.idle = max(s.pokes-1, 0), false
	}
	for i := 1; i < len(wantKey); i++ {
		buffer = strings.TrimSuffix(buffer, wantKey[i:]) // what a signal left of an earlier key
	}
	s.early = append(s.early, asKeys(buffer)...)
	r := s.request
	if r == nil || r.fetched || r.fill != fill {
		s.answer(id, verbDrop)
		if s.line == nil && !fill {
			s.settling = true // to type the buffer again
		}
		return
	}
	r.fetched = true
	ok := s.deliver(id, r)
	switch {
	case r.verb == verbStep && ok:
		s.stepped, s.step.id = true, id
		return // the request stands until the command starts
	case r.verb == verbStep:
	case r.verb == verbDrop || !ok:
		s.display.reveal = true
	case !fill:
		s.typed = r.text
	}
	s.request = nil
	if fill {
		s.settle()
	} else if s.editor == nil && r.verb == verbEdit && len(s.queue) == 0 {
		s.settling = false
		s.release()
	}
}

// deliver answers question id with a request. If its text cannot be passed, the line is dropped.
func (s *Session) deliver(id int, r *request) (ok bool) {
	var err error
	if r.verb != verbDrop {
		err = s.link.put("text", r.text)
	}
	switch {
	case err == nil:
		s.answer(id, r.verb)
		return true
	case r.verb == verbStep:
		s.step.err = err
	default:
		s.display.show("\r\nbelay: " + plain.Line(err.Error()) + "\r\n")
	}
	s.answer(id, verbDrop)
	return false
}

func (s *Session) answer(id int, verb string) {
	sync := ""
	if s.pokes > 0 && (verb == verbStep || s.editor != nil) {
		// A spare key may be waiting, which the command must not read.
		sync, s.pokes = fmt.Sprintf("%s-%d", sentinel, id), 0
	}
	s.link.answer(strings.TrimSpace(fmt.Sprintf("%d %s %s %s", id, verb, s.scanner.offer(), sync)))
}

// asKeys is what to type for the line editor to hold text again.
func asKeys(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		return pasteStart + text + pasteEnd
	}
	return text
}

func (s *Session) settleSoon() {
	s.settling = true
	prompts := s.prompts
	time.AfterFunc(settleDelay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.settling && s.idle && s.prompts == prompts {
			s.settle()
		}
	})
}

// settle gives a prompt what is queued for it, and after that the keyboard.
func (s *Session) settle() {
	if s.request != nil || s.line != nil {
		return
	}
	for len(s.queue) > 0 {
		r := s.queue[0]
		s.queue = s.queue[1:]
		if s.editor != nil {
			if s.editor.set(r.text); r.fill {
				continue
			}
			s.editor.accept()
		}
		s.submit(r)
		return
	}
	s.settling = false
	s.release()
}

// release delivers the keys that were kept back.
func (s *Session) release() {
	keys := append(s.early, s.held...)
	s.early, s.held = nil, nil
	if len(keys) > 0 {
		s.press(keys)
	}
}

// press sends keys where they belong now.
func (s *Session) press(keys []byte) {
	switch {
	case s.step != nil && s.stepKeys(keys):
	case s.line != nil || s.request != nil || s.settling && (s.current == nil || s.display.muted):
		s.hold(keys)
	case s.editor != nil && s.idle:
		s.edit(keys)
	case s.idle:
		s.term.send(strings.ReplaceAll(string(keys), resendKey, s.dialect.key(resendKey)))
	default:
		if s.replaced() && bytes.ContainsAny(keys, "\r\n") {
			s.warnUnhooked("its start-up files started another one", "name that one with --shell")
		}
		s.term.send(string(keys))
	}
}

// hold keeps keys for later, but not the terminal's replies: fish reads no key until it has them.
func (s *Session) hold(keys []byte) {
	for len(keys) > 0 && len(s.held) < maxUnread {
		n := 1
		if keys[0] == 0x1b && s.queried {
			_, _, n, _ = ansi.DecodeSequence(keys, ansi.NormalState, nil)
			n = max(n, 1)
		}
		if key := string(keys[:n]); n > 3 && (key[1] == ']' || key[1] == 'P' || key[2] == '?' || key[n-1] == 'R') {
			s.term.send(key)
		} else {
			s.held = append(s.held, key...)
		}
		keys = keys[n:]
	}
}
