package desk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/undo"
)

// A Ledger is the record of changes, as seen from somewhere. Narrow it by setting the Selection's fields.
type Ledger struct {
	undo.Selection
	Force, DryRun bool

	app  *App
	ui   UI
	near host.Host
}

// Ledger is the whole record. It connects to other machines as it needs them.
func (a *App) Ledger(ui UI) Ledger {
	return Ledger{app: a, ui: ui}
}

// Ledger is the record of the desk's target and workspace.
func (d *Desk) Ledger(ctx context.Context) (Ledger, error) {
	l := d.App.Ledger(d.UI)
	state, err := d.Host().State(ctx)
	if err != nil {
		return l, err
	}
	l.Targets, l.Dir, l.near = []string{d.place.ledgerName()}, state.Dir, d.place.Host
	if l.Workspace, err = d.gate.FindWorkspace(ctx); d.gate.Workspace != "" {
		l.Dir = l.Workspace // one that was named counts alone, wherever the shell is
	}
	return l, err
}

// Log lists actions, oldest first.
func (l Ledger) Log() ([]undo.Record, error) {
	store, err := l.app.Store()
	if err != nil {
		return nil, err
	}
	return store.Log(l.Selection)
}

// Diff shows what Undo would take back.
func (l Ledger) Diff(ctx context.Context) ([]undo.FileDiff, error) {
	store, err := l.app.Store()
	if err != nil {
		return nil, err
	}
	reach := l.app.reach(l.ui, l.near)
	defer reach.close()
	l.Reach = reach.files
	return store.Diff(ctx, l.Selection)
}

// Undo takes back the selection.
func (l Ledger) Undo(ctx context.Context) (undo.Report, error) {
	return l.apply(ctx, (*undo.Store).Undo)
}

// Redo brings back what Undo took.
func (l Ledger) Redo(ctx context.Context) (undo.Report, error) {
	return l.apply(ctx, (*undo.Store).Redo)
}

func (l Ledger) apply(ctx context.Context, do func(*undo.Store, context.Context, undo.Request) (undo.Report, error)) (undo.Report, error) {
	store, err := l.app.Store()
	if err != nil {
		return undo.Report{}, err
	}
	reach := l.app.reach(l.ui, l.near)
	defer reach.close()
	l.Reach = reach.files
	defer l.ui.Sink.Progress("", 0, 0)
	return do(store, ctx, undo.Request{
		Selection: l.Selection, Force: l.Force, DryRun: l.DryRun, Progress: l.ui.Sink.Progress,
		Keep: func(paths []string) ([]string, error) { return askWhatToKeep(ctx, l.ui.Approver, paths) },
	})
}

const pathsListed = 200

// askWhatToKeep lets a user who is there spare files that they wrote themselves while an action ran.
func askWhatToKeep(ctx context.Context, a event.Approver, paths []string) ([]string, error) {
	text := "This action ran long or was interrupted, so some of these changes may be your own:\n"
	for i, path := range paths[:min(len(paths), pathsListed)] {
		text += fmt.Sprintf("%4d  %s\n", i+1, plain.Line(path))
	}
	if len(paths) > pathsListed {
		text += "      and " + plain.Count(len(paths)-pathsListed, "more path") + "\n"
	}
	answer, err := a.Ask(ctx, event.Question{Text: text + "Numbers to keep (1 3-5), or Enter to undo all:"})
	if errors.Is(err, event.ErrNobody) {
		return nil, nil
	}
	var keep []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		first, last, isRange := strings.Cut(word, "-")
		if !isRange {
			last = first
		}
		from, _ := strconv.Atoi(first)
		to, _ := strconv.Atoi(last)
		if from < 1 || to < from || to > len(paths) {
			return nil, hint.Errorf("undo again, and answer with numbers from the list", "%q names no path, so nothing was undone", word)
		}
		keep = append(keep, paths[from-1:to]...)
	}
	return keep, err
}

// LogTable lists actions for people.
func LogTable(records []undo.Record) string {
	if len(records) == 0 {
		return "nothing has been changed here yet"
	}
	rows := [][]string{{"ID", "TASK", "TIME", "TARGET", "UNDO", "COMMAND", "CHANGES"}}
	for _, r := range records {
		state := string(r.Undoable)
		if r.Undone {
			state = "undone"
		}
		rows = append(rows, []string{r.ID, r.Task, r.Time.Local().Format(minute), r.Target, state, plain.Clip(r.Command, 50), r.Summary()})
	}
	return plain.Table(rows)
}

// ledgerFor reads a slash command's id and the flags that it takes.
func (d *Desk) ledgerFor(ctx context.Context, args string, flags ...string) (l Ledger, stat bool, err error) {
	if l, err = d.Ledger(ctx); err != nil {
		return l, false, err
	}
	switches := map[string]*bool{"--step": &l.Step, "--force": &l.Force, "--dry-run": &l.DryRun, "--stat": &stat}
	for word := range strings.FieldsSeq(args) {
		switch {
		case slices.Contains(flags, word):
			*switches[word] = true
		case l.ID == "" && !strings.HasPrefix(word, "-"):
			l.ID = word
		default:
			return l, false, hint.Usagef("it takes one id, and "+strings.Join(flags, ", "), "%q is not understood", word)
		}
	}
	return l, stat, nil
}

func slashUndo(ctx context.Context, d *Desk, args string) (string, error) {
	return slashApply(ctx, d, args, Ledger.Undo)
}

func slashRedo(ctx context.Context, d *Desk, args string) (string, error) {
	return slashApply(ctx, d, args, Ledger.Redo)
}

func slashApply(ctx context.Context, d *Desk, args string, do func(Ledger, context.Context) (undo.Report, error)) (string, error) {
	l, _, err := d.ledgerFor(ctx, args, "--step", "--force", "--dry-run")
	if err != nil {
		return "", err
	}
	report, err := do(l, ctx)
	return report.String(), err
}

func slashDiff(ctx context.Context, d *Desk, args string) (string, error) {
	l, stat, err := d.ledgerFor(ctx, args, "--step", "--stat")
	if err != nil {
		return "", err
	}
	diffs, err := l.Diff(ctx)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = undo.WriteDiff(&text, diffs, stat, d.options.Colour)
	return text.String(), err
}

const actionsShown = 30

func slashLog(ctx context.Context, d *Desk, args string) (string, error) {
	if args = strings.TrimSpace(args); args != "" && args != "--json" {
		return "", hint.Usagef("it takes --json", "%q is not understood", args)
	}
	l, err := d.Ledger(ctx)
	if err != nil {
		return "", err
	}
	records, err := l.Log()
	if args == "" {
		return LogTable(records[max(len(records)-actionsShown, 0):]), err
	}
	var text strings.Builder
	for _, r := range records {
		err = errors.Join(err, json.NewEncoder(&text).Encode(r))
	}
	return text.String(), err
}
