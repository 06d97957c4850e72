package shell

import (
	"bytes"
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/plain"
)

// Everything in this file runs with the lock held, in the order of the shell's output.

// sentinel ends a hook's draining of the terminal. Should it reach a prompt, it is a comment.
const sentinel = "#belay-sync"

const (
	attributesQuery = "\x1b[0c"
	attributesReply = "\x1b[?62c"
)

func (s *Session) onText(p []byte) {
	d := &s.display
	if (s.idle || s.prompts == 0) && s.dialect.name == "fish" && bytes.Contains(p, []byte(attributesQuery)) {
		s.queried = true
	}
	switch {
	case d.muted:
	case d.stashing && len(d.stash) < maxStash:
		d.stash = append(d.stash, p...)
	case s.step.running():
		s.step.output(p, d)
	case d.hidden:
		s.answerQueries(p)
	default:
		d.write(d.unstash())
		d.write(p)
		if s.current != nil {
			s.current.tail = appendTail(s.current.tail, p, tailBytes)
		}
		if s.settling && s.idle {
			s.settle() // the line editor is drawing, so it will not echo keys twice
		}
	}
}

// answerQueries stands in for the terminal, which a hidden prompt cannot reach and may wait for.
func (s *Session) answerQueries(p []byte) {
	if !s.queried {
		return
	}
	if bytes.Contains(p, []byte("\x1b[6n")) {
		s.term.send("\x1b[1;1R")
	}
	if bytes.Contains(p, []byte(attributesQuery)) {
		s.term.send(attributesReply)
	}
}

func (s *Session) onMark(kind, payload string) {
	d := &s.display
	first, rest, _ := strings.Cut(payload, ";")
	number, _ := strconv.Atoi(first)
	switch kind {
	case "hello":
		s.onHello(number, rest)
	case "unhooked":
		s.warnUnhooked(payload, "change that in the shell's start-up files, or choose another shell with --shell")
	case "draw":
		d.stashing = !d.hidden
	case "more":
		d.write(d.unstash())
		s.typed = strings.TrimSpace(s.typed + "\n" + payload)
	case "enter", "resend":
		s.onLine(number, unescape(rest), kind == "resend")
	case "want", "fill":
		s.onWant(number, unescape(rest), kind == "fill")
	case "took":
		s.onTook(payload)
	case "exec":
		s.onExec(unescape(payload))
	case "start":
		s.onStart()
	case "end":
		s.onEnd(number)
	case "sync":
		d.muted, s.settling, s.idle = true, true, false
	case "drain":
		s.term.send(" " + payload + "\n")
	case "keys":
		s.onKeys(payload)
	case "synced":
		d.muted = false
	case "prompt":
		s.onEnd(number)
		s.onPrompt(rest == "0")
	case "over":
		s.ended = true
		return // follow tells the waiters, once it knows why
	}
	s.notify()
}

func (s *Session) onHello(pid int, rest string) {
	style, child, _ := strings.Cut(rest, ";")
	s.pid, s.child = pid, cmp.Or(child, s.program)
	if style == "plain" {
		if err := s.history.load(); err != nil {
			s.display.show("belay: " + plain.Line(err.Error()) + "\r\n")
		}
		s.editor = &editor{display: &s.display, history: s.history}
	}
}

// warnUnhooked says, once, why the session is no more than a terminal.
func (s *Session) warnUnhooked(why, remedy string) {
	if !s.unhooked {
		s.unhooked = true
		s.display.show("\r\nbelay cannot take tasks in this shell: " + plain.Line(why) + "\r\nhint: " + remedy + "\r\n")
	}
}

// replaced reports that a line editor is at work although the hooks never came: an rc file ran "exec zsh".
// fish may switch bracketed paste on before it reads the hooks.
func (s *Session) replaced() bool {
	modes := &s.display.modes
	return s.pid == 0 && modes.private[bracketedPaste] && !modes.fullScreen() && !s.dialect.viaChild
}

// onKeys takes back a line that was typed ahead of a plain shell's prompt.
func (s *Session) onKeys(line string) {
	line, _, last := strings.Cut(line, " "+sentinel)
	switch {
	case strings.Contains(line, "__belay_"):
	case last:
		s.early = append(s.early, line...)
	default:
		s.early = append(s.early, line+"\r"...)
	}
}

func (s *Session) onTook(how string) {
	switch {
	case s.line == nil:
	case how == "paint":
		s.display.stashing = true // onEnd writes the line into what fish draws
	case how == "newline":
		s.display.show("\r\n")
		fallthrough
	default:
		s.display.hide()
	}
}

func (s *Session) onExec(command string) {
	s.idle = false
	if s.stepped || s.line != nil || s.current != nil {
		return
	}
	s.display.hidden, s.display.muted = false, false
	s.begin(cmp.Or(command, s.typed))
	if s.editor != nil {
		s.settling = false
		s.release()
	}
}

func (s *Session) onStart() {
	if s.request == nil || s.request.verb != verbStep {
		return
	}
	s.request, s.idle = nil, false
	s.step.started = true
	s.display.lastLine = nil
}

// onEnd may be called several times for one command. The first call has its status.
func (s *Session) onEnd(status int) {
	d := &s.display
	d.muted = false
	if d.stashing && s.line != nil && s.line.state == lineTaken {
		drawn := d.unstash()
		d.write(bytes.TrimSuffix(drawn[:max(bytes.LastIndexByte(drawn, '\n'), 0)], []byte("\r")))
		d.show(strings.ReplaceAll(plain.Text(s.line.Text), "\n", "\r\n") + "\r\n")
		d.hide()
	}
	d.write(d.unstash())
	if s.step.running() {
		s.step.ended, s.step.status, s.step.prompts = true, status, s.prompts
		midLine := !d.modes.fullScreen() && ansi.Strip(string(d.lastLine)) != ""
		if d.show(d.modes.reset()); midLine {
			d.show("\r\n")
		} else if status > 128 && !s.step.quiet {
			d.show("\r") // a killed program may have left the terminal not returning the carriage
		}
	}
	if s.current != nil {
		s.finish(status)
	}
	if d.reveal {
		d.hidden, d.reveal = false, false
	}
}

func (s *Session) onPrompt(stateOK bool) {
	s.prompts++
	s.idle, s.stateOK, s.stepped, s.typed = true, stateOK, false, ""
	s.display.wipe = nil
	if s.remote != nil {
		go func() { _, _ = s.PromptState(context.Background()) }() // so that Enter does not wait for it
	}
	switch l := s.line; {
	case l != nil && l.state == lineHeld:
		l.id = 0 // Ctrl+C made the hook give up waiting
	case l != nil && !s.display.hidden:
		s.display.hide()
	}
	switch {
	case s.request != nil:
		// It has not started, or the request would be gone: a signal swallowed it, or a key.
		s.request.fetched = false
		s.poke()
	case s.line != nil:
	case s.editor != nil:
		s.editor.prompt()
		s.settle()
	case s.settling || len(s.queue) > 0:
		s.settleSoon()
	}
}
