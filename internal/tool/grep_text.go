package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"belay/internal/gate"
	"belay/internal/plain"
	"belay/internal/policy"
)

const (
	maxMatches = 200
	matchWidth = 300
	maxPattern = 4096
)

func grepText() spec {
	return spec{
		name: "grep_text", about: "Search a file or tree for a regular expression. Gives file:line:text.", onlyLooks: true,
		params: []param{
			{name: "pattern", kind: text, required: true, also: "query regex text search"},
			pathParam(false),
			{name: "glob", kind: text, about: "file names, such as *.go", also: "include file_pattern"},
			{name: "ignore_case", kind: flag, also: "case_insensitive i"},
		},
		plan: planSearch,
	}
}

func planSearch(ctx context.Context, c call) (gate.Action, error) {
	s := search{pattern: c.text("pattern"), glob: strings.TrimPrefix(c.text("glob"), "**/"), fold: c.flag("ignore_case")}
	if s.pattern == "" || len(s.pattern+s.glob) > maxPattern || strings.ContainsAny(s.pattern+s.glob, "\x00\n") {
		return gate.Action{}, fmt.Errorf("pattern must be one line of 1 to %d bytes", maxPattern)
	}
	if rest, ok := strings.CutPrefix(s.pattern, "(?i)"); ok && rest != "" {
		s.pattern, s.fold = rest, true
	}
	note := ""
	if _, err := regexp.Compile(s.pattern); err != nil {
		s.pattern, note = regexp.QuoteMeta(s.pattern), fmt.Sprintf("[searched for as plain text: %v]\n", err)
	}
	action, err := c.reading(ctx, func(ctx context.Context, p place) (string, error) {
		found, err := c.grep(ctx, p, s)
		return note + found, err
	})
	action.Title = c.title(c.text("pattern"), cmp.Or(c.text("path"), "."))
	return action, err
}

func (c call) grep(ctx context.Context, p place, s search) (string, error) {
	e, err := c.host.FS().Stat(ctx, p.real)
	if err == nil && !e.Mode.IsDir() {
		_, err = c.regular(ctx, p)
		s.glob = ""
	}
	if err != nil {
		return "", err
	}
	s.root = p.real
	output, err := c.run(ctx, s.script())
	if err != nil {
		return "", err
	}
	matches, complaints := c.sift(p, output, !e.Mode.IsDir())
	if len(matches) == 0 && len(complaints) > 0 && !strings.Contains(complaints[0], p.real) {
		return "", errors.New(strings.Join(complaints, "\n"))
	}
	slices.SortStableFunc(matches, func(a, b match) int { return strings.Compare(a.file, b.file) })
	var found strings.Builder
	for _, m := range matches[:min(len(matches), maxMatches)] {
		found.WriteString(plain.Line(c.shown(path.Clean(p.abs+"/"+m.file))) + m.rest + "\n")
	}
	var b strings.Builder
	for line := range strings.Lines(c.mask(found.String())) {
		b.WriteString(plain.Clip(strings.TrimSuffix(line, "\n"), matchWidth) + "\n")
	}
	switch {
	case len(matches) == 0:
		b.WriteString("[no matches; binary files, credential files, .git and node_modules are not searched]\n")
	case len(matches) > maxMatches:
		fmt.Fprintf(&b, "[truncated to %d matches: narrow the pattern, path or glob]\n", maxMatches)
	}
	if len(complaints) > 0 {
		fmt.Fprintf(&b, "[some files could not be read: %s]\n", plain.Clip(complaints[0], matchWidth))
	}
	return b.String(), nil
}

// A match is a line of a search's output.
type match struct {
	file string // below the root
	rest string // ":12:text"
}

// sift reads a search's output, and drops what came from credential files.
// A file that the call named is approved, since the gate has judged it.
func (c call) sift(p place, output string, approved bool) (matches []match, complaints []string) {
	judged := map[string]bool{}
	secret := func(file string) bool {
		is, ok := judged[file]
		if !ok {
			is = c.holdsCredentials(p.abs+file) || c.holdsCredentials(p.real+file)
			judged[file] = is
		}
		return is
	}
	lineNumber := regexp.MustCompile(`:\d+:`)
	for line := range strings.SplitSeq(output, "\n") {
		if program, _, _ := strings.Cut(line, ": "); among(program, "rg grep find") {
			complaints = append(complaints, line)
			continue
		}
		line, below := strings.CutPrefix(line, strings.TrimSuffix(p.real, "/"))
		// A name may itself look like "a:1:b", so every reading of the line has to be harmless.
		ends := lineNumber.FindAllStringIndex(line, 8)
		if below && ends != nil && (approved || !slices.ContainsFunc(ends, func(end []int) bool { return secret(line[:end[0]]) })) {
			matches = append(matches, match{line[:ends[0][0]], line[ends[0][0]:]})
		}
	}
	return matches, complaints
}

func (c call) holdsCredentials(file string) bool {
	situation := policy.Context{State: c.state, OS: c.info.OS}
	if c.local() {
		situation.BelayHome = cmp.Or(c.state.Env["BELAY_HOME"], c.state.Home+"/.belay")
	}
	return policy.JudgeFiles("read_file", []string{path.Clean(file)}, nil, situation).Credentials
}
