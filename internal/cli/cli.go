// Package cli is belay's command line, and the only place that wires front ends to the core.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"belay/internal/console"
	"belay/internal/desk"
	"belay/internal/hint"
	"belay/internal/remote"
	"belay/internal/sandbox"
)

// Exit statuses, beside those of a task's Status.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitConflicts   = 5
	exitInterrupted = 130
)

// An exit is an error with a status of its own. Without an err, all has been said.
type exit struct {
	status int
	err    error
}

func (e exit) Error() string { return fmt.Sprint("exit status ", e.status) }

// Main runs belay and returns its exit status.
func Main() int {
	sandbox.Main()
	remote.Main()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends belay at once.
	context.AfterFunc(ctx, stop)

	o := &options{}
	root := o.root()
	root.SetArgs(taskAfterFlag(root, os.Args[1:]))
	cmd, err := root.ExecuteContextC(ctx)
	o.close()
	if err != nil && !o.running && !hint.IsUsage(err) {
		err = hint.Usagef("see "+cmd.CommandPath()+" --help", "%w", err)
	}
	status := 0
	var own exit
	switch {
	case errors.As(err, &own):
		status, err = own.status, own.err
	case err == nil:
	case errors.Is(err, context.Canceled):
		status, err = exitInterrupted, nil
	case hint.IsUsage(err):
		status = exitUsage
	default:
		status = exitFailed
	}
	if err != nil {
		console.NewScreen(os.Stderr).Error(err)
	}
	return status
}

// commands are the subcommands, in the order of the help text.
func (o *options) commands() []*cobra.Command {
	return []*cobra.Command{
		o.exec(), o.undo(), o.redo(), o.diff(), o.log(), o.explain(),
		o.connect(), o.ssh(), o.hosts(), o.web(), o.serve(),
		o.acp(), o.mcp(), o.apps(),
		o.sessions(), o.models(), o.key(), o.trust(), o.doctor(), o.importing(), o.gc(),
	}
}

// run makes a cobra action of a function that needs the settings.
func (o *options) run(action func(ctx context.Context, app *desk.App, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		o.running = true
		app, err := o.load(cmd)
		if err != nil {
			return err
		}
		return action(cmd.Context(), app, args)
	}
}

// printJSON writes one object a line.
func printJSON[T any](values ...T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	for _, v := range values {
		if err := encoder.Encode(v); err != nil {
			return err
		}
	}
	return nil
}

// say prints text that is safe for a terminal, if there is any.
func say(text string) {
	if text != "" {
		fmt.Println(strings.TrimSuffix(text, "\n"))
	}
}
