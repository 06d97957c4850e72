package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/front/headless"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/undo"
)

// ledger is the record of this workspace and target, or of the id in args.
func (o *options) ledger(ctx context.Context, args []string) (desk.Ledger, error) {
	ui := headless.New(o.json).NoticeUI()
	l := o.app.Ledger(ui)
	o.sandbox = "" // what a sandbox did is recorded as this machine's
	if !o.local() {
		targets, err := o.app.Book().Resolve(o.target)
		if err != nil {
			return l, err
		}
		for _, t := range targets {
			l.Targets = append(l.Targets, t.Name)
		}
	}
	var err error
	if len(args) > 0 {
		l.ID = args[0]
	} else if gone := o.lostDir(); gone != "" {
		l.Targets, l.Dir, l.Workspace = []string{host.LocalName}, gone, gone
		if o.Workspace == "" {
			l.Workspace = enclosingRepository(gone)
		} else if records, err := l.Log(); err == nil && len(records) == 0 {
			return l, hint.Usagef("name a directory that exists, or one that belay log --all knows", "the workspace %q is not a directory", o.Workspace)
		}
	} else if o.local() || len(l.Targets) == 1 && o.Workspace != "" {
		var d *desk.Desk
		if d, err = o.openDesk(ctx, ui); err == nil {
			l, err = d.Ledger(ctx)
		}
	}
	return l, err
}

func (o *options) undo() *cobra.Command {
	return o.restoring(desk.Ledger.Undo, &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take back the newest task of this workspace",
		Long: `Take back the newest task of this workspace and target, or any task or action
that belay log lists. Repeating it walks backwards. A file that you changed
since is merged where that is clean, and otherwise left and named (status 5).`,
	})
}

func (o *options) redo() *cobra.Command {
	return o.restoring(desk.Ledger.Redo, &cobra.Command{Use: "redo [ID]", Short: "Bring back what undo took"})
}

func (o *options) restoring(do func(desk.Ledger, context.Context) (undo.Report, error), cmd *cobra.Command) *cobra.Command {
	step := cmd.Flags().Bool("step", false, "take one action, not the whole task")
	force := cmd.Flags().Bool("force", false, "overwrite later changes too; they are saved first")
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would be done, and change nothing")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = o.run(func(ctx context.Context, _ *desk.App, args []string) error {
		l, err := o.ledger(ctx, args)
		if err != nil {
			return err
		}
		l.Step, l.Force, l.DryRun = *step, *force, *dryRun
		report, err := do(l, ctx)
		afar := ""
		if cmd.Name() == "undo" && l.ID == "" {
			afar = o.undoAfar(report.Task)
		}
		if errors.Is(err, undo.ErrNothing) && l.ID == "" {
			return hint.Errorf(cmp.Or(afar, "belay log --all lists what was done elsewhere; "+cmd.CommandPath()+" ID works from anywhere"), "%w here", err)
		} else if err != nil {
			return err
		} else if afar != "" {
			defer headless.New(o.json).NoticeUI().Sink.Notice("a newer task ran elsewhere: " + afar)
		}
		if o.json {
			err = printJSON(report)
		} else {
			say(report.String())
		}
		if len(report.Conflicts) > 0 {
			return exit{status: exitConflicts}
		}
		return err
	})
	return cmd
}

func (o *options) diff() *cobra.Command {
	cmd := &cobra.Command{Use: "diff [ID]", Short: "Show what undo would take back", Args: cobra.MaximumNArgs(1)}
	step := cmd.Flags().Bool("step", false, "show one action, not the whole task")
	stat := cmd.Flags().Bool("stat", false, "show a line for each file")
	cmd.RunE = o.run(func(ctx context.Context, _ *desk.App, args []string) error {
		l, err := o.ledger(ctx, args)
		if err != nil {
			return err
		}
		l.Step = *step
		diffs, err := l.Diff(ctx)
		switch {
		case errors.Is(err, undo.ErrNothing):
			return exit{0, err}
		case err != nil:
			return err
		case o.json:
			return printJSON(diffs...)
		}
		return undo.WriteDiff(os.Stdout, diffs, *stat, console.Colourful(os.Stdout))
	})
	return cmd
}

func (o *options) log() *cobra.Command {
	cmd := &cobra.Command{Use: "log", Short: "List what was changed here, oldest first", Args: cobra.NoArgs}
	all := cmd.Flags().Bool("all", false, "list every workspace and target")
	cmd.RunE = o.run(func(ctx context.Context, app *desk.App, _ []string) error {
		l, err := app.Ledger(desk.Unattended), error(nil)
		if !*all {
			if l, err = o.ledger(ctx, nil); err != nil {
				return err
			}
		}
		records, err := l.Log()
		switch {
		case err != nil:
			return err
		case o.json:
			return printJSON(records...)
		}
		say(desk.LogTable(records))
		return nil
	})
	return cmd
}
