package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// assign judges name=value, and returns the scope that follows.
func (j *judge) assign(name string, value arg, sc scope, export bool) scope {
	_, exported := j.Env[name]
	switch {
	case !syntax.ValidName(name):
		j.note(untold("it assigns to " + show(name) + ", and such a name can run a command"))
	case name == "path" && sc.dialect != "zsh", name == "prompt" && sc.dialect != "zsh":
	case like(name, shellVariables), (export || exported) && steers(name, value.s):
		j.note(shellState("it sets "+name, sc))
	}
	if _, ok := j.forced[name]; ok && !isNumber(value.s) {
		j.forced[name] = markData
	}
	j.remember(name, sc)
	return sc.with(name, value)
}

// remember notes that the command leaves a variable behind whose value a later command's judge will not see.
func (j *judge) remember(name string, sc scope) {
	if !sc.child && !slices.Contains(j.assigned, name) {
		j.assigned = append(j.assigned, name)
	}
}

// assignment is the value that an assignment gives.
func (j *judge) assignment(a *syntax.Assign, sc scope) arg {
	value := j.value(a.Value, sc)
	j.arithmetic(a.Index, sc)
	if a.Array != nil {
		for _, el := range a.Array.Elems {
			j.arithmetic(el.Index, sc)
			j.value(el.Value, sc)
		}
	}
	if a.Array != nil || a.Index != nil {
		value.s = markData
	} else if a.Append {
		value.s = j.variable(a.Name.Value, sc).s + value.s
	}
	return value
}

// declaration judges export, declare and their like.
func (j *judge) declaration(d *syntax.DeclClause, sc scope) scope {
	verb, printing := d.Variant.Value, false
	for _, a := range d.Assigns {
		j.assign(a.Name.Value, j.assignment(a, sc), sc, true)
	}
	before := sc
	for _, a := range d.Args {
		value := j.assignment(a, before)
		switch {
		case a.Name == nil && among(value.s, "-p -f -F -pf -fp -xp -px") && (verb != "export" && verb != "readonly" || value.s == "-p"):
			printing = true
		case a.Name == nil && among(value.s, "-x -a -A -g --"):
		case a.Name == nil:
			name, rest, ok := strings.Cut(value.s, "=")
			if !ok || strings.HasPrefix(rest, "(") {
				j.note(shellState(verb+" "+show(value.s)+" changes how variables behave", sc))
				continue
			}
			sc = j.assign(name, arg{s: rest}, sc, true)
		case a.Naked && printing:
		case verb == "readonly" || verb == "nameref":
			j.note(shellState("it fixes the variable "+a.Name.Value, sc))
		case a.Naked:
			sc = j.assign(a.Name.Value, j.variable(a.Name.Value, sc), sc, true)
		default:
			if verb != "export" && a.Array == nil && like(value.s, "(* "+markData+"*") && len(d.Args) > 1 {
				j.note(untold(verb + " may read this value as an array, which can run a command"))
			}
			sc = j.assign(a.Name.Value, value, sc, true)
		}
	}
	j.parts = append(j.parts, Part{Forms: []string{sc.text(d)}})
	return sc
}

// text is a node as it was written.
func (sc scope) text(n syntax.Node) string {
	from, to := n.Pos().Offset(), n.End().Offset()
	if from > to || to > uint(len(sc.source)) {
		return ""
	}
	return sc.source[from:to]
}
