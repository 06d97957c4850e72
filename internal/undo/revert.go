package undo

import (
	"cmp"
	"slices"

	"belay/internal/undo/files"
)

// A step is one ledger item to take back.
type step struct {
	*item
	set      *changeSet
	halfDone bool
}

// revert takes one step back in the draft, and returns the paths that conflicts left as they were.
func (d *draft) revert(st step) (left []string, err error) {
	rulings, err := d.ruleAll(st, false, nil)
	if err != nil {
		return nil, err
	}
	blocked := d.blockedUnits(st, rulings)
	if d.force {
		if rulings, err = d.ruleAll(st, true, blocked); err != nil {
			return nil, err
		}
		st.set = &changeSet{changes: st.set.changes} // the seals are overridden
		blocked = d.blockedUnits(st, rulings)
	}
	for i := range rulings {
		if r := &rulings[i]; r.unit != "" {
			if why, ok := blocked[r.unit]; ok {
				*r = ruling{change: r.change, conflict: why.conflict, lost: why.lost}
			}
		}
	}
	d.fitTogether(rulings, d.force) // again, since a unit that stays keeps its directories
	unsettled := pathSet{}          // directories that keep their times, as they keep entries
	for _, r := range rulings {
		if r.conflict != "" || r.stays != "" {
			unsettled[parent(r.path)] = true
		}
	}
	for i, r := range rulings {
		if r.quiet && r.inPlace && unsettled[r.path] {
			rulings[i].act = false
		}
		name := cmp.Or(r.unit, r.path)
		switch {
		case r.conflict != "":
			if left = append(left, r.path); !d.held[name] {
				d.notes.conflicts[name], d.held[name] = r.conflict, true
			}
		case r.lost != "":
			d.notes.lost[name] = r.lost
		case r.stays != "" && r.unit == "":
			d.notes.stayed[r.path] = r.stays
		case r.act && r.dropped:
			d.notes.dropped[r.path] = true
		case r.act && r.merged:
			d.notes.merged[r.path] = true
		case r.act && r.forced:
			d.notes.forced[r.path] = true
		case r.act && is(r.before, files.Dir) && r.before.Err != "" && !is(r.after, files.Dir):
			d.notes.lost[r.path] = "what it held was not saved: " + r.before.Err
		}
	}
	d.enact(rulings)
	return left, nil
}

// ruleAll rules on a step's changes, all against the draft as it is. Disputed are the units that force overrides.
func (d *draft) ruleAll(st step, force bool, disputed map[string]ruling) ([]ruling, error) {
	rulings := make([]ruling, len(st.set.changes))
	keptUnits, madeUnits := pathSet{}, pathSet{}
	for _, c := range st.set.changes {
		keptUnits[c.unit] = keptUnits[c.unit] || c.unit != "" && d.keep[c.path]
		madeUnits[c.unit] = madeUnits[c.unit] || c.path == c.unit && c.before == nil
	}
	heir := heirs(st.set.changes)
	for i := range st.set.changes {
		c := &st.set.changes[i]
		r, err := d.rule(c, force, st.halfDone)
		if err != nil {
			return nil, err
		}
		_, inDispute := disputed[c.unit]
		switch {
		case d.keep[c.path] || keptUnits[c.unit]:
			r = ruling{change: c, stays: "you chose to keep it"}
		case d.held[cmp.Or(c.unit, c.path)] && !c.quiet:
			r = ruling{change: c, conflict: "a later action on it is not taken back"}
		case r.act && !force && heir(c):
			r = ruling{change: c, conflict: "it may be all that is left of a file that was not saved"}
		case inDispute && madeUnits[c.unit]:
			r.sweep = c.path == c.unit && r.act && r.want == nil
		case inDispute && r.want == nil && isObject(c.path, c.unit):
			r = ruling{change: c} // a later commit may need it
		case force && r.want != nil && r.want.Kind != files.Dir:
			r.sweep = is(d.entry(c.path), files.Dir)
		}
		if r.sweep && slices.ContainsFunc(d.below(c.path), cannotSave) {
			r = ruling{change: c, conflict: "what it holds cannot be saved first"}
		}
		r.forced = r.forced || r.sweep && r.want != nil && d.kids[c.path] > 0
		rulings[i] = r
	}
	d.fitTogether(rulings, force)
	return rulings, nil
}

func cannotSave(e *files.Entry) bool { return e.Err != "" || unsaved(e) }

// heirs returns a test for files that an action may have made, by moving or packing,
// from one that it removed and that was not saved.
func heirs(changes []change) func(*change) bool {
	moved, smallest := map[inode]*files.Entry{}, int64(-1)
	for _, c := range changes {
		if unsaved(c.before) && (c.after == nil || replaced(c.before, c.after)) {
			if moved[inodeOf(c.before)] = c.before; c.before.Err == "" && (smallest < 0 || c.before.Size < smallest) {
				smallest = c.before.Size
			}
		}
	}
	const bestRatio = 1100 // what gzip makes of zeros
	return func(c *change) bool {
		return is(c.after, files.File) && (moved[inodeOf(c.after)] != nil && moved[inodeOf(c.after)].MTime == c.after.MTime ||
			smallest >= 0 && c.before == nil && c.after.Size > smallest/bestRatio)
	}
}

// fitTogether withdraws the rulings that would remove a directory that is not empty, or write where there is none.
func (d *draft) fitTogether(rulings []ruling, force bool) {
	leaving, result := map[string]int{}, map[string]*files.Entry{}
	for i := range slices.Backward(rulings) {
		r := &rulings[i]
		if !r.act {
			continue
		}
		now := d.entry(r.path)
		if is(now, files.Dir) && !is(r.want, files.Dir) && !r.sweep && (d.kids[r.path] > leaving[r.path] || now.Err != "") {
			switch {
			case now.Err != "":
				*r = ruling{change: r.change, conflict: "what it holds cannot be listed: " + now.Err}
			case r.want != nil:
				*r = ruling{change: r.change, conflict: "a directory with later files stands in its place"}
			default:
				*r = ruling{change: r.change, stays: "it holds other files"}
			}
			continue
		}
		if result[r.path] = r.want; now != nil && r.want == nil {
			leaving[parent(r.path)]++
		}
	}
	for i := range rulings {
		r := &rulings[i]
		if !r.act || r.want == nil {
			continue
		}
		for dir := parent(r.path); dir != ""; dir = parent(dir) {
			e, ruled := result[dir]
			if !ruled {
				e = d.entry(dir)
			}
			if is(e, files.Dir) {
				break
			}
			if e != nil || !force {
				delete(result, r.path)
				if *r = (ruling{change: r.change}); !r.quiet {
					r.conflict = "its directory is gone or has been replaced"
				}
				break
			}
		}
	}
}

// blockedUnits returns the units that cannot come back whole, each with the reason.
func (d *draft) blockedUnits(st step, rulings []ruling) map[string]ruling {
	blocked := map[string]ruling{}
	for _, r := range rulings {
		if r.unit == "" || r.conflict == "" && r.lost == "" {
			continue
		}
		part := "it comes back whole or not at all, and for " + relative(r.path, parent(r.unit)) + ", "
		if r.lost != "" {
			blocked[r.unit] = ruling{lost: part + r.lost}
		} else if _, ok := blocked[r.unit]; !ok {
			blocked[r.unit] = ruling{conflict: part + r.conflict}
		}
	}
	for _, s := range st.set.seals {
		kept := slices.ContainsFunc(rulings, func(r ruling) bool { return r.unit == s.dir && d.keep[r.path] })
		if blocked[s.dir].lost == "" && !kept && sealOf(s.dir, d.below(s.dir)) != s.sum {
			blocked[s.dir] = ruling{conflict: "its commits or references have changed since"}
		}
	}
	return blocked
}
