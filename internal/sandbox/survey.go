package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/internal/hint"
)

const (
	surveyors   = 4  // directories read at once
	maxReadOnly = 96 // mounts spent on hard links
)

type inode struct{ device, number uint64 }

// A linked is a file with several names.
type linked struct {
	names uint64
	paths []string
}

// A survey is what one walk of the workspace found.
type survey struct {
	skip  []string
	slots chan struct{}
	wg    sync.WaitGroup

	mu       sync.Mutex
	gitDirs  []string
	pointers []string          // .git as a file or a link
	links    map[inode]*linked // nil if not asked for
	opened   map[string]fs.FileMode
}

// surveyWorkspace follows no symbolic link. Call close once the paths found have been dealt with.
func surveyWorkspace(workspace string, skip []string, links bool) *survey {
	s := &survey{skip: skip, slots: make(chan struct{}, surveyors-1), opened: map[string]fs.FileMode{}}
	if links {
		s.links = map[inode]*linked{}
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

func (s *survey) list(dir string) ([]fs.DirEntry, error) {
	// The dot makes a directory that can be listed but not entered fail too.
	f, err := openDir(dir + "/.")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	if s.links != nil {
		eachLinked(f, entries, func(name string, id inode, names uint64) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.links[id] == nil {
				s.links[id] = &linked{names: names}
			}
			s.links[id].paths = append(s.links[id].paths, filepath.Join(dir, name))
		})
	}
	return entries, err
}

func (s *survey) visit(dir string) {
	entries, err := s.list(dir)
	if errors.Is(err, fs.ErrPermission) {
		s.open(dir)
		entries, _ = s.list(dir)
	}
	var head, store bool
	for _, entry := range entries {
		// Some file systems ignore case, and so git does there.
		name := entry.Name()
		head = head || strings.EqualFold(name, "HEAD") && !entry.IsDir()
		store = store || strings.EqualFold(name, "objects") || strings.EqualFold(name, "commondir")
		if !entry.IsDir() {
			if strings.EqualFold(name, ".git") {
				s.note(&s.pointers, filepath.Join(dir, name))
			}
			continue
		}
		below := dir + string(filepath.Separator) + name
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
	if head && store || strings.EqualFold(filepath.Base(dir), ".git") {
		s.note(&s.gitDirs, dir)
	}
}

func (s *survey) note(list *[]string, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, path)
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
