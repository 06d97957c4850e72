package undo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/undo/disk"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// An action may fill the disk that holds the store. Its record and its undo must still be written.

const (
	reserveBase     = 1 << 20
	reservePerEntry = 128 // of a list of changes
	nearlyFull      = 8 << 20
	leastSpare      = 64 << 10
)

// spare is how much of the disk belay allows itself for what it can do without.
func (s *Store) spare() int64 { return max(disk.Free(s.dir)/2, leastSpare) }

// reserve sets room aside while the action runs. The lock's file holds it, so that it goes with the claim.
func (p *Pending) reserve() {
	disk.Reserve(p.claim.path+lockSuffix, min(reserveBase+reservePerEntry*int64(len(p.before)), p.spare()))
}

// freeReserve gives that room back.
func (c *claim) freeReserve() { _ = os.Truncate(c.path+lockSuffix, 0) }

// holdRoom keeps a reserve between actions on a disk that is nearly full, where other programs would soon take it.
func (s *Store) holdRoom() {
	if spare := s.spare(); spare < nearlyFull {
		disk.Reserve(s.path(reserveName), min(reserveBase, spare))
	} else {
		s.freeRoom()
	}
}

func (s *Store) freeRoom() { _ = os.Remove(s.path(reserveName)) }

// ifFull adds the remedy to an error that a full disk has caused.
func ifFull(err error) error {
	if !errors.Is(err, syscall.ENOSPC) {
		return err
	}
	return hint.Errorf("free a megabyte on that disk, and run the same command again", "%w", err)
}

// affordable keeps the files that the disk has room for. Where that is in doubt it tries
// them out, smallest first, since contents may compress or be in the store already.
func (v view) affordable(ctx context.Context, store *objects.Session, todo, earlier []*files.Entry) ([]*files.Entry, error) {
	var total int64
	for _, e := range todo {
		total += room(e)
	}
	spare := v.spare()
	if total <= spare {
		return todo, nil
	}
	store.Thorough = true
	trial, err := store.Trial(spare)
	if err != nil {
		return nil, err
	}
	defer trial.Close()
	slices.SortStableFunc(todo, func(a, b *files.Entry) int { return cmp.Compare(room(a), room(b)) })
	tried := make([]*files.Entry, len(todo))
	for i, e := range todo {
		tried[i] = clone(e)
	}
	err = v.save(ctx, trial, tried, nil, earlier)
	var kept []*files.Entry
	for i, e := range tried {
		if saved(e) || e.Err != "" {
			kept = append(kept, todo[i])
		}
	}
	return kept, err
}

// noteExpendable marks the files with which an action filled the disk, so that undo may displace them without a copy.
// They must be its own work beyond doubt: its text named them, or a directory that it made, and it consumed nothing unsaved.
// What was written in full is never marked, as it may since have become the only copy of something.
func (p *Pending) noteExpendable(ctx context.Context, set *changeSet) {
	in := p.intent
	if !p.filled || p.Target != host.LocalName || in.irreversible() {
		return
	}
	here, err := p.Files.Scan(ctx, files.Query{Points: p.own()[:1]})
	if err != nil || len(here.Entries) == 0 {
		return
	}
	named, made := setOf(in.area.Trees), pathSet{}
	for i, c := range set.changes {
		if named[c.path] && c.before == nil {
			made[c.path] = true
		}
		set.changes[i].expendable = is(c.after, files.File) && c.after.Dev == here.Entries[0].Dev && (named[c.path] || made.covers(c.path))
	}
}
