package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/plain"
	"belay/internal/policy"
	"belay/internal/session"
	"belay/internal/session/record"
	"belay/internal/tool"
)

const planMode = "plan"

// Conversation describes the present conversation. It is stored from its first task on.
func (d *Desk) Conversation() session.Conversation { return d.conversation }

// Clear starts a new conversation.
func (d *Desk) Clear() { d.enter(session.Conversation{ID: session.NewID()}, nil) }

func (d *Desk) enter(c session.Conversation, messages []model.Message) {
	a := d.App
	recorder := record.New(record.Options{
		Home: a.Config.Home, Conversation: c.ID, TrajectoryDir: a.Config.Getenv("TRAJECTORY_DIR"), Getenv: a.Config.Getenv, Mask: a.Masker.Mask,
	})
	d.sending.Lock()
	old := d.recorder
	d.recorder = recorder
	d.sending.Unlock()
	if old != nil {
		if err := old.Close(); err != nil {
			d.UI.Sink.Notice(hint.Text(err))
		}
	}
	d.conversation, d.agent.Record, d.agent.Tools = c, recorder.Exchange, tool.BuiltinsWith(a.Masker)
	d.agent.History = &agent.History{
		Messages: messages,
		Save:     func(m model.Message) error { return a.Sessions.Append(c.ID, m) },
		Replace:  func(all []model.Message) error { return a.Sessions.Compact(c.ID, all) },
	}
}

// Seed gives a new conversation the earlier messages that a caller keeps for itself.
func (d *Desk) Seed(messages []model.Message) {
	for _, m := range messages {
		m.Text = d.App.Masker.Mask(m.Text)
		d.agent.History.Messages = append(d.agent.History.Messages, m)
	}
}

// describe stores what a later resume needs.
func (d *Desk) describe(task *gate.Task, dir string) error {
	c := &d.conversation
	if c.Name == "" {
		c.Name = plain.Clip(strings.Join(strings.Fields(d.App.Masker.Mask(task.Text)), " "), 60)
	}
	c.Model, c.Mode, c.Target, c.Dir = d.agent.Model.ID(), string(task.Mode()), d.Host().Name(), dir
	if d.plan {
		c.Mode = planMode
	}
	return d.App.Sessions.Save(*c)
}

// amend stores a change of model or mode at once, since no task may follow it.
func (d *Desk) amend() error {
	if d.conversation.Name == "" {
		return nil
	}
	return d.App.Sessions.Save(d.conversation)
}

// Continue resumes the latest conversation of this directory, or else of any.
func (d *Desk) Continue(ctx context.Context) error {
	state, err := d.Host().State(ctx)
	if err != nil {
		return err
	}
	c, err := d.App.Sessions.Latest(state.Dir)
	if err != nil {
		if c, err = d.App.Sessions.Latest(""); err != nil {
			return err
		}
		d.UI.Sink.Notice(fmt.Sprintf("continuing %q, which was held in %s", c.Name, c.Dir))
	}
	return d.Resume(c.ID)
}

// Resume goes on with a stored conversation, its model and its mode. Flags beat both, and a
// stored mode never loosens the policy that the settings now give.
func (d *Desk) Resume(id string) error {
	c, err := d.App.Sessions.Get(id)
	if err != nil {
		return err
	}
	messages, err := d.App.Sessions.Messages(c.ID)
	if err != nil {
		return err
	}
	d.enter(c, messages)
	flags := d.App.Flags
	if id := cmp.Or(flags.Model, c.Model); id != "" {
		d.modelID, d.agent.Model = id, nil
	}
	d.plan = flags.Plan || c.Mode == planMode && !flags.EndPlan
	byStrictness := []policy.Mode{"", policy.Undoable, policy.Tiered, policy.ApproveAll, policy.DenyAll}
	stored := policy.Mode(c.Mode)
	if flags.Policy == "" && stored != policy.Undoable && slices.Index(byStrictness, stored) > slices.Index(byStrictness, d.gate.Rules.Mode) {
		d.gate.Rules.Mode = stored
	}
	if c.Target != "" && c.Target != d.Host().Name() {
		d.UI.Sink.Notice(fmt.Sprintf("this conversation was on %s, and goes on on %s", c.Target, d.Host().Name()))
	}
	return nil
}

// ConversationTable lists conversations for people, marking the current one.
func ConversationTable(all []session.Conversation, current string) string {
	if len(all) == 0 {
		return "no conversations yet"
	}
	rows := [][]string{{"  ID", "LAST USED", "MESSAGES", "MODEL", "MODE", "TARGET", "NAME"}}
	for _, c := range all {
		rows = append(rows, []string{
			mark(c.ID == current) + c.ID, c.Updated.Local().Format(minute), fmt.Sprint(c.Count), c.Model, c.Mode, c.Target, c.Name,
		})
	}
	return plain.Table(rows)
}

const minute = "2006-01-02 15:04"

func mark(current bool) string {
	if current {
		return "* "
	}
	return "  "
}
