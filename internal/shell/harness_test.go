//go:build unix

package shell

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/host"
)

const patience = 60 * time.Second

// Each shell has a two-line prompt, an alias and a function.
var rcFiles = map[string][2]string{
	"bash": {".bashrc", "PS1='top-line\\nready> '\nalias greet='echo hello from'\nmyfn() { echo in myfn; }\n"},
	"zsh": {".zshrc", "PROMPT=$'top-line\\nready> ' RPROMPT=right-side HISTFILE=~/.zsh_history SAVEHIST=100 HISTSIZE=100\n" +
		"setopt share_history\nbindkey -e\nprecmd_functions=()\nalias greet='echo hello from'\nmyfn() { echo in myfn; }\n"},
	"fish": {".config/fish/config.fish", "set fish_greeting\nset fish_autosuggestion_enabled 0\nfunction fish_prompt; echo top-line; echo -n 'ready> '; end\n" +
		"alias greet='echo hello from'\nfunction myfn; echo in myfn; end\n"},
	"pwsh": {".config/powershell/profile.ps1", "function prompt { \"top-line`nready> \" }\nSet-Alias greet Write-Output\nfunction myfn { 'in myfn' }\n"},
	"dash": {".shrc", "PS1='top-line\nready> '\nalias greet='echo hello from'\nmyfn() { echo in myfn; }\n"},
}

var (
	hooked    = []string{"bash", "zsh", "fish"}
	allShells = []string{"bash", "zsh", "fish", "dash", "ash", "sh"} // sh is bash, with the plain editor
)

type screen struct {
	mu      sync.Mutex
	data    []byte
	changed chan struct{}
	cursor  bool
	replies chan string // to the queries of fish 4 and PowerShell
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.data = append(s.data, p...)
	if s.cursor && strings.Contains(string(p), "\x1b[6n") {
		line := s.data[bytes.LastIndexByte(s.data, '\n')+1:]
		s.replies <- fmt.Sprintf("\x1b[1;%dR", min(len(ansi.Strip(string(line))), 7)+1)
	}
	if strings.Contains(string(p), attributesQuery) {
		s.replies <- attributesReply
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
	return len(p), nil
}

func (s *screen) raw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.data)
}

// A user sits at a Session.
type user struct {
	*Session
	t           *testing.T
	shell, home string
	screen      *screen
	seen        int
}

func each(t *testing.T, shells []string, test func(t *testing.T, shell string)) {
	t.Parallel()
	for _, shell := range shells {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			test(t, shell)
		})
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// account makes a home for shell, and the options that start it there.
func account(t testing.TB, shell, rc string) Options {
	t.Helper()
	program := map[string]string{"ash": "busybox", "sh": "bash"}[shell]
	if program == "" {
		program = shell
	}
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("%s is not installed", program)
	}
	home, _ := filepath.EvalSymlinks(t.TempDir())
	if program != shell {
		link := filepath.Join(t.TempDir(), shell)
		if err := os.Symlink(path, link); err != nil {
			t.Fatal(err)
		}
		path = link
	}
	file, ok := rcFiles[shell]
	if !ok {
		file = rcFiles["dash"]
	}
	write(t, filepath.Join(home, ".shrc"), rcFiles["dash"][1])
	write(t, filepath.Join(home, file[0]), file[1]+rc+"\n")
	// Without this directory, fish starts a long background job to fill it.
	for _, dir := range []string{".local/share", ".cache"} {
		write(t, filepath.Join(home, dir, "fish/generated_completions/.keep"), "")
	}
	return Options{Path: path, Dir: home, Home: t.TempDir(), Cols: 100, Rows: 30, Env: []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TERM=xterm", "LANG=C.UTF-8", "USER=tester",
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "ENV=" + home + "/.shrc", "SHELL=" + path,
	}}
}

func sit(t *testing.T, shell, rc string) *user { return sitAt(t, shell, account(t, shell, rc)) }

func sitAt(t *testing.T, shell string, o Options) *user {
	t.Helper()
	u := &user{t: t, shell: shell, home: o.Dir, screen: &screen{changed: make(chan struct{}, 1), replies: make(chan string, 1000), cursor: shell == "pwsh"}}
	o.Out = u.screen
	var err error
	if u.Session, err = Start(u.ctx(), o); err != nil {
		t.Fatal(err)
	}
	go func() {
		for {
			select {
			case reply := <-u.screen.replies:
				u.keys(reply)
			case <-u.done:
				return
			}
		}
	}()
	t.Cleanup(func() {
		_ = u.Close()
		if raw := u.screen.raw(); t.Failed() {
			t.Logf("screen: %q", raw[max(len(raw)-700, 0):])
		}
	})
	u.see("ready> ")
	return u
}

func (u *user) ctx() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	u.t.Cleanup(cancel)
	return ctx
}

func (u *user) keys(keys string) { u.Write([]byte(keys)) }

// see waits for text to appear after what was last seen.
func (u *user) see(text string) {
	u.t.Helper()
	for limit := time.After(patience); ; {
		shown := ansi.Strip(u.screen.raw())
		if i := strings.Index(shown[min(u.seen, len(shown)):], text); i >= 0 {
			u.seen += i + len(text)
			return
		}
		select {
		case <-u.screen.changed:
		case <-limit:
			u.t.Fatalf("%q never appeared", text)
		}
	}
}

func (u *user) next(want string) *Line {
	u.t.Helper()
	select {
	case l, ok := <-u.Lines():
		if !ok {
			u.t.Fatal("the shell ended")
		}
		if l.Text != want {
			u.t.Fatalf("line %q, want %q", l.Text, want)
		}
		return l
	case <-time.After(patience):
		u.t.Fatalf("the line %q never came", want)
		return nil
	}
}

func (u *user) until(what string, ready func() bool) {
	u.t.Helper()
	if err := u.await(u.ctx(), ready); err != nil {
		u.t.Fatalf("waiting for %s: %v", what, err)
	}
}

// command types a command, lets it run, and gives its record.
func (u *user) command(text string) Ran {
	u.t.Helper()
	u.keys(text + "\r")
	u.next(text).Run(text)
	return u.ran(text)
}

func (u *user) ran(text string) (r Ran) {
	u.t.Helper()
	u.until(text, func() bool {
		if len(u.recent) > 0 {
			r = u.recent[len(u.recent)-1]
		}
		return r.Command == text && u.idle && u.request == nil
	})
	return r
}

func (u *user) task(text string) *Line {
	u.t.Helper()
	u.keys(text + "\r")
	l := u.next(text)
	l.Take()
	return l
}

func (u *user) do(c host.Command) host.Result {
	u.t.Helper()
	r, err := u.Run(u.ctx(), c)
	if err != nil {
		u.t.Fatalf("%q: %v", c.Text, err)
	}
	return r
}

// start runs c while the test goes on.
func (u *user) start(ctx context.Context, c host.Command) func() host.Result {
	var r host.Result
	done := make(chan error, 1)
	go func() {
		var err error
		r, err = u.Run(ctx, c)
		done <- err
	}()
	return func() host.Result {
		u.t.Helper()
		if err := <-done; err != nil {
			u.t.Fatalf("%q: %v", c.Text, err)
		}
		return r
	}
}

func (u *user) expect(text, output string, code int) {
	u.t.Helper()
	if r := u.do(host.Command{Text: text}); r.Stdout != output || r.ExitCode != code || r.Interrupted {
		u.t.Fatalf("%q gave %+v, want %q and status %d", text, r, output, code)
	}
}

func (u *user) state() host.State {
	u.t.Helper()
	s, err := u.State(u.ctx())
	if err != nil {
		u.t.Fatal(err)
	}
	return s
}
