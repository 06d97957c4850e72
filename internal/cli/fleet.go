package cli

import (
	"strings"

	"belay/internal/front/fleet"
	"belay/internal/front/headless"
	"belay/internal/hint"
)

// many reports whether -t is a list or a tag. A tag is a fleet even if it has one host today.
func (o *options) many() bool {
	return strings.Contains(o.target, ",") || strings.HasPrefix(o.target, "@")
}

// onFleet does work on the targets that -t names, and prints the report.
func (o *options) onFleet(front *headless.Front, work func(fleet.Fleet) fleet.Report) error {
	if o.continues || o.resume != "" {
		return hint.Usagef("resume on one of them with -t NAME", "each host of a fleet has a conversation of its own")
	}
	targets, err := o.app.Book().Resolve(o.target)
	if err != nil {
		return err
	}
	report := work(fleet.Fleet{App: o.app, UI: front.NoticeUI(), Targets: targets, Parallel: o.parallel, Canary: o.canary})
	if o.json {
		err = printJSON(report.Lines()...)
	} else {
		say(report.String())
	}
	return exit{report.ExitCode(), err}
}
