package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// A restore takes steps back on one machine, as an item of the ledger in its own right.
type restore struct {
	view
	steps    []step // oldest first
	seen     *ledger
	record   item // the fields that its ledger items share
	keep     pathSet
	force    bool
	dryRun   bool
	finishes *item // the restore that was cut short, if steps is its plan reversed

	outcome Outcome
	notes   notes
	again   bool // it has opened files that it could not read, so another pass may get further
}

var errOvertaken = errors.New("another undo or redo got there first")

func (r *restore) run(ctx context.Context) error {
	a, busy := r.area()
	var claim *claim
	if !r.dryRun {
		var err error
		if claim, err = r.claim(ctx, busy, false); err != nil {
			return err
		}
	}
	var p *Pending
	err := r.withObjects(ctx, func(store *objects.Session) (err error) {
		p, err = r.write(ctx, store, claim, a)
		if errors.Is(err, objects.ErrDamaged) {
			err = errors.Join(err, r.distrust(store))
		}
		return err
	})
	if claim == nil {
		return err
	}
	if err == nil {
		err = p.record(context.WithoutCancel(ctx))
	}
	if err != nil && claim.intent != nil {
		claim.abandon()
		return hint.Errorf("run the same command again to finish", "the restore was cut short: %w", err)
	}
	claim.release()
	return err
}

// area returns what must be scanned, and what no other action may touch meanwhile.
func (r *restore) area() (scanned, busy area) {
	trees, points, taken := pathSet{}, pathSet{}, pathSet{}
	for _, st := range r.steps {
		for _, c := range st.set.changes {
			if is(c.before, files.Dir) != is(c.after, files.Dir) {
				trees[c.path] = true
			}
			if points[c.path] = true; !c.quiet {
				taken[c.path] = true
			}
			for _, name := range st.tempNames() {
				points[parent(c.path)+"/"+name] = true
			}
		}
		for _, s := range st.set.seals {
			trees[s.dir], taken[s.dir] = true, true
		}
	}
	return area{Trees: trees.outermost(), Points: slices.DeleteFunc(points.sorted(), trees.covers)}, area{Trees: taken.outermost()}
}

// write drafts the result and, unless this is a dry run, makes it so. It returns what remains to be recorded.
func (r *restore) write(ctx context.Context, store *objects.Session, claim *claim, a area) (*Pending, error) {
	if err := r.stillWanted(); err != nil {
		return nil, err
	}
	disk, leftovers, err := r.look(ctx, store, a)
	if err != nil {
		return nil, err
	}
	d := newDraft(store, disk, r.force, r.keep)
	left := make([][]string, len(r.steps))
	for i, st := range slices.Backward(r.steps) {
		if left[i], err = d.revert(st); err != nil {
			return nil, damaged(err)
		}
	}
	s := d.schedule(r.keepsOwner)
	r.notes, r.outcome.Changes = d.notes, s.plan.public()
	if len(r.outcome.Changes) == 0 && len(r.notes.conflicts) > 0 && r.finishes == nil {
		s = &schedule{} // times alone are not worth a write, or a redo
	}
	if err := checkWrites(ctx, store, s.ops); err != nil || r.dryRun {
		return nil, err
	}

	in := &intent{item: r.record}
	in.ID, in.Time, in.count = NewID(), r.now(), len(r.outcome.Changes)
	in.effects = r.effects(left)
	if in.changes, err = s.plan.save(store); err != nil {
		return nil, err
	}
	if err := store.Commit(); err != nil {
		return nil, err
	}
	if err := claim.declare(in); err != nil {
		return nil, err
	}
	failed, err := r.apply(ctx, tempName(in.ID), leftovers, s)
	if err != nil {
		return nil, err
	}
	p := &Pending{view: r.view, intent: in, before: disk, restored: map[string]*files.Entry{}}
	p.overrode = in.verb == redid && len(r.notes.forced) > 0
	for _, c := range s.plan.changes {
		if !failed[c.path] && !c.quiet {
			p.restored[c.path] = c.after
		}
	}
	for i, st := range r.steps {
		listed := setOf(left[i])
		for _, c := range st.set.changes {
			if failed[c.path] && !listed[c.path] {
				left[i] = append(left[i], c.path)
			}
		}
	}
	r.outcome.Changes = slices.DeleteFunc(r.outcome.Changes, func(c Change) bool { return failed[c.Path] })
	if in.count = len(r.outcome.Changes); len(r.notes.conflicts) == 0 {
		in.count = max(in.count, 1) // it can be redone even if the steps cancelled out
	}
	in.area, in.effects, r.again = a, r.effects(left), s.opens && len(r.notes.conflicts) > 0
	return p, nil
}

// stillWanted checks that nobody has taken the steps back since they were chosen.
func (r *restore) stillWanted() error {
	newer, err := r.since(r.seen)
	for _, it := range newer {
		for _, st := range r.steps {
			if it.finishes == st.ID || slices.ContainsFunc(it.effects, func(e effect) bool { return e.id == st.ID }) {
				return hint.Errorf("belay log shows how things stand", "%w", errOvertaken)
			}
		}
	}
	return err
}

// keepsOwner reports whether a file made anew can be given e's owner.
func (r *restore) keepsOwner(e *files.Entry) bool {
	return r.Sudo || r.Target == host.LocalName && (os.Geteuid() <= 0 || int(e.UID) == os.Geteuid() && int(e.GID) == os.Getegid())
}

// checkWrites reads all contents that are to be written, so that damage shows before any file is touched.
func checkWrites(ctx context.Context, store *objects.Session, ops []files.Change) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, op := range ops {
		if op.Write != nil {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := store.Check(op.Entry.Sum); err != nil {
					return damaged(fmt.Errorf("the saved copy of %q cannot be read: %w", op.Entry.Path, err))
				}
				return nil
			})
		}
	}
	return group.Wait()
}

func damaged(err error) error {
	if !errors.Is(err, objects.ErrDamaged) {
		return err
	}
	return hint.Errorf("belay doctor checks the whole store", "no file was touched, because %w", err)
}

func (r *restore) apply(ctx context.Context, temp string, leftovers []*files.Entry, s *schedule) (failed pathSet, err error) {
	var ops []files.Change
	for _, e := range leftovers {
		ops = append(ops, files.Change{Op: files.Remove, Entry: e})
	}
	if ops = append(ops, s.ops...); len(ops) == 0 {
		return nil, nil
	}
	for i, op := range ops {
		if ops[i].Temp = temp; op.Write != nil {
			ops[i].Write = func(w io.Writer) error {
				r.meter.tell("restoring files", int64(i), int64(len(ops)))
				return op.Write(w)
			}
		}
	}
	errs, err := r.Files.Apply(ctx, ops)
	failed = pathSet{}
	for i, why := range errs {
		if i >= len(leftovers) && !s.optional[i-len(leftovers)] {
			failed[ops[i].Entry.Path] = true
			r.notes.conflicts[ops[i].Entry.Path] = "it could not be restored: " + files.Reason(why)
		}
	}
	return failed, err
}

func (r *restore) effects(left [][]string) []effect {
	var effects []effect
	if r.finishes != nil {
		for _, e := range r.finishes.effects {
			e.left = slices.Concat(e.left, left[0])
			effects = append(effects, e)
		}
		return effects
	}
	for i, st := range r.steps {
		effects = append(effects, effect{st.ID, len(st.left), left[i]})
	}
	return effects
}
