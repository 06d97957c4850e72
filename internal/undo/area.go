package undo

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/undo/disk"
	"belay/internal/undo/files"
)

// An area is the part of a machine that an action is watched in.
type area struct {
	Roots  []string // the workspace, then its git directories elsewhere; their listing is kept as a tree
	Trees  []string // named paths, with all below them
	Points []string // paths by themselves
}

func areaOf(place Place, scope Scope) area {
	var a area
	if scope.Workspace && place.Workspace != "" {
		a.Roots = []string{absolute(place.Dir, place.Workspace)}
	}
	for _, p := range scope.Paths {
		a.Trees = append(a.Trees, absolute(place.Dir, p))
	}
	return a.withJournals()
}

// withJournals adds the files that belong to each named path if it should be a database.
func (a area) withJournals() area {
	a.Points = nil
	for _, p := range a.Trees {
		if ext := path.Ext(p); len(a.Trees) <= 64 || strings.HasPrefix(ext, ".db") || strings.HasPrefix(ext, ".sqlite") {
			a.Points = append(a.Points, databaseFiles(databaseOf(p))...)
		}
	}
	return a
}

func (a *area) code(c *disk.Codec) {
	disk.Slice(c, &a.Roots, c.Path)
	disk.Slice(c, &a.Trees, c.Path)
	disk.Slice(c, &a.Points, c.Path)
}

func (a area) empty() bool { return len(a.Roots)+len(a.Trees)+len(a.Points) == 0 }

func (a area) equal(b area) bool {
	return slices.Equal(a.Roots, b.Roots) && slices.Equal(a.Trees, b.Trees) && slices.Equal(a.Points, b.Points)
}

func (a area) trees() pathSet { return setOf(a.Roots, a.Trees) }

func (a area) all() []string { return slices.Concat(a.Roots, a.Trees, a.Points) }

// ancestors lists the directories above the area, each before those in it.
func (a area) ancestors() []string {
	above := pathSet{}
	for _, p := range a.all() {
		for p = parent(p); p != "" && !above[p]; p = parent(p) {
			above[p] = true
		}
	}
	return above.sorted()
}

// query asks for the area and the directories above it, each path once.
func (a area) query() files.Query {
	trees := a.trees()
	points := slices.DeleteFunc(setOf(a.Points, a.ancestors()).sorted(), trees.covers)
	return files.Query{Trees: trees.outermost(), Points: points}
}

func (a area) overlaps(b area) bool {
	return slices.ContainsFunc(a.all(), b.trees().covers) || slices.ContainsFunc(b.all(), a.trees().covers) ||
		slices.ContainsFunc(a.Points, setOf(b.Points).has)
}

// throughLinks returns the area as it lies behind the first symlink on the way to each of its paths.
func (a area) throughLinks(listing []*files.Entry) area {
	follow := func(paths []string, last string) []string {
		out := slices.Clone(paths)
		for i, p := range paths {
			for dir := parent(p + last); dir != ""; dir = parent(dir) {
				if e := files.Find(listing, dir); e != nil && e.Kind == files.Symlink {
					out[i] = path.Join(absolute(parent(dir), e.Link), p[len(dir):])
				}
			}
		}
		return out
	}
	return area{Roots: follow(a.Roots, "/"), Trees: follow(a.Trees, "")}.withJournals()
}

func absolute(dir, p string) string {
	if !path.IsAbs(p) && !filepath.IsAbs(p) {
		p = dir + "/" + p
	}
	return path.Clean(filepath.ToSlash(p))
}

func parent(p string) string {
	dir, _ := files.Split(p)
	return dir
}

func within(p, dir string) bool {
	return strings.HasPrefix(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/')
}

// relative shortens a path for people who stand in dir.
func relative(p, dir string) string {
	if dir == "" || !within(p, dir) {
		return p
	}
	return cmp.Or(strings.TrimPrefix(p[len(dir):], "/"), ".")
}

type pathSet map[string]bool

func setOf(lists ...[]string) pathSet {
	set := pathSet{}
	for _, list := range lists {
		for _, p := range list {
			set[p] = true
		}
	}
	return set
}

func (s pathSet) has(p string) bool { return s[p] }

// covers reports whether p or a directory above it is in the set.
func (s pathSet) covers(p string) bool {
	for ; p != "" && len(s) > 0; p = parent(p) {
		if s[p] {
			return true
		}
	}
	return false
}

func (s pathSet) sorted() []string {
	list := make([]string, 0, len(s))
	for p := range s {
		list = append(list, p)
	}
	slices.SortFunc(list, files.Compare)
	return list
}

func (s pathSet) outermost() []string {
	return slices.DeleteFunc(s.sorted(), func(p string) bool { return s.covers(parent(p)) })
}
