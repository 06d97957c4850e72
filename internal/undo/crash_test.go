//go:build linux

package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"belay/internal/undo/disk"
	"belay/internal/undo/files"
)

const (
	crashSetup = `mkdir -p d ro; seq 500 > a; ln a link; echo b > b; ln b b2; echo f > d/f; echo r > ro/f; chmod 555 ro
		echo s > swap; head -c 300000 /dev/urandom > big`
	crashAction = `echo more >> a; rm -r d b big swap; mkdir -p swap new/deep; echo n > new/deep/f; ln new/deep/f swap/l; echo w > ro/f`
)

// stepwise lets a process die between any two changes, and in the middle of a file.
type stepwise struct{ files.System }

func (s stepwise) Apply(ctx context.Context, changes []files.Change) (map[int]error, error) {
	all := map[int]error{}
	for i, c := range changes {
		if write := c.Write; write != nil {
			c.Write = func(w io.Writer) error { return write(halting{w}) }
		}
		failed, err := s.System.Apply(ctx, []files.Change{c})
		if disk.Step(); err != nil {
			return nil, err
		} else if failed[0] != nil {
			all[i] = failed[0]
		}
	}
	return all, nil
}

type halting struct{ io.Writer }

func (h halting) Write(p []byte) (int, error) {
	_, _ = h.Writer.Write(p[:len(p)/2])
	disk.Step()
	_, err := h.Writer.Write(p[len(p)/2:])
	return len(p), err
}

// TestChild is the body of the processes that other tests start.
func TestChild(t *testing.T) {
	job := os.Getenv("UNDO_JOB")
	if job == "" {
		t.Skip("other tests start this one")
	}
	left, _ := strconv.Atoi(os.Getenv("UNDO_DIE_AT"))
	disk.OnStep = func() {
		if left--; left == 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	w := worldAt(t, os.Getenv("UNDO_ROOT"))
	req := w.here()
	req.Reach = func(context.Context, string, bool) (files.System, error) { return stepwise{files.Local()}, nil }
	var err error
	switch job {
	case "workspace":
		w.act(whole, crashAction)
	case "named":
		w.act(paths("a", "d", "b", "big", "swap", "new/deep", "ro/f"), crashAction)
	case "no room":
		w.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100_000, Max: 100_000}))
		if _, err := w.store.Begin(t.Context(), w.place, whole, Intent{}, nil); !errors.Is(err, syscall.EFBIG) {
			t.Fatal(err)
		}
	case "undo":
		_, err = w.store.Undo(t.Context(), req)
	case "redo":
		_, err = w.store.Redo(t.Context(), req)
	case "gc":
		w.store.now = func() time.Time { return time.Now().Add(12 * time.Hour) }
		_, err = w.store.GC(t.Context())
	default:
		for i := range 8 {
			name := fmt.Sprint(job, i)
			r := w.do(Scope{Workspace: i%2 == 0, Paths: []string{name}}, name, func() { w.write(name, noise(uint64(i), 40_000*i)) })
			if r.Summary() != "created "+name {
				t.Fatalf("%s: %s", name, r.Summary())
			}
			_, err = w.store.GC(t.Context())
			w.must(err)
		}
	}
	w.must(err)
}

func (w *world) child(job string, dieAt int) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", "-test.run=^TestChild$")
	cmd.Env = append(os.Environ(), "UNDO_JOB="+job, "UNDO_ROOT="+w.root, fmt.Sprint("UNDO_DIE_AT=", dieAt))
	return cmd
}

// atEveryStep runs a story once for each write at which its process can be killed.
func atEveryStep(t *testing.T, job string, story func(w *world, crash func())) {
	t.Parallel()
	for at, killed := 1, true; killed && !t.Failed(); at++ {
		t.Run(fmt.Sprint(at), func(t *testing.T) {
			w := newWorld(t, crashSetup)
			story(w, func() {
				cmd := w.child(job, at)
				out, err := cmd.CombinedOutput()
				if killed = cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled(); !killed && (err != nil || at < 8) {
					t.Fatalf("it ended after too few steps, or badly: %v\n%s", err, out)
				}
			})
			w.sound()
		})
	}
}

func TestKilledAction(t *testing.T) {
	for _, job := range []string{"workspace", "named"} {
		t.Run(job, func(t *testing.T) {
			atEveryStep(t, job, func(w *world, crash func()) {
				before := w.fingerprint()
				crash()
				_, err := w.store.GC(w.Context())
				w.must(err)
				if report, err := w.store.Undo(w.Context(), w.here()); !errors.Is(err, ErrNothing) {
					w.expect(report, err, nil)
				}
				w.isAt(before, "after undo")
				w.act(whole, crashAction)
				w.undo()
				w.isAt(before, "after another action and undo")
			})
		})
	}
}

func TestKilledUndo(t *testing.T) {
	atEveryStep(t, "undo", func(w *world, crash func()) {
		before := w.fingerprint()
		w.act(whole, crashAction)
		after := w.fingerprint()
		crash()
		if report, err := w.store.Undo(w.Context(), w.here()); !errors.Is(err, ErrNothing) {
			w.expect(report, err, nil)
		}
		w.isAt(before, "after the next undo")
		w.redo()
		w.isAt(after, "after redo")
	})
}

func TestKilledRedo(t *testing.T) {
	atEveryStep(t, "redo", func(w *world, crash func()) {
		before := w.fingerprint()
		w.act(whole, crashAction)
		after := w.fingerprint()
		w.undo()
		crash()
		if report, err := w.store.Redo(w.Context(), w.here()); !errors.Is(err, ErrNothing) {
			w.expect(report, err, nil)
		}
		w.isAt(after, "after the next redo")
		w.undo()
		w.isAt(before, "after undo")
	})
}

func TestKilledCollection(t *testing.T) {
	atEveryStep(t, "gc", func(w *world, crash func()) {
		w.store.now = func() time.Time { return time.Now().Add(-30 * day) }
		w.act(paths("old"), "head -c 300000 /dev/urandom > old")
		w.store.now = time.Now
		w.must(os.Chtimes(w.store.path(sweptName), time.Now(), time.Now()))
		before := w.fingerprint()
		w.act(whole, crashAction)
		crash()
		w.undo()
		w.isAt(before, "after undo")
	})
}

func TestNoRoomForTheSnapshot(t *testing.T) {
	w := newWorld(t, crashSetup)
	if out, err := w.child("no room", 0).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	w.prints("find ../../store -name 'tmp-*' -o -path '*/claims/*'", "")
	w.roundTrip(whole, crashAction)
}

func TestActionAfterAKilledOne(t *testing.T) {
	w := newWorld(t, "echo 1 > a")
	p := w.begin(whole, "killed")
	w.sh("echo 2 > a")
	p.claim.abandon()
	w.says(w.act(whole, "touch b").Summary(), "created b")
	w.undo()
	w.prints("ls; cat a", "a 2")
	w.undo()
	w.prints("cat a", "1")
}

func TestProcessesShareTheStore(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	before, done := w.fingerprint(), make(chan error)
	jobs := []string{"x", "y", "z"}
	for _, job := range jobs {
		go func() {
			out, err := w.child(job, 0).CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w\n%s", err, out)
			}
			done <- err
		}()
	}
	w.must(errors.Join(<-done, <-done, <-done))
	w.sound()
	for range 8 * len(jobs) {
		w.undo()
	}
	before[w.ws] = w.fingerprint()[w.ws] // actions that run together share their directory's time
	w.isAt(before, "after all undos")
}
