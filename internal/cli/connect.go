package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/config"
	"belay/internal/desk"
	"belay/internal/remote/hosts"
)

func (o *options) connect() *cobra.Command {
	return o.visiting(&cobra.Command{
		Use: "connect [NAME]", Short: "Start the wrapped shell on another machine, or pick one from a menu", Args: cobra.MaximumNArgs(1),
	})
}

func (o *options) ssh() *cobra.Command {
	return o.visiting(&cobra.Command{
		Use: "ssh [USER@]HOST[:PORT]", Short: "The same, by address; the connection is remembered", Args: cobra.ExactArgs(1),
	})
}

func (o *options) visiting(cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = completeTargets
	cmd.PreRun = func(_ *cobra.Command, args []string) {
		if o.elsewhere = true; len(args) > 0 {
			o.target = args[0]
		}
	}
	cmd.RunE = o.run(func(ctx context.Context, app *desk.App, _ []string) error {
		if o.target == "" {
			return o.pickAndWrap(ctx, app)
		}
		return o.wrap(ctx, app)
	})
	return cmd
}

func completeTargets(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if c, err := config.Load(config.Options{}); err == nil {
		targets, _ := hosts.Open(c).List()
		for _, t := range targets {
			names = append(names, t.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
