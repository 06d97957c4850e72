//go:build linux

package undo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/undo/files"
)

// A world is a workspace, a directory outside it and a store.
type world struct {
	*testing.T
	root, ws string
	store    *Store
	place    Place
	task     string
	reach    Reach
}

var whole = Scope{Workspace: true}

func newWorld(t *testing.T, setup string) *world {
	t.Helper()
	root := realPath(t.TempDir())
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", root).Run() })
	w := worldAt(t, root)
	w.must(errors.Join(os.MkdirAll(w.ws, 0o755), os.MkdirAll(root+"/files/out", 0o755)))
	w.sh(setup)
	return w
}

func worldAt(t *testing.T, root string) *world {
	w := &world{T: t, root: root, ws: root + "/files/ws"}
	w.place = Place{Target: host.LocalName, Workspace: w.ws, Dir: w.ws, Files: files.Local()}
	w.reopen(Options{})
	return w
}

func (w *world) reopen(o Options) {
	var err error
	w.store, err = Open(w.root+"/store", o)
	w.must(err)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) sh(script string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.ws
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.root, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func paths(names ...string) Scope { return Scope{Paths: names} }

// act runs a script as the gate would.
func (w *world) act(scope Scope, script string) Record {
	w.Helper()
	return w.do(scope, script, func() { w.sh(script) })
}

func (w *world) do(scope Scope, command string, action func()) Record {
	w.Helper()
	p := w.begin(scope, command)
	action()
	record, err := p.End(w.Context(), Ending{})
	w.must(err)
	return record
}

func (w *world) begin(scope Scope, command string) *Pending {
	w.Helper()
	a, err := w.store.Assess(w.Context(), w.place, scope)
	w.must(err)
	intent := Intent{Task: w.task, Command: command, Undoable: event.Undoable, Uncovered: a.Uncovered}
	if a.Uncovered != "" {
		intent.Undoable = event.Partly
	}
	p, err := w.store.Begin(w.Context(), w.place, scope, intent, nil)
	w.must(err)
	return p
}

func (w *world) here() Request {
	return Request{Selection: Selection{Workspace: w.ws, Dir: w.ws, Targets: []string{w.place.Target}, Reach: w.reach}}
}

func (w *world) forced() Request {
	req := w.here()
	req.Force = true
	return req
}

// expect checks that a report has conflicts on just these paths.
func (w *world) expect(report Report, err error, conflicts []string) Report {
	w.Helper()
	w.must(err)
	var got []string
	for _, c := range report.Conflicts {
		got = append(got, relative(c.Path, w.ws))
	}
	if !slices.Equal(got, conflicts) {
		w.Fatalf("conflicts on %q, want %q:\n%s", got, conflicts, report)
	}
	return report
}

func (w *world) undoWith(req Request, conflicts ...string) Report {
	w.Helper()
	report, err := w.store.Undo(w.Context(), req)
	return w.expect(report, err, conflicts)
}

func (w *world) undo(conflicts ...string) Report {
	w.Helper()
	return w.undoWith(w.here(), conflicts...)
}

func (w *world) redo() {
	w.Helper()
	report, err := w.store.Redo(w.Context(), w.here())
	w.expect(report, err, nil)
}

func (w *world) prints(script, want string) {
	w.Helper()
	if got := strings.Join(strings.Fields(w.sh(script)), " "); got != want {
		w.Fatalf("%s printed %q, want %q", script, got, want)
	}
}

func (w *world) says(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func (w *world) sound() {
	w.Helper()
	if problems, err := w.store.Verify(w.Context()); err != nil || len(problems) > 0 {
		w.Fatal(problems, err)
	}
}

func noise(seed uint64, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

func (w *world) write(name string, data []byte) {
	w.Helper()
	w.must(os.WriteFile(filepath.Join(w.ws, name), data, 0o644))
}

// A fingerprint describes every path, by other means than the package's own.
type fingerprint map[string]string

func (w *world) fingerprint() fingerprint {
	w.Helper()
	f, first := fingerprint{}, map[uint64]string{}
	w.must(filepath.WalkDir(w.root+"/files", func(path string, d fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) {
			return nil
		} else if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			f[path] = err.Error()
			return nil //nolint:nilerr // it is part of the fingerprint
		}
		st := info.Sys().(*syscall.Stat_t)
		text := fmt.Sprint(info.Mode(), st.Uid, st.Gid, info.ModTime().UnixNano(), xattrsOf(path))
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			text += fmt.Sprintf(" %d %.8x sparse=%v", info.Size(), sha256.Sum256(data), st.Blocks*512 < info.Size()/2-8192)
		}
		if !info.IsDir() {
			if first[st.Ino] == "" {
				first[st.Ino] = path
			}
			link, _ := os.Readlink(path)
			text += fmt.Sprintf(" %q same as %q", link, relative(first[st.Ino], w.ws))
		}
		f[path] = text
		return nil
	}))
	return f
}

func xattrsOf(path string) (attrs []string) {
	list, value := make([]byte, 1024), make([]byte, 1024)
	n, _ := unix.Llistxattr(path, list)
	for name := range strings.SplitSeq(string(list[:max(n, 0)]), "\x00") {
		if n, err := unix.Lgetxattr(path, name, value); err == nil {
			attrs = append(attrs, fmt.Sprintf("%s=%q", name, value[:n]))
		}
	}
	slices.Sort(attrs)
	return attrs
}

func (w *world) isAt(want fingerprint, when string) {
	w.Helper()
	got, all := w.fingerprint(), maps.Clone(want)
	maps.Copy(all, got)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if got[path] != want[path] {
			w.Errorf("%s, %q:\n  is %s\nwant %s", when, relative(path, w.ws), got[path], want[path])
		}
	}
	if w.Failed() {
		w.FailNow()
	}
}

// roundTrip checks that undo, redo and undo again are exact.
func (w *world) roundTrip(scope Scope, script string) {
	w.Helper()
	before := w.fingerprint()
	if w.act(scope, script).Summary() == "" {
		w.Fatal("no change was recorded")
	}
	after := w.fingerprint()
	w.reopen(w.store.opts)
	w.undo()
	w.isAt(before, "after undo")
	w.redo()
	w.isAt(after, "after redo")
	w.undo()
	w.isAt(before, "after the second undo")
}

func needs(t *testing.T, programs ...string) {
	for _, p := range programs {
		if _, err := exec.LookPath(p); err != nil {
			t.Skip(p + " is not installed")
		}
	}
}

// TestAsOrdinaryUser runs again, without root's rights, the tests in which permissions matter.
func TestAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("all tests already run as an ordinary user")
	}
	t.Parallel()
	dir, err := os.MkdirTemp("", "belay-undo-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary, err := os.ReadFile("/proc/self/exe")
	if err = errors.Join(err, os.Chmod(dir, 0o777), os.WriteFile(dir+"/data", binary, 0o644)); err != nil {
		t.Fatal(err)
	}
	// Another process makes the program, since a file that this one wrote may be busy in a forked child.
	cmd := exec.Command("sh", "-ec", `install data test; ./test -test.v -test.short -test.run 'Exact|Random|Unreadable'`)
	cmd.Dir, cmd.Env = dir, []string{"TMPDIR=" + dir, "PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestUnreadable") {
		t.Fatalf("%v\n%s", err, out)
	}
}
