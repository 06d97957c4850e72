package provider

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/model"
)

// BELAY_TEST_MODEL names the model, such as smollm2-135m. It is downloaded once,
// and llama-server must be on PATH.
func TestRealModelCallsATool(t *testing.T) {
	name := os.Getenv("BELAY_TEST_MODEL")
	if name == "" {
		t.Skip("BELAY_TEST_MODEL is not set")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	m := open(t, Options{
		Model: "local/" + strings.TrimPrefix(name, "local/"),
		Getenv: lookup("HF_ENDPOINT="+os.Getenv("HF_ENDPOINT"),
			"BELAY_MODELS="+cmp.Or(os.Getenv("BELAY_MODELS"), filepath.Join(cache, "belay-tests", "models"))),
		Sink: func(e event.Event) {
			if e.Done == e.Total && e.Text != "" {
				t.Log(e.Text)
			}
		},
	})
	defer m.(io.Closer).Close()

	// Wrongly converted weights still yield valid JSON under a schema, but no facts.
	plain := model.Request{Messages: []model.Message{{Role: model.User, Text: "What is the capital of France?"}}, MaxOutput: 40}
	reply, err := m.Complete(t.Context(), plain, model.Watcher{})
	if err != nil || !strings.Contains(reply.Message.Text, "Paris") {
		t.Fatalf("reply %+v, error %v", reply, err)
	}

	reply, err = m.Complete(t.Context(), task("list the files in this directory"), model.Watcher{})
	if err != nil || len(reply.Message.Calls) != 1 {
		t.Fatalf("reply %+v, error %v", reply, err)
	}
	call := reply.Message.Calls[0]
	t.Logf("%s %s", reply.Message.Text, call.Args)
	var args struct{ Command string }
	if err := json.Unmarshal(call.Args, &args); err != nil || call.Name != "run_command" || args.Command == "" {
		t.Errorf("called %s with %s: %v", call.Name, call.Args, err)
	}
	if reply.Usage.Estimated || reply.Usage.Input == 0 || !reply.Priced || reply.USD != 0 {
		t.Errorf("usage %+v, $%g, priced %v", reply.Usage, reply.USD, reply.Priced)
	}
}
