package config

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"belay/internal/hint"
	"belay/internal/nearest"
	"belay/internal/plain"
)

// Settings is config.toml with its defaults filled in.
type Settings struct {
	Model   Model
	Shell   Shell
	Policy  Policy
	Undo    Undo
	Budget  Budget
	Web     Web
	Targets map[string]Target
}

// Model is the [model] section. Prices are US dollars a million tokens.
type Model struct {
	Provider, BaseURL, Model, APIKeyEnv, Fallback string
	ContextTokens                                 int
	InputPrice, OutputPrice                       *float64
}

// Shell is the [shell] section. TimeoutDefault is in seconds; 0 means none.
type Shell struct {
	TimeoutDefault, MaxOutputBytes, MaxToolTurns int
	ShareContext                                 bool
}

// Policy is the [policy] section. An empty Mode leaves the choice to the place.
type Policy struct {
	Mode, Scope                        string
	AutoExtra, ApproveExtra, DenyExtra []string
}

// Undo is the [undo] section.
type Undo struct {
	MaxStoreBytes, MaxSnapshotBytes int64
	KeepDays                        int
}

// Budget is the [budget] section. Zero means no cap.
type Budget struct {
	USD    float64
	Tokens int
}

// Web is the [web] section.
type Web struct {
	Host  string
	Port  int
	Token string
}

// A Target is one [target.NAME] section. Mode is never empty; it is "local"
// only for [target.local], which holds this machine's policy.
type Target struct {
	Mode, Host, User                 string
	Port                             int
	Policy, Workspace                string
	Container, Namespace, Pod, Image string
	Tags, Commands                   []string
}

func defaults() Settings {
	return Settings{
		Shell:   Shell{TimeoutDefault: 120, MaxOutputBytes: 100 << 10, MaxToolTurns: 50, ShareContext: true},
		Undo:    Undo{MaxStoreBytes: 5e9, MaxSnapshotBytes: 2e9, KeepDays: 14},
		Web:     Web{Host: "127.0.0.1", Port: 8080},
		Targets: map[string]Target{},
	}
}

var (
	policyModes = []string{"undoable", "tiered", "approve-all", "deny-all"}
	targetModes = []string{"ssh", "docker", "podman", "kubernetes", "sandbox", "local"}
	providers   = []string{"anthropic", "openai", "google", "gemini", "deepseek", "groq", "huggingface", "hf", "openrouter", "ollama", "llamacpp", "llama.cpp", "local", "llm"}
)

// A section maps each of its keys to what stores the value.
type section map[string]setter

func (s *Settings) sections() map[string]section {
	m, sh, p, u := &s.Model, &s.Shell, &s.Policy, &s.Undo
	return map[string]section{
		"model": {
			"provider": oneOf(&m.Provider, providers...), "base_url": text(&m.BaseURL), "model": text(&m.Model),
			"api_key_env": variableName(&m.APIKeyEnv), "fallback": text(&m.Fallback),
			"context_tokens": whole(&m.ContextTokens, 0, math.MaxInt32),
			"input_price":    price(&m.InputPrice), "output_price": price(&m.OutputPrice),
		},
		"shell": {
			"timeout_default": seconds(&sh.TimeoutDefault), "max_output_bytes": size(&sh.MaxOutputBytes, 1<<30),
			"max_tool_turns": whole(&sh.MaxToolTurns, 1, math.MaxInt32), "share_context": boolean(&sh.ShareContext),
		},
		"policy": {
			"mode": oneOf(&p.Mode, policyModes...), "scope": oneOf(&p.Scope, "all", "coding"),
			"auto_extra": list(&p.AutoExtra), "approve_extra": list(&p.ApproveExtra), "deny_extra": list(&p.DenyExtra),
		},
		"undo": {
			"max_store_bytes": size(&u.MaxStoreBytes, 1<<60), "max_snapshot_bytes": size(&u.MaxSnapshotBytes, 1<<60),
			"keep_days": whole(&u.KeepDays, 1, 36500),
		},
		"budget": {"usd": amount(&s.Budget.USD), "tokens": whole(&s.Budget.Tokens, 0, math.MaxInt32)},
		"web":    {"host": text(&s.Web.Host), "port": whole(&s.Web.Port, 0, 65535), "token": text(&s.Web.Token)},
	}
}

func (t *Target) section() section {
	return section{
		"mode": oneOf(&t.Mode, targetModes...), "host": text(&t.Host), "user": text(&t.User), "port": whole(&t.Port, 1, 65535),
		"policy": oneOf(&t.Policy, policyModes...), "tags": list(&t.Tags), "workspace": text(&t.Workspace),
		"container": text(&t.Container), "namespace": text(&t.Namespace), "pod": text(&t.Pod), "image": text(&t.Image),
		"commands": list(&t.Commands),
	}
}

func (t *Target) impliedMode(name string) string {
	switch {
	case t.Mode != "":
		return t.Mode
	case t.Pod != "":
		return "kubernetes"
	case t.Container != "":
		return "docker"
	case t.Image != "":
		return "sandbox"
	case name == "local" && t.Host == "":
		return "local"
	}
	return "ssh"
}

func parseSettings(path, text string) (Settings, error) {
	entries, err := scanTOML(path, text)
	if err != nil {
		return Settings{}, err
	}
	return settingsOf(path, entries)
}

func settingsOf(path string, entries []entry) (Settings, error) {
	if err := checkVersion(path, entries); err != nil {
		return Settings{}, err
	}
	s := defaults()
	r := reader{sections: s.sections(), targets: map[string]*Target{}, lines: map[string]int{}}
	for _, e := range entries {
		if err := r.apply(e); err != nil {
			return Settings{}, at(path, e.line, err)
		}
	}
	for name, t := range r.targets {
		t.Mode = t.impliedMode(name)
		s.Targets[name] = *t
	}
	return s, nil
}

// checkVersion comes first: a newer file's unknown keys are not misspellings.
func checkVersion(path string, entries []entry) error {
	for _, e := range entries {
		if !e.is("version") {
			continue
		}
		var version int
		if err := whole(&version, 1, math.MaxInt32)(e.value); err != nil {
			return at(path, e.line, fmt.Errorf("version %w", err))
		}
		if version > formatVersion {
			return errNewer(path, version)
		}
	}
	return nil
}

// A reader stores a file's entries one by one.
type reader struct {
	sections map[string]section
	targets  map[string]*Target
	lines    map[string]int // where each setting was set
}

func (r *reader) apply(e entry) error {
	if e.is("version") {
		return nil
	}
	name, keys := strings.ToLower(e.path[0]), e.path[1:]
	sec := r.sections[name]
	switch {
	case name == "target" && len(keys) > 0:
		if r.targets[keys[0]] == nil {
			r.targets[keys[0]] = &Target{}
		}
		sec, name, keys = r.targets[keys[0]].section(), "target."+keys[0], keys[1:]
	case len(keys) == 0 && !e.table:
		return r.misplaced(e.path[0])
	case sec == nil && name != "target":
		names := append(slices.Sorted(maps.Keys(r.sections)), "target")
		return hint.Errorf(nearest.Hint(name, names), "unknown section [%s]", show(e.path[0]))
	}
	if len(keys) == 0 {
		if e.table {
			return nil
		}
		return hint.Errorf("put a target's keys under [target.NAME]", "%s is not a section", show(name))
	}
	return r.set(sec, name, strings.Join(keys, "."), e)
}

func (r *reader) set(sec section, name, key string, e entry) error {
	store := sec[strings.ToLower(key)]
	if store == nil {
		return hint.Errorf(r.keyHint(sec, name, key, e.table), "unknown key %q in [%s]", plain.Clip(key, 60), show(name))
	}
	full := name + "." + strings.ToLower(key)
	if line, ok := r.lines[full]; ok {
		return hint.Errorf("keep one of the two", "%s is already set on line %d", show(full), line)
	}
	r.lines[full] = e.line
	if err := store(e.value); err != nil {
		return fmt.Errorf("%s %w", show(full), err)
	}
	return nil
}

func (r *reader) keyHint(sec section, name, key string, table bool) string {
	keys := slices.Sorted(maps.Keys(sec))
	switch owner := r.owner(key); {
	case table && strings.HasPrefix(name, "target."):
		return `put quotes around a name with dots: [target."web.example.com"]`
	case owner != "" && nearest.Name(key, keys) == "":
		return "it belongs under [" + owner + "]"
	}
	return nearest.Hint(key, keys)
}

func (r *reader) misplaced(key string) error {
	remedy := "put it under a section, such as [model] or [policy]"
	if owner := r.owner(key); owner != "" {
		remedy = "it belongs under [" + owner + "]"
	} else if nearest.Name(key, []string{"version"}) != "" {
		remedy = `did you mean "version"?`
	}
	return hint.Errorf(remedy, "%q stands outside any section", plain.Clip(key, 60))
}

// owner names the section that has this key.
func (r *reader) owner(key string) string {
	for name, sec := range r.sections {
		if sec[strings.ToLower(key)] != nil {
			return name
		}
	}
	return ""
}

func show(s string) string { return plain.Line(plain.Clip(s, 60)) }
