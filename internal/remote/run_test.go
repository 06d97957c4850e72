//go:build linux

package remote_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/remote/sshtest"
)

// behavesLikeAShell is what every kind of target must do. dir is one that the target can enter.
func behavesLikeAShell(t *testing.T, h host.Host, dir string) {
	t.Helper()
	r, err := h.Run(t.Context(), host.Command{Text: "echo out; printf err >&2; exit 7"})
	if check(t, err); r.Stdout != "out\n" || r.Stderr != "err" || r.ExitCode != 7 {
		t.Fatalf("%+v", r)
	}
	const odd = "it's \"$x\" \\ `y`\n\tnaïve"
	sh(t, h, plain.Quote("cd", dir)+"; "+plain.Quote("export", "KEPT="+odd, "GONE=1"))
	sh(t, h, "unset GONE")
	wantOutput(t, h, `printf '%s|%s|%s' "$PWD" "$KEPT" "${GONE-unset}"`, dir+"|"+odd+"|unset")
	if state, _ := h.State(t.Context()); state.Dir != dir || state.Env["KEPT"] != odd {
		t.Fatalf("%+v", state)
	}
	if r, err = h.Run(t.Context(), host.Command{Text: "echo 'unclosed"}); err != nil || r.ExitCode == 0 {
		t.Fatal(r, err)
	}
	wantOutput(t, h, "cat; echo no input", "no input")

	if r, err = h.Run(t.Context(), host.Command{Text: "read answer"}); !strings.Contains(r.Note, "no terminal") {
		t.Fatal(r, err)
	}
	binary := bytes.Repeat([]byte("\x00\x1e\xff\r\n"), 50_000)
	var echoed bytes.Buffer
	_, err = h.Run(t.Context(), host.Command{Text: "cat", Stdin: bytes.NewReader(binary), Stdout: &echoed})
	if check(t, err); !bytes.Equal(echoed.Bytes(), binary) {
		t.Fatalf("%d of %d bytes came back", echoed.Len(), len(binary))
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err = h.Run(ctx, host.Command{Text: "sleep 600 & echo $!; wait", Stdout: &trigger{do: cancel}})
	if check(t, err); !r.Interrupted || r.Stdout == "" {
		t.Fatalf("%+v", r)
	}
	eventually(t, "its child ends", func() bool { return !alive(r.Stdout) })
}

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestLoginShells(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "ash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			s := sshtest.Start(t, sshtest.Options{Shell: shell, NoSFTP: true, Banner: "Authorised users only\n"})
			for _, rc := range []string{".bashrc", ".zshenv", ".config/fish/config.fish"} {
				check(t, s.WriteFile(rc, "echo Welcome; printf 'no newline'; echo warning >&2\n"))
			}
			check(t, os.Chmod(s.Home+"/.config/fish", 0o555))
			check(t, os.Chmod(s.Home, 0o555))
			h := dial(t, options(s))
			behavesLikeAShell(t, h, s.Home+"/.config")
			if e, err := h.FS().Stat(t.Context(), s.Home); err != nil || !e.Mode.IsDir() {
				t.Fatal(e, err)
			}
		})
	}
}

func TestWhereShIsBashAndThereIsNoSetsid(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Programs: likeRedHat})
	behavesLikeAShell(t, dial(t, options(s)), s.Dir)
}

func TestNothingIsLeftBehind(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{})
	h := dial(t, options(s))
	channel := sh(t, h, `p=$$; while up=$(ps -o ppid= -p $p) && [ "$(ps -o comm= -p $up)" = sh ]; do p=$up; done; echo $p`)
	if !alive(channel) {
		t.Fatalf("%q is not the channel's shell", channel)
	}
	_, err := h.Info(t.Context())
	check(t, errors.Join(err, h.Close()))
	eventually(t, "the shell ends", func() bool { return !alive(channel) })
	if left, _ := os.ReadDir(s.Home); len(left) > 0 {
		t.Errorf("the home holds %v", left)
	}
	wantError(t, h.Ping(t.Context()), "closed")
}

func TestTimeoutsAndBackgroundChildren(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{})
	h := dial(t, options(s))
	r, err := h.Run(t.Context(), host.Command{Text: "trap '' TERM; sleep 600", Timeout: 100 * time.Millisecond})
	if check(t, err); !r.TimedOut {
		t.Fatalf("%+v", r)
	}

	sh(t, h, "mkfifo one two")
	sh(t, h, "(read -r _ <one; echo late; echo later >&2; touch survived) &")
	wantOutput(t, h, "echo >one; until [ -e survived ]; do sleep 0.02; done; echo mine", "mine")

	r, err = h.Run(t.Context(), host.Command{
		Text: "read -r _ <two; echo more; touch finished", Timeout: time.Millisecond,
		OnTimeout: func(context.Context) host.TimeoutChoice { return host.Background },
	})
	if check(t, err); !r.Backgrounded {
		t.Fatalf("%+v", r)
	}
	sh(t, h, "echo >two")
	eventually(t, "it finishes", func() bool { return exists(s.Home + "/finished") })

	if r, err = h.Run(t.Context(), host.Command{Text: "seq 300000", MaxOutput: 1000}); !r.Truncated || !strings.HasSuffix(r.Stdout, "\n300000\n") {
		t.Fatal(r, err)
	}
}

func TestADirectoryThatIsGone(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{})
	o := options(s)
	o.Dir = "~/app"
	_, err := tryDial(t, o)
	wantError(t, err, "cannot enter")
	check(t, s.WriteFile("app/a", ""))
	h, err := tryTarget(t, remote.Target{Name: sshtest.Alias, Workspace: "app"}, options(s))
	if check(t, err); h.Target().Workspace != s.Home+"/app" {
		t.Fatalf("%+v", h.Target())
	}
	check(t, os.RemoveAll(s.Home+"/app"))
	_, err = h.Run(t.Context(), host.Command{Text: "touch ran"})
	if wantError(t, err, "nothing ran"); exists(s.Home + "/ran") {
		t.Fatal("it ran elsewhere")
	}
	wantOutput(t, h, "pwd", s.Home)
}

func TestALinkThatDropsMidCommand(t *testing.T) {
	t.Parallel()
	for name, drop := range map[string]func(*sshtest.Proxy){"cut": (*sshtest.Proxy).Cut, "silent": (*sshtest.Proxy).Silence} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sshtest.Start(t, sshtest.Options{})
			o := options(s)
			var told atomic.Value
			o.Notify = func(text string) { told.Store(text) }
			h := dial(t, o)
			sh(t, h, "mkdir app; cd app; export KEPT=1")
			r, err := h.Run(t.Context(), host.Command{
				Text: "echo once >>runs; echo started; while [ -e runs ]; do sleep 0.1; done", Timeout: patience,
				Stdout: &trigger{do: func() { drop(s.Proxy) }},
			})
			if !errors.Is(err, host.ErrOutcomeUnknown) || r.Stdout != "started\n" {
				t.Fatal(r, err)
			}
			wantOutput(t, h, `cat runs; echo "$PWD $KEPT"`, "once\n"+s.Home+"/app 1")
			if told.Load() != "reconnected to "+sshtest.Alias {
				t.Errorf("the user was told %q", told.Load())
			}
		})
	}
}

type probes map[string]host.Info

func (p probes) Probe(name, stamp string) (host.Info, bool) {
	info, ok := p[name+stamp]
	return info, ok
}

func (p probes) SaveProbe(name, stamp string, info host.Info) error {
	p[name+stamp] = info
	return nil
}

var _ remote.Probes = probes{}

func TestTheProbeIsMadeOnce(t *testing.T) {
	t.Parallel()
	o, cache := options(sshtest.Start(t, sshtest.Options{})), probes{}
	o.Probes = cache
	got, err := dial(t, o).Info(t.Context())
	if want := host.LocalInfo(); err != nil || got.Distro != want.Distro || got.PackageManager != want.PackageManager || got.Tools != want.Tools {
		t.Fatalf("%+v, %v; want %+v", got, err, want)
	}
	for key := range cache {
		cache[key] = host.Info{Distro: "cached"}
	}
	if got, _ = dial(t, o).Info(t.Context()); got.Distro != "cached" {
		t.Fatalf("probed again: %+v", got)
	}
}
