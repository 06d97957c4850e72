package undo

import (
	"slices"

	"belay/internal/undo/disk"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// In this package a nil entry means that the path is known not to exist.

func codeEntry(c *disk.Codec, p **files.Entry) {
	if *p == nil {
		*p = new(files.Entry)
	}
	e := *p
	hasSum, rare := e.Sum != objects.Sum{}, e.Link != "" || e.Err != "" || len(e.Xattrs) > 0 || e.Holes != 0 || e.Lacks != 0
	c.Path(&e.Path)
	c.Flags(&hasSum, &rare, &e.Racy, &e.Database)
	disk.Int(c, &e.Kind)
	disk.Int(c, &e.Mode)
	disk.Int(c, &e.UID)
	disk.Int(c, &e.GID)
	disk.Int(c, &e.Size)
	disk.Int(c, &e.MTime)
	disk.Int(c, &e.CTime)
	disk.Int(c, &e.Dev)
	disk.Int(c, &e.Ino)
	disk.Int(c, &e.Links)
	if hasSum {
		c.Sum(&e.Sum)
	}
	if rare {
		c.String(&e.Link)
		c.String(&e.Err)
		disk.Int(c, &e.Holes)
		disk.Int(c, &e.Lacks)
		disk.Slice(c, &e.Xattrs, func(a *files.Xattr) { c.String(&a.Name); c.String(&a.Value) })
	}
}

func codeEntries(c *disk.Codec, list *[]*files.Entry) {
	var slab []files.Entry
	disk.Slice(c, list, func(e **files.Entry) {
		if c.Reading() {
			if len(slab) == 0 {
				slab = make([]files.Entry, min(len(*list), 512))
			}
			*e, slab = &slab[0], slab[1:]
		}
		codeEntry(c, e)
	})
}

func clone(e *files.Entry) *files.Entry {
	copied := *e
	return &copied
}

func is(e *files.Entry, kind files.Kind) bool { return e != nil && e.Kind == kind }

func saved(e *files.Entry) bool { return is(e, files.File) && e.Sum != objects.Sum{} }

func unsaved(e *files.Entry) bool { return is(e, files.File) && !saved(e) }

// An inode identifies a file on one machine for as long as it exists.
type inode struct{ dev, ino uint64 }

func inodeOf(e *files.Entry) inode { return inode{e.Dev, e.Ino} }

func identified(e *files.Entry) bool { return e != nil && e.Ino != 0 && e.Lacks&files.Identity == 0 }

// linked reports whether e is a file with several names.
func linked(e *files.Entry) bool { return identified(e) && e.Kind != files.Dir && e.Links > 1 }

// replaced reports whether a path is known to name another file than it did.
func replaced(a, b *files.Entry) bool {
	return identified(a) && identified(b) && inodeOf(a) != inodeOf(b)
}

// sameContents compares what two entries hold, apart from metadata. Unsaved files are judged by their inodes.
func sameContents(a, b *files.Entry) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || a.Kind == files.Unknown:
		return false
	case unsaved(a) || unsaved(b):
		return a.SameStat(b)
	}
	return a.Sum == b.Sum && a.Link == b.Link
}

func sameOwner(a, b *files.Entry) bool {
	return (a.Lacks|b.Lacks)&files.Owner != 0 || a.UID == b.UID && a.GID == b.GID
}

func sameXattrs(a, b *files.Entry) bool {
	return (a.Lacks|b.Lacks)&files.Xattrs != 0 || slices.Equal(a.Xattrs, b.Xattrs)
}

func sameTime(a, b *files.Entry) bool {
	const second = 1e9
	return a.MTime == b.MTime || (a.Lacks|b.Lacks)&files.FineTimes != 0 && a.MTime/second == b.MTime/second
}

func sameRights(a, b *files.Entry) bool {
	return a.Mode == b.Mode && sameOwner(a, b) && sameXattrs(a, b)
}

// identical compares all that undo restores, but for which names share a file.
func identical(a, b *files.Entry) bool {
	return a == b || sameContents(a, b) && sameRights(a, b) && sameTime(a, b)
}

// pair walks two sorted listings together. A path that one lacks is nil there.
func pair(old, now []*files.Entry, each func(old, now *files.Entry)) {
	for len(old) > 0 || len(now) > 0 {
		order := 0
		switch {
		case len(old) == 0:
			order = 1
		case len(now) == 0:
			order = -1
		case old[0] != now[0]:
			order = files.Compare(old[0].Path, now[0].Path)
		}
		var a, b *files.Entry
		if order <= 0 {
			a, old = old[0], old[1:]
		}
		if order >= 0 {
			b, now = now[0], now[1:]
		}
		each(a, b)
	}
}

// overlay joins two sorted listings; top wins.
func overlay(base, top []*files.Entry) []*files.Entry {
	joined := make([]*files.Entry, 0, len(base)+len(top))
	for _, e := range top {
		at, found := slices.BinarySearchFunc(base, e.Path, func(e *files.Entry, p string) int { return files.Compare(e.Path, p) })
		joined, base = append(append(joined, base[:at]...), e), base[at:]
		if found {
			base = base[1:]
		}
	}
	return append(joined, base...)
}

// lookup is Find for a path that may lie where the listing could not see: then its entry is Unknown.
func lookup(listing []*files.Entry, path string) *files.Entry {
	if e := files.Find(listing, path); e != nil {
		return e
	}
	for dir := parent(path); dir != ""; dir = parent(dir) {
		if e := files.Find(listing, dir); e != nil {
			if e.Kind == files.Unknown || e.Kind == files.Dir && e.Err != "" {
				return &files.Entry{Path: path, Err: e.Err}
			}
			break
		}
	}
	return nil
}
