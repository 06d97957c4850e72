package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/front/headless"
)

func (o *options) models() *cobra.Command {
	cmd := &cobra.Command{Use: "models [FILTER]", Short: "List models, with price and context size"}
	refresh := cmd.Flags().Bool("refresh", false, "ask the providers again, though the list is under a day old")
	cmd.RunE = o.run(func(ctx context.Context, app *desk.App, args []string) error {
		listed, err := app.Models(ctx, o.Model, strings.Join(args, " "), *refresh, headless.New(o.json).NoticeUI())
		if err != nil {
			return err
		}
		current := app.ModelID(ctx, o.Model)
		if !o.json {
			say(desk.ModelTable(listed, current))
			return nil
		}
		for _, m := range listed {
			row := map[string]any{"id": m.ID, "name": m.Name, "context": m.Facts.Context, "free": m.Free, "current": m.ID == current}
			if p := m.Facts.Price; p != nil {
				row["input_price"], row["output_price"] = p.Input, p.Output
			}
			if err := printJSON(row); err != nil {
				return err
			}
		}
		return nil
	})
	return cmd
}
