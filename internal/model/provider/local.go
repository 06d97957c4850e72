package provider

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/catalog"
	"belay/internal/model/coach"
	"belay/internal/model/local"
	"belay/internal/model/wire"
)

func (o Options) shelf() (local.Shelf, error) {
	dir := o.Getenv("BELAY_MODELS")
	if dir == "" && o.Home == "" {
		return local.Shelf{}, hint.Usagef("set BELAY_MODELS", "there is no directory for the local model")
	}
	dir, err := filepath.Abs(cmp.Or(dir, filepath.Join(o.Home, "models")))
	return local.Shelf{Dir: dir, Hub: cmp.Or(o.Getenv("HF_ENDPOINT"), "https://huggingface.co"), Sink: o.Sink, Approver: o.Approver}, err
}

// localReady names the best local model that is set up, if any is.
func (o Options) localReady() string {
	shelf, err := o.shelf()
	models := local.Models()
	if at := slices.IndexFunc(models, shelf.Has); err == nil && at >= 0 {
		return models[at].Name
	}
	return ""
}

func localFacts(m local.Model) model.Facts {
	return model.Facts{Context: m.Context, MaxOutput: m.MaxOutput, Price: &model.Price{}}
}

func localEntries() (list []catalog.Entry) {
	for _, m := range local.Models() {
		list = append(list, catalog.Entry{Name: m.Name, Label: m.Label, Facts: localFacts(m)})
	}
	return list
}

func (o Options) openLocal(ctx context.Context, c choice) (*backend, error) {
	e, err := o.endpoint(c)
	if err != nil {
		return nil, err
	}
	shelf, err := o.shelf()
	if err != nil {
		return nil, err
	}
	server, err := shelf.Start(ctx, c.model)
	if err != nil {
		return nil, err
	}
	m := server.Model
	e.ID, e.Name, e.Quirks = onDevice+"/"+m.Name, m.Name, wire.Quirks{Constrain: m.Small}
	ask := func(ctx context.Context, r model.Request, grammar string, w model.Watcher) (reply model.Reply, err error) {
		r.MaxOutput = min(cmp.Or(r.MaxOutput, m.MaxOutput), m.MaxOutput) // a small model may never stop
		err = server.Use(ctx, func(url, key string) (err error) {
			running := e
			running.URL, running.Key, running.Grammar = url, key, grammar
			reply, err = wire.NewClient(running).Send(ctx, r, w)
			return err
		})
		return reply, err
	}
	send := func(ctx context.Context, r model.Request, w model.Watcher) (model.Reply, error) {
		if m.Small {
			return coach.Send(ctx, r, w, ask)
		}
		return ask(ctx, r, "", w)
	}
	return &backend{id: e.ID, send: send, facts: fixed(localFacts(m)), stop: server.Close}, nil
}
