package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"belay/internal/gate"
	"belay/internal/guard"
	"belay/internal/host"
)

// Builtins returns belay's own tools. A set serves one conversation, since it remembers what was read.
func Builtins() []Tool { return BuiltinsWith(guard.NewMasker()) }

// BuiltinsWith is Builtins for a gate whose masker knows secrets that are not in the shell's environment.
func BuiltinsWith(masker *guard.Masker) []Tool {
	shared := &memory{masker: masker, files: map[fileKey]sighting{}}
	var tools []Tool
	for _, s := range []spec{
		runCommand(), readFile(), writeFile(), editFile(), patchFile(), listDir(), grepText(), tailFile(),
		listProcesses(), killProcess(), systemInfo(), resourceUsage(), httpRequest(), installPackage(), runTests(),
	} {
		tools = append(tools, s.tool(shared))
	}
	return tools
}

// A spec defines a tool. Its parameters give both the schema and the checks.
type spec struct {
	name, about string
	params      []param
	// onlyLooks lets unknown arguments pass. To a tool that changes things, one such as "append" may matter.
	onlyLooks bool
	plan      func(ctx context.Context, c call) (gate.Action, error)
}

// A call is one use of a tool.
type call struct {
	args
	*memory
	tool  string
	host  host.Host
	view  host.FS // the host's, or a glance at them while one decision is made
	state host.State
	info  host.Info
}

func (s spec) tool(m *memory) Tool {
	plan := func(ctx context.Context, h host.Host, raw json.RawMessage) (gate.Action, error) {
		given, err := s.parse(raw)
		if err != nil {
			return gate.Action{}, fmt.Errorf("%w; %s", err, s.usage())
		}
		c := call{args: given, memory: m, tool: s.name, host: h, view: h.FS()}
		if c.state, err = h.State(ctx); err != nil {
			return gate.Action{}, err
		}
		if c.info, err = h.Info(ctx); err != nil {
			return gate.Action{}, err
		}
		action, err := s.plan(ctx, c)
		action.Tool = s.name
		return action, err
	}
	return Tool{Name: s.name, Description: s.about, Schema: s.schema(), Plan: plan}
}

func (c call) local() bool { return c.host.Name() == host.LocalName }

// mask hides secrets as the gate will. Tools mask before they cut a text, since half a secret is not recognised.
func (c call) mask(text string) string {
	c.masker.Learn(c.state.Env)
	return c.masker.Mask(text)
}

// unmask puts back into text the secrets that original holds.
func (c call) unmask(text, original string) string {
	c.masker.Learn(c.state.Env)
	text, _ = c.masker.Unmask(text, original)
	return text
}
