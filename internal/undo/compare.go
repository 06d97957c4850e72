package undo

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// compare scans the area again, saves what is new, and returns the changes and the new listing.
func (p *Pending) compare(ctx context.Context, store *objects.Session) (*changeSet, []*files.Entry, error) {
	a := p.intent.area
	// What was locked before is not in the snapshot. If it has moved, its contents must not pass for new.
	wasLocked := map[inode]bool{}
	for _, e := range p.before {
		if readRights(e) != 0 {
			wasLocked[inodeOf(e)] = true
		}
	}
	var after listing
	err := p.unlocked(ctx,
		func() (listing, error) {
			return p.scan(ctx, a, p.before, len(p.before)+p.maxEntries, p.restored == nil)
		},
		func(e *files.Entry) bool { return !wasLocked[inodeOf(e)] },
		func(found listing) error {
			after = found
			return p.saveNew(ctx, store, after)
		})
	if err != nil {
		return nil, nil, err
	}
	after.entries = dropVanished(after.entries)
	set := &changeSet{changes: p.differences(after.entries)}
	if err := p.noteOtherNames(ctx, store, set, after.entries); err != nil {
		return nil, nil, err
	}
	set.joinDatabases(p.before, after.entries)
	set.joinGitDirs(store, a, p.before, after.entries)
	slices.SortStableFunc(set.changes, func(a, b change) int { return files.Compare(a.path, b.path) })
	set.changes = slices.CompactFunc(set.changes, func(a, b change) bool { return a.path == b.path })
	p.noteLosses(set)
	p.noteExpendable(ctx, set)
	return set, after.entries, nil
}

// noteLosses corrects the record where the action has turned out to be beyond undo.
func (p *Pending) noteLosses(set *changeSet) {
	var special, closed []string
	for _, c := range set.changes {
		switch {
		case is(c.before, files.Special) && !c.quiet:
			special = append(special, c.path)
		case is(c.before, files.Dir) && is(c.after, files.Dir) && c.before.Err == "" && c.after.Err != "" && !sameTime(c.before, c.after):
			closed = append(closed, c.path)
		}
	}
	if len(special) > 0 {
		p.intent.fallShort(some(special, p.intent.base())+" (a socket or device)", true)
	}
	if len(closed) > 0 {
		p.intent.fallShort("new files in "+some(closed, p.intent.base())+" (it cannot be listed)", true)
	}
}

// saveNew stores the contents that the action wrote, as far as the budget goes. What it
// leaves out is recognised by its inode later, and saved by the undo that would displace it.
func (p *Pending) saveNew(ctx context.Context, store *objects.Session, after listing) error {
	var edited, added []*files.Entry
	gone := map[inode]*files.Entry{}
	pair(p.before, after.entries, func(old, e *files.Entry) {
		if e == nil && saved(old) && identified(old) {
			gone[inodeOf(old)] = old
		}
		if !unsaved(e) {
			return
		}
		want := p.restored[e.Path]
		switch {
		case saved(want) && want.Size == e.Size && sameTime(want, e):
			e.Sum, e.Database, e.Racy = want.Sum, want.Database, true
		case e.Err != "":
			inherit(e, old)
		case saved(old):
			edited = append(edited, e)
		case old == nil && lookup(p.before, e.Path) == nil, old != nil && !old.SameStat(e):
			added = append(added, e)
		}
	})
	added = slices.DeleteFunc(added, func(e *files.Entry) bool { // those that moved with their directory
		old := gone[inodeOf(e)]
		if old != nil && old.Unchanged(e) {
			e.Sum, e.Database = old.Sum, old.Database
		}
		return saved(e)
	})
	trees := p.intent.area.trees()
	edited, _, size := fit(edited, 2*p.opts.MaxSnapshotBytes, trees)
	added, _, _ = fit(added, min(p.opts.MaxSnapshotBytes, p.free()-size), trees)
	todo, err := p.affordable(ctx, store, append(edited, added...), p.before)
	if err != nil {
		return err
	}
	return p.save(ctx, store, todo, after.contents, p.before)
}

func (p *Pending) differences(after []*files.Entry) (changes []change) {
	a := p.intent.area
	trees, named, points := a.trees(), setOf(a.Trees), setOf(a.Points)
	var above []change
	touched := pathSet{}
	pair(p.before, after, func(old, now *files.Entry) {
		if old == now {
			return
		}
		path := cmp.Or(old, now).Path
		if old == nil {
			old = lookup(p.before, path)
		} else if now == nil {
			now = lookup(after, path)
		}
		relinked := replaced(old, now) && (linked(old) || linked(now))
		if is(old, files.Unknown) || identical(old, now) && !relinked {
			return
		}
		c := change{path: path, before: old, after: now}
		switch bothDirs := is(old, files.Dir) && is(now, files.Dir); {
		case bothDirs && !trees.covers(path) && !points[path]:
			// Of a directory above the area, only the time can be the action's doing.
			c.before, c.quiet = clone(now), true
			c.before.MTime = old.MTime
			above = append(above, c)
			return
		case bothDirs:
			c.quiet = sameRights(old, now) && !named[path] && p.restored[path] == nil
		case is(old, files.Special) && is(now, files.Special):
			c.quiet = sameRights(old, now)
		case is(now, files.Unknown):
			c.quiet = now.Err == tooMany
		}
		changes, touched[parent(path)] = append(changes, c), true
	})
	for i, c := range changes {
		// A named directory's time is worth a mention only if nothing in it explains it.
		if touched[c.path] && is(c.before, files.Dir) && is(c.after, files.Dir) && sameRights(c.before, c.after) {
			changes[i].quiet = true
		}
	}
	return append(changes, slices.DeleteFunc(above, func(c change) bool { return !touched[c.path] })...)
}
