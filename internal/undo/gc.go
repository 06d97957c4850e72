package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/plain"
	"belay/internal/undo/disk"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// Freed is the result of a collection.
type Freed struct {
	Bytes   int64 `json:"bytes"`
	Actions int   `json:"actions"` // that can no longer be undone
	Left    int64 `json:"left"`    // the store's size now
}

func (f Freed) String() string {
	return fmt.Sprintf("freed %s and forgot %s; the undo store holds %s", plain.Bytes(f.Bytes), plain.Count(f.Actions, "old action"), plain.Bytes(f.Left))
}

// GC forgets what is past the age limit and then, oldest first, what is past the size
// cap. Nothing younger than a day is forgotten.
func (s *Store) GC(ctx context.Context) (Freed, error) {
	lock := flock.New(s.path(storeLock))
	if _, err := lock.TryLockContext(ctx, disk.Poll); err != nil {
		return Freed{}, err
	}
	defer lock.Close()
	s.freeRoom()
	defer s.holdRoom()
	freed, err := s.collect(ctx, 0)
	return freed, ifFull(err)
}

// collectIfDue collects, leaving room for wanted bytes, if none ran lately and the store is idle.
func (s *Store) collectIfDue(ctx context.Context, every time.Duration, wanted int64) bool {
	if info, err := os.Stat(s.path(sweptName)); err == nil && s.now().Sub(info.ModTime()).Abs() < every {
		return false
	}
	lock := flock.New(s.path(storeLock))
	if idle, _ := lock.TryLock(); !idle {
		return false
	}
	defer lock.Close()
	_, err := s.collect(ctx, wanted) // a failure shows as a full store, and in `belay gc`
	return err == nil
}

// A keepsake is a task or a tree: something that is kept or forgotten whole.
type keepsake struct {
	used  time.Time
	items []*item
	tree  string
}

func (s *Store) collect(ctx context.Context, wanted int64) (Freed, error) {
	start, now := s.size(), s.now()
	if err := errors.Join(disk.Append(s.path(sweptName), nil), os.Chtimes(s.path(sweptName), now, now), s.removeLeftovers()); err != nil {
		return Freed{}, err
	}
	l, err := s.readLedger()
	if err != nil {
		return Freed{}, err
	}
	sweeper, err := objects.NewSweeper(s.path(objectsDir))
	if err != nil {
		return Freed{}, err
	}
	defer sweeper.Close()
	m := &marker{Sweeper: sweeper}
	claims, err := s.claims()
	if err != nil {
		return Freed{}, err
	}
	inUse := pathSet{}
	for _, c := range claims {
		if c.intent != nil {
			inUse[c.intent.tree] = true
			m.entries(c.intent.before...)
			m.item(&c.intent.item)
		}
	}
	keepsakes, err := s.keepsakes(l, inUse)
	if err != nil {
		return Freed{}, err
	}
	limit := s.opts.MaxStoreBytes - min(wanted, s.opts.MaxStoreBytes)
	tight := objects.Usage(s.path(objectsDir)) > limit
	var dropped []keepsake
	for i, k := range keepsakes {
		age := now.Sub(k.used)
		young := age < day
		if young || age < time.Duration(s.opts.KeepDays)*day {
			m.keepsake(s, k)
			if young || m.size <= limit {
				continue
			}
			m.Unmark()
		}
		dropped = keepsakes[i:]
		break
	}
	if err := errors.Join(m.err, ctx.Err()); err != nil {
		return Freed{}, err
	}
	// Whatever names an object goes before the object does.
	forgotten, err := s.forget(l, dropped)
	if err == nil {
		err = sweeper.Sweep(ctx, tight)
	}
	left := s.size()
	return Freed{Bytes: max(start-left, 0), Actions: forgotten, Left: left}, err
}

// keepsakes lists tasks and trees, the most recently used first. An undo counts as use of its task.
func (s *Store) keepsakes(l *ledger, inUse pathSet) ([]keepsake, error) {
	var list []keepsake
	byTask := map[string]int{}
	for _, it := range l.items {
		at, ok := byTask[it.Task]
		for _, e := range it.effects {
			if target := l.byID[e.id]; target != nil && !ok {
				at, ok = byTask[target.Task]
			}
		}
		if !ok {
			at, list = len(list), append(list, keepsake{})
		}
		k := &list[at]
		if byTask[it.Task], k.items = at, append(k.items, it); it.Time.After(k.used) {
			k.used = it.Time
		}
	}
	trees, err := os.ReadDir(s.path(treesDir))
	for _, t := range trees {
		if info, err := t.Info(); inUse[t.Name()] {
			list = append(list, keepsake{used: s.now(), tree: t.Name()})
		} else if err == nil {
			list = append(list, keepsake{used: info.ModTime(), tree: t.Name()})
		}
	}
	slices.SortStableFunc(list, func(a, b keepsake) int { return b.used.Compare(a.used) })
	return list, err
}

func (s *Store) forget(l *ledger, dropped []keepsake) (actions int, err error) {
	gone := map[*item]bool{}
	for _, k := range dropped {
		if k.tree != "" {
			err = errors.Join(err, disk.Remove(s.path(treesDir, k.tree)))
			disk.SyncDir(s.path(treesDir))
		}
		for _, it := range k.items {
			if gone[it] = true; it.verb == did {
				actions++
			}
		}
	}
	if len(gone) == 0 || err != nil {
		return 0, err
	}
	var data []byte
	for _, it := range l.items {
		if !gone[it] {
			data = disk.Frame(data, disk.Encode(it.code))
		}
	}
	return actions, disk.Locked(s.path(ledgerLock), func() error { return disk.Replace(s.path(ledgerName), data) })
}

// removeLeftovers deletes what killed processes were writing.
func (s *Store) removeLeftovers() error {
	return disk.Locked(s.path(claimsLock), func() error {
		for _, dir := range []string{objectsDir, treesDir, claimsDir} {
			names, err := os.ReadDir(s.path(dir))
			if err != nil {
				return err
			}
			for _, name := range names {
				path := s.path(dir, name.Name())
				if strings.HasPrefix(name.Name(), disk.TempPrefix) {
					if err := disk.Remove(path); err != nil {
						return err
					}
				} else if dir == claimsDir {
					c := &claim{path: strings.TrimSuffix(path, lockSuffix)}
					if dead, _ := c.seize(); dead && c.intent == nil {
						c.release()
					} else if dead {
						c.abandon()
					}
				}
			}
		}
		return nil
	})
}

func (s *Store) size() (total int64) {
	_ = filepath.WalkDir(s.dir, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			if info, err := d.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// A marker marks what is kept, and adds up its size.
type marker struct {
	*objects.Sweeper
	size int64
	err  error
}

func (m *marker) mark(sum objects.Sum) {
	if m.err == nil {
		var size int64
		size, m.err = m.Mark(sum)
		m.size += size
	}
}

func (m *marker) entries(entries ...*files.Entry) {
	for _, e := range entries {
		if saved(e) {
			m.mark(e.Sum)
		}
	}
}

func (m *marker) item(it *item) {
	m.mark(it.changes)
	set, err := loadChanges(m.Session, it)
	if err != nil {
		if !errors.Is(err, objects.ErrDamaged) {
			m.err = err
		}
		return
	}
	for _, c := range set.changes {
		m.entries(c.before, c.after)
	}
}

func (m *marker) keepsake(s *Store, k keepsake) {
	m.Checkpoint()
	if k.tree != "" {
		m.entries(readTree(s.path(treesDir, k.tree)).entries...)
	}
	for _, it := range k.items {
		m.item(it)
	}
}
