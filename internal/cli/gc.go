package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/desk"
)

func (o *options) gc() *cobra.Command {
	return &cobra.Command{
		Use: "gc", Short: "Free the undo store of what is past its age or size limit", Args: cobra.NoArgs,
		RunE: o.run(func(ctx context.Context, app *desk.App, _ []string) error {
			store, err := app.Store()
			if err != nil {
				return err
			}
			freed, err := store.GC(ctx)
			if err == nil {
				say(freed.String())
			}
			return err
		}),
	}
}
