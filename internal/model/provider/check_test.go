package provider

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/modeltest"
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

func TestAnOllamaGivenAsAGatewayGetsItsOwnRoute(t *testing.T) {
	s := modeltest.New(t, modeltest.Say("hi"))
	defer func(port string) { ollamaPort = port }(ollamaPort)
	ollamaPort = s.URL[strings.LastIndex(s.URL, ":")+1:]
	m := open(t, Options{Getenv: lookup(s.Env()...)})
	if _, err := m.Complete(t.Context(), task("go"), model.Watcher{}); err != nil || m.ID() != "llm/"+modeltest.Model {
		t.Fatal(m.ID(), err)
	}
	if sent := string(s.Requests()[0].Raw); !strings.Contains(sent, `"truncate":false`) {
		t.Error(sent)
	}
}
