// Package acp makes belay an agent in editors that speak the Agent Client Protocol.
//
// A session is a conversation with a shell of its own. Its actions pass the gate as any others
// do: the editor is shown each one, and is asked where a terminal would ask.
package acp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/desk"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/remote"
	"belay/internal/rpcline"
	"belay/internal/session"
)

// lastWords is how long requests may go on once the editor has closed its end.
const lastWords = time.Second

// maxThreads bounds the sessions that are open at once, each of which has a shell.
const maxThreads = 256

const codeNotFound = -32002

type server struct {
	app    *desk.App
	target remote.Target
	life   context.Context
	conn   *sdk.AgentSideConnection
	ready  chan struct{} // closed once conn is set
	out    io.Writer

	mu        sync.Mutex
	threads   map[sdk.SessionId]*thread
	unwritten []*thread // new ones, whose id the editor has yet to be told
}

// Serve returns when in or ctx ends, and what was under way has been stopped and recorded.
func Serve(ctx context.Context, app *desk.App, target remote.Target, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines := rpcline.New(in, out, lastWords)
	s := &server{app: app, target: target, life: ctx, out: lines, ready: make(chan struct{}), threads: map[sdk.SessionId]*thread{}}
	s.conn = sdk.NewAgentSideConnection(s, s, lines)
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	close(s.ready)
	select {
	case <-s.conn.Done():
	case <-ctx.Done():
	}
	stop()
	s.mu.Lock()
	threads := s.threads
	s.threads = nil
	s.mu.Unlock()
	var err error
	for _, t := range threads {
		err = errors.Join(err, t.close())
	}
	return err
}

// Write passes a message on. An editor drops updates for a session that it does not know, so a
// new session's commands follow the answer that names it.
func (s *server) Write(message []byte) (int, error) {
	n, err := s.out.Write(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unwritten = slices.DeleteFunc(s.unwritten, func(t *thread) bool {
		named := bytes.Contains(message, []byte(t.id))
		if named {
			go t.update(t.commands)
		}
		return named
	})
	return n, err
}

// failure words an error for the editor, which shows the message and not the data.
func (s *server) failure(err error) error {
	code := sdk.NewInternalError(nil).Code
	switch {
	case err == nil:
		return nil
	case errors.Is(err, session.ErrNotFound):
		code = codeNotFound
	case hint.IsUsage(err):
		code = sdk.NewInvalidParams(nil).Code
	}
	return sdk.NewRequestError(code, s.app.Masker.Mask(hint.Text(err)), nil)
}

func (s *server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "belay", Version: s.app.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	t, err := s.open(ctx, "", r.Cwd, r.McpServers)
	if err != nil {
		return sdk.NewSessionResponse{}, s.failure(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unwritten = append(s.unwritten, t)
	return sdk.NewSessionResponse{SessionId: t.id, Modes: t.modes()}, nil
}

func (s *server) LoadSession(ctx context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	t, err := s.reopen(ctx, r.SessionId, r.Cwd, r.McpServers)
	if err != nil {
		return sdk.LoadSessionResponse{}, s.failure(err)
	}
	messages, err := s.app.Sessions.Messages(string(t.id))
	t.replay(messages)
	return sdk.LoadSessionResponse{Modes: t.modes()}, s.failure(err)
}

func (s *server) ResumeSession(ctx context.Context, r sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	t, err := s.reopen(ctx, r.SessionId, r.Cwd, r.McpServers)
	if err != nil {
		return sdk.ResumeSessionResponse{}, s.failure(err)
	}
	return sdk.ResumeSessionResponse{Modes: t.modes()}, nil
}

// reopen finds a session that is open already, or else opens a stored one.
func (s *server) reopen(ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer) (*thread, error) {
	t, err := s.find(id)
	if err != nil {
		if c, getErr := s.app.Sessions.Get(string(id)); getErr != nil || c.ID != string(id) {
			return nil, cmp.Or(getErr, err)
		}
		if t, err = s.open(ctx, id, dir, servers); err != nil {
			return nil, err
		}
	}
	t.update(t.commands)
	return t, nil
}

func (s *server) find(id sdk.SessionId) (*thread, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.threads[id]; t != nil {
		return t, nil
	}
	return nil, hint.Errorf("start a new one, or load it first", "%w is open with the id %.40q", session.ErrNotFound, id)
}

func (s *server) CloseSession(_ context.Context, r sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	t, err := s.find(r.SessionId)
	if err == nil {
		s.mu.Lock()
		delete(s.threads, t.id)
		s.mu.Unlock()
		err = t.close()
	}
	return sdk.CloseSessionResponse{}, s.failure(err)
}

// ListSessions lists the target's conversations, also those that were held in a terminal.
func (s *server) ListSessions(_ context.Context, r sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	all, err := s.app.Sessions.List()
	listed := []sdk.SessionInfo{}
	for _, c := range all {
		info := sdk.SessionInfo{SessionId: sdk.SessionId(c.ID), Cwd: filepath.FromSlash(c.Dir), Title: &c.Name, UpdatedAt: new(c.Updated.UTC().Format(time.RFC3339))}
		if r.Cwd != nil {
			if s.target.IsLocal() && !host.Within(c.Dir, filepath.ToSlash(filepath.Clean(*r.Cwd))) {
				continue
			}
			info.Cwd = *r.Cwd // the shell may have gone below it, or be on another machine
		}
		if c.Target == s.target.Name {
			listed = append(listed, info)
		}
	}
	return sdk.ListSessionsResponse{Sessions: listed}, s.failure(err)
}

// Cancel has nothing to add: the library has ended the prompt's context.
func (s *server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// The library wants these methods, though Initialize does not offer them.

func (s *server) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, s.failure(hint.Usagef("run belay key in a terminal to store a model's key", "belay has no sign-in"))
}

func (s *server) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (s *server) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (s *server) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}
