package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/front/fleet"
	"belay/internal/front/headless"
	"belay/internal/hint"
)

// taskAfterFlag moves -p past the flags that follow it, so that `-p --json TASK` does not make "--json" the task.
func taskAfterFlag(root *cobra.Command, args []string) []string {
	// next is the first word from i on that is neither a shared flag nor its value.
	next := func(i int) int {
		for ; i < len(args); i++ {
			name, _, valued := strings.Cut(args[i], "=")
			flag := root.PersistentFlags().Lookup(strings.TrimPrefix(name, "--"))
			if len(name) == 2 && name[0] == '-' {
				flag = root.PersistentFlags().ShorthandLookup(name[1:])
			}
			if flag == nil || name[0] != '-' {
				return i
			}
			if !valued && flag.NoOptDefVal == "" {
				i++
			}
		}
		return len(args)
	}
	p := next(0)
	if p == len(args) || args[p] != "-p" && args[p] != "--prompt" {
		return args
	}
	task := next(p + 1)
	rest := args[task:]
	if len(rest) > 0 && rest[0] == "--" {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return args[p : p+1] // its error says that the task is missing
	}
	return slices.Concat(args[:p], args[p+1:task], args[p:p+1], rest)
}

// task is belay -p.
func (o *options) task(ctx context.Context, app *desk.App, text string) error {
	front := headless.New(o.json)
	ui := front.TaskUI()
	piped, err := front.Piped(ctx, app.Config.Shell.MaxOutputBytes)
	if err == nil && o.many() {
		return o.onFleet(front, func(f fleet.Fleet) fleet.Report { return f.Task(ctx, text, piped) })
	}
	var d *desk.Desk
	if err == nil {
		d, err = o.openDesk(ctx, ui)
	}
	if err == nil {
		err = o.goOn(ctx, d)
	}
	var result event.Event
	if err == nil {
		result, err = d.Task(ctx, text, piped...)
	} else {
		result = desk.Unstarted(ctx, err)
		ui.Sink(result)
	}
	if hint.IsUsage(err) {
		return exit{status: exitUsage}
	}
	return exit{status: result.Status.ExitCode()}
}
