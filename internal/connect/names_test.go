package connect

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNamesAreLegalDistinctAndOneServersOwn(t *testing.T) {
	word := regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)
	name := rapid.OneOf(rapid.StringMatching(`[a1_. é-]{1,4}`), rapid.StringMatching(`a{60}[ab.]{0,12}`))
	rapid.Check(t, func(t *rapid.T) {
		var links []*link
		for _, server := range rapid.SliceOfN(name, 1, 6).Draw(t, "servers") {
			links = append(links, &link{name: server})
		}
		c := &catalogue{}
		for _, tool := range rapid.SliceOfN(name, 1, 8).Draw(t, "tools") {
			c.Tools = append(c.Tools, entry{Name: tool})
		}
		seen, all := map[string]bool{}, prefixes(links)
		for i, prefix := range all {
			for _, tool := range nameTools(links[i], prefix, c) {
				if !word.MatchString(tool.name) || seen[tool.name] {
					t.Fatalf("%q of %q is called %q", tool.Name, links[i].name, tool.name)
				}
				seen[tool.name] = true
				for j, other := range all {
					if strings.HasPrefix(tool.name, other+"__") != (i == j) {
						t.Fatalf("the rule %s__* is wrong about %s", other, tool.name)
					}
				}
			}
		}
	})
}

func TestALegalNameIsKept(t *testing.T) {
	got := assign([]string{"a.b", "a_b", "c.d"}, legal, 20)
	if !strings.HasPrefix(got[0], "a_b-") || got[1] != "a_b" || got[2] != "c_d" {
		t.Fatal(got)
	}
}
