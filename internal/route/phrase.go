package route

import (
	"slices"
	"strings"
)

// A terse sentence has no grammar to give it away: "set screen brightness". What tells is that the
// first word is English too, and that all the rest is English of a kind that people do not name things by.

// phrase weighs the operands as a whole, and reports whether they are settled as a command's.
func (e *evidence) phrase(name string, operands []token) (settled bool) {
	const reason = "%s is followed by English, not by its operands"
	switch takes := lexicon()[name]; {
	case len(operands) == 0:
	case !e.destroys && e.areNames(name, operands):
		e.forCommand.add(2, "%s takes such operands", name)
		return true
	case !e.isVerb(name, operands) || !e.isProse(operands):
	case takes&seldom != 0 && !all(operands, usualName), name == "view", len(operands) > 1 && endsInKind(operands):
		e.forTask.add(1.8, reason, name)
	case len(operands) > 1 && !all(operands, usualName|target):
		e.forTask.add(1.5, reason, name)
	}
	return false
}

func all(operands []token, k kind) bool {
	return !slices.ContainsFunc(operands, func(t token) bool { return lexicon()[t.text]&k == 0 })
}

// areNames reports whether the operands are English only as the names of things are.
func (e *evidence) areNames(name string, operands []token) bool {
	switch {
	case name == "set" && len(operands) == 2 && e.sh.Is("fish"):
		return englishKind(operands[0].text)&(grammar|connective) == 0 && operands[0].text != "up" && operands[0].text != "a"
	case name == "make":
		return all(operands, target)
	case len(operands) > 1:
		return all(operands, placeholder) && !describes(operands) ||
			lexicon()[name]&takesFiles != 0 && all(operands, usualName) && !endsInKind(operands)
	case name == "yes":
		return isLetters(operands[0].text) && !all(operands, grammar)
	case name == "enable":
		return all(operands, builtin)
	}
	return name == "sync" && all(operands, usualName)
}

// isVerb reports whether a program's name could be meant as English here.
func (e *evidence) isVerb(name string, operands []token) bool {
	switch takes := lexicon()[name]; name {
	case "set":
		return !e.sh.Is("fish")
	case "make": // any nouns can be targets, but "make script executable" has more
		return slices.ContainsFunc(operands, func(t token) bool {
			return englishKind(t.text)&(modifier|noun|verb) == modifier || isAcronym(t.text) || strings.HasSuffix(t.text, "able")
		})
	case "touch":
		return false
	case "unset", "type":
		return true
	default:
		return takes&(takesNames|takesPattern|takesPhrases) == 0 && (englishKind(name) != 0 || takes&alsoVerb != 0)
	}
}

// endsInKind is true of "config file" and "test results".
func endsInKind(operands []token) bool {
	last := operands[len(operands)-1].text
	return last == "file" || lexicon()[last]&generic != 0
}

// describes is true of "last file", and not of "old new".
func describes(operands []token) bool {
	return lexicon()[operands[0].text]&modifier != 0 && lexicon()[operands[len(operands)-1].text]&(noun|modifier) == noun
}

// isProse allows for one name among the words, as in "tail nginx error log", but not at the end.
func (e *evidence) isProse(operands []token) bool {
	names := 0
	for i, t := range operands {
		switch {
		case t.shape > quoted || t.isFlag() || t.isAssignment() || e.sh.Exists(t.text):
			return false
		case t.shape == bare && englishKind(t.word()) != 0 && (i < len(operands)-1 || !isAcronym(t.text)):
		case i > 1 && i == len(operands)-1 && (t.shape == quoted || isAcronym(t.text)) && names == 0: // set shell option "x"
		case i == len(operands)-1 || strings.Contains(t.text, "/") || strings.IndexByte(t.text, '.') > 0 && t.text[0] != '*':
			return false
		case i == 0 && lexicon()[t.text]&program != 0 && len(operands) == 2: // time cargo build
			return false
		default:
			names++
		}
	}
	return names <= 1
}

// isManner is true of "recursively", and not of "nightly", which names a release or a job.
func isManner(word string) bool {
	stem, ok := strings.CutSuffix(word, "ly")
	return ok && lexicon()[word] == 0 && len(stem) > 4 && englishKind(word) == modifier &&
		lexicon()[stem]&english != noun && lexicon()[stem+"s"]&generic == 0
}
