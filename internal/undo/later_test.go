//go:build linux

package undo

import (
	"errors"
	"testing"
)

func TestLaterWork(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, setup, action, user string
		conflicts                 []string
		check, want, forced       string
	}{
		{"other files", "echo 1 > a; echo 1 > b", "echo 2 > a", "echo 3 > b; echo 4 > c", nil, "cat a b c", "1 3 4", ""},
		{"merged", "seq 5 > a", "sed -i s/1/one/ a", "sed -i s/5/five/ a", nil, "cat a", "1 2 3 4 five", ""},
		{"same line", "seq 3 > a; echo 1 > b", "sed -i s/1/x/ a b", "sed -i s/x/y/ a", []string{"a"}, "cat a b", "y 2 3 1", "1 2 3 1"},
		{"binary", `printf '1\n\0\n\n3\n' > a`, "sed -i s/1/x/ a", "sed -i s/3/y/ a", []string{"a"}, `tr -d '\0' < a`, "x y", "1 3"},
		{"created and edited", "", "mkdir d; echo 1 > d/a", "echo 2 >> d/a", []string{"d/a"}, "find .", ". ./d ./d/a", "."},
		{"deleted and made anew", "echo 1 > a", "rm a", "echo 2 > a", []string{"a"}, "cat a", "2", "1"},
		{"edited and deleted", "echo 1 > a", "echo 2 > a", "rm a", []string{"a"}, "ls", "", "a"},
		{"created and deleted", "", "touch a b", "rm a", nil, "ls", "", ""},
		{"file in a created directory", "", "mkdir d; touch d/a", "touch d/mine", nil, "ls d", "mine", ""},
		{"directory in the way", "echo 1 > a", "rm a; mkdir a", "touch a/mine", []string{"a"}, "find a", "a a/mine", "a"},
		{"directory gone", "mkdir d; touch d/a", "rm d/a", "rmdir d", []string{"d/a"}, "find .", ".", ". ./d ./d/a"},
		{"directory now a symlink", "mkdir d; touch d/a", "rm d/a", "rmdir d; ln -s ../out d", []string{"d/a"}, "ls ../out", "", ""},
		{"mode against edit", "echo 1 > a; chmod 644 a", "chmod 755 a", "echo 2 > a", nil, "stat -c %a a; cat a", "644 2", ""},
		{"edit against mode", "echo 1 > a", "echo 2 > a", "chmod 600 a", nil, "stat -c %a a; cat a", "600 1", ""},
		{"mode against mode", "touch a; chmod 644 a", "chmod 755 a", "chmod 600 a", []string{"a"}, "stat -c %a a", "600", "644"},
		{"already put back", "echo 1 > a", "echo 2 > a", "echo 1 > a", nil, "cat a", "1", ""},
		{"linked since", "echo 1 > a", "echo 2 > a", "ln a copy", nil, "cat a copy", "1 2", ""},
		{"other link edited", "echo 1 > a; ln a b", "rm a", "echo 2 > b", nil, "cat a b", "1 2", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.setup)
			w.act(whole, c.action)
			w.sh(c.user)
			mine, dry := w.fingerprint(), w.here()
			dry.DryRun = true
			w.says(w.undoWith(dry, c.conflicts...).String(), "would undo")
			w.isAt(mine, "after a dry run")
			w.undo(c.conflicts...)
			w.prints(c.check, c.want)
			if c.forced != "" {
				w.undoWith(w.forced())
				w.prints(c.check, c.forced)
			}
			for range 2 {
				if report, err := w.store.Redo(t.Context(), w.here()); !errors.Is(err, ErrNothing) {
					w.expect(report, err, nil)
				}
			}
			w.isAt(mine, "after redo")
		})
	}
}

func TestEditBetweenActions(t *testing.T) {
	w := newWorld(t, "seq 9 > a")
	w.task = "one"
	w.act(whole, "sed -i s/1/x/ a")
	w.sh("sed -i s/5/mine/ a")
	w.act(paths("a"), "sed -i s/9/y/ a")
	w.task = "two"
	w.sh("sed -i s/3/too/ a")
	w.act(whole, "sed -i s/7/z/ a")
	w.undo()
	w.prints("cat a", "x 2 too 4 mine 6 7 8 y")
	w.says(w.undo().String(), "undid one", "2 actions", "merged")
	w.prints("cat a", "1 2 too 4 mine 6 7 8 9")
}

func TestConflictDoesNotBlockTheWayBack(t *testing.T) {
	w := newWorld(t, "echo 1 > a")
	w.act(whole, "touch first")
	w.act(whole, "echo 2 > a; touch second")
	w.sh("echo 3 > a")
	w.undo("a")
	w.says(w.undo("a").String(), "goes on to an earlier task")
	w.undo()
	w.prints("ls; cat a", "a 3")
}

func TestForcedRedoCanBeUndone(t *testing.T) {
	w := newWorld(t, "echo 1 > a")
	w.act(whole, "echo 2 > a; touch b")
	w.undo()
	w.sh("echo mine > a")
	mine := w.fingerprint()
	report, err := w.store.Redo(t.Context(), w.forced())
	w.says(w.expect(report, err, nil).String(), "belay undo brings the overwritten versions back")
	w.prints("cat a; ls", "2 a b")
	w.undo()
	w.isAt(mine, "after undo")
}

func TestKeepAfterInterruption(t *testing.T) {
	w := newWorld(t, "")
	p := w.begin(whole, "build")
	w.sh("touch built mine")
	_, err := p.End(t.Context(), Ending{Interrupted: true})
	w.must(err)
	req := w.here()
	req.Keep = func(paths []string) ([]string, error) { return paths[1:], nil }
	w.undoWith(req)
	w.prints("ls", "mine")
}
