//go:build unix

package sandbox

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// eachLinked calls found for each regular file among dir's entries that has several names.
func eachLinked(dir *os.File, entries []fs.DirEntry, found func(name string, id inode, names uint64)) {
	fd := int(dir.Fd())
	var st unix.Stat_t
	for _, entry := range entries {
		if entry.Type().IsRegular() && unix.Fstatat(fd, entry.Name(), &st, unix.AT_SYMLINK_NOFOLLOW) == nil && st.Nlink > 1 {
			found(entry.Name(), inode{uint64(st.Dev), st.Ino}, uint64(st.Nlink)) //nolint:unconvert // the types vary by system
		}
	}
}
