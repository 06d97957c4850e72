// Package rig sets up the built binary as a new user would have it: an empty home, a project
// and a scripted model. Every address points at a server of the test's own.
package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/model/modeltest"
)

// Patience is how long any one wait may last. It is long so that a busy machine fails no test.
const Patience = 60 * time.Second

var binDir string

// Main is a package's TestMain.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "belay-bin")
	if err != nil {
		panic(err)
	}
	binDir = dir
	status := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

var build = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("BELAY_TEST_BINARY"); given != "" {
		return given, nil
	}
	path := filepath.Join(binDir, "belay")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "belay/cmd/belay").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building belay: %w\n%s", err, out)
	}
	return path, os.Chmod(binDir, 0o755)
})

// Binary is belay, built once for the package, or $BELAY_TEST_BINARY.
func Binary(t testing.TB) string {
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Need skips the test unless the program is installed, and returns its path.
func Need(t testing.TB, program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("%s is not installed: make deps installs it", program)
	}
	return path
}

// A World is one user's machine.
type World struct {
	T         testing.TB
	Home, Dir string // Dir is a project in Home
	Env       []string
	Model     *modeltest.Server
}

// New returns a World whose model follows the script.
func New(t testing.TB, script ...modeltest.Turn) *World {
	// t.TempDir's names are too long for sockets.
	root, err := os.MkdirTemp("", "belay")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	w := &World{T: t, Home: root + "/home", Dir: root + "/home/project", Model: modeltest.New(t, script...)}
	w.Env = append(w.Model.Env(),
		"HOME="+w.Home, "PATH="+filepath.Dir(Binary(t))+":"+os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm-256color", "SHELL=/bin/bash",
		"DBUS_SESSION_BUS_ADDRESS=unix:path="+root+"/no-bus",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	if err := os.MkdirAll(w.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return w
}

// Path makes a name absolute: "~/x" is in the home, and any other is in the project.
func (w *World) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.Home, rest)
	}
	return filepath.Join(w.Dir, name)
}

// Write makes a file, and its directories.
func (w *World) Write(name, contents string) {
	w.T.Helper()
	path := w.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(contents), 0o644)); err != nil {
		w.T.Fatal(err)
	}
}

// Missing is what Read gives for a file that is not there.
const Missing = "(no such file)"

// Read returns a file's contents, or Missing.
func (w *World) Read(name string) string {
	data, err := os.ReadFile(w.Path(name))
	if err != nil {
		return Missing
	}
	return string(data)
}

// Want fails the test unless the file holds exactly this.
func (w *World) Want(name, contents string) {
	w.T.Helper()
	if got := w.Read(name); got != contents {
		w.T.Fatalf("%s holds %q, want %q", name, got, contents)
	}
}

// Command is belay with these arguments, in the project. It is killed when the test ends.
func (w *World) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience)
	w.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, Binary(w.T), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Dir, slices.Clone(w.Env), time.Second
	return cmd
}

// Output is what a run printed.
type Output struct{ Stdout, Stderr string }

// Belay runs belay with no terminal, and fails the test unless it ends with this status.
func (w *World) Belay(status int, args ...string) Output {
	w.T.Helper()
	return w.Run(status, w.Command(args...))
}

// Run is Belay for a command that the caller has adjusted.
func (w *World) Run(status int, cmd *exec.Cmd) Output {
	w.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		w.T.Fatalf("%q: %v, want status %d\nstdout: %s\nstderr: %s", cmd.Args[1:], err, status, &stdout, &stderr)
	}
	return Output{stdout.String(), stderr.String()}
}

// Until waits for a condition, and reports whether it came about.
func Until(condition func() bool) bool {
	tick := time.NewTicker(25 * time.Millisecond)
	defer tick.Stop()
	for limit := time.Now().Add(Patience); !condition(); <-tick.C {
		if time.Now().After(limit) {
			return false
		}
	}
	return true
}

// Has fails the test unless text holds every part.
func Has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text holds any part.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}
