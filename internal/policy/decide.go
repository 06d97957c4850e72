package policy

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/hint"
)

// A Mode says which classes run unasked.
type Mode string

// The modes. Any other value asks for everything.
const (
	Undoable   Mode = "undoable"
	Tiered     Mode = "tiered"
	ApproveAll Mode = "approve-all"
	DenyAll    Mode = "deny-all"
)

// ParseMode reads a mode's name, in any letter case.
func ParseMode(name string) (Mode, error) {
	m := Mode(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-"))
	if !slices.Contains([]Mode{Undoable, Tiered, ApproveAll, DenyAll}, m) {
		return "", hint.Usagef("use undoable, tiered, approve-all or deny-all", "unknown policy %q", name)
	}
	return m, nil
}

// Rules are the user's standing answers.
type Rules struct {
	Mode                 Mode
	Allow, Approve, Deny []string // exact text, or patterns with *
	Yes                  bool
	Lifted               bool // AGENT_DISABLE_GUARDRAILS
}

// Facts are what the gate found out about an action.
type Facts struct {
	CanConfine bool
	Undoable   bool // a snapshot would cover all of it
}

// Do is what becomes of an action.
type Do int

// The outcomes.
const (
	Run Do = iota
	Ask
	Refuse
)

func (d Do) String() string { return [...]string{"run", "ask", "refuse"}[d] }

// A Decision is final: Yes is already applied, so Ask always needs a person.
type Decision struct {
	Do      Do
	Confine bool
	Twice   bool // ask a second time
	Reason  string
}

// Decide applies the rules to a verdict. A refusal beats a deny rule, which
// beats an approve rule, which beats an allow rule.
func Decide(v Verdict, r Rules, f Facts) Decision {
	denied := firstMatch(r.Deny, v)
	switch {
	case v.Class == Catastrophic && !r.Lifted, v.TooComplex:
		return Decision{Do: Refuse, Reason: v.Reason}
	case r.Mode == DenyAll:
		return Decision{Do: Refuse, Reason: "the policy is deny-all"}
	case denied != "":
		return Decision{Do: Refuse, Reason: fmt.Sprintf("the rule %q denies it", denied)}
	case v.Class == Catastrophic:
		return Decision{Do: Ask, Twice: true, Reason: v.Reason}
	case r.Yes && !v.Connector:
		return Decision{Do: Run, Reason: v.Reason}
	}
	if rule := firstMatch(r.Approve, v); rule != "" {
		return Decision{Do: Ask, Twice: v.HighRisk, Reason: fmt.Sprintf("%s; the rule %q asks for it", v.Reason, rule)}
	}
	d := byRules(v, r, f)
	if d.Do == Run && !d.Confine && v.Sweeps && v.Class == Contained {
		// A pattern does not answer for the protected files that it may come upon.
		exact := slices.DeleteFunc(slices.Clone(r.Allow), func(rule string) bool { return strings.Contains(rule, "*") })
		if rest, _ := withoutAllowed(v, exact); rest.Sweeps {
			return byMode(rest, Undoable, Facts{CanConfine: f.CanConfine, Undoable: true})
		}
	}
	return d
}

func byRules(v Verdict, r Rules, f Facts) Decision {
	rest, granted := withoutAllowed(v, r.Allow)
	if granted && len(rest.Parts) == 0 {
		return Decision{Do: Run, Reason: v.Reason + "; a rule allows it"}
	}
	if !granted {
		return byMode(v, r.Mode, f)
	}
	// Confinement would also hold the allowed parts, so it serves only if they can bear it.
	f.CanConfine = f.CanConfine && (v.Opaque || v.Blind)
	return byMode(rest, r.Mode, f)
}

func byMode(v Verdict, m Mode, f Facts) Decision {
	ask := Decision{Do: Ask, Twice: v.HighRisk, Reason: v.Reason}
	switch {
	case v.HighRisk, v.Protected, v.Credentials, v.ShellState, v.Connector:
		return ask
	case m != Undoable && m != Tiered:
		ask.Reason += "; the policy asks for everything"
		return ask
	case v.Class == Read, v.Query:
		return Decision{Do: Run, Reason: v.Reason}
	case m == Tiered, v.Class == Escapes && !v.Opaque:
		return ask
	case v.Opaque && !f.CanConfine:
		ask.Reason += ", and it cannot be confined here"
		return ask
	case v.Sweeps && !f.CanConfine:
		ask.Reason += ", which may include git's hooks or other files that run later, and it cannot be confined here"
		return ask
	case !f.Undoable:
		ask.Reason += ", and undo would not cover all of it"
		return ask
	}
	return Decision{Do: Run, Confine: v.Opaque || v.Blind && f.CanConfine, Reason: v.Reason}
}
