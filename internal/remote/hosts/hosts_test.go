package hosts_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"belay/internal/config"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/remote"
	"belay/internal/remote/hosts"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(hint.Text(err))
	}
}

func wantUsage(t *testing.T, err error, text string) {
	t.Helper()
	if !hint.IsUsage(err) || !strings.Contains(hint.Text(err), text) {
		t.Errorf("got %v, want a usage error with %q", err, text)
	}
}

// open makes a home directory with these files.
func open(t *testing.T, files map[string]string, env ...string) (book *hosts.Book, home string) {
	t.Helper()
	home = t.TempDir()
	for name, text := range files {
		path := filepath.Join(home, name)
		check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	c, err := config.Load(config.Options{Dir: t.TempDir(), Environ: append(env, "HOME="+home, "BELAY_HOME="+filepath.Join(home, ".belay"))})
	check(t, err)
	return hosts.Open(c), home
}

func listed(t *testing.T, b *hosts.Book) string {
	t.Helper()
	entries, err := b.List()
	check(t, err)
	var lines []string
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%s=%s (%s)", e.Name, e.Where, e.Source))
	}
	return strings.Join(lines, "\n")
}

var usual = map[string]string{
	".ssh/config": "\ufeffInclude conf.d/* ~/other config\r\n# Host hidden\r\nHost web1 \"web2\" *.lan !no # why\r\n\tHostName=%h.example\r\n" +
		"  user deploy\r\nMatch all\r\n Port 9\r\nHost local -v\r\n",
	".ssh/conf.d/db":     "HOST db\n Port 2222\n Port 1\n",
	"other":              "Host web2\n User first",
	".belay/config.toml": "[target.prod]\nhost = \"db\"\npolicy = \"deny-all\"\ntags = [\"live\"]\n[target.cache]\ncontainer = \"redis\"\ntags = [\"live\"]\n[target.local]\npolicy = \"tiered\"\n",
}

func TestList(t *testing.T) {
	b, _ := open(t, usual)
	want := `cache=docker:redis (config.toml)
db=db:2222 (ssh config)
prod=db:2222 (config.toml)
web1=deploy@web1.example (ssh config)
web2=first@web2.example (ssh config)`
	if got := listed(t, b); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestResolve(t *testing.T) {
	b, _ := open(t, usual)
	for word, want := range map[string]remote.Target{
		"web1":                {Mode: "ssh"},
		"new.example":         {Mode: "ssh", Host: "new.example"},
		"me@corp@h:2222":      {Mode: "ssh", Host: "h", User: "me@corp", Port: 2222},
		"me@[fe80::1%eth0]:2": {Mode: "ssh", Host: "fe80::1%eth0", User: "me", Port: 2},
		"::1":                 {Mode: "ssh", Host: "::1"},
		"ssh://local":         {Mode: "ssh", Host: "local"},
		"ssh://docker:22":     {Mode: "ssh", Host: "docker", Port: 22},
		"root@prod":           {Mode: "ssh", Host: "db", User: "root", Policy: "deny-all"},
		"local":               {Mode: "local", Policy: "tiered"},
		"docker:db":           {Mode: "docker", Container: "db"},
		"podman:db":           {Mode: "podman", Container: "db"},
		"k8s:web":             {Mode: "kubernetes", Pod: "web"},
		"k8s:shop/web/app":    {Mode: "kubernetes", Namespace: "shop", Pod: "web", Container: "app"},
	} {
		want.Name = word
		if got, err := b.One(word); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", word, got, err)
		}
	}
	if got, _ := b.One("ssh://prod"); got.Policy != "deny-all" {
		t.Errorf("another spelling escapes the policy: %+v", got)
	}
	if got, err := b.Resolve("prod, @live,web1"); err != nil || len(got) != 3 || got[1].Name != "cache" {
		t.Errorf("%+v, %v", got, err)
	}
	for word, why := range map[string]string{
		"": "not a target", "a,,b": "not a target", "-V": "usable", "-l@h": "usable", "a b": "usable", "h:0": "port", "h:99999": "port",
		"h:": "port", "me@": "not a target", "[h]": "not a target", "docker:": "not a target", "docker:-x": "usable", "k8s:a/": "not a target",
		"@liv": "live", "@live": "2 targets", "me:hunter2@h": "cannot hold a password",
	} {
		_, err := b.One(word)
		if wantUsage(t, err, why); err != nil && strings.Contains(hint.Text(err), "hunter2") {
			t.Error("the error repeats the password")
		}
	}
}

func TestAddEditRemove(t *testing.T) {
	b, _ := open(t, usual)
	added := remote.Target{Name: "my.box", Host: "10.0.0.5", Port: 2, Tags: []string{"live"}, Commands: []string{"cd '/srv'\n"}}
	check(t, b.Add(added))
	if got, _ := b.One("my.box"); !reflect.DeepEqual(got, added) {
		t.Errorf("%+v", got)
	}
	wantUsage(t, b.Add(added), "already")
	wantUsage(t, b.Add(remote.Target{Name: "a,b", Host: "h"}), "one word")
	wantUsage(t, b.Add(remote.Target{Name: "local", Host: "h"}), "this machine")
	wantUsage(t, b.Add(remote.Target{Name: "a", Policy: "deny"}), "unknown policy")
	wantUsage(t, b.Edit("prod", added), "config.toml")
	wantUsage(t, b.Remove("web1"), "ssh configuration")

	added.Name = "box"
	check(t, b.Edit("my.box", added))
	check(t, b.Edit("web1", remote.Target{Name: "web1", Tags: []string{"live"}}))
	if got, _ := b.Resolve("@live"); len(got) != 4 || strings.Contains(listed(t, b), "my.box") {
		t.Errorf("%+v", got)
	}
	check(t, b.Remove("box"))
	wantUsage(t, b.Remove("box"), "no host")
}

func TestWritersKeepEachOthersChanges(t *testing.T) {
	b, _ := open(t, nil)
	var group errgroup.Group
	for i := range 10 {
		group.Go(func() error { return b.Add(remote.Target{Name: fmt.Sprint("h", i)}) })
		group.Go(func() error { return b.SaveProbe(fmt.Sprint("h", i), "stamp", host.Info{Distro: "rocky"}) })
	}
	check(t, group.Wait())
	if got := listed(t, b); strings.Count(got, "hosts.toml") != 10 {
		t.Error(got)
	}
	if info, ok := b.Probe("h3", "stamp"); !ok || info.Distro != "rocky" {
		t.Errorf("%+v", info)
	}
	if _, ok := b.Probe("h3", "another machine"); ok {
		t.Error("a probe outlived its machine")
	}
}

func TestAFileThatIsNotUnderstoodStaysAsItIs(t *testing.T) {
	for text, why := range map[string]string{
		"version = 2\nnew = 1\n": "newer", "[host.a": "damaged", "[host.a]\npolcy = 'deny-all'": "polcy", "[host.a]\npolicy = 'deny'": "unknown policy",
	} {
		b, home := open(t, map[string]string{".belay/hosts.toml": text})
		_, err := b.Resolve("a")
		wantUsage(t, err, why)
		wantUsage(t, b.Add(remote.Target{Name: "b"}), why)
		if now, _ := os.ReadFile(filepath.Join(home, ".belay", "hosts.toml")); string(now) != text {
			t.Errorf("it became %q", now)
		}
	}
}

func TestHistoryPaths(t *testing.T) {
	b, home := open(t, nil)
	seen := map[string]bool{}
	for _, name := range []string{"web", "WEB", "../web", "k8s:a/b", "k8s:a_b", strings.Repeat("x", 500)} {
		path, err := b.HistoryPath(name)
		if check(t, errors.Join(err, os.WriteFile(path, nil, 0o600))); seen[strings.ToLower(path)] || filepath.Dir(path) != filepath.Join(home, ".belay", "history") {
			t.Errorf("%s: %s", name, path)
		}
		seen[strings.ToLower(path)] = true
	}
}

func TestServiceAndSandbox(t *testing.T) {
	b, _ := open(t, nil)
	if target, _, err := b.Service(); err != nil || !target.IsLocal() {
		t.Errorf("%+v, %v", target, err)
	}
	b, _ = open(t, nil, "SSH_HOST=h", "SSH_PASSWORD= pw")
	if target, password, err := b.Service(); err != nil || target.Name != "root@h:22" || password != " pw" {
		t.Errorf("%+v, %q, %v", target, password, err)
	}
	if target, err := hosts.Sandbox("docker:node:22", "/w"); err != nil || target.Name != "sandbox:node:22" || target.Workspace != "/w" {
		t.Errorf("%+v, %v", target, err)
	}
	_, err := hosts.Sandbox("vm", "/w")
	wantUsage(t, err, "docker:IMAGE")
}

func TestARememberedLoginFollowsItsHostsPolicy(t *testing.T) {
	b, _ := open(t, map[string]string{".belay/config.toml": "[target.prod]\nhost = \"prod.example\"\npolicy = \"deny-all\"\n"})
	check(t, b.Add(remote.Target{Name: "root@prod:2222", Host: "prod", User: "root", Port: 2222}))
	if got, err := b.One("root@prod:2222"); err != nil || got.Policy != "deny-all" {
		t.Errorf("%+v, %v", got, err)
	}
}
