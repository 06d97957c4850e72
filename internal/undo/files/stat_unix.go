//go:build linux || darwin

package files

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

var euid = sync.OnceValue(os.Geteuid)

// retry repeats a system call that a signal interrupted, as happens on FUSE and network mounts.
func retry(call func() error) error {
	for {
		if err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// A dirReader lists one directory at a time and examines its entries through its descriptor.
type dirReader struct {
	fd    int
	buf   []byte
	names []string

	dev    uint64 // the last device asked about
	stamps bool
}

func (r *dirReader) open(dir string) error {
	return retry(func() (err error) {
		r.fd, err = unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
}

func (r *dirReader) read(names []string, room int) ([]string, error) {
	if r.buf == nil {
		r.buf = make([]byte, 32<<10)
	}
	for len(names) <= room {
		var n int
		if err := retry(func() (err error) { n, err = unix.ReadDirent(r.fd, r.buf); return err }); err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(r.buf[:n], -1, names)
	}
	return nil, errTooMany
}

// stampsDirs reports whether the open directory's file system is known to change a directory's times with its names.
func (r *dirReader) stampsDirs(dev uint64) bool {
	if dev != r.dev {
		r.dev, r.stamps = dev, stampsDirs(r.fd)
	}
	return r.stamps
}

func (r *dirReader) close() { _ = unix.Close(r.fd) }

func (r *dirReader) lstat(name string, e *Entry) error { return statAt(r.fd, name, e) }

func lstat(path string, e *Entry) error { return statAt(unix.AT_FDCWD, path, e) }

func statAt(fd int, name string, e *Entry) error {
	var st unix.Stat_t
	if err := retry(func() error { return unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return err
	}
	e.MTime, e.CTime, e.UID, e.GID = st.Mtim.Nano(), st.Ctim.Nano(), st.Uid, st.Gid
	e.Dev, e.Ino, e.Mode, e.Links = uint64(st.Dev), st.Ino, uint32(st.Mode)&0o7777, uint32(st.Nlink) //nolint:unconvert // the types differ by system
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		e.Kind, e.Size = File, st.Size
		if holes := st.Size - st.Blocks*512; holes >= block {
			e.Holes = holes
		}
	case unix.S_IFDIR:
		e.Kind = Dir
	case unix.S_IFLNK:
		e.Kind = Symlink
	case unix.S_IFIFO:
		e.Kind = FIFO
	default:
		e.Kind = Special
	}
	return nil
}

// complete adds what lstat does not tell.
func complete(e *Entry) {
	var err error
	if e.Xattrs, err = readXattrs(e.Path); err != nil {
		e.Lacks |= Xattrs
	}
	switch {
	case e.Kind == Symlink:
		if e.Link, err = os.Readlink(e.Path); err != nil {
			e.Kind, e.Err = Unknown, Reason(err)
		}
	case e.Kind == File && (int(e.UID) != euid() || e.Mode&0o400 == 0):
		if err := unix.Access(e.Path, unix.R_OK); err != nil {
			e.Err = Reason(err)
		}
	}
}

func readXattrs(path string) ([]Xattr, error) {
	list, err := sized(func(buf []byte) (int, error) { return unix.Llistxattr(path, buf) })
	if errors.Is(err, unix.ENOTSUP) || missing(err) {
		return nil, nil
	}
	if err != nil || list == "" {
		return nil, err
	}
	names := strings.Split(strings.TrimSuffix(list, "\x00"), "\x00")
	slices.Sort(names)
	attrs := make([]Xattr, len(names))
	for i, name := range names {
		value, err := sized(func(buf []byte) (int, error) { return unix.Lgetxattr(path, name, buf) })
		if err != nil {
			return nil, err
		}
		attrs[i] = Xattr{name, value}
	}
	return attrs, nil
}

// sized makes a call that reports its size when given no buffer.
func sized(call func([]byte) (int, error)) (string, error) {
	n, err := call(nil)
	if err != nil || n == 0 {
		return "", err
	}
	buf := make([]byte, n)
	if n, err = call(buf); err != nil {
		return "", err
	}
	return string(buf[:n]), nil
}

// A descriptor reads a file without the set-up that os.File does, which shows over many small files.
type descriptor int

func (d descriptor) Read(p []byte) (n int, err error) {
	if err = retry(func() (err error) { n, err = unix.Read(int(d), p); return err }); err != nil {
		return 0, err
	}
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

// openRegular neither follows a symlink nor waits on a FIFO that has taken the file's place.
func openRegular(path string) (io.ReadCloser, error) {
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Open(path, unix.O_RDONLY|noFollow|unix.O_CLOEXEC, 0)
		return err
	})
	return descriptor(fd), err
}
