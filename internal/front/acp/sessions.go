package acp

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/session"
)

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
