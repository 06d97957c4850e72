package console

import (
	"context"
	"os"
	"time"

	"golang.org/x/term"

	"belay/internal/event"
)

// Attend returns the Approver of a command that has no wrapped shell: the person at its terminal, or nobody.
func Attend(in *os.File, screen *Screen) event.Approver {
	if !screen.Terminal || !IsTerminal(in) || !inForeground(in) {
		return event.Nobody{}
	}
	return &Prompter{Screen: screen, Keyboard: &tty{in: in}}
}

// A tty is raw, and is read, only while a question waits: otherwise its keys belong to the commands.
type tty struct {
	in    *os.File
	saved *term.State
}

func (t *tty) Grab() (last time.Time, err error) {
	if t.saved, err = term.MakeRaw(int(t.in.Fd())); err != nil {
		return last, err
	}
	for readable(t.in, 0) {
		if _, err := t.in.Read(make([]byte, 4096)); err != nil {
			t.Release()
			return last, err
		}
		last = time.Now()
	}
	return last, nil
}

func (t *tty) Next(ctx context.Context) ([]byte, error) {
	for !readable(t.in, 20*time.Millisecond) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	keys := make([]byte, 4096)
	n, err := t.in.Read(keys)
	return keys[:n], err
}

func (t *tty) Release() { _ = term.Restore(int(t.in.Fd()), t.saved) }
