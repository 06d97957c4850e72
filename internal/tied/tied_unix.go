//go:build unix

package tied

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// A watchdog shell joins the child's process group and blocks on a pipe that
// only this process can write to. When the pipe closes, it kills its own group:
// unlike a stored process id, that cannot have come to mean somebody else.
const watchdog = `trap '' HUP INT TERM; read -r _; kill -s KILL 0`

// leashes keeps the pipes open: an unreachable os.File would be closed.
var leashes sync.Map // *exec.Cmd to *os.File

func start(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	if cmd.SysProcAttr.Setsid {
		return errors.New("a child in a session of its own cannot be tied")
	}
	// The watchdog comes first and leads the group, so the child is never unwatched.
	group, w, err := startWatchdog(watchdog, func() { release(cmd) })
	if err != nil {
		return fmt.Errorf("cannot start a watchdog: %w", err)
	}
	leashes.Store(cmd, w)
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, group
	if err = cmd.Start(); err != nil {
		release(cmd)
	}
	return err
}

// startWatchdog runs a script in a process group of its own, reading from the pipe that it returns.
func startWatchdog(script string, ended func()) (group int, w *os.File, err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	defer r.Close()
	dog := exec.Command("/bin/sh", "-c", script, "belay-watchdog-"+strconv.Itoa(os.Getpid()))
	dog.Stdin, dog.Dir, dog.Env = r, "/", []string{}
	dog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := dog.Start(); err != nil {
		_ = w.Close()
		return 0, nil, err
	}
	go func() {
		_ = dog.Wait() // it only ever ends by being killed
		ended()
	}()
	return dog.Process.Pid, w, nil
}

func release(cmd *exec.Cmd) {
	if w, ok := leashes.LoadAndDelete(cmd); ok {
		_ = w.(*os.File).Close()
	}
}

func kill(cmd *exec.Cmd) error {
	release(cmd)
	if cmd.Process == nil {
		return nil
	}
	if err := cmd.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}
