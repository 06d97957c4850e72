package servers

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"belay/internal/hint"
)

const clean = `{"mcpServers": {"fs": {"command": "npx", "args": ["-y", "é 1"], "env": {"PORT": "80"}}}}`

var fs1 = Spec{Name: "fs", Command: "npx", Args: []string{"-y", "é 1"}, Env: map[string]string{"PORT": "80"}}

func utf16(text string) string {
	out := []byte{0xff, 0xfe}
	for _, r := range text {
		out = append(out, byte(r), byte(r>>8))
	}
	return string(out)
}

var saved = map[string]string{
	"clean": clean, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, ", ", ",\r\n"), "UTF-16": utf16(clean),
	"comments":    "// mine\n" + strings.Replace(clean, `"80"}`, `"80",}, /* " */`, 1) + " // end",
	"letter case": `{"MCP_Servers": {"fs": {"Command": "npx", "ARGS": ["-y", "é 1"], "Env": {"PORT": 80}}}}`,
	"VS Code":     `{"inputs": [], "servers": {"fs": {"command": "npx", "args": ["-y", "é 1"], "env": {"PORT": "80"}, "gallery": true}}}`,
	"settings":    `{"editor.tabSize": 2, "mcp": {"servers": {"fs": {"command": ["npx", "-y", "é 1"], "env": {"PORT": "80"}, "cwd": null}}}}`,
	"bare":        `{"fs": {"command": "npx", "args": "-y 'é 1'", "env": {"PORT": "80"}, "autoApprove": ["x"], "disabled": false}}`,
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range saved {
		if got, faults := Parse("mcp.json", []byte(text), ""); faults != nil || !reflect.DeepEqual(got, []Spec{fs1}) {
			t.Errorf("%s: %+v, %v", name, got, faults)
		}
	}
}

func TestFaultsNameLineAndRemedy(t *testing.T) {
	for server, want := range map[string]string{
		`"a": {"comand": "x"}`:                         "did you mean command?",
		`"a": {"url": "https://x", "type": "htp"}`:     `"http"`,
		`"a": {"url": "https://x", "command": "x"}`:    "either a command or a url",
		`"a": {"command": "x", "Command": "y"}`:        "command twice",
		`"a": {"command": "x", "disabeld": true}`:      "did you mean disabled?",
		`"a": {"command": "x", "env": ["A=b"]}`:        "must be an object",
		`"a": {"url": "example.com"}`:                  "https://",
		`"a": {"command": "C:\Users"}`:                 `is written \\`,
		`"a": {"command": "x"}, "a": {"command": "y"}`: "two servers",
	} {
		specs, faults := Parse("m.json", []byte("{\"mcpServers\": {\n"+server+"}}"), "")
		if len(specs) > 0 || len(faults) != 1 || !hint.IsUsage(faults[0]) || !strings.HasPrefix(faults[0].Error(), "m.json:2:") || !strings.Contains(hint.Text(faults[0]), want) {
			t.Errorf("%s: %v, %v; want %q", server, specs, faults, want)
		}
	}
	for _, text := range []string{`{"mcpServer": {}}`, `[]`, strings.Repeat("[", 1<<20)} {
		if _, faults := Parse("m.json", []byte(text), ""); len(faults) != 1 {
			t.Errorf("%.20s: %v", text, faults)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	getenv := func(name string) string { return map[string]string{"A": "1", "API_KEY": "${A}"}[name] }
	s := Spec{Name: "s", Command: "~/bin/s", Args: []string{"${A}${env:A}", "${B:-2}", "${input:api-key}", "${workspaceFolder}/x", "echo ${own} $A"}}
	got, err := s.Expand(getenv, "/p")
	if want := []string{"11", "2", "${A}", "/p/x", "echo ${own} $A"}; err != nil || got.Command != "/home/u/bin/s" || got.Dir != "/home/u" || !reflect.DeepEqual(got.Args, want) {
		t.Errorf("%+v, %v", got, err)
	}
	s.Env = map[string]string{"T": "${TOKEN}"}
	if _, err := s.Expand(getenv, "/p"); err == nil || !strings.Contains(err.Error(), "TOKEN") {
		t.Errorf("an unset variable gives %v", err)
	}
}

func TestEditingKeepsTheRest(t *testing.T) {
	other := Spec{Name: "a/b", URL: "https://example.com/mcp?a&b"}
	for name, text := range saved {
		f := File(filepath.Join(t.TempDir(), "mcp.json"))
		err := os.WriteFile(string(f), []byte(text), 0o600)
		added, addErr := f.Add(other)
		again, againErr := f.Add(fs1)
		if got, faults := f.Read(); errors.Join(err, addErr, againErr) != nil || !added || again || !reflect.DeepEqual(got, []Spec{fs1, other}) {
			t.Fatalf("%s: %+v, %v, %v, %v", name, got, faults, addErr, againErr)
		}
		if _, err := f.Add(Spec{Name: "fs", Command: "else"}); err == nil {
			t.Errorf("%s: a server was replaced", name)
		}
		err = f.Remove("fs")
		data, _ := os.ReadFile(string(f))
		if got, _ := f.Read(); err != nil || !reflect.DeepEqual(got, []Spec{other}) || data[0] != text[0] {
			t.Errorf("%s: %v: %s", name, err, data)
		}
	}
}

func TestANewerFileIsLeftAlone(t *testing.T) {
	f, text := File(filepath.Join(t.TempDir(), "mcp.json")), `{"version": 2}`
	_ = os.WriteFile(string(f), []byte(text), 0o600)
	_, err := f.Add(fs1)
	if data, _ := os.ReadFile(string(f)); err == nil || string(data) != text {
		t.Errorf("%v: %s", err, data)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range saved {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		specs, _ := Parse("m.json", []byte(text), ".")
		for _, s := range specs {
			if err := s.Check(); err != nil {
				t.Fatalf("%+v: %v", s, err)
			}
		}
	})
}

func TestCommandsAsOtherProgramsTakeThem(t *testing.T) {
	home, _ := os.UserHomeDir()
	spaced := filepath.Join(t.TempDir(), "my server")
	if err := os.WriteFile(spaced, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ given, want []string }{
		{[]string{`npx -y "a b" *`}, []string{"npx", "-y", "a b", "*"}},
		{[]string{spaced}, []string{spaced}},
		{[]string{"my server", "-v"}, []string{"my server", "-v"}},
		{[]string{"run $(date)"}, []string{"run $(date)"}},
		{[]string{"run; more"}, []string{"run; more"}},
		{[]string{"node", "~/s.js", "a~/b"}, []string{"node", filepath.Join(home, "s.js"), "a~/b"}},
	} {
		s, err := Spec{Name: "s", Command: c.given[0], Args: c.given[1:]}.Expand(os.Getenv, "")
		if got := append([]string{s.Command}, s.Args...); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q gives %q, %v", c.given, got, err)
		}
	}
}
