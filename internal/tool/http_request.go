package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"belay/internal/edit"
	"belay/internal/gate"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/plain"
)

const (
	maxRequest   = 32 << 10 // all of it is shown for approval, and over SSH it travels in a command
	maxResponse  = 48 << 10
	maxRedirects = 5
	httpTimeout  = 30 * time.Second
)

func httpRequest() spec {
	return spec{
		name: "http_request", about: "Send an HTTP request from the host. Gives status, headers and body.",
		params: []param{
			{name: "url", kind: text, required: true, also: "uri address"},
			{name: "method", kind: text},
			{name: "headers", kind: pairs},
			{name: "body", kind: text, also: "data json payload content"},
		},
		plan: planRequest,
	}
}

type request struct {
	method string
	url    *url.URL
	header http.Header
	body   string
}

type response struct {
	status string // "200 OK"
	header http.Header
	body   []byte // a margin more than is shown
}

func planRequest(_ context.Context, c call) (gate.Action, error) {
	r, err := newRequest(c.args)
	if err != nil {
		return gate.Action{}, err
	}
	words := []string{r.method, r.url.String()}
	for _, line := range headerLines(r.header) {
		words = append(words, "-H", line)
	}
	if r.body != "" {
		words = append(words, "-d", r.body)
	}
	switch all := strings.Join(words, " ") + c.text("url"); {
	case len(all) > maxRequest:
		return gate.Action{}, errors.New("the request is larger than 32 KiB: put its body in a file, and send that with curl")
	case strings.Contains(all, "\x00"):
		return gate.Action{}, errors.New("the request holds a NUL: put its body in a file, and send that with curl")
	case guard.HasMask(all):
		return gate.Action{}, errors.New("the request holds a mask in place of a secret: use curl, with the variable or file that holds the value")
	}
	return gate.Action{
		Title: c.title(words...), Escapes: "sends a request to " + r.url.Host,
		Do: func(ctx context.Context) (string, error) { return c.fetch(ctx, r) },
	}, nil
}

func newRequest(a args) (request, error) {
	r := request{method: strings.ToUpper(strings.TrimSpace(a.text("method"))), header: http.Header{}, body: a.text("body")}
	if r.body != "" {
		r.method = cmp.Or(r.method, http.MethodPost)
	}
	r.method = cmp.Or(r.method, http.MethodGet)
	if methods := "GET HEAD POST PUT PATCH DELETE OPTIONS"; !slices.Contains(strings.Fields(methods), r.method) {
		return r, fmt.Errorf("method must be one of %s", methods)
	}
	var err error
	if r.url, err = url.Parse(strings.TrimSpace(a.text("url"))); err != nil || !isWeb(r.url) {
		return r, errors.New("url must start with http:// or https:// and name a host")
	}
	r.url.RawQuery = strings.ReplaceAll(r.url.RawQuery, " ", "%20")
	for name, value := range a.pairs("headers") {
		odd := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
		if name == "" || strings.ContainsFunc(name, odd) || strings.ContainsAny(value, "\r\n") {
			return r, fmt.Errorf("the header %q is not valid: give a plain name, and a value of one line", plain.Clip(name, 60))
		}
		r.header.Set(name, value)
	}
	if r.body != "" && r.header.Get("Content-Type") == "" {
		r.header.Set("Content-Type", "application/x-www-form-urlencoded")
		if json.Valid([]byte(r.body)) {
			r.header.Set("Content-Type", "application/json")
		}
	}
	return r, nil
}

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }

func headerLines(h http.Header) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(h)) {
		lines = append(lines, name+": "+strings.Join(h[name], ", "))
	}
	return lines
}

// fetch follows redirects only as far as the approval reaches: a GET, to the same host.
func (c call) fetch(ctx context.Context, r request) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	send := c.sendFromAfar
	if c.local() {
		send = sendFromHere
	}
	for hops := 0; ; hops++ {
		got, err := send(ctx, r)
		if errors.Is(err, context.DeadlineExceeded) {
			return "", hint.Errorf("for a slow or endless answer, use curl", "%s did not finish its answer in time: %w", r.url.Host, context.DeadlineExceeded)
		}
		if err != nil {
			return "", err
		}
		location := got.header.Get("Location")
		if !strings.HasPrefix(got.status, "3") || location == "" {
			return c.present(got), nil
		}
		next, err := r.url.Parse(location)
		same := err == nil && next.Host == r.url.Host && (next.Scheme == r.url.Scheme || next.Scheme == "https")
		if !same || hops == maxRedirects || r.method != http.MethodGet && r.method != http.MethodHead {
			return c.present(got) + "\n[the redirect was not followed: request its Location if it is wanted]", nil
		}
		r.url = next
	}
}

func (c call) present(r response) string {
	r.header.Del("Set-Cookie") // a session is a secret that masking would not know
	head := plain.Clip(c.mask(strings.Join(append([]string{"HTTP " + r.status}, headerLines(r.header)...), "\n")), 4000) + "\n\n"
	doc, err := edit.Decode(r.body)
	if err != nil {
		return head + "[the body is binary: save it with curl -o]"
	}
	body := c.mask(doc.Text)
	if len(r.body) > maxResponse {
		body = body[:wholeAt(body, min(len(body), maxResponse))] + "\n[truncated to 48 KiB: save all of it with curl -o]"
	}
	return head + body
}
