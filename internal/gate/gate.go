package gate

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/policy"
	"belay/internal/undo"
)

// A Gate guards one host on behalf of one front end.
type Gate struct {
	Host     host.Host
	Store    func() (*undo.Store, error) // nil: undo is off
	Approver event.Approver
	Sink     event.Sink
	Masker   *guard.Masker
	Rules    policy.Rules // an empty Mode is undoable in a local workspace, and tiered elsewhere
	Allowed  *Allowed

	Home      string // belay's own
	Workspace string // "": found when a task starts
	Mounted   bool   // the host is a throwaway container, whose workspace is this machine's
	Timeout   time.Duration
	MaxOutput int

	assigned sync.Map // shell variables that a model has set, which the policy must not take for the user's
}

// A Task is a run of actions that one undo takes back.
type Task struct {
	ID, Text  string
	Workspace string        // fixed for the whole task; "" if there is none
	ReadOnly  bool          // plan mode
	Timeout   time.Duration // of each action; 0: none
	Reach     undo.Reach    // finds the files to snapshot
	// With Stdout set, a command's streams are connected directly and no Output events are sent.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	gate     *Gate
	actions  int
	rejected []rejection
}

// Begin starts a task where the shell now is.
func (g *Gate) Begin(ctx context.Context, text string) (*Task, error) {
	workspace, err := g.FindWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	if g.local() && workspace != "" {
		g.noteSecrets(workspace + "/.env")
	}
	return &Task{ID: undo.NewID(), Text: text, Workspace: workspace, Timeout: g.Timeout, gate: g}, nil
}

// noteSecrets shows the masker a file that is read unasked, so that it knows the values even when a command prints them alone.
func (g *Gate) noteSecrets(path string) {
	const maxBytes = 64 << 10
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxBytes {
		text, _ := os.ReadFile(path)
		g.Masker.Mask(string(text))
	}
}

// Mode is the policy mode in force for the task.
func (t *Task) Mode() policy.Mode {
	switch {
	case t.gate.Rules.Mode != "":
		return t.gate.Rules.Mode
	case t.Workspace != "" && t.gate.local():
		return policy.Undoable
	}
	return policy.Tiered
}

func (g *Gate) local() bool { return g.Host.Name() == host.LocalName }

// Do takes an action through the gate. Every way it can end is an Outcome, also sent as an End event.
func (t *Task) Do(ctx context.Context, a Action) event.Outcome {
	p, outcome := t.pass(ctx, a, true)
	if p.blame == "" || ctx.Err() != nil {
		return outcome
	}
	a.Command, a.unconfined = p.action.Command, p.blame
	if _, again := t.pass(ctx, a, false); again.Fate == event.Ran {
		return again
	}
	outcome.Note = join(outcome.Note, "running it unconfined was not approved")
	return outcome
}

func (t *Task) pass(ctx context.Context, a Action, mayConfine bool) (*plan, event.Outcome) {
	t.actions++
	p, outcome := t.admit(ctx, a, mayConfine)
	if outcome.Fate == "" {
		outcome = t.carryOut(ctx, p)
	}
	if p.edited {
		outcome.Note = join("the user edited the command to: "+p.action.Command, outcome.Note)
	}
	mask := t.gate.Masker.Mask
	outcome.Output, outcome.Stderr, outcome.Note = mask(outcome.Output), mask(outcome.Stderr), mask(outcome.Note)
	t.gate.Sink(event.Event{Type: event.End, Action: &p.shown, Outcome: &outcome})
	return p, outcome
}

func notRun(fate event.Fate, why string) event.Outcome {
	return event.Outcome{Fate: fate, ExitCode: 126, Note: why}
}

// broken is the outcome of an action that err kept from running. Dismissing a question ends the task, as Ctrl+C does.
func broken(err error) event.Outcome {
	if errors.Is(err, context.Canceled) {
		return event.Outcome{Fate: event.Broken, ExitCode: ExitInterrupted, Interrupted: true, Note: "the user interrupted it"}
	}
	return notRun(event.Broken, hint.Text(err))
}

func join(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "; " + b
}
