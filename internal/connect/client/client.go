// Package client talks to one MCP server, through the official SDK. Every wait ends with its
// context, a call is sent once, and a server's process ends with its Session.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/connect/servers"
	"belay/internal/event"
	"belay/internal/hint"
)

// handshake is the last protocol version that starts with initialize. It is tried first: a newer
// server refuses it at once, whereas an older one may hang or crash on the newer greeting.
const handshake = "2025-11-25"

// Limits on what a server may send.
const (
	maxMessage = 16 << 20
	maxItems   = 10_000
)

// Options are what a Session needs of belay.
type Options struct {
	Version string
	Logins  Logins
	Changed func() // the server says that its tools have changed
}

// A Session is a connection to a server. It is safe for concurrent use.
type Session struct {
	name    string
	sdk     *mcp.ClientSession
	process *process // nil for a URL
	web     *web     // nil for a command
	ended   atomic.Bool
	callers sync.Map // of the calls under way, by a pointer to each
}

// Open starts or reaches a server whose Spec has been expanded. ctx bounds the greeting only.
func Open(ctx context.Context, spec servers.Spec, o Options) (*Session, error) {
	s, err := open(ctx, spec, o, handshake)
	if s.web.status() == http.StatusUnauthorized && s.web.login.refreshable() {
		s, err = open(ctx, spec, o, handshake) // with a new token
	}
	if err == nil || ctx.Err() != nil || spec.Type == servers.SSE || !Answered(err) && !s.web.misdirected() {
		return s, err
	}
	if newer, newerErr := open(ctx, spec, o, ""); newerErr == nil || newer.web.denied() {
		return newer, newerErr
	}
	if spec.Type == "" && s.web.misdirected() {
		spec.Type = servers.SSE
		if older, olderErr := open(ctx, spec, o, handshake); olderErr == nil || older.web.denied() {
			return older, olderErr
		}
	}
	return s, err
}

// open returns a Session with an error too, for what it saw.
func open(ctx context.Context, spec servers.Spec, o Options, protocol string) (s *Session, err error) {
	s = &Session{name: spec.Name}
	var transport mcp.Transport
	if spec.URL != "" {
		s.web, transport = reach(spec, o.Logins)
	} else if s.process, transport, err = start(spec); err != nil {
		return s, err
	}
	c := mcp.NewClient(&mcp.Implementation{Name: "belay", Version: o.Version}, &mcp.ClientOptions{
		Capabilities:       &mcp.ClientCapabilities{},
		ElicitationHandler: s.elicit,
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
			if o.Changed != nil {
				o.Changed()
			}
		},
	})
	s.sdk, err = bounded(ctx, s, func() (*mcp.ClientSession, error) {
		return c.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	})
	if err != nil {
		s.process.kill()
		// It may be waiting for something that it has asked for in its log, such as a sign-in.
		if said := s.process.lastWords(); said != "" && ctx.Err() != nil {
			err = hint.Errorf("its log ends: "+said, "%w", err)
		}
		return s, err
	}
	go func() {
		_ = s.sdk.Wait() // a call under way gets the cause
		s.ended.Store(true)
	}()
	return s, nil
}

// bounded returns when ctx ends, even if do is stuck writing to a server that no longer reads.
func bounded[T any](ctx context.Context, s *Session, do func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("its answer cannot be read: %v", r)
			}
			done <- err
		}()
		value, err = do()
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		switch {
		case err == nil:
			return value, nil
		case ctx.Err() != nil:
			return none, ctx.Err()
		case s.web != nil:
			return none, s.web.explain(err)
		}
		return none, s.process.explain(err)
	}
}

// Ended reports whether the connection is lost.
func (s *Session) Ended() bool { return s.ended.Load() || s.process.gone() }

// Close ends the session, and the server's process. It takes a second at most.
func (s *Session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	go func() {
		_ = s.sdk.Close() // the server may be gone already
		if s.process != nil {
			<-s.process.exited
		}
		cancel()
	}()
	<-ctx.Done()
	s.process.kill()
}

// A Tool is one tool, as its server describes it.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Has reports whether the server offers resources, and prompts.
func (s *Session) Has() (resources, prompts bool) {
	c := s.sdk.InitializeResult().Capabilities
	return c != nil && c.Resources != nil, c != nil && c.Prompts != nil
}

// Tools lists the server's tools.
func (s *Session) Tools(ctx context.Context) ([]Tool, error) {
	listed, err := gather(ctx, s, s.sdk.Tools(ctx, nil))
	if c := s.sdk.InitializeResult().Capabilities; Answered(err) && (c == nil || c.Tools == nil) {
		return nil, nil
	}
	var tools []Tool
	for _, t := range listed {
		schema, _ := json.Marshal(t.InputSchema) // it came from JSON
		tools = append(tools, Tool{t.Name, t.Description, schema})
	}
	return tools, err
}

// gather follows a list's pages.
func gather[T any](ctx context.Context, s *Session, items func(func(*T, error) bool)) ([]*T, error) {
	return bounded(ctx, s, func() (all []*T, _ error) {
		for item, err := range items {
			switch {
			case err != nil:
				return nil, err
			case len(all) == maxItems:
				return nil, fmt.Errorf("it lists over %d items", maxItems)
			case item != nil:
				all = append(all, item)
			}
		}
		return all, nil
	})
}

// ErrFailed is a tool's own report of failure. Its text says more.
var ErrFailed = errors.New("the tool reported an error")

// Answered reports whether err is a working server's answer, rather than a fault of the connection.
func Answered(err error) bool {
	e, ok := errors.AsType[*jsonrpc.Error](err)
	return errors.Is(err, ErrFailed) || ok && e.Code != codeClosing && e.Code != codeRejected
}

// Call calls a tool. The server's questions go to ask.
func (s *Session) Call(ctx context.Context, name string, args json.RawMessage, ask event.Approver) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &caller{ctx: ctx, ask: ask}
	s.callers.Store(c, nil)
	defer s.callers.Delete(c)
	result, err := bounded(ctx, s, func() (*mcp.CallToolResult, error) {
		return s.sdk.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	})
	if err != nil {
		return "", err
	}
	if result.IsError {
		err = ErrFailed
	}
	return resultText(result), err
}
