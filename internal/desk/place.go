package desk

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"belay/internal/gate"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/remote/hosts"
	"belay/internal/undo/files"
)

// A Place is a host with the settings that belong to it.
type Place struct {
	Host      host.Host
	Workspace string // "": found when a task starts
	Policy    string // the target's own mode
	Mounted   bool   // a throwaway container, whose workspace is this machine's
}

// Book is the book of targets.
func (a *App) Book() *hosts.Book { return hosts.Open(a.Config) }

// Target finds the one target that name stands for.
func (a *App) Target(name string) (remote.Target, error) {
	if name == "" || name == host.LocalName {
		return remote.Target{Name: host.LocalName, Mode: host.LocalName}, nil
	}
	return a.Book().One(name)
}

// Sandbox is the target for --sandbox: a container that mounts this machine's workspace.
func (a *App) Sandbox(ctx context.Context, flag string) (remote.Target, error) {
	h, err := host.NewLocal(host.LocalOptions{})
	if err != nil {
		return remote.Target{}, err
	}
	workspace, err := (&gate.Gate{Host: h, Home: a.Config.Home, Workspace: a.Flags.Workspace}).FindWorkspace(ctx)
	if err != nil {
		return remote.Target{}, err
	}
	return hosts.Sandbox(flag, workspace)
}

// Here is the place of a host on this machine.
func (a *App) Here(h host.Host) Place {
	own := a.Config.Targets[host.LocalName]
	return Place{Host: h, Workspace: cmp.Or(a.Flags.Workspace, own.Workspace), Policy: own.Policy}
}

// DialOptions adjust a connection.
type DialOptions struct {
	Dir      string // where to start; "": as the flags say
	Password string // for the target's own password prompt
	Terminal bool   // local commands may use belay's terminal
}

// Dial reaches a target with no wrapped shell. The caller closes the host.
func (a *App) Dial(ctx context.Context, t remote.Target, ui UI, o DialOptions) (Place, error) {
	if t.Name == host.LocalName {
		h, err := host.NewLocal(host.LocalOptions{Dir: o.Dir, Env: a.Env, Terminal: o.Terminal})
		if err != nil {
			return Place{}, err
		}
		return a.Here(h), nil
	}
	// What the service changed on SSH_HOST is undone with the same login.
	if own, password, err := a.Book().Service(); err == nil && own.Name == t.Name {
		t.KeyPath, o.Password = cmp.Or(t.KeyPath, own.KeyPath), cmp.Or(o.Password, password)
	}
	mounted := t.Mode == remote.Sandbox
	if !mounted {
		t.Workspace = cmp.Or(a.Flags.Workspace, t.Workspace)
	}
	h, err := a.Book().Dial(ctx, t, remote.Options{
		Env: a.Env, Ask: ui.Approver, Notify: ui.Sink.Notice, Password: o.Password, Dir: cmp.Or(o.Dir, a.Flags.Dir),
	})
	if err != nil {
		return Place{}, err
	}
	return Place{Host: h, Workspace: h.Target().Workspace, Policy: t.Policy, Mounted: mounted}, nil
}

// ledgerName is the target under which the place's changes are recorded.
func (p Place) ledgerName() string {
	if p.Mounted {
		return host.LocalName
	}
	return p.Host.Name()
}

// A reach finds targets' files for undo, and holds what it opened for that until it is closed.
type reach struct {
	app  *App
	ui   UI
	near host.Host // one that is open already; may be nil

	mu      sync.Mutex
	dials   map[string]func() (Place, error)
	root    files.System
	release []func()
}

func (r *reach) files(ctx context.Context, target string, sudo bool) (files.System, error) {
	switch {
	case target == host.LocalName && sudo:
		return r.localRoot(), nil
	case target == host.LocalName:
		return files.Local(), nil
	case r.near != nil && target == r.near.Name():
		return files.For(r.near, sudo), nil
	}
	r.mu.Lock()
	dial := r.dials[target]
	if dial == nil {
		dial = sync.OnceValues(func() (Place, error) { return r.dial(ctx, target) })
		r.dials[target] = dial
	}
	r.mu.Unlock()
	place, err := dial()
	if err != nil {
		return nil, err
	}
	return files.For(place.Host, sudo), nil
}

func (r *reach) dial(ctx context.Context, name string) (Place, error) {
	target, err := r.app.Target(name)
	if err != nil {
		return Place{}, err
	}
	// The directory that a flag names is not needed, and may be what undo is to bring back.
	place, err := r.app.Dial(ctx, target, r.ui, DialOptions{Dir: "/"})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.release = append(r.release, func() { _ = place.Host.Close() })
	}
	return place, err
}

func (r *reach) localRoot() files.System {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.root == nil {
		root, release := remote.LocalSudo(remote.Options{Env: r.app.Env, Ask: r.ui.Approver})
		r.root, r.release = root, append(r.release, release)
	}
	return r.root
}

func (a *App) reach(ui UI, near host.Host) *reach {
	return &reach{app: a, ui: ui, near: near, dials: map[string]func() (Place, error){}}
}

func (r *reach) close() {
	for _, release := range r.release {
		release()
	}
}

// TargetTable lists targets for people.
func TargetTable(entries []hosts.Entry) string {
	if len(entries) == 0 {
		return "no hosts yet: belay ssh USER@HOST connects to one, and remembers it"
	}
	rows := [][]string{{"NAME", "ADDRESS", "TAGS", "FROM"}}
	for _, e := range entries {
		rows = append(rows, []string{e.Name, e.Where, strings.Join(e.Tags, ","), string(e.Source)})
	}
	return plain.Table(rows)
}
