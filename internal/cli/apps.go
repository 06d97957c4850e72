package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/connect"
	"belay/internal/plain"
)

func (o *options) apps() *cobra.Command { return appsCommand(o.bind) }

func appsCommand(bind binder) *cobra.Command {
	with := func(action func(context.Context, visit, *connect.Apps, string) (string, error)) func(*cobra.Command, []string) error {
		return bind(func(ctx context.Context, v visit, args []string) (string, error) {
			apps, err := v.hub.Apps()
			if err != nil {
				return "", err
			}
			return action(ctx, v, apps, strings.Join(args, " "))
		})
	}
	cmd := &cobra.Command{Use: "apps", Short: "Give the model Gmail, Slack, GitHub and more, through Composio", Args: cobra.NoArgs, RunE: with(listApps)}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the connected apps", Args: cobra.NoArgs, RunE: with(listApps)},
		&cobra.Command{Use: "search [WORDS]", Short: "Find apps to connect", RunE: with(searchApps)},
		&cobra.Command{
			Use: "connect APP", Short: "Print the link that connects an account, and wait for it", Args: cobra.MinimumNArgs(1),
			RunE: with(func(ctx context.Context, v visit, apps *connect.Apps, name string) (string, error) {
				return apps.Connect(ctx, name, v.showLink)
			}),
		},
		&cobra.Command{
			Use: "disconnect APP", Short: "Delete an app's accounts at Composio", Args: cobra.ExactArgs(1),
			RunE: with(func(ctx context.Context, _ visit, apps *connect.Apps, name string) (string, error) {
				return done(name+" is disconnected", apps.Disconnect(ctx, name))
			}),
		})
	return cmd
}

func listApps(ctx context.Context, v visit, apps *connect.Apps, _ string) (string, error) {
	all, err := apps.List(ctx)
	if err != nil || v.json {
		return "", cmp.Or(err, printJSON(all...))
	}
	var rows [][]string
	for _, app := range all {
		rows = append(rows, []string{app.Name, app.Status, cmp.Or(app.Problem, plain.Count(app.Tools, "tool"))})
	}
	return cmp.Or(plain.Table(rows), "no apps are connected: belay apps search WORDS finds some"), nil
}

func searchApps(ctx context.Context, v visit, apps *connect.Apps, words string) (string, error) {
	found, err := apps.Search(ctx, words)
	if err != nil || v.json {
		return "", cmp.Or(err, printJSON(found...))
	}
	var rows [][]string
	for _, t := range found {
		rows = append(rows, []string{t.Slug, plain.Count(int(t.Meta.Tools), "tool"), plain.Clip(cmp.Or(t.Meta.Description, t.Name), 70)})
	}
	return cmp.Or(plain.Table(rows), "no app fits"), nil
}
