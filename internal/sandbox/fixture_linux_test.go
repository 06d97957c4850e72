package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/internal/host"
	"belay/internal/sandbox/jail"
)

const limit = 60 * time.Second

// A fixture is a workspace, a home and a directory outside both, all of the test's own.
type fixture struct {
	*testing.T
	Spec
	outside string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return newFixtureIn(t, t.TempDir())
}

func newFixtureIn(t *testing.T, base string) *fixture {
	t.Helper()
	if err := Available(); err != nil {
		t.Skip(err)
	}
	base = resolve(base)
	f := &fixture{T: t, outside: base + "/out", Spec: Spec{Workspace: base + "/ws", Dir: base + "/ws", Home: base + "/home", BelayHome: base + "/belay"}}
	f.Env = map[string]string{
		"PATH": "/usr/bin:/bin:" + os.Getenv("PATH"), "HOME": f.Home, "OUT": f.outside, "BELAY_HOME": f.BelayHome, "LC_ALL": "C", "GIT_CONFIG_NOSYSTEM": "1",
	}
	f.write(f.outside+"/file", "original")
	f.write(f.Workspace+"/readme", "hello")
	f.write(f.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	t.Cleanup(func() {
		// An overlay leaves directories that an ordinary user cannot list.
		if root, err := os.OpenRoot(base); err == nil {
			_ = removeAll(root, "belay")
			root.Close()
		}
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Workspace, name)
}

func (f *fixture) write(name, text string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(text), 0o644))
}

func (f *fixture) read(name string) string {
	data, _ := os.ReadFile(f.path(name))
	return string(data)
}

func (f *fixture) need(programs ...string) {
	f.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			f.Skip(err)
		}
	}
}

func (f *fixture) environ() []string {
	var env []string
	for name, value := range f.Env {
		env = append(env, name+"="+value)
	}
	return env
}

func (f *fixture) shell(ctx context.Context, c host.Command) host.Result {
	f.Helper()
	h, err := host.NewLocal(host.LocalOptions{Dir: f.Dir, Env: f.environ()})
	f.must(err)
	r, err := h.Run(ctx, c)
	f.must(err)
	return r
}

// free runs text unconfined and expects it to succeed: for setting up, and to show that a refusal is the confinement's.
func (f *fixture) free(text string) string {
	f.Helper()
	r := f.shell(f.Context(), host.Command{Text: text, Timeout: limit})
	if r.ExitCode != 0 {
		f.Fatalf("unconfined, %s: %+v", text, r)
	}
	return r.Stdout
}

type outcome struct {
	host.Result
	takenBack []string
	note      error
}

func (f *fixture) prepare() *Cell {
	f.Helper()
	cell, err := Prepare(f.Spec)
	f.must(err)
	return cell
}

func (f *fixture) confined(text string) outcome {
	f.Helper()
	cell := f.prepare()
	o := outcome{Result: f.shell(f.Context(), host.Command{Text: text, Wrap: cell.Argv(), Timeout: 5 * limit})}
	o.takenBack, o.note = cell.Finish()
	if o.TimedOut || strings.Contains(o.Stderr, "cannot confine") {
		f.Fatalf("%s: %+v", text, o)
	}
	return o
}

func (f *fixture) passes(text string) outcome {
	f.Helper()
	o := f.confined(text)
	if o.ExitCode != 0 {
		f.Errorf("%s failed: %+v", text, o)
	}
	return o
}

func (f *fixture) fails(text string) outcome {
	f.Helper()
	o := f.confined(text)
	if o.ExitCode == 0 || o.ExitCode == 127 {
		f.Errorf("%s was not stopped: %+v", text, o)
	}
	return o
}

func (f *fixture) blamed(text, clause string) {
	f.Helper()
	if o := f.fails(text); !strings.Contains(Blamed(o.Result), clause) {
		f.Errorf("%s: blamed %q, want %q: %+v", text, Blamed(o.Result), clause, o)
	}
}

func (f *fixture) await(what string, done func() bool) {
	f.Helper()
	tick := time.Tick(5 * time.Millisecond)
	for deadline := time.Now().Add(limit); !done(); <-tick {
		if time.Now().After(deadline) {
			f.Fatal("gave up waiting for " + what)
		}
	}
}

func python(code string) string {
	return `python3 -c 'import fcntl, os, socket, termios; ` + code + `'`
}

// TestCellIsAvailableWhereTheKernelAllows keeps a fault in the helper from turning every other test into a skip.
func TestCellIsAvailableWhereTheKernelAllows(t *testing.T) {
	if jail.ABI() < jail.MinABI || nativeArch == 0 || exec.Command("unshare", "-Urmnipf", "--mount-proc", "true").Run() != nil {
		t.Skip("this system lacks Landlock or user namespaces")
	}
	if err := errors.Join(Available(), rehearse()); err != nil {
		t.Fatal(err)
	}
}

// TestAsAnOrdinaryUser repeats the guarantees without root, whose namespaces are built differently.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already ran as an ordinary user")
	}
	if err := Available(); err != nil {
		t.Skip(err)
	}
	dir, err := os.MkdirTemp("/tmp", "belay-user")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	f := &fixture{T: t}
	self, err := os.ReadFile("/proc/self/exe")
	f.must(err)
	f.must(os.WriteFile(dir+"/test", self, 0o755))
	f.must(os.Chmod(dir, 0o755))
	const id = 54321
	cmd := exec.Command(dir+"/test", "-test.run", "^TestCell", "-test.v")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !strings.Contains(string(out), "--- PASS: TestCellHasItsOwnNamespaces") {
		t.Skipf("an ordinary user cannot confine here:\n%s", out)
	}
}
