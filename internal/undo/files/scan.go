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

// A walk lists directories breadth first, so that a limit cuts off the deepest.
type walk struct {
	Query
	count atomic.Int64

	mu       sync.Mutex
	wake     *sync.Cond
	queue    []**Entry // directories to list, as their places in the result
	busy     int
	listings [][]*Entry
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
			w.queue = append(w.queue, &roots[len(roots)-1])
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
		entries, err := w.list(&reader, *dir)
		if err != nil && !missing(err) {
			unlisted := **dir
			unlisted.Err = Reason(err)
			*dir = &unlisted
		}
		w.mu.Lock()
		w.busy--
		w.add(entries)
		w.wake.Broadcast()
	}
}

func (w *walk) add(entries []*Entry) {
	if len(entries) == 0 {
		return
	}
	w.listings = append(w.listings, entries)
	for i, e := range entries {
		if e.Kind == Dir {
			w.queue = append(w.queue, &entries[i])
		}
	}
	if count := w.count.Add(int64(len(entries))); w.Progress != nil {
		w.Progress(int(count))
	}
}

// list describes one directory's entries, in order of name.
func (w *walk) list(r *dirReader, self *Entry) ([]*Entry, error) {
	dir := self.Path
	room := int(^uint(0) >> 1)
	if w.MaxEntries > 0 {
		room = w.MaxEntries - int(w.count.Load())
	}
	if room <= 0 {
		return nil, errTooMany
	}
	if err := r.open(dir); err != nil {
		return nil, err
	}
	defer r.close()
	prior := Children(w.Prior, dir)
	names := r.names[:0]
	if len(prior) <= room && Find(w.Prior, dir) == self && r.stampsDirs(self.Dev) {
		// An unchanged directory has the same names, and reading them costs as much as examining them.
		for _, e := range prior {
			names = append(names, e.Path[len(dir)+1:])
		}
	} else {
		var err error
		if names, err = r.read(names, room); err != nil {
			return nil, err
		}
		slices.Sort(names)
	}
	r.names = names
	entries := make([]*Entry, 0, len(names))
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
			entries = append(entries, e)
		}
	}
	return entries, nil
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
		w.listings = append(w.listings, roots[i:i+1])
	}
	slices.SortFunc(w.listings, func(a, b []*Entry) int { return Compare(a[0].Path, b[0].Path) })
	return slices.Concat(w.listings...)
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
