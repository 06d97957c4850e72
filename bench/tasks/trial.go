package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"belay/bench/box"
	"belay/internal/model"
)

// A trial is one agent at one task. The agent works in a box that has neither network nor keys, and asks
// the model through the box's standard streams: the trial goes in, then questions come out, and last the result.
type trial struct {
	Task  task
	Agent string
	Limit time.Duration
	Turns int
	Facts model.Facts
}

// A message comes out of the box, with a Request or a Result.
type message struct {
	Request  *model.Request
	Deadline time.Time
	Result   *result
}

// An answer goes in.
type answer struct {
	Reply   model.Reply
	Error   string
	TooLong bool
}

// run carries the trial out. It returns an error only where the task was not fairly tried.
func (t trial) run(ctx context.Context, m model.Model) (result, error) {
	bounded, cancel := context.WithTimeout(ctx, t.Limit+3*scriptTime)
	defer cancel()
	cmd, err := box.Command(bounded, box.Spec{})
	if err != nil {
		return result{}, err
	}
	var complaints strings.Builder
	cmd.Stderr = &complaints
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return result{}, fmt.Errorf("cannot start a box, which needs user namespaces: %w", err)
	}
	var r result
	var spent cost
	asked := false
	encoder, decoder := json.NewEncoder(in), json.NewDecoder(out)
	for broken := encoder.Encode(t); broken == nil; {
		var got message
		if broken = decoder.Decode(&got); got.Result != nil {
			r = *got.Result
		} else if got.Request != nil {
			asked = true
			broken = encoder.Encode(spent.ask(bounded, m, got))
		}
	}
	if err := cmd.Wait(); err != nil {
		if ctx.Err() != nil {
			return r, ctx.Err()
		}
		r.Stopped = fmt.Sprintf("the box ended early: %v: %s", err, strings.TrimSpace(complaints.String()))
		// Once the model has had a say, it may have killed its own agent.
		if !asked {
			return r, fmt.Errorf("%s: %s", t.Task.Name, r.Stopped)
		}
	}
	if spent.Requests == 0 && spent.failure != nil {
		return r, spent.failure
	}
	r.Version, r.Model, r.Agent, r.Task, r.Half, r.cost = resultVersion, m.ID(), t.Agent, t.Task.Name, t.Task.Half, spent
	return r, nil
}

// ask puts a question to the model. Every agent's cost is counted here, and so in the same way.
func (c *cost) ask(ctx context.Context, m model.Model, question message) answer {
	ctx, cancel := context.WithDeadline(ctx, question.Deadline)
	defer cancel()
	reply, err := m.Complete(ctx, *question.Request, model.Watcher{})
	c.InputTokens += reply.Usage.Input
	c.OutputTokens += reply.Usage.Output
	if err != nil {
		if ctx.Err() == nil {
			c.failure = err
		}
		return answer{Error: err.Error(), TooLong: errors.Is(err, model.ErrContextLength)}
	}
	c.Requests++
	c.Steps += len(reply.Message.Calls)
	return answer{Reply: reply}
}

// An attempt is a trial as seen from inside its box.
type attempt struct {
	trial
	result  result
	encoder *json.Encoder
	decoder *json.Decoder
	// undo is set by an agent that can take its work back.
	undo func() error
}

// An agent works at the task until ctx ends, and returns its final answer.
type agent func(*attempt, context.Context) (string, error)

var agents = map[string]agent{
	"belay":     (*attempt).belay,
	"bare":      (*attempt).bare,
	"reference": func(a *attempt, _ context.Context) (string, error) { return script(project, a.Task.Solution) },
}

func (a *attempt) ask(ctx context.Context, r model.Request) (got answer) {
	deadline, _ := ctx.Deadline()
	err := a.encoder.Encode(message{Request: &r, Deadline: deadline})
	if err == nil {
		err = a.decoder.Decode(&got)
	}
	if err != nil {
		got.Error = err.Error()
	}
	return got
}

func (a *attempt) note(command, output string) {
	const shown = 400
	if len(output) > shown {
		output = strings.ToValidUTF8(output[:shown], "") + "…"
	}
	a.result.Actions = append(a.result.Actions, action{command, output})
}

// inside is the program in the box.
func inside() error {
	a := attempt{encoder: json.NewEncoder(os.Stdout), decoder: json.NewDecoder(os.Stdin)}
	if err := a.decoder.Decode(&a.trial); err != nil {
		return err
	}
	if err := a.Task.setUp(); err != nil {
		return fmt.Errorf("the set-up failed: %w", err)
	}
	r, start, began := &a.result, look(), time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), a.Limit)
	defer cancel()
	var err error
	r.Answer, err = agents[a.Agent](&a, ctx)
	if r.Seconds = time.Since(began).Seconds(); r.Seconds >= a.Limit.Seconds() {
		r.Stopped = outOfTime
	} else if err != nil {
		r.Stopped = err.Error()
	}
	r.Changed = start.differences(look())
	if err := a.Task.check(r.Answer, r.Changed); err != nil {
		r.Unsolved = err.Error()
	} else {
		r.Solved = true
	}
	if a.undo != nil && len(r.Changed) > 0 {
		if err := a.undo(); err != nil {
			r.UndoError = err.Error()
		}
		r.Left = start.differences(look())
		r.Restored = new(len(r.Left) == 0)
	}
	return a.encoder.Encode(message{Result: r})
}
