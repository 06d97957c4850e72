package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// loop judges a body until another turn would start from nothing new.
func (j *judge) loop(sc scope, body func(scope) outcome) outcome {
	for turn := 0; ; turn++ {
		before := j.progress()
		o := j.turn(sc, body)
		next := sc.or(o.either())
		if turn > 0 && !slices.Equal(next.dirs, sc.dirs) {
			next.dirs = []string{sc.dir(), ""}
		}
		if j.tooComplex || before == j.progress() && sameScope(next, sc) {
			return outcome{next, next, stream{download: o.out.download}}
		}
		sc = next
	}
}

// turn judges a loop's body once. It may end wherever break or continue stands.
func (j *judge) turn(sc scope, body func(scope) outcome) outcome {
	first := len(j.jumped)
	o := body(sc)
	for _, at := range j.jumped[first:] {
		at.child, at.source = sc.child, sc.source
		o.failed = o.failed.or(at)
	}
	return o
}

// progress changes whenever the command has altered what later parts of it will find.
func (j *judge) progress() [5]int {
	state := [5]int{len(j.unsettled), len(j.doors), len(j.forced)}
	if j.changed {
		state[3] = 1
	}
	for _, v := range j.forced {
		state[4] += strings.Count(v, markData)
	}
	return state
}

func sameScope(a, b scope) bool {
	for name, v := range a.vars {
		if b.vars[name] != v {
			return false
		}
	}
	return slices.Equal(a.dirs, b.dirs) && slices.Equal(a.params, b.params)
}

func (j *judge) forLoop(c *syntax.ForClause, sc scope, in stream) outcome {
	body := func(sc scope) outcome { return j.list(c.Do, sc, in) }
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		if l, ok := c.Loop.(*syntax.CStyleLoop); ok {
			for _, x := range []syntax.ArithmExpr{l.Init, l.Cond, l.Post} {
				j.arithmetic(x, sc)
			}
		}
		return j.loop(sc, body)
	}
	if iter.Name == nil {
		j.note(untold("its syntax is not understood"))
		return j.loop(sc, body)
	}
	return inEach(sc, func(sc scope) outcome {
		var items []arg
		for _, a := range j.words(iter.Items, sc) {
			matches := j.glob(a, sc.dir())
			if len(matches) > maxTurns {
				matches = []arg{a.vague()}
			}
			if dir := j.vitalEntries(a, sc); dir != "" && removesEach(c.Do) {
				matches = append(matches, arg{s: dir + everyEntry})
			}
			items = append(items, matches...)
		}
		for i := range items {
			items[i].s = reached(items[i].s, c.Do)
		}
		if !iter.InPos.IsValid() {
			items = sc.params
		}
		if len(items) > maxTurns && !slices.ContainsFunc(items, func(a arg) bool { return !isNumber(a.s) }) {
			items = []arg{{s: markName}}
		}
		if len(items) == 0 || len(items) > 4*maxTurns || c.Select {
			items = []arg{{s: markData}}
		}
		o := both(sc)
		for _, item := range items {
			turn := func(sc scope) outcome { return body(j.assign(iter.Name.Value, item, sc, false)) }
			next := o.either()
			if item.known() {
				o = j.turn(next, turn)
				if len(j.jumped) > 0 || item.spare {
					o.failed = o.failed.or(next)
				}
			} else {
				o = j.loop(next, turn)
			}
		}
		return outcome{o.either(), o.either(), stream{download: o.out.download}}
	})
}

// removesEach reports whether a loop's body is plain commands, rm among them, so that no test spares any of its items.
func removesEach(body []*syntax.Stmt) bool {
	found := false
	for _, s := range body {
		c, ok := s.Cmd.(*syntax.CallExpr)
		if !ok {
			return false
		}
		found = found || slices.ContainsFunc(c.Args[:min(2, len(c.Args))], func(w *syntax.Word) bool { return w.Lit() == "rm" })
	}
	return found
}

// reached is the part of a loop's items that its body surely removes: where it may spare some, not every entry.
func reached(items string, body []*syntax.Stmt) string {
	if removesEach(body) {
		return items
	}
	return strings.ReplaceAll(items, everyEntry, markLoose)
}
