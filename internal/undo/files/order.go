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
	ordered := true
	for i := 1; ordered && i < len(entries); i++ {
		ordered = Compare(entries[i-1].Path, entries[i].Path) < 0
	}
	if ordered {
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
	to, _ := search(sorted, dir+"\x00/")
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
