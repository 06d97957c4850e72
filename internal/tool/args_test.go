//go:build unix

package tool

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/internal/knowledge"
)

// sent is the size of tools in the Chat Completions form, which is the longest.
func sent(t *testing.T, tools []Tool) int {
	var all []obj
	for _, tool := range tools {
		var schema jsonschema.Schema
		if err := json.Unmarshal(tool.Schema, &schema); err != nil || schema.Type != "object" {
			t.Errorf("%s: %s: %v", tool.Name, tool.Schema, err)
		}
		all = append(all, obj{"type": "function", "function": obj{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}})
	}
	data, _ := json.Marshal(all)
	return len(data)
}

func TestTheToolsFitTheFirstRequest(t *testing.T) {
	tools := Builtins()
	size := sent(t, tools)
	t.Log(size, "bytes")
	if len(tools) != 15 || size >= 5200 {
		t.Errorf("%d tools take %d bytes", len(tools), size)
	}
}

func TestUsualSlipsAreUnderstood(t *testing.T) {
	for _, c := range []struct {
		spec spec
		raw  string
		want args
	}{
		{readFile(), `{"filePath":"a","max_bytes":"10","line":2.0,"lines":null,"encoding":"utf-8"}`, args{"path": "a", "max_bytes": 10, "line": 2}},
		{readFile(), `{"arguments":{"path":"a"}}`, args{"path": "a"}},
		{readFile(), `"{\"path\":\"a\",\"lines\":\"\"}"`, args{"path": "a"}},
		{editFile(), `{"file":"a","old_string":1,"new_string":"","replace_all":"True"}`, args{"path": "a", "old": "1", "new": "", "all": true}},
		{writeFile(), `{"path":"a","content":{"b": 1},"append":false}`, args{"path": "a", "content": `{"b": 1}`}},
		{runCommand(), `{"cmd":"ls","description":"look"}`, args{"command": "ls"}},
		{installPackage(), `{"package":"a, b c"}`, args{"packages": []string{"a", "b", "c"}}},
		{installPackage(), `{"packages":"[\"a\"]"}`, args{"packages": []string{"a"}}},
		{httpRequest(), `{"url":"u","headers":"{\"A\":1}"}`, args{"url": "u", "headers": map[string]string{"A": "1"}}},
		{listDir(), ``, args{}},
	} {
		if got, err := c.spec.parse([]byte(c.raw)); !reflect.DeepEqual(got, c.want) || err != nil {
			t.Errorf("%s: %v, %v", c.raw, got, err)
		}
	}
}

func TestWrongArgumentsAreExplained(t *testing.T) {
	b := here(t)
	b.fails("write_file", `{"path":"a"}`, "content is missing; write_file takes path (string), content (string)")
	b.fails("write_file", `{"path":"a","content":"x","append":true}`, `no argument "append"`)
	b.fails("write_file", `{"path":"a","file":"b","content":""}`, "both give path")
	b.fails("write_file", `{"path":"","content":""}`, "must name a file")
	b.fails("edit_file", `{"path":"a","old":"x","new":null}`, "new is missing")
	b.fails("run_command", `{"command":"ls","cwd":"/"}`, `no argument "cwd"`)
	b.fails("run_command", `{"command":["ls","-l"]}`, "must be of type string")
	b.fails("run_command", `{"command":" "}`, "empty")
	b.fails("tail_file", `{"path":"a","lines":"many"}`, `lines must be of type integer, not "many"`)
	b.fails("read_file", `{"path":"a\u0000"}`, "not a file name")
	b.fails("get_system_info", `[1]`, "not a JSON object", "takes no arguments")
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"input":{"url":"a","headers":{"b":[]},"packages":[1],"path":{},"lines":1e99}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		for _, s := range []spec{httpRequest(), installPackage(), editFile(), readFile()} {
			if got, err := s.parse([]byte(raw)); err == nil && got[s.params[0].name] == nil {
				t.Errorf("%s lacks a required argument", s.name)
			}
		}
	})
}

func TestSkills(t *testing.T) {
	if Skills(nil) != nil {
		t.Error("a tool is offered without skills")
	}
	b := here(t)
	skills := []knowledge.Skill{{Name: "ship", Description: "Release a version", Dir: "/p/ship", Body: "Tag it."}}
	b.tools = Skills(skills)
	b.contains(b.tools[0].Description, "ship: Release a version", "!Tag it")
	b.says("load_skill", obj{"name": "Ship"}, "/p/ship", "Tag it.")
	b.fails("load_skill", obj{"name": "shp"}, "ship")

	for i := range 63 {
		skills = append(skills, knowledge.Skill{Name: fmt.Sprint("a-rather-long-name-", i), Description: strings.Repeat("word ", 60)})
		if b.tools = Skills(skills); sent(t, b.tools) > skillRoom+400 {
			t.Fatalf("%d skills take %d bytes", len(skills), sent(t, b.tools))
		}
	}
	b.says("load_skill", obj{}, "ship: Release", "a-rather-long-name-62: word")
}
