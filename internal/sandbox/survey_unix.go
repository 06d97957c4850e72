//go:build unix

package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openDir spares the system calls with which os.Open tries to make a file pollable.
func openDir(path string) (*os.File, error) {
	for {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return stamp{}
	}
	return stamp{inodeOf(&st), st.Ctim.Nano()}
}

func inodeOf(st *unix.Stat_t) inode {
	return inode{uint64(st.Dev), st.Ino} //nolint:unconvert // the type varies by system
}

func hasOtherNames(info fs.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	return ok && st.Nlink > 1
}

// eachLinked calls found for each regular file among dir's entries that has several names.
func eachLinked(dir *os.File, entries []fs.DirEntry, found func(name string, id inode, names uint64)) {
	fd := int(dir.Fd())
	var st unix.Stat_t
	for _, entry := range entries {
		if entry.Type().IsRegular() && unix.Fstatat(fd, entry.Name(), &st, unix.AT_SYMLINK_NOFOLLOW) == nil && st.Nlink > 1 {
			found(entry.Name(), inodeOf(&st), uint64(st.Nlink)) //nolint:unconvert // the type varies by system
		}
	}
}
