package e2e

import (
	"os"
	"os/exec"
	"testing"

	"belay/e2e/rig"
	"belay/internal/model/modeltest"
)

// testdata/home-1.tar.gz was written by the first release, and is never written again:
// a later format gets a fixture of its own beside it.
func TestAHomeOfTheFirstReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	const home = "/tmp/belay-home-1" // its ledger names this path
	if err := os.RemoveAll(home); err != nil || os.Mkdir(home, 0o700) != nil {
		t.Skipf("%s is somebody else's", home)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	if out, err := exec.Command("tar", "xzf", "testdata/home-1.tar.gz", "-C", home).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	w := rig.New(t, modeltest.Say("I do"))
	w.Home, w.Dir, w.Env = home, home+"/project", append(w.Env, "HOME="+home)

	w.Belay(0, "doctor")
	w.Belay(126, "exec", "--yes", "--", "touch denied")
	rig.Has(t, w.Belay(0, "hosts").Stdout, "db.example.com", "deploy@web.example.com:2222")
	w.Belay(0, "mcp", "remove", "notes")
	rig.Has(t, w.Belay(0, "--model", "groq", "doctor").Stdout, "groq/")

	w.Belay(0, "undo")
	w.Belay(0, "undo")
	w.Want("edited.txt", "one\n")
	w.Want("notes.txt", "the only copy\n")

	w.Belay(0, "--resume", "512ce4aa40de", "-p", "do you remember?")
	rig.Has(t, string(w.Model.Requests()[0].Raw), "remember the rope", "The user undid")
	getTask(w.Serve(), "task-1").Want(t, state, "completed")
}
