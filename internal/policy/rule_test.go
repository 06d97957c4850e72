package policy

import (
	"strings"
	"testing"

	"belay/internal/host"
)

func textOnly() Context {
	return Context{
		State:     host.State{Shell: "bash", Dir: "/home/u/proj", Home: "/home/u", User: "u", Env: map[string]string{"HOME": "/home/u", "PATH": "/usr/bin:/bin"}},
		Workspace: "/home/u/proj", BelayHome: "/home/u/.belay", OS: "linux",
	}
}

// kind is a verdict's class, with the two kinds of escape that run unasked told apart.
func kind(v Verdict) Class {
	switch {
	case v.Class == Escapes && v.Opaque:
		return confined
	case v.Class == Escapes && v.Query:
		return queried
	}
	return v.Class
}

func kindName(k Class) string {
	if k < 0 {
		return map[Class]string{confined: "confined", queried: "queried"}[k]
	}
	return k.String()
}

func check(t *testing.T, c Context, cases examples) {
	t.Helper()
	for command, want := range cases {
		if v := Judge(command, c); kind(v) != want {
			t.Errorf("%q is %s (%s), want %s", command, kindName(kind(v)), v.Reason, kindName(want))
		}
	}
}

func TestRulesAgreeWithTheirExamples(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range allRules() {
		if len(r.examples) == 0 {
			t.Errorf("the rule for %s has no examples", r.names)
		}
		for name := range strings.FieldsSeq(r.names) {
			if seen[name] {
				t.Errorf("%s has two rules", name)
			}
			seen[name] = true
		}
		check(t, textOnly(), r.examples)
	}
}
