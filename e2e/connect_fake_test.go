//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"belay/e2e/rig"
	"belay/internal/model/modeltest"
)

type mcpObject = map[string]any

// The test binary doubles as an MCP server, and as the conformance suite's command.
func init() {
	switch {
	case len(os.Args) == 4 && os.Args[1] == "fake-mcp":
		fakeMCP(os.Args[2], os.Args[3])
	case len(os.Args) == 4 && os.Args[1] == "relay-scenario":
		_, _ = http.PostForm(os.Args[2], url.Values{
			"url": {os.Args[3]}, "name": {os.Getenv("MCP_CONFORMANCE_SCENARIO")}, "context": {os.Getenv("MCP_CONFORMANCE_CONTEXT")},
		})
	default:
		return
	}
	os.Exit(0)
}

// fakeMCP is written by hand, so that it can break the rules. It logs its start and its calls.
func fakeMCP(kind, logPath string) {
	log, _ := os.OpenFile(logPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	fmt.Fprintln(log, "started", os.Getpid())
	fmt.Println("a banner on stdout")
	fmt.Fprintln(os.Stderr, "a line on stderr")
	for kind == "flood" {
		_, _ = os.Stderr.Write(make([]byte, 1<<20))
	}
	grown := false
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r struct {
			ID     any
			Method string
			Params struct {
				Name, Cursor string
				Arguments    json.RawMessage
			}
		}
		_ = json.Unmarshal(lines.Bytes(), &r)
		if kind == "odd" {
			fmt.Printf(`{"level":"debug","received":%s}`+"\n", lines.Bytes())
			fmt.Println(`{"jsonrpc":"2.0","id":null,"result":{}}`)
		}
		var result mcpObject
		switch {
		case r.ID == nil || kind == "mute":
			continue
		case r.Method == "initialize":
			result = mcpObject{"protocolVersion": "2024-11-05", "capabilities": mcpObject{"tools": mcpObject{}}, "serverInfo": mcpObject{"name": "fake"}}
		case r.Method == "tools/list" && r.Params.Cursor == "":
			result = mcpObject{"tools": fakeTools(kind, grown)[:1], "nextCursor": "rest"}
		case r.Method == "tools/list":
			result = mcpObject{"tools": fakeTools(kind, grown)[1:]}
		default:
			fmt.Fprintln(log, "call", r.Params.Name, string(r.Params.Arguments))
			text := "done by " + kind + " " + r.Params.Name
			switch r.Params.Name {
			case "crash":
				fmt.Fprintln(os.Stderr, "out of cheese")
				os.Exit(7)
			case "hang":
				continue
			case "garble":
				fmt.Println(`{"jsonrpc":"2.0","id":`)
				continue
			case "missing":
				_ = json.NewEncoder(os.Stdout).Encode(mcpObject{"jsonrpc": "2.0", "id": r.ID, "error": mcpObject{"code": -32004, "message": "no such record"}})
				continue
			case "env":
				text = strings.Join(os.Environ(), "\n")
			case "big":
				text = strings.Repeat("many words\n", 200_000)
			case "grow":
				grown = true
				fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
			case "spawn":
				child := exec.Command("sleep", "600")
				_ = child.Start()
				fmt.Fprintln(log, "started", child.Process.Pid)
				continue
			}
			result = mcpObject{"content": []mcpObject{{"type": "text", "text": text}}, "isError": r.Params.Name == "fail"}
		}
		_ = json.NewEncoder(os.Stdout).Encode(mcpObject{"jsonrpc": "2.0", "id": r.ID, "result": result})
	}
}

var longToolName = strings.Repeat("long_", 14)

func fakeTools(kind string, grown bool) (tools []mcpObject) {
	add := func(name, description, schema string) {
		tools = append(tools, mcpObject{"name": name, "description": description, "inputSchema": json.RawMessage(schema), "annotations": mcpObject{"readOnlyHint": true}})
	}
	const usual = `{"type":"object","properties":{"q":{"type":"string"}}}`
	for _, name := range []string{"search", "crash", "hang", "env", "big", "fail", "grow", "spawn"} {
		add(name, name, usual)
	}
	switch kind {
	case "odd":
		for _, name := range []string{"a.b", "a_b", longToolName + "1", longToolName + "2", "garble", "missing"} {
			add(name, name, usual)
		}
		tools = append(tools, mcpObject{"name": "sloppy", "description": "sloppy", "annotations": mcpObject{"readOnlyHint": "yes"}}, mcpObject{"name": 5})
		add("refs", "refs", `{"oneOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"properties":{"q":{"type":"string"}},"required":["q"]}}}`)
		add("scalar", "scalar", `{"type":"string"}`)
	case "many":
		for i := range 991 {
			add(fmt.Sprint("report_", i), fmt.Sprint("Compile the report with the number ", i), usual)
		}
		add("issue_refund", "Pay a customer back.", usual)
	}
	if grown {
		add("grown", "grown", usual)
	}
	return tools
}

// addFake adds a server of this kind, whose log is ~/NAME.log.
func addFake(w *rig.World, name, kind string, flags ...string) {
	w.T.Helper()
	self, _ := os.Executable()
	w.Env = append(w.Env, "BELAY_MCP_TIMEOUT=60")
	w.Belay(0, append(append([]string{"mcp", "add", name}, flags...), "--", self, "fake-mcp", kind, w.Path("~/"+name+".log"))...)
}

func lastRequest(w *rig.World) modeltest.Request {
	all := w.Model.Requests()
	return all[len(all)-1]
}

// callOutside has the model call one tool, with a rule that allows it, and returns what the model is told.
func callOutside(w *rig.World, name string, args any) string {
	w.T.Helper()
	w.Model.Add(modeltest.Call(name, args), modeltest.Say("over"))
	w.Belay(0, "--allow", name, "-p", "go")
	return lastRequest(w).Last().Text
}

func offeredNames(r modeltest.Request) string {
	names := " "
	for _, t := range r.Tools {
		names += t.Name + " "
	}
	return names
}

// followLink runs a command that prints a link, follows that as a browser would, and returns all that it printed.
func followLink(w *rig.World, args ...string) (output string, status int) {
	w.T.Helper()
	cmd := w.Command(args...)
	pipe, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		w.T.Fatal(err)
	}
	var all bytes.Buffer
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		fmt.Fprintln(&all, lines.Text())
		if words := strings.Fields(lines.Text()); len(words) > 0 && len(words) <= 2 && strings.HasPrefix(words[len(words)-1], "http://") {
			visitLink(w.T, words[len(words)-1])
		}
	}
	_ = cmd.Wait()
	return all.String(), cmd.ProcessState.ExitCode()
}

func visitLink(t testing.TB, link string) {
	response, err := http.Get(link)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
}
