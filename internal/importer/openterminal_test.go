package importer

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/hint"
	"belay/internal/remote"
	"belay/internal/remote/hosts"
)

const (
	theirConfig = ".openterminal/config.toml"
	theirEnv    = ".openterminal/.env"
	ourConfig   = ".belay/config.toml"
)

func TestAWholeHome(t *testing.T) {
	u := newUser(t, map[string]string{
		theirConfig: "\ufeff" + strings.ReplaceAll(`[model]
models = ["a"]
[shell]
timeout_default = 60
[policy]
auto_extra = ["make test", "rm *.o"]
deny_extra = ["git push"]
[web]
token = "web-secret"
[target.default]
mode = "local"
[target."web.prod"]
host = "web.invalid"
user = "deploy"
port = "2222"
commands = "cd /srv\n# why\nsudo su -\n> login-secret\nrm -r cache"
`, "\n", "\r\n"),
		theirEnv: "export ANTHROPIC_API_KEY=\"key-secret\"\nAGENT_AUTO_APPROVE=1\nnonsense\n",
		".openterminal/hosts.toml": "[hosts.db_invalid]\nhost = \"db.invalid\"\n[hosts.u@old_invalid:2200]\nhost = \"u@old.invalid:2200\"\n" +
			"[hosts.db_invalid]\nhost = \"db.invalid\"\n[hosts.local]\nhost = \"local\"\n",
	})
	u.database(".openterminal/connections.db", `CREATE TABLE saved (id INTEGER PRIMARY KEY, name, host, port, user, commands);
		INSERT INTO saved VALUES (1, '主 db', 'db.invalid', NULL, 'root', 'cd /var' || char(10) || 'ls')`)
	u.database(".openterminal/history.db", `PRAGMA journal_mode = WAL; CREATE TABLE history (id INTEGER PRIMARY KEY, target, ts, source, command);
		INSERT INTO history (target, command) VALUES ('主 db', 'df -h'), ('default', 'pwd'), ('主 db', 'cat <<E' || char(10) || 'text'), ('主 db', 'uptime')`)
	history, err := hosts.Open(u.config()).HistoryPath("主-db")
	must(t, err)
	must(t, os.WriteFile(history, []byte("belay history 1\n\"mine\"\n"), 0o600))

	report := u.run()
	wantParts(t, report, "imported model.base_url = http://127.0.0.1:15721", `left out policy.auto_extra "rm *.o"`,
		"left out AGENT_AUTO_APPROVE", "left out .env, line 3", "the last 3 lines", "imported history of 主-db: 2 commands")
	if strings.Contains(report, "secret") {
		t.Error("the report shows a secret")
	}
	c := u.config()
	for _, pair := range [][2]any{
		{c.Model, config.Model{Provider: "anthropic", BaseURL: "http://127.0.0.1:15721", Model: "claude-sonnet-4-6"}},
		{c.Policy, config.Policy{Mode: "tiered", AutoExtra: []string{"make test"}, DenyExtra: []string{"git push"}}},
		{c.Targets, map[string]config.Target{"web.prod": {Mode: "ssh", Host: "web.invalid", User: "deploy", Port: 2222, Commands: []string{"cd /srv"}}}},
		{[]any{c.Shell.TimeoutDefault, c.Web.Token, c.Key("ANTHROPIC_API_KEY"), c.Bool("AGENT_AUTO_APPROVE")}, []any{60, "web-secret", "key-secret", false}},
		{u.hosts(), []string{"u@old.invalid:2200 u@old.invalid:2200", "web.prod deploy@web.invalid:2222", "主-db root@db.invalid"}},
		{u.files(true)[history], "belay history 1\n\"df -h\"\n\"uptime\"\n\"mine\"\n"},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %+v, want %+v", pair[0], pair[1])
		}
	}
	if db, err := hosts.Open(c).One("主-db"); err != nil || !slices.Equal(db.Commands, []string{"cd /var", "ls"}) {
		t.Errorf("got %+v, %v", db, err)
	}

	const newer = "belay history 2\n"
	must(t, os.WriteFile(history, []byte(newer), 0o600))
	if _, err := u.try(); err == nil || u.files(true)[history] != newer {
		t.Errorf("a newer history became %q: %v", u.files(true)[history], err)
	}
}

func (u user) hosts() (lines []string) {
	entries, err := hosts.Open(u.config()).List()
	must(u.t, err)
	for _, e := range entries {
		lines = append(lines, e.Name+" "+e.Where)
	}
	return lines
}

func TestTheModelIsTheOneThatWasInUse(t *testing.T) {
	const pair = "OPENAI_BASE_URL=http://g.invalid\nOPENAI_AUTH_TOKEN=k\n"
	for _, c := range []struct {
		toml, env, key string
		want           config.Model
	}{
		{"model.provider = 'OpenAI'", "OPENAI_API_KEY=k", "OPENAI_API_KEY", config.Model{Provider: "openai", Model: "gpt-5"}},
		{"", pair + "MODEL_ID=m", "OPENAI_AUTH_TOKEN", config.Model{Provider: "openai", BaseURL: "http://g.invalid", Model: "m"}},
		{"model.model = 'old'", pair + "MODEL_ID=m\nOPENAI_MODEL=n", "OPENAI_AUTH_TOKEN", config.Model{Provider: "openai", BaseURL: "http://g.invalid", Model: "n"}},
		{
			"[model]\nbase_url = 'http://g.invalid'\nmodel = 'm'\napi_key_env = 'MINE'", "MINE=k\nOPENAI_BASE_URL=http://keyless.invalid", "MINE",
			config.Model{Provider: "anthropic", BaseURL: "http://g.invalid", Model: "m", APIKeyEnv: "MINE"},
		},
	} {
		u := newUser(t, map[string]string{theirConfig: c.toml, theirEnv: c.env})
		u.run()
		if got := u.config(); got.Model != c.want || got.Key(c.key) != "k" {
			t.Errorf("%q, %q: got %+v with key %q", c.toml, c.env, got.Model, got.Key(c.key))
		}
	}
}

func TestNoKeyMeetsTheOtherAddress(t *testing.T) {
	for _, ours := range []map[string]string{
		{ourConfig: "model.model = 'mine'"},
		{ourConfig: "model.provider = 'anthropic'", ".belay/.env": "ANTHROPIC_API_KEY=mine"},
		{".belay/.env": "ANTHROPIC_BASE_URL=http://mine.invalid"},
		{".belay/keys.json": `{"version":1,"entries":{"ANTHROPIC_API_KEY":{"value":"mine"}}}`},
	} {
		u := newUser(t, ours)
		u.write(theirEnv, "ANTHROPIC_API_KEY=theirs")
		before := u.config().Model
		wantParts(t, u.run(), "kept yours the model")
		if c := u.config(); c.Model != before || c.Key("ANTHROPIC_API_KEY") == "theirs" {
			t.Errorf("%q: got %+v", ours, c.Model)
		}
	}
}

func TestWhatTheUserHasStays(t *testing.T) {
	const ours = "# mine\n[policy]\nmode = 'deny-all'\ndeny_extra = ['a']\n[target.web]\nhost = 'mine.invalid'\n"
	u := newUser(t, map[string]string{
		ourConfig: ours, ".ssh/config": "Host alias plain\n HostName alias.invalid\n",
		theirConfig:                      "policy.deny_extra = ['b']\ntarget.web = {host = 'x.invalid', user = 'u'}\ntarget.db.host = 'x.invalid'",
		".openterminal/connections.toml": "saved = [{name = 'alias', host = 'x.invalid'}, {host = 'plain', user = 'u'}]",
	})
	must(t, hosts.Open(u.config()).Add(remote.Target{Name: "db", Host: "mine.invalid"}))
	wantParts(t, u.run(), "kept yours in place of policy.mode", "kept yours host web", "kept yours host db", "kept yours host alias")
	if got := u.files(true)[u.path(ourConfig)]; !strings.HasPrefix(got, strings.Replace(ours, "'a'", `'a', "b"`, 1)) {
		t.Errorf("got %s", got)
	}
	if got := u.hosts(); !slices.Equal(got, []string{"alias alias.invalid", "db mine.invalid", "plain u@alias.invalid", "web mine.invalid"}) {
		t.Errorf("got %q", got)
	}
}

func TestOneBadFileSparesTheOthers(t *testing.T) {
	for _, c := range [][3]string{
		{theirConfig, "[policy]\nauto_extra = ['a']\nmode = 'deny_all'", `in OpenTerminal's config.toml, policy.mode cannot be "deny_all" (did you mean "deny-all"?)`},
		{theirConfig, "\n[policy", "config.toml: line 2"},
		{theirConfig, "policy = 1", "config.toml: line 1"},
		{theirConfig, "target.a.host = '-x'", "failed host a"},
		{theirConfig, "target.\"a\\u001b\".port = '22abc'", "22abc"},
		{theirEnv, "OPENAI_BASE_URL=a\nOPENAI_API_KEY=b\nANTHROPIC_BASE_URL=c\nANTHROPIC_API_KEY=d", "both"},
		{".openterminal/history.db", "not a database", "failed history.db"},
	} {
		u := newUser(t, map[string]string{c[0]: c[1]})
		u.database(".openterminal/connections.db", "CREATE TABLE saved (id, name, host, port, user); INSERT INTO saved VALUES (1, 'b', 'b.invalid', 22, NULL)")
		r, err := u.try()
		wantParts(t, r.String(), c[2], "imported host b")
		if hint.Of(err) == "" || strings.Contains(r.String(), "\x1b") || u.config().Policy.AutoExtra != nil {
			t.Errorf("%q: got %v\n%q", c[1], err, r)
		}
	}
}

func TestWrongPlaces(t *testing.T) {
	u := newUser(t, map[string]string{"notes/a.txt": "", ourConfig: ""})
	for path, want := range map[string]string{"gone": "gone", "notes": "nothing to import", "notes/a.txt": "nothing to import", ".belay": "belay's too"} {
		if _, err := u.try(path); !hint.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if _, err := u.try(); !hint.IsUsage(err) {
		t.Errorf("got %v", err)
	}
	u.write("moved/config.toml", "web.port = 1")
	u.environ = []string{"OPENTERMINAL_HOME=" + u.path("moved")}
	wantParts(t, u.run(), "imported web.port = 1")
}
