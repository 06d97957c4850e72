package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"belay/internal/tied"
)

const (
	stopGrace  = 2 * time.Second        // between asking a command to stop and killing it
	drainQuiet = 100 * time.Millisecond // how long to wait for output that a background child holds open
	drainMax   = 1 << 20                // more than a pipe holds
)

// A piece is output on its way to a writer. Empty data ends the stream.
type piece struct {
	to   io.Writer
	data []byte
}

// follow runs cmd until it ends, is stopped, or is left in the background.
func follow(ctx context.Context, cmd *exec.Cmd, c Command, terminal bool) (Result, error) {
	stdout, stderr := NewCapture(c.MaxOutput), NewCapture(c.MaxOutput)
	out := &outlets{pieces: make(chan piece), done: make(chan struct{})}
	defer close(out.done)
	cmd.Stdin, cmd.WaitDelay = c.Stdin, drainQuiet
	if f, ok := c.Stdout.(*os.File); ok && terminal {
		cmd.Stdout = f
	} else {
		cmd.Stdout = out.pipe(stdout, c.Stdout)
	}
	cmd.Stderr = out.pipe(stderr, c.Stderr)
	if !terminal {
		detach(cmd)
	}
	if err := out.start(cmd); err != nil {
		return Result{}, fmt.Errorf("cannot run the command: %w", err)
	}
	// A command that outlived a killed belay would go on writing behind the next undo.
	release := tied.Hold(cmd)
	r := wait(ctx, cmd, c, out)
	release()
	out.drain()
	r.Stdout, r.Stderr, r.Truncated = stdout.String(), stderr.String(), stdout.Truncated() || stderr.Truncated()
	if !terminal || c.readsNothing() {
		r.Note = Unanswered(c, r)
	}
	return r, nil
}

func wait(ctx context.Context, cmd *exec.Cmd, c Command, out *outlets) (r Result) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		close(exited)
	}()
	var timeout, kill <-chan time.Time
	if c.Timeout > 0 {
		timeout = time.After(c.Timeout)
	}
	cancelled := ctx.Done()
	stop := func() {
		signal(cmd, false)
		timeout, cancelled, kill = nil, nil, time.After(stopGrace)
	}
	for {
		select {
		case p := <-out.pieces:
			out.deliver(p)
		case <-cancelled:
			r.Interrupted = true
			stop()
		case <-kill:
			signal(cmd, true)
		case <-timeout:
			choice := Stop
			if c.OnTimeout != nil {
				choice = c.OnTimeout(ctx)
			}
			switch choice {
			case Wait:
				timeout = time.After(c.Timeout)
			case Background:
				return Result{Backgrounded: true, Note: fmt.Sprintf("it goes on as process %d", cmd.Process.Pid)}
			default:
				r.TimedOut = true
				stop()
			}
		case <-exited:
			if kill != nil {
				signal(cmd, true) // children that ignored the first signal
			}
			r.ExitCode = exitCode(cmd.ProcessState)
			return r
		}
	}
}

// Unanswered is the note for a command that had no terminal and seems to have failed for that reason, or "".
func Unanswered(c Command, r Result) string {
	text := strings.ToLower(r.Stderr)
	if r.ExitCode != 0 && (strings.Contains(text, "terminal") || strings.Contains(text, "tty") || strings.Contains(text, "eoferror") || c.readsNothing()) {
		return "it may have wanted an answer, and there is no terminal to give one"
	}
	return ""
}

func (c Command) readsNothing() bool { return c.Stdin == nil && strings.Contains(" "+c.Text, " read ") }

// outlets carries a process's output to one goroutine, and outlives the step:
// a background child that wrote to a closed pipe would be killed.
type outlets struct {
	pieces chan piece
	done   chan struct{}
	ends   []*os.File
	mouths []*os.File // the ends that are read
	open   int
	err    error
}

func (o *outlets) pipe(keep *Capture, live io.Writer) io.Writer {
	r, w, err := os.Pipe()
	if err != nil {
		o.err = err
		return nil
	}
	to := io.Writer(keep)
	if live != nil {
		to = io.MultiWriter(keep, live)
	}
	o.ends, o.mouths = append(o.ends, w), append(o.mouths, r)
	o.open++
	go func() {
		defer func() {
			_ = r.SetReadDeadline(time.Time{})
			_, _ = io.Copy(io.Discard, r)
			r.Close()
		}()
		// Two buffers take turns: one is free again once the other has been received.
		buffers := [2][]byte{make([]byte, 32<<10), make([]byte, 32<<10)}
		for turn, n := 0, 1; n > 0; turn = 1 - turn {
			var err error
			if n, err = r.Read(buffers[turn]); errors.Is(err, os.ErrDeadlineExceeded) {
				n = readNow(r, buffers[turn])
			}
			select {
			case o.pieces <- piece{to, buffers[turn][:n]}:
			case <-o.done:
				return
			}
		}
	}()
	return w
}

func (o *outlets) start(cmd *exec.Cmd) error {
	if o.err == nil {
		o.err = cmd.Start()
	}
	for _, w := range o.ends {
		w.Close()
	}
	return o.err
}

func (o *outlets) deliver(p piece) {
	if len(p.data) == 0 {
		o.open--
		return
	}
	_, _ = p.to.Write(p.data) // a reader that went away does not fail the command
}

// drain takes what is still in the pipes, without waiting for background children.
func (o *outlets) drain() {
	var waited time.Duration
	for left := drainMax; o.open > 0 && left > 0; {
		began := time.Now()
		select {
		case p := <-o.pieces:
			waited += time.Since(began)
			left -= len(p.data)
			o.deliver(p)
		case <-time.After(min(drainQuiet, 5*drainQuiet-waited)):
			o.empty(left)
			return
		}
	}
}

// empty has the readers take what the pipes hold now, and then stop. Silence does not show that
// a pipe is empty: on a busy machine its reader may not have run yet.
func (o *outlets) empty(left int) {
	for _, r := range o.mouths {
		if errors.Is(r.SetReadDeadline(time.Now()), os.ErrNoDeadline) {
			return
		}
	}
	for o.open > 0 && left > 0 {
		p := <-o.pieces
		left -= len(p.data)
		o.deliver(p)
	}
}
