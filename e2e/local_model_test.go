package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"belay/e2e/rig"
	"belay/internal/event"
)

// belay downloads and starts a real model, which takes a task through the gate.
// The smallest models call tools but seldom the right ones, so the answer itself is not judged.
func TestATaskOnTheRealLocalModel(t *testing.T) {
	name := os.Getenv("BELAY_TEST_MODEL")
	if name == "" {
		t.Skip("BELAY_TEST_MODEL is not set: make test sets it")
	}
	rig.Need(t, "llama-server")
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	w := rig.New(t)
	w.Write("big.bin", string(make([]byte, 200_000)))
	w.Env = append(w.Env, "HF_ENDPOINT="+os.Getenv("HF_ENDPOINT"), "BELAY_MODELS="+filepath.Join(cache, "belay-tests", "models"))
	cmd := w.Command("--model", "local/"+name, "--max-turns", "2", "--policy", "tiered", "--json", "-p", "which files here take the most space")
	stdout, _ := cmd.Output()
	all, last := events(t, string(stdout))
	acted := slices.ContainsFunc(all, func(e event.Event) bool { return e.Type == event.End })
	if !acted || last.Type != event.Result || last.Usage.InputTokens == 0 || len(w.Model.Requests()) > 0 {
		t.Fatalf("%s", stdout)
	}
}
