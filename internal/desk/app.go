// Package desk is all that a front end needs of belay. An App holds what a process has once:
// settings, stores and models. A Desk holds one conversation on one host.
package desk

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/guard"
	"belay/internal/model"
	"belay/internal/policy"
	"belay/internal/session"
	"belay/internal/tool"
	"belay/internal/undo"
)

// Flags are the choices made on the command line. They beat every setting.
type Flags struct {
	Dir, Workspace   string
	Model, APIBase   string
	Policy           policy.Mode
	Allow, Deny      []string
	Yes, NoUndo      bool
	YesHere          bool // Yes, for this machine alone
	Plan             bool
	EndPlan          bool // a resumed conversation leaves plan mode
	USD              float64
	Tokens, MaxTurns int
}

// A UI is a front end as the core sees it.
type UI struct {
	Approver event.Approver
	Sink     event.Sink
}

// Unattended is the UI of work that nobody watches.
var Unattended = UI{Approver: event.Nobody{}, Sink: func(event.Event) {}}

// An App is one run of belay. It is safe for concurrent use, and opens nothing until that is needed.
type App struct {
	Flags    Flags
	Config   *config.Config
	Masker   *guard.Masker
	Sessions *session.Store
	Version  string
	Env      []string // the environment of commands and of ssh; nil: belay's own
	// Outside, if set, gives a conversation the tools of connectors.
	Outside func(UI, []tool.Server) tool.Source
	// Slashes are slash commands beyond the desk's own.
	Slashes []Slash

	allowed gate.Allowed
	entered sync.Map // keys typed in during this run, by their variable's name

	mu      sync.Mutex
	store   *undo.Store
	closers []io.Closer

	opening sync.Mutex // held while a model is opened, which may mean a download
	models  map[string]model.Model
	based   string // the provider that --api-base was first used with
}

// NewApp joins the settings and the flags.
func NewApp(c *config.Config, f Flags) *App {
	f.Yes = f.Yes || c.Bool("AGENT_AUTO_APPROVE")
	a := &App{Flags: f, Config: c, Masker: guard.NewMasker(c.Secrets()...), Sessions: session.Open(c.Home), models: map[string]model.Model{}}
	a.allowed.Save = c.AddRule
	return a
}

// Store opens the undo store on first use.
func (a *App) Store() (*undo.Store, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store == nil {
		u := a.Config.Undo
		store, err := undo.Open(filepath.Join(a.Config.Home, "undo"), undo.Options{
			MaxStoreBytes: u.MaxStoreBytes, MaxSnapshotBytes: u.MaxSnapshotBytes, KeepDays: u.KeepDays, Home: a.Config.Home,
		})
		if err != nil {
			return nil, err
		}
		a.store, a.closers = store, append(a.closers, store)
	}
	return a.store, nil
}

// NewBudget returns a budget with the caps that the user set.
func (a *App) NewBudget() *agent.Budget {
	return &agent.Budget{USD: cmp.Or(a.Flags.USD, a.Config.Budget.USD), Tokens: cmp.Or(a.Flags.Tokens, a.Config.Budget.Tokens)}
}

// rules are the user's standing answers for a target whose own policy may be set.
func (a *App) rules(targetPolicy string) (policy.Rules, error) {
	p := a.Config.Policy
	r := policy.Rules{
		Mode: a.Flags.Policy, Yes: a.Flags.Yes, Lifted: a.Config.Bool("AGENT_DISABLE_GUARDRAILS"),
		Allow: slices.Concat(a.Flags.Allow, p.AutoExtra), Approve: p.ApproveExtra, Deny: slices.Concat(a.Flags.Deny, p.DenyExtra),
	}
	var err error
	if name := cmp.Or(targetPolicy, p.Mode); r.Mode == "" && name != "" {
		r.Mode, err = policy.ParseMode(name)
	}
	return r, err
}

// OnClose has Close close c.
func (a *App) OnClose(c io.Closer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closers = append(a.closers, c)
}

// Close stops what the App started.
func (a *App) Close() error {
	a.mu.Lock()
	closers := a.closers
	a.closers = nil
	a.mu.Unlock()
	err := a.Sessions.Close()
	for _, c := range slices.Backward(closers) {
		err = errors.Join(err, c.Close())
	}
	return err
}
