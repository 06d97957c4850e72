package undo

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"belay/internal/undo/files"
	"belay/internal/undo/merge"
)

const maxMerge = 16 << 20

// A ruling is what is to become of one path that an action changed.
type ruling struct {
	*change
	want     *files.Entry
	act      bool
	inPlace  bool // the file stays the same inode, so its other names change with it
	sweep    bool // what is in this directory goes too
	merged   bool
	forced   bool
	dropped  bool // what is there goes without a copy
	conflict string
	lost     string // why it can never be taken back
	stays    string // why a directory is not removed, which is no conflict
}

// rule compares a path's three versions: before the action, after it, and now.
// With halfDone, the change is part of a restore that was cut short.
func (d *draft) rule(c *change, force, halfDone bool) (r ruling, err error) {
	r = ruling{change: c}
	before, after, now := c.before, c.after, c.relocked(d.entry(c.path))
	database := c.inDatabase()
	switch {
	case is(before, files.Special):
		return r, nil // the action's record says so
	case is(before, files.Unknown) || unsaved(before):
		if !c.quiet || database {
			r.lost = "it was not saved: " + cmp.Or(before.Err, "there was no room for it")
		}
		return r, nil
	case is(now, files.Unknown):
		r.conflict = "it cannot be examined: " + now.Err
	case is(after, files.Unknown) && sameContents(now, before):
		r.take(now, before)
	case sameContents(now, after):
		r.unchangedSince(now, force, halfDone)
	case sameContents(now, before):
		if halfDone {
			r.take(now, before)
		} else if now != nil && is(after, now.Kind) {
			r.onto(now, now, force)
		}
	case c.unit != "" && sameIndex(d.store, now, after), halfDone && d.torn(c, now),
		database && (strings.HasSuffix(c.path, sharedMemory) || c.path != c.unit && blank(now) && blank(after)):
		r.take(now, before)
	case c.quiet && !database:
		if c.guards && !force {
			return ruling{change: c, conflict: "something was staged since"}, nil
		}
	case before != nil && now != nil && now.Kind == before.Kind && sameContents(before, after) && !database:
		r.onto(now, now, force) // the action changed only metadata
	case force:
		r.take(now, before)
		r.forced = true
	default:
		err = d.merge(&r, now)
	}
	if r.act && is(now, files.File) && !sameContents(now, r.want) && (!saved(now) || now.Err != "") {
		if r.dropped = c.expendable && now.Err == "" && now.SameStat(after); !r.dropped {
			r = ruling{change: c, conflict: "it cannot be saved first: " + cmp.Or(now.Err, "there is no room for a copy, so move or delete it yourself")}
		}
	}
	if c.quiet && !database {
		r.conflict = ""
	}
	return r, err
}

func blank(e *files.Entry) bool { return e == nil || e.Kind == files.File && e.Size == 0 }

// take makes the path exactly want.
func (r *ruling) take(now, want *files.Entry) {
	r.act, r.want = true, want
	if now == nil || !is(want, now.Kind) {
		return
	}
	if want.Err != now.Err && sameContents(now, want) {
		r.want = clone(want)
		r.want.Err = now.Err
	}
	last := r.after
	if is(last, files.Unknown) && is(r.before, now.Kind) {
		last = now // it was out of sight when the action ended
	}
	sameFile := is(last, now.Kind) && !replaced(r.before, last)
	switch {
	case now.Kind == files.Dir:
		r.inPlace = true
	case sameContents(now, want):
		r.inPlace = sameFile || !linked(now) && !linked(r.before)
	default: // a name that was added since is not the action's to change
		r.inPlace = sameFile && (linked(r.before) || !linked(now))
	}
}

// unchangedSince rules on a path that holds what the action left there.
func (r *ruling) unchangedSince(now *files.Entry, force, halfDone bool) {
	switch {
	case now == nil || halfDone:
		r.take(now, r.before)
	case is(r.before, now.Kind):
		r.onto(now, r.before, force)
	case now.Kind != files.Dir && !force && (now.Mode != r.after.Mode || !sameXattrs(now, r.after)):
		r.conflict = "its permissions or attributes were changed since"
	default:
		r.take(now, r.before)
	}
}

// onto gives the path these contents, and takes back each piece of metadata that nobody has changed since.
func (r *ruling) onto(now, contents *files.Entry, force bool) {
	before, after, want := r.before, r.after, clone(contents)
	pick := func(what string, same func(a, b *files.Entry) bool) *files.Entry {
		switch {
		case same(now, after):
			return before
		case same(before, after) || same(now, before) || what == "":
			return now
		case force:
			r.forced = true
			return before
		}
		r.conflict = "its " + what + " changed again since"
		return now
	}
	want.Mode = pick("permissions", func(a, b *files.Entry) bool { return a.Mode == b.Mode }).Mode
	owner, attrs := pick("owner", sameOwner), pick("attributes", sameXattrs)
	want.UID, want.GID, want.Xattrs = owner.UID, owner.GID, attrs.Xattrs
	want.Lacks = want.Lacks&^(files.Owner|files.Xattrs) | owner.Lacks&files.Owner | attrs.Lacks&files.Xattrs
	if sameContents(now, want) && sameContents(now, after) {
		want.MTime = pick("", sameTime).MTime
	}
	if r.conflict == "" {
		r.take(now, want)
	}
}

// merge rules on a path whose contents both the action and someone after it have changed.
func (d *draft) merge(r *ruling, now *files.Entry) error {
	switch {
	case now == nil:
		r.conflict = "it was deleted since"
	case r.after == nil:
		r.conflict = "it was made anew since"
	case r.after.Kind == files.Unknown:
		r.conflict = "what the action left there could not be examined"
	default:
		r.conflict = "it was changed since"
	}
	var texts [3][]byte
	for i, e := range []*files.Entry{r.after, now, r.before} {
		if !saved(e) || e.Size > maxMerge || r.unit != "" {
			return nil
		}
		var err error
		if texts[i], err = d.store.Bytes(e.Sum); err != nil {
			return err
		}
	}
	text, clean := merge.Merge(texts[0], texts[1], texts[2])
	if !clean {
		return nil
	}
	got, err := d.store.Save(bytes.NewReader(text), now.Sum)
	contents := clone(now)
	contents.Sum, contents.Size, contents.MTime = got.Sum, got.Size, time.Now().UnixNano()
	r.conflict, r.merged = "", true
	r.onto(now, contents, false)
	return err
}

// torn reports whether now is a state that a restore passes through between c's two sides.
func (d *draft) torn(c *change, now *files.Entry) bool {
	if c.before == nil || c.after == nil {
		return false
	}
	if now == nil {
		return is(c.before, files.Dir) != is(c.after, files.Dir)
	}
	return saved(now) && !replaced(now, c.before) && !replaced(now, c.after) && (d.begins(c.before, now) || d.begins(c.after, now))
}

// begins reports whether part holds the first bytes of whole.
func (d *draft) begins(whole, part *files.Entry) bool {
	if !saved(whole) || part.Size >= whole.Size {
		return false
	}
	a, errA := d.store.Digest(whole.Sum, part.Size)
	b, errB := d.store.Digest(part.Sum, part.Size)
	return errA == nil && errB == nil && a == b
}
