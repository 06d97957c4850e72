// Package agent carries out a task: it asks a model, takes the model's calls
// through the gate, and stops when the work is done or a bound is reached.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/plain"
	"belay/internal/tool"
)

// An Agent holds one conversation.
type Agent struct {
	Model    model.Model
	Gate     *gate.Gate
	Tools    []tool.Tool
	Outside  tool.Source // may be nil
	System   string
	History  *History
	Budget   *Budget
	MaxTurns int
	// Record is told of every exchange with the model.
	Record func(modelID string, r model.Request, reply model.Reply, err error, began time.Time)
}

// A run is one task under way.
type run struct {
	*Agent
	task   *gate.Task
	usage  event.Usage
	watch  watch
	barred string // why an action was refused, or could not be approved
}

// Run carries out a task whose first message is prompt, and returns its Result event.
func (a *Agent) Run(ctx context.Context, task *gate.Task, prompt string) event.Event {
	r := &run{Agent: a, task: task}
	answer, err := r.loop(ctx, prompt)
	result := event.Event{Type: event.Result, Status: event.Done, Text: answer, Usage: &r.usage, TaskID: task.ID}
	switch {
	case err == nil && r.barred != "":
		result.Status, result.Hint = event.Refused, r.barred
	case err == nil:
	case ctx.Err() != nil || errors.Is(err, errInterrupted):
		result.Status, result.Text = event.Interrupted, "interrupted"
	case errors.Is(err, errBudget):
		result.Status, result.Text, result.Hint = event.Budget, err.Error(), hint.Of(err)
	case r.barred != "":
		result.Status, result.Text, result.Hint = event.Refused, err.Error(), r.barred
	default:
		result.Status, result.Text, result.Hint = event.Failed, err.Error(), hint.Of(err)
	}
	return result
}

var errInterrupted = errors.New("interrupted")

func (r *run) loop(ctx context.Context, prompt string) (answer string, err error) {
	if err := r.History.Add(model.Message{Role: model.User, Text: prompt}); err != nil {
		return "", err
	}
	for turn := 0; ; turn++ {
		if err := r.mayGoOn(ctx, turn); err != nil {
			return "", err
		}
		reply, err := r.ask(ctx)
		if err != nil {
			return "", err
		}
		message := reply.Message
		if !r.Gate.Rules.Lifted {
			message.Text, _ = guard.Scrub(message.Text)
		}
		if message.Text == "" && len(message.Calls) == 0 {
			err = r.askAgain(cmp.Or(reply.Incomplete, "it was empty"))
		} else if err = r.History.Add(message); err == nil && reply.Incomplete != "" {
			err = r.askAgain(reply.Incomplete)
		} else if err == nil && len(message.Calls) == 0 {
			return message.Text, nil
		}
		for _, call := range message.Calls {
			if err == nil {
				err = r.step(ctx, call)
			}
		}
		if err != nil {
			return "", err
		}
	}
}

func (r *run) askAgain(why string) error {
	if err := r.watch.unusable(why); err != nil {
		return err
	}
	return r.History.Add(model.Message{Role: model.User, Text: "Your reply could not be used, and nothing ran: " + why + ". Try again, in smaller steps."})
}

// OutOfTurns begins the text of a task that has used up its turns.
const OutOfTurns = "stopped after "

// mayGoOn holds the task to its number of turns, and offers more to a user who is there.
func (r *run) mayGoOn(ctx context.Context, turn int) error {
	if turn == 0 || r.MaxTurns <= 0 || turn%r.MaxTurns != 0 {
		return ctx.Err()
	}
	if more, _ := event.Confirm(ctx, r.Gate.Approver, fmt.Sprintf("The task has taken %d turns. Go on?", turn)); more {
		return nil
	}
	return hint.Errorf("--continue goes on from here; --max-turns raises the limit", OutOfTurns+"%s", plain.Count(turn, "turn"))
}
