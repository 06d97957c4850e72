package seat

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/internal/desk"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/shell"
)

func (s *Seat) slashTarget(_ context.Context, d *desk.Desk, name string) (string, error) {
	here := d.Host().Name()
	if name == "" {
		entries, err := s.app.Book().List()
		return "You are on " + plain.Line(here) + ".\n" + desk.TargetTable(entries), err
	}
	target, err := s.app.Target(name)
	if err != nil || target.Name == here {
		return "you are there already", err
	}
	s.next = target
	return "", nil
}

// travel visits targets, one after another, until the user logs out or asks for this machine.
func (s *Seat) travel(ctx context.Context, target remote.Target) (int, error) {
	for {
		s.next = remote.Target{}
		status, err := s.visit(ctx, target)
		if target = s.next; err != nil || target.Name == "" || target.Name == leave || target.Name == host.LocalName {
			return status, err
		}
	}
}

// visit runs a shell on one target, and a new one in the same directory whenever the link drops.
func (s *Seat) visit(ctx context.Context, target remote.Target) (int, error) {
	history, err := s.app.Book().HistoryPath(target.Name)
	if err != nil {
		return 1, err
	}
	s.front(nil)
	dialling, done := s.work(ctx)
	var dial desk.DialOptions
	if target.Name == s.o.Target.Name {
		dial.Password = s.o.Password
	}
	place, err := s.app.Dial(dialling, target, s.o.UI, dial)
	done()
	if err != nil {
		return 1, err
	}
	defer place.Host.Close()
	link := place.Host.(*remote.Host)
	options := &shell.Remote{
		Host: link, Argv: link.TerminalArgv, Env: link.TerminalEnv(), OnConnect: link.Target().Commands, History: history,
	}
	if state, err := link.State(ctx); err == nil {
		options.Dir = state.Dir
	}
	for {
		session, err := s.start(ctx, shell.Options{Out: s.o.Out, Remote: options})
		if err != nil {
			return 1, err
		}
		place.Host = session
		status := 1
		if err = s.sit(ctx, session, place); err == nil {
			status, err = s.serve(ctx, session, func() bool { return false })
		}
		s.front(nil)
		if state, _ := session.PromptState(ctx); state.Dir != "" {
			options.Dir = state.Dir
		}
		session.Close()
		if !errors.Is(err, shell.ErrLinkLost) {
			return status, err
		}
		lost := "the link to " + target.Name + " was lost"
		if command := session.Unfinished(); command != "" {
			lost += "; the outcome of `" + plain.Clip(plain.Line(command), 60) + "` is unknown, and it will not be run again"
		}
		s.o.Sink.Notice(lost)
		if err := s.reconnect(ctx, link); err != nil {
			return 1, err
		}
	}
}

// reconnectFor is how long a lost link is tried before belay gives up.
const reconnectFor = 5 * time.Minute

func (s *Seat) reconnect(ctx context.Context, link *remote.Host) error {
	ctx, done := s.work(ctx)
	defer done()
	defer s.o.Sink.Progress("", 0, 0)
	for began, wait := time.Now(), time.Second; ; wait = min(2*wait, 15*time.Second) {
		s.o.Sink.Progress(fmt.Sprintf("reconnecting to %s (Ctrl+C gives up)", link.Name()), 0, 0)
		err := link.Ping(ctx)
		if err == nil || errors.Is(err, context.Canceled) || time.Since(began) > reconnectFor {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}
