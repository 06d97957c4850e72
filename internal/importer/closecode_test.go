package importer

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"belay/internal/model"
	"belay/internal/session"
)

const (
	question = `{"type":"human","data":{"content":"fix the parser","type":"human","id":null}}`
	answer   = `{"type":"ai","data":{"content":[{"type":"text","text":"done"},{"type":"image"}],"tool_calls":[]}}`
	sessions = `CREATE TABLE sessions (id INTEGER PRIMARY KEY, name, model, mode, summary, created_at REAL, updated_at REAL, message_count);
		CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, seq, payload);
		INSERT INTO sessions VALUES (1, 'parser', 'a/b:free', 'plan', '', 1700000000.5, 1700000100, 6), (2, '', '', 'build', '', 1, 1, 0);
		INSERT INTO messages (session_id, seq, payload) VALUES (1, 1, '` + question + `'), (1, 0, '{"type":"system","data":{"content":"s"}}'),
			(1, 2, '{"type":"ai","data":{"content":"","tool_calls":[{"name":"bash","args":{"command":"ls"},"id":"c1"}]}}'),
			(1, 3, '{"type":"tool","data":{"content":"no","tool_call_id":"c1","status":"error"}}'), (1, 4, '{broken'), (9, 0, '` + question + `')`
)

func (u user) store() *session.Store {
	s := session.Open(u.config().Home)
	u.t.Cleanup(func() { s.Close() })
	return s
}

func TestConversations(t *testing.T) {
	u := newUser(t, map[string]string{
		".closecode/sessions/session_copied.json": "[" + question + "]",
		".closecode/sessions/session_empty.json":  "[]",
		"sessions/session_1.json":                 "\ufeff[" + question + ",\r\n" + answer + "]",
	})
	u.environ = []string{"OPENROUTER_API_KEY=k"}
	u.database(".closecode/sessions/sessions.db", sessions)
	wantParts(t, u.run(), "imported 1 conversation", "1 message that cannot be read")
	list, err := u.store().List()
	if err != nil || len(list) != 2 {
		t.Fatalf("got %+v, %v", list, err)
	}
	byName := map[string]session.Conversation{list[0].Name: list[0], list[1].Name: list[1]}
	if c := byName["parser"]; c.Model != "openrouter/a/b:free" || c.Mode != "plan" || c.Created.UnixMilli() != 1700000000500 {
		t.Errorf("got %+v", c)
	}
	asked := model.Message{Role: model.User, Text: "fix the parser"}
	for name, want := range map[string][]model.Message{
		"fix the parser": {asked, {Role: model.Assistant, Text: "done"}},
		"parser": {
			asked, {Role: model.Assistant, Calls: []model.Call{{ID: "c1", Name: "bash", Args: json.RawMessage(`{"command":"ls"}`)}}},
			{Role: model.Result, CallID: "c1", Text: "no", IsError: true},
		},
	} {
		if got, err := u.store().Messages(byName[name].ID); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnOldConversationDoesNotBecomeTheLatest(t *testing.T) {
	u := newUser(t, nil)
	u.database(".closecode/sessions/sessions.db", sessions)
	s := u.store()
	must(t, s.Append("mine", model.Message{Role: model.User, Text: "in belay"}))
	must(t, s.Close())
	wantParts(t, u.run(), "imported 1 conversation")
	if c, err := u.store().Latest(""); c.ID != "mine" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestAConversationThatGoesOn(t *testing.T) {
	u := newUser(t, map[string]string{"project/.env": "OPENROUTER_API_KEY=k"})
	db := u.database("project/sessions/sessions.db", sessions)
	goOn := func(seq int) session.Conversation {
		_, err := db.Exec("INSERT INTO messages (session_id, seq, payload) VALUES (1, ?, ?)", seq, answer)
		must(t, err)
		if report := u.run("project"); strings.Contains(report, "OpenTerminal") {
			t.Errorf("a project was taken for a home:\n%s", report)
		}
		s := u.store()
		defer s.Close()
		c, err := s.Latest("")
		must(t, err)
		return c
	}
	first, second := goOn(5), goOn(6)
	if first.ID != second.ID || first.Count != 4 || second.Count != 5 || first.Model != "" {
		t.Errorf("got %+v, then %+v", first, second)
	}
	s := u.store()
	must(t, s.Append(first.ID, model.Message{Role: model.User, Text: "in belay"}))
	must(t, s.Close())
	if goOn(7); goOn(8).Count != 6 {
		t.Error("the import added to a conversation that went on in belay")
	}
}

func TestSecretsAreMaskedAndBadFilesNamed(t *testing.T) {
	const secret = "Zq81kd7Hs92LmXp4Rt6v"
	u := newUser(t, map[string]string{
		"sessions/session_bad.json": "{{{",
		"sessions/session_a.json": `[{"type":"human","data":{"content":"use ` + secret + `"}},
			{"type":"ai","data":{"tool_calls":[{"name":"bash","id":"c","args":{"command":"echo ` + secret + `"}}]}}]`,
	})
	u.environ = []string{"GROQ_API_KEY=" + secret}
	r, err := u.try()
	if wantParts(t, r.String(), "failed session_bad.json", "imported 1 conversation"); err == nil {
		t.Error("no error")
	}
	for path, data := range u.files(true) {
		if strings.Contains(data, secret) {
			t.Errorf("%s holds the secret", path)
		}
	}
}
