package policy

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (j *judge) list(stmts []*syntax.Stmt, sc scope, in stream) outcome {
	o := both(sc)
	for i, s := range stmts {
		before := o.out
		o = j.stmt(s, o.either(), in)
		if i > 0 {
			o.out = joined(before, o.out)
		}
	}
	return o
}

func joined(a, b stream) stream {
	return stream{text: a.text + b.text, known: a.known && b.known && len(a.text) < maxBytes, download: a.download || b.download}
}

func (j *judge) stmt(s *syntax.Stmt, sc scope, in stream) outcome {
	// A chain of && or | nests in the tree, but not in the text.
	if _, chain := s.Cmd.(*syntax.BinaryCmd); !chain {
		if !j.enter() {
			return both(sc)
		}
		defer j.leave()
	}
	inner := sc
	background := s.Background || s.Coprocess || s.Disown
	if background {
		inner, j.realShell = sc.subshell(), true
	}
	first := len(j.parts)
	in, diverted := j.redirects(s, sc, in)
	o := j.command(s.Cmd, inner, in)
	if len(s.Redirs) > 0 {
		o.failed = o.failed.or(sc)
	}
	if diverted {
		o.out.known = false
	}
	if s.Negated {
		o.ok, o.failed = o.failed, o.ok
	}
	if background {
		if slices.ContainsFunc(j.parts[first:], func(p Part) bool { return p.Hidden || len(p.Writes) > 0 }) {
			j.note(Verdict{Class: Escapes, Reason: "it goes on changing files in the background", Beyond: "what it does in the background"})
		}
		o.ok, o.failed = sc, sc
	}
	return o
}

func (j *judge) command(cmd syntax.Command, sc scope, in stream) outcome {
	switch c := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return inEach(sc, func(sc scope) outcome { return j.simple(c, sc, in) })
	case *syntax.DeclClause:
		return inEach(sc, func(sc scope) outcome { return both(j.declaration(c, sc)) })
	case *syntax.BinaryCmd:
		return j.binary(c, sc, in)
	case *syntax.Block:
		return j.list(c.Stmts, sc, in)
	case *syntax.Subshell:
		return outcome{sc, sc, j.list(c.Stmts, sc.subshell(), in).out}
	case *syntax.IfClause:
		cond := j.list(c.Cond, sc, in)
		then, other := j.list(c.Then, cond.ok, in), both(cond.failed)
		if c.Else != nil {
			other = j.command(c.Else, cond.failed, in)
		} else if len(c.Cond) == 0 {
			return then
		}
		o := both(then.either().or(other.either()))
		o.out.download = then.out.download || other.out.download
		return o
	case *syntax.WhileClause:
		in.text = reached(in.text, c.Do)
		return j.loop(sc, func(sc scope) outcome {
			cond := j.list(c.Cond, sc, in)
			if c.Until {
				cond.ok, cond.failed = cond.failed, cond.ok
			}
			o := j.list(c.Do, cond.ok, in)
			o.failed = o.failed.or(cond.failed)
			return o
		})
	case *syntax.ForClause:
		return j.forLoop(c, sc, in)
	case *syntax.CaseClause:
		j.value(c.Word, sc)
		for _, item := range c.Items {
			for _, p := range item.Patterns {
				j.value(p, sc)
			}
			sc = sc.or(j.list(item.Stmts, sc, in).either())
		}
	case *syntax.FuncDecl:
		j.define(c, sc)
	case *syntax.TestClause:
		j.test(c.X, sc)
	case *syntax.ArithmCmd:
		j.arithmetic(c.X, sc)
	case *syntax.LetClause:
		for _, x := range c.Exprs {
			j.arithmetic(x, sc)
		}
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return j.stmt(c.Stmt, sc, in)
		}
	case *syntax.CoprocClause:
		j.note(untold("it starts a coprocess"))
		j.stmt(c.Stmt, sc.subshell(), stream{})
	default:
		j.note(untold("its syntax is not understood"))
	}
	return both(sc)
}

// inEach judges something in every directory that the shell may be in.
func inEach(sc scope, judge func(scope) outcome) outcome {
	var o outcome
	for i, one := range sc.each() {
		next := judge(one)
		if i == 0 {
			o = next
			continue
		}
		o.ok, o.failed = o.ok.or(next.ok), o.failed.or(next.failed)
		o.out.known = o.out.known && o.out == next.out
	}
	return o
}

func (j *judge) binary(c *syntax.BinaryCmd, sc scope, in stream) outcome {
	if c.Op == syntax.AndStmt || c.Op == syntax.OrStmt {
		x := j.stmt(c.X, sc, in)
		if c.Op == syntax.AndStmt {
			y := j.stmt(c.Y, x.ok, in)
			return outcome{y.ok, y.failed.or(x.failed), joined(x.out, y.out)}
		}
		y := j.stmt(c.Y, x.failed, in)
		return outcome{x.ok.or(y.ok), y.failed, stream{download: x.out.download || y.out.download}}
	}
	between := j.stmt(c.X, sc.subshell(), in).out
	between.piped, between.known = true, between.known && c.Op == syntax.Pipe
	if sc.dialect == "zsh" || sc.dialect == "fish" {
		// These run a pipeline's last command in the shell itself.
		return j.stmt(c.Y, sc, between)
	}
	return outcome{sc, sc, j.stmt(c.Y, sc.subshell(), between).out}
}

// define judges a function's body where it stands, since it may be called at any later time.
func (j *judge) define(f *syntax.FuncDecl, sc scope) {
	if f.Name == nil {
		j.note(untold("it runs an anonymous function"))
		j.stmt(f.Body, sc, stream{})
		return
	}
	name := f.Name.Value
	if multiplies(f.Body, name) {
		j.note(Verdict{Class: Catastrophic, Reason: "it is a fork bomb"})
	}
	j.note(shellState("it defines the function "+show(name), sc))
	j.functions[name] = nil
	sc.params = []arg{{s: markData}}
	j.stmt(f.Body, sc.subshell(), stream{})
	j.functions[name] = f.Body
}

// multiplies reports whether a function's body calls the function in the background, or on both sides of a pipe.
func multiplies(body *syntax.Stmt, name string) bool {
	calls := func(s *syntax.Stmt) bool {
		c, ok := s.Cmd.(*syntax.CallExpr)
		return ok && len(c.Args) > 0 && c.Args[0].Lit() == name
	}
	for n := range syntax.Preorder(body) {
		switch n := n.(type) {
		case *syntax.Stmt:
			if n.Background && calls(n) {
				return true
			}
		case *syntax.BinaryCmd:
			if (n.Op == syntax.Pipe || n.Op == syntax.PipeAll) && calls(n.X) && calls(n.Y) {
				return true
			}
		}
	}
	return false
}

// shellState is the verdict on a change to how later commands behave.
func shellState(reason string, sc scope) Verdict {
	if sc.child {
		v := untold(reason)
		v.Opaque = true
		return v
	}
	return Verdict{Class: Escapes, ShellState: true, Reason: reason + ", which changes your later commands", Beyond: "the change to the shell"}
}
