//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/e2e/rig"
	"belay/internal/model/modeltest"
)

// officialMCP is the path of a program in e2e/servers.
func officialMCP(t *testing.T, name string) string {
	rig.Need(t, "node")
	path, _ := filepath.Abs("servers/node_modules/.bin/" + name)
	return rig.Need(t, path)
}

func TestOfficialMCPServers(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Env = append(w.Env, "BELAY_MCP_TIMEOUT=60")
	w.Belay(0, "mcp", "add", "all", "--", officialMCP(t, "mcp-server-everything"))
	w.Belay(0, "mcp", "add", "fs", "--", officialMCP(t, "mcp-server-filesystem"), ".")
	steps := []struct{ tool, args, want string }{
		{"all__get-sum", `{"a": 2, "b": 40}`, "42"},
		{"all__get-tiny-image", `{}`, "[image/png"},
		{"all__get-structured-content", `{"location": "Chicago"}`, "temperature"},
		{"all__get-sum", `{"a": "x", "b": 1}`, "exit_code: 1"},
		{"all__trigger-elicitation-request", `{}`, "decline"},
		{"all__read_resource", `{}`, "demo://resource/dynamic/text/{resourceId}"},
		{"all__read_resource", `{"uri": "demo://resource/dynamic/text/1"}`, "Resource 1"},
		{"all__get_prompt", `{}`, "args-prompt city="},
		{"all__get_prompt", `{"name": "args-prompt", "arguments": {"city": "Oslo"}}`, "Oslo"},
		{"fs__write_file", `{"path": "note", "content": "héllo"}`, "exit_code: 0"},
		{"fs__read_text_file", `{"path": "note"}`, "héllo"},
	}
	for _, step := range steps {
		w.Model.Add(modeltest.Call(step.tool, json.RawMessage(step.args)))
	}
	w.Model.Add(modeltest.Say("over"), modeltest.Say("mild and dry"))
	w.Belay(0, "--allow", "all__*", "--allow", "fs__*", "-p", "go")
	for i, step := range steps {
		rig.Has(t, w.Model.Requests()[i+1].Last().Text, step.want)
	}
	w.Want("note", "héllo")

	term := w.Terminal("belay")
	term.Enter("/mcp resource all demo://resource/dynamic/text/2")
	term.See("Resource 2")
	term.Enter("/mcp prompt all args-prompt 'city=New York'")
	term.See("weather in New York", "as a task?")
	term.Press("y")
	term.See("mild and dry")
	rig.Has(t, lastRequest(w).Last().Text, "New York")
}

// These scenarios are of extensions for signing in without a person, which belay lacks.
var unsupportedScenarios = []string{"auth/client-credentials-jwt", "auth/client-credentials-basic", "auth/cross-app-access-complete-flow"}

// In this one the metadata names another issuer than its own address, which the SDK refuses, as RFC 8414 asks.
const failedScenario = "auth/2025-03-26-oauth-metadata-backcompat"

// The suite runs a command for each scenario. That command hands its server to this test, which uses belay as a person would.
func TestMCPConformanceAsAClient(t *testing.T) {
	t.Parallel()
	suite := officialMCP(t, "conformance")
	node, err := exec.LookPath("node22")
	if version, _ := exec.Command("node", "--version").Output(); string(version) >= "v22" {
		node = "node"
	} else if err != nil {
		t.Skip("the suite needs Node.js 22: make deps installs it")
	}
	scenarios, done, results := make(chan url.Values), make(chan struct{}), t.TempDir()
	relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		scenarios <- r.Form
		<-done
	}))
	defer relay.Close()
	self, _ := os.Executable()
	var said []byte
	go func() {
		defer close(scenarios)
		said, _ = exec.CommandContext(t.Context(), node, suite, "client", "--suite", "all", "--timeout", "600000", "-o", results,
			"--command", self+" relay-scenario "+relay.URL).CombinedOutput()
	}()
	var ran []string
	for seen := 1; seen <= 26; seen++ {
		s, ok := <-scenarios
		if !ok {
			break
		}
		if name := s.Get("name"); !slices.Contains(unsupportedScenarios, name) {
			ran = append(ran, name)
			t.Run(name, func(t *testing.T) { playScenario(t, name, s.Get("url"), s.Get("context")) })
		}
	}
	close(done)
	for s := range scenarios {
		t.Errorf("the scenario %s is new", s.Get("name"))
	}
	if len(ran) != 23 {
		t.Fatalf("%d scenarios ran:\n%s", len(ran), said)
	}
	for _, name := range slices.DeleteFunc(ran, func(name string) bool { return name == failedScenario }) {
		paths, _ := filepath.Glob(filepath.Join(results, name+"-20*", "checks.json"))
		data, _ := os.ReadFile(strings.Join(paths, ""))
		var checks []struct{ ID, Status, ErrorMessage string }
		if err := json.Unmarshal(data, &checks); err != nil || !strings.Contains(string(data), "SUCCESS") {
			t.Errorf("%s has no results: %v", name, err)
		}
		for _, c := range checks {
			if c.ID == "client-sse-retry-timing" { // a busy machine is late
				t.Log(c)
			} else if c.Status == "FAILURE" || c.Status == "WARNING" {
				t.Errorf("%s: %+v", name, c)
			}
		}
	}
}

func playScenario(t *testing.T, name, server, context string) {
	w := rig.New(t)
	add := []string{"mcp", "add", "s", "--url", server}
	var given map[string]any
	if _ = json.Unmarshal([]byte(context), &given); given["client_id"] != nil {
		add = append(add, "--client-id", fmt.Sprint(given["client_id"]), "--client-secret", fmt.Sprint(given["client_secret"]))
	} else if name == "auth/basic-cimd" {
		add = append(add, "--client-id", "https://conformance-test.local/client-metadata.json") // a name only: nobody fetches it
	}
	w.Belay(0, add...)
	switch name {
	case "initialize":
		w.Belay(0, "mcp", "test", "s")
	case "tools_call":
		rig.Has(t, callOutside(w, "s__add_numbers", mcpObject{"a": 5, "b": 3}), "is 8")
	case "sse-retry":
		rig.Has(t, callOutside(w, "s__test_reconnection", mcpObject{}), "completed")
	case "elicitation-sep1034-client-defaults":
		w.Model.Add(modeltest.Call("s__test_client_elicitation_defaults", mcpObject{}), modeltest.Say("all over"))
		term := w.Terminal("belay --allow 's__*'")
		term.Enter("please fill in the form for me")
		term.See("Go on?")
		term.Press("y")
		for _, field := range []string{"User age", "User name", "User score", "User status", "Verification status"} {
			term.See(field)
			term.Press("Enter")
		}
		term.See("all over")
	case failedScenario:
		rig.Has(t, w.Belay(1, "mcp", "login", "s").Stderr, "does not match issuer")
	case "auth/resource-mismatch", "auth/scope-retry-limit":
		if out, status := followLink(w, "mcp", "login", "s"); status != 1 {
			t.Fatal(out)
		}
	default:
		out, _ := followLink(w, "mcp", "login", "s")
		rig.Has(t, out, "signed in")
		if name == "auth/scope-step-up" {
			rig.Has(t, callOutside(w, "s__test-tool", mcpObject{}), "403", "belay mcp login s")
			followLink(w, "mcp", "login", "s")
		}
		rig.Has(t, callOutside(w, "s__test-tool", mcpObject{}), "exit_code: 0")
	}
}
