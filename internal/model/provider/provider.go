// Package provider turns the settings into a model.
//
// A key goes only to its own provider's address, or to one that the user gave
// for that provider. Opening a hosted model uses no network.
package provider

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/catalog"
	"belay/internal/model/local"
	"belay/internal/model/wire"
	"belay/internal/plain"
)

// ErrNoModel means that no model is set, and none was found.
var ErrNoModel = errors.New("no model is set up")

// Options are the settings that choose a model. Any of them may be zero.
type Options struct {
	// Provider, Model and BaseURL beat the environment: they are for --model,
	// --api-base, /model and a resumed conversation. With no Provider, Model is
	// PROVIDER/NAME, PROVIDER or NAME.
	Provider, Model, BaseURL string
	// Saved has the same three from config.toml, which the environment beats.
	Saved Saved
	// APIKeyEnv, Price and Context apply only to the saved provider and model, if any are saved.
	APIKeyEnv string
	Price     *model.Price // cache prices of zero are taken as the input price
	Context   int
	Fallback  string // PROVIDER/NAME, or another NAME at the same address

	Getenv   func(name string) string
	Key      func(name string) string // a stored key, by its variable's name, as config.Key gives it
	Home     string                   // belay's
	Sink     event.Sink
	Approver event.Approver
}

// Saved is the choice in config.toml.
type Saved struct{ Provider, Model, BaseURL string }

func (o Options) filled() Options {
	set := func(lookup func(string) string) func(string) string {
		return func(name string) string {
			if lookup == nil || name == "" {
				return ""
			}
			return lookup(name)
		}
	}
	o.Getenv, o.Key = set(o.Getenv), set(o.Key)
	if o.Sink == nil {
		o.Sink = func(event.Event) {}
	}
	if o.Approver == nil {
		o.Approver = event.Nobody{}
	}
	return o
}

func (o Options) cache() catalog.Cache {
	if o.Home == "" {
		return ""
	}
	return catalog.Cache(filepath.Join(o.Home, "cache", "models"))
}

// Open returns the model that is set; else one whose key is present; else one
// of a running Ollama; else a local one that was set up before; else ErrNoModel.
// The model is an io.Closer, and closing it stops any server that it started.
func Open(ctx context.Context, o Options) (model.Model, error) {
	o = o.filled()
	c, err := o.resolve(ctx)
	if err != nil {
		return nil, err
	}
	first, err := o.open(ctx, c)
	if err != nil {
		return nil, err
	}
	if c.notice != "" {
		o.Sink.Notice(plain.Line(c.notice))
	}
	m := &patient{first: first}
	if o.Fallback != "" {
		m.openSpare = func(ctx context.Context) (*backend, error) { return o.openFallback(ctx, c) }
	}
	return m, nil
}

// Name is the ID of the model that Open would return, or "" if there is none.
// It asks no question, downloads nothing and starts no server.
func Name(ctx context.Context, o Options) string {
	o = o.filled()
	c, err := o.resolve(ctx)
	if err != nil && !c.keyless() {
		return ""
	}
	if c.name == onDevice && c.model == "" {
		c.model = cmp.Or(o.localReady(), local.Models()[0].Name)
	}
	return c.id()
}

// Check names the model that Open would return, and finds what would keep it from answering.
// It asks the service for its list of models, which costs nothing.
func Check(ctx context.Context, o Options) (id string, err error) {
	o = o.filled()
	c, err := o.resolve(ctx)
	if err != nil || c.name == onDevice {
		return Name(ctx, o), err
	}
	e, err := o.endpoint(c)
	if err != nil {
		return c.id(), err
	}
	_, err = catalog.Fetch(ctx, e)
	if errors.Is(err, context.DeadlineExceeded) {
		return c.id(), hint.Errorf("check the network and the base URL", "%s does not answer", plain.Line(c.id()))
	}
	if f, _ := errors.AsType[*wire.Failure](err); f != nil && f.Unusable() {
		return c.id(), err
	}
	return c.id(), ctx.Err() // a gateway may have no list
}

func (o Options) resolve(ctx context.Context) (choice, error) {
	c, err := o.choose()
	if errors.Is(err, ErrNoModel) {
		return o.discover(ctx)
	}
	if err == nil && c.name == ollama && c.model == "" {
		c.model, err = bestInstalled(ctx, c)
	}
	return c, err
}

func (o Options) openFallback(ctx context.Context, first choice) (*backend, error) {
	s, name, _ := split("", o.Fallback)
	c := first
	if s == nil || s == first.service {
		c.model, c.defaulted, c.configured = cmp.Or(name, first.service.model, first.model), name == "", false
		return o.open(ctx, c)
	}
	o.Provider, o.Model, o.BaseURL = "", o.Fallback, ""
	if o.Saved.Provider == "" {
		o.Saved, o.APIKeyEnv = Saved{}, "" // they spoke of the first model
	}
	c, err := o.resolve(ctx)
	if err != nil {
		return nil, err
	}
	c.configured = false
	return o.open(ctx, c)
}

func (o Options) open(ctx context.Context, c choice) (*backend, error) {
	if !c.configured {
		o.Price, o.Context = nil, 0
	}
	switch {
	case c.name == onDevice:
		return o.openLocal(ctx, c)
	case c.name == ollama || isOllama(ctx, c):
		return o.openOllama(ctx, c)
	}
	e, err := o.endpoint(c)
	return &backend{id: c.id(), send: wire.NewClient(e).Send, facts: o.facts(c, e)}, err
}

func (o Options) endpoint(c choice) (wire.Endpoint, error) {
	e := wire.Endpoint{
		ID: c.id(), Name: c.model, Protocol: c.protocol, URL: c.address, Key: c.key, KeyEnv: c.keyFrom,
		Bearer: c.keyFrom == "ANTHROPIC_AUTH_TOKEN",
	}
	// A gateway that stands in for OpenAI may ignore the newer output limit, and so the budget.
	if host := owner(c.address); host != nil {
		e.Quirks = host.quirks
	} else if c.name != "openai" {
		e.Quirks = c.quirks
	}
	if s, _ := ownName(c.model); s == services[0] && cmp.Or(owner(c.address), c.service).name == "openrouter" {
		e.Quirks.CacheMarks = true
	}
	if c.name == ollama || c.name == llamaCPP || c.name == onDevice {
		e.First, e.Idle = 30*time.Minute, 10*time.Minute // a CPU reads a long prompt in silence
	}
	if text := o.Getenv("BELAY_MODEL_TIMEOUT"); text != "" {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || !(seconds > 0 && seconds <= 3600) {
			return e, hint.Usagef("give up to 3600 seconds, such as 120", "BELAY_MODEL_TIMEOUT is %q", text)
		}
		e.First = time.Duration(seconds * float64(time.Second))
		e.Idle = e.First
	}
	return e, nil
}
