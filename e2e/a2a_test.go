package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/e2e/rig"
)

type object = map[string]any

func rpc(s *rig.Service, method string, params object) rig.Reply {
	body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": 7, "method": method, "params": params})
	return s.Request("/", string(body))
}

// message is the params of message/send, with further fields of the message in pairs.
func message(text string, fields ...string) object {
	m := object{"role": "user", "messageId": rand.Text(), "parts": []object{{"kind": "text", "text": text}}}
	for pair := range slices.Chunk(fields, 2) {
		m[pair[0]] = pair[1]
	}
	return object{"message": m}
}

func send(s *rig.Service, text string, fields ...string) rig.Reply {
	return rpc(s, "message/send", message(text, fields...))
}

// begin sends a task without waiting for it, and returns its id.
func begin(s *rig.Service, text string, fields ...string) string {
	params := message(text, fields...)
	params["configuration"] = object{"blocking": false}
	return rpc(s, "message/send", params).Want(s.T, state, "submitted").At("result.id")
}

func getTask(s *rig.Service, id string) rig.Reply { return rpc(s, "tasks/get", object{"id": id}) }

func awaitState(s *rig.Service, id, want string) {
	s.T.Helper()
	rig.Until(func() bool { return getTask(s, id).At(state) == want })
	getTask(s, id).Want(s.T, state, want)
}

const (
	state    = "result.status.state"
	note     = "result.status.message.parts.0.text"
	artifact = "result.artifacts.0.parts.0.text"
)

func streamed(r rig.Reply) (events []rig.Reply) {
	for line := range strings.Lines(r.Body) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, rig.Reply{Body: data})
		}
	}
	return events
}

func TestOfficialClients(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"a2a_10.py", "a2a_03.py", "openai_chat.py"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			w := rig.NewObedient(t)
			cmd := w.Python(script)
			s := w.Serve()
			cmd.Args = append(cmd.Args, s.URL, s.CA, s.Key)
			if script == "a2a_03.py" {
				cmd.Env = append(cmd.Env, "PYTHONPATH="+filepath.Join(cmd.Path, "../../apart"))
			}
			w.Run(0, cmd)
			w.Want("~/never", rig.Missing)
		})
	}
}

func TestEarlyCallersGetTheirOwnShape(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve()
	const request = `{"jsonrpc":"2.0","id":"1","method":"%s","params":{%s"message":{"role":"user","parts":[{"text":%q}]}}}`
	early := func(method, id, text string) rig.Reply { return s.Request("/", fmt.Sprintf(request, method, id, text)) }
	const named = `"id":"task-1",`

	for range 2 { // a name is used again
		r := early("tasks/send", named, "What OS is this?").Want(t, "id", "1", "result.id", "task-1", state, "completed",
			"result.artifacts.0.parts.0", `{"text":"Done.","type":"text"}`)
		rig.Lacks(t, r.Body, "kind", "contextId")
		if got := getTask(s, "task-1"); got.At("result") != r.At("result") {
			t.Fatalf("tasks/get gives %s, and tasks/send gave %s", got.Body, r.Body)
		}
	}
	getTask(s, early("tasks/send", "", "hello").At("result.id")).Want(t, state, "completed")

	early("tasks/send", named, "run: touch ../made").Want(t, state, "input-required")
	events := streamed(early("tasks/sendSubscribe", named, "yes"))
	events[0].Want(t, "result.id", "task-1", state, "working", "result.final", "false")
	events[len(events)-2].Want(t, "result.artifact.parts.0.type", "text")
	events[len(events)-1].Want(t, state, "completed", "result.final", "true")
	s.Want("~/made", "")
}

func TestAnApprovalCountsForOneAction(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve()
	first := send(s, "run: touch ../one\nrun: touch ../two\nrun: touch ../three").Want(t, state, "input-required")
	id, question := first.At("result.id"), first.At("result.status.message.metadata.question")
	rig.Has(t, first.At(note), "touch ../one", "yes "+question)
	send(s, "yes", "taskId", id, "contextId", "another").Want(t, "error.code", "-32602")
	s.Want("~/one", rig.Missing)

	for range 2 { // as a client that retries
		rig.Has(t, send(s, "yes "+question, "taskId", id, "messageId", "answer").Want(t, state, "input-required").At(note), "touch ../two")
	}
	send(s, "yes "+question, "taskId", id).Want(t, "error.code", "-32602")
	rig.Has(t, send(s, "yes, but elsewhere", "taskId", id, "messageId", "answer").At(note), "touch ../three")
	rig.Has(t, send(s, "no", "taskId", id).Want(t, state, "completed").At(artifact), "yes, but elsewhere")
	send(s, "yes", "taskId", id).Want(t, "error.code", "-32004")
	s.Want("~/one", "")
	s.Want("~/two", rig.Missing)
	s.Want("~/three", rig.Missing)

	// A yes that names no task is a new task, and ends the one that waits.
	waiting := send(s, "run: touch ../four")
	send(s, "yes", "contextId", waiting.At("result.contextId")).Want(t, state, "completed")
	getTask(s, waiting.At("result.id")).Want(t, state, "canceled")
	s.Want("~/four", rig.Missing)
}

func TestYesRunsAllButWhatIsRefused(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve("--yes", "--deny", "mkdir *")
	rig.Has(t, send(s, "run: touch ../made\nrun: mkdir denied").Want(t, state, "rejected").At(artifact), "Refused: mkdir denied")
	s.Want("~/made", "")
}

func TestCancelStopsTheCommand(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve("--yes")
	id := begin(s, "run: touch started; sleep 600; touch finished", "contextId", "c")
	rig.Until(func() bool { return s.Read("started") == "" })
	send(s, "yes", "taskId", id).Want(t, "error.code", "-32004")
	queued := begin(s, "run: touch queued", "contextId", "c")
	for _, id := range []string{queued, id} {
		rpc(s, "tasks/cancel", object{"id": id}).Want(t, state, "canceled")
	}
	rpc(s, "tasks/cancel", object{"id": id}).Want(t, "error.code", "-32002")
	rig.Has(t, send(s, "run: ls", "contextId", "c").At(artifact), "started")
	s.Want("finished", rig.Missing)
	s.Want("queued", rig.Missing)
}

func TestFilesAndDataReachTheModel(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve()
	params := message("")
	params["message"].(object)["parts"] = []object{
		{"text": "look"}, {"data": object{"port": 8081}}, {"file": object{"name": "a.log", "bytes": []byte("disk full?")}},
	}
	rpc(s, "message/send", params).Want(t, state, "completed")
	rig.Has(t, s.Model.Requests()[0].Last().Text, `{"port":8081}`, "a.log", "disk full?")
}

func TestBadA2ARequests(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve()
	call := func(method, params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
	}
	parts := func(parts string) string {
		return call("SendMessage", `{"message":{"role":"ROLE_USER","messageId":"m","parts":`+parts+`}}`)
	}
	for _, c := range []struct {
		body, code string
		status     int
	}{
		{`{"jsonrpc":`, "-32700", 200},
		{`[]`, "-32600", 200},
		{`null`, "-32600", 200},
		{`{"id":1,"method":"GetTask"}`, "-32600", 200},
		{`{"jsonrpc":"2.0","id":{},"method":"GetTask"}`, "-32600", 200},
		{call("tasks/explode", `{}`), "-32601", 200},
		{call("tasks/send", `null`), "-32602", 200},
		{call("message/send", `[1]`), "-32602", 200},
		{call("GetTask", `{"id":5}`), "-32602", 200},
		{call("GetTask", `{"id":"x","historyLength":-1}`), "-32602", 200},
		{call("GetTask", `{"id":"x","history_length":-1}`), "-32602", 200},
		{parts(`[{"kind":"video","text":"a"}]`), "-32602", 200},
		{call("ListTasks", `{"pageToken":"x"}`), "-32602", 200},
		{call("ListTasks", `{"pageSize":0}`), "-32602", 200},
		{parts(`[{"text":" "}]`), "-32602", 200},
		{parts(`[{"text":"a"},null]`), "-32602", 200},
		{"\ufeff" + call("GetTask", `{"id":"x"}`), "-32001", 200},
		{call("GetTask", `{"id":"' OR 1=1 --"}`), "-32001", 200},
		{call("CreateTaskPushNotificationConfig", `{}`), "-32003", 200},
		{parts(`[{"text":"a"},{"url":"` + s.Model.URL + `"}]`), "-32005", 200},
		{parts(`[{"text":"a"},{"raw":"/wA="}]`), "-32005", 200},
		{parts(`[{"text":"` + strings.Repeat("a", 1<<20+1) + `"}]`), "-32600", 413},
		{call("GetTask", strings.Repeat("[", 100_000)), "-32600", 413},
		{strings.Repeat(" ", 4<<20+1), "-32600", 413},
	} {
		if r := s.Request("/", c.body); r.Status != c.status || r.At("error.code") != c.code {
			t.Errorf("%.100s: got %d %s, want %d with the code %s", c.body, r.Status, r.Body, c.status, c.code)
		}
	}
	rig.Has(t, s.Request("/", call("SendMessage", `{"message":{"taskId":5}}`)).Body, "message.taskId cannot be")
	s.Request("/", call("GetTask", `{"id":"x"}`), "A2A-Version", "2.0").Want(t, "error.code", "-32009", "error.data.0.reason", "VERSION_NOT_SUPPORTED")
	streamed(s.Request("/", call("tasks/resubscribe", `{"id":"x"}`)))[0].Want(t, "error.code", "-32001")
	if n := len(s.Model.Requests()); n != 0 {
		t.Fatalf("%d bad requests reached the model", n)
	}
	if r := send(s, strings.Repeat(`"[{`, 100)); r.Status != http.StatusOK {
		t.Fatalf("brackets in a text count as nesting: %s", r.Body)
	}
}
