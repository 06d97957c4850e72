package undo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/plain"
)

// A Report says what an undo or redo did, and what it did not.
type Report struct {
	Verb            string     `json:"verb"` // "undo" or "redo"
	DryRun          bool       `json:"dry_run,omitempty"`
	Finished        bool       `json:"finished,omitempty"` // it completed one that was cut short
	Task            string     `json:"task,omitempty"`
	Title           string     `json:"title,omitempty"`
	Actions         []string   `json:"actions,omitempty"`
	Outcomes        []Outcome  `json:"outcomes,omitempty"`
	Conflicts       []Conflict `json:"conflicts,omitempty"`
	NotUndone       []string   `json:"not_undone,omitempty"` // what can never be taken back
	stuck, doubtful bool
	lost            bool // a file that was not saved cannot come back
}

// An Outcome is what happened on one target.
type Outcome struct {
	Target  string     `json:"target"`
	Dir     string     `json:"dir"` // that paths are shown from
	Changes []Change   `json:"changes"`
	Merged  []string   `json:"merged,omitempty"`  // these keep later edits
	Forced  []string   `json:"forced,omitempty"`  // the later versions of these were saved and overwritten
	Dropped []string   `json:"dropped,omitempty"` // there was no room to save what the action wrote to these
	Kept    []Conflict `json:"kept,omitempty"`    // left on purpose
}

// A Conflict is a path that was left as it is; with no path, a whole target.
type Conflict struct {
	Target string `json:"target"`
	Path   string `json:"path"`
	Why    string `json:"why"`
}

func (it *item) irreversible() bool {
	return it.verb == did && (it.shortfall() != "" || it.Undoable == event.NotUndoable)
}

func newReport(does verb, dryRun, finish bool, l *ledger, c choice) Report {
	r := Report{Verb: does.String(), DryRun: dryRun, Finished: finish, stuck: len(c.items) > 0}
	var actions []*item
	var collect func(it *item)
	collect = func(it *item) {
		if it.verb == did && !slices.Contains(actions, it) {
			actions = append(actions, it)
		}
		for _, e := range it.effects {
			if target := l.byID[e.id]; target != nil {
				collect(target)
			}
		}
	}
	for _, it := range c.items {
		collect(it)
		r.stuck = r.stuck && (len(it.left) > 0 || it.count == 0)
	}
	for _, it := range actions {
		r.Actions, r.Task, r.Title = append(r.Actions, it.ID), it.Task, cmp.Or(it.TaskText, it.Command)
		r.doubtful = r.doubtful || does == undid && (it.long || it.Interrupted)
	}
	if len(actions) == 1 {
		r.Title = actions[0].Command
	}
	for _, it := range slices.Concat(actions, c.passed) {
		if does == undid && it.irreversible() {
			r.NotUndone = append(r.NotUndone, fmt.Sprintf("%s%s: %s", on(it.Target), brief(it.Command), cmp.Or(it.shortfall(), "it cannot be undone")))
		}
	}
	return r
}

func on(target string) string {
	if target == host.LocalName {
		return ""
	}
	return "[" + target + "] "
}

func (r *Report) add(done *restore) {
	o, n := done.outcome, done.notes
	o.Target, o.Dir, o.Merged, o.Forced = done.Target, done.record.base(), n.merged.sorted(), n.forced.sorted()
	list := func(why map[string]string) (all []Conflict) {
		for _, path := range slices.Sorted(maps.Keys(why)) {
			all = append(all, Conflict{o.Target, path, why[path]})
		}
		return all
	}
	o.Kept, o.Dropped = list(n.stayed), n.dropped.sorted()
	for _, c := range list(n.lost) {
		r.NotUndone = append(r.NotUndone, on(o.Target)+relative(c.Path, o.Dir)+": "+c.Why)
	}
	r.Outcomes, r.Conflicts = append(r.Outcomes, o), append(r.Conflicts, list(n.conflicts)...)
	r.stuck, r.lost = r.stuck && len(o.Changes) == 0, r.lost || len(n.lost) > 0
}

// String is the report for people. Control characters are made visible.
func (r Report) String() string {
	const maxLines = 50
	var lines []string
	section := func(title string, items []string) {
		for _, item := range items[:min(len(items), maxLines)] {
			lines = append(lines, "  "+title+" "+item)
		}
		if len(items) > maxLines {
			lines = append(lines, fmt.Sprintf("  and %d more; --json lists all", len(items)-maxLines))
		}
	}
	if r.Verb == "" {
		return ""
	}
	lines = append(lines, r.headline())
	dirs, forced := map[string]string{}, false
	for _, o := range r.Outcomes {
		dirs[o.Target], forced = o.Dir, forced || len(o.Forced) > 0
		merged := setOf(o.Merged)
		put := slices.DeleteFunc(slices.Concat(pathsWith(o.Changes, Created), pathsWith(o.Changes, Modified)), merged.has)
		for i, paths := range [][]string{put, pathsWith(o.Changes, Deleted), o.Merged, o.Forced} {
			title := []string{"restored", "removed", "merged, keeping later edits:", "overwrote later changes:"}[i]
			if r.DryRun {
				title = []string{"restore", "remove", "merge, keeping later edits:", "overwrite later changes:"}[i]
				section(on(o.Target)+title, shortened(paths, o.Dir))
			} else if len(paths) > 0 {
				section(on(o.Target)+title, []string{describe(paths, o.Dir)})
			}
		}
		if len(o.Dropped) > 0 {
			section(on(o.Target)+"no room for a copy, so redo will lack", []string{describe(o.Dropped, o.Dir)})
		}
		section("kept", explained(o.Kept, dirs))
	}
	section("conflict, left as it is:", explained(r.Conflicts, dirs))
	section("not taken back:", r.NotUndone)
	if len(r.Conflicts) > 0 {
		lines = append(lines, r.command(r.Verb)+" --force overwrites later changes, and saves them first")
		if r.stuck && !r.DryRun {
			lines = append(lines, fmt.Sprintf("without it, the next %s goes on to an earlier task", r.Verb))
		}
	}
	if forced && !r.DryRun {
		lines = append(lines, r.command(map[string]string{"undo": "redo", "redo": "undo"}[r.Verb])+" brings the overwritten versions back")
	}
	if r.doubtful && !r.DryRun {
		lines = append(lines, "it ran long or was interrupted: if any of these changes were your own, "+r.command("redo")+" brings them back")
	}
	for i, line := range lines {
		lines[i] = plain.Line(line)
	}
	return strings.Join(lines, "\n")
}

// command spells verb for the report's targets: without -t it would act on another task, on this machine.
func (r Report) command(verb string) string {
	targets := pathSet{}
	for _, o := range r.Outcomes {
		targets[o.Target] = true
	}
	for _, c := range r.Conflicts {
		targets[c.Target] = true
	}
	if names := strings.Join(targets.sorted(), ","); names != "" && names != host.LocalName {
		return plain.Quote("belay", "-t", names, verb)
	}
	return "belay " + verb
}

func (r Report) headline() string {
	if len(r.Actions) == 0 {
		return "no file to take back"
	}
	head := map[string]string{"undo": "undid", "redo": "redid"}[r.Verb]
	changed := slices.ContainsFunc(r.Outcomes, func(o Outcome) bool { return len(o.Changes) > 0 })
	switch {
	case r.DryRun:
		head = "would " + r.Verb
	case (len(r.Conflicts) > 0 || r.lost) && !changed:
		head = "could not " + r.Verb
	case len(r.Conflicts) > 0 || r.lost:
		head = "partly " + head
	case r.Finished:
		head = "finished the interrupted " + r.Verb + " of"
	}
	head = fmt.Sprintf("%s %s: %s", head, r.Task, brief(r.Title))
	if len(r.Actions) > 1 {
		head += " (" + plain.Count(len(r.Actions), "action") + ")"
	}
	return head
}

func shortened(paths []string, dir string) []string {
	tops := setOf(paths).outermost()
	for i, p := range tops {
		tops[i] = relative(p, dir)
	}
	return tops
}

func explained(conflicts []Conflict, dirs map[string]string) (lines []string) {
	for _, c := range conflicts {
		lines = append(lines, fmt.Sprintf("%s%s (%s)", on(c.Target), cmp.Or(relative(c.Path, dirs[c.Target]), "everything"), c.Why))
	}
	return lines
}
