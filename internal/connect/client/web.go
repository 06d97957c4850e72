package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/connect/servers"
	"belay/internal/hint"
	"belay/internal/plain"
)

// ErrRefused means that a server turned a request away without acting on it.
var ErrRefused = errors.New("it refused")

// A web carries a session's requests, and adds the headers and the token. A nil one is that of a command.
type web struct {
	spec    servers.Spec
	origin  *url.URL
	login   *login
	refusal atomic.Pointer[http.Response] // of the latest request that matters, if it was refused
}

func reach(spec servers.Spec, logins Logins) (*web, mcp.Transport) {
	w := &web{spec: spec, login: logins.of(spec)}
	w.origin, _ = url.Parse(spec.URL) // Expand has checked it
	c := &http.Client{Transport: w}
	if spec.Type == servers.SSE {
		return w, &mcp.SSEClientTransport{Endpoint: spec.URL, HTTPClient: c, MaxEventSize: maxMessage}
	}
	return w, &mcp.StreamableClientTransport{Endpoint: spec.URL, HTTPClient: c, MaxEventSize: maxMessage}
}

func (w *web) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Hostname() != w.origin.Hostname() || r.URL.Scheme != "https" && r.URL.Scheme != w.origin.Scheme || r.URL.Port() != w.origin.Port() {
		return nil, fmt.Errorf("it points to another address, %s", r.URL.Host)
	}
	r = r.Clone(r.Context())
	for name, value := range w.spec.Headers {
		r.Header.Set(name, value)
	}
	var token string
	if r.Header.Get("Authorization") == "" {
		var err error
		if token, err = w.login.token(r.Context()); err != nil {
			return nil, err
		} else if token != "" {
			r.Header.Set("Authorization", "Bearer "+token)
		}
	}
	send := http.DefaultTransport.RoundTrip
	if r.Method == http.MethodGet && w.spec.Type != servers.SSE && r.Header.Get("Last-Event-ID") == "" {
		send = listen
	}
	response, err := send(r)
	if r.Method == http.MethodPost || w.spec.Type == servers.SSE {
		w.note(response, token)
	}
	if err == nil {
		response.Body = mendBody(response.Body, isStream(response))
	}
	return response, err
}

const (
	eventStream = "text/event-stream"
	listenWait  = 3 * time.Second
)

func isStream(r *http.Response) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), eventStream)
}

// listen opens the stream on which a server speaks unasked. The SDK goes no further without its
// headers, but a server or a proxy may hold those back until the first event, so belay stands in.
func listen(r *http.Request) (*http.Response, error) {
	var response *http.Response
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		response, err = http.DefaultTransport.RoundTrip(r)
	}()
	select {
	case <-answered:
		return response, err
	case <-time.After(listenWait):
	}
	events, late := io.Pipe()
	context.AfterFunc(r.Context(), func() { _ = late.Close() })
	go func() {
		if <-answered; err != nil {
			return
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusOK && isStream(response) {
			_, cause := io.Copy(late, response.Body)
			late.CloseWithError(cause)
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {eventStream}}, Body: events, Request: r}, nil
}

func (w *web) note(response *http.Response, token string) {
	if response == nil || response.StatusCode < http.StatusBadRequest {
		w.refusal.Store(nil)
		return
	}
	w.refusal.Store(response)
	if token != "" {
		w.login.refused(response)
	}
}

func (w *web) status() int {
	if w != nil {
		if r := w.refusal.Load(); r != nil {
			return r.StatusCode
		}
	}
	return 0
}

// misdirected reports whether the server may speak another version or transport.
func (w *web) misdirected() bool {
	return w.status() == http.StatusBadRequest || w.status() == http.StatusNotFound || w.status() == http.StatusMethodNotAllowed
}

// expired reports whether a request was refused for its session. That should be a 404, but is often a 400.
func (w *web) expired(err error) bool {
	r := w.refusal.Load()
	if r == nil || r.Request.Header.Get("Mcp-Session-Id") == "" {
		return false
	}
	return r.StatusCode == http.StatusNotFound || r.StatusCode == http.StatusBadRequest && strings.Contains(strings.ToLower(err.Error()), "session")
}

func (w *web) denied() bool {
	return w.status() == http.StatusUnauthorized || w.status() == http.StatusForbidden
}

func (w *web) explain(err error) error {
	switch u, failed := errors.AsType[*url.Error](err); {
	case w.denied():
		remedy := "belay mcp login " + plain.Line(plain.Quote(w.spec.Name)) + " signs in; a server that takes a key needs it in a header"
		return hint.Errorf(remedy, "%w access (HTTP %d)", ErrRefused, w.status())
	case w.status() == http.StatusTooManyRequests:
		return hint.Errorf("wait, and try again", "%w, since its rate limit is reached (HTTP 429)", ErrRefused)
	case w.expired(err):
		return hint.Errorf("the next call starts a new one", "%w, since the session has expired", ErrRefused)
	case failed:
		return fmt.Errorf("%s cannot be reached: %w", w.spec.Where(), u.Err) // the whole URL may hold a key
	case w.status() != 0:
		return fmt.Errorf("it answered HTTP %d: %w", w.status(), err)
	case strings.Contains(err.Error(), w.spec.URL):
		return errors.New(strings.ReplaceAll(err.Error(), w.spec.URL, w.spec.Where()))
	}
	return err
}
