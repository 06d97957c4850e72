package e2e

import (
	"bufio"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"belay/e2e/rig"
)

// postTool makes a sessionless call, and takes its answer out of the stream.
func postTool(s *rig.Service, call object, header ...string) rig.Reply {
	body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
	r := s.Request("/mcp", string(body), append([]string{
		"Content-Type", "application/json", "Accept", "application/json, text/event-stream",
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", call["name"].(string),
	}, header...)...)
	if _, data, streamed := strings.Cut(r.Body, "data: "); streamed {
		r.Body, _, _ = strings.Cut(data, "\n")
	}
	return r
}

func inShell(name, command string) object {
	return toolCall("run_command", object{"command": command, "conversation": name})
}

func TestMCPOverHTTPRefusesBadRequests(t *testing.T) {
	t.Parallel()
	s := rig.New(t).Serve()
	touch := commandCall("touch never")
	wantStatus(t, postTool(s, touch, "Authorization", ""), 401)
	wantStatus(t, postTool(s, touch, "Origin", "https://elsewhere.example"), 403)
	wantStatus(t, postTool(s, touch, "Mcp-Name", "read_file"), 400)
	wantStatus(t, s.Request("/mcp", "{not json"), 400).Want(t, "error.code", "-32700")
	wantStatus(t, s.Request("/mcp", `{"id":1}`), 400).Want(t, "error.code", "-32600")
	wantStatus(t, s.Request("/mcp", strings.Repeat("[", 100)), 413)
	wantStatus(t, s.Request("/mcp", ""), 405).Want(t, "error.code", "-32600")
	post := func(method string, header ...string) rig.Reply {
		return s.Request("/mcp", `{"jsonrpc":"2.0","id":7,"method":"`+method+`"}`, append([]string{"Content-Type", "application/json", "Accept", "*/*"}, header...)...)
	}
	wantStatus(t, post("tools/explode"), 200).Want(t, "id", "7", "error.code", "-32601")
	wantStatus(t, post("tools/call"), 400).Want(t, "id", "7", "error.code", "-32600")
	wantStatus(t, post("ping", "Content-Type", "text/plain"), 415).Want(t, "error.code", "-32600")
	wantStatus(t, post("ping", "Mcp-Session-Id", "ended"), 404).Want(t, "id", "null", "error.code", "-32600")
	s.Want("never", rig.Missing)
}

func TestMCPConversationsKeepTheirOwnShellsAndUndo(t *testing.T) {
	t.Parallel()
	s := rig.New(t).Serve()
	postTool(s, inShell("a", "export N=one; touch a"))
	postTool(s, inShell("b", "export N=two; touch b"))
	for name, want := range map[string]string{"a": "is-one\n", "b": "is-two\n", "": "is-\n"} {
		postTool(s, inShell(name, "echo is-$N")).Want(t, "result.structuredContent.stdout", want)
	}
	postTool(s, toolCall("undo", object{"conversation": "a"})).Want(t, toolFate, "ran")
	s.Want("a", rig.Missing)
	s.Want("b", "")

	state := postTool(s, inShell("a", "touch ../never")).At(requestState)
	postTool(s, accepting(inShell("b", "touch ../never"), state)).Want(t, "error.code", "-32602")
	s.Want("~/never", rig.Missing)
}

func TestMCPKeepsToTheServicesLimitsAndDrains(t *testing.T) {
	t.Parallel()
	s := rig.NewObedient(t).Serve("--max-tasks", "1", "--max-queue", "0", "--drain", "10m")
	postTool(s, toolCall("run_task", object{"task": "run: touch ../never"})).Want(t, "result.resultType", "input_required")
	if r := wantStatus(t, postTool(s, commandCall("ls")), 429); r.Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	_ = s.Cmd.Process.Signal(syscall.SIGTERM)
	if err := s.Cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, s.Printed())
	}
	s.Want("~/never", rig.Missing)
}

func TestAnEarlierMCPClientsQuestionDoesNotHoldUpAStop(t *testing.T) {
	t.Parallel()
	s := rig.New(t).Serve("--drain", "10m")
	header := []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream"}
	const touch = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"run_command","arguments":{"command":"touch ../never"}}}`
	rig.Has(t, s.Request("/mcp", touch, header...).Body, "needs_approval") // with no session, it cannot be asked

	hello := s.Request("/mcp", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":
		{"protocolVersion":"2025-06-18","capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}}`, header...)
	header = append(header, "Mcp-Session-Id", hello.Header.Get("Mcp-Session-Id"), "Authorization", "Bearer "+s.Key)
	wantStatus(t, s.Request("/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, header...), 202)
	request, _ := http.NewRequest(http.MethodPost, s.URL+"mcp", strings.NewReader(touch))
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := s.Client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	stream := bufio.NewScanner(response.Body)
	for !strings.Contains(stream.Text(), "elicitation/create") {
		if !stream.Scan() {
			t.Fatal("there was no question")
		}
	}
	_ = s.Cmd.Process.Signal(syscall.SIGTERM)
	if err := s.Cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, s.Printed())
	}
	s.Want("~/never", rig.Missing)
}
