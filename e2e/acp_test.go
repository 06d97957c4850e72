package e2e

import (
	"testing"

	"belay/e2e/rig"
	. "belay/internal/model/modeltest" //nolint:staticcheck // scripts read better without the prefix
	"belay/internal/remote/sshtest"
)

func TestTheOfficialACPClient(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	rig.Has(t, w.Run(0, w.Python("acp_editor.py", rig.Binary(t))).Stdout, "all is well")
}

// An editor has one session of "belay acp" open.
type editor struct {
	*rig.Peer
	session string
}

func openEditor(w *rig.World, flags ...string) editor {
	p := w.Peer(append([]string{"acp"}, flags...)...)
	p.Call("initialize", object{"protocolVersion": 1})
	return editor{p, p.Call("session/new", object{"cwd": w.Dir, "mcpServers": []any{}}).At("result.sessionId")}
}

func (e editor) begin(text string, more ...object) string {
	return e.Begin("session/prompt", object{"sessionId": e.session, "prompt": append([]object{{"type": "text", "text": text}}, more...)})
}

func (e editor) prompt(text string, more ...object) rig.Reply {
	e.T.Helper()
	return e.Await("id", e.begin(text, more...))
}

func (e editor) question() rig.Reply {
	e.T.Helper()
	for {
		if r := e.Next(); r.At("method") == "session/request_permission" {
			return r
		} else if r.At("method") == "null" {
			e.T.Fatalf("the prompt ended with no question:\n%s", e.Transcript())
		}
	}
}

func (e editor) pick(question rig.Reply, option string) {
	e.Answer(question, object{"outcome": object{"outcome": "selected", "optionId": option}})
}

const stopReason = "result.stopReason"

func TestAnEditorSeesAnEditBeforeItIsMade(t *testing.T) {
	t.Parallel()
	const secret = "a-long-secret-value-1234"
	w := rig.New(t, Call("edit_file", object{"path": "app.conf", "old": "80", "new": "81"}), Call("write_file", object{"path": "new", "content": "x\n"}), Say("ok"))
	w.Env = append(w.Env, "DEPLOY_TOKEN="+secret)
	w.Write("app.conf", "port=80\n"+secret+"\n")
	e := openEditor(w, "--policy", "tiered")
	id := e.begin("change the port")
	q := e.question().Want(t, "params.toolCall.kind", "edit", "params.toolCall.content.0.path", w.Path("app.conf"))
	rig.Has(t, q.At("params.toolCall.content.0.oldText"), "port=80\n[masked:")
	rig.Has(t, q.At("params.toolCall.content.0.newText"), "port=81\n[masked:")
	w.Want("app.conf", "port=80\n"+secret+"\n")
	e.pick(q, "run")
	// An answer that was not on offer is a no.
	e.pick(e.question().Want(t, "params.toolCall.content.0.oldText", "null"), "save")
	e.Await("id", id).Want(t, stopReason, "end_turn")
	w.Want("app.conf", "port=81\n"+secret+"\n")
	w.Want("new", rig.Missing)
	rig.Lacks(t, e.Transcript(), secret)
}

func TestAnEditorMayAllowARuleOrCancelAQuestion(t *testing.T) {
	t.Parallel()
	e := openEditor(rig.NewObedient(t))
	id := e.begin("run: touch ../never")
	q := e.question()
	e.Notify("session/cancel", object{"sessionId": e.session})
	e.Answer(q, object{"outcome": object{"outcome": "cancelled"}})
	e.Await("id", id).Want(t, stopReason, "cancelled")
	e.Want("~/never", rig.Missing)

	id = e.begin("run: mkdir ../a\nrun: mkdir ../a")
	e.pick(e.question().Want(t, "params.options.1.kind", "allow_always"), "allow")
	e.Await("id", id).Want(t, stopReason, "end_turn")
	rig.Has(t, told(e.World), "File exists")
}

func TestAnEditorIsAskedAboutASlowCommand(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	w.Write("~/.belay/config.toml", "[shell]\ntimeout_default = 1\n")
	e := openEditor(w)
	id := e.begin("run: sleep 600")
	e.pick(e.question(), "stop")
	e.Await("id", id).Want(t, stopReason, "end_turn")
	rig.Has(t, told(w), "timed out")
}

func TestAnEditorsContextReachesTheModel(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Say("ok"))
	w.Write("my notes", "on the disk\n")
	e := openEditor(w)
	e.prompt("compare", object{"type": "resource_link", "name": "notes", "uri": "file://" + w.Dir + "/my%20notes"},
		object{"type": "resource", "resource": object{"uri": "file:///draft", "text": "in a buffer"}}).Want(t, stopReason, "end_turn")
	rig.Has(t, told(w), "on the disk", "in a buffer")

	e.Heard = nil
	e.Call("session/load", object{"sessionId": e.session, "cwd": w.Dir, "mcpServers": []any{}})
	rig.Has(t, e.Transcript(), `"text":"compare @`)
	rig.Lacks(t, e.Transcript(), "in a buffer")
}

func TestHowAnEditorsPromptsEnd(t *testing.T) {
	t.Parallel()
	w := rig.NewObedient(t)
	openEditor(w, "--max-turns", "1").prompt("run: ls\nrun: pwd").Want(t, stopReason, "max_turn_requests")
	openEditor(w, "--tokens", "10").prompt("run: ls").Want(t, stopReason, "max_tokens")
	e := openEditor(w, "--deny", "ls")
	e.prompt("run: ls").Want(t, stopReason, "end_turn")
	rig.Has(t, e.Transcript(), "Refused: ")
	rig.Has(t, e.prompt("fail").At("error.message"), "out of order")
	e.prompt("/clear").Want(t, stopReason, "end_turn")
	rig.Has(t, e.Transcript(), "is for the terminal")

	e.Line("{not json")
	e.Await("error.code", "-32700")
	e.prompt(" ").Want(t, "error.code", "-32602")
	e.prompt("look", object{"type": "image", "data": "", "mimeType": "image/png"}).Want(t, "error.code", "-32602")
	e.Call("session/new", object{"cwd": ".", "mcpServers": []any{}}).Want(t, "error.code", "-32602")
	e.Call("session/set_mode", object{"sessionId": e.session, "modeId": "yes"}).Want(t, "error.code", "-32602")
	e.Call("session/load", object{"sessionId": "absent", "cwd": w.Dir, "mcpServers": []any{}}).Want(t, "error.code", "-32002")
	editor{e.Peer, "absent"}.prompt("hello").Want(t, "error.code", "-32002")
}

func TestAnEditorsServersBecomeTools(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Call("inner__run_command", object{"command": "echo $COLOUR"}), Say("ok"))
	p := w.Peer("acp")
	inner := object{"name": "inner", "command": rig.Binary(t), "args": []string{"mcp", "serve"}, "env": []object{{"name": "COLOUR", "value": "teal"}}}
	far := object{"type": "http", "name": "far", "url": w.Model.URL, "headers": []any{}}
	e := editor{p, p.Call("session/new", object{"cwd": w.Dir, "mcpServers": []object{inner, far}}).At("result.sessionId")}
	id := e.begin("use the server")
	e.pick(e.question(), "run")
	e.Await("id", id).Want(t, stopReason, "end_turn")
	rig.Has(t, told(w), "teal")
	rig.Has(t, e.Transcript(), "stdio MCP servers")
}

func TestAnEditorWorksOnAServer(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Call("edit_file", object{"path": "app.conf", "old": "80", "new": "81"}), Say("ok"))
	s := server(w, sshtest.Options{})
	e := openEditor(w, "-t", sshtest.Alias)
	id := e.begin("change the port")
	q := e.question()
	rig.Has(t, q.At("params.toolCall.title"), sshtest.Alias+": ")
	rig.Has(t, q.At("params.toolCall.content.0.content.text"), "-port=80\n+port=81")
	e.pick(q, "run")
	e.Await("id", id)
	wantThere(t, s, "app.conf", "port=81\n")
	e.prompt("/undo")
	wantThere(t, s, "app.conf", "port=80\n")
}
