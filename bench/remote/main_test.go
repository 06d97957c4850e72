//go:build unix

package main

import (
	"errors"
	"math"
	"os"
	"regexp"
	"testing"

	"belay/internal/event"
	"belay/internal/remote/sshtest"
)

// Each request is a round trip, and plain ssh takes two: one opens its session, and one runs the command.
func TestRequestsForEachAction(t *testing.T) {
	s := sshtest.Start(t, sshtest.Options{})
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// Each line is in the log before it is sent, and so before its answer.
	spy := "#!/bin/sh\ncase $* in *'exec /bin/sh') ;; *) exec \"$0.real\" \"$@\" ;; esac\n" +
		`while IFS= read -r l; do printf '%s\n' "$l" >>"$0.log"; printf '%s\n' "$l"; done | "$0.real" "$@"`
	check(errors.Join(os.Rename(s.SSH(), s.SSH()+".real"), os.WriteFile(s.SSH(), []byte(spy), 0o700)))
	b, err := newBench(s)
	check(err)
	defer b.store.Close()
	b.gate, err = b.connect(t.Context())
	check(err)
	defer b.gate.Host.Close()

	request := regexp.MustCompile(`(?m)^\{ (\( cd /|_job\(\))`)
	sent := func() int {
		log, err := os.ReadFile(s.SSH() + ".log")
		check(err)
		return len(request.FindAll(log, -1))
	}
	for _, c := range []struct {
		name string
		most int
		do   func() error
	}{
		{"a reading command", 2, func() error { return command(t.Context(), b.gate, read, "") }},
		{"sed -i", 4, func() error { return command(t.Context(), b.gate, edit, event.Undoable) }},
		{"edit_file", 5, func() error { return b.editFile(t.Context()) }},
	} {
		// The first time probes the host, and on a busy machine undo finds its scan too old and repeats it.
		fewest := math.MaxInt
		for tries := 0; tries < 50 && fewest > c.most; tries++ {
			before := sent()
			check(c.do())
			fewest = min(fewest, sent()-before)
		}
		if t.Logf("%s: %d", c.name, fewest); fewest == 0 || fewest > c.most {
			t.Errorf("%s takes %d requests, want up to %d", c.name, fewest, c.most)
		}
	}
}
