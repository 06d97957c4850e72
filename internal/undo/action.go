package undo

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/undo/disk"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// longAction is the time after which someone else may well have written files during an action.
const longAction = 30 * time.Second

// An Intent describes an action that is about to run.
type Intent struct {
	Task, TaskText, Command, Class string
	Undoable                       event.Coverage // what the user was told
	Uncovered                      string
}

// An Ending says how an action ended.
type Ending struct{ Interrupted bool }

// A Pending is an action between its snapshot and its record.
type Pending struct {
	view
	claim  *claim
	intent *intent
	tree   *tree
	before []*files.Entry
	began  time.Time
	filled bool // the store's disk was full when the action ended
	// restored, after an undo or redo, is what each path was made to be.
	restored map[string]*files.Entry
	// overrode marks a redo that overwrote later changes. It is recorded as an action too, so that undo brings them back.
	overrode bool
}

// Begin saves the scope and records the intent. It waits for actions whose scopes overlap,
// and keeps later ones waiting until End. It fails rather than save less than was promised.
func (s *Store) Begin(ctx context.Context, place Place, scope Scope, what Intent, progress Progress) (*Pending, error) {
	const maxText = 4000
	in := &intent{item: item{sudo: place.Sudo, Record: Record{
		ID: NewID(), Task: what.Task, TaskText: plain.Clip(what.TaskText, maxText), Target: place.Target,
		Workspace: place.Workspace, Dir: place.Dir, Command: what.Command, Class: what.Class,
		Undoable: what.Undoable, Uncovered: what.Uncovered,
	}}}
	in.Task = cmp.Or(in.Task, in.ID)
	asked := areaOf(place, scope)
	if place.Files == nil && !asked.empty() {
		asked = area{}
		in.fallShort("files on "+place.Target+", which undo cannot reach", false)
	}
	p := &Pending{view: view{s, place, newMeter(progress)}, intent: in}
	if err := p.snapshot(ctx, asked, false); err != nil {
		if errors.Is(err, syscall.ENOSPC) {
			s.collectIfDue(ctx, 0, 0) // half a snapshot must not keep the disk full
		}
		return nil, err
	}
	p.reserve()
	p.began = time.Now()
	return p, nil
}

// Warm takes a workspace's snapshot ahead of need, unless it is busy, over the budget or short of room.
func (s *Store) Warm(ctx context.Context, place Place) {
	if asked := areaOf(place, Scope{Workspace: true}); place.Files != nil && !asked.empty() {
		p := &Pending{view: view{Store: s, Place: place}}
		if p.snapshot(ctx, asked, true) == nil { // Begin meets any failure again, and reports it
			p.claim.release()
		}
	}
}

var errMoved = errors.New("the area to snapshot keeps changing")

// snapshot claims and saves an area. A survey may show that it really lies elsewhere
// or reaches further; then that is claimed instead.
func (p *Pending) snapshot(ctx context.Context, asked area, warming bool) error {
	if len(asked.Roots) > 0 && objects.Shrunk(p.path(objectsDir)) {
		if err := p.withObjects(ctx, p.distrust); err != nil {
			return err
		}
	}
	sv, claimed := p.takeSurvey(asked), asked
	if sv != nil {
		claimed = sv.area
	}
	for range 4 {
		var err error
		if p.claim, err = p.view.claim(ctx, claimed, warming); err != nil {
			return err
		}
		err = p.withObjects(ctx, func(store *objects.Session) (err error) {
			if asked.empty() {
				return p.declare()
			}
			if !p.fresh(sv) {
				if sv, err = p.survey(ctx, asked, true); err != nil {
					return err
				}
			}
			if !sv.area.equal(claimed) {
				claimed, sv = sv.area, nil
				return errMoved
			}
			return p.capture(ctx, store, sv, warming)
		})
		if err != nil {
			p.claim.release()
		}
		if !errors.Is(err, errMoved) {
			return err
		}
	}
	return errMoved
}

// capture writes contents, then the tree, then the intent.
func (p *Pending) capture(ctx context.Context, store *objects.Session, sv *survey, warming bool) error {
	b := p.budget(sv)
	if warming && (len(b.left) > 0 || b.wanted > p.spare()) {
		return nil
	}
	store.Thorough = len(sv.area.Roots) > 0
	if err := p.save(ctx, store, b.todo, sv.contents, sv.tree.entries); err != nil {
		return err
	}
	if err := store.Commit(); err != nil {
		return err
	}
	sv.entries = dropVanished(sv.entries)
	inside, outside := split(sv.entries, sv.area.Roots)
	if len(sv.area.Roots) > 0 {
		var err error
		if p.tree, err = p.saveTree(sv.tree, inside); err != nil || warming {
			return err
		}
		p.intent.tree, p.intent.treeSum = p.tree.name, p.tree.sum
	}
	if gaps := p.gaps(sv, b); gaps != "" {
		if p.intent.Undoable == event.Undoable {
			return hint.Errorf("try again, to see what undo will cover", "it was to be undoable, but this cannot be saved: %s", gaps)
		}
		p.intent.fallShort(gaps, true)
	}
	p.before, p.intent.area, p.intent.before = sv.entries, sv.area, outside
	return p.declare()
}

func (p *Pending) declare() error {
	p.intent.Time = p.now()
	err := p.claim.declare(p.intent)
	if p.ledgerSize() == 0 { // the store may be new
		disk.SyncDir(p.dir)
	}
	return err
}

// fallShort notes something that undo does not cover.
func (it *item) fallShort(what string, partly bool) {
	if !strings.Contains(it.Uncovered, what) {
		it.Uncovered = strings.TrimPrefix(it.Uncovered+"; "+what, "; ")
	}
	if !partly {
		it.Undoable = event.NotUndoable
	} else if it.Undoable != event.NotUndoable {
		it.Undoable = event.Partly
	}
}

// End records what the action changed. If it fails, the snapshot is kept, and the
// next undo or action there makes the comparison.
func (p *Pending) End(ctx context.Context, how Ending) (Record, error) {
	if p.claim == nil {
		return p.intent.Record, errors.New("the action has already ended")
	}
	claim := p.claim
	p.claim, p.meter = nil, newMeter(p.meter.report)
	p.intent.Interrupted, p.intent.long = how.Interrupted, time.Since(p.began) > longAction
	p.filled = disk.Free(p.dir) < reserveBase
	claim.freeReserve()
	if err := p.record(ctx); err != nil {
		claim.abandon()
		return p.intent.Record, err
	}
	claim.release()
	p.collectIfDue(ctx, day, 0)
	p.holdRoom()
	return p.intent.Record, nil
}

// record compares the area with its snapshot, and writes contents, then the ledger, then the tree.
func (p *Pending) record(ctx context.Context) error {
	in := p.intent
	return p.withObjects(ctx, func(store *objects.Session) error {
		if in.area.empty() {
			return p.appendItem(&in.item)
		}
		store.Thorough = len(in.area.Roots) > 0
		set, after, err := p.compare(ctx, store)
		if err != nil {
			return err
		}
		in.Changes = set.public()
		if in.changes, err = set.save(store); err != nil {
			return err
		}
		in.count = max(in.count, len(in.Changes))
		if err := store.Commit(); err != nil {
			return err
		}
		if p.overrode {
			action := in.item
			action.ID, action.verb, action.effects, action.Command = NewID(), did, nil, "belay redo --force"
			if err := p.appendItem(&action); err != nil {
				return err
			}
		}
		if err := p.appendItem(&in.item); err != nil {
			return err
		}
		if p.tree != nil {
			inside, _ := split(after, in.area.Roots)
			_, _ = p.saveTree(p.tree, inside) // it is only a cache again
		}
		return nil
	})
}

func brief(command string) string { return plain.Clip(plain.Line(command), 72) }
