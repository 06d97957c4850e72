//go:build unix

package tool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"belay/internal/host"
)

// sleeper starts a process with a command line of its own.
func sleeper(b *bench) (cmd *exec.Cmd, seconds string) {
	seconds = fmt.Sprint(90_000_000 + os.Getpid())
	cmd = exec.Command("sleep", seconds)
	b.must(cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, seconds
}

func TestLookingAtTheSystem(t *testing.T) {
	test := func(b *bench) {
		cmd, seconds := sleeper(b)
		before, _ := b.host.State(b.Context())
		b.says("list_processes", obj{"filter": "SLEEP " + seconds}, "PID PPID", fmt.Sprintf("\n%d %d ", cmd.Process.Pid, os.Getpid()))
		b.says("list_processes", obj{}, "!"+scriptMark)
		b.says("get_system_info", obj{}, "os: linux", "cpus: ", "MiB", "uptime: ", "directory: "+b.dir, "!not found")
		b.says("get_resource_usage", obj{}, "cpu load", "MiB used", "disks:\nFilesystem", "gpus:", "!not found")
		if after, _ := b.host.State(b.Context()); after.Env["PATH"] != before.Env["PATH"] {
			b.Error("the shell's PATH has changed")
		}
	}
	everywhere(t, test)
	t.Run("without ps", func(t *testing.T) { test(onBusybox(t, "ps")) })
}

func TestUsageIncludesGPUs(t *testing.T) {
	b := here(t)
	b.program("nvidia-smi", `echo "0, NVIDIA L4, 93 %, 512 MiB"`)
	b.program("rocm-smi", `echo card0,7`)
	b.says("get_resource_usage", obj{}, "gpus:\n0, NVIDIA L4, 93 %, 512 MiB\ncard0,7")
}

func TestProcessesAreSortedCappedAndMasked(t *testing.T) {
	b := here(t)
	b.program("ps", `echo PID %CPU RSS ARGS; seq -f '%g 0.0 1 idle' 200; echo 7 0.0 99 big; echo 8 10.5 1 `+strings.Repeat("x", 170)+" "+token)
	b.says("list_processes", obj{}, "ARGS\n8 10.5 1 x", "\n7 0.0 99 big\n1 0.0", "52 more", "!"+token[:8])
}

func TestKilling(t *testing.T) {
	b := here(t)
	cmd, _ := sleeper(b)
	b.says("kill_process", obj{"pid": fmt.Sprint(cmd.Process.Pid), "signal": 9})
	if err := cmd.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Error(err)
	}
	for signal, want := range map[string]string{"": "kill -TERM 77", "sighup": "kill -HUP 77", "-2": "kill -INT 77", "TERM 5; x": ""} {
		if a, err := b.plan("kill_process", obj{"pid": 77, "signal": signal}); a.Command != want || (err == nil) != (want != "") {
			t.Errorf("%q: %q, %v", signal, a.Command, err)
		}
	}
	for _, pid := range []any{-1, 0, 1, os.Getpid(), "5 6"} {
		if a, err := b.plan("kill_process", obj{"pid": pid}); err == nil {
			t.Errorf("%v: %q", pid, a.Command)
		}
	}
}

// A screen is a wrapped remote shell, in which nothing may be typed.
type screen struct{ elsewhere }

func (s screen) Side() host.Host { return s.elsewhere }

func (screen) Run(context.Context, host.Command) (host.Result, error) {
	return host.Result{}, errors.New("typed into the user's shell")
}

func TestScriptsStayOffTheScreen(t *testing.T) {
	b := here(t)
	b.host = screen{elsewhere{b.host}}
	b.says("get_system_info", obj{}, "target: box", "cpus: ")
}
