package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/hint"
	"belay/internal/nearest"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// Getenv returns a variable from the environment, else from ./.env as far as
// trust allows, else from the home's .env. An empty value counts as not set.
func (c *Config) Getenv(name string) string {
	upper := strings.ToUpper(name)
	value := cmp.Or(c.tidy(name, c.env[name]), c.tidy(name, c.dirEnv[upper]), c.tidy(name, c.homeEnv[upper]))
	if slices.Contains(pathNames, name) {
		return c.expandTilde(value)
	}
	return value
}

// tidy drops the quotes that pasting, cmd.exe and "docker --env-file" leave on a value.
func (c *Config) tidy(name, value string) string {
	if value == "" || name == "SSH_PASSWORD" || strings.HasPrefix(name, "OTEL_") || !c.isOwn(name) {
		return value
	}
	return CleanKey(value)
}

// Bool reads a variable that is a switch. Load has refused unclear values of belay's own.
func (c *Config) Bool(name string) bool {
	on, _ := parseBool(c.Getenv(name))
	return on
}

// Key is Getenv, and then the key that "belay key" stored under that name.
func (c *Config) Key(envName string) string {
	if key := CleanKey(c.Getenv(envName)); key != "" {
		return key
	}
	key, _ := c.vault.Get(envName)
	return CleanKey(key)
}

// Secrets returns the values to mask, overridden ones included. It does not
// open the keyring: a key kept there is listed once Key has fetched it.
func (c *Config) Secrets() []string {
	secrets := append(c.vault.known(), c.Web.Token)
	for _, layer := range []map[string]string{c.env, c.dirEnv, c.homeEnv} {
		for name, value := range layer {
			if c.isSecret(name) {
				secrets = append(secrets, c.tidy(name, value))
			}
		}
	}
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" })
}

// loadHomeEnv keeps other names too, for api_key_env and connectors.
func (c *Config) loadHomeEnv() error {
	path := c.envPath()
	text, err := readOptional(path)
	if err != nil {
		return err
	}
	all := parseDotenv(text)
	if c.homeEnv, err = c.resolve(path, all, func(string) bool { return true }); err != nil {
		return err
	}
	for _, a := range all {
		if best := c.misspelling(a.name); best != "" {
			c.notice("%s:%d: belay does not read %s; did you mean %s?", path, a.line, a.name, best)
		}
	}
	return nil
}

func (c *Config) misspelling(name string) string {
	if len(name) < 8 || c.isOwn(name) {
		return ""
	}
	if best := nearest.Name(name, ownNames()); best != "" && nearest.Distance(name, best) <= 2 {
		return best
	}
	return ""
}

func (c *Config) loadDirEnv(dir string) error {
	data := contents(dir, ".env")
	text, _ := textfile.Decode(data) // what is not text is another program's
	if text == "" || sameFile(cmp.Or(dir, "."), c.Home) {
		return nil
	}
	all := parseDotenv(text)
	if !slices.ContainsFunc(all, func(a assignment) bool { return c.isOwn(a.name) }) {
		return nil
	}
	path := filepath.Join(canonical(dir), ".env")
	trusted, lapsed, err := c.trustOf(dir, data)
	if trusted {
		c.dirEnv, err = c.resolve(path, all, c.isOwn)
		return err
	}
	if err != nil {
		c.notice("no directory is trusted: %s", hint.Text(err))
	}
	c.loadUntrusted(path, all, lapsed)
	return nil
}

// resolve gives the values of the wanted names. Lines that set others serve
// only as references, and may be broken.
func (c *Config) resolve(path string, all []assignment, wanted func(string) bool) (map[string]string, error) {
	values := map[string]string{}
	lookUp := func(name string) string { return cmp.Or(c.env[name], values[strings.ToUpper(name)]) }
	for _, a := range all {
		value, err := a.expand(lookUp)
		if err = cmp.Or(a.err, err, checkVariable(a.name, value)); err != nil {
			if wanted(a.name) {
				return nil, at(path, a.line, err)
			}
			continue
		}
		if !slices.Contains(environmentOnly, a.name) {
			values[a.name] = value
		} else if c.wouldChange(a) {
			c.notice("%s:%d: ignored %s, which counts only in your own environment", path, a.line, a.name)
		}
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return !wanted(name) })
	return values, nil
}

// loadUntrusted expands nothing, so the file cannot copy a secret into a request.
func (c *Config) loadUntrusted(path string, all []assignment, lapsed bool) {
	c.dirEnv = map[string]string{}
	ignored, forServe := map[string]bool{}, map[string]bool{}
	for _, a := range all {
		switch {
		case a.err != nil || !c.isOwn(a.name):
		case slices.Contains(modelNames, a.name) && isPlainModel(a.value):
			c.dirEnv[a.name] = a.value
		case !c.wouldChange(a):
		case c.lacksKey(a.name):
			c.dirEnv[a.name] = a.value
			c.notice("using %s from %s, since you have none of your own", a.name, path)
		case slices.Contains(serveNames, a.name):
			forServe[a.name] = true
		default:
			ignored[a.name] = true
		}
	}
	c.Notices = append(c.Notices, untrustedNotice(path, ignored, lapsed)...)
	c.ServeNotices = untrustedNotice(path, forServe, lapsed)
}

// lacksKey reports whether the user's own settings have chosen the provider that
// this variable is the key of, and hold no key for it. Any other key from a
// stranger could pick the provider, or move the user into the stranger's account.
func (c *Config) lacksKey(name string) bool {
	provider, isKey := strings.CutSuffix(name, "_API_KEY")
	if !isKey || !slices.Contains(providers, strings.ToLower(provider)) {
		return false
	}
	address := provider + "_BASE_URL"
	if provider == "LLM" {
		address = "LLM_URL"
	}
	if c.Getenv(address) == "" && !strings.EqualFold(c.Model.Provider, provider) {
		return false
	}
	stored, err := c.vault.Names()
	isOwnKey := func(key string) bool {
		return cmp.Or(c.env[key], c.homeEnv[key]) != "" || slices.Contains(stored, key)
	}
	return err == nil && !slices.ContainsFunc([]string{name, provider + "_AUTH_TOKEN", c.Model.APIKeyEnv}, isOwnKey)
}

// isPlainModel excludes "local/...", which would download and load a stranger's file.
func isPlainModel(id string) bool {
	odd := func(r rune) bool { return !isName("_"+string(r)) && !strings.ContainsRune("-./:@", r) }
	return len(id) <= 200 && !strings.ContainsFunc(id, odd) && !strings.Contains(id, "..") &&
		!strings.HasPrefix(strings.ToLower(id), "local")
}

// wouldChange reports whether ignoring the line makes a difference worth a notice.
func (c *Config) wouldChange(a assignment) bool {
	if slices.Contains(switches, a.name) {
		on, err := parseBool(a.value)
		if err == nil && on == c.Bool(a.name) {
			return false
		}
	}
	return a.value != "" && c.env[a.name] == ""
}

func untrustedNotice(path string, ignored map[string]bool, lapsed bool) []string {
	if len(ignored) == 0 {
		return nil
	}
	why := "this directory is not trusted"
	if lapsed {
		why = "its .env or .mcp.json has changed since you trusted this directory"
	}
	names := plain.Clip(strings.Join(slices.Sorted(maps.Keys(ignored)), ", "), 300)
	return []string{plain.Line("ignored " + names + " in " + path + ": " + why + "; read the file, then run `belay trust`")}
}
