package remote

import (
	"io/fs"
	"os/exec"
	"syscall"
)

// Windows' ssh has no control master, so each channel is a connection.
const multiplexes = false

// A console cannot say whether a whole line waits, so there a command keeps the keys.
const lendsKeys = false

func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killGroup(cmd *exec.Cmd) { _ = cmd.Process.Kill() }

// private trusts the access list that a directory in the user's profile inherits.
func private(fs.FileInfo) bool { return true }
