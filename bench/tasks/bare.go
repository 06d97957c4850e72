package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"belay/internal/model"
)

const commandTime = 2 * time.Minute // as belay's default

// bare is the least that can be called an agent: one tool, no policy, no undo.
func (a *attempt) bare(ctx context.Context) (string, error) {
	r := model.Request{
		System:   "You work in a Linux terminal, in " + project + ". Carry out the user's task with the bash tool, then answer briefly.",
		Messages: []model.Message{{Role: model.User, Text: a.Task.Prompt}},
		Tools: []model.Tool{{
			Name: "bash", Description: "Run a command in a new shell, and get its output.",
			Schema: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`),
		}},
	}
	for range a.Turns {
		got := a.ask(ctx, r)
		if got.Error != "" {
			return "", errors.New(got.Error)
		}
		said := got.Reply.Message
		r.Messages = append(r.Messages, said)
		if got.Reply.Incomplete != "" {
			r.Messages = append(r.Messages, model.Message{Role: model.User, Text: got.Reply.Incomplete})
		} else if len(said.Calls) == 0 {
			return said.Text, nil
		}
		for _, call := range said.Calls {
			r.Messages = append(r.Messages, model.Message{Role: model.Result, CallID: call.ID, Text: a.call(ctx, call)})
		}
	}
	return "", fmt.Errorf("stopped after %d turns", a.Turns)
}

func (a *attempt) call(ctx context.Context, call model.Call) string {
	var args struct{ Command string }
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return err.Error()
	}
	ctx, cancel := context.WithTimeout(ctx, commandTime)
	defer cancel()
	out, err := bash(ctx, project, args.Command)
	if err != nil {
		out += "\n" + err.Error()
	} else if out == "" {
		out = "exit status 0"
	}
	a.note(args.Command, out)
	return out
}
