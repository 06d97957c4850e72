package host

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"golang.org/x/sys/windows"
)

func defaultShell() string {
	if shell, err := exec.LookPath("pwsh"); err == nil {
		return shell
	}
	return "powershell"
}

func detach(*exec.Cmd) {}

func signal(cmd *exec.Cmd, _ bool) { _ = cmd.Process.Kill() }

func exitCode(s *os.ProcessState) int { return s.ExitCode() }

// inherit declines: only writing in place keeps access lists and alternate streams.
func inherit(*os.File, string, fs.FileInfo) bool { return false }

func kernel() string {
	v := windows.RtlGetVersion()
	return fmt.Sprintf("%d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
}

// readNow is never needed, since a pipe has no deadline here.
func readNow(*os.File, []byte) int { return 0 }
