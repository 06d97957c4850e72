package cli

import (
	"io"
	"os"
	"slices"
	"strings"

	"belay/internal/desk"
	"belay/internal/front/fleet"
	"belay/internal/front/headless"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/undo"
)

// many reports whether -t is a list or a tag. A tag is a fleet even if it has one host today.
func (o *options) many() bool {
	return strings.Contains(o.target, ",") || strings.HasPrefix(o.target, "@")
}

// fleetInput is a pipe or a file on stdin. A terminal is left to the questions.
func fleetInput() io.Reader {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return nil
	}
	return os.Stdin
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

// undoAfar names the command that takes back the newest task on other machines, if that is newer than the task
// with the id since. A plain undo never reaches a server by itself, but whoever types one may well mean that task.
func (o *options) undoAfar(since string) string {
	l := o.app.Ledger(desk.Unattended)
	entries, _ := o.app.Book().List()
	for _, e := range entries {
		if !e.LastUsed.IsZero() {
			l.Targets = append(l.Targets, e.Name)
		}
	}
	if len(l.Targets) == 0 || !o.local() {
		return ""
	}
	records, _ := l.Log()
	records = slices.DeleteFunc(records, func(r undo.Record) bool { return r.Undone || len(r.Changes) == 0 || r.Target == host.LocalName })
	if len(records) == 0 {
		return ""
	}
	last := records[len(records)-1]
	if l.ID, l.Targets = since, nil; since != "" {
		if own, _ := l.Log(); len(own) == 0 || own[0].Time.After(last.Time) {
			return ""
		}
	}
	where := map[string]bool{}
	for _, r := range records {
		if r.Task == last.Task {
			where[r.Target] = true
		}
	}
	on := plain.Line(last.Target)
	if len(where) > 1 {
		on = plain.Count(len(where), "host")
	}
	return "belay undo " + last.Task + " takes back `" + plain.Clip(plain.Line(last.TaskText), 60) + "` on " + on
}
