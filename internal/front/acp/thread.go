package acp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/desk"
	"belay/internal/hint"
	"belay/internal/tool"
)

// A thread is one of the editor's sessions, and its desk's UI.
type thread struct {
	*server
	id       sdk.SessionId
	commands sdk.SessionUpdate
	planning atomic.Bool // as the editor shows it; the desk follows at the next prompt
	lasts    context.Context
	close    func() error

	turn chan struct{} // full while a prompt has the desk
	desk *desk.Desk

	showing sync.Mutex
	view    view
}

// The editor has its own way to move between conversations, and no way to take a key unseen.
var editorsOwn = []string{"clear", "sessions", "resume", "delete", "key"}

// open starts a session; with an id, from that stored conversation.
func (s *server) open(ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer) (*thread, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return nil, hint.Usagef("cwd is the absolute path of a directory", "cannot start in %.200q", dir)
	}
	own, notices := connectors(servers, dir)
	if !s.target.IsLocal() {
		dir = "" // the editor's directory is not on that machine
	}
	t := &thread{server: s, turn: make(chan struct{}, 1), view: view{early: true, held: notices}}
	ui := desk.UI{Approver: t, Sink: t.event}
	place, err := s.app.Dial(ctx, s.target, ui, desk.DialOptions{Dir: dir})
	if err != nil {
		return nil, err
	}
	t.desk, err = s.app.Open(desk.Options{UI: ui, Place: place, Servers: own, Without: editorsOwn})
	var end context.CancelFunc
	t.lasts, end = context.WithCancel(s.life)
	t.close = sync.OnceValue(func() error {
		end()
		t.turn <- struct{}{}
		return errors.Join(t.desk.Close(), place.Host.Close())
	})
	if err == nil {
		err = t.desk.Pin(ctx)
	}
	if err == nil && id != "" {
		err = t.desk.Resume(string(id))
	}
	if err == nil {
		t.id, t.commands = sdk.SessionId(t.desk.Conversation().ID), commands(t.desk)
		t.planning.Store(t.desk.Planning())
		err = s.enrol(t)
	}
	if err != nil {
		_ = t.close()
		return nil, err
	}
	return t, nil
}

func (s *server) enrol(t *thread) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.threads == nil:
		return context.Canceled
	case s.threads[t.id] != nil:
		return errors.New("the session is being loaded already")
	case len(s.threads) >= maxThreads:
		return hint.Errorf("close one, or restart the agent", "%d sessions are open", maxThreads)
	}
	s.threads[t.id] = t
	return nil
}

func connectors(servers []sdk.McpServer, dir string) (own []tool.Server, notices []string) {
	for _, server := range servers {
		given := server.Stdio
		if given == nil {
			notices = []string{"only the editor's stdio MCP servers are taken: add others with `belay mcp add NAME --url URL`"}
			continue
		}
		env := map[string]string{}
		for _, v := range given.Env {
			env[v.Name] = v.Value
		}
		own = append(own, tool.Server{Name: given.Name, Command: given.Command, Args: given.Args, Env: env, Dir: dir})
	}
	return own, notices
}

func commands(d *desk.Desk) sdk.SessionUpdate {
	var all []sdk.AvailableCommand
	for _, s := range d.Slashes() {
		command := sdk.AvailableCommand{Name: s.Name, Description: s.Help}
		if s.Args != "" {
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: s.Args}}
		}
		all = append(all, command)
	}
	return sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: all}}
}

// No mode loosens the policy: that takes a flag or a setting.
const (
	modeDefault sdk.SessionModeId = "default"
	modePlan    sdk.SessionModeId = "plan"
)

func (t *thread) modes() *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: modeDefault, AvailableModes: []sdk.SessionMode{
		{Id: modeDefault, Name: "Default", Description: new("Carry out tasks, asking where the policy says so")},
		{Id: modePlan, Name: "Plan", Description: new("Look and propose, and change nothing")},
	}}
	if t.planning.Load() {
		state.CurrentModeId = modePlan
	}
	return state
}

func (s *server) SetSessionMode(_ context.Context, r sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	t, err := s.find(r.SessionId)
	switch {
	case err != nil:
	case r.ModeId != modeDefault && r.ModeId != modePlan:
		err = hint.Usagef("the modes are default and plan", "there is no mode %.40q", r.ModeId)
	default:
		t.planning.Store(r.ModeId == modePlan)
	}
	return sdk.SetSessionModeResponse{}, s.failure(err)
}

// update is sent also after a cancel, when the editor still has to hear how each action ended.
func (t *thread) update(u sdk.SessionUpdate) {
	<-t.ready
	_ = t.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: t.id, Update: u})
}
