package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/seat"
)

// A tab is one shell with its conversation.
type tab struct {
	id     string
	seat   *seat.Seat
	screen *screen
	board  board
	asker  asker

	open  context.Context // ends when the tab is closed
	close context.CancelFunc
	alive context.Context // ends with the shell

	mu      sync.Mutex
	desk    *desk.Desk
	viewers int
	reaper  *time.Timer
}

func (t *tab) options(target remote.Target, first size, model string, opened func(context.Context, *desk.Desk) error) seat.Options {
	return seat.Options{
		Front: seat.Front{
			UI: desk.UI{Approver: &t.asker, Sink: t.event}, Out: t.screen, Fail: t.fail,
			Print: func(text string) { t.board.post(card{Kind: "printed", Text: text}) },
		},
		Target: target, Cols: first.Cols, Rows: first.Rows, Plain: true, Environ: environ,
		Moved: func(w seat.Whereabouts) {
			t.board.update(func(s *status) {
				if s.Phase != "ended" {
					s.Phase, s.Host, s.Dir, s.Running = "ready", w.Host, toPage(w.Dir), plain.Clip(w.Running, 200)
				}
			})
		},
		Opened: func(ctx context.Context, d *desk.Desk) error {
			t.mu.Lock()
			t.desk = d
			t.mu.Unlock()
			if model != "" {
				t.fail(d.SetModel(ctx, model))
			}
			if opened != nil {
				t.fail(opened(ctx, d))
			}
			if model != "" || d.Conversation().Name != "" {
				return t.describe(ctx, d)
			}
			t.board.update(func(s *status) { s.Conversation = d.Conversation().ID })
			go t.findModel(d.App)
			return nil
		},
	}
}

func (t *tab) run() {
	exit, err := t.seat.Run(t.alive)
	t.board.update(func(s *status) {
		s.Phase, s.Exit, s.Running, s.Progress = "ended", exit, "", nil
		if err != nil && !errors.Is(err, context.Canceled) {
			s.Failure = problemOf(err)
		}
	})
}

// findModel names the model that the settings give. The shell does not wait for that, since it may mean asking a server.
func (t *tab) findModel(app *desk.App) {
	model := app.ModelID(t.alive, app.Flags.Model)
	t.board.update(func(s *status) { s.Model = cmp.Or(s.Model, &model) })
}

// describe shows the desk's model and conversation, with the earlier cards if that is another one now.
func (t *tab) describe(ctx context.Context, d *desk.Desk) error {
	model, id := d.ModelID(ctx), d.Conversation().ID
	if id != t.board.look().Conversation {
		messages, err := d.App.Sessions.Messages(id)
		if err != nil {
			return err
		}
		if len(messages) > 0 || t.board.look().Conversation != "" {
			t.board.replace(cardsOf(messages))
		}
	}
	t.board.update(func(s *status) { s.Model, s.Conversation = &model, id })
	return nil
}

// event is the tab's Sink. Commands run in the shell, so the Shell view names them too.
func (t *tab) event(e event.Event) {
	t.mu.Lock()
	d := t.desk
	t.mu.Unlock()
	t.board.update(func(s *status) {
		if t.board.take(e); d != nil {
			s.Spent = d.Spent()
		}
	})
	switch {
	case e.Type == event.Start && e.Action.Shell:
		t.show("36", "$ "+e.Action.Command)
	case e.Type == event.Notice:
		t.show("33", "belay: "+e.Text)
	}
}

func (t *tab) show(colour, text string) {
	fmt.Fprintf(t.screen, "\r\x1b[%sm%s\x1b[m\r\n", colour, strings.ReplaceAll(plain.Text(text), "\n", "\r\n"))
}

func (t *tab) fail(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		t.board.post(card{Kind: "error", Text: err.Error(), Hint: hint.Of(err)})
	}
}

// occupy marks the tab busy until free is called. Its desk does one thing at a time.
func (t *tab) occupy() (free func(), err error) {
	t.board.update(func(s *status) {
		switch {
		case s.Phase == "ended":
			err = hint.Errorf("open another tab", "this shell has ended")
		case s.Busy:
			err = hint.Errorf("wait for it, or stop it", "this tab is busy with a task")
		default:
			s.Busy = true
		}
	})
	if err != nil {
		return nil, statusError{http.StatusConflict, err}
	}
	return func() { t.board.update(func(s *status) { s.Busy, s.Progress, s.Changes = false, nil, s.Changes+1 }) }, nil
}

// submit starts on what was entered in the Agent view.
func (t *tab) submit(text string) error {
	free, err := t.occupy()
	if err != nil {
		return err
	}
	t.board.post(card{Kind: "user", Text: text})
	go func() {
		defer free()
		t.fail(t.seat.Submit(t.alive, text))
		t.fail(t.seat.With(t.alive, t.describe))
	}()
	return nil
}

// withDesk changes the tab's model or conversation.
func (t *tab) withDesk(change func(context.Context, *desk.Desk) error) error {
	free, err := t.occupy()
	if err != nil {
		return err
	}
	defer free()
	return t.seat.With(t.alive, func(ctx context.Context, d *desk.Desk) error {
		return errors.Join(change(ctx, d), t.describe(ctx, d))
	})
}
