// Package policy judges what a command would do, and decides whether it may run.
//
// It runs nothing and sees files only through Files. What it does not
// understand escapes, and a write-set is either complete or marked Hidden.
package policy

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/host"
)

// A Class says how far a command reaches.
type Class int

// The classes, from harmless to refused.
const (
	Read Class = iota
	Contained
	Escapes
	Catastrophic
)

func (c Class) String() string {
	return [...]string{"read", "contained", "escapes", "catastrophic"}[c]
}

// Files is a view of the host's files. A missing path gives fs.ErrNotExist.
type Files interface {
	// Resolve follows every symlink, and keeps the part that does not exist.
	Resolve(path string) (string, error)
	// ReadDir lists a directory without following symlinks.
	ReadDir(path string) ([]host.Entry, error)
	// Stat follows symlinks.
	Stat(path string) (host.Entry, error)
}

// Context is all that gives a command's text its meaning.
type Context struct {
	host.State
	Workspace string // "" if there is none
	BelayHome string // "" on other hosts
	OS        string // as GOOS
	Files     Files  // nil: judge the text alone
	// Assigned, if set, reports whether a name was among the Assigns of a command that has run in
	// this shell. Any other variable that is not exported is taken to be the user's own.
	Assigned func(name string) bool
}

// A Verdict is what an action would do. Its worst part decides.
type Verdict struct {
	Class  Class
	Reason string

	Opaque      bool // it escapes only because its effects are hidden: confinement would hold it, in a child shell
	Query       bool // it escapes only by asking a service that the user has set up
	Blind       bool // it is contained, but data names the files (an archive, a patch): best run confined
	Sweeps      bool // it is Blind, and may come upon protected files: it must run confined, or ask
	HighRisk    bool // it takes a second confirmation
	Protected   bool // it writes what would run later or loosen belay
	Credentials bool // it reads a credentials file
	ShellState  bool // it changes the user's later commands
	Sudo        bool
	Connector   bool // it calls an outside tool
	TooComplex  bool // it is past the limits of judging, so nothing can vouch for it

	Writes        []string // absolute paths that it names as written; a directory means its whole tree
	Hidden        bool     // it may write files beyond Writes
	HiddenOutside bool     // and, unconfined, those may lie outside the workspace
	Beyond        string   // an effect that is not a file, such as "uses the network"

	Assigns []string // variables that it leaves set in the shell
	Parts   []Part

	text      string // the whole command, for exact rules
	realShell bool   // it would mean something else, or fail, in a confined child shell
}

// A Part is one simple command, redirect or tool call, with its own verdict.
type Part struct {
	Verdict
	Names []string // the spellings that allow rules match; none for a redirect or an assignment
	Forms []string // further spellings that only deny and approve rules match
	Kind  string   // the program and its subcommand, if a rule for that may be offered
}

// severity orders verdicts by how much they need the user's attention.
func (v Verdict) severity() int {
	s := int(v.Class) * 2
	if v.Class == Escapes && !v.Opaque && !v.Query {
		s++
	}
	if v.Class == Catastrophic || v.TooComplex {
		return s + 100
	}
	if v.Protected || v.Credentials || v.ShellState {
		s += 10
	}
	if v.HighRisk {
		s += 20
	}
	return s
}

// add folds another finding into v.
func (v *Verdict) add(o Verdict) {
	if v.Reason == "" || o.severity() > v.severity() {
		v.Reason = o.Reason
	}
	switch {
	case o.Class > v.Class:
		v.Class, v.Opaque, v.Query = o.Class, o.Opaque, o.Query
	case o.Class == v.Class:
		v.Opaque, v.Query = v.Opaque && o.Opaque, v.Query && o.Query
	}
	v.Blind = v.Blind || o.Blind
	v.Sweeps = v.Sweeps || o.Sweeps
	v.HighRisk = v.HighRisk || o.HighRisk
	v.Protected = v.Protected || o.Protected
	v.Credentials = v.Credentials || o.Credentials
	v.ShellState = v.ShellState || o.ShellState
	v.Sudo = v.Sudo || o.Sudo
	v.Connector = v.Connector || o.Connector
	v.TooComplex = v.TooComplex || o.TooComplex
	v.Hidden = v.Hidden || o.Hidden
	v.HiddenOutside = v.HiddenOutside || o.HiddenOutside
	v.realShell = v.realShell || o.realShell
	v.Beyond = cmp.Or(v.Beyond, o.Beyond)
	v.Writes = append(v.Writes, o.Writes...)
}

// sum is the verdict on a whole action.
func sum(text string, parts []Part) Verdict {
	v := Verdict{text: text, Parts: parts}
	for _, p := range parts {
		v.add(p.Verdict)
	}
	if v.severity() == 0 {
		v.Reason = "only reads"
	}
	if (v.Opaque || v.Blind && v.Class == Contained) && v.realShell {
		v.Class, v.Opaque = Escapes, false
		v.Reason += ", and part of the command needs the real shell, so it cannot be confined"
	}
	v.Query = v.Query && !slices.ContainsFunc(parts, func(p Part) bool { return p.Class == Contained || len(p.Writes) > 0 })
	v.Blind = v.Blind && v.Class == Contained
	v.Writes = outermost(v.Writes)
	return v
}

// outermost sorts paths, and drops those that lie within another.
func outermost(paths []string) []string {
	slices.Sort(paths)
	kept := map[string]bool{}
	var out []string
next:
	for _, p := range slices.Compact(paths) {
		for i := range len(p) {
			if p[i] == '/' && kept[p[:max(i, 1)]] {
				continue next
			}
		}
		kept[p] = true
		out = append(out, p)
	}
	return out
}

// JudgeEffect judges a tool call whose effect is not a file: a request, or a connector's tool.
func JudgeEffect(tool, effect string, connector bool) Verdict {
	effect = cmp.Or(effect, "calls an outside tool")
	v := Verdict{Class: Escapes, Reason: effect, Beyond: effect, Connector: connector}
	names := []string{tool}
	if _, whom, ok := strings.Cut(effect, " to "); ok && !connector {
		names = append(names, tool+" "+whom)
	}
	return sum("", []Part{{Verdict: v, Names: names, Kind: tool}})
}
