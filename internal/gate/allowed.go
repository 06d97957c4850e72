package gate

import (
	"sync"

	"belay/internal/policy"
)

// Allowed holds the rules that the user has added while belay runs.
type Allowed struct {
	Save func(rule string) error // keeps a rule for later runs

	mu     sync.Mutex
	grants []grant
}

// A grant reaches no further than the action that it was given for: an OK for the laptop
// is none for production, and one inside the workspace is none beyond it.
type grant struct {
	target, rule string
	class        policy.Class
}

func (a *Allowed) add(g grant) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.grants = append(a.grants, g)
}

func (a *Allowed) list(target string, class policy.Class) (rules []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, g := range a.grants {
		if g.target == target && g.class >= class {
			rules = append(rules, g.rule)
		}
	}
	return rules
}
