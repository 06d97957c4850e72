package console

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/event"
)

// rest, among a script's reads, is a pause in the typing.
const rest = "(rest)"

type script struct {
	reads []string
	last  time.Time
}

func (s *script) Grab() (time.Time, error) { return s.last, nil }
func (s *script) Release()                 {}

func (s *script) Next(context.Context) ([]byte, error) {
	if len(s.reads) == 0 {
		return nil, errors.New("nothing more was typed")
	}
	read := s.reads[0]
	if s.reads = s.reads[1:]; read == rest {
		return nil, context.DeadlineExceeded
	}
	return []byte(read), nil
}

func screen() (*Screen, *strings.Builder) {
	out := &strings.Builder{}
	return &Screen{Out: out, Width: func() int { return 40 }}, out
}

func TestOnlyADeliberateKeyAnswers(t *testing.T) {
	proposal := event.Proposal{Action: event.Action{Command: "rm 文件 b"}, Editable: true, Rule: "rm *"}
	for name, c := range map[string]struct {
		typing bool
		reads  []string
		want   event.Verdict
	}{
		"yes":               {false, []string{"y"}, event.Verdict{Choice: event.Run}},
		"spelt out":         {false, []string{"yes\r"}, event.Verdict{Choice: event.Run}},
		"no, with Enter":    {false, []string{"n\r"}, event.Verdict{Choice: event.Reject}},
		"Enter is no yes":   {false, []string{"\r", "n", "\r"}, event.Verdict{Choice: event.Reject}},
		"still typing":      {true, []string{"y", "a", rest, "n", "why\r"}, event.Verdict{Choice: event.Reject, Text: "why"}},
		"typing a command":  {false, []string{"l", "s", " ", "-", "a", rest, "n", "\r"}, event.Verdict{Choice: event.Reject}},
		"a paste":           {false, []string{"yes\ry\r", rest, "n", "\r"}, event.Verdict{Choice: event.Reject}},
		"an edit":           {false, []string{"e", "\x17", "\x1b[D\x7f", "\xe5", "\xad\x97\x01#\r"}, event.Verdict{Choice: event.Edit, Text: "#rm 文字 "}},
		"pasted into edits": {false, []string{"e", "\x15\x1b[200~a\rb\x1b[201~\r"}, event.Verdict{Choice: event.Edit, Text: "a\nb"}},
	} {
		keys := &script{reads: c.reads}
		if c.typing {
			keys.last = time.Now().Add(time.Hour)
		}
		s, _ := screen()
		if got, err := (&Prompter{s, keys}).Approve(t.Context(), proposal); err != nil || got != c.want {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestTheSecondConfirmationIsAWord(t *testing.T) {
	for typed, want := range map[string]event.Choice{"y\r": event.Reject, "\r": event.Reject, "yes\r": event.Run} {
		s, _ := screen()
		if got, _ := (&Prompter{s, &script{reads: []string{typed}}}).Approve(t.Context(), event.Proposal{Again: true}); got.Choice != want {
			t.Errorf("%q: %s", typed, got.Choice)
		}
	}
}

func TestASecretIsNotShown(t *testing.T) {
	s, out := screen()
	got, err := (&Prompter{s, &script{reads: []string{"swordfish", "\r"}}}).Ask(t.Context(), event.Question{Text: "Password:", Secret: true})
	if got != "swordfish" || err != nil || strings.Contains(out.String(), "fish") {
		t.Errorf("%q, %v; shown: %q", got, err, out)
	}
}

func TestNoTextSteersTheTerminal(t *testing.T) {
	const evil = "a\x1b[2J\x1b]52;c;eA==\a\r\u202e\u009bb"
	s, out := screen()
	a := event.Action{ID: "1", Command: evil, Target: evil, Dir: evil, Reason: evil, Diff: evil, Undo: event.Partly, Uncovered: evil}
	s.panel(event.Proposal{Action: a, Rule: evil})
	p := &Printer{Screen: s}
	for _, kind := range []event.Type{event.Text, event.Start, event.Output, event.End, event.Notice, event.Progress, event.Result} {
		p.Event(event.Event{
			Type: kind, Text: evil, Hint: evil, Status: event.Failed, Action: &a, Usage: &event.Usage{},
			Outcome: &event.Outcome{Fate: event.Ran, Output: evil, Note: evil, Changed: evil},
		})
	}
	if strings.ContainsAny(out.String(), "\x1b\a\r\u202e\u009b") {
		t.Errorf("%q", out)
	}
}

func TestProseIsTheSameHoweverItIsCut(t *testing.T) {
	const text = "# Sizes\nThe **biggest** is `a*b`, 2 ** 3 and *.log.\n```sh\nls **/x # `y`\n```\nDone"
	var whole, cut prose
	want := whole.add(text, true) + whole.end(true)
	got := ""
	for _, r := range text {
		got += cut.add(string(r), true)
	}
	if got += cut.end(true); got != want {
		t.Errorf("%q, want %q", got, want)
	}
	if bare := ansi.Strip(got); bare != "# Sizes\nThe biggest is a*b, 2 ** 3 and *.log.\n```sh\nls **/x # `y`\n```\nDone" {
		t.Errorf("%q", bare)
	}
}

func TestAYesTypedInFullDoesNotReachTheNextQuestion(t *testing.T) {
	for _, reads := range [][]string{{"y", "e", "s", "\r"}, {"y", "es\r"}, {"yes\n"}, {"y", "\r"}, {"y", rest}} {
		s, _ := screen()
		p := &Prompter{s, &script{reads: append(reads, "swordfish\r")}}
		yes, err := event.Confirm(t.Context(), p, "Trust this host?")
		password, _ := p.Ask(t.Context(), event.Question{Text: "Password:", Secret: true})
		if !yes || err != nil || password != "swordfish" {
			t.Errorf("%q: %v, %v, then %q", reads, yes, err, password)
		}
	}
}

func TestANarrowPanelKeepsWordsWhole(t *testing.T) {
	s, out := screen()
	s.Terminal = true
	const reason = "touch changes something that lies entirely outside the workspace"
	s.panel(event.Proposal{Action: event.Action{Command: "touch x", Reason: reason}, Editable: true, Rule: "touch *"})
	for _, part := range append(strings.Fields(reason), "[a] allow touch *", "[A] always") {
		if !strings.Contains(out.String(), part) {
			t.Errorf("%q is broken in\n%s", part, out)
		}
	}
}

func TestACommandThatStartedIsNeverCalledNotRun(t *testing.T) {
	s, out := screen()
	p, a := &Printer{Screen: s}, &event.Action{ID: "1", Command: "migrate"}
	p.Event(event.Event{Type: event.Start, Action: a})
	p.Event(event.Event{Type: event.End, Action: a, Outcome: &event.Outcome{Fate: event.Broken, Note: "its outcome is unknown"}})
	if got := out.String(); strings.Contains(got, "not run") || strings.Count(got, "migrate") != 1 || !strings.Contains(got, "unknown") {
		t.Error(got)
	}
}

func TestTheModelsWordsComeBeforeThePanel(t *testing.T) {
	s, out := screen()
	p := &Printer{Screen: s, AnswerElsewhere: true}
	p.Event(event.Event{Type: event.Text, Text: "I will delete it."})
	_, err := p.Before(&Prompter{s, &script{reads: []string{"y"}}}).Approve(t.Context(), event.Proposal{})
	if err != nil || !strings.HasPrefix(out.String(), "I will delete it.\n╭") {
		t.Errorf("%q, %v", out, err)
	}
}

func TestARunawayCommandDoesNotFloodTheLog(t *testing.T) {
	s, out := screen()
	p := &Printer{Screen: s}
	for range 100 {
		p.Event(event.Event{Type: event.Output, Text: strings.Repeat("y\n", 32<<10)})
	}
	p.Event(event.Event{Type: event.Start, Action: &event.Action{Command: "echo"}})
	p.Event(event.Event{Type: event.Output, Text: "next"})
	if got := out.String(); len(got) > 2*maxStreamed || strings.Count(got, "not shown") != 1 || !strings.HasSuffix(got, "next") {
		t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-80:])
	}
}

func TestTheCardSaysWhichUndoTakesHowMuchBack(t *testing.T) {
	edit, call := event.Action{Target: "local", Undo: event.Undoable}, event.Action{Target: "local", Undo: event.NotUndoable}
	for want, actions := range map[string][]event.Action{
		"belay undo takes it back":         {edit},
		"belay undo takes part of it back": {call, edit},
		"belay undo -t web1 takes it back": {{Target: "web1", Undo: event.Undoable}},
	} {
		s, out := screen()
		p := &Printer{Screen: s}
		for _, a := range actions {
			p.Event(event.Event{Type: event.Start, Action: &a})
			p.Event(event.Event{Type: event.End, Action: &a, Outcome: &event.Outcome{Fate: event.Ran, Changed: "1 file"}})
		}
		p.Event(event.Event{Type: event.Result, Status: event.Done, Usage: &event.Usage{}})
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in %q", want, out)
		}
	}
}
