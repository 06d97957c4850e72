package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// maxFuzz is how many wrong context lines are let go at each end of a hunk.
	maxFuzz = 2
	// maxWork bounds the line comparisons of one patch, which a file of equal lines makes quadratic.
	maxWork = 100_000_000
)

// locate finds where h applies, and returns it fitted to that place. It never guesses between equal places.
func (f *file) locate(h hunk) (int, hunk, error) {
	want := h.side('-')
	if len(want) == 0 {
		at, err := f.insertionPoint(h)
		return at, h, err
	}
	places := f.find(want)
	if len(places) > 0 {
		at, ok := f.choose(places, h)
		if !ok {
			return 0, h, fmt.Errorf("fits at lines %s: give it more context, or the right line number", listLines(places))
		}
		if h, ok := f.reindent(at, h); ok {
			return at, h, nil
		}
	} else if done := f.find(h.side('+')); len(done) > 0 && slices.ContainsFunc(h.lines, func(l line) bool { return l.op == '+' }) {
		return 0, h, fmt.Errorf("seems to be applied already, at line %d", done[0]+1)
	} else if at, h, ok := f.overBlanks(h); ok {
		return at, h, nil
	} else if at, h, ok := f.fuzzy(h); ok {
		return at, h, nil
	}
	if f.work > maxWork {
		return 0, h, errors.New("takes too long to place: send fewer hunks, or use edit_file")
	}
	return 0, h, fmt.Errorf("does not match the file. %s", nearest(f.lines, want))
}

func (f *file) insertionPoint(h hunk) (int, error) {
	if len(f.lines) > 0 && (h.start < 0 || h.start > len(f.lines)) {
		return 0, errors.New("does not show where it goes: give it a few lines of context")
	}
	return min(max(h.start, 0), len(f.lines)), nil
}

// find lists the places where want stands: exactly, else but for line ends, else but for indentation too.
func (f *file) find(want []string) []int {
	var ranks [3][]int
	trimmed := make([]string, len(want))
	for i, w := range want {
		trimmed[i] = strings.TrimSpace(w)
	}
	for at := 0; at+len(want) <= len(f.lines); at++ {
		rank, i := 0, 0
		for ; i < len(want) && f.trimmed[at+i] == trimmed[i]; i++ {
			rank = max(rank, difference(f.lines[at+i], want[i]))
		}
		if f.work += i + 1; f.work > maxWork {
			return nil
		}
		if i == len(want) {
			ranks[rank] = append(ranks[rank], at)
		}
	}
	for _, places := range ranks {
		if len(places) > 0 {
			return places
		}
	}
	return nil
}

// difference ranks two lines that are equal once trimmed.
func difference(have, want string) int {
	switch {
	case have == want:
		return 0
	case strings.TrimSpace(have) == "" || indent(have) == indent(want):
		return 1
	case indent(have) == " "+indent(want): // context without its marker gave up a space for one
		return 1
	}
	return 2
}

func indent(s string) string { return s[:len(s)-len(strings.TrimLeft(s, " \t"))] }

// choose picks among places by the header's line number or text, or else by the order of the hunks.
func (f *file) choose(places []int, h hunk) (int, bool) {
	if len(places) == 1 {
		return places[0], true
	}
	if slices.Contains(places, h.start) {
		return h.start, true
	}
	if h.anchor != "" {
		isAnchor := func(s string) bool { return strings.HasPrefix(s, h.anchor) }
		if above := slices.IndexFunc(f.trimmed, isAnchor); above >= 0 && !slices.ContainsFunc(f.trimmed[above+1:], isAnchor) {
			if i, _ := slices.BinarySearch(places, above); i < len(places) {
				return places[i], true
			}
		}
	}
	if h.start >= 0 {
		distance := func(at int) int { return max(at-h.start-f.drift, h.start+f.drift-at) }
		near := slices.SortedFunc(slices.Values(places), func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
		// Models count badly, and write line 1 when they do not know.
		return near[0], h.start > 0 && distance(near[0])*4 < distance(near[1])
	}
	last := len(places) - 1
	return places[last], places[last-1] < f.after && f.after <= places[last]
}

// overBlanks fits a hunk that left out some of the file's blank lines, if it then stands in one place only.
// Those lines stay.
func (f *file) overBlanks(h hunk) (found int, fitted hunk, ok bool) {
	for start := range f.lines {
		lines, fits := f.withBlanks(start, h.lines)
		if fits && ok || f.work > maxWork {
			return 0, h, false
		}
		if fits {
			found, fitted, ok = start, h, true
			fitted.lines = lines
		}
	}
	if !ok {
		return 0, h, false
	}
	fitted, ok = f.reindent(found, fitted)
	return found, fitted, ok
}

// withBlanks returns lines with the blank ones that the file has among them, if they stand at start.
func (f *file) withBlanks(start int, lines []line) (all []line, fits bool) {
	at := start
	for _, l := range lines {
		f.work += 10 // this costs more than a comparison does
		if l.op != '+' {
			want := strings.TrimSpace(l.text)
			for ; at > start && at < len(f.lines) && f.trimmed[at] == "" && want != ""; at++ {
				all = append(all, line{op: ' '})
			}
			if at == len(f.lines) || f.trimmed[at] != want {
				return nil, false
			}
			at++
		}
		all = append(all, l)
	}
	return all, true
}

// fuzzy lets outer context go, if what is left still says enough and stands in one place only.
func (f *file) fuzzy(h hunk) (int, hunk, bool) {
	first := slices.IndexFunc(h.lines, line.changes)
	end := len(h.lines)
	for !h.lines[end-1].changes() {
		end--
	}
	// A line with no marker after an added one may have lost its "+", and must not vanish as stale context.
	if end < len(h.lines) && h.lines[end].bare && h.lines[end-1].op == '+' {
		end++
	}
	for total := 1; total <= 2*maxFuzz; total++ {
		for top := max(total-maxFuzz, 0); top <= min(total, maxFuzz, first); top++ {
			bottom := len(h.lines) - (total - top)
			if bottom < end {
				continue
			}
			less := hunk{start: -1, lines: h.lines[top:bottom]}
			want := less.side('-')
			if len(slices.DeleteFunc(squeeze(want), func(s string) bool { return len(s) < 4 })) < 2 {
				continue
			}
			if places := f.find(want); len(places) == 1 {
				less, ok := f.reindent(places[0], less)
				return places[0], less, ok
			}
		}
	}
	return 0, h, false
}

// reindent moves added lines as the hunk's other lines had to move to match. It fails where that is not plain.
func (f *file) reindent(at int, h hunk) (hunk, bool) {
	moves, moved := map[string]string{}, false
	consistent := true
	for i, want := range h.side('-') {
		if have := f.lines[at+i]; f.trimmed[at+i] != "" {
			to, known := moves[indent(want)]
			consistent = consistent && (!known || to == indent(have))
			moves[indent(want)], moved = indent(have), moved || difference(have, want) == 2
		}
	}
	if !moved {
		return h, true
	}
	h.lines = slices.Clone(h.lines)
	for i, l := range h.lines {
		if l.op != '+' || strings.TrimSpace(l.text) == "" {
			continue
		}
		from := indent(l.text)
		to, ok := moves[from]
		if !ok {
			to, ok = shift(moves, from)
		}
		if !ok || !consistent {
			return h, false
		}
		h.lines[i].text = to + l.text[len(from):]
	}
	return h, true
}

// shift gives a new depth its indentation, if all the known ones gained or lost the same margin.
func shift(moves map[string]string, from string) (to string, ok bool) {
	for was, is := range moves {
		var next string
		var fits bool
		if margin, gained := strings.CutSuffix(is, was); gained {
			next, fits = margin+from, true
		} else if margin, lost := strings.CutSuffix(was, is); lost {
			next, fits = strings.CutPrefix(from, margin)
		}
		if !fits || ok && next != to || strings.Contains(next, "\t ") {
			return "", false
		}
		to, ok = next, true
	}
	return to, ok
}
