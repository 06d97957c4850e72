package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/front/headless"
	"belay/internal/front/term"
	"belay/internal/remote/hosts"
)

func (o *options) hosts() *cobra.Command {
	list := func(_ context.Context, app *desk.App, _ []string) error {
		entries, err := app.Book().List()
		switch {
		case err != nil:
			return err
		case o.json:
			return printJSON(entries...)
		}
		say(desk.TargetTable(entries))
		return nil
	}
	cmd := &cobra.Command{
		Use: "hosts", Short: "Pick, add, edit and remove hosts", Args: cobra.NoArgs,
		PersistentPreRun: func(*cobra.Command, []string) { o.elsewhere = true },
		RunE: o.run(func(ctx context.Context, app *desk.App, _ []string) error {
			if !headless.New(o.json).Attended() || !console.IsTerminal(os.Stdout) {
				return list(ctx, app, nil)
			}
			return o.pickAndWrap(ctx, app)
		}),
	}
	add := &cobra.Command{Use: "add NAME [USER@]HOST[:PORT]", Short: "Save a host", Args: cobra.ExactArgs(2)}
	tags := add.Flags().StringSlice("tag", nil, "let -t @`TAG` include it")
	commands := add.Flags().StringArray("run", nil, "run `COMMAND` on connecting")
	add.RunE = o.run(func(_ context.Context, app *desk.App, args []string) error {
		t, err := hosts.Parse(args[1])
		if err != nil {
			return err
		}
		t.Name, t.Tags, t.Commands, t.Workspace, t.Policy = args[0], *tags, *commands, o.Workspace, string(o.Policy)
		return app.Book().Add(t)
	})
	cmd.AddCommand(&cobra.Command{Use: "list", Short: "List the hosts", Args: cobra.NoArgs, RunE: o.run(list)}, add, &cobra.Command{
		Use: "remove NAME", Short: "Forget a saved host", Args: cobra.ExactArgs(1), ValidArgsFunction: completeTargets,
		RunE: o.run(func(_ context.Context, app *desk.App, args []string) error { return app.Book().Remove(args[0]) }),
	})
	return cmd
}

// pickAndWrap starts the wrapped shell on the host that the user picks from the menu.
func (o *options) pickAndWrap(ctx context.Context, app *desk.App) error {
	name, err := term.PickHost(ctx, app.Book())
	if err != nil || name == "" {
		return err
	}
	o.target = name
	return o.wrap(ctx, app)
}
