// Package merge joins two edits of one text, line by line, or says that it cannot.
package merge

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// An edit replaces the base's lines from start up to end.
type edit struct {
	start, end int
	lines      []string
}

// Binary reports whether data is not text. Text in an older encoding is not UTF-8 either, but has no odd control characters.
func Binary(data []byte) bool {
	odd := func(b byte) bool { return b < '\a' || b > '\r' && b < '\x1a' }
	return bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) && slices.ContainsFunc(data, odd)
}

// Merge applies both sides' changes to base. It fails for binary data, and where
// the sides change the same or adjoining lines differently.
func Merge(base, ours, theirs []byte) ([]byte, bool) {
	if Binary(base) || Binary(ours) || Binary(theirs) {
		return nil, false
	}
	old := split(base)
	a, b := edits(old, split(ours)), edits(old, split(theirs))
	var out []string
	at := 0
	for len(a) > 0 || len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].start < a[0].start {
			a, b = b, a
		}
		next := a[0]
		if a = a[1:]; len(b) > 0 && b[0].start <= next.end {
			if b[0].start != next.start || b[0].end != next.end || !slices.Equal(b[0].lines, next.lines) {
				return nil, false
			}
			b = b[1:]
		}
		out, at = append(append(out, old[at:next.start]...), next.lines...), next.end
	}
	return []byte(strings.Join(append(out, old[at:]...), "")), true
}

func split(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

func edits(old, now []string) (list []edit) {
	for _, d := range lcs.DiffLines(old, now) {
		if n := len(list) - 1; n >= 0 && list[n].end == d.Start {
			list[n].end, list[n].lines = d.End, slices.Concat(list[n].lines, now[d.ReplStart:d.ReplEnd])
		} else {
			list = append(list, edit{d.Start, d.End, now[d.ReplStart:d.ReplEnd]})
		}
	}
	return list
}
