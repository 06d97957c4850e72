package policy

import (
	"slices"
	"strings"

	"belay/internal/host"
)

// An option is one flag of a call: "-x" or "--name".
type option struct {
	name     string
	value    arg
	valued   bool
	before   int  // how many operands precede it
	doubtful bool // it may be the value of the option before it
}

// options are a call's arguments as getopt would sort them.
type options struct {
	opts     []option
	operands []arg
	unsure   []arg // the arguments that would be options if they began with a dash
	dashes   int   // how many operands precede "--"; -1 without one
	switches string
}

// Long options that take no value in the programs where that matters.
const longSwitches = "--global --local --system --force --delete --remotes --show-origin --archive --progress --recursive --stats --cached --oneline --extract --gzip --decompress --keep --dry-run --list"

// parseOptions sorts arguments. Valued lists the options that take a value; one that ends
// in "?" takes it only if attached. With inOrder the first operand ends the options.
func parseOptions(args []arg, valued string, inOrder bool) options {
	o := options{dashes: -1}
	for i := 0; i < len(args); i++ {
		a, first := args[i], len(o.opts)
		doubtful := first > 0 && args[i-1].s == o.opts[first-1].name && strings.HasPrefix(args[i-1].s, "--") && !among(args[i-1].s, commonSwitches+" "+longSwitches)
		take := func(name string) {
			opt := option{name: name, valued: true, before: len(o.operands)}
			if i++; i < len(args) {
				if opt.value = args[i]; opt.value.split || opt.value.pattern != "" {
					o.unsure = append(o.unsure, args[i])
				}
			}
			o.opts = append(o.opts, opt)
		}
		switch name, value, attached := strings.Cut(a.s, "="); {
		case a.s == "--":
			if doubtful {
				o.opts = append(o.opts, parseOptions(slices.DeleteFunc(slices.Clone(args[i+1:]), func(a arg) bool { return a.s == "--" }), valued, inOrder).opts...)
				for k := range o.opts[first:] {
					o.opts[first+k].doubtful = true
				}
			}
			o.dashes = len(o.operands)
			o.operands = append(o.operands, args[i+1:]...)
			return o
		case len(a.s) < 2 || a.s[0] != '-':
			o.unsure = append(o.unsure, a)
			if inOrder {
				o.operands = args[i:]
				return o
			}
			o.operands = append(o.operands, a)
			continue
		case len(name) > 2 && among(name, valued) && !attached:
			take(name)
		case a.s[1] == '-' || len(name) > 2 && among(name, valued):
			if !attached && i+1 < len(args) && !strings.HasPrefix(args[i+1].s, "-") && abbreviates(name, valued) {
				take(name)
				break
			}
			o.opts = append(o.opts, option{name: name, value: a.renamed(value), valued: attached, before: len(o.operands)})
		default:
			for k := 1; k < len(a.s); k++ {
				name, rest := "-"+a.s[k:k+1], a.s[k+1:]
				needs := among(name, valued)
				if needs && rest == "" {
					take(name)
				} else if needs || among(name+"?", valued) {
					o.opts = append(o.opts, option{name: name, value: a.renamed(rest), valued: true, before: len(o.operands)})
					break
				} else {
					o.opts = append(o.opts, option{name: name, before: len(o.operands)})
				}
			}
		}
		for k := range o.opts[first:] {
			o.opts[first+k].doubtful = doubtful
		}
		if a.split || a.pattern != "" && strings.ContainsAny(strings.SplitN(a.s, "=", 2)[0], "*?[") && !o.opts[len(o.opts)-1].valued {
			o.unsure = append(o.unsure, arg{s: markData})
		}
	}
	return o
}

// abbreviates reports whether name is the start of a long option in the list, as GNU programs allow.
func abbreviates(name, list string) bool {
	if len(name) < 3 || name[1] != '-' {
		return false
	}
	for long := range strings.FieldsSeq(list) {
		if strings.HasPrefix(long, name) {
			return true
		}
	}
	return false
}

func (o option) is(list string) bool { return like(o.name, list) || abbreviates(o.name, list) }

// has reports whether any of these options may be present. Use it for options that make a call worse.
func (o options) has(list string) bool {
	return slices.ContainsFunc(o.opts, func(opt option) bool { return opt.is(list) })
}

// surely reports whether one of these options is spelt out and not taken back. Use it for options that make a call safer.
func (o options) surely(list string) bool {
	found := false
	for _, opt := range o.opts {
		switch {
		case among(opt.name, list) && !opt.doubtful:
			found = !opt.valued || !among(strings.ToLower(opt.value.s), "false f 0 no none")
		case strings.HasPrefix(opt.name, "--no-") && abbreviates("--"+opt.name[5:], list):
			found = false
		}
	}
	return found
}

// only reports whether there are no options but these.
func (o options) only(list string) bool {
	return !slices.ContainsFunc(o.opts, func(opt option) bool { return !like(opt.name, list) })
}

func (o options) values(list string) []arg {
	var out []arg
	for _, opt := range o.opts {
		if opt.valued && opt.is(list) {
			out = append(out, opt.value)
		}
	}
	return out
}

// last is the value that an option ends up with.
func (o options) last(list string) (arg, bool) {
	values := o.values(list)
	if len(values) == 0 {
		return arg{}, false
	}
	return values[len(values)-1], true
}

func (o options) operand(i int) string {
	if i < len(o.operands) {
		return o.operands[i].s
	}
	return ""
}

func (o options) from(i int) []arg { return o.operands[min(i, len(o.operands)):] }

func (c *call) hasGlob() bool {
	return slices.ContainsFunc(c.args, func(a arg) bool { return a.pattern != "" })
}

// checkOptions is for programs that an option can turn to harm: it allows for options that the text does not show.
func (c *call) checkOptions() {
	if slices.ContainsFunc(c.opts, func(o option) bool { return strings.ContainsAny(o.name, markData+markUsers) }) || slices.ContainsFunc(c.unsure, c.mayBeOption) {
		c.hidden("takes arguments that the text does not show, and they could be options")
	}
}

func (c *call) mayBeOption(a arg) bool {
	if a.split || strings.HasPrefix(a.s, markData) {
		return true
	}
	wild := a.pattern != "" && strings.ContainsAny(a.pattern[:1], "*?[")
	if !wild && !like(a.s, markBelow+"* "+markLoose+"* "+markName+"*") {
		return false
	}
	if c.Files == nil || c.dashed || c.sc.dir() == "" {
		return c.dashed
	}
	entries, _ := c.files.list(join(c.sc.dir(), "."))
	first, _, _ := strings.Cut(a.pattern, "/")
	return slices.ContainsFunc(entries, func(e host.Entry) bool { return e.Name[0] == '-' && (!wild || globFits(first, e.Name)) })
}
