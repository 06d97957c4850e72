//go:build unix

package web

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

func TestEveryRouteNeedsTheTokenTheOriginAndTheHost(t *testing.T) {
	s := newSite(t, Options{})
	tab := s.open().status.ID
	lines := []string{"GET /ws/terminal", "GET /ws/terminal?tab=" + tab, "GET /api/unknown"}
	for pattern := range s.routes() {
		lines = append(lines, strings.NewReplacer("{tab}", tab, "{id}", "x").Replace(pattern))
	}
	for _, line := range lines {
		s.request(http.StatusUnauthorized, line, "{}", "Authorization", "")
		s.request(http.StatusForbidden, line, "{}", "Origin", "http://other.test")
		s.request(http.StatusForbidden, line, "{}", "Host", "other.test")
	}
	s.request(http.StatusUnauthorized, "GET /ws/terminal?token=wrong", "", "Authorization", "")
	s.request(http.StatusForbidden, "GET /ws/terminal?token="+token, "", "Origin", "http://other.test")
	s.request(http.StatusForbidden, "GET /?token="+token, "", "Host", "other.test")
	if tabs := get[[]string](s, "GET /api/tabs"); len(tabs) != 1 {
		t.Fatalf("refused requests left the tabs %q", tabs)
	}
}

func TestTheTokenIsSwappedForACookie(t *testing.T) {
	s := newSite(t, Options{})
	_, header := s.request(http.StatusOK, "GET /", "", "Authorization", "")
	policy := header.Get("Content-Security-Policy")
	if has(t, policy, "default-src 'none'", "frame-ancestors 'none'"); strings.Contains(policy, "unsafe") || header.Get("Set-Cookie") != "" {
		t.Fatalf("the page came with %v", header)
	}
	s.request(http.StatusUnauthorized, "GET /?token=wrong", "", "Authorization", "")
	s.request(http.StatusUnauthorized, "POST /api/login", `{"token":"wrong"}`, "Authorization", "")
	for line, status := range map[string]int{"GET /?token=" + token: http.StatusSeeOther, "POST /api/login": http.StatusNoContent} {
		_, header = s.request(status, line, `{"token":"`+token+`"}`, "Authorization", "")
		cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
		s.request(http.StatusOK, "GET /api/tabs", "", "Authorization", "", "Cookie", cookie, "Origin", s.url)
	}
}

func TestLimits(t *testing.T) {
	s := newSite(t, Options{MaxTabs: 2})
	first, second := s.open(), s.open()
	third := s.dial("")
	third.complained("2 tabs are open")
	third.closed(statusGone)
	s.request(http.StatusOK, "DELETE /api/tabs/"+second.status.ID, "")
	second.closed(statusGone)
	s.open()

	for range maxViewers - 1 {
		c := s.dial("tab=" + first.status.ID)
		c.until("the tab", func() bool { return c.status.ID != "" })
	}
	s.dial("tab=" + first.status.ID).complained("browsers show this tab")

	must(t, first.conn.Write(t.Context(), websocket.MessageText, []byte("{")))
	first.complained("not understood")
	first.send(fields{"type": "resize", "cols": 1 << 30, "rows": -5})
	must(t, first.conn.Write(t.Context(), websocket.MessageText, []byte("stty size\r")))
	first.see("2 1000")
	_ = first.conn.Write(t.Context(), websocket.MessageBinary, make([]byte, maxMessage+1)) // it may be cut off
	if first.until("the end", func() bool { return first.err != nil }); errors.Is(first.err, context.DeadlineExceeded) {
		t.Fatal("a message over the limit was taken")
	}
	s.request(http.StatusRequestEntityTooLarge, "PUT /api/hosts", `{"name":"`+strings.Repeat("x", maxMessage))
	s.request(http.StatusBadRequest, "PUT /api/hosts", "[")
	s.dial("host=-oProxyCommand%3Dx").closed(statusGone)
	s.dial("tab=unknown").complained("has been closed")
}

func TestAnAbandonedShellIsReaped(t *testing.T) {
	s := newSite(t, Options{ReapAfter: 50 * time.Millisecond})
	watched, left := s.open(), s.open()
	left.keys("trap 'echo bye >reaped; exit' HUP; echo set$((1+1)); while :; do sleep 0.1; done\r")
	left.see("set2")
	must(t, left.conn.CloseNow())
	eventually(t, "the hang-up", func() bool {
		text, _ := os.ReadFile("reaped")
		return string(text) == "bye\n"
	})
	if tabs := get[[]string](s, "GET /api/tabs"); len(tabs) != 1 || tabs[0] != watched.status.ID {
		t.Fatalf("the tabs are %q", tabs)
	}
}

func TestHostsAreAddedEditedAndRemoved(t *testing.T) {
	s := newSite(t, Options{})
	s.request(http.StatusOK, "PUT /api/hosts", `{"name":"a","host":"a.test","user":"me"}`)
	s.request(http.StatusBadRequest, "PUT /api/hosts", `{"name":"a","host":"b.test"}`)
	s.request(http.StatusOK, "PUT /api/hosts?name=a", `{"name":"b","host":"a.test","port":2222}`)
	if all := get[[]fields](s, "GET /api/hosts"); len(all) != 1 || all[0]["where"] != "a.test:2222" {
		t.Fatal(all)
	}
	s.request(http.StatusOK, "DELETE /api/hosts?name=b", "")
	s.request(http.StatusBadRequest, "DELETE /api/hosts?name=b", "")
}
