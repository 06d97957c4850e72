package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"belay/internal/model"
	"belay/internal/model/catalog"
	"belay/internal/plain"
)

// Listed is a model on offer. Its texts are safe for a terminal.
type Listed struct {
	ID    string // PROVIDER/NAME, as Options.Model takes it
	Name  string // for people; may be empty
	Facts model.Facts
	Free  bool
}

// List returns the models of the chosen provider and of all that have a key,
// free ones first. Lists are kept for a day, unless refresh is set. Where a
// service does not answer, a notice says so and an older or built-in list stands in.
func List(ctx context.Context, o Options, refresh bool) ([]Listed, error) {
	o = o.filled()
	choices, err := o.listable()
	if err != nil {
		return nil, err
	}
	lists, failures := make([][]catalog.Entry, len(choices)), make([]error, len(choices))
	var wg sync.WaitGroup
	for i, c := range choices {
		wg.Go(func() { lists[i], failures[i] = o.entries(ctx, c, refresh) })
	}
	wg.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var free, others []Listed
	for i, c := range choices {
		if failures[i] != nil && (c.name != ollama || i == 0 && c.model != "") {
			o.Sink.Notice(plain.Line(fmt.Sprintf("No live list of models, so this one may be out of date: %v", failures[i])))
		}
		for _, e := range lists[i] {
			l := Listed{ID: plain.Line(c.name + "/" + e.Name), Name: plain.Line(e.Label), Facts: e.Facts}
			if l.Free = l.Facts.Price != nil && *l.Facts.Price == (model.Price{}); l.Free {
				free = append(free, l)
			} else {
				others = append(others, l)
			}
		}
	}
	return append(free, others...), nil
}

// listable starts with the chosen provider. With nothing set up, it has them all.
func (o Options) listable() (choices []choice, err error) {
	chosen, err := o.choose()
	nothing := errors.Is(err, ErrNoModel)
	switch {
	case nothing:
	case err != nil && !chosen.keyless():
		return nil, err
	default:
		choices = append(choices, chosen)
	}
	o.BaseURL = "" // it was given for the chosen one
	if !nothing && o.Saved.Provider == "" {
		o.Saved, o.APIKeyEnv = Saved{}, ""
	}
	for _, s := range services {
		c, err := o.settle(s, "")
		if err != nil || c.service != s || s == chosen.service {
			continue
		}
		switch {
		case s.name == llamaCPP, s.name == gateway && o.Getenv(s.urlEnv) == "":
		case nothing, c.key != "", s.name == gateway, s.name == onDevice && o.localReady() != "", s.name == ollama && o.Getenv(s.urlEnv) != "":
			choices = append(choices, c)
		}
	}
	return choices, nil
}

func (o Options) entries(ctx context.Context, c choice, refresh bool) (list []catalog.Entry, err error) {
	if c.name == onDevice {
		return localEntries(), nil
	}
	e, err := o.endpoint(c)
	e.ID = c.name
	switch {
	case err != nil:
		return nil, err
	case c.name == ollama: // it is near, and changes with every pull
		list, err = catalog.Fetch(ctx, e)
	case !c.keyless():
		list, err = o.cache().List(ctx, e, refresh)
	}
	if s := cmp.Or(owner(c.address), c.service); len(list) == 0 && s.hosted {
		list = catalog.Builtin(s.name)
	}
	if !c.defaulted && !slices.ContainsFunc(list, func(e catalog.Entry) bool { return e.Name == c.model }) {
		list = append(list, catalog.Entry{Name: c.model})
	}
	for i, entry := range list {
		if c.name == ollama {
			entry.Facts.Price = ollamaPrice(c, entry.Name)
		} else {
			entry.Facts = merge(entry.Facts, c.builtinFacts(entry.Name))
		}
		if c.configured && entry.Name == c.model {
			entry.Facts = merge(o.stated(), entry.Facts)
		}
		list[i] = entry
	}
	return list, err
}
