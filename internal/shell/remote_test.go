//go:build unix

package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/host"
	"belay/internal/remote"
	"belay/internal/remote/sshtest"
)

// farAway reaches an account the way a container's client does: by a command with a terminal.
func farAway(t *testing.T, o Options) Options {
	t.Helper()
	side, err := host.NewLocal(host.LocalOptions{})
	if err != nil {
		t.Fatal(err)
	}
	o.Remote = &Remote{
		Host: side, Env: append(o.Env, "XDG_RUNTIME_DIR="+t.TempDir()), Dir: o.Dir, History: filepath.Join(o.Home, "history"),
		Argv: func(script string) []string {
			return []string{"/bin/sh", "-c", `printf 'Banner\033]7770;\007\n'; ` + script}
		},
	}
	return o
}

func TestARemoteShell(t *testing.T) {
	each(t, []string{"bash", "zsh", "fish", "ash"}, func(t *testing.T, shell string) {
		o := farAway(t, account(t, shell, ""))
		o.Remote.OnConnect = []string{"export ON=connect", "echo $ON"}
		u := sitAt(t, shell, o)
		if r := u.ran("echo $ON"); r.Tail != "connect" {
			t.Errorf("%+v", r)
		}
		l := u.task("what's there")
		u.expect("mkdir sub && cd sub && echo '中 \\ ~.'", "中 \\ ~.\n", 0)
		if s := u.state(); s.Dir != u.home+"/sub" || s.Env["ON"] != "connect" {
			t.Errorf("%+v", s)
		}
		r := u.do(host.Command{Text: `sh -c 'trap "" INT; echo deaf; exec sleep 600'`, Timeout: 20 * time.Millisecond, OnTimeout: u.once("deaf", host.Stop)})
		if !r.TimedOut {
			t.Errorf("%+v", r)
		}
		l.Done("exit 3")
		u.keys("\r")
		u.next("exit 3").Run("exit 3")
		if code, err := u.Wait(); code != 3 || err != nil {
			t.Errorf("ended with %d, %v", code, err)
		}
		if _, err := os.Stat(u.link.dir()); err == nil {
			t.Error("the private directory was left")
		}
		if shell == "fish" {
			return // it keeps its history on the target
		}
		for _, name := range []string{".bash_history", ".zsh_history", ".ash_history"} {
			if data, _ := os.ReadFile(filepath.Join(u.home, name)); len(data) > 0 {
				t.Errorf("%s holds %q", name, data)
			}
		}
		o.Remote.OnConnect = nil
		u = sitAt(t, shell, o)
		u.keys(up + up + "\r")
		u.next("what's there")
	})
}

func TestATargetThatCannotHostAShell(t *testing.T) {
	o := farAway(t, account(t, "bash", ""))
	o.Remote.Argv = func(string) []string { return []string{"/bin/sh", "-c", "echo No such container; exit 1"} }
	if _, err := Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), "No such container") {
		t.Errorf("got %v", err)
	}
}

func TestOverSSH(t *testing.T) {
	each(t, hooked, func(t *testing.T, shell string) {
		path, err := exec.LookPath(shell)
		if err != nil {
			t.Skip(err)
		}
		server := sshtest.Start(t, sshtest.Options{Shell: path, Latency: 5 * time.Millisecond})
		for name, text := range map[string]string{
			rcFiles[shell][0]: rcFiles[shell][1] + "echo a noisy rc file\n", ".bash_profile": ". ~/.bashrc\n",
			".local/share/fish/generated_completions/.keep": "", ".cache/fish/generated_completions/.keep": "",
		} {
			if err := server.WriteFile(name, text); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.Chmod(server.Home, 0o555); err != nil {
			t.Fatal(err)
		}
		h, err := remote.Dial(t.Context(), remote.Target{Name: sshtest.Alias, Host: sshtest.Alias},
			remote.Options{Home: t.TempDir(), Env: append(server.Env(), "TERM=xterm")})
		if err != nil {
			t.Fatal(err)
		}
		defer h.Close()
		u := sitAt(t, shell, Options{Remote: &Remote{Host: h, Argv: h.TerminalArgv, Env: h.TerminalEnv(), Dir: "/usr"}})
		if r := u.command("greet afar"); r.Tail != "hello from afar" {
			t.Errorf("%+v", r)
		}
		u.task("who's there")
		u.expect("id -un; cd bin", server.User+"\n", 0)
		failed := make(chan error)
		go func() {
			_, err := u.Run(u.ctx(), host.Command{Text: "echo running; sleep 60"})
			failed <- err
		}()
		u.see("running")
		server.Cut()
		if err := <-failed; !errors.Is(err, host.ErrOutcomeUnknown) {
			t.Errorf("after the cut: %v", err)
		}
		if _, err := u.Wait(); !errors.Is(err, ErrLinkLost) || u.state().Dir != "/usr/bin" || u.Name() != sshtest.Alias {
			t.Errorf("%v, last in %s", err, u.state().Dir)
		}
	})
}
