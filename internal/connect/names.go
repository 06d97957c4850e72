package connect

import (
	"slices"
	"strings"
)

// Providers take 64 letters, digits, _ and -.
const (
	maxName   = 64
	maxPrefix = 32
)

// A named tool has the name that the model and the user's rules know it by: SERVER__TOOL.
type named struct {
	entry
	name string
	link *link
}

func legal(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// prefixOf never holds or ends in the separator, so that the rule a__* names one server alone.
func prefixOf(server string) string {
	prefix := strings.Join(strings.FieldsFunc(legal(server), func(r rune) bool { return r == '_' }), "_")
	if prefix == "" || prefix[0] < 'A' {
		prefix = "s" + prefix
	}
	return prefix
}

// assign gives each original a distinct name within the limit. One that needs no change has the
// first claim; one that is too long or taken ends in a hash of the original.
func assign(originals []string, fit func(string) string, limit int) []string {
	names, taken := make([]string, len(originals)), map[string]bool{}
	for _, exact := range []bool{true, false} {
		for i, original := range originals {
			name := fit(original)
			if names[i] != "" || exact && (name != original || len(name) > limit || taken[name]) {
				continue
			}
			for salt := original; len(name) > limit || taken[name]; salt += "+" {
				name = fit(original)
				name = name[:min(len(name), limit-7)] + "-" + digest(salt, 3)
			}
			names[i], taken[name] = name, true
		}
	}
	return names
}

func prefixes(links []*link) []string {
	var originals []string
	for _, l := range links {
		originals = append(originals, l.name)
	}
	return assign(originals, prefixOf, maxPrefix)
}

func nameTools(l *link, prefix string, c *catalogue) []named {
	var originals []string
	for _, e := range c.Tools {
		originals = append(originals, e.Name)
	}
	var tools []named
	for i, name := range assign(originals, legal, maxName-len(prefix)-2) {
		tools = append(tools, named{c.Tools[i], prefix + "__" + name, l})
	}
	// A fixed order keeps the provider's prompt cache warm.
	slices.SortFunc(tools, func(a, b named) int { return strings.Compare(a.name, b.name) })
	return tools
}
