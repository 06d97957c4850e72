package cli

import (
	"context"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/front/fleet"
	"belay/internal/front/headless"
	"belay/internal/hint"
)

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
