package undo

import (
	"context"
	"errors"
	"slices"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// ErrNothing means that the selection holds nothing to undo, redo or show.
var ErrNothing = errors.New("nothing to undo")

type nothingError string

func (e nothingError) Error() string        { return string(e) }
func (e nothingError) Is(target error) bool { return target == ErrNothing }

// Reach connects to a target's files. It may be called for several targets at once.
type Reach func(ctx context.Context, target string, sudo bool) (files.System, error)

// A Selection picks from the ledger. Without an ID it means the newest task of this
// workspace (or directory) and these targets; fields left empty do not narrow it.
type Selection struct {
	ID             string
	Step           bool // the task's last action on each target
	Targets        []string
	Workspace, Dir string
	Reach          Reach // nil reaches this machine only
}

func (sel Selection) reach(ctx context.Context, target string, sudo bool) (files.System, error) {
	if sel.Reach == nil && target == host.LocalName {
		return files.Local(), nil
	}
	if sel.Reach != nil {
		if system, err := sel.Reach(ctx, target, sudo); system != nil || err != nil {
			return system, err
		}
	}
	return nil, hint.Errorf("connect to it and try again", "the files of %s cannot be reached", target)
}

func (sel Selection) onTarget(it *item) bool {
	return len(sel.Targets) == 0 || slices.Contains(sel.Targets, it.Target)
}

func (sel Selection) matches(it *item) bool {
	switch {
	case sel.ID != "":
		return it.ID == sel.ID || it.Task == sel.ID
	case !sel.onTarget(it):
		return false
	case sel.Workspace == "" && sel.Dir == "":
		return true
	case it.Target != host.LocalName && len(sel.Targets) > 0:
		return it.Workspace == "" || sel.Workspace == "" || it.Workspace == sel.Workspace
	case it.Workspace != "": // its directory counts too: an action that makes or removes a .git moves the workspace
		return it.Workspace == sel.Workspace || it.Workspace == sel.Dir || it.Dir == sel.Dir
	}
	return it.Dir == sel.Dir || sel.Workspace != "" && within(it.Dir, sel.Workspace)
}

// among returns the matching items, oldest first. A task counts whole even if it moved elsewhere.
func (sel Selection) among(l *ledger) []*item {
	tasks := pathSet{}
	for _, it := range l.items {
		if sel.matches(it) && (sel.ID == "" || it.Task == sel.ID) {
			tasks[it.Task] = true
		}
	}
	all := filter(l.items, func(it *item) bool { return it.ID == sel.ID || tasks[it.Task] })
	if here := filter(all, sel.onTarget); len(here) > 0 {
		return here
	}
	return all
}

func filter(items []*item, keep func(*item) bool) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !keep(it) })
}

// settled returns the ledger once it has what crashed processes did within the selection.
func (s *Store) settled(ctx context.Context, sel Selection, m *meter) (*ledger, error) {
	claims, err := s.claims()
	if err != nil {
		return nil, err
	}
	var failed error
	for _, c := range claims {
		if c.intent == nil || !sel.matches(&c.intent.item) && (sel.ID == "" || c.intent.verb == did) {
			continue
		}
		in := c.intent
		if dead, err := c.seize(); err != nil {
			return nil, err
		} else if !dead {
			continue
		}
		v := view{Store: s, Place: Place{Target: c.target}, meter: m}
		if in.verb == did && !in.area.empty() {
			v.Files, err = sel.reach(ctx, c.target, in.sudo)
		}
		if err != nil {
			c.abandon()
		} else {
			err = v.settle(ctx, c)
		}
		if err != nil {
			failed, err = hint.Errorf("its snapshot is kept: mend that, and try again", "%q was cut short, and what it did cannot be worked out: %w", brief(in.Command), err), nil
		}
	}
	l, err := s.readLedger()
	return l, errors.Join(err, failed)
}

// Log lists the selection's actions, oldest first.
func (s *Store) Log(sel Selection) ([]Record, error) {
	// Listing connects nowhere: what cannot be settled from here is listed from its intent.
	ctx := context.Background()
	sel.Reach = func(_ context.Context, target string, sudo bool) (files.System, error) {
		if target == host.LocalName && !sudo {
			return files.Local(), nil
		}
		return nil, errors.ErrUnsupported
	}
	l, err := s.settled(ctx, sel, nil)
	if l == nil {
		return nil, err
	}
	if err != nil {
		claims, _ := s.claims()
		for _, c := range claims {
			if c.intent != nil && l.byID[c.intent.ID] == nil {
				c.intent.Interrupted = true
				l.items = append(l.items, &c.intent.item)
			}
		}
	}
	var records []Record
	err = s.withObjects(ctx, func(store *objects.Session) error {
		for _, it := range filter(sel.among(l), func(it *item) bool { return it.verb == did }) {
			if set, err := loadChanges(store, it); err == nil {
				it.Changes = set.public()
			} else {
				it.fallShort("everything, as its record is damaged", false)
			}
			records = append(records, it.Record)
		}
		return nil
	})
	return records, err
}

// A choice is what one undo or redo works on.
type choice struct {
	items  []*item // oldest first
	passed []*item // newer actions that left no file to take back, but did something else
}

// choose picks the actions to undo, or with verb undid the undos to redo.
func (l *ledger) choose(sel Selection, of verb, force bool) (choice, error) {
	pool := sel.among(l)
	if sel.ID != "" && len(pool) == 0 {
		return choice{}, hint.Errorf("belay log --all lists the ids; old ones are collected", "no task or action has the id %q", sel.ID)
	}
	if sel.ID != "" && of == undid {
		pool = l.withUndosOf(pool)
	}
	retried := pathSet{} // --force right after conflicts means those conflicts
	if force && len(pool) > 0 {
		for _, e := range pool[len(pool)-1].effects {
			retried[e.id] = true
		}
	}
	pool = filter(pool, func(it *item) bool { return it.verb == of && !it.Undone && !it.named })
	var c choice
	for _, it := range slices.Backward(pool) {
		if it.count == 0 || it.stuck && sel.ID == "" && !retried[it.ID] {
			if it.count == 0 && it.irreversible() {
				c.passed = append(c.passed, it)
			}
			continue
		}
		if sel.ID == "" && l.damagedAt > slices.Index(l.items, it) {
			return choice{}, hint.Errorf("name the task to take back; belay log lists them", "the newest part of the ledger is damaged, so the last task is not known")
		}
		c.items = filter(pool, func(other *item) bool { return other.Task == it.Task })
		if sel.Step && of == did {
			c.items = lastSteps(c.items)
		}
		c.passed = filter(c.passed, func(other *item) bool { return !slices.Contains(c.items, other) })
		return c, nil
	}
	switch {
	case len(c.passed) > 0:
		return c, nil
	case of == undid:
		return c, nothingError("nothing to redo")
	case sel.ID != "":
		return c, nothingError("nothing to undo: " + sel.ID + " changed no file, or is undone already")
	}
	return c, ErrNothing
}

// withUndosOf returns the undos that are among items or took one of them back.
func (l *ledger) withUndosOf(items []*item) []*item {
	ids := pathSet{}
	for _, it := range items {
		ids[it.ID] = true
	}
	return filter(l.items, func(it *item) bool {
		return ids[it.ID] || slices.ContainsFunc(it.effects, func(e effect) bool { return ids[e.id] })
	})
}

// lastSteps keeps each target's last action that changed something.
func lastSteps(items []*item) []*item {
	last := map[string]*item{}
	for _, it := range items {
		if it.count > 0 {
			last[it.Target] = it
		}
	}
	return filter(items, func(it *item) bool { return last[it.Target] == it })
}

// unfinished returns the undos and redos in the selection that a crash cut short.
func (l *ledger) unfinished(sel Selection) []*item {
	return filter(l.withUndosOf(l.withUndosOf(sel.among(l))), func(it *item) bool {
		return it.verb != did && it.recovered && !it.finished && !it.reversed
	})
}
