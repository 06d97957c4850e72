package wire

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/modeltest"
)

func TestFailuresNameTheirRemedy(t *testing.T) {
	for _, c := range []struct {
		status       int
		body, remedy string
		temporary    bool
	}{
		{401, `{"error":{"message":"Incorrect API key: secret-key-1234"}}`, "TEST_KEY", false},
		{400, `[{"error":{"code":400,"message":"Please pass a valid API key"}}]`, "TEST_KEY", false},
		{429, `{"error":{"type":"insufficient_quota","message":"no"}}`, "credit", false},
		{429, `{"error":{"message":"no","details":{"error_code":"enforced_spend_limit_reached"}}}`, "credit", false},
		{400, `{"error":{"message":"Your credit balance is too low"}}`, "credit", false},
		{402, `{"error":"pay"}`, "credit", false},
		{402, `{"error":{"message":"You requested up to 65536 tokens, but can only afford 12."}}`, "credit", false},
		{429, `[{"error":{"message":"no","details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}]}}]`, "credit", false},
		{404, `{"error":{"message":"no such model"}}`, "belay models", false},
		{400, `{"error":{"message":"prompt is too long: 9 > 8"}}`, "/clear", false},
		{429, `{"error":{"code":"rate_limit_exceeded","message":"slow down"}}`, "wait", true},
		{529, `{"error":{"type":"overloaded_error"}}`, "try again", true},
		{502, "<html>\x1b[2JBad gateway", "try again", true},
		{200, `data: {"error":{"type":"overloaded_error","message":"busy"}}` + "\n\n", "try again", true},
		{200, "<html>a login page", "base URL", false},
	} {
		for _, p := range []Protocol{OpenAI, Anthropic} {
			_, err := send(t, p, modeltest.Turn{Status: c.status, Body: c.body})
			f, _ := errors.AsType[*Failure](err)
			if f == nil || f.Temporary != c.temporary || !strings.Contains(hint.Of(err), c.remedy) {
				t.Fatalf("%s, %s: %s", p, c.body, hint.Text(err))
			}
			if containsAny(err.Error(), "secret-key", "\x1b") || errors.Is(err, model.ErrContextLength) != (c.remedy == "/clear") {
				t.Errorf("%s, %s: %q", p, c.body, err)
			}
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"2"}}, 2 * time.Second},
		{http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"250"}}, 250 * time.Millisecond},
		{http.Header{"Retry-After": {"Fri, 01 Jan 2100 00:00:00 GMT"}}, 24 * time.Hour},
		{http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:00:00 GMT"}}, time.Millisecond},
		{http.Header{"Retry-After": {"NaN"}}, 0},
	} {
		if got := retryAfter(c.header); got != c.want {
			t.Errorf("%v: %s, want %s", c.header, got, c.want)
		}
	}
}

func TestWhatARefusalsBodyTells(t *testing.T) {
	if f := refusal(429, nil, []byte(`[{"error":{"details":[{"retryDelay": "34s"}]}}]`)); f.After != 35*time.Second {
		t.Errorf("waits %s", f.After)
	}
	passedOn := `{"error":{"message":"Provider returned error","metadata":{"raw":` + quote(`{"error":{"message":"the cause"}}`) + `}}}`
	if f := refusal(400, nil, []byte(passedOn)); f.Error() != "the cause" {
		t.Errorf("says %q", f)
	}
}

func TestALowBalanceShortensTheReply(t *testing.T) {
	s := modeltest.New(t, modeltest.Fail(402, "You requested up to 65536 tokens, but can only afford 9000."), modeltest.Say("hi"))
	_, err := NewClient(endpoint(OpenAI, s.URL)).Send(t.Context(), task(), model.Watcher{})
	if err != nil || s.Requests()[1].MaxOutput != 4500 {
		t.Errorf("%v, %+v", err, s.Requests())
	}
}

func TestOnlyLapsedSignaturesAreLeftOut(t *testing.T) {
	before, after := modeltest.Call("run", nil), modeltest.Call("run", nil)
	before.Reasoning, after.Reasoning = "before", "after"
	lapsed := modeltest.Fail(400, "Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
	s := modeltest.New(t, before, lapsed, after, modeltest.Say("done"))
	client, r := NewClient(endpoint(Anthropic, s.URL)), task()
	for range 3 {
		reply, err := client.Send(t.Context(), r, model.Watcher{})
		if err != nil {
			t.Fatal(err)
		}
		r.Messages = append(r.Messages, reply.Message)
	}
	if sent := string(s.Requests()[3].Raw); strings.Contains(sent, "signed:before") || !strings.Contains(sent, "signed:after") {
		t.Error(sent)
	}
}

func TestAKeyFollowsNoRedirectElsewhere(t *testing.T) {
	elsewhere := modeltest.New(t)
	for p, route := range map[Protocol]string{OpenAI: "/v1/chat/completions", Anthropic: "/v1/messages", Ollama: "/api/chat"} {
		_, err := send(t, p, modeltest.Turn{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {elsewhere.URL + route}}})
		if err == nil || !strings.Contains(err.Error(), "redirects") || len(elsewhere.Requests()) > 0 {
			t.Errorf("%s: %v", p, err)
		}
	}
}

func TestAStalledStreamTimesOut(t *testing.T) {
	for _, p := range protocols {
		e := endpoint(p, modeltest.New(t, modeltest.Turn{Text: "so", Stall: true}).URL)
		e.Idle = 20 * time.Millisecond
		_, err := NewClient(e).Send(t.Context(), task(), model.Watcher{})
		if f, _ := errors.AsType[*Failure](err); f == nil || !f.Temporary || !strings.Contains(err.Error(), "stalled") {
			t.Errorf("%s: %v", p, err)
		}
	}
}

func TestAGatewaysRulesAreLearntOnce(t *testing.T) {
	r := task()
	r.MaxOutput = 300
	r.Messages = append(r.Messages, model.Message{Role: model.Assistant, Model: "test/m", Calls: []model.Call{{Name: "run"}}})
	for _, service := range []string{"openai", "deepseek", "google", "groq"} {
		if service == "groq" {
			r.Messages[1].Reasoning, r.Messages[1].Replay = "hm", []byte(`{"reasoning_content":true}`)
		}
		s := modeltest.New(t, modeltest.Say("one"), modeltest.Say("two"))
		c := NewClient(endpoint(OpenAI, s.URL+"/"+service+"/v1"))
		for range 2 {
			if _, err := c.Send(t.Context(), r, model.Watcher{}); err != nil {
				t.Fatalf("%s: %v", service, err)
			}
		}
		if len(s.Refused()) != 1 || s.Requests()[1].MaxOutput != 300 {
			t.Errorf("%s refused %q", service, s.Refused())
		}
	}
}

func TestARefusedFieldIsDropped(t *testing.T) {
	for refusal, want := range map[string]string{
		"Function tools with reasoning_effort are not supported": `"reasoning_effort":"none"`,
		"this model does not support tools":                      `"response_format"`,
		"unknown field stream_options":                           `"stream":true,"tools"`,
	} {
		s := modeltest.New(t, modeltest.Fail(400, refusal), modeltest.Say("hi"))
		_, err := NewClient(endpoint(OpenAI, s.URL)).Send(t.Context(), task(), model.Watcher{})
		if err != nil || !strings.Contains(string(s.Requests()[1].Raw), want) {
			t.Errorf("%s: %v", refusal, err)
		}
	}
}

func TestSignaturesAreReplayed(t *testing.T) {
	details := modeltest.Raw(stream(`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"h"}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"m","signature":"s"}]}`, piece(``, "run", `{}`)))
	thought := modeltest.Call("run", nil)
	thought.Reasoning = "hm"
	for _, c := range []struct {
		protocol   Protocol
		path, want string
		turn       modeltest.Turn
	}{
		{Anthropic, "", `"content":[{"signature":"signed:hm","thinking":"hm"`, thought},
		{OpenAI, "/google/v1", `"thought_signature":"signed:run"`, thought},
		{OpenAI, "", `"reasoning_details":[{"index":0,"signature":"s","text":"hm"`, details},
	} {
		s := modeltest.New(t, c.turn, modeltest.Say("done"))
		client, r := NewClient(endpoint(c.protocol, s.URL+c.path)), task()
		for range 2 {
			reply, err := client.Send(t.Context(), r, model.Watcher{})
			if err != nil {
				t.Fatal(err)
			}
			r.Messages = append(r.Messages, reply.Message)
		}
		if sent := string(s.Requests()[1].Raw); !strings.Contains(sent, c.want) {
			t.Errorf("%s lacks %s", sent, c.want)
		}
	}
}

func TestCacheMarks(t *testing.T) {
	r := task()
	for range 6 {
		r.Messages = append(r.Messages, model.Message{Role: model.Assistant, Calls: []model.Call{{Name: "run"}}})
	}
	for p, want := range map[Protocol]int{Anthropic: 3, OpenAI: 2} {
		s := modeltest.New(t, modeltest.Say("hi"))
		e := endpoint(p, s.URL)
		e.Quirks.CacheMarks = true
		if _, err := NewClient(e).Send(t.Context(), r, model.Watcher{}); err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(string(s.Requests()[0].Raw), "cache_control"); got != want {
			t.Errorf("%s: %d marks, want %d", p, got, want)
		}
	}
}

func TestOllamaDropsNothing(t *testing.T) {
	s := modeltest.New(t, modeltest.Say("hi"))
	client, r := NewClient(endpoint(Ollama, s.URL+"/v1")), task()
	long := model.Message{Role: model.User, Text: strings.Repeat("word ", 5000)}
	r.Messages = append(r.Messages, long)
	if _, err := client.Send(t.Context(), r, model.Watcher{}); err != nil {
		t.Fatal(err)
	}
	if got := s.Requests()[0]; len(got.Messages) != 2 || !strings.Contains(string(got.Raw), `"num_ctx":8192`) {
		t.Errorf("%d messages arrived", len(got.Messages))
	}
	r.Messages = append(r.Messages, long)
	if _, err := client.Send(t.Context(), r, model.Watcher{}); !errors.Is(err, model.ErrContextLength) {
		t.Errorf("past the context: %v", err)
	}
}

func TestBaseURLsAsPeopleGiveThem(t *testing.T) {
	s := modeltest.Start(func(modeltest.Request) modeltest.Turn { return modeltest.Say("hi") })
	defer s.Close()
	for p, paths := range map[Protocol][]string{
		OpenAI:    {"", "/", "/v1", "/v1/", "/v1/chat/completions", "/v1?api-version=1"},
		Anthropic: {"", "/v1/", "/v1/messages"},
		Ollama:    {"", "/api", "/v1"},
	} {
		for _, path := range paths {
			if _, err := NewClient(endpoint(p, s.URL+path)).Send(t.Context(), task(), model.Watcher{}); err != nil {
				t.Errorf("%s at %q: %v", p, path, err)
			}
		}
	}
}
