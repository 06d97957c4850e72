package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"belay/internal/gate"
)

func killProcess() spec {
	return spec{
		name: "kill_process", about: "Send a signal (TERM by default) to one process.",
		params: []param{{name: "pid", kind: number, required: true, also: "process_id id"}, {name: "signal", kind: text, also: "sig"}},
		plan:   planKill,
	}
}

func planKill(_ context.Context, c call) (gate.Action, error) {
	pid := c.number("pid")
	switch {
	case pid <= 1: // 0 and below name whole groups
		return gate.Action{}, errors.New("pid must be that of one process, above 1: list_processes shows them")
	case c.local() && pid == os.Getpid():
		return gate.Action{}, fmt.Errorf("process %d is belay itself", pid)
	}
	signal := strings.TrimPrefix(strings.ToUpper(strings.Trim(cmp.Or(c.text("signal"), "TERM"), "- ")), "SIG")
	// Only these numbers mean the same on every system.
	signal = cmp.Or(map[string]string{"1": "HUP", "2": "INT", "3": "QUIT", "6": "ABRT", "9": "KILL", "14": "ALRM", "15": "TERM"}[signal], signal)
	known := []string{"TERM", "KILL", "INT", "HUP", "QUIT", "ABRT", "ALRM", "STOP", "TSTP", "CONT", "USR1", "USR2", "WINCH", "0"}
	switch {
	case !slices.Contains(known, signal):
		return gate.Action{}, fmt.Errorf("signal must be one of %s", strings.Join(known, ", "))
	case c.state.Shell != "pwsh":
		return gate.Action{Command: fmt.Sprintf("kill -%s %d", signal, pid)}, nil
	case c.info.OS != "windows":
		return gate.Action{Command: fmt.Sprintf("/bin/kill -%s %d", signal, pid)}, nil
	case signal != "TERM" && signal != "KILL":
		return gate.Action{}, errors.New("on Windows a process can only be ended: signal must be TERM or KILL")
	}
	return gate.Action{Command: "Stop-Process -Force -Id " + strconv.Itoa(pid)}, nil
}
