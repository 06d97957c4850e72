package e2e

import (
	"os"
	"strings"
	"testing"

	"belay/e2e/rig"
	"belay/internal/model/modeltest"
)

func TestTheLogAsJSONInTheShell(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Belay(0, "exec", "--", "touch made")
	term := wrapped(w, "bash")
	term.Enter("/log --json")
	term.See(`{"id":`)
	term.Enter("/log --typo")
	term.See("it takes --json")
}

func TestACommandEndsWithAKilledBelay(t *testing.T) {
	t.Parallel()
	// belay shows the command's output only once it holds the command.
	w := rig.New(t, modeltest.Run("trap 'touch ended; exit' TERM; echo rea''dy; sleep 300 & wait"))
	progress, err := os.Create(w.Path("../progress"))
	if err != nil {
		t.Fatal(err)
	}
	defer progress.Close()
	cmd := w.Command("--yes", "-p", "wait")
	cmd.Stderr = progress
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ready := rig.Until(func() bool { return strings.Contains(w.Read("../progress"), "ready") })
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if !ready || !rig.Until(func() bool { _, err := os.Stat(w.Path("ended")); return err == nil }) {
		t.Fatalf("the command was not told to end: %s", w.Read("../progress"))
	}
}

func TestABelayInsideAnActionDoesNotWaitForIt(t *testing.T) {
	t.Parallel()
	rig.Need(t, "/proc/self/exe")
	w := rig.New(t)
	out := w.Belay(126, "--yes", "exec", "--", "touch a; "+rig.Binary(t)+" exec -- touch a")
	rig.Has(t, out.Stderr, "runs under is at work on these files")
}
