package tool

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"belay/internal/edit"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

// A rewrite is one tool's way of changing a text.
type rewrite struct {
	given    string // the text that the model wrote
	creates  bool   // the file may be missing
	replaces bool   // nothing of the old text is kept
	// apply passes the model's texts through reveal, which turns their masks back into the file's secrets.
	apply func(text string, reveal func(string) string) (string, error)
}

// An original is a file before its change.
type original struct {
	data   []byte
	exists bool
}

func (c call) original(ctx context.Context, p place) (original, error) {
	e, err := c.regular(ctx, p)
	if errors.Is(err, fs.ErrNotExist) {
		return original{}, nil
	}
	o := original{exists: true}
	if err == nil && e.Size <= maxFile {
		o.data, err = c.load(ctx, p.real, 0, maxFile+1)
	}
	if err == nil && max(e.Size, int64(len(o.data))) > maxFile {
		err = hint.Errorf("use run_command, with sed for instance", "%s is too large to edit: the limit is 16 MiB", p.name)
	}
	return o, err
}

// changing plans a rewrite of the path argument.
func (c call) changing(ctx context.Context, r rewrite) (gate.Action, error) {
	if given := c.text("path"); strings.TrimSpace(given) == "" || strings.HasSuffix(given, "/") {
		return gate.Action{}, errors.New("path must name a file")
	}
	c.view = host.Preview(c.host.FS(), maxFile)
	p, err := c.place(ctx)
	if err != nil {
		return gate.Action{}, err
	}
	action, err := c.draft(ctx, p, r)
	if err != nil {
		// The error may quote the file, so it too has to pass the gate, as a read.
		action = gate.Action{Reads: p.paths(), Do: func(ctx context.Context) (string, error) { return "", c.explain(ctx, p, err) }}
	}
	action.Title = c.title(p.name)
	return action, nil
}

func (c call) draft(ctx context.Context, p place, r rewrite) (gate.Action, error) {
	old, err := c.original(ctx, p)
	if err != nil {
		return gate.Action{}, err
	}
	seen, known := c.recall(p)
	doc, err := edit.Decode(old.data)
	switch known = known && old.exists; {
	case !old.exists && !r.creates:
		return gate.Action{}, fs.ErrNotExist
	case err != nil:
		return gate.Action{}, hint.Errorf("if it is to be replaced, remove it first", "%s is a binary file", p.name)
	case known && seen.stale(old.data):
		return gate.Action{}, hint.Errorf("read it again, then redo the change", "%s has changed since it was read, so it was left alone", p.name)
	case known && r.replaces && !seen.whole:
		return gate.Action{}, hint.Errorf("use edit_file, or read all of it first", "%s was read only in part, so replacing it would lose the rest", p.name)
	}
	after, err := c.rewritten(doc.Text, r)
	if err != nil {
		return gate.Action{}, err
	}
	data, err := doc.Encode(after)
	if err != nil {
		return gate.Action{}, err
	}
	if old.exists && bytes.Equal(data, old.data) {
		return gate.Action{Reads: p.paths(), Do: func(context.Context) (string, error) {
			return p.name + " already has that text; nothing changed", nil
		}}, nil
	}

	// The preview hides the file's secrets, but nothing that the model wrote: the user is about to approve that.
	shown := &event.Rewrite{Path: p.abs, Old: c.mask(doc.Text), New: c.unmask(c.mask(after), r.given), Created: !old.exists}
	change := edit.Compare(p.name, shown.Old, shown.New)
	action := gate.Action{Writes: p.paths(), Diff: change.Diff, Edit: shown, Contents: []byte(change.Text)}
	summary := fmt.Sprintf("created %s (%s)", p.name, plain.Count(change.Added, "line"))
	if old.exists {
		action.Reads, summary = p.paths(), fmt.Sprintf("changed %s (+%d -%d lines)", p.name, change.Added, change.Removed)
	}
	action.Do = func(ctx context.Context) (string, error) {
		if err := c.commit(ctx, p, old, data); err != nil {
			return "", c.explain(ctx, p, err)
		}
		if known || r.replaces {
			c.remember(p, sighting{sum: sha256.Sum256(data), whole: seen.whole || r.replaces})
		}
		return summary, nil
	}
	return action, nil
}

// rewritten applies r, and refuses a result into which a stand-in for real text has slipped.
func (c call) rewritten(before string, r rewrite) (string, error) {
	after, err := r.apply(before, func(s string) string { return c.unmask(s, before) })
	if err != nil {
		// An error quotes clipped lines, in which a secret would no longer be recognised.
		if _, masked := r.apply(c.mask(before), func(s string) string { return s }); masked != nil {
			return "", masked
		}
		return "", errors.New("the text to change also stands within a masked secret, or holds only part of a mask: give whole lines")
	}
	gained := func(s string) bool { return strings.Count(after, s) > strings.Count(before, s) }
	switch {
	case hasStrayMask(before, after):
		return "", hint.Errorf("leave the lines with secrets as they are, or refer to the variable or file that holds the value",
			"the new text holds a mask that stands for no secret of this file, so nothing was written")
	case r.replaces && before != "" && (gained(" bytes left out]\n") || gained("[truncated: the file has ")):
		return "", hint.Errorf("use edit_file", "the new text holds the note of a shortened read, so part of the file would be lost")
	case len(after) > maxFile:
		return "", errors.New("the new text is too large: the limit is 16 MiB")
	}
	return after, nil
}

// hasStrayMask finds masks, also miscopied ones, that the file did not hold as plain text.
func hasStrayMask(before, after string) bool {
	const opening = "[masked:"
	for rest := after; ; rest = rest[len(opening):] {
		at := strings.Index(rest, opening)
		if at < 0 {
			return false
		}
		rest = rest[at:]
		digits := len(rest[len(opening):]) - len(strings.TrimLeft(rest[len(opening):], "0123456789abcdef"))
		if digits >= 4 && !strings.Contains(before, rest[:len(opening)+digits]) {
			return true
		}
	}
}

// commit writes data, unless the file is no longer the one that the change was planned and approved for.
func (c call) commit(ctx context.Context, p place, old original, data []byte) error {
	err := host.Replace(ctx, c.host.FS(), host.Version{Path: p.abs, Real: p.real, Exists: old.exists, Data: old.data}, data)
	if errors.Is(err, host.ErrChanged) {
		return hint.Errorf("read it again, then redo the change", "%s has changed since this edit was planned, so it was left alone", p.name)
	}
	return err
}
