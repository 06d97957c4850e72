//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/e2e/rig"
)

// pingServer has one tool, and counts its calls.
func pingServer(calls *atomic.Int32) func(*http.Request) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "ping"}, nil)
	mcp.AddTool(s, &mcp.Tool{Name: "ping"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint("pong ", calls.Add(1))}}}, nil, nil
	})
	return func(*http.Request) *mcp.Server { return s }
}

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	for name, handler := range map[string]http.Handler{
		"sessions":    mcp.NewStreamableHTTPHandler(pingServer(&calls), nil),
		"newest only": mcp.NewStreamableHTTPHandler(pingServer(&calls), &mcp.StreamableHTTPOptions{Stateless: true}),
		"sse":         mcp.NewSSEHandler(pingServer(&calls), nil),
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Header.Get("X-Api-Key") != "key-0123456789":
					w.WriteHeader(http.StatusUnauthorized)
				case name == "newest only" && r.Header.Get("Mcp-Protocol-Version") < "2026":
					w.WriteHeader(http.StatusBadRequest)
				default:
					handler.ServeHTTP(w, r)
				}
			}))
			t.Cleanup(server.Close)
			w := rig.New(t)
			w.Belay(0, "mcp", "add", "bare", "--url", server.URL)
			rig.Has(t, w.Belay(1, "mcp", "test", "bare").Stderr, "401", "belay mcp login bare")
			w.Belay(0, "mcp", "add", "s", "--url", server.URL, "-H", "X-Api-Key: ${PING_KEY}")
			rig.Has(t, w.Belay(2, "mcp", "test", "s").Stderr, "PING_KEY")
			w.Write("~/.belay/.env", "PING_KEY=key-0123456789\n")
			rig.Has(t, callOutside(w, "s__ping", mcpObject{}), "pong")
		})
	}
}

func TestMCPLoginIsKeptAndRefreshed(t *testing.T) {
	t.Parallel()
	var calls, issued, revoked atomic.Int32
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	answer := func(path string, body func(*http.Request) mcpObject) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body(r))
		})
	}
	answer("/register", func(*http.Request) mcpObject { return mcpObject{"client_id": "c1"} })
	answer("/token", func(r *http.Request) mcpObject {
		if r.FormValue("code_verifier") == "" && r.FormValue("refresh_token") != fmt.Sprint("refresh-token-", issued.Load()) {
			return mcpObject{"error": "invalid_grant"}
		}
		n := issued.Add(1)
		// The first token expires at once.
		return mcpObject{"access_token": fmt.Sprint("access-token-", n), "refresh_token": fmt.Sprint("refresh-token-", n), "token_type": "Bearer", "expires_in": 1 + (n-1)*3600}
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
	})
	handler := mcp.NewStreamableHTTPHandler(pingServer(&calls), nil)
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if n := issued.Load(); n == revoked.Load() || r.Header.Get("Authorization") != fmt.Sprint("Bearer access-token-", n) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})

	w := rig.New(t)
	w.Belay(0, "mcp", "add", "s", "--url", server.URL+"/mcp")
	out, _ := followLink(w, "mcp", "login", "s")
	rig.Has(t, out, "signed in to s")
	rig.Has(t, callOutside(w, "s__ping", mcpObject{}), "pong 1")
	revoked.Store(issued.Load())
	rig.Has(t, callOutside(w, "s__ping", mcpObject{}), "pong 2")
	if issued.Load() != 3 {
		t.Fatalf("%d tokens were issued", issued.Load())
	}
	rig.Lacks(t, w.Read("~/.belay/mcp.json"), "token")
	_, vault, _ := strings.Cut(strings.TrimSpace(out), "kept in "+w.Home)
	rig.Has(t, w.Read("~"+vault), "refresh-token-3")
	w.Belay(0, "mcp", "logout", "s")
	rig.Lacks(t, w.Read("~"+vault), "refresh-token")
	w.Belay(1, "mcp", "test", "s")
}
