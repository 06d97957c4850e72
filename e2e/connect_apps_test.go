//go:build unix

package e2e

import (
	"slices"
	"testing"

	"belay/e2e/rig"
	"belay/internal/connect/composio/composiotest"
	"belay/internal/model/modeltest"
)

func TestComposioApps(t *testing.T) {
	t.Parallel()
	w, api := rig.New(t), composiotest.New(t)
	w.Env = append(w.Env, "COMPOSIO_BASE_URL="+api.URL)
	rig.Has(t, w.Belay(2, "apps").Stderr, "COMPOSIO_API_KEY")
	w.Env = append(w.Env, "COMPOSIO_API_KEY=wrong")
	rig.Has(t, w.Belay(1, "apps").Stderr, "Invalid API key", "belay key composio")
	w.Env = append(w.Env, "COMPOSIO_API_KEY="+composiotest.Key)
	rig.Has(t, w.Belay(0, "apps", "search").Stdout, "slack", "hackernews", "gmail")
	rig.Lacks(t, w.Belay(0, "apps", "search", "mail").Stdout, "slack")
	rig.Has(t, w.Belay(2, "apps", "connect", "gmial").Stderr, `did you mean "gmail"`)

	out, _ := followLink(w, "apps", "connect", "Gmail")
	rig.Has(t, out, "gmail is connected: 3 tools")
	const send = "composio__GMAIL_SEND_EMAIL"
	w.Model.Add(modeltest.Call(send, mcpObject{"to": "unasked"}), modeltest.Say("over"))
	w.Belay(3, "--yes", "-p", "go")
	rig.Has(t, callOutside(w, send, mcpObject{"to": "a"}), "sent-1")
	rig.Has(t, callOutside(w, send, mcpObject{"to": ""}), "Recipient is empty", "exit_code: 1")
	api.Limit(true)
	rig.Has(t, callOutside(w, send, mcpObject{"to": "b"}), "rate limit", "30s")
	api.Limit(false)
	api.SetStatus("ca_1", "EXPIRED")
	rig.Has(t, callOutside(w, send, mcpObject{"to": "c"}), "gmail has expired", "belay apps connect gmail")
	rig.Has(t, w.Belay(0, "apps").Stdout, "expired", "belay apps connect gmail")
	want := []string{`GMAIL_SEND_EMAIL {"to":"a"}`, `GMAIL_SEND_EMAIL {"to":""}`, `GMAIL_SEND_EMAIL {"to":"b"}`, `GMAIL_SEND_EMAIL {"to":"c"}`}
	if !slices.Equal(api.Calls(), want) {
		t.Fatal(api.Calls())
	}

	term := w.Terminal("belay")
	term.Enter("/apps connect gmail")
	term.See("/link/ca_2")
	visitLink(t, api.URL+"/link/ca_2")
	term.See("gmail is connected: 3 tools")
	rig.Has(t, callOutside(w, send, mcpObject{"to": "d"}), "sent-1")

	w.Belay(0, "apps", "connect", "hackernews")
	w.Belay(0, "apps", "disconnect", "gmail")
	rig.Has(t, callOutside(w, "composio__HACKERNEWS_GET_FRONTPAGE", mcpObject{}), "sent-1")
	rig.Lacks(t, offeredNames(lastRequest(w)), "GMAIL")
	w.Belay(0, "apps", "disconnect", "hackernews")
	rig.Has(t, w.Belay(0, "apps").Stdout, "no apps")
	w.Belay(2, "apps", "disconnect", "gmail")
}
