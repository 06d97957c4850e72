package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/modeltest"
)

func TestRetriesAreBounded(t *testing.T) {
	late := modeltest.Fail(429, "slow down")
	late.Header = http.Header{"Retry-After": {"3600"}}
	for _, c := range []struct {
		turn     modeltest.Turn
		attempts int
		says     string
	}{
		{modeltest.Fail(429, "slow down"), maxAttempts, "gave up after 5 attempts"},
		{modeltest.Fail(503, "busy"), maxAttempts, "busy"},
		{modeltest.Fail(429, "insufficient_quota"), 1, "add credit"},
		{modeltest.Fail(401, "no"), 1, "check LLM_API_KEY"},
		{late, 1, "a wait of 1h"},
	} {
		s := modeltest.New(t, slices.Repeat([]modeltest.Turn{c.turn}, 20)...)
		waits := 0
		_, err := open(t, Options{Getenv: lookup(s.Env()...)}).Complete(t.Context(), task("go"), model.Watcher{Retry: func(error, time.Duration) { waits++ }})
		if err == nil || !strings.Contains(hint.Text(err), c.says) || len(s.Requests()) != c.attempts || waits != c.attempts-1 {
			t.Errorf("%s: %d requests, %d waits, %v", c.says, len(s.Requests()), waits, err)
		}
	}
}

func TestABrokenReplyIsRetriedAndPaidFor(t *testing.T) {
	broken := modeltest.Run("rm a")
	broken.Break = true
	s := modeltest.New(t, broken, modeltest.Run("ls"))
	reply, err := open(t, Options{Getenv: lookup(s.Env()...)}).Complete(t.Context(), task("go"), model.Watcher{})
	if err != nil || len(reply.Message.Calls) != 1 || string(reply.Message.Calls[0].Args) != `{"command":"ls"}` {
		t.Fatalf("%+v, %v", reply, err)
	}
	if reply.Usage.Input <= 100 || !reply.Usage.Estimated || reply.Priced {
		t.Errorf("%+v", reply)
	}
}

func TestTheCountdownCanBeInterrupted(t *testing.T) {
	s := modeltest.New(t, modeltest.Turn{Status: 429, Header: http.Header{"Retry-After": {"50"}}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var left []time.Duration
	_, err := open(t, Options{Getenv: lookup(s.Env()...)}).Complete(ctx, task("go"), model.Watcher{Retry: func(_ error, d time.Duration) {
		if left = append(left, d); len(left) == 2 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || left[0] != 50*time.Second || left[1] != 49*time.Second {
		t.Errorf("counted %v, then %v", left, err)
	}
}

func TestFallback(t *testing.T) {
	for fallback, want := range map[string]string{"spare": "Bearer " + modeltest.Key, "groq/spare": "Bearer groq-key"} {
		s := modeltest.Start(func(r modeltest.Request) modeltest.Turn {
			if r.Model == "spare" {
				return modeltest.Say("here")
			}
			return modeltest.Fail(500, "down")
		})
		defer s.Close()
		m := open(t, Options{Getenv: lookup(append(s.Env(), "GROQ_API_KEY=groq-key")...), Fallback: fallback})
		var said []string
		for range 2 {
			reply, err := m.Complete(t.Context(), task("go"), model.Watcher{Notice: func(text string) { said = append(said, text) }})
			if err != nil || !strings.HasSuffix(reply.Message.Model, "/spare") {
				t.Fatalf("%+v, %v", reply, err)
			}
		}
		if got := s.Requests(); len(got) != maxAttempts+2 || len(said) != 1 || got[maxAttempts].Header.Get("Authorization") != want {
			t.Errorf("%s: %d requests, and said %q", fallback, len(got), said)
		}
	}
	s := modeltest.New(t, modeltest.Fail(401, "no"), modeltest.Say("here"))
	if _, err := open(t, Options{Getenv: lookup(s.Env()...), Fallback: "spare"}).Complete(t.Context(), task("go"), model.Watcher{}); err == nil {
		t.Error("the fallback hid a bad key")
	}
}
