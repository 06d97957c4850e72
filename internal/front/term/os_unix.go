//go:build unix

package term

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"syscall"
)

// guardScript puts the terminal back unless belay says that it has done so itself.
const guardScript = `trap '' HUP INT TERM TTOU; saved=$(stty -g); echo; read -r word <&3
[ "$word" = restored ] || { stty "$saved" && printf '\033[?1049l\033[?25h\033[?2004l\033[m' >&2; }`

// guard starts a small process for the ways out on which no deferred call runs:
// a panic in another goroutine, and kill -9.
func guard() (dismiss func()) {
	heard, say, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	defer heard.Close()
	cmd := exec.Command("/bin/sh", "-c", guardScript)
	cmd.Stdin, cmd.Stderr, cmd.ExtraFiles, cmd.Dir = os.Stdin, os.Stdout, []*os.File{heard}, "/"
	cmd.Env = []string{"PATH=/bin:/usr/bin"}
	saved, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return func() { say.Close() }
	}
	_, _ = saved.Read(make([]byte, 1))
	// The first line of a panic wakes it, while belay is still in the foreground.
	_ = debug.SetCrashOutput(say, debug.CrashOptions{})
	return func() {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
		_, _ = say.WriteString("restored\n")
		say.Close()
		_ = cmd.Wait()
	}
}

func onResize(ctx context.Context, resized func()) {
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGWINCH)
	defer signal.Stop(changes)
	for {
		resized()
		select {
		case <-changes:
		case <-ctx.Done():
			return
		}
	}
}
