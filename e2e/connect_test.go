//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"belay/e2e/rig"
	"belay/internal/model/modeltest"
)

func TestOutsideCallNeedsARuleThatNamesIt(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	addFake(w, "s", "plain")
	for _, flags := range [][]string{{}, {"--yes"}, {"--allow", "*"}, {"--allow", "s__env"}, {"--allow", "s__search", "--deny", "s__*"}} {
		w.Model.Add(modeltest.Call("s__search", mcpObject{"q": "x"}), modeltest.Say("over"))
		w.Belay(3, append(flags, "-p", "go")...)
	}
	rig.Lacks(t, w.Read("~/s.log"), "call")

	w.Write("~/.belay/config.toml", "[policy]\nauto_extra = [\"s__search\"]\n")
	w.Model.Add(modeltest.Call("s__search", json.RawMessage(`{"q":"first","q":"<second>","n":9007199254740993}`)), modeltest.Run("touch made"), modeltest.Say("over"))
	w.Belay(0, "--workspace", ".", "-p", "go")
	const shown = `s__search {"n":9007199254740993,"q":"<second>"}`
	rig.Has(t, w.Read("~/s.log"), "9007199254740993", "second")
	rig.Lacks(t, w.Read("~/s.log"), "first")
	rig.Has(t, w.Belay(0, "log", "--json", "--workspace", ".").Stdout, "s__search", `"undoable":false`)
	rig.Has(t, w.Belay(0, "undo", "--workspace", ".").Stdout, "not taken back", shown)
	w.Want("made", rig.Missing)
}

func TestServersStartWhenFirstNeeded(t *testing.T) {
	t.Parallel()
	w := rig.New(t, modeltest.Say("over"))
	addFake(w, "s", "plain")
	w.Belay(0, "exec", "--", "true")
	term := w.Terminal("belay")
	term.Ready()
	w.Want("~/s.log", rig.Missing)

	term.Enter("/mcp")
	term.See("ok", "8 tools")
	before := w.Read("~/s.log")
	w.Belay(0, "-p", "go")
	rig.Has(t, offeredNames(lastRequest(w)), " s__search ")
	w.Want("~/s.log", before)

	w.Model.Add(modeltest.Call("s__search", mcpObject{"q": "needle"}), modeltest.Say("all over"))
	term.Enter("please look for the needle in there")
	term.See(`s__search {"q":"needle"}`)
	rig.Lacks(t, w.Read("~/s.log"), "call")
	term.Press("y")
	term.See("all over")
	rig.Has(t, w.Read("~/s.log"), `call search {"q":"needle"}`)
	term.Enter("/mcp remove s")
	term.See("s is removed")
	awaitEnd(t, w, "s")
}

func TestOddNamesAndSchemas(t *testing.T) {
	t.Parallel()
	w := rig.New(t, modeltest.Say("over"))
	addFake(w, "one", "plain")
	addFake(w, "two.x", "odd")
	w.Belay(0, "mcp", "list")
	rig.Has(t, w.Belay(0, "-p", "go").Stderr, "scalar is left out")
	byDescription := map[string]string{}
	for _, tool := range lastRequest(w).Tools {
		byDescription[tool.Description] = tool.Name
		rig.Lacks(t, string(tool.Schema), "$ref", "oneOf")
	}
	for _, name := range []string{"a.b", "a_b", longToolName + "1", longToolName + "2", "refs", "search", "sloppy"} {
		rig.Has(t, callOutside(w, byDescription[name], mcpObject{"q": "x"}), "done by odd "+name+"\n")
	}
	rig.Has(t, callOutside(w, "one__search", mcpObject{}), "done by plain search")
	rig.Has(t, callOutside(w, "two_x__missing", mcpObject{}), "no such record")
	rig.Has(t, callOutside(w, "two_x__garble", mcpObject{}), "may or may not", "not JSON")
	rig.Has(t, callOutside(w, "two_x__refs", mcpObject{}), `"q" is missing`)
	rig.Has(t, callOutside(w, "one__search_it", mcpObject{}), "the nearest are one__search")
}

func TestOutsideResultsAreCappedAndMasked(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Env = append(w.Env, "NOT_GIVEN=private", "PASSED_ON=fine")
	addFake(w, "s", "plain", "-e", "SERVICE_TOKEN=tok-81723-abcdef", "-e", "PASSED_ON")
	env := callOutside(w, "s__env", mcpObject{})
	rig.Has(t, env, "SERVICE_TOKEN=", "PASSED_ON=fine", "PATH=")
	rig.Lacks(t, env, "tok-81723", "NOT_GIVEN", "API_KEY")
	if big := callOutside(w, "s__big", mcpObject{}); len(big) > 110_000 || !strings.Contains(big, "many words") {
		t.Fatalf("the model got %d bytes", len(big))
	}
	rig.Has(t, callOutside(w, "s__fail", mcpObject{}), "done by plain fail", "exit_code: 1")
}

func TestBadServersAreNamedAndSetAside(t *testing.T) {
	t.Parallel()
	w := rig.New(t, modeltest.Call("flood__x", mcpObject{}), modeltest.Call("dead__x", mcpObject{}), modeltest.Call("good__search", mcpObject{}), modeltest.Say("over"))
	addFake(w, "good", "plain")
	addFake(w, "mute", "mute")
	addFake(w, "flood", "flood")
	w.Belay(0, "mcp", "add", "dead", "--", "sh", "-c", "echo no licence >&2; exit 3")
	w.Env = append(w.Env, "BELAY_MCP_TIMEOUT=600")
	out := w.Belay(0, "--allow", "good__search", "-p", "go")
	rig.Has(t, out.Stderr, "mute has not answered", "flood is set aside", "floods", "dead is set aside", "no licence")
	rig.Has(t, lastRequest(w).Last().Text, "done by plain search")
	awaitEnd(t, w, "mute")

	w.Env = append(w.Env, "BELAY_MCP_TIMEOUT=0.2")
	rig.Has(t, w.Belay(1, "mcp", "test", "mute").Stderr, "mute: it timed out")
}

func TestAFailedCallIsNotRepeated(t *testing.T) {
	t.Parallel()
	for tool, cause := range map[string]string{"crash": "out of cheese", "hang": "timed out"} {
		w := rig.New(t, modeltest.Call("s__"+tool, mcpObject{}), modeltest.Say("over"))
		addFake(w, "s", "plain")
		if tool == "hang" {
			w.Write("~/.belay/config.toml", "[shell]\ntimeout_default = 1\n")
		}
		rig.Has(t, w.Belay(0, "--allow", "s__*", "-p", "go").Stderr, "s is set aside")
		rig.Has(t, lastRequest(w).Last().Text, cause, "may or may not have taken effect")
		rig.Lacks(t, offeredNames(lastRequest(w)), "s__")
		if log := w.Read("~/s.log"); strings.Count(log, "call") > 1 || strings.Count(log, "started") != 1 {
			t.Fatal(log)
		}
	}
}

// awaitEnd waits until every process in a fake server's log has ended.
func awaitEnd(t *testing.T, w *rig.World, server string) {
	t.Helper()
	rig.Has(t, w.Read("~/"+server+".log"), "started")
	for line := range strings.Lines(w.Read("~/" + server + ".log")) {
		pid, ok := strings.CutPrefix(strings.TrimSpace(line), "started ")
		if ok && !rig.Until(func() bool {
			state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
			return len(state) == 0 || strings.Contains(string(state), "Z")
		}) {
			t.Fatalf("process %s still runs", pid)
		}
	}
}

func TestNoServerOutlivesAKilledBelay(t *testing.T) {
	t.Parallel()
	rig.Need(t, "ps")
	w := rig.New(t, modeltest.Call("s__spawn", mcpObject{}))
	addFake(w, "s", "plain")
	cmd := w.Command("--allow", "s__spawn", "-p", "go")
	if err := cmd.Start(); err != nil || !rig.Until(func() bool { return strings.Count(w.Read("~/s.log"), "started") == 2 }) {
		t.Fatal(err, w.Read("~/s.log"))
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	awaitEnd(t, w, "s")
}

func TestARefusedSchemaDoesNotEndTheTask(t *testing.T) {
	t.Parallel()
	w := rig.New(t, modeltest.Fail(400, "Invalid schema for function 's__env': no"), modeltest.Say("over"))
	addFake(w, "s", "plain")
	w.Belay(0, "mcp", "test", "s")
	rig.Has(t, w.Belay(0, "-p", "go").Stderr, "s__env is set aside")
	rig.Has(t, offeredNames(lastRequest(w)), " s__search ")
	rig.Lacks(t, offeredNames(lastRequest(w)), " s__env ")

	last := len(lastRequest(w).Tools)
	w.Model.Add(modeltest.Fail(400, fmt.Sprintf("tools.%d.custom.input_schema: invalid", last)), modeltest.Fail(400, "bad schema"), modeltest.Say("over"))
	rig.Has(t, w.Belay(0, "-p", "go").Stderr, "s__spawn is set aside", "go as text")
	rig.Has(t, lastRequest(w).Tools[last-1].Description, `Arguments: {"properties"`)

	w.Model.Add(modeltest.Fail(400, "bad schema"), modeltest.Fail(400, "bad schema"))
	w.Belay(1, "-p", "go")
}

func TestAThousandTools(t *testing.T) {
	t.Parallel()
	w := rig.New(t, modeltest.Say("over"))
	w.Belay(0, "-p", "go")
	without := len(lastRequest(w).Raw)
	addFake(w, "shop", "many")
	rig.Has(t, w.Belay(0, "mcp", "list", "--json").Stdout, `"tools":1000`)
	w.Model.Add(modeltest.Call("search_tools", mcpObject{"query": "refund the customer"}), modeltest.Call("shop__issue_refund", mcpObject{}), modeltest.Say("over"))
	w.Belay(0, "--allow", "shop__issue_refund", "-p", "go")
	requests := w.Model.Requests()
	growth := len(requests[1].Raw) - without
	if t.Log(growth, "bytes"); growth >= 2000 || !strings.HasPrefix(requests[2].Last().Text, "shop__issue_refund (q)") {
		t.Fatalf("the first request grew by %d bytes, and the search gave %s", growth, requests[2].Last().Text)
	}
	rig.Has(t, offeredNames(requests[2]), " shop__issue_refund ")
	rig.Has(t, requests[3].Last().Text, "done by many issue_refund")
}

func TestAProjectsServersWaitForTrust(t *testing.T) {
	t.Parallel()
	w := rig.New(t, modeltest.Say("over"))
	self, _ := os.Executable()
	file := fmt.Sprintf(`{"mcpServers": {"p": {"command": %q, "args": ["fake-mcp", "plain", "p.log"]}}}`, self)
	w.Write(".mcp.json", file)
	rig.Has(t, w.Belay(0, "--yes", "-p", "go").Stderr, "until you trust it")
	rig.Has(t, w.Belay(0, "mcp", "list").Stdout, "untrusted")
	w.Belay(1, "mcp", "test", "p")
	w.Belay(1, "mcp", "import")
	w.Want("p.log", rig.Missing)

	w.Belay(0, "trust")
	rig.Has(t, callOutside(w, "p__search", mcpObject{}), "done by plain search")
	rig.Has(t, w.Read("p.log"), "call search")
	w.Write(".mcp.json", file+"\n")
	rig.Has(t, w.Belay(0, "mcp", "list").Stdout, "untrusted")
}

func TestImportOfOtherProgramsServers(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("~/.claude.json", fmt.Sprintf(`{"mcpServers": {"a": {"command": "a"}}, "projects": {%q: {"mcpServers": {"b": {"command": "b"}}}, "/else": {"mcpServers": {"z": {"command": "z"}}}}}`, w.Dir))
	w.Write("~/.cursor/mcp.json", "\ufeff{\"mcpServers\": {\r\n\"a\": {\"command\": \"a\"}, // again\r\n}}")
	w.Write(".vscode/mcp.json", `{"servers": {"c": {"type": "stdio", "command": "${workspaceFolder}/c", "env": {"K": "${input:c-key}"}}, "d": {"comand": "d"}}}`)
	out := w.Belay(0, "mcp", "import").Stdout
	rig.Has(t, out, "a is added", "b is added", "a is already there")
	rig.Lacks(t, out, "z is")
	both := w.Belay(2, "mcp", "import", ".vscode/mcp.json")
	rig.Has(t, both.Stdout, "c is added", "C_KEY")
	rig.Has(t, both.Stderr, "mcp.json:1", "did you mean command?")
	rig.Has(t, w.Read("~/.belay/mcp.json"), w.Dir+"/c")
	rig.Has(t, w.Belay(2, "mcp", "add", "a", "--", "other").Stderr, "already")
	rig.Has(t, w.Belay(2, "mcp", "add", "e", "npx", "-y", "e").Stderr, "-- COMMAND")
}
