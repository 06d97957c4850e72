package undo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"belay/internal/host"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

const (
	vanished    = "it vanished" // as Entry.Err: deleted between the scan and the read
	tooMany     = "too many files to scan"
	inlineBytes = 32 << 20  // contents that may come along with a scan
	smallSave   = 256 << 10 // up to here, saving does not search the whole store for duplicates
	hugeListing = 50_000
	sqliteMagic = "SQLite format 3\x00"
)

// spareMemory makes the garbage collector run sooner from now on. By default it lets
// the heap grow to twice what is live, and a huge listing stays live.
var spareMemory = sync.OnceFunc(func() {
	const percent = 30
	if old := debug.SetGCPercent(percent); old < percent {
		debug.SetGCPercent(old)
	}
})

// A view is one machine's files as an operation sees them.
type view struct {
	*Store
	Place
	meter *meter
}

// A listing is a scan's result. Its entries for unsaved files are its own, and may be filled in.
type listing struct {
	entries  []*files.Entry // sorted
	contents map[string][]byte
}

// scan lists an area. Entries of prior that still hold are used again, with their sums.
// With contents, a remote machine sends small named files along.
func (v view) scan(ctx context.Context, a area, prior []*files.Entry, limit int, contents bool) (listing, error) {
	q := a.query()
	q.Prior, q.MaxEntries = prior, limit
	q.Progress = func(n int) { v.meter.tell("scanning files", int64(n), 0) }
	if v.Target == host.LocalName {
		q.Skip = v.own()
	}
	if contents {
		q.Inline = inlineBytes / int64(max(len(a.Trees), len(a.Points)/len(databaseSuffixes), 1))
	}
	found, err := v.Files.Scan(ctx, q)
	if err != nil {
		return listing{}, err
	}
	entries := files.Sort(found.Entries)
	if len(entries) > hugeListing {
		spareMemory()
	}
	// A path that was asked for by name may have been reached through a symlink.
	links := pathSet{}
	for _, dir := range a.ancestors() {
		if is(files.Find(entries, dir), files.Symlink) {
			links[dir] = true
		}
	}
	if len(links) > 0 {
		entries = slices.DeleteFunc(entries, func(e *files.Entry) bool { return links.covers(parent(e.Path)) })
	}
	trees, i := a.trees(), 0
	pair(prior, entries, func(old, e *files.Entry) {
		if e == nil {
			return
		}
		if old != e && old != nil && old.Unchanged(e) {
			e = old
		}
		switch {
		case found.Cut && e.Kind == files.Dir && trees.covers(e.Path):
			e = clone(e)
			e.Err = tooMany
		case e != old:
			if e.Racy = racy(e, found); within(e.Path, "/proc") || within(e.Path, "/sys") {
				e.Err = cmp.Or(e.Err, "the kernel's state, not a file")
			}
		case unsaved(e):
			e = clone(e)
		}
		entries[i] = e
		i++
	})
	return listing{entries, found.Contents}, nil
}

// racy reports whether e could be written again without its times showing it.
func racy(e *files.Entry, l files.Listing) bool {
	grain := l.Grain
	if e.CTime%int64(time.Second) == 0 {
		grain = max(grain, 2*time.Second) // the file system may keep no more
	}
	return e.CTime >= l.Now-int64(grain)
}

func dropVanished(entries []*files.Entry) []*files.Entry {
	return slices.DeleteFunc(entries, func(e *files.Entry) bool { return e.Err == vanished })
}

// room is what a file's contents may take in the store. Holes count a little, as they must be read.
func room(e *files.Entry) int64 { return e.Size - e.Holes + e.Holes/32 }

// save stores the files' contents and fills in their entries. One that cannot be read
// gets an Err. Earlier, a sorted listing, may hold their previous versions.
func (v view) save(ctx context.Context, store *objects.Session, todo []*files.Entry, inline map[string][]byte, earlier []*files.Entry) error {
	var total int64
	for _, e := range todo {
		total += e.Size
	}
	store.Thorough = store.Thorough || total > smallSave
	var done atomic.Int64
	advance := func(n int) error {
		v.meter.tell("saving files", done.Add(int64(n)), total)
		return ctx.Err()
	}
	one := func(e *files.Entry, r io.Reader, err error) error {
		if err == nil {
			var like objects.Sum
			if old := files.Find(earlier, e.Path); old != nil {
				like = old.Sum
			}
			var got objects.Saved
			if got, err = saveOne(store, e, r, like, advance); err == nil {
				e.Racy = e.Racy || got.Size != e.Size
				e.Sum, e.Size, e.Database = got.Sum, got.Size, string(got.Head[:]) == sqliteMagic
				return nil
			} else if errors.Is(err, objects.ErrNoRoom) {
				return nil
			} else if _, source := errors.AsType[objects.ReadError](err); !source {
				return err
			}
		}
		if e.Err = files.Reason(err); errors.Is(err, fs.ErrNotExist) {
			e.Err = vanished
		}
		return ctx.Err()
	}
	var rest []*files.Entry
	var paths []string
	for _, e := range todo {
		if data, ok := inline[e.Path]; !ok {
			rest, paths = append(rest, e), append(paths, e.Path)
		} else if err := one(e, bytes.NewReader(data), nil); err != nil {
			return err
		}
	}
	if len(rest) == 0 {
		return nil
	}
	return v.Files.Read(ctx, paths, func(i int, r io.Reader, err error) error { return one(rest[i], r, err) })
}

// saveOne clones a large file that has no earlier version, if it can, and otherwise copies it.
func saveOne(store *objects.Session, e *files.Entry, r io.Reader, like objects.Sum, advance func(n int) error) (objects.Saved, error) {
	watch := func(r io.Reader) io.Reader { return watchedReader{r, advance} }
	if source, ok := r.(files.Cloner); ok && e.Size >= objects.WorthCloning && e.Holes == 0 && like == (objects.Sum{}) {
		if got, cloned, err := store.SaveClone(source.CloneTo, watch); cloned || err != nil {
			return got, err
		}
	}
	return store.Save(watch(r), like)
}

type watchedReader struct {
	io.Reader
	advance func(n int) error
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 && err == nil {
		err = r.advance(n)
	}
	return n, err
}

// inherit gives an unreadable file the sum of an earlier entry, if only its metadata has
// changed since. Such a sum never justifies overwriting the file with other contents.
func inherit(e, earlier *files.Entry) {
	if unsaved(e) && e.Err != "" && saved(earlier) && !replaced(e, earlier) && e.Size == earlier.Size && e.MTime == earlier.MTime {
		e.Sum, e.Database = earlier.Sum, earlier.Database
	}
}
