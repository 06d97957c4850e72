package undo

import (
	"context"

	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// nearby bounds the search for a hard link outside any workspace.
const nearby = 20_000

// noteOtherNames finds, for each file that lost one of several names, a name that
// it still has, and notes that as a quiet change so that undo can link to it.
func (p *Pending) noteOtherNames(ctx context.Context, store *objects.Session, set *changeSet, after []*files.Entry) error {
	wanted, lost := map[inode]*files.Entry{}, map[inode]uint32{}
	for _, c := range set.changes {
		if linked(c.before) && (c.after == nil || replaced(c.before, c.after)) {
			id := inodeOf(c.before)
			if wanted[id], lost[id] = c.before, lost[id]+1; lost[id] >= c.before.Links {
				delete(wanted, id)
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	var todo []*files.Entry
	note := func(e *files.Entry) {
		old := wanted[inodeOf(e)]
		if !is(old, e.Kind) {
			return
		}
		delete(wanted, inodeOf(e))
		if e = clone(e); unsaved(e) && saved(old) {
			todo = append(todo, e)
		}
		set.changes = append(set.changes, change{path: e.Path, before: named(old, e.Path), after: e, quiet: true})
	}
	for _, e := range after {
		if wanted[inodeOf(e)] == nil {
			continue
		}
		if old := files.Find(p.before, e.Path); old != nil && inodeOf(old) == inodeOf(e) {
			note(e)
		}
	}
	search, limit := pathSet{}, nearby
	for _, e := range wanted {
		if p.Workspace == "" || !within(e.Path, p.Workspace) {
			search[parent(e.Path)] = true
		}
	}
	if len(wanted) > 0 && len(p.intent.area.Roots) == 0 && p.Workspace != "" {
		search[p.Workspace], limit = true, p.maxEntries
	}
	if delete(search, ""); len(search) > 0 {
		found, err := p.scan(ctx, area{Trees: search.sorted()}, nil, limit, false)
		if err != nil {
			return err
		}
		for _, e := range found.entries {
			if files.Find(after, e.Path) == nil {
				note(e)
			}
		}
	}
	return p.save(ctx, store, todo, nil, nil)
}
