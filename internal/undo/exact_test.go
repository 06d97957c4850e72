//go:build linux

package undo

import (
	"os"
	"strings"
	"testing"

	"belay/internal/event"
)

func TestExact(t *testing.T) {
	t.Parallel()
	const odd = `"$(printf 'a\nb\377')"`
	for _, c := range []struct{ name, setup, script, paths, needs string }{
		{"edit", "echo one > a", "echo two >> a", "a", ""},
		{"same size and time", "echo one > a; touch -r a t", "echo two > a; touch -r t a", "a", ""},
		{"setuid", "echo x > a; chmod 6755 a; echo y > b", "rm a; chmod 4700 b", "a b", ""},
		{"time", "echo x > a; mkdir d", "touch -d 2001-02-03 a d", "a d", ""},
		{"time before 1970", "echo x > a; touch -d 1960-01-01 a", "rm a", "a", ""},
		{"attributes", "touch a b; setfattr -n user.k -v v a b; chmod 400 a", "rm -f a; setfattr -x user.k b; setfattr -n user.n b", "a b", "setfattr"},
		{"acl", "mkdir d; touch d/a; setfacl -m u:1:r d/a; setfacl -dm u:2:rx d", "rm -r d", "d", "setfacl"},
		{"symlinks", "echo x > t; ln -s t l; ln -s nowhere d", "rm d; ln -sfn other l", "l d", ""},
		{"file to symlink", "echo x > a; echo y > ../out/t", "ln -sf ../out/t a", "a", ""},
		{"directory to symlink", "mkdir d; echo x > d/f; echo y > ../out/f", "rm -r d; ln -s ../out d", "d d/f", ""},
		{"through a symlink", "echo y > ../out/f; ln -s ../out l", "echo z >> l/f", "!l/f", ""},
		{"link to an untouched name", "mkdir d; echo x > a; ln a d/b", "rm a", "a", ""},
		{"link broken by an edit", "echo x > a; ln a b", "sed -i s/x/y/ a", "a", ""},
		{"edit through a link", "echo x > a; ln a b", "echo y >> a", "a", ""},
		{"edit and unlink", "echo x > a; ln a b", "echo y >> a; rm a", "a", ""},
		{"all links", "echo x > a; ln a b", "rm a b", "a b", ""},
		{"new link", "echo x > a; cp -p a b", "ln -f a b; ln a c", "b c", ""},
		{"empty directories", "mkdir -p d/e/f", "rm -r d; mkdir -p x/y/z", "d x/y/z", ""},
		{"read-only directories", "mkdir -p d/e; echo x > d/e/f; chmod 555 d/e d", "chmod -R u+w d; rm -r d; mkdir n; touch n/f; chmod 500 n", "d n", ""},
		{"edit in a read-only directory", "mkdir d; echo x > d/f; chmod 555 d", "echo y > d/f", "d/f", ""},
		{"directories closed to search", "mkdir -p d/e; echo x > d/e/f; ln d/e/f link", "chmod 644 d/e d", "d", ""},
		{"no permissions", "mkdir -p d/e; echo x > d/e/f; echo y > g", "chmod 0 d/e/f d/e d g", "d g", ""},
		{"written, then locked", "echo x > a; mkdir d", "echo y | tee a b d/f; mkdir -p n/m; echo z > n/m/f; chmod 200 a; chmod 300 d; chmod 0 b n/m/f n/m n", "a b d n", ""},
		{"fifo", "mkfifo p", "rm p; mkfifo q", "p q", ""},
		{"sparse", "truncate -s 5M s; echo x >> s; truncate -s 9M s", "rm s", "s", ""},
		{"file and directory swapped", "echo x > a; mkdir b; echo y > b/f", "mv a t; mv b a; mv t b", "a b t", ""},
		{"odd names", "mkdir d; echo x > d/" + odd + "; touch 'd/ -*'", "rm -r d/*; touch d/" + odd + "2", "d", ""},
		{"large", "seq 600000 > big", "sed -i 300000d big", "big", ""},
		{"outside", "echo x > ../out/conf", "sed -i s/x/y/ ../out/conf; touch ../out/new", "!../out/conf ../out/new", ""},
		{"the workspace itself", "echo x > a", "mv ../ws ../gone; rm -r ../gone; mkdir ../ws", ".", ""},
	} {
		named, only := strings.CutPrefix(c.paths, "!")
		scopes := map[string]Scope{"named": paths(strings.Fields(named)...), "workspace": whole}
		if only {
			scopes["workspace"] = Scope{Workspace: true, Paths: strings.Fields(named)}
		}
		for kind, scope := range scopes {
			t.Run(c.name+"/"+kind, func(t *testing.T) {
				needs(t, strings.Fields(c.needs)...)
				newWorld(t, c.setup).roundTrip(scope, c.script)
			})
		}
	}
}

func TestExactAfterAKillWhileUnlocked(t *testing.T) {
	w := newWorld(t, "echo 1 > a")
	before := w.fingerprint()
	w.act(whole, "mkdir d; echo 2 | tee a d/f; chmod 0 a d/f d")
	w.sh("chmod 500 d; chmod 400 a d/f")
	w.undo()
	w.isAt(before, "after undo")
}

func TestEditThroughANewLink(t *testing.T) {
	w := newWorld(t, "echo 1 > a")
	w.task = "t"
	before := w.fingerprint()
	w.act(paths("b"), "ln a b")
	w.act(paths("b"), "echo 2 >> b")
	after := w.fingerprint()
	w.undo()
	w.isAt(before, "after undo")
	w.redo()
	w.isAt(after, "after redo")
}

func TestLinkOutOfReach(t *testing.T) {
	for kind, scope := range map[string]Scope{"named": paths("a", "b"), "workspace": whole} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t, "mkdir d; echo 1 > a; ln a ../out/a; echo 2 > b; ln b d/b")
			if a := w.assess(scope); !a.Complete || a.Uncovered != "a"+mayLoseLinks {
				t.Fatalf("%+v", a)
			}
			before := w.fingerprint()
			w.act(scope, "echo 3 >> a; rm b")
			if report := w.undo(); len(report.NotUndone) > 0 {
				t.Fatalf("no link was lost, yet:\n%s", report)
			}
			w.isAt(before, "after undo")

			p, err := w.store.Begin(t.Context(), w.place, scope, Intent{Command: "rm a", Undoable: event.Undoable}, nil)
			w.must(err)
			w.sh("rm a")
			if r, err := p.End(t.Context(), Ending{}); err != nil || r.Undoable != event.Partly {
				t.Fatal(r, err)
			}
			w.says(w.undo().String(), "restored a", "not taken back: rm a: a (hard-linked elsewhere")
		})
	}
}

func TestLocalCloneIsUndoable(t *testing.T) {
	needs(t, "git")
	w := newWorld(t, "git init -q ../out; git -C ../out commit -qm 1 --allow-empty; git clone -q ../out .")
	if r := w.act(whole, "rm -rf .git"); r.Undoable != event.Undoable {
		t.Fatal(r.Uncovered)
	}
	w.undo()
	w.sh("git fsck")
}

func TestOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root gives files away")
	}
	newWorld(t, "mkdir d; touch a d/b; ln -s a l; chown -h 7:8 a l d d/b; chmod 4755 a").roundTrip(whole, "rm -r a l; chown -R 9:9 d")
}

func TestUnreadable(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything; see TestAsOrdinaryUser")
	}
	w := newWorld(t, "echo s > secret; echo g > gone; mkdir closed; echo c > closed/f; chmod 0 secret gone closed; echo 1 > a")
	r := w.act(whole, "echo 2 > a; rm -f gone; chmod 700 closed")
	w.says(r.Uncovered, "secret", "closed", "permission denied")
	w.says(w.undo().String(), "not taken back: gone: it was not saved")
	w.prints("chmod 700 closed secret; cat a secret closed/f", "1 s c")

	w.sh("chmod 0 closed")
	w.act(whole, "mv closed moved")
	w.undoWith(w.forced(), "moved")
	w.prints("chmod 700 moved; cat moved/f", "c")
}
