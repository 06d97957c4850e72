//go:build linux

package remote_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/remote/sshtest"
	"belay/internal/undo/files"
)

// A site is a target with a directory that the test can also reach directly.
type site struct {
	*remote.Host
	dir    string
	system files.System
}

// likeRedHat is a minimal installation whose sh is bash.
var likeRedHat = map[string]string{
	"/bin/sh": "/bin/bash", "/usr/bin/getfattr": "/bin/false", "/usr/bin/setsid": "/dev/null", "/usr/bin/sha256sum": "/bin/false",
	"/usr/bin/perl": "/bin/false",
}

// everySite runs a test on each family of tools, and through sudo.
func everySite(t *testing.T, test func(*testing.T, site)) {
	t.Parallel()
	overSSH := func(o sshtest.Options) func(*testing.T) site {
		return func(t *testing.T) site {
			s := sshtest.Start(t, o)
			h := dial(t, options(s))
			return site{h, s.Home, h.UndoFiles(o.Sudo != "")}
		}
	}
	for name, start := range map[string]func(*testing.T) site{
		"gnu":     overSSH(sshtest.Options{NoSFTP: true}),
		"sudo":    overSSH(sshtest.Options{Sudo: "nopasswd"}),
		"perl":    overSSH(sshtest.Options{Programs: map[string]string{"/usr/bin/getfattr": "/bin/false", "/usr/bin/python3": "/bin/false"}}),
		"minimal": overSSH(sshtest.Options{Programs: likeRedHat}),
		"bsd": func(t *testing.T) site {
			tools := os.Getenv("BELAY_TEST_BSD_TOOLS")
			if tools == "" {
				t.Skip("BELAY_TEST_BSD_TOOLS names no directory with BSD's find, stat and their like")
			}
			s := sshtest.Start(t, sshtest.Options{})
			check(t, s.WriteFile(".bashrc", "PATH="+plain.Quote(tools)+":$PATH"))
			h := dial(t, options(s))
			wantOutput(t, h, "command -v stat", tools+"/stat")
			return site{h, s.Home, h.UndoFiles(false)}
		},
		"busybox": func(t *testing.T) site {
			dir := t.TempDir()
			h, _ := sandbox(t, dir)
			return site{h, dir, h.UndoFiles(true)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

var oddNames = []string{"a b", "-rf", "it's", `back\slash`, "new\nline", "ends\n", "*?[x]", "$(id)`id`", "%s%n", "naïve", "\xff\x81\x01\x7f", " ", "a: b"}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

// plant makes a tree with one of everything, as the target's user.
func (s site) plant(t *testing.T, root string) {
	t.Helper()
	script := plain.Quote("mkdir", root) + " && (set -e; " + plain.Quote("cd", root) + `
mkdir -p d/e empty; echo x >d/e/f; : >zero; mkfifo fifo; ln -s d to-dir; ln -s -- '-no where
' dangling; printf -- '-%%s\\000' >tool; chmod 4751 tool; chmod 2750 d; chmod 1777 empty
echo kept >readonly; chmod 400 readonly; : >binary; : >large; : >larger; dd if=/dev/null of=sparse bs=1 seek=400000 2>/dev/null
touch -d '1999-12-31 23:59:58' d/e/f
`
	for _, name := range oddNames {
		script += "echo odd >" + plain.Quote("./"+name) + "\n"
	}
	sh(t, s, script+")")
	for name, size := range map[string]int{"binary": 70_000, "large": 300_000, "larger": 1_500_001} {
		check(t, os.WriteFile(root+"/"+name, noise(size), 0))
	}
	if _, err := exec.LookPath("setfacl"); err == nil {
		_ = exec.Command("setfattr", "-n", "user.a=b\\134c", "-v", "0x00ff0a", root+"/new\nline", root+"/d").Run()
		_ = exec.Command("setfattr", "-n", "user.empty", root+"/zero").Run()
		_ = exec.Command("setfacl", "-m", "u:1234:r", root+"/binary").Run()
	}
}

func scan(t *testing.T, system files.System, q files.Query) []*files.Entry {
	t.Helper()
	l, err := system.Scan(t.Context(), q)
	check(t, err)
	return files.Sort(l.Entries)
}

// lessened is e as a system that lacks some metadata would see it.
func lessened(e files.Entry, lacks files.Meta) files.Entry {
	if e.Lacks = lacks; lacks&files.Xattrs != 0 {
		e.Xattrs = nil
	}
	if lacks&files.FineTimes != 0 {
		e.MTime, e.CTime = e.MTime/1e9*1e9, e.CTime/1e9*1e9
	}
	return e
}

func TestScanAndReadAgreeWithLocal(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		root := s.dir + "/[tree]"
		s.plant(t, root)
		for _, q := range []files.Query{
			{Trees: []string{root}},
			{Trees: []string{root, root + "/to-dir", root + "/missing"}, Skip: []string{root + "/d", root + "/*?[x]", root + `/back\slash`}},
			{Points: []string{root + "/d", root + "/dangling", root + "/zero/below", root + "/no/such", root + "/ends\n"}},
			{},
		} {
			got, want := scan(t, s.system, q), scan(t, files.Local(), q)
			if len(got) != len(want) {
				t.Fatalf("%+v: %d entries, want %d", q, len(got), len(want))
			}
			for i, e := range got {
				w := lessened(*want[i], e.Lacks)
				if w.Holes = e.Holes; !reflect.DeepEqual(*e, w) { // blocks are allocated late
					t.Errorf("got  %+v\nwant %+v", *e, w)
				}
			}
		}

		var paths []string
		for _, name := range append([]string{"larger", "missing", "fifo", "d", "dangling", "zero", "binary"}, oddNames...) {
			paths = append(paths, root+"/"+name)
		}
		seen := 0
		// Enough of them that some come in a bundle.
		check(t, s.system.Read(t.Context(), slices.Concat(paths, slices.Repeat(paths[5:], 4)), func(i int, r io.Reader, err error) error {
			if i >= len(paths) {
				i = 5 + (i-len(paths))%len(paths[5:])
			}
			if seen++; (err != nil) != (i >= 1 && i <= 4) {
				t.Errorf("%q: %v", paths[i], err)
			} else if err == nil {
				if data, err := io.ReadAll(r); err != nil || string(data) != text(t, paths[i]) {
					t.Errorf("%q: %d bytes, %v", paths[i], len(data), err)
				}
			}
			return nil
		}))
		l, err := s.system.Scan(t.Context(), files.Query{Points: paths, Inline: 70_000})
		if check(t, err); seen != 5*len(paths)-20 || len(l.Contents) != len(paths)-5 || !bytes.Equal(l.Contents[root+"/binary"], noise(70_000)) {
			t.Errorf("%d read, %d inline", seen, len(l.Contents))
		}
		if l, err = s.system.Scan(t.Context(), files.Query{Trees: []string{root}, MaxEntries: 5}); err != nil || !l.Cut || len(l.Entries) > 10 {
			t.Errorf("past the limit: %d entries, %v", len(l.Entries), err)
		}
	})
}

func TestARescanKnowsEveryAttribute(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{})
	h := dial(t, options(s))
	sh(t, h, "mkdir -p outside tree/d; touch outside/old tree/kept tree/changed tree/d/named")
	if exec.Command("sh", "-c", `find "$0" -type f | xargs setfattr -n user.a -v 1`, s.Home).Run() != nil {
		t.Skip("needs setfattr, and a file system with attributes")
	}
	system, q := h.UndoFiles(false), files.Query{Trees: []string{s.Home + "/tree"}, Points: []string{s.Home + "/tree/d/named"}}
	for _, change := range []string{"true", "touch tree/new", "setfattr -n user.b -v 2 tree/changed", "mv outside tree"} {
		eventually(t, "the clock moves on", func() bool {
			l, err := system.Scan(t.Context(), q)
			check(t, err)
			q.Prior = files.Sort(l.Entries)
			return !slices.ContainsFunc(q.Prior, func(e *files.Entry) bool { return e.CTime >= l.Now-int64(l.Grain) })
		})
		sh(t, h, change)
		if got := scan(t, system, q); !reflect.DeepEqual(got, scan(t, files.Local(), files.Query{Trees: q.Trees})) {
			t.Errorf("after %q, the rescan differs from a local scan", change)
		}
	}
}

func put(e *files.Entry, data []byte) files.Change {
	return files.Change{Op: files.Put, Entry: e, Write: func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

func apply(t *testing.T, system files.System, changes []files.Change, failures ...int) map[int]error {
	t.Helper()
	failed, err := system.Apply(t.Context(), changes)
	check(t, err)
	for i, c := range changes {
		if (failed[i] != nil) != slices.Contains(failures, i) {
			t.Errorf("change %d, of %q: %v", i, c.Entry.Path, failed[i])
		}
	}
	return failed
}

func TestApplyRebuildsATree(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		from, to := s.dir+"/from", s.dir+"/to"
		s.plant(t, from)
		var changes, last, removals []files.Change
		original := scan(t, s.system, files.Query{Trees: []string{from}})
		for _, e := range original {
			moved := *e
			moved.Path = to + e.Path[len(from):]
			switch removals = append(removals, files.Change{Op: files.Remove, Entry: &moved}); e.Kind {
			case files.Dir:
				changes = append(changes, files.Change{Op: files.Mkdir, Entry: &moved})
				last = append(last, files.Change{Op: files.SetMeta, Entry: &moved})
			case files.File:
				changes = append(changes, put(&moved, []byte(text(t, e.Path))))
			default:
				changes = append(changes, put(&moved, nil))
			}
		}
		apply(t, s.system, append(changes, last...))
		want, got := scan(t, files.Local(), files.Query{Trees: []string{from}}), scan(t, files.Local(), files.Query{Trees: []string{to}})
		if len(got) != len(want) {
			t.Fatalf("%d entries, want %d", len(got), len(want))
		}
		for i, e := range got {
			g, w := lessened(*e, original[i].Lacks), lessened(*want[i], original[i].Lacks)
			if w.Path, w.Ino, w.CTime, w.Holes = g.Path, g.Ino, g.CTime, g.Holes; !reflect.DeepEqual(g, w) {
				t.Errorf("got  %+v\nwant %+v", g, w)
			}
			if e.Kind == files.File && text(t, e.Path) != text(t, want[i].Path) {
				t.Errorf("%q has other contents", e.Path)
			}
		}
		slices.Reverse(removals)
		if apply(t, s.system, append(removals, removals[0])); exists(to) {
			t.Error("the tree is still there")
		}
	})
}

func TestApplyNearMisses(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		sh(t, s, "mkdir full elsewhere; echo old | tee full/a one big >short; ln one two; ln -s elsewhere link; ln -s elsewhere trap; : >"+files.TempName)
		like := *scan(t, s.system, files.Query{Points: []string{s.dir + "/one"}})[0]
		at := func(name string, size int) *files.Entry {
			e := like
			e.Path, e.Size = s.dir+"/"+name, int64(size)
			return &e
		}
		overwrite, corrupt := put(at("one", 300_000), noise(300_000)), put(at("big", 300_000), noise(300_000))
		overwrite.Op = files.Overwrite
		errCorrupt := errors.New("the store is damaged")
		corrupt.Write = func(w io.Writer) error { return errors.Join(overwrite.Write(w), errCorrupt) }
		failed := apply(t, s.system, []files.Change{
			0: put(at("link", 3), []byte("new")),
			1: put(at("full", 3), []byte("new")),
			2: {Op: files.Remove, Entry: at("full", 0)},
			3: {Op: files.Mkdir, Entry: at("trap", 0)},
			4: put(at("trap/a", 3), []byte("new")),
			5: put(at("no/dir", 300_000), []byte(strings.Repeat("touch executed\n", 20_000))),
			6: corrupt,
			7: put(at("short", 9), []byte("new")),
			8: {Op: files.SetMeta, Entry: at("trap", 0)},
			9: overwrite,
			{Op: files.HardLink, Entry: at("three", 0), From: s.dir + "/one"},
			{Op: files.HardLink, Entry: at("two", 0), From: s.dir + "/one"},
		}, 1, 2, 3, 4, 5, 6, 7, 8)
		if !errors.Is(failed[6], errCorrupt) {
			t.Error(failed[6])
		}
		wantOutput(t, s, "cat link big short; echo * .belay* elsewhere/* full/*; find two -links 3 -size 300000c",
			"newold\nold\nbig elsewhere full link one short three trap two .belay* elsewhere/* full/a\ntwo")
	})
}
