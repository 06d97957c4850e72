package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"

	"belay/internal/config"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/model/modeltest"
)

// belay opens a desk as "belay -p" does, with the default policy and a user who says yes. With --yes there
// would be no prompts to count, and nothing would be confined. What it opens ends with the box.
func (a *attempt) belay(ctx context.Context) (string, error) {
	if err := os.Chdir(project); err != nil {
		return "", err
	}
	relay := modeltest.Start(a.relay(ctx))
	defer relay.Close()
	settings, err := config.Load(config.Options{Environ: append(os.Environ(), "BELAY_MODEL_TIMEOUT=3600")})
	if err != nil {
		return "", err
	}
	settings.Model.Provider, settings.Model.Model, settings.Model.BaseURL = "llm", modeltest.Model, relay.URL+"/v1"
	settings.Model.ContextTokens = a.Facts.Context
	app := desk.NewApp(settings, desk.Flags{MaxTurns: a.Turns})
	ui := desk.UI{Approver: willing{prompts: &a.result.Prompts}, Sink: a.watch}
	target, err := app.Target("")
	if err != nil {
		return "", err
	}
	place, err := app.Dial(context.Background(), target, ui, desk.DialOptions{})
	if err != nil {
		return "", err
	}
	d, err := app.Open(desk.Options{UI: ui, Place: place})
	if err != nil {
		return "", err
	}
	ledger, err := d.Ledger(ctx)
	if err != nil {
		return "", err
	}
	a.undo = func() error {
		_, err := ledger.Undo(context.Background())
		return err
	}
	end, err := d.Task(ctx, a.Task.Prompt)
	if end.Status == event.Done || end.Status == event.Refused {
		return end.Text, nil
	}
	if err == nil {
		err = errors.New(end.Text)
	}
	return "", err
}

func (a *attempt) watch(e event.Event) {
	switch e.Type {
	case event.Start:
		a.result.Warned = a.result.Warned || e.Action.BeyondUndo()
	case event.End:
		a.note(e.Action.Command, e.Outcome.Output+e.Outcome.Stderr+e.Outcome.Note)
	}
}

// willing approves every action, and does not grant more turns.
type willing struct {
	event.Nobody
	prompts *[]string
}

func (w willing) Approve(_ context.Context, p event.Proposal) (event.Verdict, error) {
	*w.prompts = append(*w.prompts, p.Action.Command+" # "+p.Action.Reason)
	return event.Verdict{Choice: event.Run}, nil
}

// relay passes belay's requests out of the box, to the model that serves the whole run.
func (a *attempt) relay(ctx context.Context) func(modeltest.Request) modeltest.Turn {
	var mu sync.Mutex
	// Chat Completions has no room for the signed reasoning that some models need back.
	whole := map[string]model.Message{}
	return func(r modeltest.Request) modeltest.Turn {
		mu.Lock()
		defer mu.Unlock()
		for i, m := range r.Messages {
			if len(m.Calls) > 0 {
				was := whole[m.Calls[0].ID]
				r.Messages[i].Model, r.Messages[i].Reasoning, r.Messages[i].Replay = was.Model, was.Reasoning, was.Replay
			}
		}
		got := a.ask(ctx, r.Request)
		switch {
		case got.TooLong:
			return modeltest.Fail(http.StatusBadRequest, "context_length_exceeded: "+got.Error)
		case got.Error != "":
			return modeltest.Fail(http.StatusBadRequest, got.Error)
		}
		said := got.Reply.Message
		if len(said.Calls) > 0 {
			whole[said.Calls[0].ID] = said
		}
		return modeltest.Turn{Text: said.Text, Calls: said.Calls, Usage: &got.Reply.Usage, AtLimit: got.Reply.Incomplete != ""}
	}
}
