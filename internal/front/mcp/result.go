package mcp

import (
	"cmp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/service"
	"belay/internal/tool"
)

// notRun is the exit code of an action that the gate did not let run.
const notRun = 126

// An outcome is an action's structured result. Some clients show their model this alone, so it says all that the text does.
type outcome struct {
	Fate      event.Fate `json:"fate"`
	Output    string     `json:"output"`
	Stdout    *string    `json:"stdout,omitempty"`
	Stderr    *string    `json:"stderr,omitempty"`
	ExitCode  int        `json:"exit_code"`
	Truncated bool       `json:"truncated,omitempty"`
	TimedOut  bool       `json:"timed_out,omitempty"`
	Note      string     `json:"note,omitempty"`
	Changed   string     `json:"changed,omitempty"`
	UndoID    string     `json:"undo_id,omitempty"`
	Uncovered string     `json:"not_undoable,omitempty"`
	Notices   []string   `json:"notices,omitempty"`
}

func (c *call) outcome(o event.Outcome) *sdk.CallToolResult {
	s := outcome{
		Fate: o.Fate, Output: o.Output, ExitCode: o.ExitCode, Truncated: o.Truncated, TimedOut: o.TimedOut,
		Note: o.Note, Changed: o.Changed, UndoID: c.undoID, Notices: c.notices,
	}
	text := agent.Describe(o)
	switch {
	case o.Fate == event.Denied || o.Fate == event.Unapproved:
		s.Note = c.app.Masker.Mask(service.NotRun(c.last, o))
		text = s.Note + "\nTell the user, and do not try it another way."
	case o.Fate != event.Ran:
	case c.tool.Name != tool.RunCommand && !o.Changes && o.OK() && o.Note == "":
		text = o.Output // a file's text stands alone
	case c.last.Uncovered != "":
		s.Uncovered = c.last.Uncovered
		text += "undo leaves out: " + s.Uncovered + "\n"
	}
	if c.tool.Name == tool.RunCommand {
		s.Stdout, s.Stderr = &o.Output, &o.Stderr
		if s.Output != "" && o.Stderr != "" && !strings.HasSuffix(s.Output, "\n") {
			s.Output += "\n"
		}
		s.Output += o.Stderr
	}
	return c.result(text, s, !o.OK())
}

// An answer is a task's structured result.
type answer struct {
	Status  event.Status `json:"status"`
	Text    string       `json:"text"`
	UndoID  string       `json:"undo_id,omitempty"`
	Usage   *event.Usage `json:"usage"`
	Notices []string     `json:"notices,omitempty"`
}

func (c *call) answer(result event.Event) *sdk.CallToolResult {
	text := service.Wording(result)
	return c.result(text, answer{result.Status, text, c.undoID, result.Usage, c.notices}, result.Status != event.Done)
}

func (c *call) failure(err error) *sdk.CallToolResult {
	return c.result(c.app.Masker.Mask(hint.Text(err)), nil, true)
}

func (c *call) result(text string, structured any, failed bool) *sdk.CallToolResult {
	r := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: cmp.Or(text, "(nothing)")}}, StructuredContent: structured, IsError: failed}
	for _, notice := range c.notices {
		r.Content = append(r.Content, &sdk.TextContent{Text: "belay: " + notice})
	}
	return r
}
