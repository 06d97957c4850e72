// Package wire speaks the providers' HTTP protocols: Chat Completions,
// OpenAI's Responses, Anthropic's Messages and Ollama's native route.
//
// It sends only what the service accepts, reads whatever a sloppy server sends
// back, and returns a call only once the whole reply has arrived.
package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"belay/internal/model"
)

// A Protocol is a way of asking a model.
type Protocol string

// The protocols.
const (
	OpenAI    Protocol = "openai"
	Anthropic Protocol = "anthropic"
	Ollama    Protocol = "ollama"
)

// An Endpoint is one model on one server.
type Endpoint struct {
	ID       string // provider/name
	Name     string // what the server calls the model
	Protocol Protocol
	URL      string
	Key      string
	KeyEnv   string // where the key comes from, for remedies
	Bearer   bool   // Anthropic: the key is a bearer token
	Context  int    // Ollama: the context size to ask for
	Grammar  string // llama.cpp: what the reply must follow
	// First bounds the wait for the start of a reply, and Idle a silence within it.
	First, Idle time.Duration
	Quirks      Quirks
}

// A Client sends requests to an Endpoint, and remembers the quirks that it meets.
// It is safe for concurrent use.
type Client struct {
	mu sync.Mutex
	e  Endpoint
}

// NewClient makes no connection.
func NewClient(e Endpoint) *Client { return &Client{e: e} }

// Send makes one attempt, beyond those that a refused field calls for. With an
// error, the reply still holds the usage of what was received.
func (c *Client) Send(ctx context.Context, r model.Request, w model.Watcher) (model.Reply, error) {
	c.mu.Lock()
	e := c.e
	c.mu.Unlock()
	history := r.Messages
	r.Messages = model.Repair(history, e.ID)
	refusals := map[string]bool{}
	for {
		d := newDraft(r, w, e.Quirks.Constrain && len(r.Tools) > 0)
		err := e.exchange(ctx, r, d)
		f, _ := errors.AsType[*Failure](err)
		switch {
		case f != nil && !d.started && e.adapt(f, r, refusals):
			continue
		case err == nil || errors.Is(err, errStalled):
			if err != nil {
				e.Idle = max(e.Idle, min(2*cmp.Or(e.Idle, defaultIdle), defaultFirst)) // the server may just be slow
			}
			c.mu.Lock()
			c.e = e
			c.mu.Unlock()
		}
		if err != nil {
			return model.Reply{Usage: d.spent()}, e.explain(err)
		}
		return d.reply(e.ID, history), nil
	}
}

func (e Endpoint) exchange(ctx context.Context, r model.Request, d *draft) error {
	r.Messages = e.Quirks.stale.strip(r.Messages)
	var format json.RawMessage
	if d.constrained {
		r, format = constrain(r)
	}
	switch {
	case e.Quirks.responses:
		return e.post(ctx, "/responses", e.responsesRequest(r), func(body io.Reader) error { return readResponses(body, d) })
	case e.Protocol == Anthropic:
		return e.post(ctx, "/messages", e.anthropicRequest(r), func(body io.Reader) error { return readAnthropic(body, d) })
	case e.Protocol == Ollama:
		// An old Ollama ignores "truncate", and would drop the oldest messages.
		if model.EstimateTokens(r) > e.Context {
			return model.ErrContextLength
		}
		return e.post(ctx, "/api/chat", e.ollamaRequest(r, format), func(body io.Reader) error { return readOllama(body, d) })
	default:
		return e.post(ctx, "/chat/completions", e.openAIRequest(r, format), func(body io.Reader) error { return readOpenAI(body, d) })
	}
}

// object is a JSON object under construction.
type object = map[string]any

func schemaOf(t model.Tool) json.RawMessage {
	if !model.IsObject(t.Schema) {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return t.Schema
}
