package files

import "golang.org/x/sys/unix"

// flushVolumes writes out the file systems that hold the directories, which beats
// syncing many files one by one.
func flushVolumes(dirs map[string]bool) {
	done := map[uint64]bool{}
	for dir := range dirs {
		var e Entry
		if lstat(dir, &e) != nil || done[e.Dev] {
			continue
		}
		if fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			done[e.Dev] = unix.Syncfs(fd) == nil
			_ = unix.Close(fd)
		}
	}
}
