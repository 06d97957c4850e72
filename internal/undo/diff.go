package undo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"belay/internal/event"
	"belay/internal/plain"
	"belay/internal/undo/files"
	"belay/internal/undo/merge"
	"belay/internal/undo/objects"
)

const (
	maxPatchFile  = 2 << 20  // a larger file is summarised
	maxPatchTotal = 32 << 20 // and so are all files once this much has been compared
)

// A FileDiff is what an action did to one path.
type FileDiff struct {
	Target  string `json:"target"`
	Path    string `json:"path"` // from the workspace, if it lies there
	Status  string `json:"status"`
	Patch   string `json:"patch"`          // unified
	Note    string `json:"note,omitempty"` // what a patch cannot show
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary"`

	Edit *event.Rewrite `json:"-"` // what Patch compares, unmasked
}

// Diff shows the changes that Undo would take back, from before to after.
func (s *Store) Diff(ctx context.Context, sel Selection) ([]FileDiff, error) {
	l, err := s.settled(ctx, sel, nil)
	if err != nil {
		return nil, err
	}
	if sel.ID != "" { // what is named is shown even if it is undone
		for _, it := range l.items {
			it.Undone, it.left = false, nil
		}
	}
	c, err := l.choose(sel, did, false)
	if err != nil {
		return nil, err
	}
	var diffs []FileDiff
	err = s.withObjects(ctx, func(store *objects.Session) error {
		d := differ{store: store, room: maxPatchTotal}
		for len(c.items) > 0 {
			first := c.items[0]
			changes, err := compose(store, filter(c.items, func(it *item) bool { return it.Target == first.Target }))
			if err != nil {
				return err
			}
			more, err := d.describe(ctx, first, changes)
			if err != nil {
				return err
			}
			diffs, c.items = append(diffs, more...), filter(c.items, func(it *item) bool { return it.Target != first.Target })
		}
		return nil
	})
	return diffs, err
}

// compose joins successive changes of a path, unless someone else changed it in between.
func compose(store *objects.Session, items []*item) ([]change, error) {
	var all []change
	last := map[string]int{}
	for _, it := range items {
		st, err := loadStep(store, it, false)
		if err != nil {
			return nil, err
		}
		for _, c := range st.set.changes {
			if at, ok := last[c.path]; ok && sameContents(all[at].after, c.before) {
				all[at].after = c.after
			} else if !c.quiet {
				last[c.path], all = len(all), append(all, c)
			}
		}
	}
	all = slices.DeleteFunc(all, func(c change) bool { return identical(c.before, c.after) && !replaced(c.before, c.after) })
	slices.SortStableFunc(all, func(a, b change) int { return strings.Compare(a.path, b.path) })
	return all, nil
}

type differ struct {
	store *objects.Session
	room  int64
}

func (d *differ) describe(ctx context.Context, it *item, changes []change) (diffs []FileDiff, err error) {
	filled, inGit := pathSet{}, map[string]int{}
	for _, c := range changes {
		if filled[parent(c.path)] = true; c.inGitDir() {
			inGit[c.unit]++
		}
	}
	for _, c := range changes {
		f := FileDiff{Target: it.Target, Path: relative(c.path, it.base()), Status: statusOf(c.before, c.after)}
		switch n, git := inGit[c.unit]; {
		case git && n == 0:
			continue
		case git:
			f.Path, f.Note, f.Binary, inGit[c.unit] = relative(c.unit, it.base()), "git directory, "+plain.Count(n, "path"), true, 0
			if c.path != c.unit {
				f.Status = Modified
			}
		case filled[c.path] && f.Status != Modified:
			continue // what is in the directory tells
		default:
			if err := d.patch(&f, c); err != nil {
				return nil, fmt.Errorf("%q cannot be shown: %w", c.path, err)
			}
		}
		if diffs = append(diffs, f); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return diffs, nil
}

// inGitDir reports whether c is part of git's own bookkeeping. Its settings and hooks are worth reading.
func (c change) inGitDir() bool {
	rest := strings.TrimPrefix(c.path, c.unit)
	return c.unit != "" && !c.inDatabase() && rest != "/config" && !strings.HasPrefix(rest, "/hooks/")
}

func (d *differ) patch(f *FileDiff, c change) error {
	notes := metadataNotes(c.before, c.after)
	defer func() { f.Note = strings.Join(notes, "; ") }()
	if sameContents(c.before, c.after) {
		return nil
	}
	var texts [2]string
	labels, shown := [2]string{"/dev/null", "/dev/null"}, true
	for i, e := range []*files.Entry{c.before, c.after} {
		if e == nil {
			continue
		}
		if labels[i] = []string{"a/", "b/"}[i] + strings.TrimPrefix(f.Path, "/"); plain.Line(labels[i]) != labels[i] {
			labels[i] = strconv.Quote(labels[i])
		}
		if !saved(e) || e.Size > min(maxPatchFile, d.room) {
			shown, f.Binary = false, f.Binary || e.Kind == files.File
			continue
		}
		data, err := d.store.Bytes(e.Sum)
		if err != nil {
			return err
		}
		texts[i], d.room, f.Binary = string(data), d.room-e.Size, f.Binary || merge.Binary(data)
	}
	if !shown || f.Binary {
		notes = append(notes, sketch(c.before, f.Binary)+" -> "+sketch(c.after, f.Binary))
		return nil
	}
	f.Edit = &event.Rewrite{Path: c.path, Old: texts[0], New: texts[1], Created: c.before == nil}
	f.Patch = udiff.Unified(labels[0], labels[1], texts[0], texts[1])
	for i, line := range slices.Collect(strings.Lines(f.Patch)) {
		if i >= 2 && line[0] == '+' {
			f.Added++
		} else if i >= 2 && line[0] == '-' {
			f.Removed++
		}
	}
	return nil
}

func sketch(e *files.Entry, binary bool) string {
	switch {
	case e == nil:
		return "nothing"
	case unsaved(e):
		return "file of " + plain.Bytes(e.Size) + " (not saved)"
	case e.Kind == files.File && binary:
		return "binary or large file of " + plain.Bytes(e.Size)
	case e.Kind == files.Symlink:
		return "symlink to " + e.Link
	}
	return map[files.Kind]string{files.Unknown: "unknown", files.File: "file", files.Dir: "directory", files.FIFO: "FIFO", files.Special: "socket or device"}[e.Kind]
}

func metadataNotes(a, b *files.Entry) (notes []string) {
	if a == nil || !is(b, a.Kind) {
		return nil
	}
	if a.Mode != b.Mode {
		notes = append(notes, fmt.Sprintf("mode %04o -> %04o", a.Mode, b.Mode))
	}
	if !sameOwner(a, b) {
		notes = append(notes, fmt.Sprintf("owner %d:%d -> %d:%d", a.UID, a.GID, b.UID, b.GID))
	}
	if !sameXattrs(a, b) {
		notes = append(notes, "extended attributes")
	}
	if len(notes) == 0 && sameContents(a, b) {
		notes = append(notes, "time or hard links only")
	}
	return notes
}

// WriteDiff prints diffs in full, or with stat one line for each. Control characters are made visible.
func WriteDiff(w io.Writer, diffs []FileDiff, stat, colour bool) error {
	const bold, red, green, cyan = "1", "31", "32", "36"
	var out strings.Builder
	paint := func(code, text string) string {
		if !colour || code == "" {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	added, removed := 0, 0
	for _, f := range diffs {
		title := fmt.Sprintf("%-8s %s", f.Status, plain.Line(on(f.Target)+f.Path))
		if f.Note != "" {
			title += " (" + plain.Line(f.Note) + ")"
		}
		added, removed = added+f.Added, removed+f.Removed
		if stat {
			if f.Patch != "" {
				title += " " + paint(green, fmt.Sprint("+", f.Added)) + " " + paint(red, fmt.Sprint("-", f.Removed))
			}
			out.WriteString(title + "\n")
			continue
		}
		out.WriteString(paint(bold, title) + "\n")
		for i, line := range slices.Collect(strings.Lines(f.Patch)) {
			code := map[byte]string{'+': green, '-': red, '@': cyan}[line[0]]
			if i < 2 {
				code = bold
			}
			out.WriteString(paint(code, plain.Text(strings.TrimSuffix(line, "\n"))) + "\n")
		}
	}
	if stat {
		fmt.Fprintf(&out, "%s changed, +%d -%d\n", plain.Count(len(diffs), "path"), added, removed)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
