package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// LocalFS is this machine's files.
type LocalFS struct{}

func entry(path string, info fs.FileInfo) Entry {
	e := Entry{Name: info.Name(), Mode: info.Mode(), Size: info.Size(), ModTime: info.ModTime()}
	if e.Mode&fs.ModeSymlink != 0 {
		e.Link, _ = os.Readlink(path)
	}
	return e
}

// Stat implements FS.
func (LocalFS) Stat(_ context.Context, path string) (Entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Entry{}, err
	}
	return entry(path, info), nil
}

// ReadDir implements FS.
func (LocalFS) ReadDir(_ context.Context, path string) ([]Entry, error) {
	found, err := os.ReadDir(path)
	entries := make([]Entry, 0, len(found))
	for _, d := range found {
		if info, err := d.Info(); err == nil {
			entries = append(entries, entry(path+"/"+d.Name(), info))
		}
	}
	return entries, err
}

func notRegular(path string) error { return fmt.Errorf("%s is not a regular file", path) }

// Open implements FS.
func (LocalFS) Open(_ context.Context, path string, offset int64) (io.ReadCloser, error) {
	// Opening a FIFO would wait for a writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, notRegular(path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

const maxLinks = 40

// Resolve implements FS.
func (LocalFS) Resolve(_ context.Context, path string) (string, error) {
	volume := filepath.VolumeName(path)
	done, todo := volume+"/", filepath.ToSlash(path[len(volume):])
	for links := 0; todo != ""; {
		var name string
		name, todo, _ = strings.Cut(todo, "/")
		next := filepath.Join(done, name)
		target, err := os.Readlink(next)
		if err != nil {
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%s: too many levels of symbolic links", path)
		}
		if filepath.IsAbs(target) {
			volume = filepath.VolumeName(target)
			done, target = volume+"/", target[len(volume):]
		}
		todo = filepath.ToSlash(target) + "/" + todo
	}
	return filepath.ToSlash(done), nil
}

// WriteFile implements FS.
func (l LocalFS) WriteFile(ctx context.Context, path string, contents io.Reader) error {
	path, err := l.Resolve(ctx, path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	case err == nil && !old.Mode().IsRegular():
		err = notRegular(path)
	case err == nil:
		// A rename would get around the file's own permissions.
		var f *os.File
		if f, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			f.Close()
		}
	}
	if err != nil {
		return err
	}
	temp, beside, err := spool(path, old != nil, contents)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if beside && (old == nil || inherit(temp, path, old)) {
		temp.Close()
		if err := os.Rename(temp.Name(), path); err == nil || old == nil {
			return err
		}
	}
	return overwrite(path, temp.Name())
}

// spool takes in all of the contents first, so that a broken upload leaves the file as it was.
func spool(path string, exists bool, contents io.Reader) (temp *os.File, beside bool, err error) {
	perm := fs.FileMode(0o666)
	if exists {
		perm = 0o600
	}
	temp, err = os.OpenFile(filepath.Join(filepath.Dir(path), ".belay-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if beside = err == nil; !beside && exists {
		temp, err = os.CreateTemp("", "belay-write")
	}
	if err != nil {
		return nil, false, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	if _, err = io.Copy(temp, contents); err == nil {
		err = temp.Sync()
	}
	if err != nil {
		return nil, false, errors.Join(err, temp.Close(), os.Remove(temp.Name()))
	}
	return temp, beside, nil
}

func overwrite(path, from string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	n, err := io.Copy(dst, src)
	if err == nil {
		err = dst.Truncate(n)
	}
	return errors.Join(err, dst.Close())
}
