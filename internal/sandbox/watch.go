package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/hint"
)

// maxWatched is the size of the largest hook or configuration that can be put back.
const maxWatched = 16 << 20

// A watch remembers the files in a workspace that git or a shell would later run or obey.
// The workspace's own repository is blocked as well. Others are only watched, so that a build can remove them.
type watch struct {
	layout
	roots    map[string]string // watched path -> the directory without which it need not come back
	gitDirs  []string
	listings map[string]listing
	before   map[string]entry
	blocked  []string
}

// An entry is the state of a path. Directories have none.
type entry struct {
	mode   fs.FileMode
	data   string // the contents, or a link's target
	linked bool   // it has another name, through which an innocent write would change it
	lost   bool   // too large or unreadable: data only tells one version from another
}

func gitControls(gitDir string) []string {
	return under(gitDir, "config config.worktree commondir hooks")
}

// startWatch also returns what must be read-only while the command runs.
func startWatch(l layout, homes []string) (*watch, []string, error) {
	s := surveyWorkspace(l.workspace, l.hidden, nil)
	defer s.close()
	w := &watch{layout: l, roots: map[string]string{}, gitDirs: s.gitDirs, listings: s.listings, before: map[string]entry{}}
	own := filepath.Join(l.workspace, ".git")
	for _, home := range homes {
		w.add(l.workspace, true, under(home, startupFiles)...)
	}
	for _, pointer := range s.pointers {
		w.add(filepath.Dir(pointer), pointer == own, pointer)
	}
	for _, dir := range s.gitDirs {
		w.add(dir, dir == own, gitControls(dir)...)
		for _, home := range homes {
			for _, file := range append(under(home, ".gitconfig .config/git/config"), filepath.Join(dir, "config")) {
				w.add(dir, dir == own, namedBy(file, filepath.Dir(dir), home, 0)...)
			}
		}
	}
	for root := range maps.Clone(w.roots) {
		readEntries(root, w.before)
	}
	// A hook is often a link to a script in the work tree.
	for path, e := range maps.Clone(w.before) {
		if target := resolve(path); e.mode&fs.ModeSymlink != 0 && filepath.Base(path) != ".git" && w.covers(target) {
			w.add(filepath.Dir(path), withinAny(path, w.blocked), target)
			readEntries(target, w.before)
		}
	}
	w.blocked = outermost(w.blocked)
	shared, err := s.sharedFiles(l.workspace, slices.Concat(w.blocked, l.hidden))
	return w, outermost(append(shared, w.blocked...)), err
}

func (w *watch) covers(path string) bool {
	return path != w.workspace && within(path, w.workspace) &&
		!slices.ContainsFunc(w.hidden, func(h string) bool { return within(h, w.workspace) && within(path, h) })
}

func (w *watch) add(owner string, block bool, paths ...string) {
	for _, path := range paths {
		info, err := os.Lstat(path)
		isLink := err == nil && info.Mode()&fs.ModeSymlink != 0
		if isLink && !within(path, w.workspace) {
			path, isLink = resolve(path), false
		} else if err == nil {
			path = filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
		}
		if !w.covers(path) {
			continue
		}
		w.roots[path] = owner
		if block && err == nil && !isLink {
			w.blocked = append(w.blocked, path)
		}
	}
}

// readEntries records path and all below it, but for the samples that git never runs.
func readEntries(path string, into map[string]entry) {
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	e := entry{mode: info.Mode(), linked: hasOtherNames(info)}
	switch {
	case info.IsDir():
		children, _ := os.ReadDir(path)
		for _, child := range children {
			if !strings.HasSuffix(child.Name(), ".sample") {
				readEntries(filepath.Join(path, child.Name()), into)
			}
		}
		return
	case e.mode&fs.ModeSymlink != 0:
		e.data, err = os.Readlink(path)
	default:
		var data []byte
		data, err = readSmall(path)
		e.data = string(data)
	}
	if err != nil {
		e.data, e.lost = fmt.Sprint(info.Size(), info.ModTime()), true
	}
	into[path] = e
}

// readSmall refuses pipes and devices too, which might never end.
func readSmall(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxWatched {
		return nil, errors.Join(err, fs.ErrInvalid)
	}
	return os.ReadFile(path)
}

// takeBack undoes changes to watched files, and disarms new repositories. It returns paths relative to the workspace.
func (w *watch) takeBack() ([]string, error) {
	s := surveyWorkspace(w.workspace, w.hidden, w.listings)
	defer s.close()
	roots := slices.Concat(slices.Collect(maps.Keys(w.roots)), s.pointers)
	for _, dir := range s.gitDirs {
		roots = append(roots, gitControls(dir)...)
	}
	now := map[string]entry{}
	for _, root := range roots {
		readEntries(root, now)
	}
	paths := slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(w.before)))
	slices.Sort(paths)
	var takenBack []string
	var failures error
	for _, path := range slices.Compact(paths) {
		want := w.wanted(s, path, now[path])
		if want == now[path] {
			continue
		}
		name, _ := filepath.Rel(w.workspace, path)
		if err := w.restore(s, name, now[path], want); err != nil {
			failures = errors.Join(failures, hint.Errorf("look at it before you run git there", "%q was changed and could not be taken back: %w", name, err))
		} else {
			takenBack = append(takenBack, name)
		}
	}
	return takenBack, failures
}

// wanted is what path may hold now. The zero entry is nothing, as a file with no contents and no rights is too.
func (w *watch) wanted(s *survey, path string, now entry) entry {
	before, existed := w.before[path]
	dir, name := filepath.Dir(path), filepath.Base(path)
	readable := now != entry{} && now.mode.IsRegular() && !now.lost
	isConfig := readable && (name == "config" || name == "config.worktree") && slices.Contains(s.gitDirs, dir)
	switch {
	case now == before, now == entry{} && w.orphaned(s, path):
		return now
	case isConfig && slices.Contains(w.blocked, path):
		// The command was blocked, so this is the user's own work, such as git push -u in another terminal.
		_, was := splitGitConfig(before.data)
		if _, is := splitGitConfig(now.data); is == was {
			return now
		}
	case existed:
	case isConfig && !slices.Contains(w.gitDirs, dir):
		inert, _ := splitGitConfig(now.data)
		return entry{mode: now.mode, data: inert}
	case readable && !now.linked && (strings.EqualFold(name, ".git") || name == "commondir" && !slices.Contains(w.gitDirs, dir)):
		// A new worktree or submodule may point at a git directory that has been checked.
		target := strings.TrimRight(strings.TrimPrefix(now.data, "gitdir: "), "\r\n")
		if !filepath.IsAbs(target) {
			target = dir + string(filepath.Separator) + target
		}
		if resolved, err := filepath.EvalSymlinks(target); err == nil && slices.Contains(s.gitDirs, resolved) {
			return now
		}
	}
	if before.lost {
		return entry{}
	}
	return before
}

// orphaned reports whether path went with the repository that it belonged to.
func (w *watch) orphaned(s *survey, path string) bool {
	for root, owner := range w.roots {
		if within(path, root) && (owner == w.workspace || slices.Contains(s.gitDirs, owner)) {
			return false
		}
	}
	return true
}

// restore first keeps what it displaces, which may be the user's own change from another terminal.
// It works through a Root, since the command may have left links that lead out of the workspace.
func (w *watch) restore(s *survey, name string, now, want entry) error {
	root, err := os.OpenRoot(w.workspace)
	if err != nil {
		return err
	}
	defer root.Close()
	if held, err := storeFor(w.store, "taken-back", w.workspace); err == nil && now.data != "" && !now.lost {
		_ = os.WriteFile(filepath.Join(held, digest(name + now.data)[:8]+"-"+filepath.Base(name)), []byte(now.data), 0o600)
	}
	if dir := filepath.Join(w.workspace, filepath.Dir(name)); resolve(dir) == dir {
		s.open(dir)
	}
	if err := removeAll(root, name); err != nil || want == (entry{}) {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if want.mode&fs.ModeSymlink != 0 {
		return root.Symlink(want.data, name)
	}
	return errors.Join(root.WriteFile(name, []byte(want.data), 0o600), root.Chmod(name, want.mode))
}
