package undo

import (
	"hash/fnv"
	"io"
	"slices"

	"belay/internal/undo/files"
)

// A schedule is the writes that turn the disk into the draft.
type schedule struct {
	ops      []files.Change
	optional map[int]bool // those whose failure loses nothing
	plan     changeSet
	opens    bool // something that could not be read becomes readable
}

// schedule orders the writes. keepsOwner tells whether a file would keep its owner if it were made anew.
func (d *draft) schedule(keepsOwner func(*files.Entry) bool) *schedule {
	s := &schedule{optional: map[int]bool{}}
	var removes, mkdirs, writes, links []files.Change
	dirs := pathSet{}
	anchors := map[*node]string{}
	changed := func(path string, was, want *files.Entry, quiet bool) {
		s.plan.changes = append(s.plan.changes, change{path: path, before: was, after: want, quiet: quiet, unit: gitDirOf(path, nil)})
	}
	for _, path := range d.touched.sorted() {
		was, want, n := files.Find(d.disk, path), d.entry(path), d.nodes[path]
		if was == nil && want == nil {
			continue
		}
		s.opens = s.opens || was != nil && want != nil && was.Err != "" && was.Mode != want.Mode
		if is(was, files.Dir) && is(want, files.Dir) {
			dirs[path] = dirs[path] || !identical(was, want)
			continue
		}
		if was != nil && (want == nil || is(was, files.Dir) || is(want, files.Dir)) {
			removes = append(removes, files.Change{Op: files.Remove, Entry: was})
		}
		switch {
		case want == nil:
		case want.Kind == files.Dir:
			mkdirs, dirs[path] = append(mkdirs, files.Change{Op: files.Mkdir, Entry: want}), true
		default:
			if anchors[n] == "" {
				op := d.anchor(n, path, keepsOwner)
				if anchors[n] = op.Entry.Path; op.Op != files.SetMeta || !identical(files.Find(d.disk, op.Entry.Path), op.Entry) {
					writes, dirs[parent(op.Entry.Path)] = append(writes, op), dirs[parent(op.Entry.Path)] || op.Op == files.Put
				}
			}
			if anchors[n] != path && !slices.Contains(n.names, path) {
				links = append(links, files.Change{Op: files.HardLink, Entry: want, From: anchors[n]})
			} else if slices.Contains(n.names, path) {
				changed(path, was, d.planned(n, path, anchors[n]), identical(was, want))
				continue
			}
			want = d.planned(n, path, anchors[n])
		}
		changed(path, was, want, false)
		dirs[parent(path)] = true
	}
	var finish []files.Change
	for _, dir := range dirs.sorted() {
		was, want := files.Find(d.disk, dir), d.entry(dir)
		if !dirs[dir] {
			continue
		}
		if is(was, files.Dir) && was.Mode&0o300 != 0o300 {
			open := clone(was)
			open.Mode |= 0o700
			s.optional[len(s.ops)], s.ops = true, append(s.ops, files.Change{Op: files.SetMeta, Entry: open})
		}
		if is(want, files.Dir) {
			if finish = append(finish, files.Change{Op: files.SetMeta, Entry: want}); is(was, files.Dir) {
				changed(dir, was, want, sameRights(was, want))
			}
		}
	}
	slices.Reverse(removes)
	s.ops = slices.Concat(s.ops, removes, mkdirs, writes, links)
	for _, op := range slices.Backward(finish) {
		if was := files.Find(d.disk, op.Entry.Path); is(was, files.Dir) && sameRights(was, op.Entry) {
			s.optional[len(s.ops)] = true
		}
		s.ops = append(s.ops, op)
	}
	slices.SortFunc(s.plan.changes, func(a, b change) int { return files.Compare(a.path, b.path) })
	return s
}

// anchor returns the write that gives a node its contents, under a name that it keeps if there is one.
func (d *draft) anchor(n *node, path string, keepsOwner func(*files.Entry) bool) files.Change {
	op := files.Change{Op: files.Put}
	if i := slices.IndexFunc(n.names, func(name string) bool { return d.nodes[name] == n }); i >= 0 {
		if !slices.Contains(n.names, path) {
			path = n.names[i]
		}
		switch was := files.Find(d.disk, path); {
		case sameContents(was, n.entry):
			op.Op = files.SetMeta
		case was.Kind == files.File && n.entry.Kind == files.File && (was.Links > 1 || !keepsOwner(n.entry)):
			op.Op = files.Overwrite
		}
	}
	if op.Entry = named(n.entry, path); op.Op != files.SetMeta && op.Entry.Kind == files.File {
		op.Write = func(w io.Writer) error { return d.store.Copy(w, op.Entry.Sum) }
	}
	return op
}

// planned is a node's entry with an inode that tells which names share it: the real one if it exists.
func (d *draft) planned(n *node, path, anchor string) *files.Entry {
	e := clone(n.entry)
	e.Path, e.Racy, e.Err = path, true, ""
	if slices.Contains(n.names, anchor) {
		was := files.Find(d.disk, anchor)
		e.Dev, e.Ino = was.Dev, was.Ino
		if e.Links = was.Links; !slices.Contains(n.names, path) {
			e.Links++
		}
	} else {
		h := fnv.New64a()
		h.Write([]byte(anchor))
		e.Dev, e.Ino = 0, h.Sum64()
	}
	return e
}
