package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

const (
	block      = 4096 // the unit in which holes are made
	fewChanges = 64   // up to here each file is synced by itself
)

var errReplaced = errors.New("it was replaced meanwhile")

func (local) Apply(ctx context.Context, changes []Change) (map[int]error, error) {
	failed, dirs := map[int]error{}, map[string]bool{}
	unmade := map[string]error{} // what stands where a directory should be may be a symlink
	few := len(changes) <= fewChanges
	for i, c := range changes {
		if err := ctx.Err(); err != nil {
			return failed, err
		}
		dir, _ := Split(c.Entry.Path)
		err := unmade[dir]
		if err == nil {
			err = apply(c, dir+"/"+cmp.Or(c.Temp, TempName), few)
		}
		if err != nil {
			failed[i] = err
			if c.Op == Mkdir {
				unmade[c.Entry.Path] = err
			}
		} else if c.Op != SetMeta {
			dirs[dir+"/"] = true
		}
	}
	if few {
		flushDirs(dirs)
	} else {
		flushVolumes(dirs)
	}
	return failed, nil
}

func apply(c Change, temp string, sync bool) error {
	path := c.Entry.Path
	switch c.Op {
	case Remove:
		if err := os.Remove(path); !missing(err) {
			return err
		}
		return nil
	case Mkdir:
		return os.Mkdir(path, 0o700)
	case Put:
		err := put(c, temp, sync)
		if c.Entry.Kind == File && worksInPlace(err, c.Entry) && overwrite(c, sync) == nil {
			return nil
		}
		return err
	case Overwrite:
		return overwrite(c, sync)
	case HardLink:
		defer os.Remove(temp) // rename leaves it if both are already one file
		if err := fresh(temp, func() error { return os.Link(c.From, temp) }); err != nil {
			return err
		}
		return os.Rename(temp, path)
	default:
		return setMeta(path, c.Entry)
	}
}

// worksInPlace reports whether a file that could not be built beside its path may still be written over what is there.
func worksInPlace(err error, want *Entry) bool {
	if errors.Is(err, syscall.ENOSPC) {
		var now Entry
		return lstat(want.Path, &now) == nil && now.Links <= 1 && now.Size-now.Holes+block > want.Size-want.Holes
	}
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)
}

// fresh runs create, clearing away a leftover temp if that is in its way.
func fresh(temp string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrExist) && os.Remove(temp) == nil {
		return create()
	}
	return err
}

func put(c Change, temp string, sync bool) error {
	err := fresh(temp, func() error {
		switch c.Entry.Kind {
		case Symlink:
			return os.Symlink(c.Entry.Link, temp)
		case FIFO:
			return mkfifo(temp)
		default:
			return write(temp, os.O_CREATE|os.O_EXCL, c, sync)
		}
	})
	if err == nil {
		// The contents are worth having even where some metadata is refused.
		refused := setMeta(temp, c.Entry)
		if err = os.Rename(temp, c.Entry.Path); err == nil {
			return refused
		}
	}
	_ = os.Remove(temp)
	return err
}

func overwrite(c Change, sync bool) error {
	var now Entry
	if err := lstat(c.Entry.Path, &now); err != nil {
		return err
	}
	if now.Kind != File {
		return errReplaced
	}
	if now.Mode&0o200 == 0 {
		_ = os.Chmod(c.Entry.Path, fs.FileMode(now.Mode).Perm()|0o200) // if refused, the write says so
	}
	if err := write(c.Entry.Path, os.O_TRUNC, c, sync); err != nil {
		return err
	}
	return setMeta(c.Entry.Path, c.Entry)
}

func write(path string, flags int, c Change, sync bool) error {
	f, err := os.OpenFile(path, os.O_WRONLY|noFollow|flags, 0o600)
	if err != nil {
		return err
	}
	if c.Entry.Holes == 0 {
		err = c.Write(f)
	} else if err = c.Write(&sparseWriter{f: f}); err == nil {
		err = f.Truncate(c.Entry.Size)
	}
	if err == nil && sync {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// A sparseWriter leaves a hole wherever a block holds only zeros.
type sparseWriter struct {
	f      *os.File
	offset int64
}

func (w *sparseWriter) Write(p []byte) (int, error) {
	var zeros [block]byte
	start := 0 // of the bytes that are neither written nor skipped yet
	flush := func(end int) error {
		_, err := w.f.WriteAt(p[start:end], w.offset+int64(start))
		return err
	}
	for at := 0; at < len(p); {
		n := min(block-int((w.offset+int64(at))%block), len(p)-at)
		if bytes.Equal(p[at:at+n], zeros[:n]) {
			if err := flush(at); err != nil {
				return 0, err
			}
			start = at + n
		}
		at += n
	}
	err := flush(len(p))
	w.offset += int64(len(p))
	return len(p), err
}

func flushDirs(dirs map[string]bool) {
	for dir := range dirs {
		if f, err := os.Open(dir); err == nil {
			_ = f.Sync() // not every system can
			f.Close()
		}
	}
}
