package seat

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"
	"time"

	"belay/internal/shell"
)

// keyboard is who has the keys. They are the shell's, except while belay itself is at work.
type keyboard struct {
	stop    context.CancelFunc // set while belay is at work
	errand  context.CancelFunc // stops work that has left the keys with the shell
	command bool               // one of the model's commands runs, and may want input
	ahead   []byte             // typed while nobody could take it
	last    time.Time
}

const (
	ctrlC    = 3
	maxAhead = 64 << 10
)

// Keys takes what the user typed.
func (s *Seat) Keys(typed []byte) {
	s.mu.Lock()
	k, session := &s.keys, s.session
	if k.stop != nil {
		k.last = time.Now()
	}
	switch {
	case session != nil && (k.stop == nil || k.command):
		s.mu.Unlock()
		session.Write(typed)
		return
	case k.stop != nil && bytes.IndexByte(typed, ctrlC) >= 0:
		k.stop()
		k.ahead = nil
	case len(k.ahead) < maxAhead:
		k.ahead = append(k.ahead, typed...)
	}
	s.mu.Unlock()
}

// Interrupt stops the task at hand, if there is one.
func (s *Seat) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keys.stop != nil {
		s.keys.stop()
	}
	if s.keys.errand != nil {
		s.keys.errand()
	}
}

// DropTypeAhead forgets what was typed during a task, since a question has come between.
// It returns when the last of it was typed.
func (s *Seat) DropTypeAhead() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys.ahead = nil
	return s.keys.last
}

// work takes the keys from the shell until done is called; Ctrl+C cancels the context meanwhile.
func (s *Seat) work(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys.stop = cancel
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.keys.stop = nil
		s.catchUp()
	}
}

func (s *Seat) catchUp() {
	if s.session != nil && len(s.keys.ahead) > 0 {
		s.session.Write(s.keys.ahead)
		s.keys.ahead = nil
	}
}

func (s *Seat) commandRuns(running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys.command = running
}

// front gives the keys to a session, or to none. What was typed for one machine never reaches another.
func (s *Seat) front(session *shell.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.desk != nil {
		s.keys.ahead = nil
	}
	s.session, s.keys.stop = session, nil
	if session != nil {
		session.Resize(s.o.Cols, s.o.Rows)
	}
	s.catchUp()
}

func (s *Seat) current() *shell.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.session
}

// A curtain hides a shell's output while another is in front.
type curtain struct {
	out   io.Writer
	drawn atomic.Bool
}

func (c *curtain) Write(p []byte) (int, error) {
	if c.drawn.Load() {
		return len(p), nil
	}
	return c.out.Write(p)
}
