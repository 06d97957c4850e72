//go:build unix

package tool

import (
	"context"
	"os"
	"testing"

	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/guard"
	"belay/internal/policy"
	"belay/internal/undo"
	"belay/internal/undo/files"
)

func reach(context.Context, string, bool) (files.System, error) { return files.Local(), nil }

// gated takes calls through the real gate, with nobody there to approve.
func gated(b *bench) (call func(name string, args obj) event.Outcome, store *undo.Store) {
	home := b.TempDir()
	store, err := undo.Open(home+"/undo", undo.Options{Home: home})
	b.must(err)
	b.Cleanup(func() { store.Close() })
	g := &gate.Gate{
		Host: b.host, Store: func() (*undo.Store, error) { return store, nil }, Approver: event.Nobody{}, Sink: func(event.Event) {},
		Masker: guard.NewMasker("known-to-the-gate-1"), Allowed: &gate.Allowed{}, Home: home, Workspace: b.dir,
	}
	b.tools = BuiltinsWith(g.Masker)
	task, err := g.Begin(b.Context(), "a task")
	b.must(err)
	task.Reach = reach
	return func(name string, args obj) event.Outcome {
		a, err := b.plan(name, args)
		b.must(err)
		return task.Do(b.Context(), a)
	}, store
}

func TestLookingIsFreeAndTheRestAsks(t *testing.T) {
	b := here(t)
	b.put("f", "text\n", "../.ssh/id_rsa", "private\n")
	b.must(os.Symlink("../.ssh/id_rsa", b.dir+"/innocent"), os.Symlink("../outside", b.dir+"/out"))
	call, _ := gated(b)
	for _, name := range []string{"read_file", "tail_file", "list_dir", "grep_text", "list_processes", "get_system_info", "get_resource_usage"} {
		if o := call(name, obj{"path": "f", "pattern": "t"}); !o.OK() || o.Changes {
			t.Errorf("%s: %+v", name, o)
		}
	}
	for name, args := range map[string]obj{
		"read_file":  {"path": "innocent"},
		"grep_text":  {"path": "innocent", "pattern": "p"},
		"edit_file":  {"path": "innocent", "old": "privat e", "new": ""},
		"write_file": {"path": "out", "content": "x"},
	} {
		if o := call(name, args); o.Fate != event.Unapproved {
			t.Errorf("%s: %+v", name, o)
		}
	}
}

func TestUndoTakesBackAllThatTheToolsWrote(t *testing.T) {
	b := here(t)
	b.put("real", "a known-to-the-gate-1\r\n")
	b.must(os.Symlink("real", b.dir+"/link"))
	call, store := gated(b)
	seen := call("read_file", obj{"path": "link"}).Output
	b.contains(seen, "!known")
	for _, args := range []obj{{"path": "link", "content": "b" + seen}, {"path": "new/dir/f", "content": "x"}} {
		if o := call("write_file", args); !o.OK() {
			t.Fatalf("%+v", o)
		}
	}
	b.holds("real", "ba known-to-the-gate-1\r\n")

	_, err := store.Undo(t.Context(), undo.Request{Selection: undo.Selection{Targets: []string{"local"}, Workspace: b.dir, Dir: b.dir, Reach: reach}})
	b.must(err)
	b.holds("link", "a known-to-the-gate-1\r\n")
	if left, _ := os.ReadDir(b.dir); len(left) != 2 {
		t.Error(left)
	}
}

func TestThePolicyUnderstandsTheCommandsThatToolsBuild(t *testing.T) {
	b := here(t)
	b.put("sub/go.mod", "")
	state, err := b.host.State(t.Context())
	b.must(err)
	for name, c := range map[string]struct {
		args     obj
		confined bool
	}{
		"run_tests":       {obj{"path": "sub"}, true},
		"install_package": {obj{"packages": "jq", "manager": "apt"}, false},
		"kill_process":    {obj{"pid": os.Getpid() + 1}, false},
	} {
		a, err := b.plan(name, c.args)
		b.must(err)
		v := policy.Judge(a.Command, policy.Context{State: state, Workspace: b.dir, OS: "linux"})
		if v.Class != policy.Escapes || v.Opaque != c.confined || v.ShellState {
			t.Errorf("%s: %s", a.Command, v.Reason)
		}
	}
}
