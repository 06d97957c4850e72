package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"belay/internal/model"
	"belay/internal/model/modeltest"
)

var protocols = []Protocol{OpenAI, Anthropic, Ollama}

func task() model.Request {
	return model.Request{
		System:   "Be brief.",
		Messages: []model.Message{{Role: model.User, Text: "go"}},
		Tools:    []model.Tool{{Name: "run", Schema: json.RawMessage(`{"type":"object","properties":{"c":{"type":"string"},"n":{"type":"integer"}}}`)}},
	}
}

func endpoint(p Protocol, url string) Endpoint {
	return Endpoint{ID: "test/m", Name: "m", Protocol: p, URL: url, Key: "secret-key-1234", KeyEnv: "TEST_KEY", Context: 8192}
}

func send(t *testing.T, p Protocol, turn modeltest.Turn) (model.Reply, error) {
	return NewClient(endpoint(p, modeltest.New(t, turn).URL)).Send(t.Context(), task(), model.Watcher{})
}

// stream frames Chat Completions deltas, and ends as a whole reply does.
func stream(deltas ...string) (s string) {
	for _, d := range deltas {
		s += `data: {"choices":[{"delta":` + d + "}]}\n\n"
	}
	return s + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
}

// piece is a delta of a call: its other fields, its name and some of its arguments.
func piece(fields, name, args string) string {
	return fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%s}}]}`, fields, name, quote(args))
}

func spell(calls []model.Call) (s string) {
	for _, c := range calls {
		s += c.Name + string(c.Args)
	}
	return s
}

func TestSloppyServers(t *testing.T) {
	const a, b = `{"c":"a"}`, `{"c":"b"}`
	const both = "run" + a + "run" + b
	for name, c := range map[string]struct{ body, want string }{
		"empty ids":     {stream(piece(`"index":0,"id":"",`, "run", a), piece(`"index":1,"id":"",`, "run", b)), both},
		"repeated ids":  {stream(piece(`"index":0,"id":"x",`, "run", a), piece(`"index":1,"id":"x",`, "run", b)), both},
		"numeric ids":   {stream(piece(`"index":0,"id":7,`, "run", a)), "run" + a},
		"no index":      {stream(piece(`"id":"x",`, "run", `{"c":`), piece(``, "", `"a"}`), piece(`"id":"y",`, "run", b)), both},
		"neither":       {stream(piece(``, "run", a), piece(``, "run", b)), both},
		"one index":     {stream(piece(`"index":0,"id":"x",`, "run", a), piece(`"index":0,"id":"y",`, "run", b)), both},
		"index from 1":  {stream(piece(`"index":1,`, "run", `{"c"`), piece(`"index":1,`, "", `:"a"}`)), "run" + a},
		"name repeated": {stream(piece(`"index":0,`, "run", `{"c"`), piece(`"index":0,`, "run", `:"a"}`)), "run" + a},
		"one index and id, names first": {stream(piece(`"index":0,"id":"x",`, "run", ``), piece(`"index":0,`, "", a),
			piece(`"index":0,"id":"x",`, "run", ``), piece(`"index":0,`, "", b)), both},
		"name once more at the end":   {stream(piece(`"index":0,`, "run", a), piece(`"index":0,`, "run", ``)), "run" + a},
		"a fresh id and the name":     {stream(piece(`"index":0,"id":"x",`, "run", `{"c"`), piece(`"index":0,"id":"y",`, "run", `:"a"}`)), "run" + a},
		"after one with no arguments": {stream(piece(``, "look", ``), piece(``, "run", a)), "look{}run" + a},
		"index as text":               {stream(piece(`"index":"0",`, "run", a)), "run" + a},
		"name split":                  {stream(piece(`"index":0,`, "r", ``), piece(`"index":0,`, "un", a)), "run" + a},
		"a fresh id for each piece":   {stream(piece(`"index":0,"id":"x",`, "run", `{"c"`), piece(`"index":0,"id":"y",`, "", `:"a"}`)), "run" + a},
		"interleaved": {stream(piece(`"index":0,`, "run", `{"c":`), piece(`"index":1,`, "run", `{"c":`),
			piece(`"index":0,`, "", `"a"}`), piece(`"index":1,`, "", `"b"}`)), both},
		"interleaved by id": {stream(piece(`"id":"x",`, "run", `{"c":`), piece(`"id":"y",`, "run", `{"c":`),
			piece(`"id":"x",`, "", `"a"}`), piece(`"id":"y",`, "", `"b"}`)), both},
		"an object":      {stream(`{"tool_calls":[{"function":{"name":"run","arguments":` + a + `}}]}`), "run" + a},
		"encoded twice":  {stream(piece(``, "run", quote(a))), "run" + a},
		"no arguments":   {stream(piece(``, "run", ``)), "run{}"},
		"a raw newline":  {stream(piece(``, "run", "{\"c\":\"a\nb\"}")), `run{"c":"a\u000ab"}`},
		"function_call":  {stream(`{"function_call":{"name":"run","arguments":` + quote(a) + `}}`), "run" + a},
		"CRLF, comments": {": waiting\r\n\r\n" + strings.ReplaceAll(stream(piece(``, "run", a)), "\n", "\r\n"), "run" + a},
		"no blank lines": {strings.ReplaceAll(stream(piece(``, "run", a)), "\n\n", "\n"), "run" + a},
		"no DONE":        {strings.TrimSuffix(stream(piece(``, "run", a)), "data: [DONE]\n\n"), "run" + a},
		"not streamed":   {`{"choices":[{"message":` + piece(``, "run", a) + `}]}`, "run" + a},
	} {
		reply, err := send(t, OpenAI, modeltest.Raw(c.body))
		calls := reply.Message.Calls
		if err != nil || spell(calls) != c.want {
			t.Errorf("%s: got %s (%q, %v), want %s", name, spell(calls), reply.Incomplete, err, c.want)
			continue
		}
		if calls[0].ID == "" || len(calls) == 2 && (calls[1].ID == "" || calls[0].ID == calls[1].ID) {
			t.Errorf("%s: ids of %+v", name, calls)
		}
		if u := reply.Usage; !u.Estimated || u.Input == 0 || u.Output == 0 {
			t.Errorf("%s: usage %+v", name, u)
		}
	}
}

func TestCallsWrittenAsText(t *testing.T) {
	const call, want = `{"name":"run","arguments":{"c":"a"}}`, `run{"c":"a"}`
	for _, c := range []struct {
		text, shown, calls string
		incomplete         bool
	}{
		{text: call, calls: want},
		{text: "Look. <tool_call>\n" + call + "\n</tool_call>", shown: "Look. ", calls: want},
		{text: "Look.\n```json\n" + call + "\n```", shown: "Look.\n", calls: want},
		{text: "[TOOL_CALLS][" + call + "," + call + "]", calls: want + want},
		{text: "<function=run><parameter=c>\n1\n</parameter><parameter=n>2</parameter></function>", calls: `run{"c":"1","n":2}`},
		{text: "Look.\n<tool_call>" + call + "</tool_call>\nIt printed a.", shown: "Look.\n", calls: want},
		{text: "```xml\n<tool_call>" + call + "</tool_call>\n```\nSo.", shown: "```xml\n<tool_call>" + call + "</tool_call>\n```\nSo."},
		{text: `{"arguments":{"c":"a"},"name":"run"}`, calls: want},
		{text: `<function_calls><invoke name="run"><parameter name="c">a</parameter></invoke></function_calls>`, calls: want},
		{text: `[TOOL_CALLS]run[ARGS]{"c":"a"}`, incomplete: true},
		{text: "<think>" + call + "</think>Done.", shown: "Done."},
		{text: `<tool_call>{"name":"run","arguments":{"c":"rm -rf /tm`, incomplete: true},
		{text: "A call looks like " + call + ", you see.", shown: "A call looks like " + call + ", you see."},
		{text: `{"name":"other","arguments":{}}`, shown: `{"name":"other","arguments":{}}`},
		{text: "func main() {\n}\n<", shown: "func main() {\n}\n<"},
	} {
		var letters []string
		for _, r := range c.text {
			letters = append(letters, `{"content":`+quote(string(r))+`}`)
		}
		for _, turn := range []modeltest.Turn{modeltest.Say(c.text), modeltest.Raw(stream(letters...))} {
			var shown string
			reply, err := NewClient(endpoint(OpenAI, modeltest.New(t, turn).URL)).Send(t.Context(), task(), model.Watcher{Text: func(s string) { shown += s }})
			if err != nil || shown != c.shown || reply.Message.Text != c.shown || spell(reply.Message.Calls) != c.calls || (reply.Incomplete != "") != c.incomplete {
				t.Errorf("%q: showed %q, replied %+v, %v", c.text, shown, reply, err)
			}
		}
	}
}

func TestAHalfReceivedCallIsNeverReturned(t *testing.T) {
	whole := modeltest.Call("run", map[string]string{"c": "rm -rf ./build/tmp"})
	for _, p := range protocols {
		cut, broken := whole, whole
		cut.AtLimit, broken.Break = true, true
		if reply, err := send(t, p, cut); err != nil || reply.Incomplete != atLimit || reply.Message.Calls != nil {
			t.Errorf("%s at the limit: %+v, %v", p, reply, err)
		}
		reply, err := send(t, p, broken)
		if f, _ := errors.AsType[*Failure](err); f == nil || !f.Temporary || reply.Message.Calls != nil || reply.Usage.Input == 0 {
			t.Errorf("%s, broken: %+v, %v", p, reply, err)
		}
	}
	for name, body := range map[string]string{
		"one of two": stream(piece(`"index":0,`, "run", `{"c":"a"}`), piece(`"index":1,`, "run", `{"c":"b`)),
		"garbled":    stream(piece(``, "run", `{"c":"rm -r /`), `{"tool_calls":[{"func`, piece(``, "", `"}`)),
		"no name":    stream(piece(``, "", `{}`)),
		"an error":   stream(piece(``, "run", `{}`), `{}}],"error":{"code":502,"message":"upstream"},"x":[{`),
	} {
		if reply, err := send(t, OpenAI, modeltest.Raw(body)); reply.Message.Calls != nil || err == nil && reply.Incomplete == "" {
			t.Errorf("%s: %+v", name, reply)
		}
	}
}

func TestEveryPrefixOfAStreamFails(t *testing.T) {
	body := stream(piece(`"index":0,`, "run", ""), piece(`"index":0,`, "", `{"c":"a"}`))
	for n := range strings.Index(body, `"stop"}]}`) + len(`"stop"}]}`) {
		if err := readOpenAI(strings.NewReader(body[:n]), newDraft(task(), model.Watcher{}, false)); err == nil {
			t.Fatalf("%q passed for a whole reply", body[:n])
		}
	}
}

func TestUsage(t *testing.T) {
	turn := modeltest.Say("hi")
	turn.Usage = &model.Usage{Input: 1000, Output: 50, CacheRead: 700, CacheWrite: 200}
	for _, p := range []Protocol{OpenAI, Anthropic} {
		if reply, err := send(t, p, turn); err != nil || reply.Usage != *turn.Usage {
			t.Errorf("%s: %+v, %v", p, reply.Usage, err)
		}
	}
	turn.NoUsage = true
	for _, p := range protocols {
		if reply, _ := send(t, p, turn); !reply.Usage.Estimated || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
			t.Errorf("%s, no usage: %+v", p, reply.Usage)
		}
	}
	reply, _ := send(t, OpenAI, modeltest.Raw(`{"choices":[{"message":{"content":"hi"}}],
		"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":115,"prompt_cache_hit_tokens":4,"cost":0.25}}`))
	if reply.Usage != (model.Usage{Input: 10, Output: 105, CacheRead: 4}) || !reply.Priced || reply.USD != 0.25 {
		t.Errorf("with reasoning in the total only: %+v", reply)
	}
}

func TestConstrainedReplies(t *testing.T) {
	s := modeltest.New(t)
	e := endpoint(OpenAI, s.URL)
	e.Quirks = Quirks{Constrain: true}
	r := task()
	const call = `{"plan":"Look \"here\".","tool":"run","arguments":{"c":"a"}}`
	for i, step := range []struct {
		says, shown, calls string
		mayCall, mayAnswer bool
	}{
		{call, `Look "here".`, `run{"c":"a"}`, true, true},
		{call, `Look "here".`, `run{"c":"a"}`, true, true},
		{`{"answer":"caf\u00e9 \ud83d\ude00"}`, "café 😀", "", false, true},
	} {
		s.Add(modeltest.Say(step.says))
		var shown string
		reply, err := NewClient(e).Send(t.Context(), r, model.Watcher{Text: func(s string) { shown += s }})
		if err != nil || shown != step.shown || spell(reply.Message.Calls) != step.calls {
			t.Fatalf("step %d: showed %q, replied %+v, %v", i, shown, reply, err)
		}
		_, schema, _ := strings.Cut(string(s.Requests()[i].Raw), "response_format")
		if strings.Contains(schema, `"const":"run"`) != step.mayCall || strings.Contains(schema, `"answer"`) != step.mayAnswer {
			t.Errorf("step %d: schema %s", i, schema)
		}
		for _, c := range reply.Message.Calls {
			r.Messages = append(r.Messages, reply.Message, model.Message{Role: model.Result, CallID: c.ID, Text: "same"})
		}
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(stream(piece(`"index":0,`, "run", `{"c":"a"}`), `{"content":"<think>x</think><tool_call>{\"name\""}`), false)
	f.Add(stream(`{"content":"{\"plan\":\"a\\u00e9"}`, `{"content":"\",\"tool\":\"run\",\"arguments\":{}}"}`), true)
	f.Add(`{"type":"message","content":[{"type":"tool_use","name":"run","input":{}}],"message":{"content":"x"},"done":true}`, false)
	f.Fuzz(func(t *testing.T, body string, constrained bool) {
		for _, read := range []func(io.Reader, *draft) error{readOpenAI, readAnthropic, readOllama} {
			d := newDraft(task(), model.Watcher{}, constrained)
			if read(strings.NewReader(body), d) != nil {
				continue
			}
			reply := d.reply("m", nil)
			for _, c := range reply.Message.Calls {
				if reply.Incomplete != "" || c.ID == "" || c.Name == "" || !model.IsObject(c.Args) {
					t.Fatalf("returned %+v", reply)
				}
			}
		}
	})
}
