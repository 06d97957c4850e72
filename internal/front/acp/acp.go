// Package acp makes belay an agent in editors that speak the Agent Client Protocol.
//
// A session is a conversation with a shell of its own. Its actions pass the gate as any others
// do: the editor is shown each one, and is asked where a terminal would ask.
package acp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/desk"
	"belay/internal/hint"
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
