package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/front/mcp"
)

func (o *options) mcpServe() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Give another agent an undoable shell, as an MCP server",
		Long: `Speak MCP on standard input and output. The client gets run_command, read_file,
write_file, list_dir, install_package, diff and undo, which pass the gate and
need no model, and run_task, which uses belay's own.`,
		Example: "  belay mcp serve -C ~/project\n  belay mcp serve -t prod-web",
		Args:    cobra.NoArgs,
		RunE: o.run(func(ctx context.Context, app *desk.App, _ []string) error {
			target, err := o.where(ctx)
			if err != nil {
				return err
			}
			expectPeer("an MCP client")
			return mcp.Stdio{App: app, Target: target, Opened: o.goOn}.Serve(ctx, os.Stdin, os.Stdout)
		}),
	}
}

// expectPeer readies standard input and output for a program that speaks a protocol on them.
func expectPeer(peer string) {
	// If the peer dies, a write must fail rather than kill belay in the middle of an action.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if console.IsTerminal(os.Stdin) {
		logLine("this command is for " + peer + " to start, and waits for JSON-RPC; Ctrl+D ends it")
	}
}
