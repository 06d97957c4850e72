package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Apply returns text with every hunk applied, or an error that may quote a few lines of it.
// Context lines stay as text has them, and the order of the hunks does not matter.
func (p Patch) Apply(text string) (string, error) {
	if p.Creates && text != "" {
		return "", errors.New("the diff creates the file, but it exists: give a diff against its contents, or use write_file")
	}
	f := newFile(text)
	for i, h := range p.hunks {
		at, h, err := f.locate(h)
		if err == nil {
			err = f.change(at, h)
		}
		if err != nil {
			return "", fmt.Errorf("nothing was changed, because hunk %d %w", i+1, err)
		}
	}
	return f.String(), nil
}

// A file gathers changes by the lines of the original, so that one hunk never moves another.
type file struct {
	lines    []string
	trimmed  []string
	removed  map[int]bool
	inserted map[int][]string // before that line
	ended    bool             // by a newline
	after    int              // where the last hunk's changes end
	drift    int              // by how much its header was wrong
	work     int              // lines compared so far
}

func newFile(text string) *file {
	f := &file{
		lines: splitLines(text), removed: map[int]bool{}, inserted: map[int][]string{},
		ended: text == "" || strings.HasSuffix(text, "\n"),
	}
	for _, line := range f.lines {
		f.trimmed = append(f.trimmed, strings.TrimSpace(line))
	}
	return f
}

func (f *file) change(at int, h hunk) error {
	if h.start >= 0 {
		f.drift = at - h.start
	}
	mine := -1
	for _, l := range h.lines {
		if l.op == '-' && f.removed[at] || l.op == '+' && mine != at && f.inserted[at] != nil {
			return errors.New("overlaps an earlier one: join the two")
		}
		switch l.op {
		case '+':
			f.inserted[at], mine = append(f.inserted[at], l.text), at
		case '-':
			f.removed[at] = true
			at++
		default:
			at++
		}
		if l.changes() {
			f.after = at
		}
	}
	if at == len(f.lines) && (h.oldUnended || h.newUnended) {
		f.ended = !h.newUnended
	}
	return nil
}

func (f *file) String() string {
	var out []string
	for i, line := range f.lines {
		out = append(out, f.inserted[i]...)
		if !f.removed[i] {
			out = append(out, line)
		}
	}
	out = append(out, f.inserted[len(f.lines)]...)
	if f.ended && len(out) > 0 {
		out = append(out, "")
	}
	return strings.Join(out, "\n")
}

// OnlyAdds reports whether the patch expects no line of the file, and so fits one that is missing.
func (p Patch) OnlyAdds() bool {
	return !slices.ContainsFunc(p.hunks, func(h hunk) bool { return len(h.side('-')) > 0 })
}
