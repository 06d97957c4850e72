package shell

import (
	"io"
	"os"
	"os/exec"
)

func ownTerminal(*exec.Cmd) {}

func hangUp(p *os.Process) { _ = p.Kill() }

func exitStatus(s *os.ProcessState) int { return s.ExitCode() }

// openAnswers makes a file that the hooks read as it grows.
func openAnswers(path string) (io.WriteCloser, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func defaultShell() string {
	if _, err := exec.LookPath("pwsh"); err == nil {
		return "pwsh"
	}
	return "powershell"
}

func gone(pid int) bool {
	p, err := os.FindProcess(pid)
	if err == nil {
		_ = p.Release()
	}
	return err != nil
}

func (t *terminal) endOutput(string) { _ = t.pty.Close() }

// signalJob has nothing to add to Ctrl+C: a console has no foreground job.
func (*terminal) signalJob(string) {}

func (*terminal) readsSecret() bool { return false }
