package shell

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/xpty"
)

const (
	hangUpGrace = 3 * time.Second // for a shell to save its history
	maxUnread   = 16 << 20        // input that may wait for a program that is not reading
)

// A terminal is a process in a pseudo-terminal, whose input never blocks the sender.
type terminal struct {
	pty    xpty.Pty
	cmd    *exec.Cmd
	exited chan struct{}
	hungUp atomic.Bool

	mu     sync.Mutex
	unread []byte
	wake   chan struct{}
}

// startTerminal has the output end in last, since a background job can keep the terminal open.
func startTerminal(cmd *exec.Cmd, cols, rows int, last string) (*terminal, error) {
	pty, err := xpty.NewPty(cols, rows)
	if err != nil {
		return nil, fmt.Errorf("cannot open a pseudo-terminal: %w", err)
	}
	ownTerminal(cmd)
	if err := pty.Start(cmd); err != nil {
		_ = pty.Close()
		return nil, fmt.Errorf("cannot start %s: %w", cmd.Path, err)
	}
	t := &terminal{pty: pty, cmd: cmd, exited: make(chan struct{}), wake: make(chan struct{}, 1)}
	go t.feed()
	go func() {
		_ = xpty.WaitProcess(context.Background(), cmd) // the status is in ProcessState
		close(t.exited)
		t.endOutput(last)
	}()
	return t, nil
}

func (t *terminal) send(keys string) {
	t.mu.Lock()
	if len(t.unread) < maxUnread {
		t.unread = append(t.unread, keys...)
	}
	t.mu.Unlock()
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

func (t *terminal) feed() {
	for {
		select {
		case <-t.exited:
			return
		case <-t.wake:
		}
		t.mu.Lock()
		keys := t.unread
		t.unread = nil
		t.mu.Unlock()
		_, _ = t.pty.Write(keys) // it fails only as the process ends
	}
}

// finish is for the reader to call when the output has ended.
func (t *terminal) finish() (exitCode int) {
	<-t.exited
	_ = t.pty.Close()
	return exitStatus(t.cmd.ProcessState)
}

// hangUp returns when the process has ended.
func (t *terminal) hangUp() {
	select {
	case <-t.exited:
		return
	default:
	}
	t.hungUp.Store(true)
	hangUp(t.cmd.Process)
	select {
	case <-t.exited:
	case <-time.After(hangUpGrace):
		_ = t.cmd.Process.Kill()
		<-t.exited
	}
}
