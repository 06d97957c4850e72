package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/plain"
)

const maxLinks = 40

// Save replaces the file at path in one step and gives it the mode perm.
// A symlink stays, and the file that it names is written.
func Save(path string, data []byte, perm fs.FileMode) error {
	if err := save(path, data, perm); err != nil {
		return fmt.Errorf("cannot save %s: %w", plain.Line(path), err)
	}
	return nil
}

func save(path string, data []byte, perm fs.FileMode) error {
	path, err := follow(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errNotRegular
	}
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, ".belay-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(perm), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // Windows and some file systems cannot sync a directory
		return d.Close()
	}
	return nil
}

// follow resolves symlinks, a dangling one too, and makes the missing directories.
func follow(path string) (string, error) {
	for range maxLinks {
		dir, name := filepath.Split(path)
		if dir == "" {
			dir = "."
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
		dir, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return "", err
		}
		resolved := filepath.Join(dir, name)
		if info, _ := os.Lstat(resolved); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return resolved, nil
		}
		if path, err = os.Readlink(resolved); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path // Join would drop "link/.." unresolved
		}
	}
	return "", errors.New("its symlinks form a loop")
}
