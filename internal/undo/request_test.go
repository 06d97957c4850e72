//go:build linux

package undo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/undo/files"
)

func TestSelection(t *testing.T) {
	w := newWorld(t, "")
	w.task = "one"
	a := w.act(whole, "touch a")
	w.act(whole, "touch b")
	w.act(whole, "touch c")
	w.task = "idle"
	w.act(whole, "touch t; rm t")
	other := worldAt(t, w.root)
	other.ws = w.root + "/files/out"
	other.place.Workspace, other.place.Dir = other.ws, other.ws
	other.act(whole, "touch theirs")

	step := w.here()
	step.Step = true
	w.undoWith(step)
	w.prints("ls . ../out", ".: a b ../out: theirs")
	w.undoWith(Request{Selection: Selection{ID: a.ID}})
	w.prints("ls", "b")
	w.undo()
	if _, err := w.store.Undo(t.Context(), w.here()); !errors.Is(err, ErrNothing) {
		t.Fatal(err)
	}
	_, err := w.store.Redo(t.Context(), Request{Selection: Selection{ID: a.ID}})
	w.must(err)
	w.prints("ls", "a")
	_, err = w.store.Undo(t.Context(), Request{Selection: Selection{ID: "typo"}})
	w.says(fmt.Sprint(err), `"typo"`)

	log, err := w.store.Log(w.here().Selection)
	w.must(err)
	if len(log) != 4 || log[0].Undone || !log[1].Undone {
		t.Fatalf("%+v", log)
	}
	line, err := json.Marshal(log[1])
	w.must(err)
	w.says(string(line), `"task":"one"`, `"undoable":true,"undone":true,"changes":[{"path":"`+w.ws+`/b","status":"created"}],"coverage":"yes"`)
}

func TestIrreversibleIsNamed(t *testing.T) {
	w := newWorld(t, "")
	send := func() {
		p, err := w.store.Begin(t.Context(), w.place, Scope{}, Intent{Task: w.task, Command: "mail__send \x1b[2J", Undoable: event.NotUndoable}, nil)
		w.must(err)
		_, err = p.End(t.Context(), Ending{})
		w.must(err)
	}
	send()
	w.task = "both"
	w.act(whole, "touch a")
	send()
	for _, headline := range []string{"undid both", "no file to take back"} {
		text := w.undo().String()
		if w.says(text, headline, "not taken back: mail__send"); strings.Contains(text, "\x1b") {
			t.Fatalf("%q", text)
		}
	}
	if _, err := w.store.Undo(t.Context(), w.here()); !errors.Is(err, ErrNothing) {
		t.Fatal(err)
	}
}

func TestDiff(t *testing.T) {
	w := newWorld(t, `seq 3 > a; echo x > gone; printf '\0' > bin; touch tool; chmod 644 tool`)
	w.task = "t"
	w.act(whole, `sed -i s/2/two/ a; rm gone; printf '\0\0' > bin; touch brief`)
	w.act(whole, `printf '\033[2J\n' >> a; chmod 755 tool; ln -s a l; rm brief`)
	diffs, err := w.store.Diff(t.Context(), w.here().Selection)
	w.must(err)
	var full, stat strings.Builder
	w.must(errors.Join(WriteDiff(&full, diffs, false, false), WriteDiff(&stat, diffs, true, false)))
	if w.says(full.String(), "--- a/a\n+++ b/a\n@@ -1,3 +1,4 @@\n 1\n-2\n+two\n", "+++ /dev/null"); strings.Contains(full.String(), "\x1b") {
		t.Errorf("%q", full.String())
	}
	const want = `modified a +2 -1
modified bin (binary or large file of 1 B -> binary or large file of 2 B)
deleted  gone +0 -1
created  l (nothing -> symlink to a)
modified tool (mode 0644 -> 0755)
5 paths changed, +2 -2
`
	if stat.String() != want {
		t.Error(stat.String())
	}
}

// distant is this machine as a coarse remote System would show it.
type distant struct {
	files.System
	fine  bool // it only counts
	calls int
	read  []string
}

func (d *distant) Scan(ctx context.Context, q files.Query) (files.Listing, error) {
	if d.calls++; d.fine {
		return d.System.Scan(ctx, q)
	}
	q.Prior = nil
	l, err := d.System.Scan(ctx, q)
	l.Contents, l.Grain = map[string][]byte{}, time.Second
	for _, e := range l.Entries {
		e.MTime, e.CTime, e.Lacks = e.MTime/1e9*1e9, e.CTime/1e9*1e9, files.FineTimes|files.Xattrs
		if e.Kind == files.File && e.Size <= q.Inline && setOf(q.Trees, q.Points)[e.Path] {
			l.Contents[e.Path], _ = os.ReadFile(e.Path)
		}
	}
	return l, err
}

func (d *distant) Read(ctx context.Context, paths []string, each func(int, io.Reader, error) error) error {
	d.calls, d.read = d.calls+1, append(d.read, paths...)
	return d.System.Read(ctx, paths, each)
}

func TestFleet(t *testing.T) {
	w := newWorld(t, "for i in $(seq 50); do echo old > $i; done")
	w.task, w.place.Workspace, w.place.Sudo = "fleet", "", true
	var req Request
	for i := 1; i <= 50; i++ {
		system, name := &distant{System: files.Local()}, fmt.Sprint(i)
		w.place.Target, w.place.Files = "web"+name, system
		w.do(paths(name), "edit", func() { w.write(name, []byte("new\n")) })
		if req.Targets = append(req.Targets, w.place.Target); system.calls > 3 {
			t.Fatalf("an edit took %d round trips", system.calls)
		}
	}
	down := "web7"
	req.Reach = func(_ context.Context, target string, sudo bool) (files.System, error) {
		if target == down || !sudo {
			return nil, errors.New("no route")
		}
		return &distant{System: files.Local()}, nil
	}
	w.says(w.undoWith(req, "").String(), "[web7] everything (no route)", "[web50] restored 50")
	w.prints("grep -l new *", "7")
	down = ""
	w.undoWith(req)
	w.prints("sort -u *", "old")
}
