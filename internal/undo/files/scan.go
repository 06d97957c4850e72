package files

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// localGrain covers the kernel's coarse clock, which stamps files up to a tick late.
const localGrain = 20 * time.Millisecond

var errTooMany = errors.New("too many files to scan")

// A pending is a directory that is yet to be listed.
type pending struct {
	place     **Entry // in the result
	unchanged bool
}

// A walk lists directories breadth first, so that a limit cuts off the deepest.
type walk struct {
	Query
	count atomic.Int64

	mu       sync.Mutex
	wake     *sync.Cond
	queue    []pending
	busy     int
	listings []run
}

// A run is entries of one directory, in order.
type run struct {
	dir     string
	entries []*Entry
}

func runOf(entries []*Entry) run {
	dir, _ := Split(entries[0].Path)
	return run{dir, entries}
}

func (local) Scan(ctx context.Context, q Query) (Listing, error) {
	out := Listing{Now: time.Now().UnixNano(), Grain: localGrain}
	w := &walk{Query: q}
	w.wake = sync.NewCond(&w.mu)
	roots := make([]*Entry, 0, len(q.Trees)+len(q.Points))
	for i, path := range slices.Concat(q.Trees, q.Points) {
		var now Entry
		if err := lstat(path, &now); missing(err) || slices.Contains(q.Skip, path) {
			continue
		} else if err != nil {
			now.Err = Reason(err)
		}
		dir, name := Split(path)
		roots = append(roots, describe(dir, name, &now, Find(q.Prior, path)))
		if i < len(q.Trees) && now.Kind == Dir {
			w.queue = append(w.queue, pending{&roots[len(roots)-1], roots[len(roots)-1] == Find(q.Prior, path)})
		}
	}
	if len(w.queue) > 0 {
		var running sync.WaitGroup
		for range workers() {
			running.Go(func() { w.work(ctx) })
		}
		running.Wait()
	}
	out.Entries = w.gather(Sort(roots))
	return out, ctx.Err()
}

func (w *walk) work(ctx context.Context) {
	var reader dirReader
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		for len(w.queue) == 0 && w.busy > 0 {
			w.wake.Wait()
		}
		if len(w.queue) == 0 || ctx.Err() != nil {
			return
		}
		dir := w.queue[0]
		w.queue = w.queue[1:]
		w.busy++
		w.mu.Unlock()
		entries, dirs, err := w.list(&reader, *dir.place, dir.unchanged)
		if err != nil && !missing(err) {
			unlisted := **dir.place
			unlisted.Err = Reason(err)
			*dir.place = &unlisted
		}
		w.mu.Lock()
		w.busy--
		w.queue = append(w.queue, dirs...)
		w.add(entries)
		w.wake.Broadcast()
	}
}

func (w *walk) add(entries []*Entry) {
	if len(entries) == 0 {
		return
	}
	w.listings = append(w.listings, runOf(entries))
	if count := w.count.Add(int64(len(entries))); w.Progress != nil {
		w.Progress(int(count))
	}
}

// list describes one directory's entries, in order of name, and returns the directories among them.
func (w *walk) list(r *dirReader, self *Entry, unchanged bool) (entries []*Entry, dirs []pending, err error) {
	dir := self.Path
	room := int(^uint(0) >> 1)
	if w.MaxEntries > 0 {
		room = w.MaxEntries - int(w.count.Load())
	}
	if room <= 0 {
		return nil, nil, errTooMany
	}
	if err := r.open(dir); err != nil {
		return nil, nil, err
	}
	defer r.close()
	prior := Children(w.Prior, dir)
	names := r.names[:0]
	if unchanged && len(prior) <= room && r.stampsDirs(self.Dev) {
		// An unchanged directory has the same names, and reading them costs as much as examining them.
		for _, e := range prior {
			names = append(names, e.Path[len(dir)+1:])
		}
	} else {
		if names, err = r.read(names, room); err != nil {
			return nil, nil, err
		}
		slices.Sort(names)
	}
	r.names = names
	entries = make([]*Entry, 0, len(names))
	for _, name := range names {
		var now Entry
		if err := r.lstat(name, &now); missing(err) {
			continue
		} else if err != nil {
			now.Err = Reason(err)
		}
		for len(prior) > 0 && prior[0].Path[len(dir)+1:] < name {
			prior = prior[1:]
		}
		var old *Entry
		if len(prior) > 0 && prior[0].Path[len(dir)+1:] == name {
			old = prior[0]
		}
		if e := describe(dir, name, &now, old); !slices.Contains(w.Skip, e.Path) {
			if entries = append(entries, e); e.Kind == Dir {
				dirs = append(dirs, pending{&entries[len(entries)-1], e == old})
			}
		}
	}
	return entries, dirs, nil
}

// describe returns old if it still holds, and otherwise completes what lstat found.
func describe(dir, name string, now, old *Entry) *Entry {
	if old != nil && old.Unchanged(now) {
		return old
	}
	e := *now
	e.Path = dir + "/" + name
	if e.Kind != Unknown {
		complete(&e)
	}
	return &e
}

// gather joins the listings and the sorted roots in Compare order.
func (w *walk) gather(roots []*Entry) []*Entry {
	for i := range roots {
		w.listings = append(w.listings, runOf(roots[i:i+1]))
	}
	slices.SortFunc(w.listings, func(a, b run) int {
		if c := strings.Compare(a.dir, b.dir); c != 0 {
			return c
		}
		return strings.Compare(a.entries[0].Path, b.entries[0].Path)
	})
	all := make([]*Entry, 0, int(w.count.Load())+len(roots))
	for _, r := range w.listings {
		all = append(all, r.entries...)
	}
	return all
}

func missing(err error) bool {
	return err != nil && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR))
}

// Reason is the cause of a file error without its operation and path: "permission denied".
func Reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return strings.TrimSpace(err.Error())
}
