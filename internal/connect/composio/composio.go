// Package composio is a client of Composio's API, version 3.1. It sends each request once, and
// only to the address that it was given.
package composio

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
	"strconv"
	"strings"
	"time"

	"belay/internal/hint"
)

const (
	maxAnswer   = 64 << 20
	maxPages    = 100
	listTimeout = time.Minute
)

// A Client acts for one user of one project.
type Client struct {
	Key     string
	BaseURL string // "": Composio's own
	User    string // "": "default"
}

func (c Client) user() string { return cmp.Or(c.User, "default") }

// A refusal is an answer with an error's status.
type refusal struct {
	status  int
	Message string `json:"message"`
	Fix     string `json:"suggested_fix"`
}

func (r *refusal) Error() string {
	return fmt.Sprintf("Composio answered HTTP %d: %s", r.status, cmp.Or(r.Message, http.StatusText(r.status)))
}

func (c Client) do(ctx context.Context, method, path string, body, answer any) error {
	if !strings.HasPrefix(path, "/tools/execute/") { // the gate times those
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, listTimeout)
		defer cancel()
	}
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body) // strings, and JSON that has been checked
	}
	base, _, _ := strings.Cut(strings.TrimRight(cmp.Or(c.BaseURL, "https://backend.composio.dev"), "/"), "/api/v3")
	request, err := http.NewRequestWithContext(ctx, method, base+"/api/v3.1"+path, bytes.NewReader(data))
	if err != nil {
		return hint.Usagef("correct COMPOSIO_BASE_URL", "%w", err)
	}
	request.Header.Set("x-api-key", c.Key)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := http.DefaultTransport.RoundTrip(request) // a redirect would take the key along
	if err != nil {
		return hint.Errorf("check the network", "cannot reach Composio: %w", err)
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode < http.StatusMultipleChoices {
		if err := decoder.Decode(answer); err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("cannot read Composio's answer: %w", err)
		}
		return nil
	}
	r := &refusal{status: response.StatusCode}
	_ = decoder.Decode(&struct{ Error *refusal }{r}) // a proxy's page leaves the status
	switch r.status {
	case http.StatusUnauthorized:
		return hint.Errorf("check the key: belay key composio stores another", "%w", r)
	case http.StatusTooManyRequests:
		wait := "a minute"
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			wait = (time.Duration(seconds) * time.Second).String()
		}
		return hint.Errorf("try again in "+wait, "the rate limit is reached: %w", r)
	}
	return hint.Errorf(r.Fix, "%w", r)
}

// list follows the pages of a list.
func list[T any](ctx context.Context, c Client, path string, query url.Values) (all []T, err error) {
	query.Set("limit", "200")
	for range maxPages {
		var page struct {
			Items []T
			Next  string `json:"next_cursor"`
		}
		if err := c.do(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		if all = append(all, page.Items...); page.Next == "" {
			return all, nil
		}
		query.Set("cursor", page.Next)
	}
	return nil, fmt.Errorf("a list from Composio has over %d pages", maxPages)
}

// A Toolkit is an app that can be connected.
type Toolkit struct {
	Slug string `json:"slug"`
	Name string `json:"name"`
	Meta struct {
		Description string  `json:"description"`
		Tools       float64 `json:"tools_count"`
	} `json:"meta"`
	NoAuth  bool     `json:"no_auth"`
	Schemes []string `json:"auth_schemes"`
	Managed []string `json:"composio_managed_auth_schemes"`
}

// Toolkits lists the apps that fit the words, or all.
func (c Client) Toolkits(ctx context.Context, words string) ([]Toolkit, error) {
	query := url.Values{"sort_by": {"usage"}}
	if words != "" {
		query.Set("search", words)
	}
	return list[Toolkit](ctx, c, "/toolkits", query)
}

// A Tool is one action of an app.
type Tool struct {
	Slug, Description string
	Deprecated        bool            `json:"is_deprecated"`
	Schema            json.RawMessage `json:"input_parameters"`
}

// Tools lists an app's tools.
func (c Client) Tools(ctx context.Context, app string) ([]Tool, error) {
	return list[Tool](ctx, c, "/tools", url.Values{"toolkit_slug": {app}})
}

// Execute calls a tool of an app with an account, or with none if the app needs none.
func (c Client) Execute(ctx context.Context, app, account, tool string, args json.RawMessage) (string, error) {
	body := map[string]any{"user_id": c.user(), "arguments": args}
	if account != "" {
		body["connected_account_id"] = account
	}
	var answer struct {
		Successful bool
		Data       json.RawMessage
		Error      string
	}
	err := c.do(ctx, http.MethodPost, "/tools/execute/"+url.PathEscape(tool), body, &answer)
	r, refused := errors.AsType[*refusal](err)
	switch {
	case err == nil && answer.Successful:
		return string(answer.Data), nil
	case err == nil:
		err = errors.New(cmp.Or(answer.Error, "the tool reported an error"))
	case !refused || r.status >= http.StatusInternalServerError:
		return "", fmt.Errorf("the call may or may not have taken effect: %w", err)
	case r.status == http.StatusTooManyRequests:
		return "", err
	}
	if account != "" {
		if a, lookErr := c.account(ctx, account); lookErr == nil && !a.Active() {
			err = a.Lapsed(app)
		}
	}
	return string(answer.Data), err
}
