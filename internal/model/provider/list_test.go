package provider

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestList(t *testing.T) {
	var asked atomic.Int32
	var down atomic.Bool
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1); down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		io.WriteString(w, `{"data":[{"id":"a/paid","context_length":9000,"pricing":{"prompt":"0.000001","completion":"0.000002"}},
			{"id":"a/varies","name":"\u001b[2J","pricing":{"prompt":"-1","completion":"-1"}},{"id":"a/text-embedding"},
			{"id":"a/free","pricing":{"prompt":"0","completion":"0"}}]}`)
	}))
	defer s.Close()
	o := Options{Home: t.TempDir(), Getenv: lookup("OPENROUTER_API_KEY=k", "OPENROUTER_BASE_URL="+s.URL)}
	said := notices(&o)
	list := func(refresh bool, requests int32) []Listed {
		t.Helper()
		got, err := List(t.Context(), o, refresh)
		if err != nil || asked.Load() != requests {
			t.Fatalf("%d requests, want %d: %v", asked.Load(), requests, err)
		}
		return got
	}
	list(false, 1)
	got := list(false, 1)
	if len(got) != 3 || got[0].ID != "openrouter/a/free" || !got[0].Free || got[1].Facts.Price.Output != 2 || got[1].Facts.Context != 9000 ||
		got[2].Free || got[2].Facts.Price != nil || strings.Contains(got[2].Name, "\x1b") {
		t.Fatalf("%+v", got)
	}
	down.Store(true)
	if stale := list(true, 2); len(stale) != 3 || len(*said) != 1 {
		t.Errorf("offline: %+v, and said %q", stale, *said)
	}
	chosen := o
	chosen.Model = got[1].ID
	if f := open(t, chosen).Facts(t.Context()); f.Price == nil || f.Price.Input != 1 {
		t.Errorf("a listed model has %+v", f)
	}
	o.Home = t.TempDir()
	if builtin := list(false, 3); len(builtin) < 50 {
		t.Errorf("offline and with no cache: %d models", len(builtin))
	}
}

func TestListWithNothingSetUp(t *testing.T) {
	s := httptest.NewServer(http.NotFoundHandler())
	defer s.Close()
	got, err := List(t.Context(), Options{Home: t.TempDir(), Getenv: lookup("OLLAMA_HOST=" + s.URL)}, false)
	ids := map[string]bool{}
	for _, m := range got {
		ids[m.ID] = true
	}
	if err != nil || !ids["local/qwen3-4b"] || !ids["anthropic/claude-sonnet-5"] || !ids["google/gemini-3.7-flash"] {
		t.Errorf("%d models, %v", len(got), err)
	}
}
