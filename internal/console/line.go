package console

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/plain"
)

// A field is a line being edited. It scrolls sideways, so drawing never depends on how the terminal wraps.
type field struct {
	text    []rune
	at      int
	pasting bool
}

func (p *Prompter) readLine(ctx context.Context, prompt, start string, secret bool) (string, error) {
	f := field{text: []rune(start), at: utf8.RuneCountInString(start)}
	if ansi.StringWidth(prompt) > p.Width()/2 {
		p.Lines(prompt)
		prompt = "> "
	}
	p.freshLine()
	defer p.write("\n")
	var unread string
	for {
		shown := ""
		if !secret {
			shown = f.window(p.Width() - ansi.StringWidth(prompt) - 1)
		}
		p.write("\r" + ansi.EraseLineRight + p.paint(bold, prompt) + shown)
		typed, err := p.Keyboard.Next(ctx)
		if err != nil {
			return "", err
		}
		for unread += string(typed); unread != "" && utf8.FullRuneInString(unread); {
			key := firstKey(unread)
			unread = unread[len(key):]
			switch {
			case key == ctrlC || key == escape || key == "\x04" && len(f.text) == 0:
				return "", context.Canceled
			case (key == "\r" || key == "\n") && !f.pasting:
				if !secret {
					p.write("\r" + ansi.EraseLineRight + p.paint(bold, prompt) + plain.Line(string(f.text)))
				}
				return string(f.text), nil
			}
			f.press(key)
		}
	}
}

// firstKey is the character or escape sequence that s starts with.
func firstKey(s string) string {
	if len(s) > 2 && s[0] == escape[0] && (s[1] == '[' || s[1] == 'O') {
		if i := strings.IndexFunc(s[2:], func(r rune) bool { return r >= '@' && r <= '~' }); i >= 0 {
			return s[:i+3]
		}
		return s
	}
	if len(s) > 1 && s[0] == escape[0] {
		return s[:2]
	}
	_, n := utf8.DecodeRuneInString(s)
	return s[:n]
}

func (f *field) press(key string) {
	switch key {
	case ansi.BracketedPasteStart, ansi.BracketedPasteEnd:
		f.pasting = key == ansi.BracketedPasteStart
	case "\x1b[D", "\x1bOD", "\x02":
		f.at = max(f.at-1, 0)
	case "\x1b[C", "\x1bOC", "\x06":
		f.at = min(f.at+1, len(f.text))
	case "\x1b[H", "\x1bOH", "\x1b[1~", "\x01":
		f.at = 0
	case "\x1b[F", "\x1bOF", "\x1b[4~", "\x05":
		f.at = len(f.text)
	case "\x7f", "\b":
		f.cut(max(f.at-1, 0), f.at)
	case "\x1b[3~", "\x04":
		f.cut(f.at, min(f.at+1, len(f.text)))
	case "\x15":
		f.cut(0, f.at)
	case "\x0b":
		f.cut(f.at, len(f.text))
	case "\x17":
		before := strings.TrimRight(string(f.text[:f.at]), " ")
		f.cut(utf8.RuneCountInString(before[:strings.LastIndex(before, " ")+1]), f.at)
	default:
		r, _ := utf8.DecodeRuneInString(strings.ReplaceAll(key, "\r", "\n"))
		if !unicode.IsControl(r) || f.pasting && (r == '\n' || r == '\t') {
			f.text = slices.Insert(f.text, f.at, r)
			f.at++
		}
	}
}

func (f *field) cut(from, to int) { f.text, f.at = slices.Delete(f.text, from, to), from }

// window draws the part of the line that is around the cursor, and leaves the cursor in its place.
func (f *field) window(width int) string {
	before, after := plain.Line(string(f.text[:f.at])), plain.Line(string(f.text[f.at:]))
	room := width - min(ansi.StringWidth(after), width/3)
	if over := ansi.StringWidth(before) - room; over > 0 {
		before = ansi.TruncateLeft(before, over+2, "…")
	}
	after = ansi.Truncate(after, width-ansi.StringWidth(before), "…")
	if after == "" {
		return before
	}
	return before + after + ansi.CursorBackward(ansi.StringWidth(after))
}
