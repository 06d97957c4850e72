package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/seat"
	"belay/internal/session"
)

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
	s.tabs = slices.DeleteFunc(s.tabs, func(t *tab) bool { return t.open.Err() != nil })
	switch {
	case s.closed:
		return nil, errors.New("belay is stopping")
	case len(s.tabs) >= s.o.MaxTabs:
		return nil, hint.Errorf("close one first", "%s are open, which is the limit", plain.Count(len(s.tabs), "tab"))
	}
	t := &tab{id: session.NewID(), screen: newScreen(first)}
	t.open, t.close = context.WithCancel(context.Background())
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
	context.AfterFunc(t.open, t.screen.close)
	s.tabs = append(s.tabs, t)
	return t, nil
}

// visit counts a browser in until leave is called. The last to leave starts the reaper.
func (t *tab) visit(reapAfter time.Duration) (leave func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.viewers == maxViewers {
		return nil, hint.Errorf("close one of them", "%d browsers show this tab, which is the limit", maxViewers)
	}
	t.viewers++
	if t.reaper != nil {
		t.reaper.Stop()
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.viewers--; t.viewers == 0 && t.open.Err() == nil {
			t.reaper = time.AfterFunc(reapAfter, t.close)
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
