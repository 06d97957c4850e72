package console

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

// A Printer turns events into lines on a Screen.
type Printer struct {
	*Screen
	// InPlace means that a shell writes its commands' output to the Screen by itself.
	InPlace bool
	// AnswerElsewhere leaves out the model's last message, which the caller prints.
	AnswerElsewhere bool

	prose    prose
	held     strings.Builder
	steps    int
	undo     string // the command that takes back what the task has changed
	partly   bool   // it will not take back all that the task did
	streamed int    // bytes of the running action's output so far
	approved string // the action whose panel was just shown
	started  string // the action that began last
	slow     string // the progress last reported where there is no status line
}

const (
	maxDiffLines = 40
	maxStreamed  = 1 << 20 // a runaway command must not fill the disk through a log of progress
)

// Event shows e. It is an event.Sink.
func (p *Printer) Event(e event.Event) {
	if e.Type != event.Text && e.Type != event.Reasoning && e.Type != event.Progress {
		p.endText(e.Type == event.Result)
	}
	switch e.Type {
	case event.Task:
		p.steps, p.undo, p.partly = 0, "", false
	case event.Request:
		p.Status("thinking")
	case event.Text:
		p.text(e.Text)
	case event.Approval:
		p.approved = e.Action.ID
	case event.Start:
		p.start(*e.Action)
	case event.Output:
		p.output(e.Text)
	case event.End:
		p.end(*e.Action, *e.Outcome)
	case event.Progress:
		p.progress(e)
	case event.Notice:
		p.note(yellow, "belay: "+e.Text, e.Hint)
	case event.Result:
		p.card(e)
		p.steps, p.undo, p.partly = 0, "", false // a task that cannot begin has only a Result
	}
}

// Before returns an Approver whose panels come after all that the model has said.
func (p *Printer) Before(a event.Approver) event.Approver {
	if a == (event.Nobody{}) {
		return a
	}
	return afterText{a, p}
}

type afterText struct {
	event.Approver
	printer *Printer
}

func (a afterText) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	a.printer.endText(false)
	return a.Approver.Approve(ctx, p)
}

// Error shows a cause and its remedy.
func (s *Screen) Error(err error) { s.note(red, "belay: "+err.Error(), hint.Of(err)) }

func (s *Screen) note(st style, text, remedy string) {
	s.Lines(s.paint(st, plain.Text(text)))
	if remedy != "" {
		s.Lines(s.paint(dim, "hint: "+plain.Text(remedy)))
	}
}

func (p *Printer) text(piece string) {
	if p.AnswerElsewhere {
		p.held.WriteString(piece)
		return
	}
	if !p.prose.begun {
		p.freshLine()
	}
	p.write(p.prose.add(piece, p.Colour))
}

func (p *Printer) endText(isAnswer bool) {
	if !isAnswer {
		p.Lines(plain.Text(strings.TrimSpace(p.held.String())))
	}
	p.held.Reset()
	if p.prose.begun {
		p.write(p.prose.end(p.Colour))
		p.freshLine()
	}
}

func (p *Printer) output(text string) {
	before := p.streamed
	if p.streamed += len(text); p.InPlace || before > maxStreamed {
		return
	}
	p.write(plain.Text(strings.ReplaceAll(ansi.Strip(text), "\r\n", "\n")))
	if p.streamed > maxStreamed {
		p.Lines(p.paint(dim, "  … the rest of its output is not shown"))
	}
}

func (p *Printer) progress(e event.Event) {
	text := plain.Line(e.Text)
	if !p.Terminal {
		// A log gets one line for each kind of wait, not one for each tick of its count.
		if kind := strings.TrimRight(text, "0123456789.,hms "); kind != p.slow {
			p.slow = kind
			p.Lines(text)
		}
		return
	}
	switch {
	case text == "":
	case e.Total > 0:
		const cells = 20
		full := int(min(e.Done, e.Total) * cells / e.Total)
		text = fmt.Sprintf("%s%s %d%% %s", strings.Repeat("█", full), strings.Repeat("░", cells-full), e.Done*100/e.Total, text)
	case e.Done > 0:
		text = fmt.Sprintf("%s (%d)", text, e.Done)
	}
	p.Status(text)
}

func (p *Printer) title(a event.Action) string {
	sign := "• "
	if a.Shell {
		sign = "$ "
	}
	if a.Target != host.LocalName {
		sign = plain.Line(a.Target) + " " + sign
	}
	return p.paint(cyan, sign) + p.paint(bold, strings.ReplaceAll(plain.Text(a.Command), "\n", "\n  "))
}

func (p *Printer) start(a event.Action) {
	p.steps++
	p.streamed, p.started, p.partly = 0, a.ID, p.partly || a.BeyondUndo()
	line := p.title(a)
	if a.Confined {
		line += p.paint(dim, "  (confined)")
	}
	p.Lines(line)
	if a.ID != p.approved {
		p.diff(a.Diff)
		p.Warn(a)
	}
}

// Warn says, of an action that no panel has shown, what undo will not cover.
func (s *Screen) Warn(a event.Action) {
	if a.BeyondUndo() {
		s.Lines(s.fold("  ", s.paint(yellow, plain.Line(coverage(a)))))
	}
}

func (p *Printer) diff(diff string) {
	lines := strings.Split(strings.TrimRight(diff, "\n"), "\n")
	for i, line := range lines {
		if i == maxDiffLines {
			p.Lines(p.paint(dim, "  … and "+plain.Count(len(lines)-i, "more line")))
			break
		}
		if line != "" {
			p.Lines("  " + p.paint(diffStyle(line), plain.Text(strings.TrimSuffix(line, "\r"))))
		}
	}
}

func (p *Printer) end(a event.Action, o event.Outcome) {
	if o.Fate == event.Rejected && a.ID == p.approved || o.Fate != event.Ran && o.Interrupted {
		return
	}
	began := o.Fate == event.Ran || a.ID != "" && a.ID == p.started
	if !began {
		p.Lines(p.title(a))
	}
	switch {
	case o.Fate == event.Ran:
		if p.streamed == 0 && o.Output != "" && a.Diff == "" {
			p.Lines(p.paint(dim, "  "+glimpse(o.Output)))
		}
		if o.ExitCode != 0 && !o.Interrupted {
			p.Lines(p.paint(red, fmt.Sprintf("  exit %d", o.ExitCode)))
		}
	case o.Fate == event.Denied:
		o.Note = "refused: " + o.Note
	case !began:
		o.Note = "not run: " + o.Note
	}
	if o.Changed != "" {
		p.undo = p.undoOn(a.Target)
	}
	p.Aftermath(o)
}

func (p *Printer) undoOn(target string) string {
	switch {
	case p.InPlace:
		return "/undo"
	case target == host.LocalName:
		return "belay undo"
	}
	return "belay undo -t " + plain.Line(plain.Quote(target))
}

// Aftermath shows an outcome's note, and the line on what changed.
func (s *Screen) Aftermath(o event.Outcome) {
	if o.Note != "" {
		s.Lines(s.paint(yellow, "  "+plain.Text(o.Note)))
	}
	if o.Changed != "" {
		s.Lines(s.paint(green, "  "+plain.Line(o.Changed)))
	}
}

// glimpse stands for the output of a tool, which is meant for the model.
func glimpse(output string) string {
	output = strings.TrimSpace(output)
	if n := strings.Count(output, "\n"); n > 0 {
		return plain.Count(n+1, "line")
	}
	return plain.Line(plain.Clip(output, 100))
}

func (p *Printer) card(e event.Event) {
	st, sign := green, "✓ "
	if e.Status != event.Done {
		st, sign = red, "✗ "
	}
	facts := []string{plain.Count(p.steps, "step"), e.Usage.String()}
	if p.undo != "" && p.partly {
		facts = append(facts, p.undo+" takes part of it back")
	} else if p.undo != "" {
		facts = append(facts, p.undo+" takes it back")
	}
	var body []string
	if e.Status == event.Failed || e.Status == event.Budget || e.Status == event.Refused && e.Usage.OutputTokens == 0 {
		body = append(body, p.fold("", plain.Text(e.Text)))
	}
	if e.Hint != "" {
		body = append(body, p.fold("", plain.Text(e.Hint)))
	}
	p.box(st, sign+string(e.Status), append(body, p.fold("", p.paint(dim, strings.Join(facts, " · ")))))
}

// Answer writes a task's answer: as it is to a pipe, and made safe to a terminal.
func Answer(w io.Writer, terminal bool, text string) {
	if terminal {
		text = plain.Text(text)
	}
	if text != "" {
		fmt.Fprintln(w, strings.TrimRight(text, "\n"))
	}
}
