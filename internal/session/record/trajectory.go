package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/model"
)

// A trajectory is a directory for each task, holding one for each of its turns.
type trajectory struct {
	root string
	mask masker
	err  error
	run
}

type run struct {
	task, dir                string
	turn, requests, commands int
	answered                 bool // the turn has its reply, so another request starts the next
}

func (t *trajectory) begin(task string) { t.run = run{task: task} }

func (t *trajectory) exchange(x exchange) {
	if t.root == "" {
		return
	}
	if t.answered {
		t.turn, t.requests = t.turn+1, 0
	}
	t.commands = 0
	messages := x.request.Messages
	if x.request.System != "" {
		messages = append([]model.Message{{Role: "system", Text: x.request.System}}, messages...)
	}
	t.write(fmt.Sprintf("llm_%d_request.json", t.requests), map[string]any{
		"task": t.task, "step": t.turn, "model": x.model, "messages": chatMessages(messages),
	})
	t.write(fmt.Sprintf("llm_%d_response.json", t.requests), response(x))
	t.requests++
	t.answered = x.err == nil && x.reply.Incomplete == ""
}

// chatMessages names the text "content", as the tools that read trajectories expect.
func chatMessages(messages []model.Message) []any {
	type chatMessage struct {
		Role    model.Role   `json:"role"`
		Content string       `json:"content"`
		Calls   []model.Call `json:"calls,omitempty"`
		CallID  string       `json:"call_id,omitempty"`
	}
	list := make([]any, len(messages))
	for i, m := range messages {
		list[i] = chatMessage{m.Role, m.Text, m.Calls, m.CallID}
	}
	return list
}

func response(x exchange) map[string]any {
	m := x.reply.Message
	fields := map[string]any{
		"raw_reply": m, "action": "answer", "arguments": map[string]string{"text": m.Text},
		"reasoning": m.Reasoning, "usage": x.reply.Usage, "duration_ms": time.Since(x.started).Milliseconds(),
	}
	switch {
	case x.err != nil:
		fields["action"], fields["error"] = "none", x.err.Error()
	case x.reply.Incomplete != "":
		fields["action"], fields["error"] = "none", x.reply.Incomplete
	case len(m.Calls) > 0:
		fields["action"], fields["arguments"] = m.Calls[0].Name, m.Calls[0].Args
		fields["reasoning"] = cmp.Or(m.Reasoning, m.Text) // what a model says with a call is its reason for it
	}
	return fields
}

func (t *trajectory) command(call model.Call, a event.Action, o event.Outcome) {
	if t.root == "" {
		return
	}
	name := "command.json"
	switch {
	case t.task != "" && t.requests == 0: // an @path, read before the model was asked
		name = fmt.Sprintf("attachment_%d.json", t.commands)
	case t.commands > 0:
		name = fmt.Sprintf("command_%d.json", t.commands)
	}
	t.commands++
	t.write(name, map[string]any{
		"action": a.Tool, "arguments": call.Args, "command": a.Command, "target": a.Target, "fate": o.Fate,
		"output": o.Output, "stderr": o.Stderr, "exit_code": o.ExitCode, "note": o.Note, "duration_ms": o.DurationMS,
	})
}

func (t *trajectory) write(name string, fields map[string]any) {
	fields["format"] = format
	if err := t.save(name, marshal(t.mask.tree(fields, 0))); err != nil && t.err == nil {
		t.err = hint.Errorf("set TRAJECTORY_DIR to a directory that you can write to", "cannot write the trajectory: %w", err)
	}
}

func (t *trajectory) save(name string, data []byte) (err error) {
	if t.dir == "" {
		if t.dir, err = newRunDir(t.root, time.Now()); err != nil {
			return err
		}
	}
	dir := filepath.Join(t.dir, fmt.Sprintf("turn_%04d", t.turn))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	var b bytes.Buffer
	if err := json.Indent(&b, append(data, '\n'), "", "  "); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), b.Bytes(), 0o600)
}

// newRunDir claims a name by making it. Where that second is taken, a run gets the next free one,
// so that names keep their form; only with a minute's worth taken does it add a number.
func newRunDir(root string, now time.Time) (string, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	const layout, ahead = "20060102_150405", 60
	for n := 0; ; n++ {
		dir := filepath.Join(root, now.Add(time.Duration(n)*time.Second).Format(layout))
		if n >= ahead {
			dir = filepath.Join(root, fmt.Sprintf("%s_%d", now.Format(layout), n-ahead+2))
		}
		if err := os.Mkdir(dir, 0o700); err == nil {
			return dir, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}
