package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// lostDir is the real path of the workspace, or else of the current directory, if it has been
// deleted or closed, and otherwise "". That is just when undo is needed, so its record must still be found.
func (o *options) lostDir() string {
	dir := cmp.Or(o.Workspace, ".")
	abs, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.Stat(abs + string(filepath.Separator) + ".")
	}
	if err == nil || !o.local() {
		return ""
	}
	if abs == "" {
		last, _ := os.Readlink("/proc/self/cwd")
		if abs = filepath.Join(cmp.Or(strings.TrimSuffix(last, " (deleted)"), os.Getenv("PWD")), dir); !filepath.IsAbs(abs) {
			return ""
		}
	}
	return filepath.ToSlash(resolveRemains(abs))
}

// resolveRemains follows the links in as much of a path as exists.
func resolveRemains(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(resolveRemains(filepath.Dir(path)), filepath.Base(path))
}

// enclosingRepository is the repository below the user's home, or apart from it, that holds dir, or else dir.
func enclosingRepository(dir string) string {
	home, _ := os.UserHomeDir()
	for up := filepath.FromSlash(dir); up != home && up != filepath.Dir(up); up = filepath.Dir(up) {
		if _, err := os.Stat(filepath.Join(up, ".git")); err == nil {
			return filepath.ToSlash(up)
		}
	}
	return dir
}
