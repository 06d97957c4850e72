package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/front/acp"
	"belay/internal/hint"
)

func (o *options) acp() *cobra.Command {
	return &cobra.Command{
		Use:   "acp",
		Short: "Be an agent in Zed and other ACP editors",
		Long: `Speak the Agent Client Protocol on standard input and output. An editor starts
this command, shows each action with its diff, and asks you where belay would.`,
		Args: cobra.NoArgs,
		RunE: o.run(func(ctx context.Context, app *desk.App, _ []string) error {
			if o.continues || o.resume != "" {
				return hint.Usagef("leave it out: the editor loads its own sessions", "acp takes neither --continue nor --resume")
			}
			target, err := o.where(ctx)
			if err != nil {
				return err
			}
			expectPeer("an editor")
			return acp.Serve(ctx, app, target, os.Stdin, os.Stdout)
		}),
	}
}
