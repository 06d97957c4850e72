package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"

	"belay/internal/connect"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/front/headless"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/tool"
)

// A visit is one use of "belay mcp" or "belay apps", or of the slash command of the same name.
type visit struct {
	hub  *connect.Hub
	sink event.Sink
	json bool
	desk *desk.Desk // nil on the command line
}

// A binder makes a cobra action of a function that answers with text for a terminal.
type binder func(func(ctx context.Context, v visit, args []string) (string, error)) func(*cobra.Command, []string) error

// plugIn gives every conversation the connectors. It reads and starts nothing.
func (o *options) plugIn(app *desk.App) {
	dir, _ := os.Getwd()
	o.hub = connect.New(connect.Options{Config: app.Config, Masker: app.Masker, Key: app.Key, Version: app.Version, Dir: dir})
	app.OnClose(o.hub)
	app.Outside = func(ui desk.UI, own []tool.Server) tool.Source { return o.hub.Source(ui.Approver, ui.Sink, own) }
	app.Slashes = append(app.Slashes,
		desk.Slash{Name: "mcp", Args: "[test|prompt|help …]", Help: "list and manage MCP servers", Run: o.slash(mcpCommand)},
		desk.Slash{Name: "apps", Args: "[search|connect|disconnect …]", Help: "list and connect Composio's apps", Run: o.slash(appsCommand)})
}

func (o *options) bind(action func(context.Context, visit, []string) (string, error)) func(*cobra.Command, []string) error {
	return o.run(func(ctx context.Context, _ *desk.App, args []string) error {
		text, err := action(ctx, visit{hub: o.hub, sink: headless.New(o.json).NoticeUI().Sink, json: o.json}, args)
		say(text)
		return err
	})
}

// slash runs a command's tree for a conversation.
func (o *options) slash(tree func(binder) *cobra.Command) func(context.Context, *desk.Desk, string) (string, error) {
	return func(ctx context.Context, d *desk.Desk, line string) (string, error) {
		var out strings.Builder
		understood := false
		cmd := tree(func(action func(context.Context, visit, []string) (string, error)) func(*cobra.Command, []string) error {
			return func(_ *cobra.Command, args []string) error {
				understood = true
				text, err := action(ctx, visit{hub: o.hub, sink: d.UI.Sink, desk: d}, args)
				if out.WriteString(text); err != nil && text != "" {
					d.UI.Sink.Notice(text) // a slash command's answer is not shown with an error
				}
				return err
			}
		})
		cmd.Use, cmd.SilenceErrors, cmd.SilenceUsage, cmd.CompletionOptions.DisableDefaultCmd = "/"+cmd.Use, true, true, true
		// Variables stay as they are written, to be filled in when the server starts.
		words, err := shell.Fields(line, func(name string) string {
			if name == "HOME" || name == "IFS" {
				return os.Getenv(name)
			}
			return "${" + name + "}"
		})
		if err == nil {
			cmd.SetArgs(append([]string{}, words...)) // nil would mean os.Args
			cmd.SetOut(&out)
			err = cmd.Execute()
		}
		if err != nil && !understood {
			err = hint.Usagef("see "+cmd.Name()+" help", "%w", err)
		}
		return strings.TrimSuffix(out.String(), "\n"), err
	}
}

// showLink asks the user to sign in.
func (v visit) showLink(link string) {
	v.sink.Notice("open this link in a browser; belay waits (Ctrl+C stops it):")
	v.sink.Notice(plain.Line(link))
}
