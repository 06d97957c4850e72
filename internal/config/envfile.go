package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/hint"
	"belay/internal/plain"
)

// ParseEnv reads another program's .env file: names in upper case, references
// as they stand. It also returns the numbers of the lines that it cannot read.
func ParseEnv(text string) (values map[string]string, broken []int) {
	values = map[string]string{}
	for _, a := range parseDotenv(text) {
		if a.err != nil {
			broken = append(broken, a.line)
		} else {
			values[a.name] = a.value
		}
	}
	return values, broken
}

// HomeEnv returns a variable as the home's .env had it at Load.
func (c *Config) HomeEnv(name string) string { return c.tidy(name, c.homeEnv[name]) }

// AddEnv adds variables to the home's .env, for the next Load, and returns the
// names that were new. A variable that has a value there keeps it.
func (c *Config) AddEnv(values map[string]string) (added []string, err error) {
	path := c.envPath()
	err = rewrite(path, func(text string) (string, error) {
		present, _ := ParseEnv(text)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if present[name] != "" {
				continue
			}
			if !isName(name) || strings.ContainsAny(values[name], "'\r\n\x00") {
				return "", hint.Errorf("add it to "+plain.Line(path)+" yourself", "%s cannot be written on one line in single quotes", show(name))
			}
			if text != "" && !strings.HasSuffix(text, "\n") {
				text += "\n"
			}
			text, added = text+name+"='"+values[name]+"'\n", append(added, name)
		}
		return text, nil
	})
	if err != nil || len(added) == 0 {
		return nil, err
	}
	return added, os.Chmod(path, 0o600)
}

func (c *Config) envPath() string { return filepath.Join(c.Home, ".env") }
