package seat

import (
	"context"
	"errors"
	"io"
	"slices"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/shell"
)

// An Aside reaches the files and the ledger of a Seat's host, whatever its shell is busy with.
type Aside struct {
	host.State
	FS host.FS

	seat  *Seat
	place desk.Place
}

// atPrompt is a session as of its last prompt, also while the user is in a shell of their own.
type atPrompt struct{ *shell.Session }

func (h atPrompt) State(ctx context.Context) (host.State, error) { return h.PromptState(ctx) }

// Aside is for the host that the Seat is on now.
func (s *Seat) Aside(ctx context.Context) (Aside, error) {
	s.mu.Lock()
	session, place := s.session, s.place
	s.mu.Unlock()
	if session == nil || place.Host != host.Host(session) {
		return Aside{}, hint.Errorf("connect, and try again", "the shell is not connected")
	}
	place.Host = atPrompt{session}
	state, err := session.PromptState(ctx)
	return Aside{State: state, FS: session.FS(), seat: s, place: place}, err
}

// Target names the host.
func (a Aside) Target() string { return a.place.Host.Name() }

// open gives a desk that shows only what takes time or goes wrong.
func (a Aside) open() (*desk.Desk, error) {
	front := a.seat.o.UI
	return a.seat.app.Open(desk.Options{Place: a.place, UI: desk.UI{
		Approver: ownHand{front.Approver},
		Sink: func(e event.Event) {
			if e.Type == event.Progress || e.Type == event.Notice {
				front.Sink(e)
			}
		},
	}})
}

// ownHand answers for an action that the user began themselves: they are asked only if undo will not cover it.
type ownHand struct{ event.Approver }

func (o ownHand) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	if p.Action.Undo == event.Undoable && !p.HighRisk {
		return event.Verdict{Choice: event.Run}, nil
	}
	return o.Approver.Approve(ctx, p)
}

// Ledger calls use with the record of every directory of the host.
func (a Aside) Ledger(ctx context.Context, use func(desk.Ledger) error) error {
	d, err := a.open()
	if err != nil {
		return err
	}
	l, err := d.Ledger(ctx)
	if l.Workspace, l.Dir = "", ""; err == nil {
		err = use(l)
	}
	return errors.Join(err, d.Close())
}

// Write puts the user's own contents in a file, through the gate, so that undo takes it back.
// check is called last of all, and its error leaves the file alone.
func (a Aside) Write(ctx context.Context, verb, path string, contents io.Reader, check func(context.Context) error) error {
	real, err := a.FS.Resolve(ctx, path)
	if err != nil {
		return err
	}
	d, err := a.open()
	if err != nil {
		return err
	}
	var failed error
	o, err := d.Do(ctx, gate.Action{
		Tool: "write_file", Title: verb + " " + path, Writes: slices.Compact([]string{path, real}),
		Do: func(ctx context.Context) (string, error) {
			if failed = check(ctx); failed == nil {
				failed = a.FS.WriteFile(ctx, real, contents)
			}
			return "", failed
		},
	})
	if err == nil && o.Fate != event.Ran {
		err = errors.New(path + " was not written: " + o.Note)
	}
	return errors.Join(err, failed, d.Close())
}
