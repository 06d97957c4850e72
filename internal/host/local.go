package host

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"belay/internal/hint"
)

// LocalOptions say how a Local starts.
type LocalOptions struct {
	Dir   string   // "": the current directory
	Env   []string // nil: belay's own environment
	Shell string   // a POSIX shell; "": bash, or sh where there is none
	// Terminal lets commands use belay's own terminal. Otherwise they have none,
	// so one that wants a password fails rather than waits.
	Terminal bool
}

// Local is this machine without a wrapped shell. Each command gets a new shell
// process, which starts with the directory and exports that the last one left.
type Local struct {
	shell    string
	terminal bool

	mu  sync.Mutex
	dir string
	env map[string]string
}

// NewLocal starts no process, so it costs next to nothing.
func NewLocal(o LocalOptions) (*Local, error) {
	dir, err := filepath.Abs(o.Dir)
	if err == nil {
		_, err = os.Stat(dir + string(filepath.Separator) + ".")
	}
	if err != nil && o.Dir == "" {
		return nil, hint.Usagef("cd to one that exists; if belay changed this one, belay undo works from here", "the current directory is gone or closed: %w", err)
	}
	if err != nil {
		return nil, hint.Usagef("name a directory that exists", "cannot start in %q: %w", cmp.Or(dir, o.Dir), err)
	}
	if o.Env == nil {
		o.Env = os.Environ()
	}
	return &Local{shell: cmp.Or(o.Shell, defaultShell()), terminal: o.Terminal, dir: dir, env: EnvMap(o.Env)}, nil
}

// EnvMap turns NAME=value pairs into a map.
func EnvMap(pairs []string) map[string]string {
	env := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// Name is LocalName.
func (*Local) Name() string { return LocalName }

// Info is LocalInfo.
func (*Local) Info(context.Context) (Info, error) { return LocalInfo(), nil }

// FS is LocalFS.
func (*Local) FS() FS { return LocalFS{} }

// Close leaves background commands running, as a shell does.
func (*Local) Close() error { return nil }

// State is what the next command will start with.
func (l *Local) State(context.Context) (State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The last command may have removed the directory that it ran in.
	for _, err := os.Stat(l.dir); err != nil && l.dir != filepath.Dir(l.dir); _, err = os.Stat(l.dir) {
		l.dir = filepath.Dir(l.dir)
	}
	s := State{
		Shell: dialect(l.shell), Dir: filepath.ToSlash(l.dir), Env: maps.Clone(l.env), Functions: map[string]bool{},
		Home: filepath.ToSlash(cmp.Or(l.env["HOME"], l.env["USERPROFILE"])), User: cmp.Or(l.env["USER"], l.env["USERNAME"]),
	}
	s.Env["PWD"] = l.dir
	for name := range l.env {
		if exported, ok := strings.CutPrefix(name, "BASH_FUNC_"); ok {
			s.Functions[strings.TrimRight(exported, "%()")] = true
		}
	}
	return s, nil
}

func dialect(shell string) string {
	switch name := strings.TrimSuffix(filepath.Base(shell), ".exe"); name {
	case "bash", "zsh", "pwsh":
		return name
	case "powershell":
		return "pwsh"
	}
	return "sh"
}

// keepState runs $1 and, however that ends, writes the directory and exports to descriptor 9.
const keepState = `trap '{ set +eu; printf "%s\0" "$PWD"; command -p env -0; } >&9 2>/dev/null' EXIT; __belay_text=$1; shift; eval "$__belay_text"`

// Run runs c in a new shell.
func (l *Local) Run(ctx context.Context, c Command) (Result, error) {
	s, _ := l.State(ctx)
	argv := append(append([]string{}, c.Wrap...), l.shell, "-c", c.Text)
	var state *os.File
	switch {
	case s.Shell == "pwsh":
		argv = []string{l.shell, "-NoProfile", "-NonInteractive", "-Command", c.Text}
	case c.Wrap == nil:
		var err error
		if state, err = os.CreateTemp("", "belay-state"); err != nil {
			return Result{}, fmt.Errorf("cannot run the command: %w", err)
		}
		defer state.Close()
		_ = os.Remove(state.Name())
		argv = []string{l.shell, "-c", keepState, s.Shell, c.Text}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = filepath.FromSlash(s.Dir)
	if !l.terminal {
		maps.Copy(s.Env, map[string]string{"PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"})
	}
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if state != nil {
		cmd.ExtraFiles = []*os.File{6: state}
	}
	result, err := follow(ctx, cmd, c, l.terminal)
	if state != nil && err == nil && !result.Backgrounded {
		l.adopt(state)
	}
	return result, err
}

// adopt takes over what a shell left, unless it was killed or replaced before it could say.
func (l *Local) adopt(state *os.File) {
	data, err := io.ReadAll(io.NewSectionReader(state, 0, 8<<20))
	fields := strings.Split(string(data), "\x00")
	if err != nil || len(fields) < 3 || !filepath.IsAbs(fields[0]) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	env := EnvMap(fields[1:])
	env["SHLVL"] = cmp.Or(l.env["SHLVL"], "0")
	l.dir, l.env = fields[0], env
}
