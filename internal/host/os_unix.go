//go:build unix

package host

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func defaultShell() string {
	// Fixed places, since a repository's own directory may be on PATH.
	for _, shell := range []string{"/opt/homebrew/bin/bash", "/bin/bash", "/usr/local/bin/bash", "/run/current-system/sw/bin/bash"} {
		if _, err := os.Stat(shell); err == nil {
			return shell
		}
	}
	return "/bin/sh"
}

func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func signal(cmd *exec.Cmd, kill bool) {
	sig := syscall.SIGTERM
	if kill {
		sig = syscall.SIGKILL
	}
	if cmd.SysProcAttr == nil {
		_ = cmd.Process.Signal(sig)
		return
	}
	_ = syscall.Kill(-cmd.Process.Pid, sig)
}

func exitCode(s *os.ProcessState) int {
	if status, ok := s.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return s.ExitCode()
}

// inherit gives f the owner and attributes of the file at path.
// It reports false if f cannot stand in for that file.
func inherit(f *os.File, path string, old fs.FileInfo) bool {
	st := old.Sys().(*syscall.Stat_t)
	if st.Nlink > 1 || f.Chown(int(st.Uid), int(st.Gid)) != nil {
		return false
	}
	names, value := make([]byte, 64<<10), make([]byte, 64<<10)
	n, _ := unix.Listxattr(path, names)
	for name := range bytes.SplitSeq(names[:max(n, 0)], []byte{0}) {
		if len(name) == 0 {
			continue
		}
		size, err := unix.Getxattr(path, string(name), value)
		if err != nil || unix.Fsetxattr(int(f.Fd()), string(name), value[:size], 0) != nil {
			return false
		}
	}
	return f.Chmod(old.Mode()) == nil
}

func kernel() string {
	var u unix.Utsname
	_ = unix.Uname(&u)
	return unix.ByteSliceToString(u.Release[:])
}

// readNow reads what a pipe holds, without waiting for more.
func readNow(pipe *os.File, buffer []byte) (n int) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) })
	}
	return max(n, 0)
}
