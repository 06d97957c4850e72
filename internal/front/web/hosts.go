package web

import (
	"net/http"
	"slices"

	"belay/internal/host"
	"belay/internal/remote"
	"belay/internal/remote/hosts"
)

func (s *Server) listHosts(http.ResponseWriter, *http.Request) (any, error) {
	entries, err := s.app.Book().List()
	own := s.o.Target
	if own.Name != host.LocalName && !slices.ContainsFunc(entries, func(e hosts.Entry) bool { return e.Name == own.Name }) {
		entries = slices.Insert(entries, 0, hosts.Entry{Target: own, Where: own.Address()})
	}
	return append([]hosts.Entry{}, entries...), err
}

// saveHost adds a host, or replaces the one that the query names.
func (s *Server) saveHost(w http.ResponseWriter, r *http.Request) (any, error) {
	target, err := readJSON[remote.Target](w, r)
	if err != nil {
		return nil, err
	}
	return done{}, s.app.Book().Edit(r.URL.Query().Get("name"), target)
}

func (s *Server) removeHost(_ http.ResponseWriter, r *http.Request) (any, error) {
	return done{}, s.app.Book().Remove(r.URL.Query().Get("name"))
}
