package provider

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/catalog"
	"belay/internal/model/wire"
)

const (
	// ollamaContext is asked for unless the model has less: a larger one costs memory at once.
	ollamaContext = 32768
	probeTime     = 10 * time.Second
	// maxProbed bounds the installed models that are examined in search of a default.
	maxProbed = 8
)

// discover looks for a model on this machine.
func (o Options) discover(ctx context.Context) (choice, error) {
	c, err := o.settle(named(ollama), o.Model)
	if err != nil {
		return c, err
	}
	probe, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	if name, err := bestInstalled(probe, c); err == nil {
		if c.model == "" {
			c.model = name
			c.notice = "Using " + c.id() + ": no key is set, and Ollama is running."
		}
		return c, nil
	}
	if o.Model == "" && o.localReady() != "" {
		return o.settle(named(onDevice), "")
	}
	return c, cmp.Or(ctx.Err(), errNoModel())
}

type shown struct {
	Capabilities []string
	Info         map[string]any `json:"model_info"`
	RemoteHost   string         `json:"remote_host"`
}

// show returns nothing where Ollama does not answer: the request itself will say why.
func show(ctx context.Context, e wire.Endpoint, name string) (s shown) {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	_ = e.Fetch(ctx, "/api/show", map[string]string{"model": name}, &s)
	return s
}

func (s shown) context() int {
	for key, value := range s.Info {
		if n, ok := value.(float64); ok && n > 0 && n < ollamaContext && strings.HasSuffix(key, ".context_length") && strings.Count(key, ".") == 1 {
			return int(n)
		}
	}
	return ollamaContext
}

// bestInstalled is the newest model that calls tools, or else the newest.
func bestInstalled(ctx context.Context, c choice) (string, error) {
	e := wire.Endpoint{ID: ollama, Protocol: wire.Ollama, URL: c.address, Key: c.key, KeyEnv: c.keyFrom}
	list, err := catalog.Fetch(ctx, e)
	if err != nil {
		return "", err
	}
	list = slices.DeleteFunc(list, func(m catalog.Entry) bool { return inCloud(m.Name) })
	if len(list) == 0 {
		return "", hint.Usagef("run: ollama pull qwen3", "Ollama has no model")
	}
	for _, m := range list[:min(len(list), maxProbed)] {
		if len(list) > 1 && slices.Contains(show(ctx, e, m.Name).Capabilities, "tools") {
			return m.Name, nil
		}
	}
	return list[0].Name, nil
}

func inCloud(name string) bool {
	return strings.HasSuffix(name, ":cloud") || strings.HasSuffix(name, "-cloud")
}

// ollamaPrice is nothing, except for what Ollama's own service runs.
func ollamaPrice(c choice, name string) *model.Price {
	if inCloud(name) || hostOf(c.address) == "ollama.com" {
		return nil
	}
	return &model.Price{}
}

// ollamaPort is a variable for tests, which cannot have that port.
var ollamaPort = "11434"

// isOllama recognises an Ollama that was given as a Chat Completions server.
// On that route it would drop the start of a long conversation without a word.
func isOllama(ctx context.Context, c choice) bool {
	return c.protocol == wire.OpenAI && strings.HasSuffix(hostOf(c.address), ":"+ollamaPort) &&
		show(ctx, wire.Endpoint{Protocol: wire.Ollama, URL: c.address, Key: c.key}, c.model).Info != nil
}

func (o Options) openOllama(ctx context.Context, c choice) (*backend, error) {
	id := c.id()
	c.service = named(ollama)
	e, err := o.endpoint(c)
	if err != nil {
		return nil, err
	}
	e.ID = id
	about := show(ctx, e, c.model)
	e.Quirks.Constrain = about.Capabilities != nil && !slices.Contains(about.Capabilities, "tools")
	asked, _ := strconv.Atoi(o.Getenv("OLLAMA_CONTEXT_LENGTH"))
	e.Context = cmp.Or(o.Context, max(asked, 0), ollamaContext)
	if limit := about.context(); limit < ollamaContext {
		e.Context = min(e.Context, limit) // Ollama would lower it without a word
	}
	f := model.Facts{Context: e.Context, Price: o.stated().Price}
	if about.RemoteHost == "" {
		f.Price = cmp.Or(f.Price, ollamaPrice(c, c.model))
	}
	return &backend{id: e.ID, send: wire.NewClient(e).Send, facts: fixed(f)}, nil
}
