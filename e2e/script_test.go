package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/e2e/rig"
	"belay/internal/model/modeltest"
)

// Each script tells one story through the real command line, starting in a project.
func TestScripts(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, model.Env()...)
			e.Setenv("HOME", e.WorkDir)
			e.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+e.WorkDir+"/no-bus")
			e.Setenv("PATH", filepath.Dir(rig.Binary(t))+":"+e.Getenv("PATH"))
			e.Cd = filepath.Join(e.WorkDir, "project")
			return os.MkdirAll(e.Cd, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}

// status N COMMAND... runs a command that must exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("%s: exit status %d", strings.Join(args[1:], " "), got)
	}
}
