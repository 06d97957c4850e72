// Package jail is the process that builds a confinement on Linux and runs a command in it.
//
// It is belay's own binary, started twice more for every confined command, so it takes
// over while packages are still being initialised. Go initialises a package as soon as
// its imports allow: importing even strings here would cost each start a millisecond.
package jail

import (
	"errors"
	"strconv"
)

const (
	// Flag, as the first argument, makes the binary a helper. The cell's directory and the command follow.
	Flag = "--confined-by"
	// Failure starts the message of a helper that could not confine, and so ran nothing.
	Failure = "belay: cannot confine: "
	// ExitFailure is that helper's exit status.
	ExitFailure = 125
)

// Names in a cell's directory.
const (
	PlanFile   = "plan"   // locked while the command runs
	ReportFile = "report" // NUL-separated: Stopped, or a path whose contents were discarded
)

// Stopped in a report says that processes outlived the command and were ended.
const Stopped = "stopped"

// An Op is what a Step does.
type Op string

// All that no step names is read-only. Mounts are made in the plan's order.
const (
	Writable Op = "writable" // writes to Path reach the host
	Shadow   Op = "shadow"   // writes to Path go to a layer in the directory Arg, or in memory
	ReadOnly Op = "readonly" // Path cannot be changed, removed or renamed
	Pin      Op = "pin"      // Path cannot be removed or renamed
	Hide     Op = "hide"     // Path is empty
	Clear    Op = "clear"    // Path holds nothing but what later steps mount there
	Replace  Op = "replace"  // Path is a file that holds Arg
	Unset    Op = "unset"    // the variable Arg is left out
	Landlock Op = "landlock" // Arg is the Landlock ABI to use
	Seccomp  Op = "seccomp"  // Arg is a BPF program
)

// A Step is one part of a Plan. Paths are absolute and hold no symbolic links.
type Step struct {
	Op        Op
	Path, Arg string
}

// A Plan describes a confinement. Only the process that wrote it starts helpers on it, so it has no version.
type Plan []Step

// Encode gives the contents of PlanFile.
func (p Plan) Encode() []byte {
	var data []byte
	for _, s := range p {
		for _, field := range []string{string(s.Op), s.Path, s.Arg} {
			data = append(append(strconv.AppendInt(data, int64(len(field)), 10), ':'), field...)
		}
	}
	return data
}

// Decode reverses Encode.
func Decode(data string) (Plan, error) {
	var p Plan
	for data != "" {
		var fields [3]string
		for i := range fields {
			size, rest, _ := cut(data, ':')
			n, err := strconv.Atoi(size)
			if err != nil || n < 0 || n > len(rest) {
				return nil, errors.New("the plan is damaged")
			}
			fields[i], data = rest[:n], rest[n:]
		}
		p = append(p, Step{Op(fields[0]), fields[1], fields[2]})
	}
	return p, nil
}

// Arg is the argument of the first step that does op, or "".
func (p Plan) Arg(op Op) string {
	for _, s := range p {
		if s.Op == op {
			return s.Arg
		}
	}
	return ""
}

// cut is strings.Cut, which this package does without.
func cut(s string, sep byte) (before, after string, found bool) {
	for i := range len(s) {
		if s[i] == sep {
			return s[:i], s[i+1:], true
		}
	}
	return s, "", false
}
