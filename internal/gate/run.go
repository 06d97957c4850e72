package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/sandbox"
	"belay/internal/undo"
	"belay/internal/undo/files"
)

// Exit codes of commands that did not end by themselves, as timeout(1) and shells give them.
const (
	ExitTimedOut    = 124
	ExitInterrupted = 130
)

func snapshotFailed(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return hint.Errorf(join(hint.Of(err), "--no-undo runs it without one"), "the snapshot failed, so nothing ran: %w", err)
}

// carryOut snapshots, runs and records an action that has been admitted.
func (t *Task) carryOut(ctx context.Context, p *plan) event.Outcome {
	g := t.gate
	if err := ctx.Err(); err != nil {
		return broken(err)
	}
	var pending *undo.Pending
	if g.Store != nil && p.changes() {
		store, err := g.Store()
		if err == nil {
			pending, err = store.Begin(ctx, p.place, p.scope, undo.Intent{
				Task: t.ID, TaskText: g.Masker.Mask(t.Text), Command: g.Masker.Mask(p.shown.Command),
				Class: p.shown.Class, Undoable: p.shown.Undo, Uncovered: p.shown.Uncovered,
			}, g.Sink.Progress)
		}
		if err != nil {
			return broken(snapshotFailed(err))
		}
	}

	g.Sink(event.Event{Type: event.Start, Action: &p.shown})
	began := time.Now()
	var outcome event.Outcome
	if p.action.Do != nil {
		outcome = t.call(ctx, p)
	} else {
		outcome = t.command(ctx, p)
	}
	outcome.DurationMS, outcome.Changes = time.Since(began).Milliseconds(), p.changes()

	if pending != nil {
		// What an interrupted action did is recorded like anything else.
		record, err := pending.End(context.WithoutCancel(ctx), undo.Ending{
			Interrupted: outcome.Interrupted || outcome.TimedOut || outcome.Fate == event.Broken,
		})
		if err != nil {
			g.Sink(event.Event{Type: event.Notice, Text: "what changed could not be recorded: " + err.Error(), Hint: "belay undo will compare with the snapshot"})
		}
		outcome.LedgerID, outcome.Changed = record.ID, record.Summary()
	}
	return outcome
}

// call runs a tool's own function.
func (t *Task) call(ctx context.Context, p *plan) event.Outcome {
	limited := ctx
	if t.Timeout > 0 && len(p.action.Writes) == 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, t.Timeout)
		defer cancel()
	}
	text, err := p.action.Do(limited)
	// Masking comes first, since a cut could split a secret.
	kept := host.NewCapture(t.gate.MaxOutput)
	_, _ = io.WriteString(kept, t.gate.Masker.Mask(text))
	outcome := event.Outcome{Fate: event.Ran, Output: kept.String(), Truncated: kept.Truncated(), Interrupted: ctx.Err() != nil}
	if err != nil {
		outcome.ExitCode, outcome.Note, outcome.TimedOut = 1, hint.Text(err), errors.Is(err, context.DeadlineExceeded)
	}
	return outcome
}

func (t *Task) command(ctx context.Context, p *plan) event.Outcome {
	g := t.gate
	c := host.Command{
		Text: p.action.Command, Timeout: t.Timeout, MaxOutput: g.MaxOutput, OnTimeout: g.onTimeout,
		Stdin: t.Stdin, Stdout: t.Stdout, Stderr: t.Stderr,
	}
	if c.Stdout == nil {
		c.Stdout, c.Stderr = &stream{sink: g.Sink, name: "stdout"}, &stream{sink: g.Sink, name: "stderr"}
	}
	var cell *sandbox.Cell
	if p.decision.Confine {
		var err error
		cell, err = sandbox.Prepare(sandbox.Spec{Workspace: t.Workspace, Dir: p.state.Dir, Home: p.state.Home, BelayHome: g.Home, Env: p.state.Env, Keys: g.Masker.Given()})
		if err != nil {
			p.blame = err.Error()
			return broken(fmt.Errorf("it could not be confined: %w", err))
		}
		c.Wrap = cell.Argv()
	}
	for _, name := range p.verdict.Assigns {
		g.assigned.Store(name, true)
	}
	r, err := g.Host.Run(ctx, c)
	outcome := ran(r, t.Timeout)
	if err != nil {
		outcome.Fate, outcome.ExitCode, outcome.Note = event.Broken, 1, hint.Text(err)
		outcome.Unknown = errors.Is(err, host.ErrOutcomeUnknown)
	}
	if cell != nil {
		outcome.Note = join(outcome.Note, release(cell))
		if outcome.Fate == event.Ran && r.ExitCode != 0 && !r.Interrupted && !r.TimedOut {
			if p.blame = sandbox.Blamed(r); p.blame != "" {
				outcome.Note = join(outcome.Note, "it ran confined, and "+p.blame)
			}
		}
	}
	return outcome
}

func ran(r host.Result, timeout time.Duration) event.Outcome {
	o := event.Outcome{
		Fate: event.Ran, Output: r.Stdout, Stderr: r.Stderr, ExitCode: r.ExitCode,
		Truncated: r.Truncated, TimedOut: r.TimedOut, Interrupted: r.Interrupted, Note: r.Note,
	}
	switch {
	case r.TimedOut:
		o.ExitCode, o.Note = ExitTimedOut, join("it timed out after "+timeout.String()+" and was stopped", r.Note)
	case r.Interrupted:
		o.ExitCode = ExitInterrupted
	case r.Backgrounded:
		o.Note = join("it still runs in the background, and undo does not follow it further", r.Note)
	}
	return o
}

func release(cell *sandbox.Cell) (note string) {
	takenBack, err := cell.Finish()
	if len(takenBack) > 0 {
		note = "taken back, because it would run later unconfined: " + strings.Join(takenBack, ", ")
	}
	if err != nil {
		note = join(note, hint.Text(err))
	}
	return note
}

// A stream turns output into events, none of which ends inside a character.
type stream struct {
	sink    event.Sink
	name    string
	pending []byte
}

func (s *stream) Write(p []byte) (int, error) {
	data := append(s.pending, p...)
	whole := len(data)
	for i := max(whole-utf8.UTFMax+1, 0); i < len(data); i++ {
		if !utf8.FullRune(data[i:]) {
			whole = i
			break
		}
	}
	if whole > 0 {
		s.sink(event.Event{Type: event.Output, Stream: s.name, Text: string(data[:whole])})
	}
	s.pending = append(data[:0], data[whole:]...)
	return len(p), nil
}

// Warm takes the workspace's first snapshot, for use while the model is thinking.
func (t *Task) Warm(ctx context.Context) {
	g := t.gate
	if g.Store == nil || t.Workspace == "" || t.ReadOnly || !g.local() {
		return
	}
	if store, err := g.Store(); err == nil {
		store.Warm(ctx, undo.Place{Target: host.LocalName, Workspace: t.Workspace, Dir: t.Workspace, Files: files.Local()})
	}
}
