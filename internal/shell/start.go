package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"belay/internal/hint"
	"belay/internal/host"
)

// Start starts the shell. It does not wait for the first prompt, since an rc file may want the keyboard.
func Start(ctx context.Context, o Options) (*Session, error) {
	if o.Cols <= 0 || o.Rows <= 0 {
		o.Cols, o.Rows = 80, 24
	}
	if o.Out == nil {
		o.Out = io.Discard
	}
	s := &Session{
		remote: o.Remote, out: o.Out, lines: make(chan *Line, 1), done: make(chan struct{}), changed: make(chan struct{}),
		display: display{cols: o.Cols, hidden: o.Out == io.Discard}, // with no screen, belay answers the shell's queries
	}
	s.scanner = scanner{last: newSecret(), text: s.onText, mark: s.onMark}
	prepare := s.prepareLocal
	if o.Remote != nil {
		prepare = s.prepareRemote
	}
	cmd, err := prepare(ctx, o)
	if err == nil {
		s.queried = s.dialect.queries
		s.term, err = startTerminal(cmd, o.Cols, o.Rows, markPrefix+s.scanner.last+";over;\a")
	}
	if err != nil {
		if s.link != nil {
			s.link.close()
		}
		return nil, err
	}
	go s.follow()
	return s, nil
}

func (s *Session) prepareLocal(_ context.Context, o Options) (cmd *exec.Cmd, err error) {
	if o.Env == nil {
		o.Env = os.Environ()
	}
	env := host.EnvMap(o.Env)
	name := cmp.Or(o.Path, env["SHELL"], defaultShell())
	if s.dialect, err = dialectOf(name); err != nil {
		return nil, err
	}
	if s.program, err = exec.LookPath(name); err == nil {
		s.program, err = filepath.Abs(s.program)
	}
	if err != nil {
		return nil, hint.Usagef("name an installed shell with --shell", "cannot start the shell: %w", err)
	}
	if info, err := os.Stat(cmp.Or(o.Dir, ".")); o.Dir != "" && (err != nil || !info.IsDir()) {
		return nil, hint.Usagef("name a directory that exists", "cannot start in %q", o.Dir)
	}
	s.history = &history{}
	if o.Home != "" {
		s.history.path = filepath.Join(o.Home, "history", "plain-editor")
	}
	link, err := newLocalLink(o.Home, func() *terminal { return s.term })
	if err != nil {
		return nil, err
	}
	s.link = link
	if err := s.install(false, nil); err != nil {
		return nil, err
	}
	args, extra := s.dialect.launch(link.dir(), false)
	cmd = exec.Command(s.program, args...)
	cmd.Dir, cmd.Env = o.Dir, append(o.Env[:len(o.Env):len(o.Env)], "BELAY=1")
	if o.Dir != "" {
		dir, _ := filepath.Abs(o.Dir)
		cmd.Env = append(cmd.Env, "PWD="+dir)
	}
	for _, pair := range extra {
		if name, ok := strings.CutPrefix(pair[1], "$"); ok {
			pair[1] = env[name]
		}
		cmd.Env = append(cmd.Env, pair[0]+"="+pair[1])
	}
	return cmd, nil
}

func (s *Session) prepareRemote(ctx context.Context, o Options) (*exec.Cmd, error) {
	r := o.Remote
	s.history = &history{path: r.History}
	if err := s.history.load(); err != nil {
		return nil, err
	}
	link, err := dialLink(ctx, r)
	if err != nil {
		return nil, err
	}
	s.link, s.program = link, link.shell
	if s.dialect, err = dialectOf(link.shell); err != nil {
		return nil, err
	}
	if err := s.install(link.login, s.history.entries); err != nil {
		return nil, err
	}
	if _, err := link.call(ctx, ":"); err != nil {
		return nil, err
	}
	for _, command := range r.OnConnect {
		s.queue = append(s.queue, &request{verb: verbEdit, text: command})
	}
	args, extra := s.dialect.launch(link.dir(), link.login)
	script := "export BELAY=1; "
	if r.Dir != "" {
		script += "cd -- " + quotePOSIX(r.Dir) + " 2>/dev/null; "
	}
	for _, pair := range extra {
		value := quotePOSIX(pair[1])
		if strings.HasPrefix(pair[1], "$") {
			value = `"` + pair[1] + `"`
		}
		script += "export " + pair[0] + "=" + value + "; "
	}
	script += "exec"
	for _, word := range append([]string{link.shell}, args...) {
		script += " " + quotePOSIX(word)
	}
	return r.command(script), nil
}

func (r *Remote) command(script string) *exec.Cmd {
	argv := r.Argv(script)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = r.Env
	return cmd
}

// install writes the hooks, and the history that a remote shell starts with.
func (s *Session) install(login bool, earlier []string) error {
	d := s.dialect
	flag := map[bool]string{true: "1"}
	var preamble, remember strings.Builder
	for _, v := range [][2]string{
		{"dir", s.link.dir()}, {"key", s.scanner.offer()}, {"login", flag[login]}, {"history", flag[s.remote != nil && s.remote.History != ""]},
	} {
		fmt.Fprintf(&preamble, d.assign, "__belay_"+v[0], d.quote(v[1]))
	}
	files := d.files(preamble.String())
	if s.remote != nil {
		for _, line := range earlier {
			fmt.Fprintf(&remember, "__belay_remember %s\n", d.quote(line))
		}
		files["earlier"] = remember.String()
	}
	for name, text := range files {
		if err := s.link.put(name, text); err != nil {
			return err
		}
	}
	return nil
}
