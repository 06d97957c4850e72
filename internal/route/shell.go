package route

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"belay/internal/host"
)

// A Shell is what the router may ask about the shell that a line was typed into.
type Shell interface {
	// Knows reports whether word is a builtin, keyword, alias, function or program.
	Knows(word string) bool
	// Exists reports whether there is such a file, relative to the shell's directory.
	Exists(path string) bool
	// Is reports whether it is the shell of that name.
	Is(name string) bool
}

// NewShell answers from a shell's state, and looks nothing up until it is asked.
// On another machine it sees no files, and takes the common programs for installed.
func NewShell(s host.State, local bool) Shell { return shell{s, local} }

type shell struct {
	host.State
	local bool
}

func (s shell) Knows(word string) bool {
	if _, alias := s.Aliases[word]; alias || s.Functions[word] || lexicon()[word]&builtin != 0 {
		return true
	}
	if !s.local {
		return lexicon()[word]&program != 0
	}
	path, endings := s.Env["PATH"], []string{""}
	if runtime.GOOS == "windows" {
		path, endings = path+";"+s.Env["Path"], []string{"", ".exe", ".cmd", ".bat", ".ps1"}
	}
	for _, dir := range filepath.SplitList(path) {
		for _, ending := range endings {
			info, _ := os.Stat(s.resolve(filepath.Join(dir, word+ending)))
			if info != nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
				return true
			}
		}
	}
	return false
}

func (s shell) Is(name string) bool { return s.Shell == name }

func (s shell) Exists(path string) bool {
	if !s.local || path == "" {
		return false
	}
	_, err := os.Lstat(s.resolve(path))
	return err == nil
}

func (s shell) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.Home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}
