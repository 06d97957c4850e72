// Package catalog knows models' prices and sizes: from the list built into
// belay, and from the services' own lists, which it keeps for a day.
//
// A price that is missing, or that may only stand for "unknown", is no price.
package catalog

import (
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"belay/internal/model"
)

// An Entry is one model of a service. Its JSON is a stored format.
type Entry struct {
	Name  string      `json:"name"` // what the service calls it
	Label string      `json:"label,omitempty"`
	Facts model.Facts `json:"facts"`
}

// builtin takes milliseconds to parse, so nothing waits for it on the way to a request.
var builtin = sync.OnceValue(func() map[string][]Entry {
	lists := map[string][]Entry{}
	for _, p := range embedded.GetAll() {
		for _, m := range p.Models {
			lists[string(p.ID)] = append(lists[string(p.ID)], Entry{m.ID, m.Name, model.Facts{
				Context: int(m.ContextWindow), MaxOutput: int(m.DefaultMaxTokens), Price: price(m),
			}})
		}
	}
	// Hugging Face passes on its partners' prices, and lists more of Groq's models.
	for _, e := range lists["huggingface"] {
		if name, ok := strings.CutSuffix(e.Name, ":groq"); ok {
			lists["groq"] = append(lists["groq"], Entry{Name: name, Facts: e.Facts})
		}
	}
	lists["google"] = lists["gemini"]
	return lists
})

// price sorts out two cache fields whose meaning differs by provider: a read is
// cheaper than fresh input, and a write costs at most twice as much.
func price(m catwalk.Model) *model.Price {
	in := m.CostPer1MIn
	if in <= 0 && !strings.HasSuffix(m.ID, ":free") {
		return nil
	}
	p := model.Price{Input: in, Output: m.CostPer1MOut, CacheRead: in, CacheWrite: in}
	for _, c := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		switch {
		case c > 0 && c < p.CacheRead:
			p.CacheRead = c
		case c > in && c <= 2*in:
			p.CacheWrite = c
		}
	}
	return &p
}

// Builtin lists a provider's models as they stood when belay was built.
func Builtin(provider string) []Entry { return slices.Clone(builtin()[provider]) }

// Find looks a model up by its name, which may have or lack a date at its end.
func Find(list []Entry, name string) (model.Facts, bool) {
	i := slices.IndexFunc(list, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		i = slices.IndexFunc(list, func(e Entry) bool { return undated(e.Name) == undated(name) })
	}
	if i < 0 {
		return model.Facts{}, false
	}
	return list[i].Facts, true
}

func undated(name string) string {
	name = strings.TrimSuffix(name, "-latest")
	for _, size := range []int{len("-20060102"), len("-2006-01-02")} {
		if at := len(name) - size; at > 0 && strings.HasPrefix(name[at:], "-20") && strings.Trim(name[at:], "-0123456789") == "" {
			return name[:at]
		}
	}
	return name
}
