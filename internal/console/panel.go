package console

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/plain"
)

// box frames lines that have been made safe. Every row starts with the frame, so that
// nothing inside can pass for belay's own words outside it.
func (s *Screen) box(st style, title string, lines []string) {
	var rows []string
	for _, line := range lines {
		line = strings.ReplaceAll(line, "\t", "    ")
		if s.Terminal {
			line = ansi.Hardwrap(line, s.Width()-3, true)
		}
		rows = append(rows, strings.Split(line, "\n")...)
	}
	out := s.paint(st, "╭─ "+title) + "\n"
	for i, row := range rows {
		edge := "│ "
		if i == len(rows)-1 {
			edge = "╰ "
		}
		out += s.paint(st, edge) + row + "\n"
	}
	s.Lines(out)
}

// fold breaks prose between words to fit a box, and indents it under its label.
func (s *Screen) fold(label, text string) string {
	if indent := ansi.StringWidth(label); s.Terminal {
		text = strings.ReplaceAll(ansi.Wrap(text, s.Width()-3-indent, ""), "\n", "\n"+strings.Repeat(" ", indent))
	}
	return s.paint(dim, label) + text
}

// row sets keys side by side, on as many lines as it takes to keep each whole.
func (s *Screen) row(keys []string) string {
	lines := keys[:1:1]
	for _, key := range keys[1:] {
		if last := &lines[len(lines)-1]; ansi.StringWidth(*last+key) <= s.Width()-3 {
			*last += key
		} else {
			lines = append(lines, key)
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func coverage(a event.Action) string {
	switch {
	case a.Undo == event.Undoable:
		return "undoable"
	case a.Undo == event.Partly:
		return "partly undoable; not covered: " + a.Uncovered
	case a.Undo == event.NotUndoable && a.Uncovered != "":
		return "not undoable: " + a.Uncovered
	case a.Undo == event.NotUndoable:
		return "not undoable"
	}
	return "changes no file"
}

func (s *Screen) panel(p event.Proposal) {
	a := p.Action
	var lines []string
	for line := range strings.Lines(plain.Text(a.Command)) {
		lines = append(lines, s.paint(bold, strings.TrimSuffix(line, "\n")))
	}
	for line := range strings.Lines(a.Diff) {
		lines = append(lines, s.paint(diffStyle(line), plain.Text(strings.TrimRight(line, "\r\n"))))
	}
	target := plain.Line(a.Target)
	if a.Target != host.LocalName {
		target = s.paint(banner, " "+target+" ")
	}
	undo := yellow
	if a.Undo == event.Undoable {
		undo = green
	}
	keys := []string{s.key("y", "run")}
	if p.Editable {
		keys = append(keys, s.key("e", "edit"))
	}
	keys = append(keys, s.key("n", "reject"))
	if p.Rule != "" {
		keys = append(keys, s.key("a", "allow "+plain.Line(plain.Clip(p.Rule, 40))), s.key("A", "always"))
	}
	lines = append(lines,
		s.paint(dim, "host ")+target+s.paint(dim, " in ")+plain.Line(a.Dir),
		s.fold("why  ", plain.Line(a.Reason)),
		s.fold("undo ", s.paint(undo, plain.Line(coverage(a)))),
		s.row(keys))
	if p.HighRisk {
		s.box(red, "High risk. Run this?", lines)
	} else {
		s.box(yellow, "Run this?", lines)
	}
}

func (s *Screen) key(key, label string) string {
	return s.paint(bold, "["+key+"]") + " " + label + "  "
}
