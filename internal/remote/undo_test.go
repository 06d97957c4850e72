//go:build linux

package remote_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/remote/sshtest"
	"belay/internal/undo"
	"belay/internal/undo/files"
)

// A ledger is the real undo store, working on one target.
type ledger struct {
	*undo.Store
	place undo.Place
}

func openLedger(t *testing.T, system files.System, workspace string) ledger {
	store, err := undo.Open(t.TempDir(), undo.Options{MaxStoreBytes: 1e9, MaxSnapshotBytes: 1e9, KeepDays: 1})
	check(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return ledger{store, undo.Place{Target: "there", Workspace: workspace, Dir: workspace, Files: system}}
}

func (l ledger) record(t *testing.T, scope undo.Scope, action func()) {
	t.Helper()
	pending, err := l.Begin(t.Context(), l.place, scope, undo.Intent{Command: "test", Undoable: event.Undoable}, nil)
	check(t, err)
	action()
	_, err = pending.End(t.Context(), undo.Ending{})
	check(t, err)
}

func (l ledger) request() undo.Request {
	return undo.Request{Selection: undo.Selection{
		Targets: []string{l.place.Target}, Workspace: l.place.Workspace, Dir: l.place.Dir,
		Reach: func(context.Context, string, bool) (files.System, error) { return l.place.Files, nil },
	}}
}

func (l ledger) take(t *testing.T, step func(context.Context, undo.Request) (undo.Report, error), conflicts int) {
	t.Helper()
	report, err := step(t.Context(), l.request())
	if check(t, err); len(report.Conflicts) != conflicts {
		t.Fatal(report)
	}
}

// portrait is all that undo promises to bring back, as this machine sees it directly.
func portrait(t *testing.T, dir string, lacks files.Meta) (lines []string) {
	for _, found := range scan(t, files.Local(), files.Query{Trees: []string{dir}}) {
		e := lessened(*found, lacks)
		line := fmt.Sprintf("%q %d %o %d:%d %q %q", e.Path, e.Kind, e.Mode, e.UID, e.GID, e.Link, e.Xattrs)
		if e.Kind == files.File {
			line += fmt.Sprintf(" %d %d %x", e.Links, e.MTime, sha256.Sum256([]byte(text(t, e.Path))))
		}
		lines = append(lines, line)
	}
	return lines
}

func wantPortrait(t *testing.T, got, want []string) {
	t.Helper()
	for _, line := range slices.Concat(got, want) {
		if there := slices.Contains(got, line); there != slices.Contains(want, line) {
			t.Errorf("present is %v: %s", there, line)
		}
	}
}

func TestUndoAndRedoAWorkspace(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		root := s.dir + "/project"
		s.plant(t, root)
		sh(t, s, "cd project; ln 'a b' twin")
		l, lacks := openLedger(t, s.system, root), scan(t, s.system, files.Query{Points: []string{root}})[0].Lacks
		before := portrait(t, root, lacks)
		l.record(t, undo.Scope{Workspace: true}, func() {
			sh(t, s, `mv d moved; echo file >d; rm -f to-dir fifo large readonly new*line; mkdir -p to-dir/new; echo more >>twin
echo ODD >./-rf; chmod 600 tool; ln -s moved fifo; echo end >>larger`)
		})
		after := portrait(t, root, lacks)
		l.take(t, l.Undo, 0)
		wantPortrait(t, portrait(t, root, lacks), before)
		l.take(t, l.Redo, 0)
		wantPortrait(t, portrait(t, root, lacks), after)

		sh(t, s, "echo mine >./-rf; echo mine >later")
		l.take(t, l.Undo, 1)
		wantOutput(t, s, "cat ./-rf later d/e/f", "mine\nmine\nx")
	})
}

func TestUndoOfRootsFileOverALinkThatWasCut(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Sudo: "nopasswd", NoSFTP: true})
	dir := s.Dir + "/nginx"
	check(t, errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/conf", []byte("port 80\n"), 0o640), os.Chown(dir+"/conf", 0, 33)))
	h := dial(t, options(s))
	l, before := openLedger(t, h.UndoFiles(true), ""), portrait(t, dir, 0)
	l.place.Dir, l.place.Sudo = s.Home, true
	l.record(t, undo.Scope{Paths: []string{dir + "/conf", dir + "/conf.bak"}}, func() {
		_, err := h.Run(t.Context(), host.Command{
			Text:   "sudo sed -i.bak s/80/81/ " + dir + "/conf; echo edited; while [ -d " + dir + " ]; do sleep 0.1; done",
			Stdout: &trigger{do: s.Cut}, Timeout: patience,
		})
		if !errors.Is(err, host.ErrOutcomeUnknown) || text(t, dir+"/conf") != "port 81\n" {
			t.Fatal(err)
		}
	})
	l.take(t, l.Undo, 0)
	wantPortrait(t, portrait(t, dir, 0), before)
}

func TestAttributesComeBackOrTheUserIsTold(t *testing.T) {
	t.Parallel()
	for left, hidden := range map[string][]string{
		"perl": {"getfattr", "python3"}, "python3": {"getfattr", "perl"}, "": {"getfattr", "perl", "python3"},
	} {
		t.Run(cmp.Or(left, "none"), func(t *testing.T) {
			t.Parallel()
			programs := map[string]string{"/usr/libexec/platform-python": "/bin/false"}
			for _, name := range hidden {
				programs["/usr/bin/"+name] = "/bin/false"
			}
			s := sshtest.Start(t, sshtest.Options{Programs: programs})
			check(t, errors.Join(s.WriteFile("d/gone", "x"), s.WriteFile("d/kept", "x"), s.WriteFile(".bashrc", "PATH=/usr/bin:/bin")))
			setfattr := func(args ...string) error { return exec.Command("setfattr", args...).Run() }
			if setfattr("-n", "user.a", "-v", "1", s.Home+"/d/gone", s.Home+"/d/kept") != nil || !exists("/usr/bin/"+left) {
				t.Skip("needs setfattr, a file system with attributes, and " + left)
			}
			var told []string
			o := options(s)
			o.Notify = func(text string) { told = append(told, text) }
			l, before := openLedger(t, dial(t, o).UndoFiles(false), ""), portrait(t, s.Home+"/d", 0)
			l.record(t, undo.Scope{Paths: []string{s.Home + "/new"}}, func() { check(t, s.WriteFile("new", "")) })
			if len(told) > 0 {
				t.Errorf("a new file has nothing to lose: %q", told)
			}
			l.record(t, undo.Scope{Paths: []string{s.Home + "/d"}}, func() {
				if (len(told) == 1 && strings.Contains(told[0], "extended attributes")) != (left == "") {
					t.Errorf("beforehand, the user was told %q", told)
				}
				kept := s.Home + "/d/kept"
				check(t, errors.Join(os.Remove(s.Home+"/d/gone"), setfattr("-x", "user.a", kept), setfattr("-n", "user.b=c", "-v", "2", kept)))
			})
			if l.take(t, l.Undo, 0); left != "" {
				wantPortrait(t, portrait(t, s.Home+"/d", 0), before)
			}
		})
	}
}
