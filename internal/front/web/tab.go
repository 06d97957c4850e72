package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/seat"
	"belay/internal/session"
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

// openTab starts a shell on the host with this name, or on the default one.
func (s *Server) openTab(name string, first size) (*tab, error) {
	target, password := s.o.Target, s.o.Password
	if name != "" && name != target.Name {
		var err error
		if target, err = s.app.Target(name); err != nil {
			return nil, err
		}
		password = ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, errors.New("belay is stopping")
	case len(s.tabs) >= s.o.MaxTabs:
		return nil, hint.Errorf("close one first", "%s are open, which is the limit", plain.Count(len(s.tabs), "tab"))
	}
	t := &tab{id: session.NewID(), screen: newScreen(first)}
	t.open, t.close = context.WithCancel(context.Background())
	t.reaper = time.AfterFunc(s.o.ReapAfter, t.close)
	t.asker = asker{board: &t.board, turn: make(chan struct{}, 1), before: func() { t.seat.DropTypeAhead() }}
	t.board.update(func(st *status) { *st = status{ID: t.id, Host: target.Name, Phase: "connecting"} })
	o := t.options(target, first, s.model, s.o.Opened)
	o.Shell, o.Password, s.o.Opened = s.o.Shell, password, nil
	t.seat = seat.New(s.app, o)

	var ended context.CancelFunc
	t.alive, ended = context.WithCancel(t.open)
	s.shells.Go(func() {
		defer ended()
		t.run()
	})
	context.AfterFunc(t.open, func() {
		t.reaper.Stop()
		t.screen.close()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tabs = slices.DeleteFunc(s.tabs, func(other *tab) bool { return other == t })
	})
	s.tabs = append(s.tabs, t)
	return t, nil
}

func (t *tab) options(target remote.Target, first size, model string, opened func(context.Context, *desk.Desk) error) seat.Options {
	return seat.Options{
		Front: seat.Front{
			UI: desk.UI{Approver: &t.asker, Sink: t.event}, Out: t.screen, Fail: t.fail,
			Print: func(text string) { t.board.post(card{Kind: "printed", Text: text}) },
		},
		Target: target, Cols: first.Cols, Rows: first.Rows, Plain: true,
		Moved: func(w seat.Whereabouts) {
			t.board.update(func(s *status) {
				if s.Phase != "ended" {
					s.Phase, s.Host, s.Dir, s.Running = "ready", w.Host, w.Dir, plain.Clip(w.Running, 200)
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
			return t.describe(ctx, d)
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
	t.board.update(func(s *status) { s.Model, s.Conversation = model, id })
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

// visit counts a browser in until leave is called. The last to leave starts the reaper.
func (t *tab) visit(reapAfter time.Duration) (leave func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.viewers == maxViewers {
		return nil, hint.Errorf("close one of them", "%d browsers show this tab, which is the limit", maxViewers)
	}
	t.viewers++
	t.reaper.Stop()
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.viewers--; t.viewers == 0 && t.open.Err() == nil {
			t.reaper.Reset(reapAfter)
		}
	}, nil
}

var errNoTab = statusError{http.StatusNotFound, hint.Errorf("open a new one", "this tab has been closed")}

func (s *Server) findTab(id string) (*tab, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tabs {
		if t.id == id && t.open.Err() == nil {
			return t, nil
		}
	}
	return nil, errNoTab
}

func (s *Server) inTab(handle func(*tab, http.ResponseWriter, *http.Request) (any, error)) route {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		t, err := s.findTab(r.PathValue("tab"))
		if err != nil {
			return nil, err
		}
		return handle(t, w, r)
	}
}

func (s *Server) listTabs(http.ResponseWriter, *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := []string{}
	for _, t := range s.tabs {
		if t.open.Err() == nil {
			ids = append(ids, t.id)
		}
	}
	return ids, nil
}

func closeTab(t *tab, _ http.ResponseWriter, _ *http.Request) (any, error) {
	t.close()
	return done{}, nil
}
