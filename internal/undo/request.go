package undo

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/undo/objects"
)

const (
	atOnce    = 16 // targets of a fleet
	maxPasses = 32 // each opens one more level of unreadable directories
)

// A Request is an undo or a redo.
type Request struct {
	Selection
	Force, DryRun bool
	Progress      Progress
	// Keep, unless nil, is asked after a long or interrupted action which of its paths to leave alone.
	Keep func(paths []string) (keep []string, err error)
}

// Undo takes back the selection. Conflicts are no error: the report names them.
func (s *Store) Undo(ctx context.Context, req Request) (Report, error) {
	return s.requestWithRoom(ctx, req, undid)
}

// Redo takes back the selection's newest undo.
func (s *Store) Redo(ctx context.Context, req Request) (Report, error) {
	return s.requestWithRoom(ctx, req, redid)
}

func (s *Store) requestWithRoom(ctx context.Context, req Request, does verb) (Report, error) {
	s.freeRoom()
	defer s.holdRoom()
	report, err := s.request(ctx, req, does)
	return report, ifFull(err)
}

func (s *Store) request(ctx context.Context, req Request, does verb) (Report, error) {
	m := newMeter(req.Progress)
	l, err := s.settled(ctx, req.Selection, m)
	if err != nil {
		return Report{}, err
	}
	if cut := l.unfinished(req.Selection); len(cut) > 0 {
		cut = filter(cut, func(it *item) bool { return it.Task == cut[0].Task })
		report, err := s.carryOut(ctx, req, l, cut[0].verb, choice{items: cut}, true)
		if err != nil || cut[0].verb == does || req.DryRun || len(report.Conflicts) > 0 {
			return report, err
		}
		return s.request(ctx, req, does)
	}
	chosen, err := l.choose(req.Selection, does-1, req.Force)
	if err != nil {
		return Report{}, err
	}
	return s.carryOut(ctx, req, l, does, chosen, false)
}

// carryOut restores each target of the choice; with finish, by completing the plans that it holds.
func (s *Store) carryOut(ctx context.Context, req Request, l *ledger, does verb, c choice, finish bool) (Report, error) {
	report := newReport(does, req.DryRun, finish, l, c)
	restores, err := s.restores(ctx, req, l, does, c, finish)
	if err != nil {
		return Report{}, err
	}
	errs := make([]error, len(restores))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, r := range restores {
		group.Go(func() error {
			if r.Files, errs[i] = req.reach(ctx, r.Target, r.Sudo); errs[i] == nil {
				errs[i] = r.runPasses(ctx)
			}
			return nil
		})
	}
	_ = group.Wait() // each has its own error
	if len(restores) > 0 && !slices.Contains(errs, nil) || ctx.Err() != nil && errors.Join(errs...) != nil {
		return Report{}, errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	for i, r := range restores {
		if errs[i] != nil {
			report.Conflicts = append(report.Conflicts, Conflict{Target: r.Target, Why: hint.Text(errs[i])})
		} else {
			report.add(r)
		}
	}
	if len(c.passed) == 0 || req.DryRun {
		return report, nil
	}
	// Once named, they need not be named again.
	first := c.passed[0]
	note := &item{verb: undid, Record: Record{ID: NewID(), Task: NewID(), Time: s.now(), Target: first.Target}}
	for _, it := range c.passed {
		note.effects = append(note.effects, effect{id: it.ID})
	}
	return report, s.appendItem(note)
}

// restores divides a choice among its targets.
func (s *Store) restores(ctx context.Context, req Request, l *ledger, does verb, c choice, finish bool) ([]*restore, error) {
	var list []*restore
	var doubtful []string
	task, m := NewID(), newMeter(req.Progress)
	err := s.withObjects(ctx, func(store *objects.Session) error {
		for _, it := range c.items {
			st, err := loadStep(store, it, finish)
			if err != nil {
				return damaged(err)
			}
			at := slices.IndexFunc(list, func(r *restore) bool { return r.Target == it.Target })
			if at < 0 || finish {
				at, list = len(list), append(list, &restore{
					view: view{s, Place{Target: it.Target, Workspace: it.Workspace, Dir: it.Dir}, m},
					seen: l, force: req.Force, dryRun: req.DryRun,
					record: item{verb: does, Record: Record{
						Task: task, Target: it.Target, Workspace: it.Workspace, Dir: it.Dir, Command: does.String(), Undoable: event.Undoable,
					}},
				})
			}
			r := list[at]
			r.steps, r.Sudo = append(r.steps, st), r.Sudo || it.sudo && it.count > 0
			if r.record.sudo = r.Sudo; finish {
				r.finishes, r.record.finishes, r.record.Task = it, it.ID, it.Task
			}
			if it.verb == did && (it.long || it.Interrupted) {
				for _, change := range st.set.public() {
					doubtful = append(doubtful, change.Path)
				}
			}
		}
		return nil
	})
	if err != nil || len(doubtful) == 0 || req.Keep == nil || req.DryRun {
		return list, err
	}
	keep, err := req.Keep(setOf(doubtful).sorted())
	for _, r := range list {
		r.keep = setOf(keep)
	}
	return list, err
}

// loadStep reads what is left to take back of an item, or with forward what would complete it.
func loadStep(store *objects.Session, it *item, forward bool) (step, error) {
	set, err := loadChanges(store, it)
	if err != nil {
		return step{}, err
	}
	st := step{it, set, it.verb != did && it.recovered}
	if forward {
		for i, c := range set.changes {
			set.changes[i].before, set.changes[i].after = c.after, c.before
		}
	}
	st.narrow()
	return st, nil
}

// narrow drops what earlier tries have taken back. What stays besides is the
// directories above, which may be empty by now, and the names to link to.
func (st step) narrow() {
	if len(st.left) == 0 {
		return
	}
	left, above := setOf(st.left), setOf(area{Points: st.left}.ancestors())
	st.set.changes = slices.DeleteFunc(st.set.changes, func(c change) bool {
		return !left[c.path] && (!above[c.path] || c.before != nil && !c.quiet) && (!c.quiet || !linked(c.before))
	})
	st.set.seals = slices.DeleteFunc(st.set.seals, func(s seal) bool { return !above[s.dir] })
}

// runPasses repeats a restore for as long as it opens files that were unreadable.
func (r *restore) runPasses(ctx context.Context) error {
	var done []Change
	lost := map[string]string{}
	for pass := 1; ; pass++ {
		if err := r.run(ctx); err != nil {
			return err
		}
		done = append(done, r.outcome.Changes...)
		if maps.Copy(lost, r.notes.lost); !r.again || r.finishes != nil || pass == maxPasses {
			r.outcome.Changes, r.notes.lost = done, lost
			return nil
		}
		var err error
		if r.seen, err = r.readLedger(); err != nil {
			return err
		}
		var steps []step
		for _, st := range r.steps {
			if st.item = r.seen.byID[st.ID]; st.item != nil && len(st.left) > 0 {
				st.narrow()
				steps = append(steps, st)
			}
		}
		r.steps = steps
	}
}

func (v verb) String() string { return [...]string{"do", "undo", "redo"}[v] }
