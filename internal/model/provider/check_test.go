package provider

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/internal/hint"
)

func TestCheckFindsWhatKeepsAModelFromAnswering(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Authorization") {
		case "Bearer wrong":
			w.WriteHeader(http.StatusUnauthorized)
		case "Bearer dropped":
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer s.Close()
	for key, want := range map[string]string{"wrong": "refused the key", "dropped": "failed", "right": ""} {
		id, err := Check(t.Context(), Options{Getenv: lookup("LLM_URL="+s.URL, "LLM_MODEL=m", "LLM_API_KEY="+key)})
		if id != "llm/m" || (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || hint.Of(err) == "") {
			t.Errorf("%s: %s, %v", key, id, err)
		}
	}
	if _, err := Check(t.Context(), Options{Model: "openai/gpt-5.4"}); err == nil || !strings.Contains(err.Error(), "needs a key") {
		t.Errorf("with no key: %v", err)
	}
}
