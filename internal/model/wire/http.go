package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Limits on one exchange.
const (
	maxBody      = 64 << 20
	maxErrorBody = 64 << 10
	maxDuration  = time.Hour
	defaultFirst = 5 * time.Minute // a reasoning model may think in silence
	defaultIdle  = time.Minute
)

var (
	errStalled  = errors.New("the reply stalled")
	errCutOff   = errors.New("the reply broke off")
	errTooLarge = errors.New("the reply is larger than 64 MB")
	errRedirect = errors.New("the server redirects elsewhere, where the key must not go")
)

func stayOnHost(r *http.Request, via []*http.Request) error {
	if len(via) > 5 || r.URL.Host != via[0].URL.Host || r.URL.Scheme != via[0].URL.Scheme {
		return errRedirect
	}
	return nil
}

// bare reports whether the URL is a host with no path.
func (e Endpoint) bare() bool {
	u, err := url.Parse(e.URL)
	return err == nil && strings.Trim(u.Path, "/") == ""
}

// address joins the base URL, in any form in which people give it, and a route.
func (e Endpoint) address(route string) (string, error) {
	u, err := url.Parse(e.URL)
	if err != nil {
		return "", err
	}
	base := strings.TrimRight(u.Path, "/")
	switch e.Protocol {
	case Anthropic:
		base = strings.TrimSuffix(strings.TrimSuffix(base, "/v1/messages"), "/v1") + "/v1"
	case Ollama:
		base = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(base, "/chat/completions"), "/v1"), "/api")
	default:
		if base == "" && !e.Quirks.noVersion {
			base = "/v1"
		}
		base = strings.TrimSuffix(base, "/chat/completions")
	}
	route, query, _ := strings.Cut(route, "?")
	u.Path, u.RawPath = base+route, ""
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	return u.String(), nil
}

func (e Endpoint) request(ctx context.Context, route string, body any) (*http.Request, error) {
	address, err := e.address(route)
	if err != nil {
		return nil, err
	}
	method, data := http.MethodGet, new(bytes.Buffer)
	if body != nil {
		method = http.MethodPost
		enc := json.NewEncoder(data)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, address, data)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "belay")
	if e.Protocol == Anthropic {
		req.Header.Set("Anthropic-Version", anthropicVersion)
	}
	switch {
	case e.Key == "":
	case e.Protocol == Anthropic && !e.Bearer:
		req.Header.Set("X-Api-Key", e.Key)
	default:
		req.Header.Set("Authorization", "Bearer "+e.Key)
	}
	return req, nil
}

// post sends body, or a GET if that is nil, and hands a successful answer to read.
func (e Endpoint) post(parent context.Context, route string, body any, read func(io.Reader) error) error {
	bounded, stop := context.WithTimeoutCause(parent, maxDuration, errStalled)
	defer stop()
	ctx, cancel := context.WithCancelCause(bounded)
	defer cancel(nil)
	req, err := e.request(ctx, route, body)
	if err != nil {
		return err
	}
	timer := time.AfterFunc(cmp.Or(e.First, defaultFirst), func() { cancel(errStalled) })
	defer timer.Stop()
	err = roundTrip(req, func(r io.Reader) error {
		return read(&watched{r: r, timer: timer, idle: cmp.Or(e.Idle, defaultIdle)})
	})
	switch {
	case err != nil && parent.Err() != nil:
		return parent.Err()
	case err != nil && ctx.Err() != nil:
		return &Failure{Err: errStalled, Temporary: true}
	}
	return err
}

func roundTrip(req *http.Request, read func(io.Reader) error) error {
	resp, err := (&http.Client{CheckRedirect: stayOnHost}).Do(req)
	if err != nil {
		return unreachable(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status alone will do
		return refusal(resp.StatusCode, resp.Header, body)
	}
	if err := read(resp.Body); err != nil {
		return err
	}
	// Reading to the end keeps the connection for the next step; a server that
	// leaves the stream open does not get to hold that step up.
	late := time.AfterFunc(20*time.Millisecond, func() { _ = resp.Body.Close() })
	defer late.Stop()
	_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBody)
	return nil
}

// watched bounds a body's size and its silences. The timer runs only during a
// read, so that a slow Watcher does not pass for a slow server.
type watched struct {
	r     io.Reader
	timer *time.Timer
	idle  time.Duration
	size  int
}

func (w *watched) Read(p []byte) (int, error) {
	if w.size > 0 {
		w.timer.Reset(w.idle)
	}
	n, err := w.r.Read(p)
	w.timer.Stop()
	if w.size += n; w.size > maxBody {
		return 0, errTooLarge
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = &Failure{Err: fmt.Errorf("%w: %w", errCutOff, err), Temporary: true}
	}
	return n, err
}

// Fetch asks for a JSON document at a route below the base URL: a GET, or a POST of body.
func (e Endpoint) Fetch(ctx context.Context, route string, body, into any) error {
	return e.explain(e.post(ctx, route, body, func(r io.Reader) error { return json.NewDecoder(r).Decode(into) }))
}
