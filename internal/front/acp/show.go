package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/plain"
	"belay/internal/service"
	"belay/internal/session"
	"belay/internal/tool"
)

// A view is what the editor has been shown of the present prompt.
type view struct {
	early   bool     // there has been no prompt yet
	held    []string // notices until then
	call    sdk.ToolCallId
	running *event.Action
}

func (t *thread) begin() {
	t.showing.Lock()
	held := t.view.held
	t.view = view{}
	t.showing.Unlock()
	for _, text := range held {
		t.notice(text)
	}
}

// notice is belay's own word, set apart from the model's.
func (t *thread) notice(text string) {
	quoted := strings.ReplaceAll(plain.Text(t.app.Masker.Mask(text)), "\n", "\n> ")
	t.update(sdk.UpdateAgentMessageText("\n\n> belay: " + quoted + "\n\n"))
}

// event leaves out live output, which is not masked: the outcome holds it.
func (t *thread) event(e event.Event) {
	t.showing.Lock()
	defer t.showing.Unlock()
	switch e.Type {
	case event.Text:
		t.update(sdk.UpdateAgentMessageText(e.Text))
	case event.Reasoning:
		t.update(sdk.UpdateAgentThoughtText(e.Text))
	case event.Notice:
		if t.view.early {
			t.view.held = append(t.view.held, service.Wording(e))
		} else {
			t.notice(service.Wording(e))
		}
	case event.Start:
		t.view.running = e.Action
		t.update(sdk.UpdateToolCall(t.announce(*e.Action), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	case event.End:
		t.end(*e.Action, *e.Outcome)
	}
}

// announce shows an action, unless it is shown already. The caller holds t.showing.
func (t *thread) announce(a event.Action) sdk.ToolCallId {
	id := sdk.ToolCallId(cmp.Or(a.ID, session.NewID()))
	if id != t.view.call {
		t.view.call = id
		options := []sdk.ToolCallStartOpt{
			sdk.WithStartKind(kindOf(a.Tool)), sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartContent(t.preview(a)),
			sdk.WithStartRawInput(map[string]string{"command": t.app.Masker.Mask(a.Command)}),
		}
		if a.Edit != nil && t.target.IsLocal() {
			options = append(options, sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: filepath.FromSlash(a.Edit.Path)}}))
		}
		t.update(sdk.StartToolCall(id, t.title(a), options...))
	}
	return id
}

func (t *thread) title(a event.Action) string {
	title := plain.Line(t.app.Masker.Mask(a.Command))
	if !t.target.IsLocal() {
		title = plain.Line(a.Target) + ": " + title
	}
	return title
}

func kindOf(name string) sdk.ToolKind {
	switch name {
	case "read_file", "list_dir", "tail_file", "load_skill", "list_processes", "get_system_info", "get_resource_usage":
		return sdk.ToolKindRead
	case "write_file", "edit_file", "patch_file":
		return sdk.ToolKindEdit
	case "grep_text":
		return sdk.ToolKindSearch
	case "http_request":
		return sdk.ToolKindFetch
	case tool.RunCommand, "run_tests", "install_package", "kill_process":
		return sdk.ToolKindExecute
	}
	return sdk.ToolKindOther
}

// maxDiffBytes bounds the texts of one action's diffs, which an editor has to compare.
const maxDiffBytes = 1 << 20

// preview shows an edit. An editor takes a diff's path for its own machine's, so another's is shown as text.
func (t *thread) preview(a event.Action) []sdk.ToolCallContent {
	switch e := a.Edit; {
	case e != nil && t.target.IsLocal() && len(e.Old)+len(e.New) <= maxDiffBytes:
		return []sdk.ToolCallContent{diff(*e)}
	case a.Diff != "":
		return []sdk.ToolCallContent{verbatim(a.Diff)}
	}
	return nil
}

func diff(e event.Rewrite) sdk.ToolCallContent {
	if e.Created {
		return sdk.ToolDiffContent(filepath.FromSlash(e.Path), e.New)
	}
	return sdk.ToolDiffContent(filepath.FromSlash(e.Path), e.New, e.Old)
}

func (t *thread) end(a event.Action, o event.Outcome) {
	id, status, text := t.announce(a), sdk.ToolCallStatusFailed, agent.Describe(o)
	var content []sdk.ToolCallContent
	if o.OK() {
		status, content = sdk.ToolCallStatusCompleted, t.preview(a)
	}
	if a.Edit == nil && o.Changed != "" {
		content = t.changes(o.LedgerID)
	}
	switch {
	case o.Fate == event.Denied:
		text = "Refused: " + o.Note
	case o.Fate != event.Ran:
		text = "Not run: " + o.Note
	case a.Uncovered != "":
		text += "undo leaves out: " + a.Uncovered
	}
	t.view.running = nil
	t.update(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(append(content, verbatim(text))), sdk.WithUpdateRawOutput(o)))
}

const maxDiffFiles = 20

// changes are the diffs of a command, as the ledger has them. Where there are many, /diff shows them.
func (t *thread) changes(id string) (content []sdk.ToolCallContent) {
	l := t.app.Ledger(desk.Unattended)
	l.ID = id
	records, err := l.Log()
	if err != nil || len(records) != 1 || len(records[0].Changes) > maxDiffFiles {
		return nil
	}
	diffs, _ := l.Diff(context.WithoutCancel(t.lasts)) // the outcome's own line still says what changed
	room, mask := maxDiffBytes, t.app.Masker.Mask
	for _, d := range diffs {
		if d.Edit == nil || len(d.Edit.Old)+len(d.Edit.New) > room {
			continue
		}
		room -= len(d.Edit.Old) + len(d.Edit.New)
		d.Edit.Old, d.Edit.New = mask(d.Edit.Old), mask(d.Edit.New)
		content = append(content, t.preview(event.Action{Edit: d.Edit, Diff: mask(d.Patch)})...)
	}
	return content
}

func verbatim(text string) sdk.ToolCallContent { return sdk.ToolContent(sdk.TextBlock(fenced(text))) }

// fenced keeps text from being read as Markdown, whatever fences it holds itself.
func fenced(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + plain.Text(strings.TrimRight(text, "\n")) + "\n" + fence + "\n"
}

// replay shows a stored conversation.
func (t *thread) replay(messages []model.Message) {
	for i, m := range messages {
		switch task := agent.TaskOf(m.Text); {
		case m.Role == model.User && task != "":
			t.update(sdk.UpdateUserMessageText(task))
		case m.Role == model.Assistant && m.Text != "":
			t.update(sdk.UpdateAgentMessageText(t.app.Masker.Mask(m.Text)))
		}
		for n, call := range m.Calls {
			var args struct{ Command, Path string }
			_ = json.Unmarshal(call.Args, &args) // without them, the tool's name is the title
			title := plain.Line(t.app.Masker.Mask(cmp.Or(args.Command, strings.TrimSpace(call.Name+" "+args.Path))))
			result := resultOf(call, messages[i+1:])
			status := sdk.ToolCallStatusCompleted
			if result.IsError {
				status = sdk.ToolCallStatusFailed
			}
			t.update(sdk.StartToolCall(sdk.ToolCallId(fmt.Sprintf("earlier-%d-%d", i, n)), title,
				sdk.WithStartKind(kindOf(call.Name)), sdk.WithStartStatus(status), sdk.WithStartContent([]sdk.ToolCallContent{verbatim(result.Text)})))
		}
	}
}

func resultOf(call model.Call, later []model.Message) model.Message {
	for _, m := range later {
		if m.Role != model.Result {
			break
		} else if m.CallID == call.ID {
			return m
		}
	}
	return model.Message{Text: "it did not finish", IsError: true}
}
