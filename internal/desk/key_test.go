package desk

import (
	"os"
	"path/filepath"
	"testing"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/model"
	"belay/internal/model/modeltest"
)

func testApp(t *testing.T, settings string, env ...string) *App {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(config.Options{Dir: home, Environ: append(env, "BELAY_HOME="+home, "BELAY_NO_KEYRING=1")})
	if err != nil {
		t.Fatal(err)
	}
	a := NewApp(c, Flags{})
	t.Cleanup(func() { a.Close() })
	return a
}

func TestATypedKeyIsTheOneThatIsSent(t *testing.T) {
	for _, c := range []struct{ settings, typed string }{
		{`model.provider = "google"`, "typed-key"},
		{`model.provider = "google"`, `export GEMINI_API_KEY="typed-key"`},
		{`model = {provider = "gemini", api_key_env = "TEAM_KEY"}`, "typed-key"},
	} {
		s := modeltest.New(t, modeltest.Say("hi"))
		a := testApp(t, c.settings, "GEMINI_BASE_URL="+s.URL, "GEMINI_API_KEY=refused-key")
		p, err := FindKeyed(t.Context(), "gemini", event.Nobody{})
		if err == nil {
			_, err = a.UseKey(p, c.typed, false)
		}
		var m model.Model
		if err == nil {
			m, err = a.Model(t.Context(), "", Unattended)
		}
		if err == nil {
			_, err = m.Complete(t.Context(), model.Request{}, model.Watcher{})
		}
		if err != nil || s.Requests()[0].Header.Get("Authorization") != "Bearer typed-key" {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestALastChangeOfModelOrModeIsStored(t *testing.T) {
	s := modeltest.New(t, modeltest.Say("hi"))
	a := testApp(t, "", s.Env()...)
	here, err := host.NewLocal(host.LocalOptions{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer here.Close()
	d, err := a.Open(Options{UI: Unattended, Place: Place{Host: here}})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if _, err := d.Task(t.Context(), "say hi"); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"/model llm/other", "/plan"} {
		if _, err := d.Slash(line)(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if c, err := a.Sessions.Get(d.Conversation().ID); err != nil || c.Model != "llm/other" || c.Mode != planMode {
		t.Errorf("%+v, %v", c, err)
	}
}
