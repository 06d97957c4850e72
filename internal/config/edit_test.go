package config

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestSetKeepsTheFilesForm(t *testing.T) {
	for before, after := range map[string]string{
		"":                                        "[policy]\nmode = \"tiered\"\n",
		"[web]\nport = 1":                         "[web]\nport = 1\n\n[policy]\nmode = \"tiered\"\n",
		"[Policy]\nMODE  = 'undoable' # why\n":    "[Policy]\nMODE  = \"tiered\" # why\n",
		"[policy] # mine\n[web]\n":                "[policy] # mine\nmode = \"tiered\"\n[web]\n",
		"policy.scope = 'all'\n":                  "policy.scope = 'all'\npolicy.mode = \"tiered\"\n",
		"policy = {scope = 'all'}\n":              "policy = {scope = 'all', mode = \"tiered\"}\n",
		"[policy]\ndeny_extra = [\n'a',\n] # b\n": "[policy]\ndeny_extra = [\n'a',\n] # b\nmode = \"tiered\"\n",
	} {
		w := newWorld(t)
		w.write(w.home, "config.toml", before)
		must(t, w.load().Set("policy", "mode", "tiered"))
		if got := w.read("config.toml"); got != after {
			t.Errorf("%q became %q, want %q", before, got, after)
		}
	}
}

func TestATargetJoinsAnyFormOfTable(t *testing.T) {
	for _, before := range []string{"", "[target.a]\n", "[target]\na.host = 'a'\n", "target.a.host = 'a'\n", "target = {a = {}}\n", "target = {}\n"} {
		w := newWorld(t)
		w.write(w.home, "config.toml", before)
		c := w.load()
		must(t, c.Set("target.u@b.example:22", "host", "b"))
		must(t, c.Set("target.u@b.example:22", "port", 22))
		if got := w.load().Targets; got["u@b.example:22"].Host != "b" || got["u@b.example:22"].Port != 22 || len(got) != len(c.Targets)+1 {
			t.Errorf("%q: got %+v", before, got)
		}
	}
}

func TestASaveKeepsLinkCommentsAndEncoding(t *testing.T) {
	want := savedAs("# für\n[policy]\nauto_extra = [\n  \"a\", \"b *\", # first\n]\n")
	for name, text := range savedAs("# für\n[policy]\nauto_extra = [\n  \"a\", # first\n]\n") {
		w := newWorld(t)
		link := filepath.Join(w.home, "config.toml")
		if err := os.Symlink(w.write(w.dir, "dotfile", text), link); err != nil {
			t.Skip(err)
		}
		must(t, w.load().AddRule("b *"))
		must(t, w.load().AddRule(" b * "))
		if _, err := os.Readlink(link); err != nil || w.read("config.toml") != want[name] {
			t.Errorf("%s: got %q, %v", name, w.read("config.toml"), err)
		}
	}
}

func TestAFailedEditSavesNothing(t *testing.T) {
	w := newWorld(t)
	w.write(w.home, "config.toml", "[web]\nport = 1\n")
	c := w.load()
	wantUsage(t, c.Edit(func(f *File) error {
		must(t, f.Set("web", "port", 2))
		return f.Set("policy", "mode", "tierd")
	}), `"tiered"`)
	if got := w.read("config.toml"); got != "[web]\nport = 1\n" {
		t.Errorf("got %q", got)
	}
	for text, want := range map[string]string{"version = 2\n": "upgrade", "# caf\xe9\n": "left alone"} {
		w.write(w.home, "config.toml", text)
		if wantUsage(t, c.AddRule("a"), want); w.read("config.toml") != text {
			t.Errorf("%q was changed", text)
		}
	}
}

func TestTerminalsKeepEachOthersRules(t *testing.T) {
	w := newWorld(t)
	var wg sync.WaitGroup
	for i := range 8 {
		c := w.load()
		wg.Go(func() {
			if err := c.AddRule(fmt.Sprint("rule ", i)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if got := w.load().Policy.AutoExtra; len(got) != 8 {
		t.Errorf("got %q", got)
	}
}
