package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/desk"
	"belay/internal/hint"
	"belay/internal/service"
	"belay/internal/tool"
)

// An offer is a tool as clients see it, and what carries it out.
type offer struct {
	*sdk.Tool
	run func(context.Context, *call) (*sdk.CallToolResult, error)
}

const ledgerParams = `"id":{"type":"string","description":"the undo_id or action of an earlier result"},` +
	`"step":{"type":"boolean","description":"only the task's last action"}`

func (s *server) tools() []offer {
	builtins := tool.Builtins()
	builtin := func(name, more string, readOnly bool) offer {
		t := builtins[slices.IndexFunc(builtins, func(t tool.Tool) bool { return t.Name == name })]
		return offer{s.describe(name, t.Description+more, t.Schema, readOnly), callBuiltin}
	}
	carries := " cd and exports carry over."
	if s.shared {
		carries = " cd and exports carry over within one conversation."
	}
	return []offer{
		builtin(tool.RunCommand, " The undo tool takes back its changes to files."+carries, false),
		builtin("read_file", "", true),
		builtin("write_file", " The undo tool takes it back.", false),
		builtin("list_dir", "", true),
		builtin("install_package", "", false),
		{s.describe("run_task", "Have belay's own model carry out a task, given in plain words. One undo takes back all of it.",
			[]byte(`{"type":"object","properties":{"task":{"type":"string"}},"required":["task"]}`), false), runTask},
		{s.describe("diff", "Show what undo would take back.",
			[]byte(`{"type":"object","properties":{`+ledgerParams+`}}`), true), showDiff},
		{s.describe("undo", "Take back the changes to files of the newest call, or of the one that id names. Repeating it walks backwards. Later edits are kept.",
			[]byte(`{"type":"object","properties":{`+ledgerParams+`}}`), false), takeBack},
	}
}

const conversationParam = "conversation"

func (s *server) describe(name, about string, schema json.RawMessage, readOnly bool) *sdk.Tool {
	if s.shared {
		// It goes after the tool's own parameters, whose order is kept.
		var parts struct{ Properties json.RawMessage }
		_ = json.Unmarshal(schema, &parts)
		longer := fmt.Appendf(nil, `%s,%q:{"type":"string","description":"any name: calls that give the same one share a shell"}}`,
			parts.Properties[:len(parts.Properties)-1], conversationParam)
		schema = bytes.Replace(schema, parts.Properties, longer, 1)
	}
	return &sdk.Tool{Name: name, Description: about, InputSchema: schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}}
}

// address finds a request's conversation, and its arguments without that and in one spelling.
func (s *server) address(r *sdk.CallToolRequest) (conversation string, args json.RawMessage, err error) {
	given := map[string]any{}
	if raw := r.Params.Arguments; len(raw) > 0 && string(raw) != "null" {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		if decoder.UseNumber(); decoder.Decode(&given) != nil {
			return "", nil, fmt.Errorf("%w: arguments must be an object", service.ErrInvalid)
		}
	}
	if !s.shared {
		args, err = json.Marshal(given)
		return "stdio", args, err
	}
	name, isText := given[conversationParam].(string)
	switch {
	case !isText && given[conversationParam] != nil || len(name) > maxNameBytes:
		return "", nil, fmt.Errorf("%w: conversation is a name of up to %d bytes", service.ErrInvalid, maxNameBytes)
	case name != "":
		conversation = "mcp:" + name
	case r.Session.ID() != "":
		conversation = "mcp-session:" + r.Session.ID()
	}
	delete(given, conversationParam)
	args, err = json.Marshal(given)
	return conversation, args, err
}

const maxNameBytes = 200

// arguments reads a call's arguments. One that is not known is refused, since it may have been meant to hold the call back.
func (c *call) arguments(v any, usage string) error {
	var given map[string]json.RawMessage
	if err := service.Decode(c.args, v); err != nil {
		return hint.Errorf(usage, "%w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(c.args))
	if decoder.DisallowUnknownFields(); decoder.Decode(v) != nil {
		_ = json.Unmarshal(c.args, &given)
		return hint.Errorf(usage, "%w: not all of %.40q are known", service.ErrInvalid, slices.Sorted(maps.Keys(given)))
	}
	return nil
}

func callBuiltin(ctx context.Context, c *call) (result *sdk.CallToolResult, err error) {
	err = c.desks.With(ctx, c.conversation, c.ui(), func(ctx context.Context, d *desk.Desk) error {
		outcome, err := d.Call(ctx, c.tool.Name, c.args)
		result = c.outcome(outcome)
		return err
	})
	return result, err
}

func runTask(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
	var args struct {
		Task string `json:"task"`
	}
	if err := c.arguments(&args, "run_task takes task (string)"); err != nil {
		return nil, err
	}
	result, err := c.desks.Do(ctx, service.Request{Conversation: c.conversation, Text: args.Task}, c.ui())
	if err != nil {
		return nil, err
	}
	return c.answer(result), nil
}
