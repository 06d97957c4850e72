package policy

import "belay/internal/host"

// Judge says what a command would do.
func Judge(command string, c Context) Verdict {
	v := Verdict{Class: Escapes, Reason: "its effects are not known", Hidden: true, HiddenOutside: true}
	return sum(command, []Part{{Verdict: v, Forms: []string{command}}})
}

// JudgeFiles judges a file tool by the paths that it reads and writes.
func JudgeFiles(tool string, reads, writes []string, c Context) Verdict {
	v := Verdict{Writes: writes, Reason: "writes files"}
	for _, p := range writes {
		v.Class = max(v.Class, Contained)
		if !host.Within(p, c.Workspace) {
			v.Class = Escapes
		}
	}
	return sum("", []Part{{Verdict: v, Names: []string{tool}, Kind: tool}})
}
