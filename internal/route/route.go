// Package route tells a command from a sentence, in English or Chinese.
//
// It weighs the first word, the shell syntax and the words that only sentences
// have. It runs nothing, and says so when both readings are plausible.
package route

import (
	"strings"
	"unicode"
)

// A Route is where a typed line goes.
type Route int

// The routes.
const (
	Command Route = iota
	Task
)

func (r Route) String() string {
	if r == Task {
		return "task"
	}
	return "command"
}

// A Decision is the best guess for a line.
type Decision struct {
	Route Route
	// Doubtful means that the other reading is plausible too. The caller asks
	// if running the line could change something.
	Doubtful bool
	Text     string // the line without a forcing ! or ?
	Reason   string
}

// A line that scores taskScore or more is a task. From doubtScore to sureScore it
// is doubtful, and from harmScore if its program destroys things.
const (
	harmScore  = 1.2
	doubtScore = 2
	taskScore  = 3
	sureScore  = 5
)

// Decide routes one typed line. A nil sh knows only the common programs.
func Decide(line string, sh Shell) Decision {
	if sh == nil {
		sh = shell{}
	}
	trimmed := strings.TrimSpace(line)
	if d, ok := forced(trimmed); ok {
		return d
	}
	first, _, several := strings.Cut(trimmed, "\n")
	e := weigh(split(first), sh)
	d := Decision{Route: Command, Text: line, Reason: e.forCommand.reason}
	switch {
	case several && e.score() < sureScore:
		d.Reason, d.Doubtful = "it is a script of several lines", e.score() >= taskScore
	case e.score() >= taskScore:
		d.Route, d.Text, d.Reason = Task, trimmed, e.forTask.reason
		d.Doubtful = e.runs && (several || e.score() < sureScore)
	default:
		// Flags and pipes can outweigh a sentence, but must not silence it.
		d.Doubtful = e.runs && (e.score() >= doubtScore || e.forTask.weight >= taskScore || (e.destroys && e.forTask.weight >= harmScore))
	}
	return d
}

func forced(line string) (Decision, bool) {
	for _, mark := range []string{"?", "？"} {
		if rest, ok := strings.CutPrefix(line, mark); ok {
			return Decision{Route: Task, Text: strings.TrimSpace(rest), Reason: "? forces a task"}, true
		}
	}
	if rest, ok := strings.CutPrefix(line, "!"); ok && isHistory(rest) {
		return Decision{Route: Command, Text: line, Reason: "it is history expansion"}, true
	}
	for _, mark := range []string{"!", "！"} {
		if rest, ok := strings.CutPrefix(line, mark); ok {
			return Decision{Route: Command, Text: strings.TrimSpace(rest), Reason: "! forces a command"}, true
		}
	}
	return Decision{}, false
}

// isHistory reports whether what follows a "!" names an earlier command. "!7z x" does not.
func isHistory(s string) bool {
	if s == "" || strings.ContainsRune("!^*?#:-", rune(s[0])) {
		return true
	}
	rest := strings.TrimLeft(s, "0123456789")
	if s[0] == '$' {
		rest = s[1:]
	}
	return rest != s && (rest == "" || (!unicode.IsLetter(rune(rest[0])) && !strings.ContainsRune("{(_", rune(rest[0]))))
}
