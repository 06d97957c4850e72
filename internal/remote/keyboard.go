package remote

import (
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"belay/internal/pending"
)

// A keyboard is a command's input from the user's terminal. It never waits inside a read, which
// could not be called off and would send the answer to belay's next question on to the command.
type keyboard struct {
	file *os.File

	mu    sync.Mutex // held while a question has the keys
	ended bool
}

// keyboardOf returns nil if r is no terminal.
func keyboardOf(r io.Reader) *keyboard {
	if f, ok := r.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return &keyboard{file: f}
	}
	return nil
}

func (k *keyboard) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		pending.Input(k.file, 50*time.Millisecond)
		k.mu.Lock()
		if k.ended {
			err = io.EOF
		} else if pending.Input(k.file, 0) {
			n, err = k.file.Read(p)
		}
		k.mu.Unlock()
	}
	return n, err
}

// lend keeps the keys from the command until giveBack is called.
func (k *keyboard) lend() (giveBack func()) {
	if k == nil {
		return func() {}
	}
	k.mu.Lock()
	return k.mu.Unlock
}

func (k *keyboard) end() {
	defer k.lend()()
	k.ended = true
}
