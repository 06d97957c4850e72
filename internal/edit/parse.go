package edit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxHunks     = 500
	maxDiffLines = 20000
)

// A Patch is the changes to one file.
type Patch struct {
	Name    string // as the diff's header gives it, or ""
	Creates bool   // the diff says that the file is new
	hunks   []hunk
}

type hunk struct {
	start  int    // the line, from 0, at which the header says that it starts; -1 if it does not say
	anchor string // the header's text, which names a line above
	lines  []line
	// Which side the diff marks as having no final newline.
	oldUnended, newUnended bool
}

type line struct {
	op   byte // ' ', '-' or '+'
	text string
	bare bool // it had no marker, and is taken for context
}

// side returns the lines that the hunk expects ('-') or leaves ('+').
func (h hunk) side(op byte) (texts []string) {
	for _, l := range h.lines {
		if l.op == ' ' || l.op == op {
			texts = append(texts, l.text)
		}
	}
	return texts
}

func (l line) changes() bool { return l.op != ' ' }

// Parse reads a unified diff as models write them. Counts are ignored, and headers,
// line numbers and the space before context may be missing.
func Parse(diff string) (Patch, error) {
	if strings.Count(diff, "\n") > maxDiffLines {
		return Patch{}, fmt.Errorf("the diff has more than %d lines: split it, or use write_file", maxDiffLines)
	}
	p := parser{rest: dedent(unsigned(unwrap(splitLines(Normalize(diff)))))}
	p.headed = slices.ContainsFunc(p.rest, isHunkHeader)
	for len(p.rest) > 0 {
		if err := p.step(); err != nil {
			return Patch{}, err
		}
	}
	p.hunks = slices.DeleteFunc(p.hunks, func(h hunk) bool { return !slices.ContainsFunc(h.lines, line.changes) })
	switch {
	case len(p.hunks) == 0:
		return Patch{}, errors.New(`the diff changes nothing: after an "@@" line, start removed lines with "-", added ones with "+" and context with a space`)
	case len(p.hunks) > maxHunks:
		return Patch{}, fmt.Errorf("the diff has more than %d hunks: split it", maxHunks)
	}
	return p.Patch, nil
}

func isHunkHeader(s string) bool { return strings.HasPrefix(s, "@@") }

// unwrap takes a diff out of a Markdown fence, and away from the prose around that.
func unwrap(lines []string) []string {
	isFence := func(s string) bool { return strings.HasPrefix(s, "```") }
	first := slices.IndexFunc(lines, func(s string) bool {
		return isFence(s) || isHunkHeader(s) || strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+")
	})
	if first < 0 || !isFence(lines[first]) {
		return lines
	}
	for last := len(lines) - 1; last > first; last-- {
		if isFence(lines[last]) {
			return lines[first+1 : last]
		}
	}
	return lines[first+1:]
}

// unsigned drops the version with which git format-patch ends a diff.
func unsigned(lines []string) []string {
	for at := len(lines) - 2; at >= max(len(lines)-3, 0); at-- {
		if version := lines[at+1]; lines[at] == "-- " && version != "" && '0' <= version[0] && version[0] <= '9' {
			return lines[:at]
		}
	}
	return lines
}

// dedent undoes the indentation of a whole diff, which shows in its first "@@" line.
func dedent(lines []string) []string {
	at := slices.IndexFunc(lines, func(s string) bool { return isHunkHeader(strings.TrimSpace(s)) })
	if at < 0 {
		return lines
	}
	margin := indent(lines[at])
	if slices.ContainsFunc(lines, func(s string) bool { return !strings.HasPrefix(s, margin) && strings.TrimSpace(s) != "" }) {
		return lines
	}
	for i, s := range lines {
		lines[i] = s[min(len(margin), len(s)):]
	}
	return lines
}

type parser struct {
	Patch
	rest   []string
	headed bool // the diff has "@@" lines, so what precedes the first is no change
	inHunk bool
}

func (p *parser) step() error {
	s := p.rest[0]
	if p.atFileHeader() {
		from, to := fileName(s[4:]), fileName(p.rest[1][4:])
		p.rest = p.rest[2:]
		if to == "/dev/null" {
			return errDeletes
		}
		return p.file(to, from == "/dev/null")
	}
	p.rest = p.rest[1:]
	verb, name, _ := strings.Cut(s, ": ")
	switch {
	case verb == "*** Update File" || verb == "*** Add File":
		p.headed = false
		return p.file(strings.TrimSpace(name), verb == "*** Add File")
	case verb == "*** Delete File" || verb == "*** Move to" || strings.HasPrefix(s, "rename from "):
		return errDeletes
	case isHunkHeader(s):
		p.hunks, p.inHunk = append(p.hunks, parseHeader(s)), true
	case strings.HasPrefix(s, "diff --git ") || s == "*** Begin Patch" || s == "*** End Patch" || s == "*** End of File":
		p.inHunk, p.headed = false, true
	case p.inHunk:
		p.add(s)
	case !p.headed:
		p.hunks, p.inHunk = append(p.hunks, hunk{start: -1}), true
		p.add(s)
	}
	return nil
}

var errDeletes = errors.New("the diff deletes or moves a file: use run_command with rm or mv for that")

// atFileHeader does not take the change of an SQL comment, "--- a" to "+++ b", for a header.
func (p *parser) atFileHeader() bool {
	if len(p.rest) < 2 || !strings.HasPrefix(p.rest[0], "--- ") || !strings.HasPrefix(p.rest[1], "+++ ") {
		return false
	}
	return !p.inHunk || len(p.rest) > 2 && isHunkHeader(p.rest[2]) || !slices.ContainsFunc(p.rest, isHunkHeader) && !p.headed
}

func fileName(s string) string {
	s, _, _ = strings.Cut(s, "\t")
	return strings.TrimPrefix(strings.Trim(s, ` "`), "b/")
}

func (p *parser) file(name string, creates bool) error {
	if p.Name != "" && p.Name != name {
		return errors.New("the diff changes several files: make one call for each")
	}
	p.Name, p.Creates, p.inHunk = name, creates, false
	p.headed = p.headed && slices.ContainsFunc(p.rest, isHunkHeader)
	return nil
}

func parseHeader(s string) hunk {
	numbers, anchor, closed := strings.Cut(strings.TrimLeft(s, "@ "), "@@")
	h := hunk{start: -1, anchor: strings.TrimSpace(anchor)}
	old, _, _ := strings.Cut(numbers, " ")
	first, count, _ := strings.Cut(strings.TrimPrefix(old, "-"), ",")
	switch n, err := strconv.ParseUint(first, 10, 30); {
	case err != nil && !closed:
		h.anchor = strings.TrimSpace(numbers)
	case err != nil:
	case count == "0": // an empty range names the line before it
		h.start = int(n)
	default:
		h.start = max(int(n)-1, 0)
	}
	return h
}

func (p *parser) add(s string) {
	h := &p.hunks[len(p.hunks)-1]
	switch {
	case s == "":
		h.lines = append(h.lines, p.blanks(h)...)
	case strings.HasPrefix(s, `\ `) && len(h.lines) > 0:
		op := h.lines[len(h.lines)-1].op
		h.oldUnended, h.newUnended = h.oldUnended || op != '+', h.newUnended || op != '-'
	case s[0] == ' ' || s[0] == '-' || s[0] == '+':
		h.lines = append(h.lines, line{op: s[0], text: s[1:]})
	case s == "..." && len(h.lines) > 0 && len(p.rest) > 0 && strings.HasPrefix(p.rest[0], " "): // lines were left out
		p.hunks = append(p.hunks, hunk{start: -1})
	default:
		h.lines = append(h.lines, line{op: ' ', text: s, bare: true})
	}
}

// blanks reads a run of empty lines: context that lost its space, or padding if the hunk starts or ends there.
func (p *parser) blanks(h *hunk) []line {
	n := 1
	for ; len(p.rest) > 0 && p.rest[0] == ""; n++ {
		p.rest = p.rest[1:]
	}
	switch {
	case len(p.rest) == 0 || isHunkHeader(p.rest[0]) || p.atFileHeader() || strings.HasPrefix(p.rest[0], "*** "):
		return nil
	case p.Creates:
		return slices.Repeat([]line{{op: '+'}}, n)
	case len(h.lines) == 0 && h.start < 0:
		return nil
	}
	return slices.Repeat([]line{{op: ' '}}, n)
}
