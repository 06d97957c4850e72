package config

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	oskeyring "github.com/zalando/go-keyring"
)

func TestWithoutAKeyringKeysGoToAPrivateFile(t *testing.T) {
	w := newWorld(t)
	v := w.load().Vault()
	where, err := v.Set("GROQ_API_KEY", "'k'\n")
	must(t, err)
	if info, err := os.Stat(where); err != nil || (info.Mode().Perm() != 0o600 && runtime.GOOS != "windows") {
		t.Errorf("%s: %v, %v", where, info, err)
	}
	if w.load().Key("GROQ_API_KEY") != "k" || w.load("GROQ_API_KEY=e").Key("GROQ_API_KEY") != "e" {
		t.Error("want the stored key, unless the environment has one")
	}
	if v.CheckKeyring() == nil || v.SetKeyringOnly("ssh", "hunter2") == nil || strings.Contains(w.read("keys.json"), "ssh") {
		t.Errorf("a password with no keyring: %s", w.read("keys.json"))
	}
	must(t, v.Delete("GROQ_API_KEY"))
	if names, err := v.Names(); len(names) != 0 || err != nil {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestAKeyInTheKeyringIsInNoFile(t *testing.T) {
	oskeyring.MockInit()
	w := newWorld(t)
	c := w.load()
	c.vault.keyring = func() (keyring, error) { return systemKeyring{}, nil }
	_, err := c.Vault().Set("HF_TOKEN", "hunter2")
	must(t, err)
	if c.Key("HF_TOKEN") != "hunter2" || !slices.Contains(c.Secrets(), "hunter2") || strings.Contains(w.read("keys.json"), "hunter2") {
		t.Errorf("got %q, and the file %s", c.Key("HF_TOKEN"), w.read("keys.json"))
	}
	must(t, c.Vault().Delete("HF_TOKEN"))
	if left, err := (systemKeyring{}).Get("HF_TOKEN"); left != "" || err != nil {
		t.Errorf("got %q, %v", left, err)
	}
}

func TestANewerOrDamagedStoreIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{`{"version":2,"entries":[]}`: "upgrade", `{"vers`: "damaged"} {
		w := newWorld(t)
		w.write(w.home, "keys.json", text)
		w.write(w.home, "trust.json", text)
		c := w.load()
		_, err := c.Vault().Set("A", "b")
		wantUsage(t, err, want)
		wantUsage(t, c.Trust(w.dir), want)
		if w.read("keys.json") != text || w.read("trust.json") != text {
			t.Errorf("%s was changed", text)
		}
	}
}
