package policy

import (
	"maps"
	"slices"
	"strings"
)

// A scope is the state of the shell at one point of a command. It is copied, never changed.
type scope struct {
	dirs    []string // where the shell may be, the intended place first; "" is unknown
	astray  bool     // dirs[0] is where a failed cd would have left it
	vars    map[string]arg
	params  []arg // $1 and so on, where the command itself gives them
	dialect string
	source  string // the text that positions refer to
	child   bool   // a subshell or another process: its state ends with it
	spawned bool   // another process: it has no aliases or functions
	cleared bool   // the environment is not the user's
	ended   bool   // after exit
}

// A stream is what is known of a command's input or output.
type stream struct {
	text     string // with marks for what varies
	known    bool
	records  string // the items that NULs seem to separate in it, one a line; good only for making a verdict worse
	piped    bool
	download bool // it came from the network
	socket   bool // it is one end of a raw connection
	shell    bool // it is the output of a shell that takes its commands from its input
}

func (s stream) value() string {
	if !s.known {
		return markData
	}
	return strings.TrimRight(s.text, "\n")
}

// An outcome is the shell's state after a statement succeeded and after it failed.
type outcome struct {
	ok, failed scope
	out        stream
}

func both(sc scope) outcome { return outcome{ok: sc, failed: sc} }

func (o outcome) either() scope { return o.ok.or(o.failed) }

func (sc scope) dir() string { return sc.dirs[0] }

func (sc scope) in(dir string) scope {
	sc.dirs = []string{dir}
	return sc
}

func (sc scope) subshell() scope {
	sc.child = true
	return sc
}

func (sc scope) with(name string, value arg) scope {
	vars := map[string]arg{}
	maps.Copy(vars, sc.vars)
	vars[name] = arg{s: value.s, download: value.download, spare: value.spare}
	sc.vars = vars
	return sc
}

// each is the scope narrowed to each directory that it may be in.
func (sc scope) each() []scope {
	all := make([]scope, len(sc.dirs))
	for i, dir := range sc.dirs {
		all[i] = sc.in(dir)
		all[i].astray = sc.astray || i > 0
	}
	return all
}

// or is what holds whichever of two ways the shell went.
func (sc scope) or(other scope) scope {
	if sc.ended != other.ended {
		if sc.ended {
			return other
		}
		return sc
	}
	for _, dir := range other.dirs {
		if !slices.Contains(sc.dirs, dir) {
			sc.dirs = append(slices.Clip(sc.dirs), dir)
		}
	}
	if len(sc.dirs) > maxDirs {
		sc.dirs = []string{sc.dirs[0], ""}
	}
	if !slices.Equal(sc.params, other.params) {
		sc.params = []arg{{s: markData}}
	}
	if maps.Equal(sc.vars, other.vars) {
		return sc
	}
	vars := map[string]arg{}
	for _, side := range []map[string]arg{sc.vars, other.vars} {
		for name := range side {
			a, inA := sc.vars[name]
			b, inB := other.vars[name]
			switch {
			case inA && inB && a == b:
			case inA && inB && isNumber(a.s) && isNumber(b.s):
				a = arg{s: markName}
			default:
				a = arg{s: markData, download: a.download || b.download}
			}
			vars[name] = a
		}
	}
	sc.vars = vars
	return sc
}

// isNumber reports whether s is digits, or a plain value that a program such as wc or date printed.
func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789"+markName) == "" }
