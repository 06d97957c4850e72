// Package seat joins a wrapped shell to a desk: it routes each line that the user enters, and
// follows them from one machine to another. The terminal and the browser both sit in it.
package seat

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"belay/internal/agent"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/remote"
	"belay/internal/shell"
)

// A Front is the front end that a Seat works for.
type Front struct {
	desk.UI
	Out    io.Writer         // the shell's own bytes
	Print  func(text string) // a slash command's answer, safe for a terminal
	Fail   func(err error)
	Colour bool
}

// Options say how a Seat starts.
type Options struct {
	Front
	Shell      string // this machine's
	Target     remote.Target
	Password   string // for Target's own password prompt
	Cols, Rows int
	// Opened, if set, is called with the desk before the first prompt is answered. Its notices come with the first task.
	Opened func(ctx context.Context, d *desk.Desk) error
	// Plain leaves every line that is typed to the shell. Tasks then come through Submit.
	Plain bool
	// Moved, if set, is told of each prompt and of each command that the user starts.
	Moved func(Whereabouts)
	// Environ, if set, adjusts the environment of each shell, or of the ssh that leads to it.
	Environ func([]string) []string
}

// A Seat is one user's shell and conversation.
type Seat struct {
	app  *desk.App
	o    Options
	desk *desk.Desk
	last entered
	next remote.Target // what /target asked for, or leave

	errands chan errand

	mu      sync.Mutex
	session *shell.Session // the one in front; nil while connecting
	place   desk.Place     // its place
	keys    keyboard
	opening bool          // Opened is at work
	held    []event.Event // what it had to say
}

// New returns a Seat that has not started.
func New(app *desk.App, o Options) *Seat { return &Seat{app: app, o: o, errands: make(chan errand)} }

// Run serves the user until their shell ends, and returns its exit status.
func (s *Seat) Run(ctx context.Context) (int, error) {
	defer func() {
		if s.desk != nil {
			if err := s.desk.Close(); err != nil {
				s.o.Fail(err)
			}
		}
	}()
	if s.o.Target.Name != host.LocalName {
		status, err := s.travel(ctx, s.o.Target)
		if err != nil || s.next.Name != host.LocalName {
			return status, err
		}
	}
	return s.home(ctx)
}

// home runs this machine's shell. It stays alive, out of sight, while the user is elsewhere.
func (s *Seat) home(ctx context.Context) (int, error) {
	out := &curtain{out: s.o.Out}
	session, err := s.start(ctx, shell.Options{Path: s.o.Shell, Env: s.app.Env, Out: out})
	if err != nil {
		return 1, err
	}
	defer session.Close()
	place := s.app.Here(session)
	if err := s.sit(ctx, session, place); err != nil {
		return 1, err
	}
	return s.serve(ctx, session, func() bool {
		if target := s.next; target.Name != leave {
			out.drawn.Store(true)
			if _, err := s.travel(ctx, target); err != nil && !errors.Is(err, context.Canceled) {
				s.o.Fail(err)
			}
			out.drawn.Store(false)
			if s.next.Name != leave {
				_ = s.sit(ctx, session, place)
				s.o.Sink.Notice("back on this machine")
			}
		}
		return s.next.Name != leave
	})
}

func (s *Seat) start(ctx context.Context, o shell.Options) (*shell.Session, error) {
	s.mu.Lock()
	o.Home, o.Cols, o.Rows = s.app.Config.Home, s.o.Cols, s.o.Rows
	s.mu.Unlock()
	if s.o.Environ != nil {
		env := &o.Env
		if o.Remote != nil {
			own := *o.Remote
			o.Remote, env = &own, &own.Env
		}
		if *env == nil {
			*env = os.Environ()
		}
		*env = s.o.Environ(*env)
	}
	return shell.Start(ctx, o)
}

// sit puts a session in front, and the desk on it.
func (s *Seat) sit(ctx context.Context, session *shell.Session, place desk.Place) error {
	s.front(session)
	s.mu.Lock()
	s.place = place
	s.mu.Unlock()
	if s.desk != nil {
		return s.desk.Move(place)
	}
	var err error
	s.desk, err = s.app.Open(desk.Options{
		UI: desk.UI{Approver: s.o.Approver, Sink: s.watch}, Place: place, Colour: s.o.Colour,
		Slashes: s.slashes(), Help: s.help(), Recent: s.recent,
	})
	if err != nil || s.o.Opened == nil {
		return err
	}
	s.holdNotices(true)
	defer s.holdNotices(false)
	return s.o.Opened(ctx, s.desk)
}

func (s *Seat) holdNotices(hold bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opening = hold
}

// inTurn keeps a notice that would land on the first prompt, and gives it back with the first task.
func (s *Seat) inTurn(e event.Event) (due []event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.opening && e.Type == event.Notice:
		s.held = append(s.held, e)
		return nil
	case e.Type == event.Task:
		due, s.held = s.held, nil
	}
	return append([]event.Event{e}, due...)
}

// serve answers a session's lines until it ends. After a line that asks to go elsewhere, it stays only if stay says so.
func (s *Seat) serve(ctx context.Context, session *shell.Session, stay func() bool) (int, error) {
	if s.o.Moved != nil {
		go s.follow(ctx, session)
	}
	for {
		var finish func()
		s.next = remote.Target{}
		select {
		case <-ctx.Done():
			return 1, ctx.Err()
		case errand := <-s.errands:
			finish = errand(ctx, session)
		case line, ok := <-session.Lines():
			if !ok {
				return session.Wait()
			}
			finish = s.answer(ctx, session, line)
		}
		if s.next.Name != "" && !stay() {
			return 0, nil
		}
		finish()
	}
}

// watch passes events on, noting when a command has the keyboard.
func (s *Seat) watch(e event.Event) {
	if e.Type == event.End {
		s.commandRuns(false)
	}
	for _, due := range s.inTurn(e) {
		s.o.Sink(due)
	}
	if e.Type == event.Start && e.Action.Shell {
		s.commandRuns(true)
	}
}

func (s *Seat) recent() []agent.Ran {
	var recent []agent.Ran
	for _, r := range s.current().Recent() {
		recent = append(recent, agent.Ran{Command: r.Command, ExitCode: r.ExitCode, Tail: r.Tail})
	}
	return recent
}

// Resize tells the shell of the screen's new size.
func (s *Seat) Resize(cols, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.o.Cols, s.o.Rows = cols, rows
	if s.session != nil {
		s.session.Resize(cols, rows)
	}
}
