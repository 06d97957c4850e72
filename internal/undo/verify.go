package undo

import (
	"context"
	"fmt"
	"os"

	"belay/internal/plain"
	"belay/internal/undo/disk"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// Verify reads back all that an undo or redo could need, and describes what is damaged.
// Later snapshots do not rely on what it finds damaged.
func (s *Store) Verify(ctx context.Context) (problems []string, err error) {
	err = s.withObjects(ctx, func(*objects.Session) error {
		// Records are read before the contents, which were written before them.
		l, err := s.readLedger()
		if err != nil {
			return err
		}
		if l.damagedAt >= 0 {
			problems = append(problems, "part of the ledger is damaged")
		}
		claims, err := s.claims()
		if err != nil {
			return err
		}
		names, err := os.ReadDir(s.path(treesDir))
		if err != nil {
			return err
		}
		v := verifier{ctx: ctx, sound: map[objects.Sum]bool{}}
		for _, name := range names {
			entries := readTree(s.path(treesDir, name.Name())).entries
			if err := s.verifyWith(&v, func() { v.entries("a workspace's snapshot", entries...) }); err != nil {
				return err
			}
		}
		err = s.verifyWith(&v, func() { v.records(l, claims) })
		problems = append(problems, v.problems...)
		return err
	})
	return problems, err
}

// verifyWith runs checks on the contents as they are now.
func (s *Store) verifyWith(v *verifier, checks func()) (err error) {
	if v.store, err = objects.Open(s.path(objectsDir)); err != nil {
		return err
	}
	defer v.store.Close()
	known := len(v.problems)
	if checks(); v.ctx.Err() != nil || len(v.problems) == known {
		return v.ctx.Err()
	}
	return s.distrust(v.store)
}

type verifier struct {
	ctx      context.Context
	store    *objects.Session
	sound    map[objects.Sum]bool
	problems []string
}

func (v *verifier) records(l *ledger, claims []*claim) {
	faults, err := v.store.Faults()
	if v.problems = append(v.problems, faults...); err != nil {
		v.problems = append(v.problems, err.Error())
	}
	for _, c := range claims {
		if c.intent != nil {
			v.entries("an unfinished action", c.intent.before...)
		}
	}
	for _, it := range l.items {
		set, err := loadChanges(v.store, it)
		if err != nil {
			v.problems = append(v.problems, err.Error())
			continue
		}
		var entries []*files.Entry
		for _, c := range set.changes {
			entries = append(entries, c.before, c.after)
		}
		v.entries(fmt.Sprintf("%s (%s)", it.ID, brief(it.Command)), entries...)
	}
}

func (v *verifier) entries(owner string, entries ...*files.Entry) {
	bad := pathSet{}
	for _, e := range entries {
		if !saved(e) || v.ctx.Err() != nil {
			continue
		}
		sound, checked := v.sound[e.Sum]
		if !checked {
			sound = v.store.Check(e.Sum) == nil
			v.sound[e.Sum] = sound
		}
		if !sound {
			bad[e.Path] = true
		}
	}
	if len(bad) > 0 {
		v.problems = append(v.problems, fmt.Sprintf("%s has damaged copies of %s: %s", owner, plain.Count(len(bad), "file"), some(bad.sorted(), "")))
	}
}

// distrust makes later snapshots read every file again and check what they reuse.
func (s *Store) distrust(store *objects.Session) error {
	if err := store.NoteDamage(); err != nil {
		return err
	}
	return disk.Locked(s.path(claimsLock), func() error {
		claims, err := s.claims()
		if err != nil {
			return err
		}
		inUse := pathSet{}
		for _, c := range claims {
			if len(c.area.Roots) > 0 {
				inUse[s.treeName(c.target, c.area.Roots[0])] = true
			}
		}
		names, err := os.ReadDir(s.path(treesDir))
		for _, name := range names {
			if err == nil && !inUse[name.Name()] {
				err = disk.Remove(s.path(treesDir, name.Name()))
			}
		}
		return err
	})
}
