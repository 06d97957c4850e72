// Package remote reaches servers through the system's ssh, and containers through
// docker, podman or kubectl, with nothing installed and nothing left on the far side.
//
// The directory and exports that carry over between commands are kept on this
// side, so they outlive a dropped link. A command is never sent twice.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"sync"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

// Options are what Dial needs besides the target. All are optional.
type Options struct {
	Home     string         // belay's; holds the control sockets
	Env      []string       // the client program's environment, which also locates it; nil is this process's
	Ask      event.Approver // answers ssh's and sudo's questions; it may be called from any goroutine
	Notify   func(string)   // is told of reconnections, of keys that wait for a touch, and of what undo cannot save
	Vault    Vault
	Probes   Probes
	Password string // answers the target's own password prompt
	Dir      string // where to start; by default the target's workspace, else where its shell starts
}

// A Vault remembers passwords in the operating system's keyring.
type Vault interface {
	CheckKeyring() error
	Get(name string) (string, error)
	SetKeyringOnly(name, value string) error
	Delete(name string) error
}

// A transport starts shells on a target.
type transport interface {
	// connect makes sure of the connection that shells share, and reports whether it made a new one.
	connect(ctx context.Context) (fresh bool, err error)
	// shell is a client command that runs POSIX sh on its standard input.
	shell() []string
	// terminal is a client command that runs script with a terminal.
	terminal(script string) []string
	environ() []string
	// explain turns what a failed client said into an error.
	explain(said string) error
	close()
}

// A Host is a target without a terminal. It is safe for concurrent use, and reconnects when it is next needed.
type Host struct {
	target    Target
	opts      Options
	transport transport
	pool      pool
	sudo      sudoer
	running   chan struct{} // holds a token while a command runs
	first     greeting
	noXattrs  sync.Once // the user has been told that they cannot be saved

	mu      sync.Mutex
	dir     string
	changes map[string]*string // what commands have exported; nil is unset
	info    *host.Info
}

// Dial connects to t, asking for whatever that takes.
func Dial(ctx context.Context, t Target, o Options) (*Host, error) {
	t.Name = cmp.Or(t.Name, t.Address())
	if err := t.Validate(); err != nil {
		return nil, err
	}
	o.fillIn()
	tr, err := newTransport(ctx, t, o)
	if err != nil {
		return nil, err
	}
	h := newHost(t, o, tr)
	if err := h.enter(ctx, cmp.Or(o.Dir, t.Workspace)); err != nil {
		_ = h.Close()
		return nil, err
	}
	if o.Dir == "" && t.Workspace != "" {
		h.target.Workspace = h.dir // a relative one would mean something else from inside itself
	}
	return h, nil
}

func (o *Options) fillIn() {
	if o.Env == nil {
		o.Env = os.Environ()
	}
	if o.Ask == nil {
		o.Ask = event.Nobody{}
	}
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
}

func newHost(t Target, o Options, tr transport) *Host {
	h := &Host{target: t, opts: o, transport: tr, running: make(chan struct{}, 1), changes: map[string]*string{}}
	h.pool.init()
	return h
}

func newTransport(ctx context.Context, t Target, o Options) (transport, error) {
	if t.Mode == "" || t.Mode == SSH {
		return newSSH(ctx, t, o)
	}
	return newContainer(t, o)
}

// enter opens the first channel and moves to dir.
func (h *Host) enter(ctx context.Context, dir string) error {
	c, err := h.acquire(ctx, false)
	if err != nil {
		return err
	}
	h.first, h.dir = c.greeting, cmp.Or(c.env["PWD"], "/")
	h.pool.release(c, false)
	if dir == "" {
		return nil
	}
	st, _ := h.State(ctx)
	dir = st.Abs(dir)
	out, err := h.output(ctx, request{script: plain.Quote("cd", dir) + " && pwd"})
	if _, failed := errors.AsType[*scriptError](err); failed {
		return hint.Usagef("name a directory that exists there", "cannot enter %q on %s", dir, h.Name())
	}
	h.dir = chomp(string(out))
	return err
}

// Name is the target's name.
func (h *Host) Name() string { return h.target.Name }

// Target is what was dialled. If the shell started in its workspace, that is absolute.
func (h *Host) Target() Target { return h.target }

// State takes no round trip.
func (h *Host) State(context.Context) (host.State, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	env := applied(h.first.env, h.changes)
	env["PWD"] = h.dir
	_, shell := h.first.shell()
	return host.State{Shell: shell, Dir: h.dir, Home: cmp.Or(env["HOME"], "/"), User: h.first.user, Env: env}, nil
}

func applied(base map[string]string, changes map[string]*string) map[string]string {
	env := maps.Clone(base)
	for name, value := range changes {
		if value == nil {
			delete(env, name)
		} else {
			env[name] = *value
		}
	}
	return env
}

// TerminalArgv is a command that runs POSIX sh text on the target with a terminal, over the same connection.
func (h *Host) TerminalArgv(script string) []string { return h.transport.terminal(script) }

// TerminalEnv is the whole environment for TerminalArgv.
func (h *Host) TerminalEnv() []string { return h.transport.environ() }

// Ping makes one round trip, reconnecting first if need be.
func (h *Host) Ping(ctx context.Context) error {
	_, err := h.output(ctx, request{script: ":"})
	return err
}

// Close ends belay's shells on the target. An SSH connection lingers for Persist.
func (h *Host) Close() error {
	h.pool.close()
	h.transport.close()
	return nil
}

// client is a command that neither reads the user's terminal nor gets its Ctrl+C.
func client(argv, env []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = env
	detach(cmd)
	return cmd
}

func (h *Host) outcomeUnknown() error {
	return &hint.Error{
		Err:  fmt.Errorf("%s: %w", h.Name(), host.ErrOutcomeUnknown),
		Hint: "it may have finished or may still run; check before running it again",
	}
}
