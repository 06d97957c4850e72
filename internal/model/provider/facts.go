package provider

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"belay/internal/model"
	"belay/internal/model/catalog"
	"belay/internal/model/wire"
)

// A factSource tells what is known of a model. Only with ask may it use the network.
type factSource func(ctx context.Context, ask bool) model.Facts

// ownName finds the maker of a model that a gateway offers, and the maker's name for it.
func ownName(name string) (*service, string) {
	name = name[strings.LastIndex(name, "/")+1:]
	return maker(name), name
}

// builtinFacts leaves the built-in list unloaded for a name that cannot be in it.
func (c choice) builtinFacts(name string) model.Facts {
	s := cmp.Or(owner(c.address), c.service)
	if s.name == llamaCPP {
		return model.Facts{Price: &model.Price{}}
	}
	if !s.hosted || len(s.families) > 0 {
		// Behind a gateway, a maker's model is taken to cost its list price.
		if s, name = ownName(name); s == nil {
			return model.Facts{}
		}
	}
	f, _ := catalog.Find(catalog.Builtin(s.name), name)
	return f
}

func merge(f, weaker model.Facts) model.Facts {
	return model.Facts{Context: cmp.Or(f.Context, weaker.Context), MaxOutput: cmp.Or(f.MaxOutput, weaker.MaxOutput), Price: cmp.Or(f.Price, weaker.Price)}
}

// stated is what the settings say of the model.
func (o Options) stated() model.Facts {
	f := model.Facts{Context: o.Context}
	if p := o.Price; p != nil {
		f.Price = &model.Price{Input: p.Input, Output: p.Output, CacheRead: cmp.Or(p.CacheRead, p.Input), CacheWrite: cmp.Or(p.CacheWrite, p.Input)}
	}
	return f
}

func (o Options) facts(c choice, e wire.Endpoint) factSource {
	var mu sync.Mutex
	var known *model.Facts
	// These two publish their prices, and add models faster than belay is released.
	publishes := c.name == "openrouter" || c.name == "huggingface" || owner(c.address) == named("openrouter")
	return func(ctx context.Context, ask bool) model.Facts {
		mu.Lock()
		defer mu.Unlock()
		if known == nil {
			f, _ := catalog.Find(o.cache().Stored(e), c.model)
			// Such a server is sent a name for form's sake, and may run anything.
			if guessed := c.defaulted && c.name == gateway && owner(c.address) == nil; !guessed {
				f = merge(f, c.builtinFacts(c.model))
			}
			known = new(merge(o.stated(), f))
		}
		if ask && publishes && known.Price == nil {
			list, _ := o.cache().List(ctx, e, false) // offline, the price stays unknown
			f, _ := catalog.Find(list, c.model)
			known, publishes = new(merge(*known, f)), ctx.Err() != nil
		}
		return *known
	}
}

func fixed(f model.Facts) factSource {
	return func(context.Context, bool) model.Facts { return f }
}
