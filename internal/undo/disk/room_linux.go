package disk

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// Free is how much this user can still write to the file system that holds dir, or a huge number if that is unknown.
func Free(dir string) int64 {
	const internal = 4096 // blocks that ext4 counts as free and gives to nobody
	var st unix.Statfs_t
	if unix.Statfs(dir, &st) != nil || st.Blocks == 0 {
		return math.MaxInt64
	}
	blocks := st.Bavail
	if os.Geteuid() == 0 && st.Bfree > internal {
		blocks = max(blocks, st.Bfree-internal)
	}
	return int64(min(float64(blocks)*float64(st.Frsize), math.MaxInt64/2))
}

// Reserve makes a file hold n bytes of the disk, where the file system can.
func Reserve(path string, n int64) {
	if fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600); err == nil {
		_ = unix.Fallocate(fd, 0, 0, n)
		_ = unix.Close(fd)
	}
}
