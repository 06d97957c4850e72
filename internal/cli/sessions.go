package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/console"
	"belay/internal/desk"
)

func (o *options) sessions() *cobra.Command {
	list := o.run(func(_ context.Context, app *desk.App, _ []string) error {
		all, err := app.Sessions.List()
		switch {
		case err != nil:
			return err
		case o.json:
			return printJSON(all...)
		}
		say(desk.ConversationTable(all, ""))
		return nil
	})
	cmd := &cobra.Command{Use: "sessions", Short: "List, export and delete conversations", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(&cobra.Command{
		Use: "list", Short: "List conversations, the latest first", Args: cobra.NoArgs, RunE: list,
	}, &cobra.Command{
		Use: "export ID", Short: "Print a conversation as Markdown", Args: cobra.ExactArgs(1),
		RunE: o.run(func(_ context.Context, app *desk.App, args []string) error {
			var text strings.Builder
			err := app.Sessions.Export(&text, args[0])
			console.Answer(os.Stdout, console.IsTerminal(os.Stdout), text.String())
			return err
		}),
	}, &cobra.Command{
		Use: "delete ID", Short: "Delete a conversation", Args: cobra.ExactArgs(1),
		RunE: o.run(func(_ context.Context, app *desk.App, args []string) error { return app.Sessions.Delete(args[0]) }),
	})
	return cmd
}
