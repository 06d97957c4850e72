package gate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/policy"
)

// admit returns the plan of an action that may run, or the outcome of one that may not.
func (t *Task) admit(ctx context.Context, a Action, mayConfine bool) (*plan, event.Outcome) {
	var approved *plan
	edited := false
	for {
		p, err := t.plan(ctx, a, mayConfine)
		p.edited = edited
		switch {
		case err != nil:
			return p, broken(err)
		case p.decision.Do == policy.Refuse:
			return p, notRun(event.Denied, p.shown.Reason)
		case !edited && t.wasRejected(p):
			return p, notRun(event.Rejected, "the user has already rejected this; do not try it in other words")
		case p.decision.Do == policy.Run || approved != nil && p.sameAs(approved):
			return p, event.Outcome{}
		}
		verdict, err := t.ask(ctx, p)
		switch {
		case errors.Is(err, event.ErrNobody):
			return p, notRun(event.Unapproved, p.shown.Reason+"; "+howToApprove(p))
		case err != nil:
			return p, broken(err)
		case verdict.Choice == event.Edit && a.Do == nil && strings.TrimSpace(verdict.Text) != "":
			a.Command, approved, edited = verdict.Text, nil, true
		case runs(verdict.Choice):
			// Files may have changed while the question waited, so the action is planned again.
			approved = p
		default:
			t.rejected = append(t.rejected, rejection{p, verdict.Text != ""})
			return p, notRun(event.Rejected, join("the user said no", verdict.Text))
		}
	}
}

func runs(c event.Choice) bool { return c == event.Run || c == event.Allow || c == event.Save }

// sameAs reports whether the user who approved old has seen all that p would do.
func (p *plan) sameAs(old *plan) bool {
	return p.shown.Class == old.shown.Class && p.shown.Undo == old.shown.Undo && p.shown.Dir == old.shown.Dir &&
		p.decision.Twice == old.decision.Twice && p.verdict.Protected == old.verdict.Protected
}

func howToApprove(p *plan) string {
	if p.action.Connector {
		return "it needs approval: --allow " + plain.Quote(p.action.Tool) + " gives it"
	}
	if p.verdict.Class == policy.Catastrophic {
		return "it needs a person's approval"
	}
	return "it needs approval: --yes or an --allow rule gives it"
}

func (t *Task) ask(ctx context.Context, p *plan) (event.Verdict, error) {
	g := t.gate
	proposal := event.Proposal{Action: p.shown, Editable: p.action.Do == nil, HighRisk: p.decision.Twice, Rule: policy.Suggest(p.verdict)}
	verdict, err := g.Approver.Approve(ctx, proposal)
	if err == nil && p.decision.Twice && runs(verdict.Choice) {
		var second event.Verdict
		second, err = g.Approver.Approve(ctx, event.Proposal{Action: p.shown, HighRisk: true, Again: true})
		if second.Choice != event.Run {
			verdict = event.Verdict{Choice: event.Reject, Text: second.Text}
		}
	}
	if err != nil {
		return verdict, err
	}
	g.Sink(event.Event{Type: event.Approval, Action: &p.shown, Text: string(verdict.Choice)})
	if proposal.Rule != "" && (verdict.Choice == event.Allow || verdict.Choice == event.Save) {
		g.Allowed.add(grant{g.Host.Name(), proposal.Rule, p.verdict.Class})
		if verdict.Choice == event.Save && g.Allowed.Save != nil {
			if err := g.Allowed.Save(proposal.Rule); err != nil {
				g.Sink(event.Event{Type: event.Notice, Text: "the rule was not saved: " + err.Error(), Hint: hint.Of(err)})
			}
		}
	}
	return verdict, nil
}

// A rejection is an action that the user turned down.
type rejection struct {
	*plan
	explained bool // a reason may well ask for another change to the same files
}

// wasRejected recognises a rejected action by its words, or by the files that it writes.
func (t *Task) wasRejected(p *plan) bool {
	return slices.ContainsFunc(t.rejected, func(r rejection) bool {
		if slices.Equal(strings.Fields(r.shown.Command), strings.Fields(p.shown.Command)) && r.shown.Diff == p.shown.Diff {
			return r.action.unconfined == "" || p.action.unconfined != ""
		}
		return !r.explained && slices.ContainsFunc(p.verdict.Writes, func(path string) bool {
			return slices.ContainsFunc(r.verdict.Writes, func(old string) bool { return host.Within(path, old) || host.Within(old, path) })
		})
	})
}

func (g *Gate) onTimeout(ctx context.Context) host.TimeoutChoice {
	answer, _ := g.Approver.Ask(ctx, event.Question{
		Text: "The command is still running, and its " + g.Timeout.String() + " are up.",
		Options: []event.Option{
			{ID: "wait", Key: "w", Label: "wait"}, {ID: "background", Key: "b", Label: "leave it in the background"}, {ID: "stop", Key: "s", Label: "stop it"},
		},
	})
	return map[string]host.TimeoutChoice{"wait": host.Wait, "background": host.Background}[answer]
}
