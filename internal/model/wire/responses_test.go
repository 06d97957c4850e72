package wire

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/internal/model"
	"belay/internal/model/modeltest"
)

const useResponses = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. " +
	"To use function tools, use /v1/responses or set reasoning_effort to 'none'."

const (
	reasoningItem = `{"encrypted_content":"sealed","id":"rs_1","summary":[],"type":"reasoning"}`
	responseStart = `data: {"type":"response.created","response":{"error":null,"usage":null}}
data: {"type":"response.output_item.done","item":` + reasoningItem + `}
data: {"type":"response.output_text.delta","delta":"Look."}
data: {"type":"response.output_item.done","item":{"type":"message","phase":"commentary"}}
data: {"type":"response.output_item.done","item":{"type":"function_call","call_id":"call_a","name":"run","arguments":"{\"c\":\"a\"}"}}
`
	responseEnd = `data: {"type":"response.completed","response":{"usage":{"input_tokens":90,"output_tokens":7,"input_tokens_details":{"cached_tokens":64}}}}
`
)

// responsesOnly is a client of a server that refuses Chat Completions, and tells of every request.
func responsesOnly(t *testing.T, answer string) (*Client, <-chan string) {
	sent := make(chan string, 8)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if sent <- string(body); r.URL.Path != "/v1/responses" {
			http.Error(w, useResponses, http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(s.Close)
	return NewClient(endpoint(OpenAI, s.URL)), sent
}

func TestAModelThatNeedsResponsesGetsThem(t *testing.T) {
	client, sent := responsesOnly(t, responseStart+responseEnd)
	r := task()
	for range 2 {
		reply, err := client.Send(t.Context(), r, model.Watcher{})
		if err != nil || spell(reply.Message.Calls) != `run{"c":"a"}` || reply.Usage != (model.Usage{Input: 90, Output: 7, CacheRead: 64}) {
			t.Fatalf("%+v, %v", reply, err)
		}
		r.Messages = append(r.Messages, reply.Message, model.Message{Role: model.Result, CallID: "call_a", Text: "ok"})
	}
	if len(sent) != 3 {
		t.Fatalf("%d requests", len(sent))
	}
	_, _, last := <-sent, <-sent, <-sent
	for _, want := range []string{`"store":false`, `"strict":false`, `"instructions":"Be brief."`,
		`"input":[{"content":"go","role":"user"},` + reasoningItem + `,{"content":"Look.","phase":"commentary","role":"assistant"},` +
			`{"arguments":"{\"c\":\"a\"}","call_id":"call_a","name":"run","type":"function_call"},` +
			`{"call_id":"call_a","output":"ok","type":"function_call_output"}]`,
	} {
		if !strings.Contains(last, want) {
			t.Errorf("%s lacks %s", last, want)
		}
	}
}

func TestAnUnfinishedResponseRunsNothing(t *testing.T) {
	for end, want := range map[string]string{
		"": "broke off",
		`data: {"type":"response.failed","response":{"error":{"code":"server_error","message":"oops"}}}`:        "oops",
		`data: {"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`: atLimit,
	} {
		client, _ := responsesOnly(t, responseStart+end)
		reply, err := client.Send(t.Context(), task(), model.Watcher{})
		got := reply.Incomplete
		if err != nil {
			got = err.Error()
		}
		if len(reply.Message.Calls) > 0 || !strings.Contains(got, want) {
			t.Errorf("%s: %+v, %v", end, reply, err)
		}
	}
}

func TestAGatewayWithoutResponsesGetsNoReasoning(t *testing.T) {
	s := modeltest.New(t, modeltest.Fail(400, useResponses), modeltest.Fail(400, useResponses), modeltest.Say("hi"))
	_, err := NewClient(endpoint(OpenAI, s.URL)).Send(t.Context(), task(), model.Watcher{})
	if all := s.Requests(); err != nil || !strings.Contains(string(all[len(all)-1].Raw), `"reasoning_effort":"none"`) {
		t.Error(err)
	}
}
