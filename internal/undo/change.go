package undo

import (
	"bytes"
	"fmt"

	"belay/internal/undo/disk"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// A change is both sides of one path.
type change struct {
	path          string
	before, after *files.Entry
	// quiet marks what is not worth a mention or a conflict: a directory's time, a refreshed
	// git index, or a path that is only noted because it belongs with one that changed.
	quiet  bool
	guards bool // a git index, which may come to need the objects that the action made
	// expendable marks a file that undo may displace even if there is no room to save it.
	expendable bool
	unit       string // the git directory or database that comes back whole or not at all
}

// A changeSet is all that one action changed.
type changeSet struct {
	changes []change // in files.Compare order
	seals   []seal
}

// A seal is the state of a git directory's references after an action.
type seal struct {
	dir string
	sum objects.Sum
}

func (s *changeSet) code(c *disk.Codec) {
	disk.Slice(c, &s.changes, func(ch *change) {
		hasBefore, hasAfter, inUnit := ch.before != nil, ch.after != nil, ch.unit != ""
		c.Flags(&hasBefore, &hasAfter, &inUnit, &ch.quiet, &ch.guards, &ch.expendable)
		if inUnit {
			c.Path(&ch.unit)
		}
		c.Path(&ch.path)
		if hasBefore {
			codeEntry(c, &ch.before)
			ch.path = ch.before.Path // one string serves both
		}
		if hasAfter {
			codeEntry(c, &ch.after)
			ch.path = ch.after.Path
		}
	})
	disk.Slice(c, &s.seals, func(s *seal) { c.Path(&s.dir); c.Sum(&s.sum) })
}

func (s *changeSet) save(store *objects.Session) (objects.Sum, error) {
	if len(s.changes) == 0 {
		return objects.Sum{}, nil
	}
	got, err := store.Save(bytes.NewReader(disk.Encode(s.code)), objects.Sum{})
	return got.Sum, err
}

func loadChanges(store *objects.Session, it *item) (*changeSet, error) {
	s := new(changeSet)
	if it.changes == (objects.Sum{}) {
		return s, nil
	}
	data, err := store.Bytes(it.changes)
	if err == nil {
		err = disk.Decode(data, s.code)
	}
	if err != nil {
		return nil, fmt.Errorf("the list of what %s changed cannot be read: %w", it.ID, err)
	}
	return s, nil
}

func (s *changeSet) public() (list []Change) {
	for _, c := range s.changes {
		if !c.quiet {
			list = append(list, Change{c.path, statusOf(c.before, c.after)})
		}
	}
	return list
}

func statusOf(before, after *files.Entry) string {
	switch {
	case before == nil:
		return Created
	case after == nil:
		return Deleted
	}
	return Modified
}
