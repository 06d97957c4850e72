package modeltest

import (
	"net/http"
	"strings"
	"testing"
)

func TestRefusesWhatTheRealOnesRefuse(t *testing.T) {
	const (
		chat, messages = "/v1/chat/completions", "/v1/messages"
		user           = `{"role":"user","content":"hi"}`
		call           = `{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]}`
		result         = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	)
	for _, c := range []struct{ path, fields, why string }{
		{chat, `"messages":[` + user + `,` + call + `]`, "no results"},
		{chat, `"messages":[` + user + `,` + call + `,` + user + `,` + result + `]`, "directly"},
		{chat, `"messages":[` + user + `,` + result + `]`, "answers no call"},
		{chat, `"messages":[` + user + `,` + strings.Replace(call, `"{}"`, `"{"`, 1) + `,` + result + `]`, "object of arguments"},
		{chat, `"messages":[` + user + `],"tools":[{"function":{"name":"a.b"}}]`, "tool name"},
		{chat, `"messages":[` + user + `],"colour":1`, "unknown field"},
		{messages, `"messages":[]`, "max_tokens"},
		{messages, `"max_tokens":1,"messages":[{"role":"user","content":[{"type":"text","text":" "}]}]`, "non-whitespace"},
		{"/api/chat", `"messages":[` + user + `,` + call + `,` + result + `]`, "object of arguments"},
	} {
		s := New(t, Say("hi"))
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+c.path, strings.NewReader(`{"model":"m",`+c.fields+`}`))
		if err != nil {
			t.Fatal(err)
		}
		req.Header.Set("Anthropic-Version", "2023-06-01")
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if why := strings.Join(s.Refused(), ""); resp.StatusCode != http.StatusBadRequest || !strings.Contains(why, c.why) {
			t.Errorf("%s: HTTP %d, %q", c.fields, resp.StatusCode, why)
		}
	}
}
