// Package headless runs one task or one command with no wrapped shell. Stdout holds only
// the answer, or JSON; all else goes to stderr.
package headless

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"time"

	"belay/internal/agent"
	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

// NotRun is exec's exit status for a command that the gate did not let run.
const NotRun = 126

// A Front is the process's standard streams.
type Front struct {
	JSON bool

	screen   *console.Screen
	approver event.Approver
}

// New returns the front end. It asks questions only where there is a terminal and no JSON.
func New(asJSON bool) *Front {
	f := &Front{JSON: asJSON, screen: console.NewScreen(os.Stderr), approver: event.Nobody{}}
	if !asJSON {
		f.approver = console.Attend(os.Stdin, f.screen)
	}
	return f
}

// Attended reports whether a person is there.
func (f *Front) Attended() bool { return f.approver != event.Nobody{} }

// TaskUI shows a task's progress.
func (f *Front) TaskUI() desk.UI {
	if f.JSON {
		return desk.UI{Approver: f.approver, Sink: writeJSON}
	}
	printer := &console.Printer{Screen: f.screen, AnswerElsewhere: true}
	return desk.UI{Approver: printer.Before(f.approver), Sink: func(e event.Event) {
		// The answer comes before the card that sums the task up.
		if e.Type == event.Result && (e.Status == event.Done || e.Status == event.Refused) {
			f.screen.Status("")
			console.Answer(os.Stdout, console.IsTerminal(os.Stdout), e.Text)
		}
		printer.Event(e)
	}}
}

// writeJSON leaves out live output: the outcome holds it, capped and masked.
func writeJSON(e event.Event) {
	if e.Type != event.Output && (e.Type != event.Progress || e.Text != "") {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(e)
	}
}

// NoticeUI leaves stdout to the caller, and shows only notices and progress.
func (f *Front) NoticeUI() desk.UI {
	return desk.UI{Approver: f.approver, Sink: (&console.Printer{Screen: f.screen}).Event}
}

// QuietUI adds to a command's own output only what the gate has to say.
func (f *Front) QuietUI() desk.UI {
	if f.JSON {
		return f.TaskUI()
	}
	printer, asked := &console.Printer{Screen: f.screen}, ""
	return desk.UI{Approver: f.approver, Sink: func(e event.Event) {
		switch e.Type {
		case event.Approval:
			asked = e.Action.ID
		case event.Start:
			if f.screen.Status(""); e.Action.ID != asked {
				f.screen.Warn(*e.Action)
			}
		case event.End:
			if e.Outcome.Fate == event.Ran {
				f.screen.Aftermath(*e.Outcome)
			}
		case event.Notice, event.Progress:
			printer.Event(e)
		}
	}}
}

const stdinPatience = 3 * time.Second

// Piped reads what was piped in, keeping its head and tail where it is long.
func (f *Front) Piped(ctx context.Context, limit int) ([]agent.Attachment, error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return nil, nil //nolint:nilerr // a closed stdin holds nothing
	}
	kept, done := host.NewCapture(limit), make(chan error, 1)
	go func() {
		_, err := io.Copy(kept, os.Stdin)
		done <- err
	}()
	for slow := time.After(stdinPatience); ; {
		select {
		case <-slow:
			f.screen.Lines("belay: waiting for the end of standard input (</dev/null skips it)")
		case <-ctx.Done():
			return nil, ctx.Err()
		case err := <-done:
			if text := kept.String(); text != "" {
				return []agent.Attachment{{Name: "stdin", Text: text}}, err
			}
			return nil, err
		}
	}
}

// Exec runs a command with the process's own streams, and returns its exit status.
func (f *Front) Exec(ctx context.Context, d *desk.Desk, words []string) (int, error) {
	streams := desk.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Unlimited: f.Attended()}
	if f.JSON {
		streams.Stdout, streams.Stderr = io.Discard, io.Discard
	}
	o, err := d.Exec(ctx, CommandText(words), streams)
	switch {
	case err != nil:
		return NotRun, err
	case o.Fate == event.Ran:
		return o.ExitCode, nil
	case o.Fate == event.Denied:
		o.Note = "refused: " + o.Note
	case o.ExitCode == NotRun:
		o.Note = "not run: " + o.Note
	}
	return o.ExitCode, hint.Errorf("", "%s", o.Note)
}

// CommandText takes one word for shell text, and several for an argv.
func CommandText(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	return plain.Quote(words...)
}
