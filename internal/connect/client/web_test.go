package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/internal/connect/servers"
	"belay/internal/event"
)

// openWeb opens a session with a server that leaves each GET, and each call by its id and tool, to the test.
func openWeb(t *testing.T, o Options, get http.HandlerFunc, call func(w http.ResponseWriter, id int, tool string)) *Session {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m struct {
			ID     int
			Method string
			Params struct{ Name string }
		}
		_ = json.NewDecoder(r.Body).Decode(&m)
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Method == http.MethodGet:
			get(w, r)
		case m.Method == "initialize":
			w.Header().Set("Mcp-Session-Id", "one")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}}`, m.ID)
		case m.Method == "tools/call":
			call(w, m.ID, m.Params.Name)
		default:
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	t.Cleanup(server.Close)
	s, err := Open(t.Context(), servers.Spec{Name: "s", URL: server.URL, Headers: map[string]string{"Authorization": "Bearer key"}}, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func noStream(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusMethodNotAllowed) }

func TestOddContentDoesNotCostTheResult(t *testing.T) {
	t.Parallel()
	for _, frame := range []string{"{\n%s}", "event: message\r\ndata: {%s}\r\n\r\n"} {
		// The tool's name is the content that it gives.
		s := openWeb(t, Options{}, noStream, func(w http.ResponseWriter, id int, content string) {
			if strings.HasPrefix(frame, "event") {
				w.Header().Set("Content-Type", eventStream)
			}
			fmt.Fprintf(w, frame, fmt.Sprintf(`"jsonrpc":"2.0","id":%d,"result":{"content":%s}`, id, content))
		})
		for content, want := range map[string]string{
			`[{"type":"text","text":"a"},{"type":"json","json":1}]`: "a\n" + `{"type":"json","json":1}`,
			`[{"type":"image","data":"?"}]`:                         `{"type":"image","data":"?"}`,
			`{"type":"text","text":"alone"}`:                        "alone",
			`"bare"`:                                                "bare",
			`[null]`:                                                "",
		} {
			if got, err := s.Call(t.Context(), content, []byte("{}"), event.Nobody{}); got != want || err != nil {
				t.Errorf("%s gives %q, %v", content, got, err)
			}
		}
	}
}

func TestAForgottenSessionIsNotTakenForAnAnswer(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		s := openWeb(t, Options{}, noStream, func(w http.ResponseWriter, _ int, _ string) {
			w.WriteHeader(status)
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"No valid session ID"}}`)
		})
		if _, err := s.Call(t.Context(), "t", []byte("{}"), event.Nobody{}); Answered(err) || !errors.Is(err, ErrRefused) {
			t.Errorf("HTTP %d gives %v", status, err)
		}
	}
}

func TestAStreamWhoseHeadersComeLate(t *testing.T) {
	t.Parallel()
	opened, changed := make(chan struct{}), make(chan struct{})
	openWeb(t, Options{Changed: func() { close(changed) }}, func(w http.ResponseWriter, r *http.Request) {
		<-opened
		w.Header().Set("Content-Type", eventStream)
		fmt.Fprint(w, `data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}, nil)
	close(opened)
	<-changed
}
