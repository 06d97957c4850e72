package files

import (
	"slices"
	"strings"
)

// Split cuts a path at its last slash. The directory of "/etc" is "".
func Split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Compare orders paths by directory and then by name, so that a directory's
// entries stand together, and after the directory itself.
func Compare(a, b string) int {
	aDir, aName := Split(a)
	bDir, bName := Split(b)
	if c := strings.Compare(aDir, bDir); c != 0 {
		return c
	}
	return strings.Compare(aName, bName)
}

// Sort puts entries in Compare order and drops repeated paths, preferring a copy that reports an error.
func Sort(entries []*Entry) []*Entry {
	if ordered(entries) {
		return entries
	}
	slices.SortFunc(entries, func(a, b *Entry) int {
		if c := Compare(a.Path, b.Path); c != 0 {
			return c
		}
		return strings.Compare(b.Err, a.Err)
	})
	return slices.CompactFunc(entries, func(a, b *Entry) bool { return a.Path == b.Path })
}

func ordered(entries []*Entry) bool {
	var lastDir, lastName string
	for i, e := range entries {
		dir, name := lastDir, ""
		if i > 0 && inDir(e.Path, dir) {
			if name = e.Path[len(dir)+1:]; name <= lastName {
				return false
			}
		} else if dir, name = Split(e.Path); i > 0 && dir <= lastDir {
			return false
		}
		lastDir, lastName = dir, name
	}
	return true
}

// inDir is quicker than Split where the answer is mostly yes.
func inDir(path, dir string) bool {
	return len(path) > len(dir) && path[len(dir)] == '/' && path[:len(dir)] == dir && strings.IndexByte(path[len(dir)+1:], '/') < 0
}

// Find returns the entry for path in a sorted list, or nil.
func Find(sorted []*Entry, path string) *Entry {
	if i, ok := search(sorted, path); ok {
		return sorted[i]
	}
	return nil
}

// Children returns the entries directly in dir.
func Children(sorted []*Entry, dir string) []*Entry {
	from, _ := search(sorted, dir+"/")
	to := from
	for to < len(sorted) && inDir(sorted[to].Path, dir) {
		to++
	}
	return sorted[from:to]
}

// Below returns the entries at any depth in dir.
func Below(sorted []*Entry, dir string) []*Entry {
	from, _ := search(sorted, dir+"//")
	to, _ := search(sorted, dir+"0/") // '0' follows '/'
	return slices.Concat(Children(sorted, dir), sorted[from:to])
}

func search(sorted []*Entry, path string) (int, bool) {
	return slices.BinarySearchFunc(sorted, path, func(e *Entry, p string) int { return Compare(e.Path, p) })
}

// SameStat reports whether two scans saw the same inode in the same state.
func (e *Entry) SameStat(now *Entry) bool {
	return e.CTime == now.CTime && e.MTime == now.MTime && e.Ino == now.Ino && e.Dev == now.Dev &&
		e.Size == now.Size && e.Kind == now.Kind && e.Mode == now.Mode &&
		e.UID == now.UID && e.GID == now.GID && e.Links == now.Links
}

// Unchanged reports whether e certainly still describes the file that was just seen as now.
func (e *Entry) Unchanged(now *Entry) bool {
	return !e.Racy && e.CTime != 0 && e.Err == "" && now.Err == "" && e.SameStat(now)
}
