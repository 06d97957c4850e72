package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/hint"
)

const (
	surveyors   = 4  // directories read at once
	maxReadOnly = 96 // mounts spent on hard links
)

// racy is the coarsest step of a file system's clock. It is a variable so that tests need not wait for it.
var racy = 2 * time.Second

type inode struct{ device, number uint64 }

// A linked is a file with several names.
type linked struct {
	names uint64
	paths []string
}

// A stamp changes whenever a directory's entries do, and cannot be set back.
type stamp struct {
	inode
	changed int64
}

// A listing is what matters of a directory's entries.
type listing struct {
	stamp    stamp // zero if the directory changed too lately for its stamp to show the next change
	below    []string
	pointers []string
	isGit    bool
}

// A survey is what one walk of the workspace found.
type survey struct {
	skip    []string
	earlier map[string]listing
	slots   chan struct{}
	wg      sync.WaitGroup

	mu       sync.Mutex
	listings map[string]listing
	gitDirs  []string
	pointers []string          // .git as a file or a link
	links    map[inode]*linked // of a first survey
	opened   map[string]fs.FileMode
}

// surveyWorkspace follows no symbolic link. Given earlier listings, it reads only the directories that
// have changed, and looks for no hard links. Call close once the paths found have been dealt with.
func surveyWorkspace(workspace string, skip []string, earlier map[string]listing) *survey {
	s := &survey{
		skip: skip, earlier: earlier, slots: make(chan struct{}, surveyors-1),
		listings: map[string]listing{}, links: map[inode]*linked{}, opened: map[string]fs.FileMode{},
	}
	s.visit(workspace)
	s.wg.Wait()
	return s
}

// open gives the owner all rights to a directory until close. Git works in one that cannot be listed.
func (s *survey) open(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 && os.Chmod(dir, info.Mode()|0o700) == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.opened[dir] = info.Mode()
	}
}

func (s *survey) close() {
	var dirs []string
	for dir := range s.opened {
		dirs = append(dirs, dir)
	}
	slices.Sort(dirs)
	for _, dir := range slices.Backward(dirs) {
		if resolve(dir) == dir {
			_ = os.Chmod(dir, s.opened[dir])
		}
	}
}

func (s *survey) list(dir string) (listing, error) {
	// The dot makes a directory that can be listed but not entered fail too.
	l := listing{stamp: stampOf(dir + "/.")}
	if time.Since(time.Unix(0, l.stamp.changed)) < racy {
		l.stamp = stamp{}
	}
	if was := s.earlier[dir]; was.stamp == l.stamp && l.stamp != (stamp{}) {
		return was, nil
	}
	f, err := openDir(dir + "/.")
	if err != nil {
		return listing{}, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	var head, store bool
	for _, entry := range entries {
		// Some file systems ignore case, and so git does there.
		name := entry.Name()
		head = head || strings.EqualFold(name, "HEAD") && !entry.IsDir()
		store = store || strings.EqualFold(name, "objects") || strings.EqualFold(name, "commondir")
		if entry.IsDir() {
			l.below = append(l.below, dir+string(filepath.Separator)+name)
		} else if strings.EqualFold(name, ".git") {
			l.pointers = append(l.pointers, filepath.Join(dir, name))
		}
	}
	l.isGit = head && store || strings.EqualFold(filepath.Base(dir), ".git")
	if s.earlier == nil {
		eachLinked(f, entries, func(name string, id inode, names uint64) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.links[id] == nil {
				s.links[id] = &linked{names: names}
			}
			s.links[id].paths = append(s.links[id].paths, filepath.Join(dir, name))
		})
	}
	return l, err
}

func (s *survey) visit(dir string) {
	l, err := s.list(dir)
	if errors.Is(err, fs.ErrPermission) {
		s.open(dir)
		l, _ = s.list(dir)
	}
	s.mu.Lock()
	s.listings[dir], s.pointers = l, append(s.pointers, l.pointers...)
	if l.isGit {
		s.gitDirs = append(s.gitDirs, dir)
	}
	s.mu.Unlock()
	for _, below := range l.below {
		if slices.Contains(s.skip, below) {
			continue
		}
		select {
		case s.slots <- struct{}{}:
			s.wg.Go(func() {
				s.visit(below)
				<-s.slots
			})
		default:
			s.visit(below)
		}
	}
}

// sharedFiles lists the files that also have a name outside the workspace, or a protected one: writing to
// them would change that too. Where there are many, as pnpm and uv make them, it lists their directories.
func (s *survey) sharedFiles(workspace string, protected []string) ([]string, error) {
	var paths []string
	for _, file := range s.links {
		if uint64(len(file.paths)) < file.names || slices.ContainsFunc(file.paths, func(p string) bool { return withinAny(p, protected) }) {
			paths = append(paths, file.paths...)
		}
	}
	depth := func(path string) int { return strings.Count(path, string(filepath.Separator)) }
	for len(paths) > maxReadOnly {
		deepest := depth(slices.MaxFunc(paths, func(a, b string) int { return depth(a) - depth(b) }))
		if deepest == depth(workspace)+1 {
			return nil, hint.Errorf(unconfinedHint, "over %d entries of the workspace hold hard links to files outside it", maxReadOnly)
		}
		for i, path := range paths {
			if depth(path) == deepest {
				paths[i] = filepath.Dir(path)
			}
		}
		slices.Sort(paths)
		paths = slices.Compact(paths)
	}
	return paths, nil
}
