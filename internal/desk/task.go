package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/knowledge"
	"belay/internal/plain"
	"belay/internal/tool"
)

// MaxTaskBytes is the size of the longest task, and of each attachment that a caller may add.
const MaxTaskBytes = 1 << 20

// Task carries out a task. Its last event, the Result, is also returned. The error is
// why the task could not start; the Result tells of that too.
func (d *Desk) Task(ctx context.Context, text string, attachments ...agent.Attachment) (event.Event, error) {
	result, err := d.run(ctx, text, attachments)
	if err != nil {
		result = Unstarted(ctx, err)
	}
	result.Text, result.Conversation = d.App.Masker.Mask(result.Text), d.conversation.ID
	d.send(result)
	return result, err
}

// Unstarted is the Result of a task that err kept from starting.
func Unstarted(ctx context.Context, err error) event.Event {
	if ctx.Err() != nil || errors.Is(err, context.Canceled) {
		return event.Event{Type: event.Result, Status: event.Interrupted, Text: "interrupted", Usage: &event.Usage{}}
	}
	return event.Event{Type: event.Result, Status: event.Failed, Text: err.Error(), Hint: hint.Of(err), Usage: &event.Usage{}}
}

func (d *Desk) run(ctx context.Context, text string, attachments []agent.Attachment) (event.Event, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return event.Event{}, hint.Usagef("say in a sentence what you want done", "the task is empty")
	case len(text) > MaxTaskBytes:
		return event.Event{}, hint.Usagef("put the text in a file, and name that with @path", "the task is over %s", plain.Bytes(MaxTaskBytes))
	case !d.gate.Rules.Lifted:
		if err := guard.CheckRequest(text, d.App.Config.Policy.Scope); err != nil {
			return event.Event{Type: event.Result, Status: event.Refused, Text: err.Error(), Hint: hint.Of(err), Usage: &event.Usage{}}, nil
		}
	}
	if err := d.ready(ctx); err != nil {
		return event.Event{}, err
	}
	var result event.Event
	err := d.inTask(ctx, text, func(task *gate.Task) (err error) {
		result, err = d.carryOut(ctx, task, attachments)
		return err
	})
	return result, err
}

func (d *Desk) carryOut(ctx context.Context, task *gate.Task, attachments []agent.Attachment) (event.Event, error) {
	text := task.Text
	situation, err := d.situation(ctx)
	if err != nil {
		return event.Event{}, err
	}
	d.send(event.Event{
		Type: event.Task, Text: text, TaskID: task.ID, Conversation: d.conversation.ID, Model: d.agent.Model.ID(), Target: d.Host().Name(),
	})
	situation.Attachments = slices.Concat(attachments, d.attach(ctx, task, text))
	if err := d.describe(task, situation.Dir); err != nil {
		return event.Event{}, err
	}
	run := d.briefed(ctx, task, situation.Dir)
	defer warm(ctx, task)()
	return run.Run(ctx, task, d.App.Masker.Mask(situation.Prompt(text))), nil
}

// briefed is the agent with the project's instructions and skills.
func (d *Desk) briefed(ctx context.Context, task *gate.Task, dir string) agent.Agent {
	k := knowledge.Load(ctx, d.Host().FS(), task.Workspace, dir, d.App.Config.Home)
	if len(d.agent.History.Messages) == 0 {
		for _, notice := range k.Notices {
			d.UI.Sink.Notice(notice)
		}
	}
	briefed := d.agent
	briefed.System = agent.SystemPrompt(d.App.Masker.Mask(k.Instructions))
	briefed.Tools = slices.Concat(d.agent.Tools, tool.Skills(k.Skills))
	return briefed
}

// warmDelay keeps the scan from competing with the first request.
const warmDelay = 100 * time.Millisecond

// warm scans the workspace while the model thinks, until the function that it returns is called.
func warm(ctx context.Context, task *gate.Task) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	timer := time.AfterFunc(warmDelay, func() {
		defer close(done)
		task.Warm(ctx)
	})
	return func() {
		cancel()
		if !timer.Stop() {
			<-done
		}
	}
}

// situation is what the model is told along with a task, before masking.
func (d *Desk) situation(ctx context.Context) (agent.Situation, error) {
	state, err := d.Host().State(ctx)
	if err != nil {
		return agent.Situation{}, err
	}
	info, err := d.Host().Info(ctx)
	if err != nil {
		return agent.Situation{}, err
	}
	d.App.Masker.Learn(state.Env)
	s := agent.Situation{
		Target: d.Host().Name(), System: cmp.Or(d.system, info.String()), Shell: state.Shell, Dir: state.Dir, User: state.User, Plan: d.plan,
	}
	if d.options.Recent != nil && d.App.Config.Shell.ShareContext {
		s.Recent = d.options.Recent()
	}
	if d.agent.History.Changed() {
		records, err := d.App.Ledger(d.UI).Log()
		if err != nil {
			return s, err
		}
		s.Notes = d.agent.History.UndoNotes(records)
	}
	return s, nil
}
