package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

// An Assessment says beforehand how much of a scope a snapshot would hold.
type Assessment struct {
	Complete   bool // all contents are saved, though Uncovered may still warn of hard links
	OverBudget bool
	Uncovered  string // what would be left out, and why
}

// A survey is a scan of a scope, before any contents are read.
type survey struct {
	listing
	asked, area area // the latter with symlinks resolved and git directories added
	tree        *tree
	target      string
	sudo        bool
	ledger      int64 // its size before the scan
	finished    time.Time
}

const (
	maxLinks = 40
	// stillFresh is how long after a scan it can stand for one made now. A scan
	// takes time anyway; this is far too short for anyone to have answered a question.
	stillFresh = 10 * time.Millisecond
)

var errLinkLoop = errors.New("too many levels of symbolic links")

// Assess tells how well undo would cover an action. It saves nothing.
func (s *Store) Assess(ctx context.Context, place Place, scope Scope) (Assessment, error) {
	asked := areaOf(place, scope)
	if asked.empty() {
		return Assessment{Complete: true}, nil
	}
	if place.Files == nil {
		return Assessment{Uncovered: "files on " + place.Target + ", which undo cannot reach"}, nil
	}
	v := view{Store: s, Place: place}
	// On another machine, small named files come along, so that Begin needs no round trip of its own.
	far := place.Target != host.LocalName
	sv, err := v.survey(ctx, asked, far)
	if err != nil {
		return Assessment{}, err
	}
	b := v.budget(sv)
	if b.full && s.collectIfDue(ctx, time.Minute, b.wanted) {
		if sv, err = v.survey(ctx, asked, far); err != nil {
			return Assessment{}, err
		}
		b = v.budget(sv)
	}
	gaps := v.gaps(sv, b)
	sv.finished = time.Now()
	caveat, err := v.linkCaveat(ctx, sv)
	if err != nil {
		return Assessment{}, err
	}
	if len(asked.Roots) > 0 || far {
		s.mu.Lock()
		s.assessed = sv
		s.mu.Unlock()
	}
	over := len(b.left) > 0 || slices.ContainsFunc(sv.entries, func(e *files.Entry) bool { return e.Err == tooMany })
	return Assessment{Complete: gaps == "", OverBudget: over, Uncovered: strings.Trim(gaps+"; "+caveat, "; ")}, nil
}

// takeSurvey hands over the survey that Assess has just made of this area, if any.
func (v view) takeSurvey(asked area) *survey {
	v.mu.Lock()
	defer v.mu.Unlock()
	sv := v.assessed
	if sv == nil || sv.target != v.Target || sv.sudo != v.Sudo || !sv.asked.equal(asked) {
		return nil
	}
	v.assessed = nil
	return sv
}

// fresh reports whether neither time nor another action has passed since the survey.
func (v view) fresh(sv *survey) bool {
	return sv != nil && time.Since(sv.finished) < stillFresh && sv.ledger == v.ledgerSize() &&
		(len(sv.area.Roots) == 0 || sv.tree.current(v.path(treesDir, sv.tree.name)))
}

func (v view) survey(ctx context.Context, asked area, contents bool) (*survey, error) {
	sv := &survey{asked: asked, area: asked, tree: &tree{}, target: v.Target, sudo: v.Sudo, ledger: v.ledgerSize()}
	for tries := 0; ; tries++ {
		if len(asked.Roots) > 0 {
			sv.tree = v.loadTree(v.treeName(v.Target, sv.area.Roots[0]))
		}
		var err error
		if sv.listing, err = v.scan(ctx, sv.area, sv.tree.entries, v.maxEntries, contents); err != nil {
			return nil, err
		}
		behind := sv.area.throughLinks(sv.entries)
		if behind.equal(sv.area) {
			break
		}
		if sv.area = behind; tries == maxLinks {
			return nil, errLinkLoop
		}
	}
	if len(asked.Roots) == 0 {
		v.borrowSums(sv.entries)
		return sv, nil
	}
	dirs, err := v.outsideGitDirs(ctx, sv)
	if len(dirs) == 0 || err != nil {
		return sv, err
	}
	more, err := v.scan(ctx, area{Roots: dirs}, sv.tree.entries, v.maxEntries, false)
	sv.area.Roots, sv.entries = slices.Concat(sv.area.Roots, dirs), overlay(sv.entries, more.entries)
	return sv, err
}

// borrowSums spares reading large named paths that the workspace's tree already holds.
func (v view) borrowSums(entries []*files.Entry) {
	var size int64
	for _, e := range entries {
		size += e.Size + 4096
	}
	if size < 4<<20 || v.Workspace == "" {
		return
	}
	known := v.loadTree(v.treeName(v.Target, v.Workspace)).entries
	for i, e := range entries {
		if old := files.Find(known, e.Path); saved(old) && old.Unchanged(e) {
			entries[i] = old
		}
	}
}

// A budget divides the files that are not saved yet.
type budget struct {
	todo   []*files.Entry
	left   []string // files and directories that are left out
	wanted int64    // the room that saving all within the snapshot's limit would take
	full   bool     // the store has not that much
}

func (v view) budget(sv *survey) budget {
	var b budget
	limit := v.opts.MaxSnapshotBytes
	for _, e := range sv.entries {
		if saved(e) {
			limit -= room(e)
		} else if unsaved(e) && e.Err == "" {
			b.todo = append(b.todo, e)
		}
	}
	trees := sv.area.trees()
	b.todo, b.left, b.wanted = fit(b.todo, limit, trees)
	if free := v.free(); b.wanted > free {
		var more []string
		b.todo, more, _ = fit(b.todo, free, trees)
		b.left, b.full = append(b.left, more...), true
	}
	return b
}

func (s *Store) free() int64 {
	return max(s.opts.MaxStoreBytes-objects.Usage(s.path(objectsDir)), 0)
}

// fit leaves out the largest files and then, if that is not enough, the largest
// directories at the top of the trees, until the rest is within limit.
func fit(todo []*files.Entry, limit int64, trees pathSet) (kept []*files.Entry, left []string, total int64) {
	for _, e := range todo {
		total += room(e)
	}
	if limit = max(limit, 0); total <= limit {
		return todo, nil, total
	}
	groupOf := func(e *files.Entry) string {
		if room(e) <= limit/16 {
			return topOf(e.Path, trees)
		}
		return e.Path
	}
	sizes := map[string]int64{}
	for _, e := range todo {
		sizes[groupOf(e)] += room(e)
	}
	for group := range sizes {
		left = append(left, group)
	}
	slices.SortFunc(left, func(a, b string) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	n := 0
	for ; total > limit; n++ {
		total -= sizes[left[n]]
	}
	out := setOf(left[:n])
	return slices.DeleteFunc(slices.Clone(todo), func(e *files.Entry) bool { return out[groupOf(e)] }), left[:n], total
}

// topOf returns the entry at the top of one of the trees that holds path, or else path.
func topOf(path string, trees pathSet) string {
	for p := path; p != ""; p = parent(p) {
		if trees[parent(p)] {
			return p
		}
	}
	return path
}

// gaps describes what a snapshot leaves out.
func (v view) gaps(sv *survey, b budget) string {
	byReason := map[string][]string{}
	var reasons []string
	note := func(why string, paths ...string) {
		if len(byReason[why]) == 0 && len(paths) > 0 {
			reasons = append(reasons, why)
		}
		byReason[why] = append(byReason[why], paths...)
	}
	if b.full {
		note("the undo store is full", b.left...)
	} else {
		note("over the snapshot budget of "+plain.Bytes(v.opts.MaxSnapshotBytes), b.left...)
	}
	named := setOf(sv.area.Trees)
	for _, e := range sv.entries {
		switch {
		case e.Err != "":
			note(e.Err, e.Path)
		case e.Kind == files.Special && named.covers(e.Path):
			note("a socket or device", e.Path)
		}
	}
	if own := v.own(); v.Target == host.LocalName {
		for _, p := range sv.area.Trees {
			if within(p, own[0]) || within(own[1], p) || within(own[0], p) {
				note("belay's own files", p)
			}
		}
	}
	if slices.Contains(sv.area.all(), "/") {
		note("the whole machine", "/")
	}
	for i, why := range reasons {
		reasons[i] = fmt.Sprintf("%s (%s)", some(byReason[why], cmp.Or(v.Workspace, v.Dir)), why)
	}
	return strings.Join(reasons, "; ")
}

// some names the first few paths.
func some(paths []string, dir string) string {
	const few = 3
	var names []string
	for _, p := range paths[:min(len(paths), few)] {
		names = append(names, plain.Line(relative(p, dir)))
	}
	if len(paths) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-few)
	}
	return strings.Join(names, ", ")
}
