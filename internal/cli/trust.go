package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/plain"
)

func (o *options) trust() *cobra.Command {
	cmd := &cobra.Command{
		Use: "trust [DIR]", Short: "Let a directory's .env and .mcp.json count, as they are now", Args: cobra.MaximumNArgs(1),
	}
	remove := cmd.Flags().Bool("remove", false, "take the trust back")
	cmd.RunE = o.run(func(_ context.Context, app *desk.App, args []string) error {
		dir, err := filepath.Abs(cmp.Or(strings.Join(args, ""), "."))
		switch {
		case err != nil:
			return err
		case *remove:
			return app.Config.Untrust(dir)
		}
		if err = app.Config.Trust(dir); err == nil {
			say(plain.Line(dir) + " is trusted until its .env or .mcp.json changes")
		}
		return err
	})
	return cmd
}
