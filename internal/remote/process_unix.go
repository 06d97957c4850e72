//go:build unix

package remote

import (
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const multiplexes, lendsKeys = true, true

// typed reports whether a read of f would return at once. It uses select, since poll does not work on macOS's terminals.
func typed(f *os.File, wait time.Duration) bool {
	var set unix.FdSet
	set.Set(int(f.Fd()))
	limit := unix.NsecToTimeval(wait.Nanoseconds())
	n, err := unix.Select(int(f.Fd())+1, &set, nil, nil, &limit)
	return err == nil && n > 0
}

func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// killGroup ends a detached client with its askpass and its jump host's ssh.
func killGroup(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

func private(info fs.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(st.Uid) == os.Getuid() && info.Mode().Perm()&0o077 == 0
}
