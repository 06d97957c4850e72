//go:build unix

package tied

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// family is a child with a child of its own. Both hold out open until they end.
func family(out *os.File) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", "trap '' TERM HUP; sleep 300 & echo ready; wait")
	cmd.Stdout = out
	return cmd
}

func TestMain(m *testing.M) {
	if os.Getenv("TIED_TEST_PARENT") == "" {
		os.Exit(m.Run())
	}
	cmd := family(os.Stdout)
	if Start(cmd) == nil {
		_ = cmd.Wait()
	}
}

// outlives starts a family, ends it, and reports whether any of it is left.
func outlives(t *testing.T, start func(out *os.File) (end func() error, err error)) bool {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	end, err := start(w)
	w.Close()
	if err != nil || r.SetReadDeadline(time.Now().Add(time.Minute)) != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(r).ReadString('\n'); line != "ready\n" {
		t.Errorf("read %q, %v", line, err)
	}
	if err := end(); err != nil {
		t.Fatal(err)
	}
	_, err = io.ReadAll(r)
	return err != nil
}

func TestKillEndsTheWholeFamily(t *testing.T) {
	if outlives(t, func(out *os.File) (func() error, error) {
		cmd := family(out)
		t.Cleanup(func() { _ = cmd.Wait() })
		return func() error { return Kill(cmd) }, Start(cmd)
	}) {
		t.Error("a process is left")
	}
}

func TestChildrenEndWithAKilledParent(t *testing.T) {
	if outlives(t, func(out *os.File) (func() error, error) {
		parent := exec.Command(os.Args[0])
		parent.Env, parent.Stdout = append(os.Environ(), "TIED_TEST_PARENT=1"), out
		t.Cleanup(func() { _ = parent.Wait() })
		return func() error { return parent.Process.Kill() }, parent.Start()
	}) {
		t.Error("an orphan is left")
	}
}
