package catalog

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"belay/internal/model"
	"belay/internal/model/wire"
)

func TestBuiltinPrices(t *testing.T) {
	for _, c := range []struct {
		provider, name string
		want           model.Price
	}{
		{"anthropic", "claude-haiku-4-5", model.Price{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25}},
		{"openai", "gpt-4o-2024-08-06", model.Price{Input: 2.5, Output: 10, CacheRead: 1.25, CacheWrite: 2.5}},
		{"openai", "gpt-5.4", model.Price{Input: 2.5, Output: 15, CacheRead: 0.25, CacheWrite: 2.5}},
		{"google", "gemini-3.7-flash", model.Price{Input: 0.75, Output: 3.75, CacheRead: 0.075, CacheWrite: 0.75}},
	} {
		if f, _ := Find(Builtin(c.provider), c.name); f.Price == nil || *f.Price != c.want {
			t.Errorf("%s: %+v, want %+v", c.name, f.Price, c.want)
		}
	}
	if f, found := Find(Builtin("groq"), "openai/gpt-oss-safeguard-20b"); !found || f.Price != nil {
		t.Errorf("a price of 0 was taken for free: %+v", f.Price)
	}
}

func TestCache(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, `{"data":[{"id":"m","providers":[{"provider":"a","context_length":8,"pricing":{"input":1,"output":2}},
			{"provider":"b","supports_tools":false}]}]}`)
	}))
	defer s.Close()
	c, e := Cache(t.TempDir()), wire.Endpoint{Protocol: wire.OpenAI, URL: s.URL}
	for _, step := range []struct {
		version    int
		age        time.Duration
		want, kept string
	}{
		{version, 23 * time.Hour, "old", "old"},
		{version, 25 * time.Hour, "m:a", "m:a"},
		{version, -time.Hour, "m:a", "m:a"},
		{version + 1, time.Hour, "m:a", ""},
	} {
		if err := c.write(e, stored{step.version, time.Now().Add(-step.age), []Entry{{Name: "old"}}}); err != nil {
			t.Fatal(err)
		}
		got, err := c.List(t.Context(), e, false)
		if err != nil || len(got) != 1 || got[0].Name != step.want || step.want == "m:a" && got[0].Facts.Price.Output != 2 {
			t.Fatalf("%+v: %+v, %v", step, got, err)
		}
		if after := c.read(e); after.Version != step.version || step.kept != "" && after.Models[0].Name != step.kept {
			t.Errorf("%+v: stored %+v", step, after)
		}
	}
	if err := os.WriteFile(c.path(e), []byte("{cut"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := c.List(t.Context(), e, false); err != nil || len(got) != 1 {
		t.Errorf("with a damaged cache: %+v, %v", got, err)
	}
}
