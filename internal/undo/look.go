package undo

import (
	"context"
	"slices"

	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// look scans the area and saves all that the restore may displace or must compare.
// It sets apart the temporary files of a restore that was cut short.
func (r *restore) look(ctx context.Context, store *objects.Session, a area) (disk, leftovers []*files.Entry, err error) {
	locked := pathSet{}
	for _, st := range r.steps {
		for _, c := range st.set.changes {
			if readRights(c.after) != 0 && c.after.Err == "" && !c.quiet && !r.dryRun {
				locked[c.path] = true
			}
		}
	}
	err = r.unlocked(ctx,
		func() (listing, error) { return r.scan(ctx, a, nil, 0, false) },
		func(e *files.Entry) bool { return locked[e.Path] },
		func(found listing) (err error) {
			disk, leftovers, err = r.saveDisplaced(ctx, store, found)
			return err
		})
	return disk, leftovers, err
}

func (r *restore) saveDisplaced(ctx context.Context, store *objects.Session, found listing) (disk, leftovers []*files.Entry, err error) {
	last, swept := map[string]*files.Entry{}, pathSet{}
	var sealed, temps []string
	for _, st := range r.steps {
		temps = append(temps, st.tempNames()...)
		for _, c := range st.set.changes {
			if is(c.after, files.Unknown) {
				last[c.path] = c.before
			} else if !unsaved(c.before) {
				last[c.path] = c.after
			}
			if r.force && (c.before != nil || c.path == c.unit) && !is(c.before, files.Dir) {
				swept[c.path] = true
			}
		}
		for _, s := range st.set.seals {
			sealed = append(sealed, s.dir)
		}
	}
	var todo, earlier []*files.Entry
	for _, e := range found.entries {
		if _, name := files.Split(e.Path); slices.Contains(temps, name) {
			leftovers = append(leftovers, e)
			continue
		}
		disk = append(disk, e)
		old, wanted := last[e.Path]
		git := slices.IndexFunc(sealed, func(dir string) bool { return within(e.Path, dir) })
		switch {
		case e.Kind != files.File:
		case e.Err != "":
			inherit(e, old)
		case saved(old) && old.Unchanged(e) && store.Check(old.Sum) == nil:
			e.Sum, e.Database = old.Sum, old.Database
		case wanted || swept.covers(e.Path) || git >= 0 && isReference(e.Path, sealed[git]):
			if todo = append(todo, e); saved(old) {
				earlier = append(earlier, old)
			}
		}
		if r.meter.tell("checking files", int64(len(disk)), int64(len(found.entries))); ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
	}
	store.Careful = true
	todo, _, _ = fit(todo, max(r.free(), r.opts.MaxSnapshotBytes), nil)
	if todo, err = r.affordable(ctx, store, todo, earlier); err == nil {
		err = r.save(ctx, store, todo, nil, earlier)
	}
	shareSums(disk)
	return dropVanished(disk), leftovers, err
}

// shareSums gives all names of a file the sum that one of them has.
func shareSums(entries []*files.Entry) {
	known := map[inode]*files.Entry{}
	for _, e := range entries {
		if linked(e) && saved(e) {
			known[inodeOf(e)] = e
		}
	}
	for _, e := range entries {
		if other := known[inodeOf(e)]; other != nil && unsaved(e) {
			e.Sum, e.Database = other.Sum, other.Database
		}
	}
}

// tempName is the name under which a restore builds its files.
func tempName(id string) string { return ".belay-undo-" + id + ".tmp" }

// tempNames are those that a step may have left, if it was cut short.
func (st step) tempNames() []string {
	if !st.halfDone {
		return nil
	}
	return []string{tempName(st.ID), tempName(st.finishes)}
}
