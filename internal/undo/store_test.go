//go:build linux

package undo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

func (w *world) assess(scope Scope) Assessment {
	w.Helper()
	a, err := w.store.Assess(w.Context(), w.place, scope)
	w.must(err)
	return a
}

func TestOverBudget(t *testing.T) {
	w := newWorld(t, "echo 1 > a; mkdir data; for i in $(seq 40); do head -c 5000 /dev/urandom > data/$i; done; head -c 900000 /dev/urandom > big")
	w.reopen(Options{MaxSnapshotBytes: 100_000})
	a := w.assess(whole)
	if a.Complete || !a.OverBudget || !w.assess(paths("a")).Complete {
		t.Fatalf("%+v", a)
	}
	w.says(a.Uncovered, "big, data (over the snapshot budget")
	w.act(whole, "echo 2 > a; echo x >> data/1; head -c 200000 /dev/urandom > made")
	if size := w.store.size(); size > 20_000 {
		t.Errorf("the store holds %d bytes", size)
	}
	w.says(w.undo().String(), "not taken back: data/1: it was not saved")
	w.prints("ls; cat a; wc -c < big; wc -c < data/1", "a big data 1 900000 5002")

	w.act(whole, "mv big moved")
	w.undo("moved")
	w.act(whole, "gzip moved")
	w.undo("moved.gz")
}

func TestTooManyFiles(t *testing.T) {
	w := newWorld(t, "echo 1 > a; mkdir -p d/many; cd d/many; touch $(seq 50)")
	w.store.maxEntries = 20
	if a := w.assess(whole); !a.OverBudget || a.Uncovered != "d/many (too many files to scan)" {
		t.Fatalf("%+v", a)
	}
	w.act(whole, "echo 2 > a; rm d/many/1?; rm d/many/2? d/many/3?")
	w.undo()
	w.prints("cat a; ls d/many | wc -l", "1 20")
}

func TestPromiseIsKept(t *testing.T) {
	w := newWorld(t, "seq 1000 > a")
	w.reopen(Options{MaxSnapshotBytes: 100})
	_, err := w.store.Begin(t.Context(), w.place, paths("a"), Intent{Undoable: event.Undoable}, nil)
	w.says(fmt.Sprint(err), "cannot be saved: a (over")
	w.act(whole, "true") // nothing stays claimed
}

type failingReads struct{ files.System }

func (f failingReads) Read(ctx context.Context, paths []string, each func(int, io.Reader, error) error) error {
	return f.System.Read(ctx, paths, func(i int, _ io.Reader, _ error) error { return each(i, nil, errors.New("input/output error")) })
}

func TestSnapshotFails(t *testing.T) {
	w := newWorld(t, "echo 1 > a")
	place := w.place
	place.Files = failingReads{place.Files}
	_, err := w.store.Begin(t.Context(), place, whole, Intent{Undoable: event.Undoable}, nil)
	w.says(fmt.Sprint(err), "input/output error")

	w.must(os.Mkdir(w.store.path(objectsDir, "journal"), 0o700))
	if _, err := w.store.Begin(t.Context(), w.place, paths("a"), Intent{}, nil); err == nil {
		t.Fatal("a snapshot that cannot be written succeeded")
	}
}

func TestDamageIsFoundFirst(t *testing.T) {
	for _, size := range []int{2000, 400_000} { // in the journal, and in a pack
		w := newWorld(t, "echo 1 > a; echo 1 > z")
		data := noise(1, size)
		w.write("m", data)
		w.write("same", data)
		w.act(whole, "echo 2 | tee a m z")
		stored, _ := filepath.Glob(w.store.path(objectsDir, "*"))
		for _, path := range stored {
			b, _ := os.ReadFile(path)
			w.must(os.WriteFile(path, bytes.ReplaceAll(b, data[1000:1020], make([]byte, 20)), 0o600))
		}
		after := w.fingerprint()
		if _, err := w.store.Undo(t.Context(), w.here()); !errors.Is(err, objects.ErrDamaged) {
			t.Fatal(err)
		}
		w.isAt(after, "after the refusal")
		problems, err := w.store.Verify(t.Context())
		w.must(err)
		w.says(fmt.Sprint(problems), "damaged copies of 1 file", "/m")
		w.roundTrip(whole, "rm same") // a new snapshot does not lean on the bad copy
		_, err = w.store.GC(t.Context())
		w.must(err)
		w.sound()
	}
}

func TestLostPack(t *testing.T) {
	w := newWorld(t, "head -c 400000 /dev/urandom > a")
	w.place.Files = settledFiles{w.place.Files}
	w.act(whole, "true")
	w.sh("truncate -s 1000 ../../store/objects/*.pack")
	w.roundTrip(whole, "rm a")
}

// settledFiles makes every file old enough for its times to be trusted.
type settledFiles struct{ files.System }

func (s settledFiles) Scan(ctx context.Context, q files.Query) (files.Listing, error) {
	l, err := s.System.Scan(ctx, q)
	l.Now += int64(time.Minute)
	return l, err
}

func TestUnchangedFilesAreNotReadAgain(t *testing.T) {
	w := newWorld(t, "mkdir -p d/e; echo 1 > d/e/a; echo 1 > b; touch -d 2001-01-01 d d/e b")
	w.place.Files = settledFiles{w.place.Files}
	w.act(whole, "true")
	w.reopen(Options{})
	counted := &distant{System: w.place.Files, fine: true}
	w.place.Files = counted
	w.roundTrip(whole, "echo 2 > d/e/new; echo 2 > b")
	if got := some(counted.read, w.ws); got != "b, d/e/new" {
		t.Fatal(got)
	}
}

func TestKernelStateIsNotPromised(t *testing.T) {
	w := newWorld(t, "")
	w.says(w.assess(paths("/proc/self/comm", "/dev/null")).Uncovered, "the kernel's state", "/dev/null (a socket or device)")
}

func TestDamagedLedger(t *testing.T) {
	w := newWorld(t, "")
	first := w.act(whole, "touch a")
	w.act(whole, "touch b")
	w.must(os.Truncate(w.store.path(ledgerName), w.store.ledgerSize()-3))
	_, err := w.store.Undo(t.Context(), w.here())
	w.says(fmt.Sprint(err), "ledger is damaged")
	w.roundTrip(whole, "touch c")
	w.undoWith(Request{Selection: Selection{ID: first.ID}})
	w.prints("ls", "b")
}

func TestFormatAndPrivacy(t *testing.T) {
	w := newWorld(t, "head -c 400000 /dev/urandom > a")
	w.act(whole, "rm a")
	w.prints("find ../../store -perm /077", "")
	w.sh("echo 'belay undo 2' > ../../store/format; rmdir ../../store/claims")
	_, err := Open(w.root+"/store", Options{})
	w.says(fmt.Sprint(err), "format 2")
	w.sh("test ! -e ../../store/claims")
}

func TestHomeInsideTheWorkspace(t *testing.T) {
	w := newWorld(t, "mkdir .belay")
	var err error
	w.store, err = Open(w.ws+"/.belay/undo", Options{Home: w.ws + "/.belay"})
	w.must(err)
	if got := w.act(whole, "touch a .belay/session").Summary(); got != "created a" {
		t.Fatal(got)
	}
	w.says(w.assess(paths(".belay")).Uncovered, "belay's own files")
}

func TestCollection(t *testing.T) {
	w := newWorld(t, "")
	for i, age := range []time.Duration{20 * day, 5 * day, 3 * day, time.Hour, 0} {
		then := time.Now().Add(-age)
		w.store.now = func() time.Time { return then }
		w.must(os.Chtimes(w.store.path(sweptName), then, then))
		w.write("f", noise(uint64(i), 1_500_000))
		w.act(paths("f"), "rm f")
	}
	for _, c := range []struct {
		limit  int64
		forgot int
	}{{0, 1}, {5_000_000, 1}, {1000, 1}, {1000, 0}} {
		w.reopen(Options{MaxStoreBytes: c.limit})
		freed, err := w.store.GC(t.Context())
		if err != nil || freed.Actions != c.forgot || freed.Bytes < int64(c.forgot)*1_490_000 {
			t.Fatal(c, freed, err)
		}
		w.sound()
	}
	w.undo()
	if a := w.assess(paths("f")); !a.OverBudget || a.Uncovered != "f (the undo store is full)" {
		t.Fatalf("%+v", a)
	}
	w.reopen(Options{})
	w.store.now = func() time.Time { return time.Now().Add(15 * day) }
	w.act(paths("g"), "touch g")
	if size := w.store.size(); size > 5000 {
		t.Errorf("after automatic collection the store holds %d bytes", size)
	}
}

func TestSmallEditsCostLittle(t *testing.T) {
	t.Parallel()
	for name, scope := range map[string]Scope{"named": paths("a"), "workspace": whole} {
		w := newWorld(t, "")
		data := noise(1, 100_000)
		w.write("a", data)
		w.act(scope, "true")
		before, start := w.fingerprint(), w.store.size()
		w.task = "edits"
		for i := range 100 {
			data[i*997]++
			w.do(scope, "edit", func() { w.write("a", data) })
		}
		if grown := w.store.size() - start; grown > 100*1500 {
			t.Errorf("%s: 100 edits took %d bytes", name, grown)
		}
		_, err := w.store.GC(t.Context())
		w.must(err)
		w.undo()
		w.isAt(before, "after undo")
	}
}

func TestOverlappingActionsWait(t *testing.T) {
	w := newWorld(t, "mkdir d")
	p := w.begin(paths("d"), "first")
	w.act(paths("beside"), "touch beside")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := w.store.Begin(ctx, w.place, whole, Intent{}, func(text string, _, _ int64) {
		w.says(text, "waiting", "first")
		cancel()
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	_, err = p.End(t.Context(), Ending{})
	w.must(err)
}

func TestWarm(t *testing.T) {
	w := newWorld(t, "head -c 400000 /dev/urandom > a")
	p := w.begin(paths("b"), "an action on a named path neither waits for warming nor stops it")
	w.store.Warm(t.Context(), w.place)
	_, err := p.End(t.Context(), Ending{})
	w.must(err)
	if size := w.store.size(); size < 400_000 {
		t.Fatalf("the store holds %d bytes", size)
	}
	w.roundTrip(whole, "rm a")
}
