package undo

import (
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// A draft is the files as they will be. Actions are taken back in it one by one, and only
// the end result is written, so a dry run and a real one cannot disagree.
type draft struct {
	store   *objects.Session
	disk    []*files.Entry // as scanned
	nodes   map[string]*node
	kids    map[string]int // the number of entries in each directory
	touched pathSet
	meant   pathSet        // directories whose change was no mere side effect
	edited  map[*node]bool // files with several names that change in place
	force   bool
	keep    pathSet // what the user asked to leave
	held    pathSet // paths and units that a newer action could not give back
	notes   notes
}

// A node is one file, under any number of names.
type node struct {
	entry *files.Entry // its Path is any of them
	names []string     // on the disk; none if the file is yet to be made
}

// notes are what a draft has to tell, by path.
type notes struct {
	conflicts, lost, stayed map[string]string
	merged, forced, dropped pathSet
}

func newDraft(store *objects.Session, disk []*files.Entry, force bool, keep pathSet) *draft {
	d := &draft{
		store: store, disk: disk, force: force, keep: keep,
		nodes: make(map[string]*node, len(disk)), kids: map[string]int{}, touched: pathSet{}, meant: pathSet{}, edited: map[*node]bool{}, held: pathSet{},
		notes: notes{map[string]string{}, map[string]string{}, map[string]string{}, pathSet{}, pathSet{}, pathSet{}},
	}
	shared := map[inode]*node{}
	for _, e := range disk {
		n := &node{entry: e}
		if linked(e) {
			if other := shared[inodeOf(e)]; other != nil {
				n = other
			}
			if shared[inodeOf(e)] = n; saved(e) {
				n.entry = e
			}
		}
		d.nodes[e.Path], n.names = n, append(n.names, e.Path)
		d.kids[parent(e.Path)]++
	}
	return d
}

func (d *draft) entry(path string) *files.Entry {
	if n := d.nodes[path]; n != nil {
		return named(n.entry, path)
	}
	if d.touched[path] {
		return nil
	}
	return lookup(d.disk, path)
}

func named(e *files.Entry, path string) *files.Entry {
	if e.Path != path {
		e = clone(e)
		e.Path = path
	}
	return e
}

func (d *draft) bind(path string, n *node) {
	if d.touched[path] = true; d.nodes[path] != nil {
		d.kids[parent(path)]--
		delete(d.nodes, path)
	}
	if n != nil {
		d.nodes[path] = n
		d.kids[parent(path)]++
	}
}

func (d *draft) below(dir string) (entries []*files.Entry) {
	for path := range d.nodes {
		if path != dir && within(path, dir) {
			entries = append(entries, d.entry(path))
		}
	}
	return entries
}

// enact makes the rulings on one action's changes. Files that keep their inodes
// come first, as the others may have to be linked to them.
func (d *draft) enact(rulings []ruling) {
	homes := map[inode]*node{}
	for _, r := range rulings {
		if n := d.nodes[r.path]; r.act && r.inPlace {
			if n.entry, d.touched[r.path] = r.want, true; linked(r.before) {
				homes[inodeOf(r.before)] = n
			}
			for _, name := range n.names {
				d.touched[name] = true
			}
			if len(n.names) > 0 && linked(r.before) {
				d.edited[n] = true
			}
			if r.want.Kind == files.Dir && !r.quiet {
				d.meant[r.path] = true
			}
		}
	}
	for _, r := range rulings {
		if r.act && r.sweep {
			d.clear(r.path)
		}
		switch {
		case !r.act || r.inPlace:
		case r.want == nil:
			d.bind(r.path, nil)
		default:
			d.makeParents(r.path)
			n := &node{entry: r.want}
			if linked(r.before) && !r.merged {
				if home := homes[inodeOf(r.before)]; home != nil && sameContents(home.entry, r.want) {
					n = home
				}
				homes[inodeOf(r.before)] = n
			}
			d.bind(r.path, n)
		}
	}
}

func (d *draft) clear(dir string) {
	for _, e := range d.below(dir) {
		d.notes.forced[e.Path] = true
		d.bind(e.Path, nil)
	}
}

// makeParents puts back directories that the user has deleted, as --force may need.
func (d *draft) makeParents(path string) {
	dir := parent(path)
	if dir == "" || d.nodes[dir] != nil {
		return
	}
	d.makeParents(dir)
	e := &files.Entry{Path: dir, Kind: files.Dir, Mode: 0o755, Lacks: files.Xattrs | files.Owner}
	if above := d.nodes[parent(dir)]; above != nil {
		e.Mode, e.MTime = above.entry.Mode&0o755, above.entry.MTime
	}
	d.bind(dir, &node{entry: e})
}
