package shell

import (
	"errors"
	"io"
	"os"
	"os/exec"
)

func ownTerminal(*exec.Cmd) {}

func hangUp(p *os.Process) { _ = p.Kill() }

func exitStatus(s *os.ProcessState) int { return s.ExitCode() }

func openAnswers(string) (io.WriteCloser, error) {
	return nil, errors.New("belay cannot wrap a local shell on Windows; it can in WSL")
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
