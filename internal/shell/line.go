package shell

import (
	"context"
	"strings"
)

type lineState int

const (
	lineHeld lineState = iota
	lineTaken
	lineFinished
)

// A Line was entered at the prompt. The shell waits until it is given to Run, or to Take and then Done.
// To ask the user about a line, Take it first: Run still works afterwards.
type Line struct {
	Text   string
	Resend bool // the resend key was pressed, and Text is what the line editor held

	s     *Session
	id    int // of the hook's question; 0 if none is waiting
	state lineState
}

// onLine runs with the lock held.
func (s *Session) onLine(id int, text string, resend bool) {
	s.display.keepLine()
	s.idle = s.editor != nil
	if s.line != nil || s.request != nil {
		// Typed ahead, during a task: it gets its turn afterwards.
		s.early = append(s.early, asKeys(text)+"\r"...)
		s.display.resumeLine()
		s.answer(id, verbDrop)
		return
	}
	if s.current != nil {
		s.finish(0) // its end went unreported
	}
	s.line = &Line{Text: text, Resend: resend, s: s, id: id}
	if s.ended {
		return
	}
	s.lines <- s.line // there is room: the last one was received before it was answered
}

// Run lets the shell run text, usually Text, as the user's own command.
func (l *Line) Run(text string) {
	s := l.s
	s.mu.Lock()
	defer s.flush()
	defer s.mu.Unlock()
	switch {
	case l.state == lineFinished || s.ended:
		return
	case l.state == lineTaken:
		l.giveBack(&request{verb: verbEdit, text: text})
		return
	}
	l.state, s.line = lineFinished, nil
	switch {
	case s.editor != nil:
		s.runEdited(text)
	case l.id != 0:
		s.typed = text
		s.display.resumeLine()
		if text == l.Text {
			s.answer(l.id, verbRun)
		} else {
			s.deliver(l.id, &request{verb: verbEdit, text: text})
		}
	}
	s.release()
}

// Take keeps the line from the shell, and leaves it on the screen and in the history.
// When it returns, the cursor is at the start of a fresh line, and the screen is the
// caller's but for the output of Session.Run.
func (l *Line) Take() {
	s := l.s
	s.mu.Lock()
	if l.state == lineHeld && !s.ended {
		l.state = lineTaken
		s.remember(l.Text)
		if l.id != 0 {
			s.answer(l.id, verbTake)
		} else {
			s.display.hide()
		}
	}
	s.mu.Unlock()
	_ = s.await(context.Background(), func() bool { return s.display.hidden || l.state != lineTaken }) // or the shell has ended
	s.flush()
}

// Done goes back to a fresh prompt, with put in the line editor. It takes the line if Take has not.
func (l *Line) Done(put string) {
	l.Take()
	s := l.s
	s.runMu.Lock()
	defer s.runMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case l.state != lineTaken || s.ended:
	case put == "":
		l.giveBack()
	default:
		l.giveBack(&request{verb: verbEdit, text: strings.ReplaceAll(put, "\x00", ""), fill: true})
	}
}

func (l *Line) giveBack(then ...*request) {
	s := l.s
	l.state, s.line = lineFinished, nil
	if s.step.running() {
		// It could not be stopped, so the user gets it as their own command.
		s.step, s.display.hidden = nil, false
		s.release()
		return
	}
	s.settling, s.queue = true, append(then, s.queue...)
	s.submit(&request{verb: verbDrop})
}
