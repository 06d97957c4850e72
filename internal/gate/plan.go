package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"belay/internal/event"
	"belay/internal/guard"
	"belay/internal/host"
	"belay/internal/policy"
	"belay/internal/sandbox"
	"belay/internal/undo"
)

// A plan is all that is settled about an action before it runs.
type plan struct {
	action   Action
	state    host.State
	verdict  policy.Verdict
	decision policy.Decision
	shown    event.Action
	place    undo.Place
	scope    undo.Scope
	edited   bool   // by the user, in the panel
	blame    string // after a confined run: why confinement made it fail
}

// Explain judges a command as Do would, but reads no file's contents and runs nothing.
func (t *Task) Explain(ctx context.Context, command string) (policy.Verdict, policy.Decision, error) {
	p := &plan{action: Action{Command: command}}
	err := t.judge(ctx, p, true)
	return p.verdict, p.decision, err
}

// plan judges an action and settles what undo will cover.
func (t *Task) plan(ctx context.Context, a Action, mayConfine bool) (*plan, error) {
	p := &plan{action: a, shown: event.Action{
		ID: fmt.Sprintf("%s-%d", t.ID, t.actions), Tool: a.Tool, Command: cmp.Or(a.Command, a.Title),
		Target: t.gate.Host.Name(), Diff: a.Diff, Edit: a.Edit, Shell: a.Do == nil,
	}}
	err := t.judge(ctx, p, mayConfine)
	if err == nil && p.decision.Do != policy.Refuse && p.changes() {
		err = t.cover(ctx, p)
	}
	if a.unconfined != "" && p.decision.Do != policy.Refuse {
		// Even a contained command asks now: it has tried something that its text did not show.
		p.decision.Do, p.decision.Reason = policy.Ask, "it failed while confined ("+a.unconfined+"); this runs it again, unconfined"
	}
	p.shown.Dir, p.shown.Paths, p.shown.Confined = p.state.Dir, p.verdict.Writes, p.decision.Confine
	p.shown.Class, p.shown.Reason = p.verdict.Class.String(), cmp.Or(p.decision.Reason, p.verdict.Reason)
	return p, err
}

func (p *plan) changes() bool { return p.verdict.Class != policy.Read && !p.verdict.Query }

func (t *Task) rules(v policy.Verdict) policy.Rules {
	r := t.gate.Rules
	r.Mode, r.Allow = t.Mode(), slices.Concat(r.Allow, t.gate.Allowed.list(t.gate.Host.Name(), v.Class))
	return r
}

// judge decides on the assumption that a snapshot would cover the action.
func (t *Task) judge(ctx context.Context, p *plan, mayConfine bool) error {
	g, a := t.gate, p.action
	state, err := g.Host.State(ctx)
	if err != nil {
		return err
	}
	info, err := g.Host.Info(ctx)
	if err != nil {
		return err
	}
	g.Masker.Learn(state.Env)
	p.state = state
	c := policy.Context{State: state, Workspace: t.Workspace, OS: info.OS, Files: policyFiles{ctx, host.Glance(g.Host.FS())}}
	c.Assigned = func(name string) bool { _, ok := g.assigned.Load(name); return ok }
	if g.local() {
		c.BelayHome = g.Home
	}
	switch {
	case a.Do == nil:
		p.verdict = policy.Judge(a.Command, c)
	case a.Connector || a.Escapes != "":
		p.verdict = policy.JudgeEffect(a.Tool, a.Escapes, a.Connector)
	default:
		p.verdict = policy.JudgeFiles(a.Tool, a.Reads, a.Writes, c)
	}
	confine := mayConfine && (p.verdict.Opaque || p.verdict.Blind) && !g.Rules.Yes && g.local() && t.Workspace != "" && sandbox.Available() == nil
	undoable := g.Store != nil && (confine || !p.verdict.HiddenOutside)
	p.decision = policy.Decide(p.verdict, t.rules(p.verdict), policy.Facts{CanConfine: confine, Undoable: undoable})
	if a.Asks != "" && p.decision.Do != policy.Refuse && !g.Rules.Yes && !policy.NamedBy(t.rules(p.verdict).Allow, a.Tool) {
		p.decision = policy.Decision{Do: policy.Ask, Reason: a.Asks}
	}
	if why := t.veto(p); why != "" && p.decision.Do != policy.Refuse {
		p.decision = policy.Decision{Do: policy.Refuse, Reason: why}
	}
	return nil
}

// veto gives the reasons for a refusal that lie outside the policy.
func (t *Task) veto(p *plan) string {
	switch a := p.action; {
	case policy.NamedBy(t.gate.Rules.Deny, a.Tool):
		return "a deny rule names " + a.Tool
	case !p.changes():
	case t.ReadOnly:
		return "plan mode changes nothing; describe this step instead"
	case guard.HasMask(a.Command) || a.Connector && guard.HasMask(a.Title):
		return "it holds a mask in place of a secret; use the variable or file that holds the real value"
	case !t.gate.Rules.Lifted:
		if err := guard.CheckContent(append([]byte(a.Command), a.Contents...)); err != nil {
			return err.Error()
		}
	}
	return ""
}

// cover settles the snapshot's scope, and asks where undo falls short of what the decision assumed.
func (t *Task) cover(ctx context.Context, p *plan) error {
	g, v := t.gate, p.verdict
	if g.Store == nil {
		p.shown.Undo, p.shown.Uncovered = event.NotUndoable, "undo is off"
		return nil
	}
	p.place = undo.Place{Target: g.Host.Name(), Workspace: t.Workspace, Dir: p.state.Dir, Sudo: v.Sudo}
	p.scope = undo.Scope{Paths: v.Writes, Workspace: v.Hidden && t.Workspace != ""}
	if g.Mounted {
		// The container will be gone by the time of an undo; what it did to the workspace will not.
		p.place.Target, p.place.Sudo = host.LocalName, false
		p.scope.Paths = slices.DeleteFunc(slices.Clone(v.Writes), func(path string) bool { return !host.Within(path, t.Workspace) })
		if len(p.scope.Paths) < len(v.Writes) {
			v.Beyond = join(v.Beyond, "the container's own files")
		}
	}
	var err error
	if p.place.Files, err = t.Reach(ctx, p.place.Target, p.place.Sudo); err != nil {
		return snapshotFailed(err)
	}
	saves := p.scope.Workspace || len(p.scope.Paths) > 0
	assessed := undo.Assessment{Complete: true}
	if saves {
		store, err := g.Store()
		if err == nil {
			assessed, err = store.Assess(ctx, p.place, p.scope)
		}
		if err != nil {
			return snapshotFailed(err)
		}
	}
	if !assessed.Complete || assessed.OverBudget {
		p.decision = policy.Decide(v, t.rules(p.verdict), policy.Facts{})
	}
	if p.decision.Do == policy.Run && !g.Rules.Yes {
		tiered := t.rules(p.verdict)
		tiered.Mode = policy.Tiered
		switch {
		case assessed.OverBudget:
			p.decision = policy.Decision{Do: policy.Ask, Reason: v.Reason + ", and that is over the snapshot budget"}
		case len(t.rejected) > 0 && policy.Decide(v, tiered, policy.Facts{}).Do == policy.Ask:
			// After a no, another way to the same end must not slip through unasked.
			p.decision.Do, p.decision.Reason = policy.Ask, v.Reason+"; you rejected an earlier step"
		}
	}

	uncovered := assessed.Uncovered
	if !p.decision.Confine {
		switch {
		case v.Hidden && t.Workspace == "":
			uncovered = join(uncovered, "files that its text does not name")
		case v.Hidden && v.HiddenOutside:
			uncovered = join(uncovered, "changes outside the workspace that its text does not name")
		}
		uncovered = join(uncovered, v.Beyond)
	}
	switch p.shown.Uncovered = uncovered; {
	case uncovered == "" && (saves || v.Class == policy.Contained):
		p.shown.Undo = event.Undoable
	case saves:
		p.shown.Undo = event.Partly
	case uncovered != "":
		p.shown.Undo = event.NotUndoable
	}
	return nil
}

// policyFiles is a host's files as the policy asks for them.
type policyFiles struct {
	ctx context.Context
	fs  host.FS
}

func (f policyFiles) Resolve(path string) (string, error)       { return f.fs.Resolve(f.ctx, path) }
func (f policyFiles) ReadDir(path string) ([]host.Entry, error) { return f.fs.ReadDir(f.ctx, path) }
func (f policyFiles) Stat(path string) (host.Entry, error)      { return f.fs.Stat(f.ctx, path) }
