//go:build linux

package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A monkey does random things to a few names, so that they often meet. Many fail, which is fine.
type monkey struct {
	*world
	rand *rand.Rand
}

func (m monkey) path() string {
	names := []string{"a", "b", "c\n\xff"}
	path := m.ws
	for range 1 + m.rand.IntN(3) {
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			break
		}
		path += "/" + names[m.rand.IntN(len(names))]
	}
	return path
}

// op returns an operation and the paths that it names.
func (m monkey) op() (name string, named []string, do func()) {
	p, q, n := m.path(), m.path(), m.rand.IntN(1000)
	regular := func(then func(fs.FileInfo)) func() {
		return func() {
			if info, err := os.Lstat(p); err == nil && info.Mode().IsRegular() {
				then(info)
			}
		}
	}
	noLink := func(then func(fs.FileInfo)) func() {
		return func() {
			if info, err := os.Lstat(p); err == nil && info.Mode()&fs.ModeSymlink == 0 {
				then(info)
			}
		}
	}
	create := func() {
		_ = os.Remove(p)
		if f, err := os.OpenFile(p, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
			for i := range 60 {
				fmt.Fprintf(f, "%03d %03d\n", i, n)
			}
			f.Close()
		}
	}
	edit := func(keepTime bool) func() {
		return regular(func(info fs.FileInfo) {
			if f, err := os.OpenFile(p, os.O_WRONLY, 0); err == nil {
				_, _ = f.WriteAt(fmt.Appendf(nil, "e%06d\n", n), int64(n%60*8))
				f.Close()
			}
			if keepTime {
				_ = os.Chtimes(p, time.Time{}, info.ModTime())
			}
		})
	}
	ops := []struct {
		name string
		do   func()
	}{
		{"create", create}, {"create", create}, {"edit", edit(false)}, {"edit", edit(false)}, {"hidden edit", edit(true)},
		{"mkdir", func() { _ = os.Remove(p); _ = os.Mkdir(p, 0o755) }},
		{"mkdir", func() { _ = os.Mkdir(p, 0o750) }},
		{"remove", func() { _ = os.RemoveAll(p) }},
		{"rename", func() { _ = unix.Rename(p, q) }},
		{"link", regular(func(fs.FileInfo) { _ = os.Link(p, q) })},
		{"link", regular(func(fs.FileInfo) { _ = os.Link(p, q) })},
		{"symlink", func() { _ = os.Remove(p); _ = os.Symlink([]string{"a", "b", "none"}[n%3], p) }},
		{"fifo", func() { _ = unix.Mkfifo(p, 0o640) }},
		{"chmod", noLink(func(fs.FileInfo) { _ = unix.Chmod(p, []uint32{0o500, 0o755, 0o4711, 0o2770}[n%4]) })},
		{"touch", noLink(func(fs.FileInfo) { _ = os.Chtimes(p, time.Time{}, time.Unix(int64(n), int64(n))) })},
		{"attribute", func() { _ = unix.Lsetxattr(p, "user.k", []byte{byte(n)}, 0) }},
		{"chown", func() { _ = os.Lchown(p, n%3, n%3) }},
	}
	o := ops[m.rand.IntN(len(ops))]
	named = []string{p}
	if o.name == "rename" || o.name == "link" {
		named = append(named, q)
	}
	return fmt.Sprintf("%s %q", o.name, strings.ReplaceAll(strings.Join(named, " "), m.ws+"/", "")), named, o.do
}

func (m monkey) play(who string, n int) {
	for range n {
		name, _, do := m.op()
		m.Log(who, name)
		do()
	}
}

// makeTask makes a few actions, and reports whether any changed something.
func (m monkey) makeTask() (changed bool) {
	m.task = NewID()
	for range 1 + m.rand.IntN(3) {
		var r Record
		if m.rand.IntN(2) == 0 {
			r = m.do(whole, "random", func() { m.play("action in the workspace:", 1+m.rand.IntN(5)) })
		} else {
			name, named, do := m.op()
			m.Log("named action:", name)
			r = m.do(paths(named...), name, do)
		}
		changed = changed || len(r.Changes) > 0
	}
	return changed
}

// seeds runs a property on fixed seeds; UNDO_SEEDS asks for more.
func seeds(t *testing.T, property func(monkey)) {
	t.Parallel()
	n, _ := strconv.Atoi(os.Getenv("UNDO_SEEDS"))
	if n == 0 {
		n = map[bool]int{false: 40, true: 20}[testing.Short()]
	}
	for seed := range uint64(n) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := monkey{newWorld(t, ""), rand.New(rand.NewPCG(seed, 1))}
			m.play("setup:", 30)
			property(m)
		})
	}
}

// changingTask makes a task that is sure to change something.
func (m monkey) changingTask() {
	if !m.makeTask() {
		m.act(whole, "mkdir "+m.task)
	}
}

func TestRandomTasks(t *testing.T) {
	seeds(t, func(m monkey) {
		states := []fingerprint{m.fingerprint()}
		for range 3 {
			m.changingTask()
			states = append(states, m.fingerprint())
			m.Log("end of task")
		}
		for i := 2; i >= 0; i-- {
			m.undo()
			m.isAt(states[i], fmt.Sprint("after undo of task ", i))
		}
		_, err := m.store.GC(m.Context())
		m.must(err)
		for i := 1; i <= 3; i++ {
			m.redo()
			m.isAt(states[i], fmt.Sprint("after redo of task ", i-1))
		}
	})
}

func TestRandomLaterEdits(t *testing.T) {
	seeds(t, func(m monkey) {
		m.changingTask()
		theirs := m.lines()
		m.play("user:", 1+m.rand.IntN(6))
		mine, written := m.fingerprint(), m.lines()
		req := m.here()
		req.Force = m.rand.IntN(3) == 0
		report, err := m.store.Undo(m.Context(), req)
		m.must(err)
		m.Log(report)
		for line := range written {
			if !req.Force && !theirs[line] && !m.lines()[line] {
				m.Fatalf("the user's line %q is lost", line)
			}
		}
		if report, err := m.store.Redo(m.Context(), m.here()); !errors.Is(err, ErrNothing) {
			m.expect(report, err, nil)
		}
		m.isAt(mine, "after redo")
	})
}

// lines is every line of every file.
func (w *world) lines() map[string]bool {
	set := map[string]bool{}
	w.must(filepath.WalkDir(w.ws, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			for line := range strings.Lines(string(data)) {
				set[line] = true
			}
		}
		return err
	}))
	return set
}
