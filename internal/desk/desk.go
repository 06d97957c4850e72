package desk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/host"
	"belay/internal/policy"
	"belay/internal/session"
	"belay/internal/session/record"
	"belay/internal/tool"
)

// Options say where a Desk works, and for whom.
type Options struct {
	UI
	Place     Place
	Workspace string        // beats the place's own
	Budget    *agent.Budget // nil: one of its own
	TaskID    string        // gives every task this id, so that one undo takes back the work of several desks
	Colour    bool          // slash commands may answer in colour
	Slashes   []Slash       // the front end's own
	Without   []string      // slash commands that make no sense in the front end
	Servers   []tool.Server // MCP servers of this conversation's own, which stop with it
	Help      string        // what /help says before it lists them
	// Recent lists what the user last ran, where there is a shell.
	Recent func() []agent.Ran
}

// A Desk holds one conversation. It does one thing at a time.
type Desk struct {
	App *App
	UI  UI // its Sink also keeps the records

	options      Options
	place        Place
	gate         gate.Gate
	agent        agent.Agent
	conversation session.Conversation
	modelID      string // as the user chose it; "": by the settings
	listed       []string
	system       string // the user's own description of the host
	plan         bool

	sending  sync.Mutex
	recorder *record.Recorder
	changed  []string
}

// Open starts a conversation. The caller still owns the host.
func (a *App) Open(o Options) (*Desk, error) {
	d := &Desk{App: a, options: o, modelID: a.Flags.Model, plan: a.Flags.Plan}
	d.UI = UI{Approver: o.Approver, Sink: d.send}
	d.gate = gate.Gate{
		Approver: o.Approver, Sink: d.send, Masker: a.Masker, Allowed: &a.allowed, Home: a.Config.Home,
		Timeout: time.Duration(a.Config.Shell.TimeoutDefault) * time.Second, MaxOutput: a.Config.Shell.MaxOutputBytes,
	}
	if !a.Flags.NoUndo {
		d.gate.Store = a.Store
	}
	d.agent = agent.Agent{Gate: &d.gate, Budget: o.Budget, MaxTurns: cmp.Or(a.Flags.MaxTurns, a.Config.Shell.MaxToolTurns)}
	if o.Budget == nil {
		d.agent.Budget = a.NewBudget()
	}
	if a.Outside != nil {
		d.agent.Outside = a.Outside(d.UI, o.Servers)
	}
	d.Clear()
	return d, d.Move(o.Place)
}

// Move takes the conversation to another host.
func (d *Desk) Move(p Place) error {
	rules, err := d.App.rules(p.Policy)
	if err != nil {
		return err
	}
	rules.Yes = rules.Yes || d.App.Flags.YesHere && p.Host.Name() == host.LocalName
	d.gate.Mounted = p.Mounted
	d.gate.Host, d.gate.Rules, d.gate.Workspace = p.Host, rules, cmp.Or(d.options.Workspace, p.Workspace)
	d.place, d.system, d.agent.Tools = p, "", tool.BuiltinsWith(d.App.Masker)
	return nil
}

// Host is where the desk's actions land.
func (d *Desk) Host() host.Host { return d.gate.Host }

// Pin keeps the present workspace for all later tasks, wherever the shell goes. It suits a
// conversation in which every cd is a model's.
func (d *Desk) Pin(ctx context.Context) error {
	workspace, err := d.gate.FindWorkspace(ctx)
	if err == nil {
		d.gate.Workspace = workspace
	}
	return err
}

// Planning reports whether plan mode is on.
func (d *Desk) Planning() bool { return d.plan }

// SetPlanning turns plan mode on or off.
func (d *Desk) SetPlanning(on bool) { d.plan = on }

// Changed lists the desk's latest tasks that changed files, oldest first.
func (d *Desk) Changed() []string {
	d.sending.Lock()
	defer d.sending.Unlock()
	return slices.Clone(d.changed)
}

const changesKept = 1000

// Spent is what the desk's budget has paid for.
func (d *Desk) Spent() event.Usage { return d.agent.Budget.Spent() }

func (d *Desk) send(e event.Event) {
	d.sending.Lock()
	defer d.sending.Unlock()
	if e.Type == event.End && e.Outcome.Changed != "" {
		if task, _, _ := strings.Cut(e.Action.ID, "-"); !slices.Contains(d.changed, task) {
			d.changed = append(d.changed[max(len(d.changed)+1-changesKept, 0):], task)
		}
	}
	d.recorder.Event(e)
	d.options.Sink(e)
}

// Close finishes the conversation's records, and stops its own servers.
func (d *Desk) Close() (err error) {
	if d.agent.Outside != nil {
		err = d.agent.Outside.Close()
	}
	return errors.Join(err, d.recorder.Close())
}

// inTask runs do in a new task at the gate.
func (d *Desk) inTask(ctx context.Context, text string, do func(*gate.Task) error) error {
	task, err := d.gate.Begin(ctx, text)
	if err != nil {
		return err
	}
	reach := d.App.reach(d.UI, d.place.Host)
	defer reach.close()
	task.ID, task.ReadOnly, task.Reach = cmp.Or(d.options.TaskID, task.ID), d.plan, reach.files
	return do(task)
}

// Streams connect a command directly to the caller. The zero value sends Output events instead.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Unlimited      bool // no time-out: a person is watching
}

// Exec takes one command through the gate, as a task of its own.
func (d *Desk) Exec(ctx context.Context, command string, s Streams) (o event.Outcome, err error) {
	err = d.inTask(ctx, command, func(task *gate.Task) error {
		task.Stdin, task.Stdout, task.Stderr = s.Stdin, s.Stdout, s.Stderr
		if s.Unlimited {
			task.Timeout = 0
		}
		o = task.Do(ctx, gate.Action{Tool: "run_command", Command: command})
		return nil
	})
	return o, err
}

// Do takes one action through the gate, as a task of its own.
func (d *Desk) Do(ctx context.Context, a gate.Action) (o event.Outcome, err error) {
	err = d.inTask(ctx, cmp.Or(a.Command, a.Title), func(task *gate.Task) error {
		o = task.Do(ctx, a)
		return nil
	})
	return o, err
}

// Call takes one tool call through the gate, as a task of its own. It needs no model.
func (d *Desk) Call(ctx context.Context, name string, args json.RawMessage) (o event.Outcome, err error) {
	err = d.inTask(ctx, name, func(task *gate.Task) error {
		o = d.agent.Call(ctx, task, name, args)
		return nil
	})
	return o, err
}

// Judge says what the gate would do with a command, and runs nothing.
func (d *Desk) Judge(ctx context.Context, command string) (v policy.Verdict, decision policy.Decision, err error) {
	err = d.inTask(ctx, command, func(task *gate.Task) (err error) {
		v, decision, err = task.Explain(ctx, command)
		return err
	})
	return v, decision, err
}
