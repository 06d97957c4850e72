package undo

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/undo/disk"
	"belay/internal/undo/objects"
)

// A Record is one action in the ledger.
type Record struct {
	ID, Task, TaskText, Target, Workspace, Dir, Command, Class, Uncovered string

	Time        time.Time
	Undoable    event.Coverage
	Undone      bool
	Interrupted bool
	Changes     []Change
}

// A Change is what happened to one path.
type Change struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

// The values of Change.Status and FileDiff.Status.
const (
	Created  = "created"
	Modified = "modified"
	Deleted  = "deleted"
)

// MarshalJSON gives a line of `belay log --json`.
func (r Record) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		ID          string         `json:"id"`
		Task        string         `json:"task"`
		Time        time.Time      `json:"time"`
		Target      string         `json:"target"`
		Command     string         `json:"command"`
		Class       string         `json:"class"`
		Undoable    bool           `json:"undoable"`
		Undone      bool           `json:"undone"`
		Changes     []Change       `json:"changes"`
		Coverage    event.Coverage `json:"coverage"`
		Uncovered   string         `json:"uncovered,omitempty"`
		TaskText    string         `json:"task_text,omitempty"`
		Workspace   string         `json:"workspace,omitempty"`
		Dir         string         `json:"dir,omitempty"`
		Interrupted bool           `json:"interrupted,omitempty"`
	}{r.ID, r.Task, r.Time, r.Target, r.Command, r.Class, r.Undoable == event.Undoable, r.Undone,
		append([]Change{}, r.Changes...), r.Undoable, r.Uncovered, r.TaskText, r.Workspace, r.Dir, r.Interrupted})
}

// Summary says in one line what changed, or is empty if nothing did.
func (r Record) Summary() string {
	var parts []string
	for _, status := range []string{Modified, Created, Deleted} {
		if paths := pathsWith(r.Changes, status); len(paths) > 0 {
			parts = append(parts, status+" "+describe(paths, r.base()))
		}
	}
	return strings.Join(parts, "; ")
}

// base is the directory that paths are shown from.
func (r Record) base() string {
	if r.Workspace != "" {
		return r.Workspace
	}
	return r.Dir
}

func pathsWith(changes []Change, status string) (paths []string) {
	for _, c := range changes {
		if c.Status == status {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// describe names a few paths, letting a directory, or a git directory, stand for all in it.
func describe(paths []string, dir string) string {
	tops, inGit := pathSet{}, map[string]int{}
	for _, p := range paths {
		inGit[gitDirOf(p, nil)]++
	}
	for _, p := range paths {
		if git := gitDirOf(p, nil); git != "" && p != git && inGit[git] > 1 {
			p = git + "/…" // "removed .git" would say that the repository is gone
		}
		tops[p] = true
	}
	names := tops.outermost()
	if len(names) == len(paths) {
		return some(names, dir)
	}
	return fmt.Sprintf("%s (%d paths)", some(names, dir), len(paths))
}

type verb uint8

const (
	did verb = iota
	undid
	redid
)

// An item is a record as the ledger holds it: an action, an undo or a redo.
type item struct {
	Record
	verb      verb
	sudo      bool
	long      bool // others may well have written files meanwhile
	recovered bool // recorded by a later process; of an undo or redo, only its plan is known
	count     int  // of its changes, without the quiet ones
	changes   objects.Sum
	effects   []effect // of an undo or redo
	finishes  string   // the recovered undo or redo that this one completes

	// The rest follows from later items.
	left     []string // the paths that are still to be taken back, after conflicts
	stuck    bool     // a second try left them too
	named    bool     // an undo has said that this cannot be taken back
	reversed bool     // some of it has been taken back
	finished bool
}

// An effect is what an undo did to an action, or a redo to an undo.
type effect struct {
	id    string
	tried int // how many paths were left before; 0 on the first try
	left  []string
}

func (it *item) code(c *disk.Codec) {
	for _, field := range []*string{&it.ID, &it.Task, &it.Workspace, &it.Dir} {
		c.Path(field)
	}
	for _, field := range []*string{&it.TaskText, &it.Target, &it.Command, &it.Class, &it.Uncovered, (*string)(&it.Undoable), &it.finishes} {
		c.String(field)
	}
	nanos := it.Time.UnixNano()
	if disk.Int(c, &nanos); c.Reading() {
		it.Time = time.Unix(0, nanos)
	}
	disk.Int(c, &it.verb)
	disk.Int(c, &it.count)
	c.Flags(&it.Interrupted, &it.sudo, &it.long, &it.recovered)
	c.Sum(&it.changes)
	disk.Slice(c, &it.effects, func(e *effect) {
		c.String(&e.id)
		disk.Int(c, &e.tried)
		disk.Slice(c, &e.left, c.Path)
	})
}

func (s *Store) ledgerSize() int64 {
	info, err := os.Stat(s.path(ledgerName))
	if err != nil {
		return 0
	}
	return info.Size()
}

func (s *Store) appendItem(it *item) error {
	frame := disk.Frame(nil, disk.Encode(it.code))
	if err := disk.Locked(s.path(ledgerLock), func() error { return disk.Append(s.path(ledgerName), frame) }); err != nil {
		return err
	}
	return disk.Sync(s.path(ledgerName))
}

// A ledger is all items, oldest first.
type ledger struct {
	items     []*item
	byID      map[string]*item
	damagedAt int // how many items precede the last damage, or -1
	size      int64
}

func (s *Store) readLedger() (*ledger, error) {
	var data []byte
	err := disk.Locked(s.path(ledgerLock), func() (err error) {
		data, err = disk.Read(s.path(ledgerName))
		return err
	})
	if err != nil {
		return nil, err
	}
	frames, damagedAt := disk.Frames(data)
	l := &ledger{byID: map[string]*item{}, damagedAt: damagedAt, size: int64(len(data))}
	for _, frame := range frames {
		it := new(item)
		if disk.Decode(frame, it.code) != nil {
			l.damagedAt = max(l.damagedAt, len(l.items))
			continue
		}
		at := len(l.items)
		for it.recovered && at > 0 && l.items[at-1].Time.After(it.Time) {
			at--
		}
		l.items, l.byID[it.ID] = slices.Insert(l.items, at, it), it
	}
	l.replay()
	return l, nil
}

// replay works out what stands undone: first which undos were redone, then what the others took back.
func (l *ledger) replay() {
	for _, v := range []verb{redid, undid} {
		for _, it := range l.items {
			if first := l.byID[it.finishes]; first != nil {
				first.finished = true
			}
			if it.verb != v || it.recovered || it.reversed {
				continue
			}
			for _, e := range it.effects {
				if target := l.byID[e.id]; target != nil && len(target.left) == e.tried {
					target.takenBack(e.left)
					target.reversed = target.reversed || target.Undone || it.count > 0
				}
			}
		}
	}
}

func (it *item) takenBack(left []string) {
	if it.verb == did && it.count == 0 {
		it.named = true
		return
	}
	it.stuck = len(left) > 0 && len(left) == len(it.left)
	it.Undone, it.left = len(left) == 0, left
}

// since returns the items that were appended after l was read.
func (s *Store) since(l *ledger) ([]*item, error) {
	if s.ledgerSize() == l.size {
		return nil, nil
	}
	now, err := s.readLedger()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(now.items, func(it *item) bool { return l.byID[it.ID] != nil }), nil
}
