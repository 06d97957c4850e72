package policy

import (
	"slices"
	"strings"
)

// matches reports whether text fits a rule, in which * stands for any run of
// characters. A final " *" also fits no arguments at all.
func matches(rule, text string) bool {
	rule = strings.TrimSpace(rule)
	if bare, ok := strings.CutSuffix(rule, " *"); ok && fits(bare, text) {
		return true
	}
	return rule != "" && (fits(rule, text) || fits(strings.Join(strings.Fields(rule), " "), text))
}

func fits(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, pieces[0])
	if !ok || len(pieces) == 1 {
		return ok && text == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, pieces[len(pieces)-1])
}

// firstMatch returns the first rule that fits any spelling of any part.
func firstMatch(rules []string, v Verdict) string {
	for _, rule := range rules {
		fit := func(text string) bool { return text != "" && matches(strings.TrimSuffix(rule, inside), text) }
		if fit(v.text) || slices.ContainsFunc(v.Parts, func(p Part) bool {
			return slices.ContainsFunc(p.Names, fit) || slices.ContainsFunc(p.Forms, fit)
		}) {
			return rule
		}
	}
	return ""
}

// withoutAllowed is the verdict on the parts that no rule allows, and whether any was allowed.
func withoutAllowed(v Verdict, rules []string) (Verdict, bool) {
	if v.text != "" && !strings.Contains(v.text, "*") && slices.Contains(rules, v.text) {
		return Verdict{}, true
	}
	rest := slices.DeleteFunc(slices.Clone(v.Parts), func(p Part) bool {
		return slices.ContainsFunc(rules, p.allowedBy)
	})
	if len(rest) == len(v.Parts) {
		return v, false
	}
	// A nameless part that only reads, such as 2>&1, needs no rule of its own.
	rest = slices.DeleteFunc(rest, func(p Part) bool { return len(p.Names) == 0 && p.severity() == 0 })
	return sum(v.text, rest), true
}

func (p Part) allowedBy(rule string) bool {
	rule, limited := strings.CutSuffix(rule, inside)
	if limited && (!p.staysInside() || p.needsExactRule()) {
		return false
	}
	if before, _, wild := strings.Cut(rule, "*"); wild {
		// A connector's pattern must at least name its server.
		if p.needsExactRule() || p.Connector && !strings.Contains(before, "__") {
			return false
		}
	}
	return slices.ContainsFunc(p.Names, func(name string) bool { return matches(rule, name) })
}

func (v Verdict) needsExactRule() bool { return v.HighRisk || v.Protected || v.Credentials }

// inside ends a rule that holds only for what stays in the workspace.
const inside = " (in the workspace)"

// Commands that do the same kind of thing whatever their arguments.
const uniformKinds = "git+push git+fetch git+pull go+test go+build go+vet cargo+test cargo+build cargo+check cargo+clippy npm+test pnpm+test yarn+test pytest"

// Suggest is the one rule that "allow this kind" adds, or "" if none should be offered.
func Suggest(v Verdict) string {
	if v.Class == Catastrophic || v.TooComplex || v.needsExactRule() || v.ShellState || v.Sudo {
		return ""
	}
	rule := ""
	for _, p := range v.Parts {
		if p.Class == Read || p.Query {
			continue
		}
		kind := p.narrowRule(v.text == "")
		if kind == "" || rule != "" && rule != kind || !p.allowedBy(kind) {
			return ""
		}
		rule = kind
	}
	return rule
}

// narrowRule covers other arguments only where undo covers them too, or where they change little. Anything else is allowed as it stands.
func (p Part) narrowRule(isTool bool) string {
	switch {
	case p.Kind == "" || strings.Contains(p.Kind, "*"):
		return ""
	case p.Connector:
		return p.Kind
	case p.staysInside() && isTool:
		return p.Kind + inside
	case p.staysInside():
		return p.Kind + " *" + inside
	case among(strings.ReplaceAll(p.Kind, " ", "+"), uniformKinds):
		return p.Kind + " *"
	}
	exact := p.Names[min(1, len(p.Names)-1)] // as it was written, unless that could come to mean something else
	if strings.ContainsAny(exact, "$`") {
		exact = p.Names[0]
	}
	if strings.ContainsAny(p.Names[0]+exact, "*\n"+marks) || isTool && exact == p.Kind {
		return ""
	}
	return exact
}

func (p Part) staysInside() bool { return p.Class <= Contained && !p.Blind }

// NamedBy reports whether any rule matches a tool's name.
func NamedBy(rules []string, tool string) bool {
	return tool != "" && slices.ContainsFunc(rules, func(rule string) bool { return matches(rule, tool) })
}
