package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/front/term"
	"belay/internal/hint"
	"belay/internal/nearest"
	"belay/internal/seat"
)

// Commands is the tree of commands, for writing manuals.
func Commands() *cobra.Command { return (&options{}).root() }

func (o *options) root() *cobra.Command {
	var task string
	var fromRC bool
	cobra.EnableCommandSorting = false
	cobra.MousetrapHelpText = ""
	root := &cobra.Command{
		Use:   "belay",
		Short: "Your own shell, where a plain sentence becomes a task",
		Long: `belay wraps your own shell. Commands run as ever; a plain sentence becomes a
task that a model carries out in that same shell. Looking is free, changing
needs an OK unless it can be undone, and disasters are refused.`,
		Example: `  belay                                   start the wrapped shell
  belay -p "why is the disk full?"        one task; stdout is the answer
  belay exec -- rm -r build               one command that can be undone
  belay undo                              take it back`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			o.running = true
			return unknownCommand(cmd, args)
		},
	}
	root.RunE = o.run(func(ctx context.Context, app *desk.App, _ []string) error {
		if root.Flags().Changed("prompt") {
			return o.task(ctx, app, task)
		}
		// A multiplexer's windows inherit the variable, but are terminals of their own.
		if o.local() && o.sandbox == "" && os.Getenv("BELAY") != "" && os.Getenv("TMUX")+os.Getenv("STY") == "" {
			return hint.Usagef("type a sentence, or /help; env -u BELAY belay starts another anyway", "this shell is belay's already")
		}
		err := o.wrap(ctx, app)
		if ended := (exit{}); fromRC && errors.As(err, &ended) {
			return nil
		}
		return err
	})
	root.Flags().BoolVar(&fromRC, "from-rc", false, "exit with 0 once the shell has run, so that an rc file can tell whether belay started")
	root.Flags().StringVarP(&task, "prompt", "p", "", "carry out `TASK` without a terminal UI; piped input is context")
	root.SetVersionTemplate("belay {{.Version}}\n")
	o.declare(root)
	root.AddCommand(o.commands()...)
	return root
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("prompt") {
		return hint.Usagef(`put the whole task in quotes, right after -p`, "%q is left over after the task", strings.Join(args, " "))
	}
	var names []string
	for _, c := range cmd.Commands() {
		names = append(names, c.Name())
	}
	remedy := fmt.Sprintf("for a task, use belay -p %q", strings.Join(args, " "))
	if near := nearest.Name(args[0], names); near != "" {
		remedy = "did you mean belay " + near + "?"
	}
	return hint.Usagef(remedy, "unknown command %q", args[0])
}

// wrap runs the wrapped shell on the target that the flags name.
func (o *options) wrap(ctx context.Context, app *desk.App) error {
	if o.json {
		return hint.Usagef(`use it with belay -p "TASK"`, "--json does not apply to the wrapped shell")
	}
	target, err := o.where(ctx)
	if err != nil {
		return err
	}
	status, err := term.Run(ctx, app, seat.Options{Shell: cmp.Or(o.shell, os.Getenv("SHELL")), Target: target, Opened: o.goOn})
	if err != nil {
		return err
	}
	return exit{status: status}
}
