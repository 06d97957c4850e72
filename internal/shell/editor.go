package shell

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"mvdan.cc/sh/v3/syntax"
)

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// An editor edits the line for a shell that has no hooks for it. The shell prints the prompt.
type editor struct {
	display *display
	history *history

	indent  int // the prompt's width
	row     int // the cursor's, below the prompt's
	text    []rune
	cursor  int
	back    int    // how far up the history
	draft   string // what was typed before going up
	begun   string // the earlier lines of an unfinished command
	partial []byte // of a key
	pasting bool
}

// prompt starts a line where the cursor is.
func (e *editor) prompt() {
	line := e.display.lastLine
	e.indent = ansi.StringWidth(string(line[bytes.LastIndexByte(line, '\r')+1:])) % e.display.cols
	e.row, e.back = 0, 0
	e.display.show("\x1b[?2004h")
	if len(e.text) > 0 {
		e.draw()
	}
}

func (e *editor) set(text string) {
	e.text = []rune(text)
	e.cursor = len(e.text)
	e.draw()
}

// accept ends the line and returns it.
func (e *editor) accept() string {
	text := string(e.text)
	if e.cursor < len(e.text) {
		e.set(text)
	}
	e.display.show("\x1b[?2004l\r\n")
	e.text, e.cursor, e.pasting = nil, 0, false
	return text
}

func visible(text []rune) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' {
			return 0x2400 + r // its control picture
		}
		return r
	}, string(text))
}

// place is where the cursor stands after the first n characters.
func (e *editor) place(n int) (row, col int) {
	col = e.indent
	for _, r := range visible(e.text[:n]) {
		width := ansi.StringWidth(string(r))
		if col+width > e.display.cols {
			row, col = row+1, 0
		}
		if col += width; col == e.display.cols {
			row, col = row+1, 0
		}
	}
	return row, col
}

func (e *editor) move(up, col int) {
	if up > 0 {
		e.display.show(fmt.Sprintf("\x1b[%dA", up))
	}
	if e.display.show("\r"); col > 0 {
		e.display.show(fmt.Sprintf("\x1b[%dC", col))
	}
}

func (e *editor) draw() {
	e.move(e.row, e.indent)
	e.display.show("\x1b[J" + visible(e.text))
	last, col := e.place(len(e.text))
	if col == 0 && last > 0 {
		e.display.show("\r\n")
	}
	if e.row, col = e.place(e.cursor); e.cursor < len(e.text) {
		e.move(last-e.row, col)
	}
}

func (e *editor) insert(text []rune) {
	e.text = slices.Insert(e.text, e.cursor, text...)
	e.cursor += len(text)
	if row, col := e.place(e.cursor); e.cursor == len(e.text) && col > 0 {
		e.row = row
		e.display.show(visible(text))
		return
	}
	e.draw()
}

func (e *editor) cut(from, to int) {
	from, to = max(from, 0), min(to, len(e.text))
	e.text, e.cursor = slices.Delete(e.text, from, to), from
}

func (e *editor) recall(by int) {
	entries := e.history.entries
	if e.back == 0 {
		e.draft = string(e.text)
	}
	e.back = min(max(e.back+by, 0), len(entries))
	if e.text = []rune(e.draft); e.back > 0 {
		e.text = []rune(entries[len(entries)-e.back])
	}
	e.cursor = len(e.text)
}

// key applies an editing key, or inserts text.
func (e *editor) key(key string) {
	switch key {
	case "\x7f", "\b":
		e.cut(e.cursor-1, e.cursor)
	case "\x04", "\x1b[3~":
		e.cut(e.cursor, e.cursor+1)
	case "\x15":
		e.cut(0, e.cursor)
	case "\x0b":
		e.cut(e.cursor, len(e.text))
	case "\x17":
		before := strings.TrimRight(string(e.text[:e.cursor]), " ")
		e.cut(utf8.RuneCountInString(before[:strings.LastIndexByte(before, ' ')+1]), e.cursor)
	case "\x01", "\x1b[H", "\x1bOH", "\x1b[1~":
		e.cursor = 0
	case "\x05", "\x1b[F", "\x1bOF", "\x1b[4~":
		e.cursor = len(e.text)
	case "\x02", "\x1b[D", "\x1bOD":
		e.cursor = max(e.cursor-1, 0)
	case "\x06", "\x1b[C", "\x1bOC":
		e.cursor = min(e.cursor+1, len(e.text))
	case "\x10", "\x1b[A", "\x1bOA":
		e.recall(1)
	case "\x0e", "\x1b[B", "\x1bOB":
		e.recall(-1)
	default:
		if key[0] >= ' ' || key == "\t" {
			e.insert([]rune(key))
		}
		return
	}
	e.draw()
}

// nextKey is the length of the key or run of text that p starts with, or 0 if it is incomplete.
func nextKey(p []byte) int {
	if p[0] == 0x1b {
		if len(p) > 1 && p[1] != '[' && p[1] != 'O' {
			return 1
		}
		for i := 2; i < len(p); i++ {
			if p[i] >= '@' || p[i] < ' ' {
				return i + 1
			}
		}
		return 0
	}
	n := 0
	for n < len(p) && p[n] >= ' ' && p[n] != 0x7f && utf8.FullRune(p[n:]) {
		_, size := utf8.DecodeRune(p[n:])
		n += size
	}
	if n == 0 && p[0] < utf8.RuneSelf {
		return 1
	}
	return n
}

// edit gives keys to the editor until one ends the line. It runs with the lock held.
func (s *Session) edit(keys []byte) {
	e := s.editor
	keys, e.partial = append(e.partial, keys...), nil
	for len(keys) > 0 && s.line == nil && s.request == nil {
		n := nextKey(keys)
		if n == 0 {
			e.partial = keys
			return
		}
		key := string(keys[:n])
		keys = keys[n:]
		switch enter := key == "\r" || key == "\n"; {
		case key == pasteStart || key == pasteEnd:
			e.pasting = key == pasteStart
		case e.pasting && enter:
			e.insert([]rune{'\n'})
		case key == "\x03":
			e.set(string(e.text) + "^C")
			e.accept()
			e.begun = ""
			s.runEdited("")
		case key == "\x04" && len(e.text) == 0 && e.begun == "":
			e.accept()
			s.runEdited(" exit")
		case enter && (e.begun != "" || strings.TrimSpace(string(e.text)) == ""):
			s.runEdited(e.accept())
		case enter || key == resendKey && e.begun == "":
			s.onLine(0, e.accept(), !enter)
		default:
			e.key(key)
		}
	}
	s.held = append(s.held, keys...)
}

// runEdited runs the line, or asks for the rest of an unfinished command.
func (s *Session) runEdited(line string) {
	e := s.editor
	text := e.begun + line
	switch e.begun = ""; {
	case strings.TrimSpace(text) == "":
		s.settling = true
		s.submit(&request{verb: verbDrop})
	case unfinished(text):
		e.begun = text + "\n"
		s.display.show("> ")
		e.prompt()
	default:
		s.settling = true
		s.submit(&request{verb: verbEdit, text: text})
	}
}

func unfinished(text string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(text+"\n"), "")
	continued := (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
	return continued || syntax.IsIncomplete(err) || err != nil && strings.Contains(err.Error(), "unclosed here-document")
}
