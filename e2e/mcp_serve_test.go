package e2e

import (
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"belay/e2e/rig"
	"belay/internal/remote/sshtest"
)

func TestTheOfficialMCPClient(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"legacy", "auto"} {
		t.Run(mode+" on stdio", func(t *testing.T) {
			t.Parallel()
			w := rig.NewObedient(t)
			rig.Has(t, w.Run(0, w.Python("mcp_tools.py", mode, rig.Binary(t))).Stdout, "all is well")
		})
		t.Run(mode+" over HTTP", func(t *testing.T) {
			t.Parallel()
			s := rig.NewObedient(t).Serve()
			rig.Has(t, s.Run(0, s.Python("mcp_tools.py", mode, s.URL, s.CA, s.Key)).Stdout, "all is well")
		})
	}
}

// Where a tool's result has its text and its fate, and a question its name and its text.
const (
	toolText     = "result.content.0.text"
	toolFate     = "result.structuredContent.fate"
	requestState = "result.requestState"
	elicited     = "result.inputRequests.approval.params.message"
)

// toolCall is a call from a sessionless client that can ask its user.
func toolCall(name string, args object) object {
	return object{"name": name, "arguments": args, "_meta": object{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientInfo":         object{"name": "test", "version": "1"},
		"io.modelcontextprotocol/clientCapabilities": object{"elicitation": object{}},
	}}
}

func commandCall(command string) object { return toolCall("run_command", object{"command": command}) }

// accepting is a call again, with a yes to a question.
func accepting(call object, state string) object {
	again := maps.Clone(call)
	again["requestState"], again["inputResponses"] = state, object{"approval": object{"action": "accept"}}
	return again
}

func useTool(p *rig.Peer, call object) rig.Reply {
	p.T.Helper()
	return p.Call("tools/call", call)
}

func TestAnMCPApprovalCountsForOneActionOnce(t *testing.T) {
	t.Parallel()
	p := rig.New(t).Peer("mcp", "serve")
	asked, other := commandCall("echo x >> ../asked"), commandCall("touch ../other")
	state := useTool(p, asked).Want(t, "result.resultType", "input_required").At(requestState)

	useTool(p, accepting(other, state)).Want(t, "error.code", "-32602")
	useTool(p, accepting(asked, state+"A")).Want(t, "error.code", "-32602")
	useTool(p, accepting(asked, "")).Want(t, "result.resultType", "input_required")
	p.Want("~/asked", rig.Missing)

	useTool(p, commandCall("ls")).Want(t, toolFate, "ran")
	useTool(p, accepting(asked, state)).Want(t, toolFate, "ran")
	useTool(p, accepting(asked, state)).Want(t, "error.code", "-32602")
	p.Want("~/asked", "x\n")
	p.Want("~/other", rig.Missing)

	no := accepting(other, useTool(p, other).At(requestState))
	no["inputResponses"] = object{"approval": object{"action": "accept", "content": object{"approve": false}}}
	useTool(p, no).Want(t, toolFate, "rejected")
}

func TestAHighRiskMCPCallAsksTwice(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("~/bin/git", "#!/bin/sh\necho stand-in\n")
	if err := os.Chmod(w.Path("~/bin/git"), 0o755); err != nil {
		t.Fatal(err)
	}
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+os.Getenv("PATH"))
	p, push := w.Peer("mcp", "serve"), commandCall("git push --force")
	again := useTool(p, accepting(push, useTool(p, push).At(requestState)))
	rig.Has(t, again.At(elicited), "once more")
	useTool(p, accepting(push, again.At(requestState))).Want(t, "result.structuredContent.stdout", "stand-in\n")
}

func TestAnMCPApprovalLapsesWhenTheActionChanges(t *testing.T) {
	t.Parallel()
	p := rig.New(t).Peer("mcp", "serve")
	p.Write("~/notes", "old\n")
	p.Write("~/elsewhere/keep", "")
	write := toolCall("write_file", object{"path": p.Path("~/notes"), "content": "new\n"})
	state := useTool(p, write).At(requestState)
	p.Write("~/notes", "the user's later work\n")
	rig.Has(t, useTool(p, accepting(write, state)).At(elicited), "-the user's later work")
	p.Want("~/notes", "the user's later work\n")

	// The workspace does not follow the shell, and an approval does not either.
	useTool(p, commandCall("cd ~"))
	remove := commandCall("rm -f keep")
	state = useTool(p, remove).At(requestState)
	useTool(p, commandCall("cd elsewhere"))
	rig.Has(t, useTool(p, accepting(remove, state)).At(elicited), p.Path("~/elsewhere"))
	p.Want("~/elsewhere/keep", "")
}

func TestAnMCPTaskThatWaitsGivesWayToTheNextCall(t *testing.T) {
	t.Parallel()
	p := rig.NewObedient(t).Peer("mcp", "serve")
	task := toolCall("run_task", object{"task": "run: touch made\nrun: touch ../never"})
	state := useTool(p, task).At(requestState)
	useTool(p, toolCall("undo", nil)).Want(t, toolFate, "ran")
	useTool(p, accepting(task, state)).Want(t, "error.code", "-32602")
	p.Want("made", rig.Missing)
	p.Want("~/never", rig.Missing)
}

func TestMCPUndoKeepsToItsOwnAndToThePolicy(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	const secret = "a-long-secret-value-1234"
	w.Env = append(w.Env, "DEPLOY_TOKEN="+secret)
	w.Write("mine", secret+"\n")
	p := w.Peer("mcp", "serve")
	useTool(p, commandCall("rm mine"))
	rig.Has(t, useTool(p, toolCall("diff", nil)).At(toolText), "mine", "[masked:")
	rig.Lacks(t, p.Transcript(), secret)
	w.Belay(0, "exec", "--yes", "--", "touch theirs ../theirs")

	for _, flags := range [][]string{{"--plan"}, {"--policy", "deny-all"}, {"--deny", "undo"}} {
		useTool(w.Peer(append([]string{"mcp", "serve"}, flags...)...), toolCall("undo", nil)).Want(t, "result.isError", "true")
	}
	rig.Has(t, useTool(w.Peer("mcp", "serve"), toolCall("undo", nil)).At(elicited), "touch theirs ../theirs")
	useTool(p, toolCall("undo", object{"dry_run": true})).Want(t, "result.isError", "true")
	w.Want("mine", rig.Missing)

	useTool(p, toolCall("undo", nil)).Want(t, toolFate, "ran")
	rig.Has(t, useTool(p, toolCall("undo", nil)).At(toolText), "nothing to undo")
	w.Want("mine", secret+"\n")
	w.Want("theirs", "")
}

func TestMCPOnAServerWithNoModel(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	s := server(w, sshtest.Options{})
	w.Env = slices.DeleteFunc(w.Env, func(v string) bool { return strings.HasPrefix(v, "LLM_") || strings.Contains(v, "_BASE_URL=") })
	w.Env = append(w.Env, "OLLAMA_HOST="+w.Model.URL+"/nothing")
	p := w.Peer("mcp", "serve", "-t", sshtest.Alias)
	rig.Has(t, useTool(p, toolCall("read_file", object{"path": "app.conf"})).At(toolText), "port=80")
	edit := commandCall("sed -i s/80/81/ app.conf")
	question := useTool(p, edit)
	rig.Has(t, question.At(elicited), sshtest.Alias)
	useTool(p, accepting(edit, question.At(requestState))).Want(t, toolFate, "ran")
	wantThere(t, s, "app.conf", "port=81\n")
	useTool(p, toolCall("undo", nil)).Want(t, toolFate, "ran")
	wantThere(t, s, "app.conf", "port=80\n")
	rig.Has(t, useTool(p, toolCall("run_task", object{"task": "look around"})).Want(t, "result.isError", "true").At(toolText), "no model")
}

func TestMCPSurvivesBadInput(t *testing.T) {
	t.Parallel()
	p := rig.New(t).Peer("mcp", "serve")
	p.Line("{not json")
	p.Await("error.code", "-32700")
	useTool(p, toolCall("no_such_tool", nil)).Want(t, "error.code", "-32602")
	for name, args := range map[string]object{"run_command": {}, "run_task": {"task": 7}, "read_file": {"path": "absent"}, "diff": {"id": "absent"}} {
		useTool(p, toolCall(name, args)).Want(t, "result.isError", "true")
	}
	// A command must not read the protocol's own stream.
	useTool(p, commandCall("cat")).Want(t, "result.structuredContent.stdout", "", "result.structuredContent.exit_code", "0")
}

func TestStoppingAnMCPCallLeavesItUndoable(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(p *rig.Peer, id string){
		"cancel": func(p *rig.Peer, id string) {
			p.Notify("notifications/cancelled", object{"requestId": id})
			useTool(p, commandCall("ls")).Want(p.T, toolFate, "ran")
			_ = p.In.Close()
		},
		"end of input": func(p *rig.Peer, _ string) { _ = p.In.Close() },
		"SIGTERM":      func(p *rig.Peer, _ string) { _ = p.Cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := rig.New(t).Peer("mcp", "serve")
			id := p.Begin("tools/call", commandCall("echo begun > file; tail -f file"))
			rig.Until(func() bool { return strings.Contains(p.Read("file"), "begun") })
			stop(p, id)
			if _ = p.Cmd.Wait(); !p.Cmd.ProcessState.Exited() {
				t.Fatal("belay did not end by itself")
			}
			p.Belay(0, "undo")
			p.Want("file", rig.Missing)
		})
	}
}
