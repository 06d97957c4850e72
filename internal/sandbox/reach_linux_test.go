package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/sandbox/jail"
)

// onEachKernel runs a test as this kernel allows, and with the oldest Landlock that will do.
func onEachKernel(t *testing.T, test func(f *fixture, abi int)) {
	for _, abi := range []int{jail.ABI(), jail.MinABI} {
		t.Run(fmt.Sprint("Landlock ", abi), func(t *testing.T) {
			f := newFixture(t)
			f.need("python3")
			landlockABI = func() int { return abi }
			defer func() { landlockABI = jail.ABI }()
			test(f, abi)
		})
	}
}

func (f *fixture) listen(network, address string) net.Addr {
	l, err := net.Listen(network, address)
	f.must(err)
	f.Cleanup(func() { l.Close() })
	return l.Addr()
}

func TestCellReachesNoPortOrSocketOfTheHost(t *testing.T) {
	onEachKernel(t, func(f *fixture, abi int) {
		short, err := os.MkdirTemp("/var/tmp", "belay")
		f.must(err)
		defer os.RemoveAll(short)
		datagrams, err := net.ListenPacket("unixgram", short+"/d")
		f.must(err)
		defer datagrams.Close()
		abstract := f.listen("unix", "@"+short).String()[1:]
		f.Chdir(f.Workspace)
		f.listen("unix", "in-workspace")
		for _, code := range []string{
			fmt.Sprintf(`socket.create_connection(("127.0.0.1", %d))`, f.listen("tcp", "127.0.0.1:0").(*net.TCPAddr).Port),
			fmt.Sprintf(`socket.socket(socket.AF_UNIX).connect(%q)`, f.listen("unix", short+"/s")),
			`socket.socket(socket.AF_UNIX).connect("in-workspace")`,
			`socket.socket(socket.AF_UNIX).connect("\0` + abstract + `")`,
			`socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", "` + short + `/d")`,
		} {
			f.write("try.py", "import socket\n"+code+"\n")
			f.free("python3 try.py")
			f.blamed("python3 try.py", "port or socket")
		}
		f.passes(python(`assert len(open("/proc/net/route").readlines()) <= 1`))
		f.passes(python(`s = socket.create_server(("127.0.0.1", 0)); socket.create_connection(s.getsockname()); socket.socketpair()`))
		if abi >= jail.SocketABI {
			f.passes(python(`s = socket.socket(socket.AF_UNIX); s.bind("own"); s.listen(); socket.socket(socket.AF_UNIX).connect("own")`))
		}
	})
}

func TestCellSignalsNobodyOutside(t *testing.T) {
	onEachKernel(t, func(f *fixture, _ int) {
		cell := f.prepare()
		// The shell around the cell is in its process group, and notes the signal.
		out := f.free(`trap 'echo signalled' WINCH; '` + strings.Join(cell.Argv(), `' '`) + `' sh -c "kill -WINCH $$; kill -WINCH 0; echo ran"; echo end; kill -WINCH 0`)
		if _, err := cell.Finish(); err != nil || out != "ran\nend\nsignalled\n" {
			f.Errorf("%q, %v", out, err)
		}
	})
}

func TestCellHasItsOwnNamespaces(t *testing.T) {
	f := newFixture(t)
	const look = `cd /proc/self/ns && readlink user mnt net pid ipc`
	inside := f.passes(look).Stdout
	for name := range strings.Lines(f.free(look)) {
		if strings.Contains(inside, name) {
			t.Errorf("%s is shared", name)
		}
	}
}

func TestCellInATerminal(t *testing.T) {
	f := newFixture(t)
	f.need("python3")
	f.write("ask.py", `import fcntl, os, signal, termios, time
os.openpty()
try:
    fcntl.ioctl(0, termios.TIOCSTI, b"x")
except PermissionError:
    open("/dev/stderr", "w").write("refused\n")
signal.signal(signal.SIGINT, lambda *_: os._exit(42))
answer = open("/dev/tty").readline()
open("answer", "w").write(answer)
while True:
    time.sleep(0.05)
`)
	cell := f.prepare()
	cmd := exec.Command(cell.Argv()[0], append(cell.Argv()[1:], "python3", "ask.py")...)
	cmd.Dir, cmd.Env = f.Dir, f.environ()
	terminal, err := pty.Start(cmd)
	f.must(err)
	defer terminal.Close()
	_, _ = terminal.WriteString("yes\n")
	f.await("the answer", func() bool { return f.read("answer") != "" })
	_, _ = terminal.WriteString("\x03")
	screen, _ := io.ReadAll(terminal)
	_ = cmd.Wait()
	if _, err := cell.Finish(); err != nil || cmd.ProcessState.ExitCode() != 42 || f.read("answer") != "yes\n" || !strings.Contains(string(screen), "refused") {
		t.Errorf("%v, %v, %q, %q", err, cmd.ProcessState, f.read("answer"), screen)
	}
}

func TestCellKeepsTheShellsStateAndStatus(t *testing.T) {
	f := newFixture(t)
	f.write("sub/a", "")
	f.Dir, f.Env["GREETING"] = f.path("sub"), "a b\nc"
	if o := f.passes(`printf '%s|' "$PWD" "$GREETING" "$(id -u)"`); o.Stdout != fmt.Sprintf("%s|a b\nc|%d|", f.Dir, os.Geteuid()) || o.note != nil {
		t.Errorf("%+v", o)
	}
	for text, want := range map[string]int{"exit 3": 3, "kill -KILL $$": 137, "yes | head -1; exit ${PIPESTATUS[0]}": 141} {
		if o := f.confined(text); o.ExitCode != want || Blamed(o.Result) != "" {
			t.Errorf("%s: %+v", text, o)
		}
	}
}

// holding makes the pipe "alive", and returns a function that waits until no process has it open.
func (f *fixture) holding() (awaitGone func()) {
	f.must(syscall.Mkfifo(f.path("alive"), 0o600))
	fd, err := syscall.Open(f.path("alive"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	f.must(err)
	return func() {
		defer syscall.Close(fd)
		f.await("the end of all processes", func() bool {
			n, err := syscall.Read(fd, make([]byte, 1))
			return n == 0 && err == nil
		})
	}
}

func TestCellEndsBackgroundChildren(t *testing.T) {
	f := newFixture(t)
	awaitGone := f.holding()
	if o := f.passes(`exec 3> alive; trap '' TERM; setsid sleep 600 &`); o.note == nil || !strings.Contains(o.note.Error(), "background") {
		t.Errorf("%+v", o)
	}
	awaitGone()
}

func TestCellEndsWithItsHelper(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		f := newFixture(t)
		awaitGone, cell := f.holding(), f.prepare()
		cmd := exec.Command(cell.Argv()[0], append(cell.Argv()[1:], "sh", "-c", "exec 3> alive; echo x > started; sleep 600")...)
		cmd.Dir = f.Dir
		f.must(cmd.Start())
		f.await("the start", func() bool { return f.read("started") != "" })
		f.must(cmd.Process.Signal(signal))
		awaitGone()
		if cmd.Wait() == nil {
			t.Errorf("%v went unnoticed", signal)
		}
		_, _ = cell.Finish()
	}
}

func TestCellLeftInTheBackgroundIsCheckedWhenItEnds(t *testing.T) {
	f := newFixture(t)
	f.need("git")
	cell := f.prepare()
	f.shell(t.Context(), host.Command{
		Text: `echo x > started; until test -e go; do sleep 0.02; done; git init -q new && echo x > new/.git/hooks/pre-commit && echo x > made`,
		Wrap: cell.Argv(), Timeout: time.Millisecond,
		OnTimeout: func(context.Context) host.TimeoutChoice {
			f.await("the start", func() bool { return f.read("started") != "" })
			return host.Background
		},
	})
	if _, err := cell.Finish(); err == nil {
		t.Error("nothing said that it still runs")
	}
	f.write("go", "")
	f.await("the cell's end", func() bool { _, err := os.Stat(cell.dir); return err != nil })
	if f.read("made") == "" || f.read("new/.git/hooks/pre-commit") != "" {
		t.Error("the hook was not made and taken back")
	}
}

func TestNothingRunsWithoutConfinement(t *testing.T) {
	f := newFixture(t)
	cell := f.prepare()
	f.write(cell.dir+"/"+jail.PlanFile, "")
	r := f.shell(t.Context(), host.Command{Text: "echo ran", Wrap: cell.Argv()})
	if r.ExitCode != jail.ExitFailure || r.Stdout != "" || Blamed(r) == "" {
		t.Errorf("%+v", r)
	}
	landlockABI = func() int { return 0 }
	defer func() { landlockABI = jail.ABI }()
	if err := probe(); hint.Of(err) == "" {
		t.Errorf("with no Landlock: %v", err)
	}
}
