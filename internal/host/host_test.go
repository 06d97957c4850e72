//go:build unix

package host

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

func newLocal(t *testing.T, shell string) (*Local, func(Command) Result) {
	l, err := NewLocal(LocalOptions{Dir: t.TempDir(), Shell: shell, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	return l, func(c Command) Result {
		t.Helper()
		r, err := l.Run(t.Context(), c)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
}

func TestStateCarriesOver(t *testing.T) {
	for _, shell := range []string{"", "/bin/sh"} {
		_, run := newLocal(t, shell)
		for _, step := range []struct {
			text, stdout string
			code         int
		}{
			{"mkdir 'a b'; cd 'a b'; export X='1\n2'; exit 3", "", 3},
			{`echo "${PWD##*/}" "$X" $#; echo e >&2`, "a b 1\n2 0\n", 0},
			{"set -e; false; echo no", "", 1},
			{`echo "unclosed`, "", 2},
			{"exec true", "", 0},
			{"cat <<'EOF'\n$x\n\n\ta!\nEOF", "$x\n\n\ta!\n", 0},
			{`rmdir "$PWD"`, "", 0},
			{`echo "$X"`, "1\n2\n", 0},
		} {
			if r := run(Command{Text: step.text}); r.Stdout != step.stdout || r.ExitCode != step.code {
				t.Errorf("%s %q: %+v", shell, step.text, r)
			}
		}
	}
}

func TestNothingHangs(t *testing.T) {
	l, run := newLocal(t, "")
	pid, err := strconv.Atoi(strings.TrimSpace(run(Command{Text: "sleep 600 & echo $!"}).Stdout))
	if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Errorf("the background child did not live on: %v", err)
	}
	if r := run(Command{Text: "sleep 600", Timeout: time.Millisecond}); !r.TimedOut {
		t.Errorf("time-out: %+v", r)
	}
	if r := run(Command{Text: `read -p "go? " a`}); r.ExitCode == 0 || !strings.Contains(r.Note, "terminal") {
		t.Errorf("question: %+v", r)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, _ := l.Run(ctx, Command{Text: "sleep 600"}); !r.Interrupted {
		t.Errorf("cancel: %+v", r)
	}
}

func TestOutputKeepsHeadAndTail(t *testing.T) {
	_, run := newLocal(t, "")
	r := run(Command{Text: "seq 500000", MaxOutput: 1000})
	if !r.Truncated || len(r.Stdout) > 1100 || !strings.HasPrefix(r.Stdout, "1\n2\n") || !strings.HasSuffix(r.Stdout, "\n500000\n") {
		t.Errorf("%+v", r)
	}
	for text, want := range map[string]string{
		"head -c 999 /dev/zero":              "[999 bytes of binary output]",
		`printf '1%%\r\033[1m中文\033[0m\r\n'`: "中文\n",
	} {
		if got := run(Command{Text: text}).Stdout; got != want {
			t.Errorf("%s: %q", text, got)
		}
	}
}

func TestWriteFileKeepsWhatTheFileIs(t *testing.T) {
	l, run := newLocal(t, "")
	run(Command{Text: "echo long old text >a; chmod 750 a; ln -s a soft; echo long old text >b; ln b hard; ln -s new/c dangling"})
	for _, name := range []string{"soft", "b", "dangling"} {
		if err := l.FS().WriteFile(t.Context(), filepath.Join(l.dir, name), strings.NewReader(name+"\n")); err != nil {
			t.Fatal(err)
		}
	}
	if l.FS().WriteFile(t.Context(), filepath.Join(l.dir, "b"), iotest.ErrReader(os.ErrClosed)) == nil {
		t.Error("a broken upload succeeded")
	}
	r := run(Command{Text: "test -L soft && test -x a && cat a hard new/c && ls -A | wc -l | tr -d ' '"})
	if r.Stdout != "soft\nb\ndangling\n6\n" {
		t.Errorf("%+v", r)
	}
}

func TestProbe(t *testing.T) {
	for output, want := range map[string]string{
		"Welcome!\nos=Linux\nID=\"centos\"\nID_LIKE=\"rhel fedora\"\nVERSION_ID=\"7\"\nhas.yum=1\nsystemd=1": "linux centos 7, packages: yum, init: systemd",
		"os=Linux\nID=fedora\nhas.apt-get=1\nhas.yum=1\nhas.dnf=1":                                           "linux fedora, packages: dnf",
		"os=Linux\r\nID=alpine\r\nhas.apk=1\r\nhas.rc-service=1\r\ntools=busybox":                            "linux alpine, packages: apk, init: openrc, tools: busybox",
		"os=Darwin\nVERSION=15.1\nhas.brew=1\nhas.launchctl=1":                                               "darwin macos 15.1, packages: brew, init: launchd",
	} {
		if got := ParseProbe(output).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	out, _ := exec.Command("sh", "-c", ProbeScript).Output()
	if got, want := ParseProbe(string(out)), LocalInfo(); got.PackageManager != want.PackageManager || got.Tools != want.Tools || got.Kernel != want.Kernel {
		t.Errorf("the script says %+v, the local probe %+v", got, want)
	}
}
