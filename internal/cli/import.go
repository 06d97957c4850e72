package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/importer"
)

func (o *options) importing() *cobra.Command {
	return &cobra.Command{
		Use:   "import [PATH...]",
		Short: "Bring over settings, hosts and conversations from OpenTerminal or closecode",
		RunE: o.run(func(_ context.Context, app *desk.App, paths []string) error {
			report, err := importer.Run(app.Config, importer.Options{Paths: paths})
			if o.json {
				return errors.Join(err, printJSON(report))
			}
			say(report.String())
			return err
		}),
	}
}
