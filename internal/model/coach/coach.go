// Package coach lets a model of a billion parameters or two work in a shell.
//
// Such a model chooses badly among tools, and writes far better commands in a code block than
// inside JSON or after a plan. So it gets one tool, and a grammar holds its reply to
// one block or an answer.
package coach

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"belay/internal/model"
)

// A Sender asks the model for a reply that follows a llama.cpp grammar, or for any reply if that is "".
type Sender func(ctx context.Context, r model.Request, grammar string, w model.Watcher) (model.Reply, error)

const (
	answerLabel = "Answer: "
	opening     = "```bash\n"
	closing     = "\n```"

	// No line of a command starts with a backtick, so the block ends where the reply does.
	stepRule      = "\"```bash\\n\" " + lineRule + " (" + lineRule + ` | "\n")* ` + "\"```\""
	lineRule      = "[^\\n`] [^\\n]* \"\\n\""
	answerRule    = `"Answer: " [^\x00]+`
	admissionRule = `"Answer: That did not work, because" [^\x00]+`
)

// Send asks for the next step of r, with the first of its tools that takes a command.
func Send(ctx context.Context, r model.Request, w model.Watcher, send Sender) (model.Reply, error) {
	at := slices.IndexFunc(r.Tools, takesCommand)
	if at < 0 {
		return send(ctx, r, "", w)
	}
	shell, history := r.Tools[at].Name, model.Repair(r.Messages, "")
	r.System, r.Tools, r.Messages = r.System+"\n\n"+rules, nil, turns(slices.Concat(examples(shell), history), shell)
	if show := w.Text; show != nil {
		var all, shown string
		w.Text = func(piece string) {
			all += piece
			if text := spoken(all); len(text) > len(shown) {
				show(text[len(shown):])
				shown = text
			}
		}
	}
	reply, err := send(ctx, r, grammar(history), w)
	if err == nil {
		read(&reply, shell, history)
	}
	return reply, err
}

func takesCommand(t model.Tool) bool {
	var schema struct{ Required []string }
	return json.Unmarshal(t.Schema, &schema) == nil && slices.Equal(schema.Required, []string{"command"})
}

// grammar takes away the choice between a step and an answer where a small model makes it badly.
func grammar(history []model.Message) string {
	last := history[len(history)-1]
	answer := answerRule
	if model.Failed(last) {
		answer = admissionRule // it would claim success
	}
	switch {
	case model.Circling(history):
		return "root ::= " + answer
	case last.Role == model.User: // it would make its answer up
		return "root ::= " + stepRule
	}
	return "root ::= " + stepRule + " | " + answer
}

// spoken is as much of an answer as has arrived.
func spoken(reply string) string {
	if strings.HasPrefix(reply, "`") || strings.HasPrefix(answerLabel, reply) {
		return ""
	}
	return strings.TrimPrefix(reply, answerLabel)
}

// read turns a whole block into a call.
func read(reply *model.Reply, shell string, history []model.Message) {
	said := reply.Message.Text
	reply.Message.Text = spoken(said)
	block, isStep := strings.CutPrefix(said, opening)
	if reply.Incomplete != "" || !isStep {
		return
	}
	command, whole := strings.CutSuffix(strings.TrimSpace(block), closing)
	if !whole {
		reply.Incomplete = "its command was cut off"
		return
	}
	reply.Message.Calls = []model.Call{call(model.UsedIDs(history).Claim(""), shell, command)}
}

func call(id, shell, command string) model.Call {
	args, _ := json.Marshal(map[string]string{"command": command}) // text always encodes
	return model.Call{ID: id, Name: shell, Args: args}
}
