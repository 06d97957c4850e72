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

// A scheduler gathers the writes by kind.
type scheduler struct {
	*draft
	schedule
	keepsOwner func(*files.Entry) bool // whether a file would keep its owner if it were made anew

	first, removes, mkdirs, shrinks, writes, links []files.Change
	dirs                                           pathSet // whose metadata must be set at the end
	anchors                                        map[*node]string
	gains                                          map[*node]uint32 // new names
}

func (d *draft) schedule(keepsOwner func(*files.Entry) bool) *schedule {
	s := &scheduler{draft: d, keepsOwner: keepsOwner, dirs: pathSet{}, anchors: map[*node]string{}, gains: map[*node]uint32{}}
	paths := d.touched.sorted()
	for _, path := range paths {
		if n := d.nodes[path]; n != nil && len(n.names) > 0 && !slices.Contains(n.names, path) {
			s.gains[n]++
		}
	}
	for _, path := range paths {
		s.add(path)
	}
	for n := range d.edited {
		s.addUnseen(n)
	}
	s.order()
	slices.SortFunc(s.plan.changes, func(a, b change) int { return files.Compare(a.path, b.path) })
	result := s.schedule
	return &result
}

func (s *scheduler) note(path string, was, want *files.Entry, quiet bool) {
	s.plan.changes = append(s.plan.changes, change{
		path: path, before: was, after: want, quiet: quiet, expendable: s.notes.dropped[path], unit: gitDirOf(path, nil),
	})
}

func (s *scheduler) add(path string) {
	was, want := files.Find(s.disk, path), s.entry(path)
	s.opens = s.opens || was != nil && want != nil && was.Mode != want.Mode && (was.Err != "" || was.Kind == files.Dir && was.Mode&0o500 != 0o500)
	if was == nil && want == nil || is(was, files.Dir) && is(want, files.Dir) {
		if !identical(was, want) {
			s.dirs[path] = true
		}
		return
	}
	if was != nil && (want == nil || is(was, files.Dir) || is(want, files.Dir)) {
		s.removes = append(s.removes, files.Change{Op: files.Remove, Entry: was})
	}
	if want != nil && want.Kind != files.Dir {
		s.addFile(path, was, want)
		return
	}
	if want != nil {
		s.mkdirs, s.dirs[path] = append(s.mkdirs, files.Change{Op: files.Mkdir, Entry: want}), true
	}
	s.note(path, was, want, false)
	s.dirs[parent(path)] = true
}

// addFile writes a node once, and links its other names to that.
func (s *scheduler) addFile(path string, was, want *files.Entry) {
	n := s.nodes[path]
	if s.anchors[n] == "" {
		op := s.anchor(n, path)
		s.anchors[n] = op.Entry.Path
		if old := files.Find(s.disk, op.Entry.Path); old != nil && old.Size > op.Entry.Size {
			s.shrinks = append(s.shrinks, op) // on a full disk these make room for the others
		} else if op.Op != files.SetMeta || !identical(old, op.Entry) {
			s.writes = append(s.writes, op)
		}
		if op.Op == files.Put {
			s.dirs[parent(op.Entry.Path)] = true
		}
	}
	stays := slices.Contains(n.names, path)
	if !stays && s.anchors[n] != path {
		s.links, s.dirs[parent(path)] = append(s.links, files.Change{Op: files.HardLink, Entry: want, From: s.anchors[n]}), true
	}
	s.note(path, was, s.planned(n, path), stays && identical(was, want))
}

// addUnseen restores a file that loses all the names that were scanned, for the sake of its others.
func (s *scheduler) addUnseen(n *node) {
	was := files.Find(s.disk, n.names[0])
	if s.keptName(n) != "" || int(was.Links) <= len(n.names) || identical(was, n.entry) {
		return
	}
	op := files.Change{Op: files.Overwrite, Entry: named(n.entry, was.Path)}
	if sameContents(was, n.entry) {
		op.Op = files.SetMeta
	}
	s.first = append(s.first, s.withContents(op))
}

// keptName returns a name that a node has on the disk and keeps, or "".
func (s *scheduler) keptName(n *node) string {
	if i := slices.IndexFunc(n.names, func(name string) bool { return s.nodes[name] == n }); i >= 0 {
		return n.names[i]
	}
	return ""
}

// order opens read-only directories, then removes, makes and links, and closes the directories last.
func (s *scheduler) order() {
	s.optional = map[int]bool{}
	dirs := s.dirs.sorted()
	for _, dir := range dirs {
		if was := files.Find(s.disk, dir); is(was, files.Dir) && was.Mode&0o300 != 0o300 {
			open := clone(was)
			open.Mode |= 0o700
			s.optional[len(s.ops)] = true
			s.ops = append(s.ops, files.Change{Op: files.SetMeta, Entry: open})
		}
	}
	slices.Reverse(s.removes)
	s.ops = slices.Concat(s.ops, s.first, s.removes, s.mkdirs, s.shrinks, s.writes, s.links)
	for _, dir := range slices.Backward(dirs) {
		was, want := files.Find(s.disk, dir), s.entry(dir)
		if !is(want, files.Dir) {
			continue
		}
		if is(was, files.Dir) {
			s.optional[len(s.ops)] = sameRights(was, want)
			s.note(dir, was, want, sameRights(was, want) && (!s.meant[dir] || sameTime(was, want)))
		}
		s.ops = append(s.ops, files.Change{Op: files.SetMeta, Entry: want})
	}
}

// anchor returns the write that gives a node its contents, under a name that it keeps if there is one.
func (s *scheduler) anchor(n *node, path string) files.Change {
	op := files.Change{Op: files.Put}
	if kept := s.keptName(n); kept != "" {
		path = kept
		switch was := files.Find(s.disk, path); {
		case sameContents(was, n.entry):
			op.Op = files.SetMeta
		case was.Kind == files.File && n.entry.Kind == files.File && (was.Links > 1 || !s.keepsOwner(n.entry)):
			op.Op = files.Overwrite
		}
	}
	op.Entry = named(n.entry, path)
	return s.withContents(op)
}

func (s *scheduler) withContents(op files.Change) files.Change {
	if op.Op != files.SetMeta && op.Entry.Kind == files.File {
		store, sum := s.store, op.Entry.Sum
		op.Write = func(w io.Writer) error { return store.Copy(w, sum) }
	}
	return op
}

// planned is a node's entry with an inode that tells which names share it: the real one if it exists.
func (s *scheduler) planned(n *node, path string) *files.Entry {
	e, anchor := clone(n.entry), s.anchors[n]
	e.Path, e.Racy, e.Err = path, true, ""
	if slices.Contains(n.names, anchor) {
		was := files.Find(s.disk, anchor)
		e.Dev, e.Ino, e.Links = was.Dev, was.Ino, was.Links+s.gains[n]
	} else {
		h := fnv.New64a()
		h.Write([]byte(anchor))
		e.Dev, e.Ino = 0, h.Sum64()
	}
	return e
}
