package undo

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// nearby bounds the search for a hard link outside any workspace.
const nearby = 20_000

const mayLoseLinks = " (hard links to elsewhere: one that is removed comes back as a copy)"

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
	if err := p.searchNames(ctx, p.intent.area, after, wanted, note); err != nil {
		return err
	}
	if copies := worthLinking(wanted); len(copies) > 0 {
		p.intent.fallShort(some(copies, p.intent.base())+" (hard-linked elsewhere, so it comes back as a copy)", true)
	}
	return p.save(ctx, store, todo, nil, nil)
}

// searchNames passes on what lies outside a listing of the area, where the wanted files may have other names.
func (v view) searchNames(ctx context.Context, a area, listed []*files.Entry, wanted map[inode]*files.Entry, each func(*files.Entry)) error {
	search, limit := pathSet{}, nearby
	for _, e := range wanted {
		if v.Workspace == "" || !within(e.Path, v.Workspace) {
			search[parent(e.Path)] = true
		}
	}
	if len(wanted) > 0 && len(a.Roots) == 0 && v.Workspace != "" {
		search[v.Workspace], limit = true, v.maxEntries
	}
	if delete(search, ""); len(search) == 0 {
		return nil
	}
	found, err := v.scan(ctx, area{Trees: search.sorted()}, nil, limit, false)
	for _, e := range found.entries {
		if files.Find(listed, e.Path) == nil {
			each(e)
		}
	}
	return err
}

// linkCaveat warns of the files in a survey that undo could not relink if the action removed them.
func (v view) linkCaveat(ctx context.Context, sv *survey) (string, error) {
	wanted, seen := map[inode]*files.Entry{}, map[inode]uint32{}
	for _, e := range sv.entries {
		if id := inodeOf(e); linked(e) {
			if wanted[id], seen[id] = e, seen[id]+1; seen[id] >= e.Links {
				delete(wanted, id)
			}
		}
	}
	err := v.searchNames(ctx, sv.area, sv.entries, wanted, func(e *files.Entry) { delete(wanted, inodeOf(e)) })
	trees, tops := sv.area.trees(), pathSet{}
	for _, p := range worthLinking(wanted) {
		tops[topOf(p, trees)] = true // package managers link whole directories
	}
	if len(tops) == 0 || err != nil {
		return "", err
	}
	return some(tops.sorted(), cmp.Or(v.Workspace, v.Dir)) + mayLoseLinks, nil
}

// worthLinking leaves out git's objects. A local clone shares them only to save room, and never changes one.
func worthLinking(wanted map[inode]*files.Entry) []string {
	paths := pathSet{}
	for _, e := range wanted {
		if git := gitDirOf(e.Path, nil); git == "" || !isObject(e.Path, git) {
			paths[e.Path] = true
		}
	}
	return paths.sorted()
}

// shortfall is what undo does not cover, without the caveat on links: the record names those that were lost.
func (it *item) shortfall() string {
	parts := slices.DeleteFunc(strings.Split(it.Uncovered, "; "), func(part string) bool { return strings.HasSuffix(part, mayLoseLinks) })
	return strings.Join(parts, "; ")
}
