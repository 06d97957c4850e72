package seat

import (
	"context"

	"belay/internal/desk"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/route"
	"belay/internal/shell"
)

// An errand is work for the desk that did not come through the shell's prompt.
// As with answer, the return to the prompt is left to finish.
type errand func(ctx context.Context, session *shell.Session) (finish func())

// A Whereabouts says where a Seat's shell is, and what the user is running in it.
type Whereabouts struct {
	Host, Dir, Running string
}

// send waits until the Seat takes up e, and for e's result.
func (s *Seat) send(ctx context.Context, e func(context.Context, *shell.Session) (finish func(), err error)) error {
	result := make(chan error, 1)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case s.errands <- func(ctx context.Context, session *shell.Session) func() {
		finish, err := e(ctx, session)
		result <- err
		return finish
	}:
		return <-result
	}
}

// With calls do when the desk is free. It needs no prompt, so do must run no command.
func (s *Seat) With(ctx context.Context, do func(context.Context, *desk.Desk) error) error {
	return s.send(ctx, func(ctx context.Context, _ *shell.Session) (func(), error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		s.mu.Lock()
		s.keys.errand = cancel
		s.mu.Unlock()
		return func() {}, do(ctx, s.desk)
	})
}

// Submit carries out text that was entered beside the shell: a slash command, a task, or a
// command, which passes the gate as with belay exec. It returns when that is over.
func (s *Seat) Submit(ctx context.Context, text string) error {
	return s.send(ctx, func(ctx context.Context, session *shell.Session) (func(), error) {
		ctx, done := s.work(ctx)
		line, err := session.Seize(ctx, text)
		for line == nil && err == nil {
			if own, ok := <-session.Lines(); ok {
				pass(own)()
			}
			line, err = session.Seize(ctx, text)
		}
		if err != nil {
			return done, err
		}
		return func() { line.Done(""); done() }, s.carryOut(ctx, session, text)
	})
}

func (s *Seat) carryOut(ctx context.Context, session *shell.Session, text string) error {
	if slash := s.desk.Slash(text); slash != nil {
		answer, err := slash(ctx)
		if err == nil {
			s.o.Print(answer)
		}
		return err
	}
	state, _ := session.PromptState(ctx) // without it, the router goes by the common programs
	d := route.Decide(text, route.NewShell(state, session.Name() == host.LocalName))
	if d.Route == route.Command && !d.Doubtful {
		_, err := s.desk.Exec(ctx, d.Text, desk.Streams{Unlimited: true})
		return err
	}
	_, _ = s.desk.Task(ctx, d.Text) // the Result event tells of any failure
	return nil
}

// help leaves out the keys of a prompt that routes nothing.
func (s *Seat) help() string {
	if s.o.Plain {
		return "Type a sentence for belay to carry out, or a command.\n  ?TEXT is always a task, and !TEXT always a command.\n"
	}
	return help
}

// pass leaves a line to the shell, as a plain terminal would.
func pass(line *shell.Line) (finish func()) {
	if line.Resend {
		return func() { line.Done(line.Text) }
	}
	return func() { line.Run(line.Text) }
}

// Reply types into the command that belay is running. Unlike Keys, it keeps nothing for the
// prompt, where a password that came too late would run as a command.
func (s *Seat) Reply(typed []byte) error {
	s.mu.Lock()
	session, running := s.session, s.keys.command
	s.mu.Unlock()
	if session == nil || !running {
		return hint.Errorf("it was not sent anywhere else", "no command is waiting for input")
	}
	session.Write(typed)
	return nil
}

// follow tells the front end of the session's whereabouts for as long as it is in front.
func (s *Seat) follow(ctx context.Context, session *shell.Session) {
	session.Watch(ctx, func(running string) {
		if state, _ := session.PromptState(ctx); s.current() == session {
			s.o.Moved(Whereabouts{Host: session.Name(), Dir: state.Dir, Running: running})
		}
	})
}
