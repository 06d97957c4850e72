// Package shell runs the user's own shell in a pseudo-terminal, here or on a
// target, holds each line that is entered until the front end has routed it,
// and runs the model's commands in that same shell.
//
// Hooks report through marks in the output, which carry a changing secret. belay
// answers through a private pipe and never types a command, so a command can reach
// only the shell that was hooked, and is started at most once.
package shell

import (
	"context"
	"errors"
	"io"
	"sync"

	"belay/internal/host"
	"belay/internal/undo/files"
)

// Options say how a Session starts.
type Options struct {
	Path       string   // the user's shell; "": $SHELL. A target's own is used there.
	Dir        string   // "": the current directory
	Env        []string // nil: belay's own environment
	Home       string   // belay's
	Cols, Rows int
	Out        io.Writer // the screen; writes may block
	Remote     *Remote
}

// Remote puts the shell on a target.
type Remote struct {
	Host      host.Host                    // its name, Info, FS and undo files; the Session does not close it
	Argv      func(script string) []string // runs POSIX sh text there, with a terminal
	Env       []string                     // the whole environment of Argv
	Dir       string                       // where to start, if it exists
	OnConnect []string                     // run as the user's commands at the first prompts
	History   string                       // the local file that keeps this target's history
}

// ErrLinkLost means that the connection to a target dropped.
var ErrLinkLost = errors.New("the connection was lost")

var errEnded = errors.New("the shell has ended")

// A Session is a running shell. It is a host.Host while a Line is taken.
type Session struct {
	remote  *Remote
	dialect *dialect
	program string // the shell's path
	term    *terminal
	link    link
	history *history
	lines   chan *Line
	done    chan struct{} // closed when the shell has ended and its output is shown
	code    int
	err     error

	out     io.Writer
	outMu   sync.Mutex // orders writes to out; taken before mu
	spare   []byte
	runMu   sync.Mutex // one Run at a time
	states  stateCache
	closing sync.Once

	mu      sync.Mutex
	changed chan struct{} // closed and replaced whenever the fields below may have moved on
	scanner scanner
	display display
	pid     int     // the shell's, on its own machine
	child   string  // the shell that runs commands apart from this one
	editor  *editor // set where the shell's line editor has no hooks
	prompts int     // how many there have been
	stateOK bool    // the last prompt saved the shell's state
	idle    bool    // at a prompt
	ended   bool
	queried bool // its prompts wait for the terminal's replies

	unhooked bool // the user has been told that there are no hooks

	line     *Line    // held or taken
	request  *request // waits for the shell to fetch it
	pokes    int      // presses of wantKey that the shell has not reacted to
	queue    []*request
	step     *step
	stepped  bool   // a step was handed over since the last prompt
	settling bool   // on the way back to a prompt, so keys wait
	early    []byte // typed ahead and handed back by the shell
	held     []byte // typed while the shell must not see it

	typed   string // the user's command, as far as it has been entered
	current *running
	recent  []Ran
}

var _ host.Host = (*Session)(nil)

// Write is the keyboard. It does not wait for the shell to read.
func (s *Session) Write(keys []byte) {
	s.mu.Lock()
	before := len(s.display.pending)
	s.press(keys)
	drew := len(s.display.pending) > before
	s.mu.Unlock()
	if drew {
		s.flush()
	}
}

// Resize tells the shell the size of the screen.
func (s *Session) Resize(cols, rows int) {
	if cols <= 0 || rows <= 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.display.cols = cols
	if !s.ended {
		_ = s.term.pty.Resize(cols, rows) // it fails only as the shell ends
	}
}

// Lines delivers each line entered at the prompt, which is held until it is answered.
// It is closed when the shell has ended.
func (s *Session) Lines() <-chan *Line { return s.lines }

// Wait gives the shell's exit status, or ErrLinkLost.
func (s *Session) Wait() (exitCode int, err error) {
	<-s.done
	return s.code, s.err
}

// Close hangs up on the shell, as closing a terminal does.
func (s *Session) Close() error {
	s.term.hangUp()
	s.closing.Do(s.link.close)
	return nil
}

// Name is the target's name.
func (s *Session) Name() string {
	if s.remote != nil {
		return s.remote.Host.Name()
	}
	return host.LocalName
}

// Info is the target's dialect.
func (s *Session) Info(ctx context.Context) (host.Info, error) {
	if s.remote != nil {
		return s.remote.Host.Info(ctx)
	}
	return host.LocalInfo(), nil
}

// FS is the target's file system.
func (s *Session) FS() host.FS {
	if s.remote != nil {
		return s.remote.Host.FS()
	}
	return host.LocalFS{}
}

// UndoFiles makes a Session a files.Provider. It is nil where undo cannot reach the files.
func (s *Session) UndoFiles(sudo bool) files.System {
	if s.remote == nil {
		return files.Local()
	}
	if p, ok := s.remote.Host.(files.Provider); ok {
		return p.UndoFiles(sudo)
	}
	return nil
}

// follow reads the shell's output until it has ended.
func (s *Session) follow() {
	buf := make([]byte, 32<<10)
	for over := false; !over; {
		n, err := s.term.pty.Read(buf)
		s.mu.Lock()
		s.scanner.scan(buf[:n])
		over = err != nil || s.ended
		s.mu.Unlock()
		s.flush()
	}
	s.code = s.term.finish()
	if s.code != 0 && !s.term.hungUp.Load() && !s.link.alive() {
		s.err = ErrLinkLost
	}
	s.closing.Do(s.link.close)
	s.mu.Lock()
	s.ended = true
	s.display.show(s.display.modes.reset())
	close(s.lines)
	s.notify()
	s.mu.Unlock()
	s.flush()
	close(s.done)
}

// flush puts on the screen what is due there. The lock is not held meanwhile,
// so a blocked screen does not block the keyboard.
func (s *Session) flush() {
	s.outMu.Lock()
	defer s.outMu.Unlock()
	s.mu.Lock()
	text, copies := s.display.pending, s.display.copies
	s.display.pending, s.display.copies = s.spare[:0], nil
	s.mu.Unlock()
	if len(text) > 0 {
		_, _ = s.out.Write(text) // a screen that went away does not stop the shell
	}
	for _, c := range copies {
		_, _ = c.to.Write(c.data)
	}
	s.spare = text
}

func (s *Session) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// await waits until ready, which is called with the lock held.
func (s *Session) await(ctx context.Context, ready func() bool) error {
	for {
		s.mu.Lock()
		ok, ended, changed := ready(), s.ended, s.changed
		s.mu.Unlock()
		switch {
		case ok:
			return nil
		case ended:
			return errEnded
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
