//go:build unix

package console

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// readable uses select, since poll does not work on macOS's terminals.
func readable(f *os.File, wait time.Duration) bool {
	var set unix.FdSet
	set.Set(int(f.Fd()))
	limit := unix.NsecToTimeval(wait.Nanoseconds())
	n, err := unix.Select(int(f.Fd())+1, &set, nil, nil, &limit)
	return err == nil && n > 0
}

// inForeground is false for a job started with &, which would be stopped if it read the terminal.
func inForeground(f *os.File) bool {
	group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err != nil || group == own
}

// enableSequences is needed only on Windows.
func enableSequences(*os.File) {}
