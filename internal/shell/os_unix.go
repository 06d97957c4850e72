//go:build unix

package shell

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/charmbracelet/x/termios"
	"github.com/charmbracelet/x/xpty"
	"golang.org/x/sys/unix"
)

func ownTerminal(cmd *exec.Cmd) {
	// Under nohup or after "&", the shell would inherit these ignored, and Ctrl+C would stop nothing.
	// A signal that belay catches and drops is back to its default in a child.
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
}

func hangUp(p *os.Process) { _ = p.Signal(syscall.SIGHUP) }

func exitStatus(s *os.ProcessState) int {
	if status, ok := s.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return s.ExitCode()
}

// openAnswers makes the pipe that hooks read. It is open for reading too, so that neither side waits to open it.
func openAnswers(path string) (io.WriteCloser, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

func gone(pid int) bool { return unix.Kill(pid, 0) == unix.ESRCH }

func (t *terminal) endOutput(last string) {
	slave := t.pty.(*xpty.UnixPty).Slave()
	_, _ = slave.WriteString(last) // where the system has revoked it, the reader sees the end anyway
	_ = slave.Close()
}

func (t *terminal) control(f func(fd int)) {
	_ = t.pty.(*xpty.UnixPty).Control(func(fd uintptr) { f(int(fd)) })
}

// signalJob signals the job in the foreground, but never the shell.
func (t *terminal) signalJob(name string) {
	t.control(func(fd int) {
		if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err == nil && group > 1 && group != t.cmd.Process.Pid {
			_ = unix.Kill(-group, unix.SignalNum("SIG"+name))
		}
	})
}

// readsSecret reports that a whole line is being read without echo.
func (t *terminal) readsSecret() (secret bool) {
	t.control(func(fd int) {
		modes, err := termios.GetTermios(fd)
		secret = err == nil && modes.Lflag&(unix.ECHO|unix.ICANON) == unix.ICANON
	})
	return secret
}

func defaultShell() string { return "sh" }
