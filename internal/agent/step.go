package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/plain"
	"belay/internal/tool"
)

// step carries out one call and adds its result to the history. An error ends the task.
func (r *run) step(ctx context.Context, call model.Call) error {
	if err := cmp.Or(ctx.Err(), r.Budget.crossed()); err != nil {
		return err
	}
	warning, blocked, err := r.watch.before(call)
	if err != nil {
		return err
	}
	outcome := event.Outcome{Fate: event.Broken, Note: blocked}
	if blocked == "" {
		outcome = r.Call(ctx, r.task, call.Name, call.Args)
	}
	if outcome.Fate == event.Denied && !r.task.ReadOnly || outcome.Fate == event.Unapproved {
		r.barred = outcome.Note
	}
	text := strings.TrimSpace(Describe(outcome) + "\n" + warning)
	if err := r.History.Add(model.Message{Role: model.Result, CallID: call.ID, Text: text, IsError: !outcome.OK()}); err != nil {
		return err
	}
	if outcome.Interrupted {
		return errInterrupted
	}
	if outcome.Unknown {
		// Left to itself, a model would try it again.
		return hint.Errorf("check what it did, then ask belay to go on", "stopped, since a command's outcome is unknown")
	}
	return r.watch.after(call, outcome)
}

// Call takes one tool call through the gate. It needs no model.
func (a *Agent) Call(ctx context.Context, task *gate.Task, name string, args json.RawMessage) event.Outcome {
	t, err := a.find(ctx, name)
	var action gate.Action
	if err == nil {
		action, err = t.Plan(ctx, a.Gate.Host, args)
	}
	if err != nil {
		outcome := event.Outcome{Fate: event.Broken, ExitCode: 1, Note: a.Gate.Masker.Mask(hint.Text(err))}
		shown := event.Action{Tool: name, Command: plain.Clip(name+" "+string(args), 200), Target: a.Gate.Host.Name()}
		a.Gate.Sink(event.Event{Type: event.End, Action: &shown, Outcome: &outcome})
		return outcome
	}
	action.Tool = name
	return task.Do(ctx, action)
}

func (a *Agent) find(ctx context.Context, name string) (tool.Tool, error) {
	var names []string
	for _, t := range a.Tools {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	if a.Outside != nil {
		if t, ok := a.Outside.Find(ctx, name); ok {
			return t, nil
		}
	}
	return tool.Tool{}, fmt.Errorf("there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
}

// Describe words an outcome for a model.
func Describe(o event.Outcome) string {
	var b strings.Builder
	line := func(label, text string) {
		if text != "" {
			b.WriteString(label + strings.TrimRight(text, "\n") + "\n")
		}
	}
	line("", o.Output)
	line("stderr:\n", o.Stderr)
	switch o.Fate {
	case event.Ran:
		line("exit_code: ", strconv.Itoa(o.ExitCode))
		if o.Changed != "" {
			line("changed: ", o.Changed+" "+actionTag(o.LedgerID))
		}
		line("note: ", o.Note)
	case event.Denied:
		line("Refused, and not run: ", o.Note+". Do not look for another way to do it; tell the user.")
	case event.Rejected:
		line("Not run: ", o.Note)
	case event.Unapproved:
		line("Not run, as nobody is there to approve it: ", o.Note+". Tell the user what needs approving.")
	default:
		line("Error: ", o.Note)
	}
	return b.String()
}
