//go:build !linux && !darwin

package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

const noFollow = 0

// A dirReader lists one directory at a time.
type dirReader struct {
	dir   string
	names []string
}

func (r *dirReader) open(dir string) error {
	r.dir = dir
	return nil
}

func (r *dirReader) stampsDirs(uint64) bool { return false }

func (r *dirReader) read(names []string, room int) ([]string, error) {
	f, err := os.Open(r.dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for len(names) <= room {
		more, err := f.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	return nil, errTooMany
}

func (r *dirReader) close() {}

func (r *dirReader) lstat(name string, e *Entry) error { return lstat(r.dir+"/"+name, e) }

// lstat has no change time to offer here, so the time of modification stands in for it.
func lstat(path string, e *Entry) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	e.Mode, e.MTime, e.Links = uint32(info.Mode().Perm()), info.ModTime().UnixNano(), 1
	e.CTime = e.MTime
	switch info.Mode().Type() {
	case 0:
		e.Kind, e.Size = File, info.Size()
	case fs.ModeDir:
		e.Kind = Dir
	case fs.ModeSymlink:
		e.Kind = Symlink
	default:
		e.Kind = Special
	}
	return nil
}

func complete(e *Entry) {
	if e.Kind != Symlink {
		return
	}
	var err error
	if e.Link, err = os.Readlink(e.Path); err != nil {
		e.Kind, e.Err = Unknown, Reason(err)
	}
}

func openRegular(path string) (io.ReadCloser, error) { return os.Open(path) }

func mkfifo(string) error { return errors.ErrUnsupported }

func setMeta(path string, want *Entry) error {
	if want.Kind == Symlink {
		return nil
	}
	return errors.Join(os.Chtimes(path, time.Time{}, time.Unix(0, want.MTime)), os.Chmod(path, fs.FileMode(want.Mode).Perm()))
}
