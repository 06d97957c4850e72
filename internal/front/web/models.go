package web

import (
	"cmp"
	"context"
	"net/http"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/model/provider"
)

// listProviders lists those that the page can set up.
func listProviders(http.ResponseWriter, *http.Request) (any, error) {
	type entry struct {
		Name  string `json:"name"`
		Label string `json:"label"`
		Keyed bool   `json:"keyed"`
	}
	var all []entry
	for _, p := range provider.Providers() {
		// These two need an address, which only the settings can give.
		if p.Name != "llm" && p.Name != "llamacpp" {
			all = append(all, entry{p.Name, p.Label, p.KeyEnv != ""})
		}
	}
	return all, nil
}

// useKey answers with what became of the key.
func (s *Server) useKey(w http.ResponseWriter, r *http.Request) (any, error) {
	given, err := readJSON[struct {
		Provider, Key string
		Keep          bool
	}](w, r)
	if err != nil {
		return nil, err
	}
	p, err := desk.FindKeyed(r.Context(), given.Provider, event.Nobody{})
	if err != nil {
		return nil, err
	}
	return s.app.UseKey(p, given.Key, given.Keep)
}

func (s *Server) listModels(t *tab, _ http.ResponseWriter, r *http.Request) (any, error) {
	type entry struct {
		ID      string    `json:"id"`
		Context int       `json:"context,omitempty"`
		Price   []float64 `json:"price,omitempty"` // USD for a million tokens, in and out
	}
	listed, err := s.app.Models(r.Context(), *cmp.Or(t.board.look().Model, &s.app.Flags.Model), "", r.URL.Query().Has("refresh"), desk.Unattended)
	all := []entry{}
	for _, m := range listed {
		e := entry{ID: m.ID, Context: m.Facts.Context}
		if p := m.Facts.Price; m.Free {
			e.Price = []float64{0, 0}
		} else if p != nil {
			e.Price = []float64{p.Input, p.Output}
		}
		all = append(all, e)
	}
	return all, err
}

func (s *Server) setModel(t *tab, w http.ResponseWriter, r *http.Request) (any, error) {
	given, err := readJSON[struct{ ID string }](w, r)
	if err == nil {
		err = t.withDesk(func(ctx context.Context, d *desk.Desk) error { return d.SetModel(ctx, given.ID) })
	}
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.model = given.ID
	}
	return done{}, err
}
