// Package fleet runs one command or task on many targets. Each has a desk of its own, and
// all share one approval for identical actions, one budget and one entry for undo.
package fleet

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/undo"
)

// A Fleet is a set of targets, and how to go through them.
type Fleet struct {
	App      *desk.App
	UI       desk.UI // its Sink gets notices and progress
	Targets  []remote.Target
	Parallel int
	// Canary has the first target go alone, and no further one start after a failure.
	Canary bool
}

// A Host is what came of the work on one target.
type Host struct {
	Target   string       `json:"target"`
	Status   event.Status `json:"status"`
	ExitCode int          `json:"exit_code"`
	Text     string       `json:"text"` // the output, or the answer
	Stderr   string       `json:"stderr,omitempty"`
	Note     string       `json:"note,omitempty"`
	Changed  string       `json:"changed,omitempty"`
}

// The statuses that a host has beyond a task's.
const (
	Unreachable event.Status = "unreachable"
	Skipped     event.Status = "skipped"
)

// A Report is the work on all targets, in their order.
type Report struct {
	Task  string
	Hosts []Host
	Usage event.Usage
}

// Exec runs a command on every target. Each gets all of stdin, which may be nil.
func (f Fleet) Exec(ctx context.Context, command string, stdin io.Reader) Report {
	in := &input{source: stdin}
	return f.run(ctx, func(d *desk.Desk) Host {
		o, err := d.Exec(ctx, command, desk.Streams{Stdin: in.reader(), Stdout: io.Discard, Stderr: io.Discard})
		h := Host{Status: event.Failed, ExitCode: o.ExitCode, Text: o.Output, Stderr: o.Stderr, Note: o.Note}
		switch {
		case err != nil:
			h.ExitCode, h.Note = 1, hint.Text(err)
		case o.OK():
			h.Status = event.Done
		case o.Interrupted:
			h.Status = event.Interrupted
		case o.Fate != event.Ran && o.Fate != event.Broken:
			h.Status = event.Refused
		}
		return h
	})
}

// Task carries out a task on every target, each in a conversation of its own.
func (f Fleet) Task(ctx context.Context, text string, attachments []agent.Attachment) Report {
	return f.run(ctx, func(d *desk.Desk) Host {
		result, _ := d.Task(ctx, text, attachments...) // the result tells of any failure
		return Host{Status: result.Status, ExitCode: result.Status.ExitCode(), Text: result.Text, Note: result.Hint}
	})
}

// A run is one pass over the fleet.
type run struct {
	Fleet
	id        string
	budget    *agent.Budget
	approvals *approvals
	warned    sync.Map
}

func (f Fleet) run(ctx context.Context, work func(*desk.Desk) Host) Report {
	r := &run{Fleet: f, id: undo.NewID(), budget: f.App.NewBudget(), approvals: newApprovals(f.UI.Approver, f.Targets)}
	hosts := make([]Host, len(f.Targets))
	var failed atomic.Bool
	var done atomic.Int64
	var group errgroup.Group
	group.SetLimit(f.Parallel)
	for i, target := range f.Targets {
		group.Go(func() error {
			hosts[i] = Host{Status: Skipped}
			if ctx.Err() == nil && !r.approvals.dismissed.Load() && (!f.Canary || !failed.Load()) {
				hosts[i] = r.visit(ctx, target, work)
			}
			if hosts[i].Target = target.Name; hosts[i].Status != event.Done {
				failed.Store(true)
			}
			r.send(event.Event{Type: event.Progress, Text: "working on " + plain.Count(len(hosts), "host"), Done: done.Add(1), Total: int64(len(hosts))})
			return nil
		})
		if i == 0 && f.Canary {
			_ = group.Wait()
		}
	}
	_ = group.Wait()
	f.UI.Sink.Progress("", 0, 0)
	return Report{Task: r.id, Hosts: hosts, Usage: r.budget.Spent()}
}

// send holds events back while a question is on the screen.
func (r *run) send(e event.Event) {
	r.approvals.asking.Lock()
	defer r.approvals.asking.Unlock()
	r.UI.Sink(e)
}

// warn says what undo will not cover of an action that showed no panel, once for all hosts.
func (r *run) warn(a event.Action) {
	if !a.BeyondUndo() {
		return
	}
	if _, before := r.warned.LoadOrStore(a.Uncovered, true); !before {
		r.send(event.Event{Type: event.Notice, Text: "undo will not cover: " + a.Uncovered})
	}
}

func (r *run) visit(ctx context.Context, target remote.Target, work func(*desk.Desk) Host) Host {
	var changed []string
	approved := ""
	asker := &member{approvals: r.approvals, name: target.Name, asked: map[question]int{}}
	ui := desk.UI{Approver: asker, Sink: func(e event.Event) {
		switch {
		case e.Type == event.Notice:
			e.Text = target.Name + ": " + e.Text
			r.send(e)
		case e.Type == event.Approval:
			approved = e.Action.ID
		case e.Type == event.Start && e.Action.ID != approved:
			r.warn(*e.Action)
		case e.Type == event.End && e.Outcome.Changed != "":
			changed = append(changed, e.Outcome.Changed)
		}
	}}
	place, err := r.App.Dial(ctx, target, ui, desk.DialOptions{})
	if errors.Is(err, context.Canceled) {
		return Host{Status: event.Interrupted, ExitCode: event.Interrupted.ExitCode()}
	} else if err != nil {
		return Host{Status: Unreachable, ExitCode: 1, Note: hint.Text(err)}
	}
	defer place.Host.Close()
	if state, err := place.Host.State(ctx); err == nil {
		asker.startDir = state.Dir
	}
	d, err := r.App.Open(desk.Options{UI: ui, Place: place, Budget: r.budget, TaskID: r.id})
	if err != nil {
		return Host{Status: event.Failed, ExitCode: 1, Note: hint.Text(err)}
	}
	h := work(d)
	if err := d.Close(); err != nil {
		ui.Sink.Notice(hint.Text(err))
	}
	h.Changed = plain.Clip(strings.Join(changed, "; "), 500)
	return h
}
