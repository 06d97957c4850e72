//go:build unix

package host

import (
	"io"
	"testing"
)

func TestOutputIsKeptThoughItsReaderRunsLate(t *testing.T) {
	out, kept := &outlets{pieces: make(chan piece), done: make(chan struct{})}, NewCapture(0)
	defer close(out.done)
	w := out.pipe(kept, nil)
	defer out.ends[0].Close() // held open until then, as by a background child
	for _, line := range []string{"one\n", "two\n", "three\n"} {
		_, _ = io.WriteString(w, line)
	}
	out.empty(drainMax)
	if got := kept.String(); got != "one\ntwo\nthree\n" {
		t.Fatalf("kept %q", got)
	}
}
