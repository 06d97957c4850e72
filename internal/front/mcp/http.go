package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/access"
	"belay/internal/hint"
	"belay/internal/service"
)

// Options say what is served, and to whom.
type Options struct {
	Service *service.Service
	Guard   *access.Guard
}

// maxSessions bounds the sessions that clients of the protocol's earlier versions keep open.
const maxSessions = 4096

// An endpoint speaks every version at one address. The library can ask an earlier client only
// within a session, and speaks the newest version only without one, so there is a handler for each.
type endpoint struct {
	Options
	sessions            *sdk.Server
	stateful, stateless http.Handler
}

// Mount adds /mcp, and returns what ends its sessions.
func Mount(mux *http.ServeMux, o Options) (closeAll func()) {
	s := &server{app: o.Service.App, desks: o.Service, shared: true, patience: o.Service.Limits.Patience}
	handler := func(p *sdk.Server, stateless bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return p }, &sdk.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: s.patience, PropagateRequestCancellation: true,
			MaxRequestBodyBytes: service.MaxBodyBytes, DisableLocalhostProtection: true, // the guard knows the service's names
		})
	}
	target := o.Service.Target.Name
	e := &endpoint{Options: o, sessions: s.protocol(target), stateless: handler(s.protocol(target), true)}
	e.stateful = handler(e.sessions, false)
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		mux.Handle(method+" /mcp", e)
		mux.Handle(method+" /mcp/{$}", e)
	}
	return func() {
		var closing sync.WaitGroup
		for session := range e.sessions.Sessions() {
			closing.Go(func() { _ = session.Close() })
		}
		closing.Wait()
	}
}

// An envelope is what is needed of a message to route it.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		RequestState string `json:"requestState"`
	} `json:"params"`
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var m envelope
	if refusal := e.Guard.Check(r); refusal != nil {
		refusal.Headers(w.Header())
		m.refuse(w, refusal.Status, jsonrpc.CodeInvalidRequest, refusal.Reason)
		return
	}
	if r.Method == http.MethodPost {
		body, err := service.ReadBody(w, r)
		if err != nil {
			m.refuse(w, cmp.Or(service.Status(err, w.Header()), http.StatusBadRequest), jsonrpc.CodeInvalidRequest, hint.Text(err))
			return
		}
		if !json.Valid(body) {
			m.refuse(w, http.StatusBadRequest, jsonrpc.CodeParseError, "the body is not JSON")
			return
		}
		if _, err := jsonrpc.DecodeMessage(body); err != nil && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
			m.refuse(w, http.StatusBadRequest, jsonrpc.CodeInvalidRequest, "the body is no JSON-RPC 2.0 message")
			return
		}
		_ = json.Unmarshal(body, &m) // the library says what else is wrong
		if err := e.room(m); err != nil {
			m.refuse(w, service.Status(err, w.Header()), jsonrpc.CodeInternalError, hint.Text(err))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	w = &worded{ResponseWriter: w, request: m}
	early := r.Header.Get("Mcp-Protocol-Version") < sessionless
	if early && (r.Header.Get("Mcp-Session-Id") != "" || m.Method == "initialize") {
		e.stateful.ServeHTTP(w, r)
	} else {
		e.stateless.ServeHTTP(w, r)
	}
}

// room is asked before the answer begins, while its status can still be chosen.
func (e *endpoint) room(m envelope) error {
	switch {
	case m.Method == "tools/call" && m.Params.RequestState == "":
		return e.Service.Room()
	case m.Method == "initialize":
		open := 0
		for range e.sessions.Sessions() {
			open++
		}
		if open >= maxSessions {
			return fmt.Errorf("%w: it keeps %d MCP sessions; end each with DELETE", service.ErrBusy, maxSessions)
		}
	}
	return nil
}

// worded turns the library's refusals, which are plain text, into JSON-RPC's errors.
type worded struct {
	http.ResponseWriter
	request envelope
	status  int // of a refusal whose text is yet to come
}

func (w *worded) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *worded) WriteHeader(status int) {
	if status >= http.StatusBadRequest && strings.HasPrefix(w.Header().Get("Content-Type"), "text/plain") {
		w.status = status
	} else {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *worded) Write(data []byte) (int, error) {
	if w.status == 0 {
		return w.ResponseWriter.Write(data)
	}
	switch why := strings.TrimSpace(string(data)); {
	case w.request.ID != nil && strings.HasPrefix(why, "JSON RPC not handled"):
		// Clients take any other status for a broken connection.
		w.request.refuse(w.ResponseWriter, http.StatusOK, jsonrpc.CodeMethodNotFound, fmt.Sprintf("there is no method %.80q", w.request.Method))
	case w.status == http.StatusNotFound:
		// With an id, clients take it for the call's own error, and keep the session that has ended.
		envelope{}.refuse(w.ResponseWriter, w.status, jsonrpc.CodeInvalidRequest, why)
	case w.status >= http.StatusInternalServerError:
		w.request.refuse(w.ResponseWriter, w.status, jsonrpc.CodeInternalError, why)
	default:
		w.request.refuse(w.ResponseWriter, w.status, jsonrpc.CodeInvalidRequest, why)
	}
	return len(data), nil
}

func (m envelope) refuse(w http.ResponseWriter, status int, code int64, why string) {
	service.WriteJSON(w, status, map[string]any{"jsonrpc": "2.0", "id": m.ID, "error": jsonrpc.Error{Code: code, Message: why}})
}
