package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/hint"
	"belay/internal/plain"
)

// A Slash is a command that belay answers itself. Its answer is safe for a terminal.
type Slash struct {
	Name, Args, Help string
	Run              func(ctx context.Context, d *Desk, args string) (string, error)
}

// Slashes lists the slash commands that the desk answers.
func (d *Desk) Slashes() []Slash {
	all := slices.Concat([]Slash{
		{"undo", "[ID] [--step] [--force] [--dry-run]", "take back the last task", slashUndo},
		{"redo", "[ID] [--force]", "bring back what undo took", slashRedo},
		{"diff", "[ID] [--step] [--stat]", "show what undo would take back", slashDiff},
		{"log", "[--json]", "list what was changed here", slashLog},
		{"plan", "[on|off]", "propose without changing anything", slashPlan},
		{"context", "", "show what goes to the model with a task", slashContext},
		{"system", "[DESCRIPTION|auto]", "show or correct the system that the model writes for", slashSystem},
		{"model", "[NUMBER|ID]", "show or change the model", slashModel},
		{"models", "[FILTER] [--refresh]", "list models, with price and context size", slashModels},
		{"key", "[PROVIDER]", "enter an API key", slashKey},
		{"cost", "", "show what has been spent", slashCost},
		{"clear", "", "start a new conversation", slashClear},
		{"sessions", "", "list conversations", slashSessions},
		{"resume", "[ID]", "go on with a conversation", slashResume},
		{"delete", "ID", "delete a conversation", slashDelete},
	}, d.App.Slashes, d.options.Slashes, []Slash{{"help", "", "show this", slashHelp}})
	return slices.DeleteFunc(all, func(s Slash) bool { return slices.Contains(d.options.Without, s.Name) })
}

// Slash returns the function that carries out line, or nil if line is no slash command: /usr/bin/env is none.
func (d *Desk) Slash(line string) func(context.Context) (string, error) {
	name, args, _ := strings.Cut(strings.TrimSpace(line), " ")
	if !strings.HasPrefix(name, "/") {
		return nil
	}
	for _, s := range d.Slashes() {
		if name[1:] == s.Name {
			return func(ctx context.Context) (string, error) { return s.Run(ctx, d, strings.TrimSpace(args)) }
		}
	}
	return nil
}

func slashHelp(_ context.Context, d *Desk, _ string) (string, error) {
	var rows [][]string
	for _, s := range d.Slashes() {
		rows = append(rows, []string{"  /" + s.Name + " " + s.Args, s.Help})
	}
	return strings.TrimLeft(d.options.Help+"\n"+plain.Table(rows), "\n"), nil
}

func slashPlan(_ context.Context, d *Desk, args string) (string, error) {
	switch args {
	case "":
		d.plan = !d.plan
	case "on", "off":
		d.plan = args == "on"
	default:
		return "", hint.Usagef("type /plan, and then the task", "/plan takes on or off")
	}
	if d.plan {
		d.conversation.Mode = planMode
		return "plan mode is on: tasks look and propose, and change nothing (/plan ends it)", d.amend()
	}
	if d.conversation.Mode == planMode {
		d.conversation.Mode = string(d.gate.Rules.Mode)
	}
	return "plan mode is off", d.amend()
}

func slashContext(ctx context.Context, d *Desk, _ string) (string, error) {
	s, err := d.situation(ctx)
	if err != nil {
		return "", err
	}
	return plain.Text(d.App.Masker.Mask(s.Prompt(""))) + fmt.Sprintf(
		"This goes with your next task, after %s. share_context = false under [shell] leaves your commands out.",
		plain.Count(len(d.agent.History.Messages), "earlier message")), nil
}

func slashSystem(ctx context.Context, d *Desk, args string) (string, error) {
	info, err := d.Host().Info(ctx)
	if err != nil {
		return "", err
	}
	switch args {
	case "":
	case "auto":
		d.gate.Host, d.system = d.place.Host, ""
		return slashSystem(ctx, d, "")
	default:
		d.gate.Host, d.system = describedAs(d.place.Host, info, args), args
	}
	return "system: " + plain.Line(cmp.Or(d.system, info.String())), nil
}

func slashCost(_ context.Context, d *Desk, _ string) (string, error) {
	b := d.agent.Budget
	text := b.Spent().String()
	if b.USD > 0 {
		text += fmt.Sprintf(" · cap $%g", b.USD)
	}
	if b.Tokens > 0 {
		text += fmt.Sprintf(" · cap %d tokens", b.Tokens)
	}
	return text, nil
}

func slashClear(_ context.Context, d *Desk, _ string) (string, error) {
	d.Clear()
	return "started a new conversation", nil
}

const sessionsShown = 20

func slashSessions(_ context.Context, d *Desk, _ string) (string, error) {
	all, err := d.App.Sessions.List()
	return ConversationTable(all[:min(len(all), sessionsShown)], d.conversation.ID), err
}

func slashResume(ctx context.Context, d *Desk, id string) (string, error) {
	var err error
	if id == "" {
		err = d.Continue(ctx)
	} else {
		err = d.Resume(id)
	}
	return d.Resumed(), err
}

// Resumed says which conversation has just been taken up, and what came back with it.
func (d *Desk) Resumed() string {
	c := d.conversation
	text := fmt.Sprintf("resumed %q: %s", c.Name, plain.Count(c.Count, "message"))
	if d.modelID != "" {
		text += ", " + d.modelID
	}
	switch mode := d.gate.Rules.Mode; {
	case d.plan:
		text += ", plan mode (/plan or --plan=false ends it)"
	case mode != "":
		text += ", " + string(mode) + " mode"
	}
	return plain.Line(text)
}

func slashDelete(_ context.Context, d *Desk, id string) (string, error) {
	if id == "" {
		return "", hint.Usagef("/sessions lists them", "/delete needs a conversation's id")
	}
	c, err := d.App.Sessions.Get(id)
	if err != nil {
		return "", err
	}
	if c.ID == d.conversation.ID {
		d.Clear()
	}
	return plain.Line(fmt.Sprintf("deleted %q", c.Name)), d.App.Sessions.Delete(c.ID)
}
