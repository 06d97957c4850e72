//go:build unix

// Package browser runs the stories in web/test, which drive Chromium against the built binary.
package browser

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"belay/e2e/rig"
	"belay/internal/front/web"
	"belay/internal/model/modeltest"
	"belay/internal/remote/sshtest"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestStories(t *testing.T) {
	node, chromium := rig.Need(t, "node"), rig.Need(t, "chromium")
	if web.PageMissing() != "" {
		t.Skip("the page is not built: make page builds it")
	}
	root, _ := filepath.Abs("../../web")
	stories, _ := filepath.Glob(root + "/test/*.story.ts")
	if len(stories) == 0 {
		t.Fatal("there are no stories")
	}
	built := t.TempDir()
	bundle := exec.Command(root+"/node_modules/.bin/esbuild", append(stories, "--bundle", "--platform=node", "--packages=external", "--sourcemap=inline", "--outdir="+built)...)
	if out, err := bundle.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, story := range stories {
		name := strings.TrimSuffix(filepath.Base(story), ".story.ts")
		t.Run(name, func(t *testing.T) {
			_, _ = os.Stat(story) // so that go test does not cache a result past an edit
			w := rig.New(t)
			w.Write("~/.bashrc", "PS1='"+rig.Prompt+" '\n")
			setting := map[string]any{"belay": rig.Binary(t), "chromium": chromium, "home": w.Home, "dir": w.Dir, "script": scriptURL(w)}
			switch name {
			case "terminal":
				rig.Need(t, "vim")
			case "ssh":
				server := sshtest.Start(t, sshtest.Options{Auth: "password", UnknownHost: true})
				w.Write("~/.ssh/config", server.Stanza(sshtest.Alias))
				w.Env = append(w.Env, server.Env()...)
				setting["server"] = map[string]string{"password": server.Password, "home": server.Home}
			}
			setting["env"] = w.Env
			text, _ := json.Marshal(setting)

			ctx, cancel := context.WithTimeout(t.Context(), 5*rig.Patience)
			defer cancel()
			cmd := exec.CommandContext(ctx, node, "--enable-source-maps", filepath.Join(built, name+".story.js"), string(text))
			cmd.Env = []string{"NODE_PATH=" + root + "/node_modules", "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
			cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}

// scriptURL is where a story sends the model's next turns.
func scriptURL(w *rig.World) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var turns []struct {
			Text, Tool string
			Args       json.RawMessage
		}
		if err := json.NewDecoder(r.Body).Decode(&turns); err != nil {
			w.T.Error(err)
		}
		for _, turn := range turns {
			if turn.Tool == "" {
				w.Model.Add(modeltest.Say(turn.Text))
			} else {
				w.Model.Add(modeltest.Call(turn.Tool, turn.Args).Saying(turn.Text))
			}
		}
	}))
	w.T.Cleanup(server.Close)
	return server.URL
}

func TestOtherMachinesNeedATokenOfOnesOwn(t *testing.T) {
	w := rig.New(t)
	for _, args := range [][]string{{"--host", "0.0.0.0"}, {"--host", "::"}, {"--host", ""}, {"--host", "0.0.0.0", "--token", ""}} {
		rig.Has(t, w.Belay(2, append([]string{"web", "--port", "0"}, args...)...).Stderr, "a token of your own", "--token")
	}
	w.Write("~/.belay/config.toml", "[web]\nhost = \"0.0.0.0\"\nport = 0\n")
	rig.Has(t, w.Belay(2, "web").Stderr, "a token of your own")
	rig.Has(t, w.Belay(2, "web", "--port", "70000").Stderr, "65535")

	taken := httptest.NewServer(nil)
	defer taken.Close()
	port := taken.URL[strings.LastIndexByte(taken.URL, ':')+1:]
	rig.Has(t, w.Belay(1, "web", "--host", "127.0.0.1", "--port", port).Stderr, "cannot listen", "--port")
}
