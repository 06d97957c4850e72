// Package web is belay in a browser: the page, a socket for each tab, and the routes behind its panels.
//
// Nothing but the page's own files is served without the token. A tab belongs to the server, not
// to a browser, so it outlives a reload and shows on every device; its memory is bounded.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"belay/internal/access"
	"belay/internal/desk"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/remote"
)

// The limits that docs/web.md states.
const (
	defaultMaxTabs = 200
	defaultReap    = 12 * time.Hour
	maxViewers     = 8       // browsers on one tab
	maxMessage     = 1 << 20 // on a socket, and of a request's JSON
	maxEdited      = 2_000_000
	maxUpload      = 2_000_000_000
)

// Options say who may use a Server, and what its tabs run.
type Options struct {
	Guard  *access.Guard // required; a service shares its own
	Shell  string        // this machine's; "": $SHELL
	Target remote.Target // of a tab that names no host; the zero value is this machine
	// Password, if set, answers Target's password prompt.
	Password string
	// Opened, if set, is called with the desk of the first tab.
	Opened    func(ctx context.Context, d *desk.Desk) error
	MaxTabs   int           // 0: 200
	ReapAfter time.Duration // how long a tab lives with no browser on it; 0: 12 hours
}

// A Server serves GET /, /page/, /api/ and /ws/terminal.
type Server struct {
	app    *desk.App
	o      Options
	mux    *http.ServeMux
	shells sync.WaitGroup

	mu     sync.Mutex
	tabs   []*tab // oldest first; closed ones go when the next is opened
	model  string // the one last picked, which new tabs start with
	closed bool
}

// New returns a Server with no tabs.
func New(app *desk.App, o Options) *Server {
	o.MaxTabs, o.ReapAfter = cmp.Or(o.MaxTabs, defaultMaxTabs), cmp.Or(o.ReapAfter, defaultReap)
	o.Target.Name = cmp.Or(o.Target.Name, host.LocalName)
	s := &Server{app: app, o: o, mux: http.NewServeMux()}
	s.mux.HandleFunc("GET /{$}", s.index)
	s.mux.HandleFunc("GET /page/{file}", s.asset)
	s.mux.HandleFunc("POST /api/login", s.login)
	s.mux.HandleFunc("/ws/terminal", s.socket)

	api := http.NewServeMux()
	for pattern, handle := range s.routes() {
		api.Handle(pattern, handle)
	}
	s.mux.Handle("/api/", o.Guard.Require(api))
	return s
}

// routes all need the token.
func (s *Server) routes() map[string]route {
	return map[string]route{
		"GET /api/tabs":                      s.listTabs,
		"GET /api/hosts":                     s.listHosts,
		"PUT /api/hosts":                     s.saveHost,
		"DELETE /api/hosts":                  s.removeHost,
		"GET /api/providers":                 listProviders,
		"POST /api/key":                      s.useKey,
		"GET /api/conversations":             s.listConversations,
		"GET /api/conversations/{id}":        s.exportConversation,
		"DELETE /api/conversations/{id}":     s.deleteConversation,
		"DELETE /api/tabs/{tab}":             s.inTab(closeTab),
		"GET /api/tabs/{tab}/models":         s.inTab(s.listModels),
		"PUT /api/tabs/{tab}/model":          s.inTab(s.setModel),
		"PUT /api/tabs/{tab}/conversation":   s.inTab(setConversation),
		"GET /api/tabs/{tab}/ledger":         s.inLedger(listTasks),
		"GET /api/tabs/{tab}/diff/{id}":      s.inLedger(showDiff),
		"POST /api/tabs/{tab}/undo/{id}":     s.inLedger(apply(desk.Ledger.Undo)),
		"POST /api/tabs/{tab}/redo/{id}":     s.inLedger(apply(desk.Ledger.Redo)),
		"GET /api/tabs/{tab}/files/list":     s.inFiles(listDir),
		"GET /api/tabs/{tab}/files/text":     s.inFiles(readText),
		"PUT /api/tabs/{tab}/files/text":     s.inFiles(saveText),
		"GET /api/tabs/{tab}/files/contents": s.inFiles(download),
		"PUT /api/tabs/{tab}/files/contents": s.inFiles(s.upload),
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-Frame-Options", "DENY")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	if refusal := s.o.Guard.Site(r); refusal != nil {
		refusal.Write(w)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// Close hangs up on every shell, and returns when they have ended.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	for _, t := range s.tabs {
		t.close()
	}
	s.mu.Unlock()
	s.shells.Wait()
	return nil
}

// A route returns the value to send as JSON, or nil if it has answered by itself.
type route func(w http.ResponseWriter, r *http.Request) (any, error)

// done is the answer of a route with nothing to tell.
type done struct{}

func (handle route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := handle(w, r)
	if err == nil && answer == nil {
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(statusOf(err))
		answer = problemOf(err)
	}
	_ = json.NewEncoder(w).Encode(answer) // the browser may have left
}

// A problem is an error as the page shows it.
type problem struct {
	Text string `json:"error"`
	Hint string `json:"hint,omitempty"`
}

func problemOf(err error) *problem { return &problem{err.Error(), hint.Of(err)} }

// A statusError is an error with an HTTP status of its own.
type statusError struct {
	status int
	error
}

func (e statusError) Unwrap() error { return e.error }

func statusOf(err error) int {
	if own, ok := errors.AsType[statusError](err); ok {
		return own.status
	}
	switch {
	case hint.IsUsage(err):
		return http.StatusBadRequest
	case errors.Is(err, fs.ErrNotExist):
		return http.StatusNotFound
	}
	return http.StatusUnprocessableEntity
}

func readJSON[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	err = json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessage)).Decode(&value)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return value, errTooLarge("a request", maxMessage)
	}
	if err != nil {
		err = hint.Usagef("send a JSON object", "the request is not understood: %w", err)
	}
	return value, err
}
