package policy

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// arithmetic judges an expression. The shell evaluates a variable's value as an
// expression too, and a subscript in that value can run a command.
func (j *judge) arithmetic(x syntax.ArithmExpr, sc scope) {
	switch x := x.(type) {
	case nil:
	case *syntax.Word:
		j.term(j.value(x, sc), sc)
	case *syntax.ParenArithm:
		j.arithmetic(x.X, sc)
	case *syntax.UnaryArithm:
		j.arithmetic(x.X, sc)
		if x.Op == syntax.Inc || x.Op == syntax.Dec {
			j.counted(x.X, sc)
		}
	case *syntax.BinaryArithm:
		if x.Op != syntax.Assgn {
			j.arithmetic(x.X, sc)
		}
		j.arithmetic(x.Y, sc)
		if op := x.Op.String(); strings.HasSuffix(op, "=") && !among(op, "== != <= >=") {
			j.counted(x.X, sc)
		}
	default:
		j.note(untold("its syntax is not understood"))
	}
}

// counted notes that a variable now holds a number.
func (j *judge) counted(x syntax.ArithmExpr, sc scope) {
	w, ok := x.(*syntax.Word)
	if !ok || !syntax.ValidName(w.Lit()) {
		j.note(untold("it assigns to a computed name"))
		return
	}
	before := j.variable(w.Lit(), sc)
	j.assign(w.Lit(), arg{s: markName}, sc, false)
	// The assignment may be in a branch that is not taken.
	if j.forced[w.Lit()] = markName; !isNumber(before.s) && before.s != markUsers {
		j.forced[w.Lit()] = markData
	}
}

func (j *judge) term(v arg, sc scope) {
	if syntax.ValidName(v.s) {
		v = j.variable(v.s, sc)
	}
	if like(v.s, "0x* 2#* 8#* 10#* 16#*") && strings.Trim(strings.ToLower(v.s), "0123456789abcdefx#"+markName+markUsers) == "" {
		return
	}
	if strings.Trim(v.s, "0123456789+-*/%(). "+markName+markUsers) != "" {
		j.computed()
	}
}

// evaluated judges a value that the shell takes for a variable's name.
func (j *judge) evaluated(v arg) {
	if strings.ContainsAny(v.s, "["+markData+markBelow+markLoose) {
		j.computed()
	}
}

func (j *judge) computed() {
	v := untold("it evaluates text as arithmetic or as a name, which can run a command")
	v.Opaque = true
	j.note(v)
}

// test judges [[ … ]].
func (j *judge) test(x syntax.TestExpr, sc scope) {
	switch x := x.(type) {
	case *syntax.Word:
		j.value(x, sc)
	case *syntax.ParenTest:
		j.test(x.X, sc)
	case *syntax.UnaryTest:
		if w, ok := x.X.(*syntax.Word); ok && (x.Op == syntax.TsVarSet || x.Op == syntax.TsRefVar) {
			j.evaluated(j.value(w, sc))
		} else {
			j.test(x.X, sc)
		}
	case *syntax.BinaryTest:
		for _, side := range []syntax.TestExpr{x.X, x.Y} {
			if w, ok := side.(*syntax.Word); ok && among(x.Op.String(), "-eq -ne -lt -le -gt -ge") {
				j.arithmetic(w, sc)
			} else {
				j.test(side, sc)
			}
		}
	}
}
