package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"belay/internal/plain"
	"belay/internal/undo/files"
)

// A system is a target's files as undo needs them, through the target's own find, cat and mv.
type system struct {
	host *Host
	sudo bool
}

// UndoFiles makes Host a files.Provider. With sudo, the first call may ask for a password.
func (h *Host) UndoFiles(sudo bool) files.System { return system{h, sudo} }

// calls gives words to a shell function, in as many calls as keep a program's arguments within any system's limit.
func calls(prefix string, words []string) string {
	var b strings.Builder
	for len(words) > 0 {
		n := 0
		for size := 0; n < min(len(words), 200) && size < 48<<10; n++ {
			size += len(words[n])
		}
		b.WriteString(prefix + " " + plain.Quote(words[:n]...) + "\n")
		words = words[n:]
	}
	return b.String()
}

func checkPaths(paths ...string) error {
	for _, path := range paths {
		if !strings.HasPrefix(path, "/") || strings.Contains(path, "\x00") {
			return fmt.Errorf("%q is not an absolute path", path)
		}
	}
	return nil
}

func scanScript(q files.Query, roots, inline []string, since int64) string {
	var prune []string
	for _, path := range q.Skip {
		pattern := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
		prune = append(prune, "-path", pattern, "-prune", "-o")
	}
	// The roots go first, so that a listing that is cut still has them.
	script := "_scan() { _open_listing \"$(_now)\"\n" + calls("_points", roots)
	if since > 0 {
		script += fmt.Sprintf("_since=%d.%09d\n", since/1e9, since%1e9)
	}
	for _, tree := range q.Trees {
		if !slices.Contains(q.Skip, tree) {
			script += plain.Quote(slices.Concat([]string{"_tree", tree, "-mindepth", "1"}, prune)...) + "\n"
		}
	}
	script += "_close_listing; }\n_packed " + plain.Quote(q.Trees...) + "; _mark end\n"
	return script + calls("_send_small "+strconv.FormatInt(q.Inline+1, 10), inline)
}

// worthInlining leaves out large files that undo has already: unless one has changed, sending it is a waste.
func worthInlining(q files.Query, roots []string) []string {
	return slices.DeleteFunc(slices.Clone(roots), func(path string) bool {
		old := files.Find(q.Prior, path)
		return q.Inline == 0 || old != nil && !old.Racy && old.Sum != [32]byte{} && old.Size > maxInline
	})
}

var errUnseenAttributes = errors.New("an old file is new to this place")

// Scan takes one round trip, or two if a directory has been moved into a tree since q.Prior.
func (s system) Scan(ctx context.Context, q files.Query) (files.Listing, error) {
	// Reading attributes takes as long as all the rest, and no file's can change without its ctime.
	var since int64
	for _, e := range q.Prior {
		if !e.Racy {
			since = max(since, e.CTime)
		}
	}
	l, err := s.scan(ctx, q, since)
	if errors.Is(err, errUnseenAttributes) {
		return s.scan(ctx, q, 0)
	}
	return l, err
}

func (s system) scan(ctx context.Context, q files.Query, since int64) (files.Listing, error) {
	roots := slices.DeleteFunc(slices.Concat(q.Trees, q.Points), func(path string) bool { return slices.Contains(q.Skip, path) })
	if err := checkPaths(slices.Concat(roots, q.Skip)...); err != nil {
		return files.Listing{}, err
	}
	inline := worthInlining(q, roots)
	re := s.host.stream(ctx, request{script: scanScript(q, roots, inline, since), sudo: s.sudo})
	defer re.stop()
	if err := re.wait(); err != nil {
		return files.Listing{}, err
	}
	l := &listing{progress: q.Progress}
	if q.MaxEntries > 0 {
		l.limit = q.MaxEntries + 2*len(roots)
	}
	err := l.read(re)
	if l.Cut = errors.Is(err, errTooMany); l.Cut {
		l.settle()
		return l.Listing, nil
	}
	if err == nil {
		l.Contents, err = inlined(re, inline, q.Inline)
	}
	if err == nil {
		err = re.finish()
	}
	if err == nil {
		err = l.check(re.answer.stderr)
	}
	if err == nil && since > 0 && l.lacks == 0 {
		err = l.recallAttributes(q.Prior, roots, since)
	}
	if err != nil {
		return files.Listing{}, fmt.Errorf("cannot list files on %s: %w", s.host.Name(), err)
	}
	l.settle()
	// Only what was there before has attributes to lose. The first scan comes before the user is asked anything.
	old := func(path string) bool {
		return l.byPath[path] != nil && (len(q.Prior) == 0 || files.Find(q.Prior, path) != nil)
	}
	if l.lacks&files.Xattrs != 0 && slices.ContainsFunc(q.Trees, old) {
		s.host.noXattrs.Do(func() {
			s.host.opts.Notify("undo on " + s.host.Name() + " is partial for any file that has extended attributes or an ACL: it has no getfattr to save them with")
		})
	}
	return l.Listing, nil
}

func inlined(re *reply, paths []string, limit int64) (map[string][]byte, error) {
	contents := map[string][]byte{}
	for _, path := range paths {
		if err := re.skip(); err != nil {
			return nil, err
		}
		if data, err := io.ReadAll(io.LimitReader(re, limit+1)); err == nil && int64(len(data)) <= limit {
			contents[path] = data
		}
	}
	return contents, nil
}

// check fails a listing that may have gaps which no entry owns up to: undo would take those files for absent.
func (l *listing) check(complaints string) error {
	owned := slices.ContainsFunc(l.Entries, func(e *files.Entry) bool { return e.Kind != files.File && e.Err != "" })
	// A name may hold line breaks, so only a line's end says what it is about.
	for line := range strings.Lines(complaints) {
		switch line = strings.TrimSpace(line); {
		case strings.HasSuffix(line, ": No such file or directory"), strings.HasSuffix(line, ": Not a directory"):
		case owned && (strings.HasSuffix(line, ": Permission denied") || strings.HasSuffix(line, "bytes left out]")):
		case strings.Count(line, ": ") < 2 && (strings.HasPrefix(line, "find: /") || strings.HasPrefix(line, "stat: can't stat")):
		default:
			return errors.New(plain.Clip(plain.Line(line), 300))
		}
	}
	return nil
}

// recallAttributes takes from prior what the scan did not read. The roots were listed first, and in full.
func (l *listing) recallAttributes(prior []*files.Entry, roots []string, since int64) error {
	recalled := make(map[*files.Entry]bool, len(l.Entries))
	for _, old := range prior {
		if e := l.byPath[old.Path]; e != nil && e.CTime <= since && !old.Racy && old.SameStat(e) && old.Err == e.Err {
			e.Xattrs, e.Lacks, recalled[e] = old.Xattrs, old.Lacks, true
		}
	}
	for _, root := range roots {
		if e := l.byPath[root]; e != nil {
			recalled[e] = true
		}
	}
	if slices.ContainsFunc(l.Entries, func(e *files.Entry) bool { return e.CTime <= since && !recalled[e] }) {
		return errUnseenAttributes
	}
	return nil
}

// settle marks what a listing did not get round to.
func (l *listing) settle() {
	for _, e := range l.Entries {
		if e.Kind == files.Symlink && e.Link == "" {
			e.Kind, e.Err = files.Unknown, "its target could not be read"
		}
		if l.Cut {
			e.Lacks |= files.Xattrs
		}
	}
}
