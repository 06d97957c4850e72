package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/tool"
)

func (r *run) offered(ctx context.Context) []tool.Tool {
	if r.Outside == nil {
		return r.Tools
	}
	return slices.Concat(r.Tools, r.Outside.Offer(ctx))
}

func toolNames(request model.Request) (names []string) {
	for _, t := range request.Tools {
		names = append(names, t.Name)
	}
	return names
}

// ask gets the model's next reply, compacting the history where it does not fit.
func (r *run) ask(ctx context.Context) (model.Reply, error) {
	request := model.Request{System: r.System}
	for _, t := range r.offered(ctx) {
		request.Tools = append(request.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	request.Messages = r.History.Messages
	if r.nearLimit(ctx, request) {
		if err := r.compact(ctx); err != nil && !errors.Is(err, errNothingToCompact) {
			return model.Reply{}, err
		}
	}
	for compactions := 0; ; compactions++ {
		request.Messages = r.History.Messages
		r.Gate.Sink(event.Event{Type: event.Request})
		reply, err := r.complete(ctx, request, true)
		if err != nil && r.Outside != nil && r.Outside.Refused(err, toolNames(request)) {
			return r.ask(ctx)
		}
		if !errors.Is(err, model.ErrContextLength) || compactions == maxCompactions {
			return reply, err
		}
		if compactErr := r.compact(ctx); errors.Is(compactErr, errNothingToCompact) {
			return reply, err
		} else if compactErr != nil {
			return reply, compactErr
		}
	}
}

// complete is the only call to the model, so every request is counted, capped and recorded.
func (r *run) complete(ctx context.Context, request model.Request, shown bool) (model.Reply, error) {
	var err error
	if request.MaxOutput, err = r.Budget.allow(ctx, r.Model, request); err != nil {
		return model.Reply{}, err
	}
	request.MayRetry = r.Budget.crossedWith
	sink := r.Gate.Sink
	text := &sieve{lifted: r.Gate.Rules.Lifted, pass: func(piece string) { sink(event.Event{Type: event.Text, Text: piece}) }}
	watcher := model.Watcher{Notice: sink.Notice, Retry: func(cause error, left time.Duration) {
		if text.reset(); left > 0 {
			sink.Progress(fmt.Sprintf("%v; trying again in %s", cause, left.Round(time.Second)), 0, 0)
		}
	}}
	if shown {
		watcher.Text = text.add
		watcher.Reasoning = func(piece string) { sink(event.Event{Type: event.Reasoning, Text: piece}) }
	}
	began := time.Now()
	reply, err := r.Model.Complete(ctx, request, watcher)
	text.release()
	count(&r.usage, reply)
	r.Budget.add(reply)
	r.Record(r.Model.ID(), request, reply, err, began)
	return reply, err
}
