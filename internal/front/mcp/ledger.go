package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/desk"
	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/undo"
)

func showDiff(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
	return c.onLedger(ctx, func(ctx context.Context, l desk.Ledger) (string, error) {
		diffs, err := l.Diff(ctx)
		if err != nil {
			return "", err
		}
		var text strings.Builder
		err = undo.WriteDiff(&text, diffs, false, false)
		return text.String(), err
	})
}

func takeBack(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
	return c.onLedger(ctx, func(ctx context.Context, l desk.Ledger) (string, error) {
		report, err := l.Undo(ctx)
		if err != nil {
			return "", err
		}
		if len(report.Conflicts) > 0 {
			err = errors.New("some of it was left as it is; the user can override that with belay undo --force")
		}
		return report.String(), err
	})
}

// onLedger takes diff or undo through the gate, so that the policy holds for them and their text is masked and capped.
func (c *call) onLedger(ctx context.Context, do func(context.Context, desk.Ledger) (string, error)) (result *sdk.CallToolResult, err error) {
	var args struct {
		ID   string `json:"id"`
		Step bool   `json:"step"`
	}
	name, changes := c.tool.Name, !c.tool.Annotations.ReadOnlyHint
	if err := c.arguments(&args, name+" takes id (string, optional) and step (boolean, optional)"); err != nil {
		return nil, err
	}
	err = c.desks.With(ctx, c.conversation, c.ui(), func(ctx context.Context, d *desk.Desk) error {
		if changes && d.Planning() {
			return errors.New("plan mode changes nothing, so nothing was undone")
		}
		l, err := d.Ledger(ctx)
		if err != nil {
			return err
		}
		l.ID, l.Step = args.ID, args.Step
		own := d.Changed()
		chosen, err := choose(l, own)
		if errors.Is(err, undo.ErrNothing) && !changes {
			result = c.result(hint.Text(err), nil, false)
			return nil
		} else if err != nil {
			return err
		}
		if l.ID == "" {
			l.ID = chosen[0].Task
		}
		// The gate's time-out is for commands: it must not cut a long undo short.
		action := gate.Action{Tool: name, Title: name + " " + l.ID, Do: func(context.Context) (string, error) { return do(ctx, l) }}
		for _, r := range chosen {
			action.Title += "\n  " + plain.Line(plain.Clip(r.Command, 200)) + ": " + r.Summary()
			if !slices.Contains(own, r.Task) && !inWorkspace(r, l.Workspace) {
				action.Asks = "it is not this conversation's work, and lies outside a local workspace"
			}
		}
		outcome, err := d.Do(ctx, action)
		result = c.outcome(outcome)
		return err
	})
	return result, err
}

func inWorkspace(r undo.Record, workspace string) bool {
	outside := func(c undo.Change) bool { return !host.Within(c.Path, workspace) }
	return r.Target == host.LocalName && workspace != "" && !slices.ContainsFunc(r.Changes, outside)
}

// choose finds the actions that a call is about. Unless it names an id, a conversation that has
// changed something keeps to its own tasks.
func choose(l desk.Ledger, own []string) ([]undo.Record, error) {
	if l.ID == "" && len(own) > 0 {
		for _, l.ID = range slices.Backward(own) {
			if records, err := l.Log(); err != nil || slices.ContainsFunc(records, stands) {
				return records, err
			}
		}
		return nil, hint.Errorf("id can name another's task", "%w in this conversation", undo.ErrNothing)
	}
	records, err := l.Log()
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(r undo.Record) bool { return !slices.Contains(l.Targets, r.Target) })
	switch {
	case l.ID != "" && len(records) == 0:
		return nil, hint.Errorf("give the undo_id of an earlier result", "no task or action on this target has the id %.40q", l.ID)
	case l.ID != "":
		return records, nil
	}
	for _, r := range slices.Backward(records) {
		if stands(r) {
			return slices.DeleteFunc(records, func(other undo.Record) bool { return other.Task != r.Task }), nil
		}
	}
	return nil, undo.ErrNothing
}

func stands(r undo.Record) bool { return !r.Undone && len(r.Changes) > 0 }
