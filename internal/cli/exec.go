package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/front/fleet"
	"belay/internal/front/headless"
	"belay/internal/hint"
)

func (o *options) exec() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec -- COMMAND...",
		Short: "Run one command through the gate, with no model",
		Long: `Run one command through the gate: it is judged, snapshotted and recorded, so
that belay undo can take it back. One argument is shell text; several are an
argv. The exit status is the command's own, or 126 if it was not let run.`,
		Example: "  belay exec -- sed -i s/old/new/ config.ini\n  belay exec -- 'make clean && make'",
		Args:    cobra.MinimumNArgs(1),
		RunE: o.run(func(ctx context.Context, _ *desk.App, words []string) error {
			if strings.TrimSpace(words[0]) == "" {
				return hint.Usagef("give it after --", "the command is empty")
			}
			front := headless.New(o.json)
			if o.many() {
				return o.onFleet(front, func(f fleet.Fleet) fleet.Report { return f.Exec(ctx, headless.CommandText(words), fleetInput()) })
			}
			d, err := o.openDesk(ctx, front.QuietUI())
			if err != nil {
				return err
			}
			status, err := front.Exec(ctx, d, words)
			if hint.IsUsage(err) {
				return err
			}
			return exit{status, err}
		}),
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}
