package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"belay/internal/hint"
)

const cleanSettings = `# für alle
[model]
provider = "openai"
[shell]
timeout_default = 300
share_context = false
[policy]
mode = "deny-all"
deny_extra = ["git push *"]
[undo]
max_store_bytes = 1500000000
[target.Web]
host = "web.example.com"
port = 2222
`

func wantedSettings() Settings {
	s := defaults()
	s.Model.Provider, s.Shell.TimeoutDefault, s.Shell.ShareContext = "openai", 300, false
	s.Policy, s.Undo.MaxStoreBytes = Policy{Mode: "deny-all", DenyExtra: []string{"git push *"}}, 1.5e9
	s.Targets["Web"] = Target{Mode: "ssh", Host: "web.example.com", Port: 2222}
	return s
}

func TestNothingIsRequired(t *testing.T) {
	home := t.TempDir()
	c, err := Load(Options{Dir: t.TempDir(), Environ: []string{"HOME=" + home}})
	must(t, err)
	want := Settings{
		Shell: Shell{120, 102400, 50, true}, Undo: Undo{5e9, 2e9, 14}, Web: Web{Host: "127.0.0.1", Port: 8080}, Targets: map[string]Target{},
	}
	if c.Home != filepath.Join(home, ".belay") || !reflect.DeepEqual(c.Settings, want) || c.Notices != nil {
		t.Errorf("got %+v", c)
	}
	if info, err := os.Stat(c.Home); err != nil || (info.Mode().Perm() != 0o700 && runtime.GOOS != "windows") {
		t.Errorf("the home: %v, %v", info, err)
	}
	_, err = Load(Options{Environ: []string{}})
	wantUsage(t, err, "BELAY_HOME")
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	files := savedAs(cleanSettings)
	files["other case and spellings"] = `[Model]
PROVIDER = ' OpenAI ' # mine
[SHELL]
Timeout_Default = "5m"
share_context = "No"
[ policy ]
"mode" = "Deny-All"
deny_extra = "git push *"
[undo]
max_store_bytes = "1.5 GB"
[Target."Web"]
Host = "web.example.com"
port = "2222"`
	files["dotted and inline"] = `version = 1
model.provider = "openai"
shell = {timeout_default = 300, share_context = false}
policy = {mode = "deny-all", deny_extra = ["git push *", ""]}
undo.max_store_bytes = 1_500_000_000
target = {Web = {host = "web.example.com", port = 2222}}`
	files["Latin-1 in a comment"] = strings.Replace(cleanSettings, "ü", "\xfc", 1)
	for name, text := range files {
		w := newWorld(t)
		w.write(w.home, "config.toml", text)
		if c, err := w.try(); err != nil || !reflect.DeepEqual(c.Settings, wantedSettings()) {
			t.Errorf("%s: got %+v, %v", name, c, err)
		}
	}
}

func TestAWrongSettingIsAnError(t *testing.T) {
	for text, want := range map[string][]string{
		"[polcy]\nmode = 'deny-all'":                          {"config.toml:1", `did you mean "policy"`},
		"\n[policy]\nmdoe = 'deny-all'":                       {"config.toml:3", `did you mean "mode"`},
		"[policy]\r\n\r\nmode = 'deny_all'":                   {"config.toml:3", `did you mean "deny-all"`},
		"[policy]\nmode = ''":                                 {"config.toml:2", "tiered"},
		"[policy]\ndeny = ['x']":                              {`did you mean "deny_extra"`},
		"[policy]\ndeny_extra = [1]":                          {"must be text"},
		"[policy]\ndeny_extra = ['caf\xe9']":                  {"UTF-8"},
		"[policy]\nmode = 'tiered'\nMode = 'undoable'":        {"config.toml:3", "line 2"},
		"[policy]\nmode = 'tiered'\nmode = 'undoable'":        {"config.toml:3", "keep one"},
		"[policy]\nmode = “tiered”":                           {"config.toml:2", "straight quotes"},
		"[policy]\nmode = tiered":                             {"config.toml:2"},
		"[policy]\nmode =\u00a0'tiered'":                      {"config.toml:2", "no-break"},
		"[[policy]]\nmode = 'tiered'":                         {"config.toml:1", "single brackets"},
		"[policy.extra]\nmode = 'tiered'":                     {"config.toml:1", "unknown key"},
		"mode = 'deny-all'":                                   {"[policy]"},
		"[shell]\nmode = 'deny-all'":                          {"[policy]"},
		"[targets.a]\nhost = 'a'":                             {`did you mean "target"`},
		"[target.a]\npolicy = 'deny-al'":                      {"config.toml:2", `"deny-all"`},
		"[target.a]\nport = 70000":                            {"65535"},
		"[target.a.example.com]\nuser = 'u'":                  {"quotes around"},
		"[target]\nhost = 'a'":                                {"[target.NAME]"},
		"[model]\nprovider = 'antropic'":                      {`"anthropic"`},
		"[model]\napi_key_env = 'sk-abc'":                     {"not a key"},
		"[model]\ninput_price = -1":                           {"dollars"},
		"[budget]\nusd = nan":                                 {"dollars"},
		"[undo]\nmax_store_bytes = '1,500 MB'":                {"1.5 GB"},
		"[shell]\ntimeout_default = 1.5":                      {"whole seconds"},
		"[shell]\nshare_context = 'flase'":                    {`"false"`},
		"version = 2\n[future]\nx = 1":                        {"format version 2", "upgrade"},
		"\x00\x01\x02":                                        {"config.toml", "UTF-8"},
		"#" + strings.Repeat("x", maxTOMLBytes):               {"larger than"},
		"[policy]\ndeny_extra = " + strings.Repeat("[", 5000): {"config.toml"},
	} {
		w := newWorld(t)
		w.write(w.home, "config.toml", text)
		_, err := w.try()
		wantUsage(t, err, want...)
	}
}

func TestALinkToNowhereIsNotAnEmptyPolicy(t *testing.T) {
	w := newWorld(t)
	if err := os.Symlink("gone", filepath.Join(w.home, "config.toml")); err != nil {
		t.Skip(err)
	}
	_, err := w.try()
	wantUsage(t, err, "missing file")
}

func TestATargetImpliesItsMode(t *testing.T) {
	s, err := parseSettings("", "[target]\nssh = {}\ndocker.container = 'c'\nkubernetes.pod = 'p'\nsandbox.image = 'i'\nlocal.policy = 'tiered'")
	must(t, err)
	for _, name := range []string{"ssh", "docker", "kubernetes", "sandbox", "local"} {
		if got := s.Targets[name].Mode; got != name {
			t.Errorf("%s has mode %q", name, got)
		}
	}
}

func TestTheManualIsComplete(t *testing.T) {
	data, err := os.ReadFile("../../docs/settings.md")
	must(t, err)
	manual := strings.ReplaceAll(string(data), "\r", "")
	sections := new(Settings).sections()
	sections["target.NAME"] = new(Target).section()
	for name, keys := range sections {
		_, part, _ := strings.Cut(manual, "### `["+name+"]`\n")
		part, _, _ = strings.Cut(part, "\n#")
		for key := range keys {
			if !strings.Contains(part, "| `"+key+"` |") {
				t.Errorf("[%s] %s is not documented", name, key)
			}
		}
		if rows := strings.Count(part, "\n| `"); rows != len(keys) {
			t.Errorf("[%s] has %d keys, and %d are documented", name, len(keys), rows)
		}
	}
	for _, names := range [][]string{ownNames(), environmentOnly, policyModes, targetModes, providers} {
		for _, name := range names {
			if !strings.Contains(manual, "`"+name+"`") {
				t.Errorf("%s is not documented", name)
			}
		}
	}
	_, example, _ := strings.Cut(manual, "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	if s, err := parseSettings("the example", example); err != nil || len(s.Targets) == 0 {
		t.Errorf("the example: %+v, %v", s, err)
	}
}

// TestEveryVariableThatIsReadIsDocumented finds the other packages' variables in their source.
func TestEveryVariableThatIsReadIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	must(t, err)
	reads := regexp.MustCompile(`(?:[a-zA-Z]+\.Getenv|\bgetenv|\.Bool|\.Key)\("([A-Z][A-Z_]+)"\)`)
	must(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, read := range reads.FindAllStringSubmatch(string(source), -1) {
			// What comes straight from the process is not a setting.
			if name := read[1]; !strings.HasPrefix(read[0], "os.") && new(Config).isOwn(name) && !strings.Contains(string(manual), "`"+name+"`") {
				t.Errorf("%s reads %s, which is not documented", path, name)
			}
		}
		return err
	}))
}

// FuzzSettings also holds that an edit changes the one setting and no other.
func FuzzSettings(f *testing.F) {
	for _, text := range []string{
		cleanSettings, "policy = {}", "policy.mode = 'tiered'", "policy = {auto_extra = ['a', # b\n]}", "[Policy] # a\nauto_extra = '''\nb'''",
	} {
		f.Add(text, "git \"a\"\\\x1b")
	}
	f.Fuzz(func(t *testing.T, text, rule string) {
		file := &File{path: "config.toml"}
		if err := file.replace(text); err != nil {
			if !hint.IsUsage(err) || strings.ContainsFunc(hint.Text(err), unicode.IsControl) {
				t.Fatalf("%q: %q", text, hint.Text(err))
			}
			return
		}
		if strings.ContainsRune(rule, unicode.ReplacementChar) {
			return
		}
		want := file.Settings
		added, err := file.Add("policy", "auto_extra", rule)
		must(t, err)
		if added {
			want.Policy.AutoExtra = append(want.Policy.AutoExtra, strings.TrimSpace(rule))
		}
		must(t, file.Set("policy", "mode", "approve-all"))
		if want.Policy.Mode = "approve-all"; !reflect.DeepEqual(file.Settings, want) {
			t.Errorf("%q became %q", text, file.text)
		}
	})
}
