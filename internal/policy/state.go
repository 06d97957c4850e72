package policy

import (
	"path"
	"slices"
	"strings"
)

func changeDir(c *call) {
	target, dir := c.variable("HOME", c.sc), ""
	if len(c.operands) > 0 {
		if matches := c.glob(c.operands[0], c.sc.dir()); len(matches) == 1 {
			target = matches[0]
		} else {
			target.s = markData
		}
	}
	searched := (c.Env["CDPATH"] != "" || c.sc.vars["CDPATH"].s != "") && !like(target.s, "/* ./* ../* . ..")
	stack := c.name == "popd" || c.name == "pushd" && (len(c.operands) == 0 || len(c.opts) > 0)
	if target.known() && !like(target.s, "- +*") && !searched && !stack && len(c.operands) < 2 && c.only("-L -P") {
		dir = join(c.sc.dir(), target.s)
	}
	next := c.sc.in(dir)
	if dir != "" {
		next.dirs[0] = path.Clean(dir)
		// After a symlink, ".." leads elsewhere under -P, and where the plain reading does not exist.
		if strings.Contains(dir, "..") {
			physical, err := c.files.resolve(dir)
			if plain, _ := c.files.resolve(next.dirs[0]); err != nil || physical != plain {
				next.dirs = append(next.dirs, physical)
			}
		} else if c.has("-P") {
			next.dirs[0], _ = c.files.resolve(dir)
		}
	}
	if c.inShell {
		c.next = &outcome{ok: next, failed: c.sc}
	}
}

func readBuiltin(c *call) {
	if line := c.in.value(); len(c.operands) == 1 && c.only("-r -d") && !strings.ContainsAny(line, "\n\\ \t"+markData) && strings.ContainsAny(line, markBelow+markLoose) {
		c.becomes(c.assign(c.operand(0), arg{s: strings.ReplaceAll(line, markBelow, markLoose)}, c.sc, false))
		return
	}
	c.operands = append(c.operands, c.values("-a")...)
	assignsOperands(c)
}

func assignsOperands(c *call) {
	sc := c.sc
	for i, a := range c.operands {
		if c.name != "getopts" || i == 1 {
			sc = c.assign(a.s, arg{s: markData, download: c.in.download}, sc, false)
		}
	}
	c.becomes(sc)
}

func (c *call) setParams(params []arg) {
	sc := c.sc
	sc.params = []arg{}
	for _, a := range params {
		if sc.params = append(sc.params, a.vague()); a.pattern != "" || a.split {
			sc.params = []arg{{s: markData}}
			break
		}
	}
	c.remember("@", sc)
	c.becomes(sc)
}

func set(c *call) {
	args := c.args
	if c.sc.dialect == "fish" {
		beyondOperands(0, changesShell)(c)
		return
	}
	for len(args) > 0 && like(args[0].s, "-* +*") && args[0].s != "--" {
		flags, name := args[0].s[1:], ""
		if args = args[1:]; strings.HasSuffix(flags, "o") && len(args) > 0 {
			name, args = args[0].s, args[1:]
		}
		switch {
		case strings.Trim(flags, "euxvo") != "" || name != "" && !among(name, "pipefail errexit nounset xtrace verbose"):
			shellOption(c)
		case c.live() && !c.sc.child && (flags != "o" || name != "") && !like(c.args[0].s, "-e*"):
			changesShell(c)
		}
	}
	if len(args) > 0 {
		c.setParams(slices.DeleteFunc(slices.Clone(args), func(a arg) bool { return a.s == "--" }))
	}
	if len(args) > 0 && strings.HasPrefix(args[0].s, markData) {
		shellOption(c)
	}
}

func shellOption(c *call) {
	c.oddGlobs = true
	changesShell(c)
}

func limits(c *call) {
	if !c.sc.child {
		changesShell(c)
	}
}

func unset(c *call) {
	sc := c.sc
	if !c.only("-v") {
		changesShell(c)
	}
	for _, a := range c.operands {
		if c.Functions[a.s] {
			changesShell(c)
		}
		sc = c.assign(a.s, arg{}, sc, false)
	}
	c.becomes(sc)
}

func trap(c *call) {
	if len(c.operands) > 0 && !c.has("-p -l") {
		changesShell(c)
		c.shell(c.operands[0], c.sc.in(""), stream{})
	}
}
