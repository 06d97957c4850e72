package undo

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"belay/internal/undo/files"
	"belay/internal/undo/gitindex"
	"belay/internal/undo/objects"
)

// Some files only make sense together: a git directory, or an SQLite database and its journals.

const sharedMemory = "-shm" // SQLite rebuilds this one, and readers write to it

var databaseSuffixes = []string{"", "-journal", sharedMemory, "-wal"}

// databaseOf returns the file that p would be a journal of, or p.
func databaseOf(p string) string {
	for _, suffix := range databaseSuffixes[1:] {
		if base, ok := strings.CutSuffix(p, suffix); ok && !strings.HasSuffix(base, "/") {
			return base
		}
	}
	return p
}

func databaseFiles(db string) []string {
	paths := make([]string, len(databaseSuffixes))
	for i, suffix := range databaseSuffixes {
		paths[i] = db + suffix
	}
	return paths
}

// joinDatabases makes units of the databases that changed, noting their unchanged files too.
func (s *changeSet) joinDatabases(before, after []*files.Entry) {
	units := pathSet{}
	isDatabase := func(e *files.Entry) bool { return e != nil && e.Database }
	for _, c := range s.changes {
		if db := databaseOf(c.path); !c.quiet && (isDatabase(files.Find(before, db)) || isDatabase(files.Find(after, db))) {
			units[db] = true
		}
	}
	for db := range units {
		for _, p := range databaseFiles(db) {
			s.changes = append(s.changes, change{path: p, before: lookup(before, p), after: lookup(after, p), quiet: true})
		}
	}
	for i, c := range s.changes {
		if db := databaseOf(c.path); units[db] {
			s.changes[i].unit = db
		}
	}
}

func (c change) inDatabase() bool {
	return c.unit == databaseOf(c.path) && !is(c.before, files.Dir) && !is(c.after, files.Dir) && path.Base(c.unit) != ".git"
}

// gitDirOf returns the outermost git directory that holds p or is p, or "".
func gitDirOf(p string, known []string) string {
	if i := slices.IndexFunc(known, func(dir string) bool { return within(p, dir) }); i >= 0 {
		return known[i]
	}
	if i := strings.Index(p+"/", "/.git/"); i >= 0 {
		return p[:i+len("/.git")]
	}
	return ""
}

// joinGitDirs makes units of the git directories that changed, and seals those whose history did.
func (s *changeSet) joinGitDirs(store *objects.Session, a area, before, after []*files.Entry) {
	var known []string
	if len(a.Roots) > 0 {
		known = slices.Clone(a.Roots[1:])
	}
	for _, listing := range [][]*files.Entry{before, after} {
		for _, e := range listing { // a bare repository may have any name
			if dir, ok := strings.CutSuffix(e.Path, "/HEAD"); ok && gitDirOf(dir, known) == "" &&
				is(files.Find(listing, dir+"/objects"), files.Dir) && is(files.Find(listing, dir+"/refs"), files.Dir) {
				known = append(known, dir)
			}
		}
	}
	trees, sealed, grown := a.trees(), pathSet{}, pathSet{}
	for i := range s.changes {
		c := &s.changes[i]
		dir := gitDirOf(c.path, known)
		if len(a.Roots) > 0 && dir != a.Roots[0] && within(a.Roots[0], dir) && within(c.path, a.Roots[0]) {
			dir = "" // a worktree inside its bare repository
		}
		if dir == "" {
			continue
		}
		c.unit = dir
		if saved(c.before) && saved(c.after) && sameRights(c.before, c.after) {
			// Git freshens the objects that it would write again, and the index as it looks.
			c.quiet = c.quiet || isObject(c.path, dir) && sameContents(c.before, c.after) || sameIndex(store, c.before, c.after)
		}
		if !c.quiet && (isObject(c.path, dir) || isReference(c.path, dir)) && trees.covers(dir) {
			sealed[dir], grown[dir] = true, grown[dir] || c.before == nil && isObject(c.path, dir)
		}
	}
	for _, dir := range sealed.sorted() {
		s.seals = append(s.seals, seal{dir, sealOf(dir, files.Below(after, dir))})
		if grown[dir] {
			s.guard(dir, dir+"/index", before, after)
		}
	}
}

// guard makes a later change to a path a conflict for its unit, even if the action left the path alone.
func (s *changeSet) guard(unit, p string, before, after []*files.Entry) {
	at := slices.IndexFunc(s.changes, func(c change) bool { return c.path == p })
	if at < 0 {
		at = len(s.changes)
		s.changes = append(s.changes, change{path: p, before: lookup(before, p), after: lookup(after, p), quiet: true, unit: unit})
	}
	s.changes[at].guards = s.changes[at].quiet
}

func isObject(p, gitDir string) bool {
	return strings.Contains(p[len(gitDir):]+"/", "/objects/") && !isReference(p, gitDir)
}

func isReference(p, gitDir string) bool {
	rest := p[len(gitDir):]
	return strings.HasSuffix(rest, "/HEAD") || strings.HasSuffix(rest, "/packed-refs") ||
		strings.Contains(rest, "/refs/") || strings.Contains(rest, "/reftable/")
}

// sealOf sums up the references among a git directory's entries, in any order.
func sealOf(dir string, entries []*files.Entry) (sum objects.Sum) {
	for _, e := range entries {
		if e.Kind != files.Dir && isReference(e.Path, dir) {
			for i, b := range blake3.Sum256(slices.Concat(e.Sum[:], []byte(e.Path+"\x00"+e.Link))) {
				sum[i] ^= b
			}
		}
	}
	return sum
}

// sameIndex reports whether two versions of a git index stage the same things.
func sameIndex(store *objects.Session, a, b *files.Entry) bool {
	if !saved(a) || !saved(b) || path.Base(a.Path) != "index" {
		return false
	}
	x, errX := store.Bytes(a.Sum)
	y, errY := store.Bytes(b.Sum)
	return errX == nil && errY == nil && gitindex.Same(x, y)
}

// outsideGitDirs finds the git directories that worktrees and submodules in the workspace point to.
func (v view) outsideGitDirs(ctx context.Context, sv *survey) ([]string, error) {
	var pointers []string
	candidates := pathSet{}
	for _, e := range sv.entries {
		if !strings.HasSuffix(e.Path, "/.git") || !within(e.Path, sv.area.Roots[0]) {
			continue
		}
		switch e.Kind {
		case files.File:
			pointers = append(pointers, e.Path)
		case files.Symlink:
			candidates[absolute(parent(e.Path), e.Link)] = true
		}
	}
	lines, err := v.firstLines(ctx, pointers)
	if err != nil {
		return nil, err
	}
	for p, line := range lines {
		if dir, ok := strings.CutPrefix(line, "gitdir: "); ok {
			candidates[absolute(parent(p), dir)] = true
		}
	}
	var probes []string
	for dir := range candidates {
		if !within(dir, sv.area.Roots[0]) {
			probes = append(probes, dir+"/HEAD", dir+"/commondir")
		}
	}
	if lines, err = v.firstLines(ctx, probes); err != nil {
		return nil, err
	}
	var dirs area
	for dir := range candidates {
		// The pointer came with the project, so it is believed only if it leads to a repository.
		if lines[dir+"/HEAD"] != "" {
			dirs.Roots = append(dirs.Roots, dir, absolute(dir, cmp.Or(lines[dir+"/commondir"], ".")))
		}
	}
	if dirs.empty() {
		return nil, nil
	}
	for range maxLinks {
		found, err := v.scan(ctx, area{Points: dirs.Roots}, nil, 0, false)
		if err != nil {
			return nil, err
		}
		behind := dirs.throughLinks(found.entries)
		if behind.equal(dirs) {
			return slices.DeleteFunc(dirs.trees().outermost(), func(dir string) bool {
				return dir == "/" || within(dir, sv.area.Roots[0])
			}), nil
		}
		dirs = behind
	}
	return nil, errLinkLoop
}

// firstLines reads the start of those small files that can be read.
func (v view) firstLines(ctx context.Context, paths []string) (map[string]string, error) {
	lines := map[string]string{}
	if len(paths) == 0 {
		return lines, nil
	}
	var mu sync.Mutex
	return lines, v.Files.Read(ctx, paths, func(i int, r io.Reader, err error) error {
		if err == nil {
			data, _ := io.ReadAll(io.LimitReader(r, 4096))
			line, _, _ := bytes.Cut(data, []byte("\n"))
			mu.Lock()
			defer mu.Unlock()
			lines[paths[i]] = strings.TrimSuffix(string(line), "\r")
		}
		return nil
	})
}
