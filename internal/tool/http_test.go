//go:build unix

package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func site(t *testing.T) string {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a host that nobody approved was reached") }))
	t.Cleanup(other.Close)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusFound)
		case "/away":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/binary":
			io.WriteString(w, "\x00\x00\x01\x02")
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("more ", 1000))
			}
		case "/echo":
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Set-Cookie", "session=abc")
			fmt.Fprintf(w, "  %s %s|%s|%s|%s é", r.Method, r.URL.RawQuery, r.Header.Get("Content-Type"), r.Header.Get("X-A"), body)
		default:
			http.Error(w, "no such page", http.StatusNotFound)
		}
	}))
	t.Cleanup(s.Close)
	return s.URL
}

func TestRequests(t *testing.T) {
	url := site(t)
	test := func(b *bench) {
		b.says("http_request", obj{"url": url + "/echo?a[]=$(b) c"}, "HTTP 200 OK\n", "\n\n  GET a[]=$(b)%20c||| é", "!session")
		b.says("http_request", obj{"url": url + "/echo", "body": obj{"a": "it's"}, "headers": obj{"x-a": "1"}}, `POST |application/json|1|{"a":"it's"}`)
		b.says("http_request", obj{"url": url + "/echo", "method": "put", "body": "@file"}, "PUT ", "|@file")
		b.says("http_request", obj{"url": url + "/echo", "method": "HEAD"}, "HTTP 200 OK")
		b.says("http_request", obj{"url": url + "/missing"}, "HTTP 404", "no such page")
		b.says("http_request", obj{"url": url + "/moved"}, "HTTP 200", "GET ")
		b.says("http_request", obj{"url": url + "/moved", "method": "POST"}, "HTTP 302", "not followed")
		b.says("http_request", obj{"url": url + "/away"}, "HTTP 302", "Location: ", "not followed")
		b.says("http_request", obj{"url": url + "/loop"}, "not followed")
		b.says("http_request", obj{"url": url + "/binary"}, "is binary")
		if got := b.says("http_request", obj{"url": url + "/endless"}, "truncated"); len(got) > maxResponse+500 {
			b.Error(len(got))
		}
	}
	t.Run("local", func(t *testing.T) { test(here(t)) })
	t.Run("ssh", func(t *testing.T) { test(overSSH(t)) })
	t.Run("GNU wget", func(t *testing.T) {
		wget, err := exec.LookPath("wget")
		if err != nil {
			t.Skip("needs wget")
		}
		b := onBusybox(t, "wget")
		b.must(os.Symlink(wget, b.bin+"/wget"))
		b.says("http_request", obj{"url": url + "/moved", "headers": obj{"x-a": "1"}}, "HTTP 200 OK\n", "\n\n  GET ||1| é")
		b.says("http_request", obj{"url": url + "/missing"}, "HTTP 404", "no such page")
		b.says("http_request", obj{"url": url + "/away"}, "not followed")
	})
	t.Run("busybox", func(t *testing.T) {
		b := onBusybox(t)
		b.says("http_request", obj{"url": url + "/moved"}, "HTTP 200 OK\n", "\n\n  GET ||| é")
		b.says("http_request", obj{"url": url + "/echo", "body": "a=1"}, "POST ", "a=1")
		b.says("http_request", obj{"url": url + "/missing"}, "HTTP 404")
		b.fails("http_request", obj{"url": url + "/away", "headers": obj{"Authorization": "x"}}, "need curl")
		b.fails("http_request", obj{"url": url + "/echo", "method": "DELETE"}, "needs curl")
	})
}

func TestTheUserSeesAllOfARequest(t *testing.T) {
	b := here(t)
	a, err := b.plan("http_request", obj{"url": "https://example.com/a", "headers": obj{"x-a": "1"}, "body": "b"})
	b.must(err)
	b.contains(a.Title, "http_request POST https://example.com/a ", "-H 'X-A: 1' -d b")
	b.contains(a.Escapes, "example.com")
	for want, args := range map[string]obj{
		"must start with http": {"url": "file:///etc/hostname"},
		"method must be":       {"method": "GET /"},
		"is not valid":         {"headers": obj{"A": "1\r\nB: 2"}},
		"holds a mask":         {"headers": obj{"A": maskOf(token)}},
		"larger than":          {"body": strings.Repeat("x", maxRequest)},
	} {
		if args["url"] == nil {
			args["url"] = "https://example.com"
		}
		if _, err := b.plan("http_request", args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARequestCanBeStopped(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer s.Close()
	b := here(t)
	a, err := b.plan("http_request", obj{"url": s.URL})
	b.must(err)
	if _, err := a.Do(ctx); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
