package policy

import (
	"slices"
	"strings"
	"sync"
)

// A rule says what some programs do, by their arguments.
type rule struct {
	names    string
	valued   string // options that take a value; see parseOptions
	switches string // options without one that may stand before a subcommand
	inOrder  bool   // the first operand ends the options
	builtin  bool   // the shell runs it itself
	service  bool   // a client that people install anywhere on PATH
	does     effect
	examples examples
}

// Examples are judged by a test, in the workspace /home/u/proj.
type examples map[string]Class

// Examples tell two kinds of escape from the rest.
const (
	confined Class = -1 - iota // Opaque
	queried                    // Query
)

// An effect records what a call does.
type effect func(*call)

func allRules() []rule {
	return slices.Concat(builtinRules(), wrapperRules(), interpreterRules(), readerRules(), writerRules(), archiveRules(), scriptedRules(),
		gitRules(), systemRules(), reportRules(), documentRules(), networkRules(), packageRules(), containerRules(), cloudRules())
}

// index is built on first use, since belay starts with every terminal.
var index struct {
	sync.Once
	byName map[string]*rule
}

func rulesByName() map[string]*rule {
	index.Do(func() {
		all := allRules()
		index.byName = map[string]*rule{}
		for i := range all {
			for name := range strings.FieldsSeq(all[i].names) {
				index.byName[name] = &all[i]
			}
		}
	})
	return index.byName
}

// lookup finds a program's rule, also under such names as python3.12, mkfs.ext4 and Homebrew's gsed.
func lookup(name, os string) *rule {
	byName := rulesByName()
	if os == "windows" {
		name = strings.TrimSuffix(name, ".exe")
	}
	if r := byName[name]; r != nil {
		return r
	}
	if family, _, ok := strings.Cut(strings.Replace(name, "_", ".", 1), "."); ok && among(family, "mkfs newfs fsck mount") {
		return byName[family]
	}
	if bare := strings.TrimRight(name, "0123456789."); among(bare, "python pip perl ruby php lua") {
		return byName[bare]
	}
	if among(name, "gsed gfind gtar gxargs ggrep gsort gdate gstat greadlink grm gcp gmv gtimeout gls") {
		return byName[name[1:]]
	}
	return nil
}

// explainsItself reports whether the call only asks for the program's version or help.
func (r *rule) explainsItself(c *call) bool {
	if len(c.args) == 2 && c.args[1].s == "--help" && among(c.name, "docker podman kubectl helm gh systemctl pip pip3 apt apt-get") {
		return among(c.args[0].s, "run build exec create apply delete rm install uninstall upgrade remove start stop restart reboot poweroff pull push compose pr issue") // not a plug-in's
	}
	return len(c.args) == 1 && among(c.args[0].s, "--version --help") && !r.builtin && !among(c.name, "reboot halt poweroff shutdown npx yarn pnpm gradle mvn")
}

// The effects that tables are made of.

func nothing(*call) {}

// readsFiles is for a program that shows the contents of its operands.
func readsFiles(c *call) {
	for _, a := range c.operands {
		c.read(a)
	}
	for _, o := range c.opts {
		if strings.ContainsAny(o.value.s, "/") {
			c.read(o.value)
		}
	}
}

func runsCode(c *call) { c.hidden("runs code that the text does not show") }

func queries(c *call) {
	c.found(Verdict{Class: Escapes, Query: true, Reason: c.name + " only asks a service that you have set up"})
}

func showsSecrets(c *call) {
	c.found(Verdict{Credentials: true, Reason: c.name + " shows credentials"})
}

// affects is an effect beyond files, which may also change files that the text does not name.
func affects(what string) effect {
	return func(c *call) {
		c.beyond(what)
		c.found(Verdict{Hidden: true, HiddenOutside: true})
	}
}

// touches is an effect that involves no files.
func touches(what string) effect { return func(c *call) { c.beyond(what) } }

func risks(what string) effect { return func(c *call) { c.risky(what) } }

func wrecks(what string) effect { return func(c *call) { c.disaster(what) } }

func all(effects ...effect) effect {
	return func(c *call) {
		for _, e := range effects {
			e(c)
		}
	}
}

// on adds an effect if any of these options may be present.
func on(options string, e effect) effect {
	return func(c *call) {
		if c.checkOptions(); c.has(options) {
			e(c)
		}
	}
}

// unless has an effect unless one of these options is surely present.
func unless(options string, e effect) effect {
	return func(c *call) {
		if c.checkOptions(); !c.surely(options) {
			e(c)
		}
	}
}

// beyondOptions has an effect if there is any option but these.
func beyondOptions(options string, e effect) effect {
	return func(c *call) {
		if c.checkOptions(); !c.only(options) {
			e(c)
		}
	}
}

// beyondOperands has an effect if there may be more than n operands.
func beyondOperands(n int, e effect) effect {
	return func(c *call) {
		if c.checkOptions(); len(c.operands) > n || slices.ContainsFunc(c.operands, func(a arg) bool { return a.pattern != "" }) {
			e(c)
		}
	}
}

// onWord adds an effect if any operand fits a pattern.
func onWord(patterns string, e effect) effect {
	return func(c *call) {
		if slices.ContainsFunc(c.operands, func(a arg) bool { return like(strings.ToLower(a.s), patterns) }) {
			e(c)
		}
	}
}

// writesTo is for options whose value is an output file.
func writesTo(options string) effect {
	return func(c *call) {
		c.checkOptions()
		for _, a := range c.values(options) {
			if a.s != "-" {
				c.write(a, content)
			}
		}
	}
}

func writesOperands(how access) effect {
	return func(c *call) {
		c.checkOptions()
		for _, a := range c.operands {
			c.write(a, how)
		}
	}
}

// printsName is for a program whose output is a number or one plain word.
func printsName(c *call) { c.prints(markName + "\n") }

// verbs maps subcommands to their effects. A key lists patterns, "get describe", in
// which "+" joins the words of a longer subcommand and "." stands for none at all.
type verbs map[string]effect

// Options that take no value in any program with subcommands.
const commonSwitches = "--no-pager --no-color --quiet --verbose --debug --json --all --help --yes -q -h"

// byVerb judges a call by its longest subcommand in the table.
func byVerb(table verbs, otherwise effect) effect {
	return func(c *call) {
		best, length := otherwise, -1
		for key, e := range table {
			for verb := range strings.FieldsSeq(key) {
				if n := c.fitsVerb(verb); n > length {
					best, length = e, n
				}
			}
		}
		words := max(length/1000, min(1, len(c.operands)))
		// An option that is not known might take what looks like the subcommand for its value.
		if c.dashes >= 0 && c.dashes < words || slices.ContainsFunc(c.opts, func(o option) bool {
			return o.before < words && !o.valued && !among(o.name, commonSwitches) && !like(o.name, c.switches)
		}) {
			otherwise(c)
		}
		if at := slices.IndexFunc(c.args, func(a arg) bool { return words > 0 && a == c.operands[0] }); at >= 0 {
			c.alsoKnownAs(c.args[at:])
			if c.part.Kind == c.name && at == 0 {
				c.part.Kind += " " + strings.Join(texts(c.operands[:words]), " ")
			}
		}
		c.checkOptions()
		best(c)
	}
}

// fitsVerb scores how closely the operands fit a verb: by its words, then by its letters. It is -1 if they do not.
func (c *call) fitsVerb(verb string) int {
	if verb == "." {
		return -min(1, len(c.operands))
	}
	words := 0
	for pattern := range strings.SplitSeq(verb, "+") {
		if pattern == "." && words == len(c.operands) {
			break
		}
		if words == len(c.operands) || !c.operands[words].known() || c.operands[words].pattern != "" || !fits(pattern, c.operand(words)) {
			return -1
		}
		words++
	}
	return words*1000 + len(verb) - strings.Count(verb, "*")
}
