package coach

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"belay/internal/model"
)

var tools = []model.Tool{
	{Name: "read_file", Schema: json.RawMessage(`{"required":["path"]}`)},
	{Name: "run_command", Schema: json.RawMessage(`{"required":["command"]}`)},
}

type exchange struct {
	request        model.Request
	grammar, shown string
	reply          model.Reply
}

// play streams says a byte at a time, as the reply to a history.
func play(t *testing.T, says string, history ...model.Message) (x exchange) {
	t.Helper()
	var err error
	x.reply, err = Send(t.Context(), model.Request{Tools: tools, Messages: history}, model.Watcher{Text: func(s string) { x.shown += s }},
		func(_ context.Context, r model.Request, grammar string, w model.Watcher) (model.Reply, error) {
			x.request, x.grammar = r, grammar
			for i := range len(says) {
				w.Text(says[i : i+1])
			}
			return model.Reply{Message: model.Message{Role: model.Assistant, Text: says}}, nil
		})
	if err != nil {
		t.Fatal(err)
	}
	return x
}

var asked = model.Message{Role: model.User, Text: "tidy up"}

func ran(id, command, result string) []model.Message {
	return []model.Message{
		{Role: model.Assistant, Calls: []model.Call{call(id, "run_command", command)}},
		{Role: model.Result, CallID: id, Text: result},
	}
}

func TestOnlyAWholeBlockIsACall(t *testing.T) {
	for _, c := range []struct {
		says, shown, args string
		incomplete        bool
	}{
		{"```bash\ncd a\n\necho \"b\"\n```", "", `{"command":"cd a\n\necho \"b\""}`, false},
		{"```bash\nrm -r build/", "", "", true},
		{"Answer: Try\n```bash\nrm x\n```", "Try\n```bash\nrm x\n```", "", false},
		{"Perhaps.", "Perhaps.", "", false},
	} {
		x := play(t, c.says, asked)
		var args string
		for _, made := range x.reply.Message.Calls {
			args += string(made.Args)
		}
		if x.shown != c.shown || x.reply.Message.Text != c.shown || args != c.args || (x.reply.Incomplete != "") != c.incomplete {
			t.Errorf("%q: showed %q and replied %+v", c.says, x.shown, x.reply)
		}
	}
}

func TestTheGrammarFollowsTheLastStep(t *testing.T) {
	const broke, fine = "no such file\nexit_code: 1", "a\nexit_code: 0"
	for name, c := range map[string]struct {
		steps        []model.Message
		step, answer bool
	}{
		"a new task":    {nil, true, false},
		"a result":      {ran("1", "ls", fine), true, true},
		"a failure":     {ran("1", "ls x", broke), true, true},
		"nothing found": {ran("1", "grep a b", "exit_code: 1"), true, true},
		"a rejection":   {ran("1", "rm x", "Not run: the user said no"), true, true},
		"a circle":      {append(ran("1", "ls", fine), ran("2", "ls", fine)...), false, true},
	} {
		x := play(t, "Answer: a", append([]model.Message{asked}, c.steps...)...)
		if strings.Contains(x.grammar, "bash") != c.step || strings.Contains(x.grammar, answerLabel) != c.answer ||
			strings.Contains(x.grammar, "did not work") != (name == "a failure") {
			t.Errorf("after %s: %s", name, x.grammar)
		}
	}
}

func TestAnotherModelsHistoryBecomesAlternatingTurns(t *testing.T) {
	calls := []model.Call{{ID: "call_2", Name: "read_file", Args: json.RawMessage(`{"path":"a"}`)}, call("call_3", "run_command", "ls")}
	x := play(t, "```bash\npwd\n```", asked, model.Message{Role: model.Assistant, Text: "Two\nthings.", Calls: calls}, asked)
	for i, m := range x.request.Messages {
		if m.Role != []model.Role{model.User, model.Assistant}[i%2] || m.Calls != nil {
			t.Fatalf("turn %d is %+v", i, m)
		}
	}
	const want = "```bash\n# read_file {\"path\":\"a\"}\nls\n```"
	if got := x.request.Messages[len(x.request.Messages)-2].Text; got != want || x.request.Tools != nil {
		t.Errorf("%q, with tools %v", got, x.request.Tools)
	}
	if id := x.reply.Message.Calls[0].ID; id == "" || id == "call_2" || id == "call_3" {
		t.Errorf("the new call's id is %q", id)
	}
}

func TestTheDirectoryIsLeftOutOfTheContextAlone(t *testing.T) {
	x := play(t, "Answer: a", model.Message{Role: model.User, Text: "<context>\nshell: bash\ndirectory: /srv/a\n</context>\ndirectory: b\nc"})
	if got := x.request.Messages[len(x.request.Messages)-1].Text; got != "<context>\nshell: bash\n</context>\ndirectory: b\nc" {
		t.Errorf("%q", got)
	}
}
