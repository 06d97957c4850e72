package policy

import (
	"path"
	"slices"
	"strings"

	"belay/internal/host"
	"mvdan.cc/sh/v3/syntax"
)

// A call is one program with its arguments. A wrapper and what it runs are two calls in one Part.
type call struct {
	*judge
	part *Part
	sc   scope
	name string
	args []arg
	options
	in, out stream

	inShell          bool // the shell itself runs it, so it may be a builtin
	skipsFunctions   bool
	next             *outcome // the shell's state afterwards, if that changes
	wrote            bool
	unsettles, opens []string // for judge.unsettled and judge.doors, once the call is over
}

// simple judges a simple command.
func (j *judge) simple(x *syntax.CallExpr, sc scope, in stream) outcome {
	if o, ok := j.aliased(x, sc, in); ok {
		return o
	}
	args := j.words(x.Args, sc)
	if len(args) == 0 {
		for _, a := range x.Assigns {
			sc = j.assign(a.Name.Value, j.assignment(a, sc), sc, false)
		}
		return both(sc)
	}
	c := &call{judge: j, part: &Part{}, sc: sc, in: in, inShell: true}
	var prefix []string
	for _, a := range x.Assigns {
		value := j.assignment(a, sc)
		prefix = append(prefix, a.Name.Value+"="+value.s)
		if a.Name.Value != "IFS" || args[0].s != "read" {
			c.setenv(a.Name.Value, value)
		}
	}
	steered := c.part.Class != Read
	c.part.Names = []string{strings.Join(append(prefix, texts(args)...), " "), sc.text(x)}
	if len(prefix) > 0 && !steered {
		c.part.Names = append(c.part.Names, strings.Join(texts(args), " "))
	}
	c.run(args)
	if steered || in.piped && !c.part.staysInside() { // the same words could be given other input
		c.part.Kind = ""
	}
	j.parts = append(j.parts, *c.part)
	o := both(sc)
	if c.next != nil {
		o = *c.next
		for _, a := range x.Assigns { // whether these last depends on the shell
			if a.Name.Value != "IFS" {
				o.ok, o.failed = o.ok.with(a.Name.Value, arg{s: markData}), o.failed.with(a.Name.Value, arg{s: markData})
			}
		}
	}
	o.out = c.out
	return o
}

// setenv judges a variable that is set for this call alone.
func (c *call) setenv(name string, value arg) {
	if steers(name, value.s) || !syntax.ValidName(name) {
		v := untold(show(name) + " can change what the program does")
		v.Opaque = true
		c.found(v)
	}
	c.sc = c.sc.with(name, value)
}

// aliased judges a command that starts with an alias by what the alias stands for.
func (j *judge) aliased(x *syntax.CallExpr, sc scope, in stream) (outcome, bool) {
	if len(x.Args) == 0 || sc.spawned {
		return outcome{}, false
	}
	for i, w := range x.Args[1:] {
		// zsh's global aliases apply anywhere; by custom they have no lower-case letter.
		_, isAlias := j.Aliases[w.Lit()]
		if isAlias && (sc.dialect == "zsh" && w.Lit() == strings.ToUpper(w.Lit()) && !among(w.Lit(), "- _ . .. 1 2 3 4 5 6 7 8 9") || strings.HasSuffix(j.Aliases[x.Args[i].Lit()], " ")) {
			j.note(untold(show(w.Lit()) + " is an alias, so the text does not tell what it does"))
		}
	}
	name := x.Args[0].Lit()
	value, ok := j.Aliases[name]
	if !ok || name == "" || j.expanding[name] {
		return outcome{}, false
	}
	var words []string
	for _, a := range x.Assigns {
		words = append(words, sc.text(a))
	}
	words = append(words, value)
	for _, w := range x.Args[1:] {
		words = append(words, sc.text(w))
		if strings.ContainsAny(sc.text(w), "(`") { // the alias applies again in there
			j.value(w, sc)
		}
	}
	first := len(j.parts)
	j.expanding[name] = true
	o := j.script(strings.Join(words, " "), sc, in)
	delete(j.expanding, name)
	p := Part{Forms: []string{sc.text(x)}}
	if v := sum("", j.parts[first:]); v.Class != Read && !v.Query {
		p.Verdict = untold(show(name) + " is an alias for " + show(value) + ", so the text does not tell what it does")
	}
	j.parts = append(j.parts, p)
	j.realShell = j.realShell || !strings.HasPrefix(value+" ", name+" ") // a confined child shell has no aliases
	return o, true
}

// run judges a program and its arguments.
func (c *call) run(argv []arg) {
	if !c.enter() {
		return
	}
	defer c.leave()
	head := argv[0]
	if head.pattern != "" {
		c.found(untold("the program's name is a pattern"))
		if m := c.glob(head, c.sc.dir()); len(m) == 1 && m[0].known() {
			head = m[0]
		}
	}
	c.name, c.args = c.fold(path.Base(head.s)), argv[1:]
	c.out = stream{download: c.in.download, socket: c.in.socket, shell: c.in.shell}
	c.alsoKnownAs(c.args)
	if c.part.Kind == "" && c.inShell {
		c.part.Kind = head.s
	}
	switch r := lookup(c.name, c.OS); {
	case head.download:
		c.name = "it"
		c.disaster("runs a download as a command")
	case !head.known():
		c.found(untold("the text does not show which program it runs"))
		if r != nil && !r.builtin { // as $(which rm): the program of that name, for all its disasters
			c.inShell, c.options, c.switches = false, parseOptions(c.args, r.valued, r.inOrder), r.switches
			if out := c.out; !r.explainsItself(c) {
				r.does(c)
				c.out.text, c.out.known = out.text, out.known
			}
		}
		c.part.Kind = ""
	case c.function(head.s):
	case r == nil:
		c.hidden("is not a program that belay knows")
	default:
		c.name = show(c.name)
		c.options = parseOptions(c.args, r.valued, r.inOrder)
		c.switches = r.switches
		if !r.builtin || strings.Contains(head.s, "/") || !c.inShell {
			c.inShell = false
			c.checkOrigin(head.s, r)
		}
		if !r.explainsItself(c) {
			r.does(c)
		}
	}
	c.changed = c.changed || c.wrote || c.part.Hidden
	c.unsettled, c.doors = union(c.unsettled, c.unsettles), union(c.doors, c.opens)
}

func union(a, b []string) []string {
	if len(b) == 0 {
		return a
	}
	return outermost(slices.Concat(a, b))
}

// alsoKnownAs lets deny rules match the call by these arguments.
func (c *call) alsoKnownAs(args []arg) {
	c.part.Forms = append(c.part.Forms, strings.Join(append([]string{c.name}, texts(args)...), " "))
}

// function judges a call of a shell function, and reports whether that is all there is to judge.
func (c *call) function(name string) bool {
	if !c.inShell || c.skipsFunctions {
		return false
	}
	body, defined := c.functions[name]
	if body != nil {
		c.functions[name] = nil
		sc := c.sc
		sc.params = append([]arg{}, c.args...)
		c.stmt(body, sc, c.in)
		c.functions[name] = body
	}
	if defined || c.Functions[name] && !c.sc.spawned || c.Env["BASH_FUNC_"+name+"%%"] != "" {
		c.found(untold(show(name) + " is a shell function, so the text does not tell what it does"))
		o := both(c.sc.or(c.sc.in("")))
		c.next = &o
	}
	// The user's function of that name most likely ends in the program, whose disasters must still be refused.
	return defined
}

const systemPath = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /opt/homebrew/bin /opt/local/bin /snap/bin /usr/local/go/bin /run/current-system/sw/bin"

// checkOrigin makes sure that a known name leads to the known program, and not to one that a model could have put there.
func (c *call) checkOrigin(name string, r *rule) {
	if strings.Contains(name, "/") {
		if !among(path.Dir(name), systemPath) || name != path.Clean(name) || c.Workspace != "" && host.Within(name, c.Workspace) {
			c.hidden("is not the system's own program of that name")
		}
		return
	}
	if c.Env["PATH"] == "" || c.OS == "windows" {
		return
	}
	for dir := range strings.SplitSeq(c.Env["PATH"], ":") {
		abs := join(c.sc.dir(), dir)
		ours := !isAbs(dir) || host.Within(path.Clean(abs), c.Workspace)
		scratch := !r.service && (like(dir, "/tmp /tmp/* /var/tmp/* /dev/shm/* /private/tmp/* /var/folders/*") || host.Within(dir, c.Home+"/.cache"))
		if !ours && !scratch && (!c.local() || among(dir, systemPath)) {
			continue
		}
		program := path.Join(abs, name)
		there := c.files.exists(program)
		if there && !ours && !scratch {
			target, err := c.files.resolve(program)
			there = err != nil || c.inWorkspace(target)
		}
		if there || ours && (abs == "" || c.mayHaveMade(program) || !c.files.missing(program) && !c.files.missing(abs)) {
			c.hidden("may be the one in " + show(abs) + ", which PATH names")
			return
		}
	}
}

// mayHaveMade reports whether an earlier part of the command may have written p.
func (c *call) mayHaveMade(p string) bool {
	if !c.changed {
		return false
	}
	p = c.settle(p, follows)
	return slices.ContainsFunc(c.parts, func(part Part) bool {
		return part.Hidden || slices.ContainsFunc(part.Writes, func(w string) bool { return host.Within(p, w) })
	})
}

// wrap judges the command that this one runs.
func (c *call) wrap(argv []arg, sc scope, in stream) {
	if len(argv) > 0 {
		inner := &call{judge: c.judge, part: c.part, sc: sc, in: in}
		inner.run(argv)
		c.out, c.part.Kind = inner.out, ""
	}
}

// shell judges text that this call hands to a shell. Its commands are parts of their own.
func (c *call) shell(code arg, sc scope, in stream) outcome {
	c.part.Kind = ""
	switch {
	case code.isDownload():
		c.disaster("runs a download as a script")
		return both(sc)
	case strings.ContainsAny(code.s, markData+markUsers) || code.pattern != "":
		c.found(untold(c.name + " runs text that the command does not show"))
	case !code.known():
		// A file's name becomes code here, and could hold anything.
		c.hidden("puts file names into a script")
	}
	o := c.script(code.s, sc, in)
	c.out = o.out
	return o
}

func (c *call) found(v Verdict) { c.part.add(v) }

// hidden records effects that the text does not show, and that confinement would hold.
func (c *call) hidden(why string) {
	v := untold(show(c.name) + " " + why)
	v.Opaque = true
	c.found(v)
}

// beyond records an effect that is not a file's.
func (c *call) beyond(effect string) {
	c.found(Verdict{Class: Escapes, Reason: c.name + " " + effect, Beyond: effect})
}

func (c *call) risky(effect string) {
	c.found(Verdict{Class: Escapes, HighRisk: true, Reason: c.name + " " + effect, Beyond: effect})
}

func (c *call) disaster(effect string) {
	c.found(Verdict{Class: Catastrophic, Reason: c.name + " " + effect, Beyond: effect, Hidden: true, HiddenOutside: true})
}

func (c *call) prints(text string) { c.out.text, c.out.known = text, true }
