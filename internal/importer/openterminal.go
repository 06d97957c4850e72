package importer

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/hint"
	"belay/internal/remote/hosts"
)

var openTerminalFiles = []string{"config.toml", "connections.db", "connections.toml", "hosts.toml", "history.db"}

// openTerminal imports one home.
type openTerminal struct {
	config *config.Config
	dir    string
	report *Report
}

// run returns the settings as the import leaves them.
func (o openTerminal) run() *config.Config {
	if settings, err := o.settings(); err != nil {
		o.report.fail("the settings", err)
	} else {
		updated := *o.config
		updated.Settings, o.config = settings, &updated
	}
	book := hosts.Open(o.config)
	o.connections(book)
	o.probedHosts(book)
	o.history(book)
	return o.config
}

// theirSettings is OpenTerminal's config.toml. Values stay loose, for belay's settings to check.
type theirSettings struct {
	Model, Shell, Policy, Web row
	Target                    map[string]row
}

// settings saves all of config.toml or none, so that a policy never arrives in part.
func (o openTerminal) settings() (config.Settings, error) {
	var theirs theirSettings
	if err := readTOML(filepath.Join(o.dir, "config.toml"), &theirs); err != nil {
		return config.Settings{}, fmt.Errorf("config.toml: %w", err)
	}
	text, err := readText(filepath.Join(o.dir, ".env"))
	if err != nil {
		return config.Settings{}, err
	}
	env, broken := config.ParseEnv(text)
	for _, line := range broken {
		o.report.add(Left, ".env, line %d: it cannot be read", line)
	}
	known, err := hosts.Open(o.config).List()
	if err != nil {
		return config.Settings{}, err
	}
	var e editor
	var keys map[string]string
	err = o.config.Edit(func(f *config.File) error {
		e.file = f
		keys = o.model(&e, theirs.Model, env)
		e.fill("shell", theirs.Shell, "timeout_default", "max_output_bytes", "max_tool_turns")
		e.policy(theirs.Policy)
		e.fill("web", theirs.Web, "host", "port", "token")
		for _, name := range slices.Sorted(maps.Keys(theirs.Target)) {
			e.target(name, theirs.Target[name], known)
		}
		return e.err
	})
	if err != nil {
		return config.Settings{}, err
	}
	o.report.addItems(e.items...)
	o.keys(keys)
	return e.file.Settings, nil
}

// An editor fills the gaps of belay's config.toml. Its items count once that is saved.
type editor struct {
	file  *config.File
	items []Item
	err   error // the first
}

func (e *editor) add(o Outcome, format string, args ...any) {
	e.items = append(e.items, item(o, format, args...))
}

// check words err without belay's file and line, since the value came from the other program's.
func (e *editor) check(err error) {
	if err != nil && e.err == nil {
		e.err = hint.Errorf(hint.Of(err), "in OpenTerminal's config.toml, %w", config.Cause(err))
	}
}

func (e *editor) fill(section string, theirs row, keys ...string) {
	theirs = lowerKeys(theirs)
	for _, key := range slices.Sorted(maps.Keys(theirs)) {
		if !slices.Contains(keys, key) {
			e.add(Left, "%s.%s: belay has no such setting", section, key)
		} else if theirs.text(key) != "" {
			e.set(section, key, theirs[key])
		}
	}
}

func (e *editor) set(section, key string, value any) {
	shown := section + "." + key
	if key != "token" && (key != "base_url" || !strings.ContainsAny(fmt.Sprint(value), "@?")) {
		shown += " = " + fmt.Sprint(value)
	}
	switch now := e.file.Get(section, key); {
	case now == nil:
		e.check(e.file.Set(section, key, value))
		e.add(Imported, "%s", shown)
	case fmt.Sprint(now) == fmt.Sprint(value):
		e.add(Present, "%s", shown)
	default:
		e.add(Kept, "in place of %s", shown)
	}
}

func (e *editor) policy(theirs row) {
	theirs = lowerKeys(theirs)
	for _, key := range []string{"deny_extra", "approve_extra", "auto_extra"} {
		for _, rule := range lines(theirs[key]) {
			if key == "auto_extra" && strings.Contains(rule, "*") {
				e.add(Left, "policy.auto_extra %q: in belay its * would allow other commands too", rule)
				continue
			}
			added, err := e.file.Add("policy", key, rule)
			e.check(err)
			e.add(newOrPresent(added), "policy.%s %q", key, rule)
		}
		delete(theirs, key)
	}
	if theirs.text("mode") == "" {
		theirs["mode"] = "tiered" // belay's own default asks less
	}
	e.fill("policy", theirs, "mode")
}

func newOrPresent(added bool) Outcome {
	if added {
		return Imported
	}
	return Present
}

func lowerKeys(r row) row {
	lower := row{}
	for key, value := range r {
		lower[strings.ToLower(key)] = value
	}
	return lower
}

// lines reads a list of texts, or one text of several lines, without the empty ones.
func lines(value any) (all []string) {
	items, isList := value.([]any)
	if !isList {
		for line := range strings.Lines(row{"": value}.text("")) {
			items = append(items, line)
		}
	}
	for _, item := range items {
		if line := strings.TrimSpace(fmt.Sprint(item)); line != "" {
			all = append(all, line)
		}
	}
	return all
}
