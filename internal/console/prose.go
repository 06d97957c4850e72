package console

import (
	"strings"

	"belay/internal/plain"
)

// prose styles a model's Markdown as it streams: headings, bold and code. It never holds back
// more than a few characters, which a parser of whole documents would have to.
type prose struct {
	begun   bool
	pending string // marks whose meaning the next character decides
	midLine bool
	fenced  bool
	code    bool
	strong  bool
	heading bool
}

func (p *prose) add(piece string, colour bool) string {
	if !p.begun {
		piece = strings.TrimLeft(piece, "\n ")
	}
	p.begun = p.begun || piece != ""
	piece = plain.Text(strings.ReplaceAll(piece, "\r", ""))
	if !colour {
		return piece
	}
	var out strings.Builder
	for _, r := range piece {
		if p.pending != "" && !strings.ContainsRune(p.pending, r) {
			out.WriteString(p.settle(r))
		}
		switch {
		case r == '`' || r == '*' && !p.code && !p.fenced || r == '#' && !p.midLine && !p.fenced:
			p.pending += string(r)
		case r == '\n':
			if p.code || p.strong || p.heading {
				p.code, p.strong, p.heading = false, false, false
				out.WriteString(p.sgr())
			}
			p.midLine = false
			out.WriteRune(r)
		default:
			p.midLine = p.midLine || r != ' '
			out.WriteRune(r)
		}
	}
	return out.String()
}

// settle decides what the pending marks mean, now that next follows them.
func (p *prose) settle(next rune) string {
	marks, atStart := p.pending, !p.midLine
	p.pending, p.midLine = "", true
	switch {
	case atStart && strings.HasPrefix(marks, "```"):
		p.fenced = !p.fenced
		return "\x1b[0;2m" + marks + p.sgr()
	case p.fenced:
		return marks
	case marks == "`":
		p.code = !p.code
	case marks == "**" && (p.strong || next != ' ' && next != '/'):
		p.strong = !p.strong
	case marks[0] == '#' && next == ' ':
		p.heading = true
		return p.sgr() + marks
	default:
		return marks
	}
	return p.sgr()
}

func (p *prose) sgr() string {
	s := "\x1b[0"
	if p.strong || p.heading {
		s += ";" + string(bold)
	}
	if p.code || p.fenced {
		s += ";" + string(cyan)
	}
	return s + "m"
}

// end finishes a message.
func (p *prose) end(colour bool) (rest string) {
	if p.pending != "" {
		rest = p.settle('\n')
	}
	if colour {
		rest += "\x1b[m"
	}
	*p = prose{}
	return rest
}
