package route

import (
	"slices"
	"strings"
	"unicode"

	"belay/internal/plain"
)

// A side is the evidence for one reading, and its weightiest piece.
type side struct {
	weight, most float64
	reason       string
}

// add takes a reason in which "%s" stands for word.
func (s *side) add(weight float64, reason, word string) {
	s.weight += weight
	if weight > s.most || s.most == 0 {
		s.most, s.reason = weight, strings.Replace(reason, "%s", `"`+plain.Line(plain.Clip(word, 40))+`"`, 1)
	}
}

type evidence struct {
	forTask, forCommand side
	runs                bool // as a command, the line would start something
	destroys            bool
	meant               string // the program that a mistyped first word stands for
	quoting             bool   // it starts as a sentence, so shell syntax further on is probably being quoted
	sh                  Shell
}

func (e *evidence) score() float64 {
	if e.quoting {
		return e.forTask.weight - e.forCommand.weight/5
	}
	return e.forTask.weight - e.forCommand.weight
}

func weigh(tokens []token, sh Shell) *evidence {
	e := &evidence{sh: sh}
	e.forCommand.add(0, "nothing in it reads as a sentence", "")
	for first := true; len(tokens) > 0; first = false {
		n := 0
		for n < len(tokens) && tokens[n].shape != separator {
			n++
		}
		e.command(tokens[:n], first)
		if n < len(tokens) {
			e.separator(tokens[n], tokens[n+1:])
			n++
		}
		tokens = tokens[n:]
	}
	return e
}

func (e *evidence) separator(t token, rest []token) {
	weight := 3.0
	if t.text == ";" || t.text == "&" { // sentences have these too
		weight = 1
		if len(rest) == 0 || lexicon()[rest[0].text]&program != 0 {
			weight = 2.5
		}
	}
	e.runs = true
	e.forCommand.add(weight, "%s is shell syntax", t.text)
}

// command weighs one simple command. Only the line's first has a telling first word.
func (e *evidence) command(tokens []token, first bool) {
	for len(tokens) > 0 && (tokens[0].shape == parenthesis || tokens[0].isAssignment()) {
		if tokens[0].isAssignment() {
			e.forCommand.add(3, "%s is an assignment", tokens[0].text)
			first = false
		}
		e.runs, tokens = true, tokens[1:]
	}
	if len(tokens) == 0 {
		return
	}
	head, operands := tokens[0], tokens[1:]
	st := afterTool
	if first {
		st = e.firstWord(head, operands)
	}
	isProgram := first && e.runs && !isPath(head.text)
	name := head.text[strings.LastIndexByte(head.text, '/')+1:]
	if first && e.meant != "" {
		name = e.meant
	}
	for lexicon()[name]&wrapper != 0 && startsCommand(name, operands) {
		name, operands = operands[0].text, operands[1:]
		st = styleOf(name)
		e.forCommand.add(0.5, "%s is a program", name)
	}
	st = e.subcommand(name, operands, st)
	e.destroys = e.destroys || lexicon()[name]&destroys != 0
	switch phrase := shortPhrase(name, operands); {
	case phrase == "who am i" || phrase == "which which" || phrase == "yes no":
		e.forCommand.add(3, "%s is a command", phrase)
	case phrase == "go on" || phrase == "go ahead" || phrase == "go back" || phrase == "help me":
		e.forTask.add(5, "%s is an English phrase", phrase)
	case lexicon()[name]&takesText != 0:
		e.forCommand.add(0.5, "%s takes any text", name)
	case (name == "for" || name == "select" || name == "case") && len(operands) > 1 && operands[1].text == "in":
		e.forCommand.add(3, "%s starts a shell statement", name)
		if slices.ContainsFunc(operands, func(t token) bool { return t.shape == bare && strings.HasSuffix(t.text, ",") }) {
			e.operands(name, operands, afterWord)
		}
	case first && isProgram && e.phrase(name, operands):
	default:
		e.operands(name, operands, st)
	}
}

// startsCommand reports whether a wrapper is followed by a program. "watch for changes" has no loop.
func startsCommand(wrapper string, operands []token) bool {
	return len(operands) > 0 && lexicon()[operands[0].text]&(program|grammar) == program && (operands[0].text != "for" || wrapper != "watch")
}

// shortPhrase spells out a command of up to three words.
func shortPhrase(name string, operands []token) string {
	if len(operands) > 2 {
		return ""
	}
	for _, t := range operands {
		name += " " + strings.ToLower(t.text)
	}
	return name
}

func (e *evidence) firstWord(head token, operands []token) style {
	word := head.word()
	k := englishKind(word)
	if head.shape == bare && e.isProgram(head.text) {
		e.runs = true
		e.forCommand.add(0, "%s is a program", word)
		e.programWord(word, k, operands)
		return styleOf(word)
	}
	switch {
	case head.shape == bare && e.sh.Exists(head.text) && len(operands) == 0:
		e.forCommand.add(1, "%s is a path", head.text)
	case isPath(head.text) && k == 0:
		e.runs = true
		e.forCommand.add(0.5, "%s is a path", head.text)
		if len(operands) > 0 && englishKind(operands[0].word())&grammar == 0 && strings.HasPrefix(head.text, "./") {
			return afterScript // unlike "./build.sh fails", the path is not a sentence's subject
		}
		return afterTool
	case hasHan(head.text):
		e.quoting = true
		e.forTask.add(12, "it starts in Chinese", "")
	case k != 0:
		e.englishWord(head, k, operands)
		return afterWord
	case head.shape == bare && strings.ContainsFunc(word, isForeign):
		e.forTask.add(3, "%s is not a program", word)
	case mistyped(word, everydayPrograms) != "":
		e.meant = mistyped(word, everydayPrograms)
		e.forCommand.add(0, "it looks like a mistyped %s", e.meant)
		return afterTool
	case len(operands) > 0 && mistyped(word, everydayOpenings) != "":
		e.forTask.add(2.6, "it starts with a mistyped %s", mistyped(word, everydayOpenings))
		return afterWord
	case isCapitalised(word) && len(operands) > 0:
		e.forTask.add(2, "%s is not a program", word)
	}
	return afterUnknown
}

func (e *evidence) isProgram(word string) bool {
	// "Find" would start find where file names ignore case.
	if (isCapitalised(word) && englishKind(word) != 0) || lexicon()[word]&closer != 0 {
		return false
	}
	return lexicon()[word]&program != 0 || (!isPath(word) && e.sh.Knows(word))
}

// programWord weighs a first word that is a program, and perhaps English too.
func (e *evidence) programWord(word string, k kind, operands []token) {
	if len(operands) == 0 {
		return
	}
	if k&(verb|grammar|connective|opener) != 0 {
		e.forTask.add(0.9, "%s is also an English word", word)
	}
	first := operands[0]
	if isCount(first.text) && len(operands) > 1 {
		first = operands[1] // top 10 memory hogs
	}
	if first.shape != bare || !isLetters(first.word()) {
		return
	}
	switch takes := lexicon()[word]; {
	case takes&takesNone != 0 && !e.sh.Exists(first.text):
		e.forTask.add(2, "%s takes no such operand", word)
	case takes&wrapper != 0 && len(operands) > 1 && englishKind(first.text) != 0 && !e.isProgram(first.text):
		e.forTask.add(1.2, "%s is not a program", first.text)
	case word == "go" && len(operands) > 1 && slices.Contains([]string{"up", "down", "back", "forward"}, first.text):
		e.forTask.add(2, "%s is not a sub-command", first.text)
	case word == "make" && len(operands) > 1 && slices.Contains([]string{"pass", "work", "succeed"}, operands[len(operands)-1].word()):
		e.forTask.add(2, "%s is an outcome, not a target", operands[len(operands)-1].text)
	}
}

func (e *evidence) englishWord(head token, k kind, operands []token) {
	weight := 1.5
	switch {
	case k&(grammar|connective|opener) != 0:
		weight = 5
	case k&(verb|modifier|generic) != 0:
		weight = 3.2
	}
	if len(operands) > 0 && (isCapitalised(head.word()) || head.word() != head.text) {
		weight += 2
	}
	if len(operands) > 0 && k != noun && operands[0].shape == bare {
		second := operands[0].word()
		e.quoting = englishKind(second) != 0 || lexicon()[second]&program != 0
	}
	if len(operands) == 1 && k == noun && namesAThing(englishKind(operands[0].word())) {
		weight++ // "disk usage": no sub-command follows
	}
	e.forTask.add(weight, "%s is an English word, not a program", head.word())
}

func namesAThing(k kind) bool { return k == noun || k&(generic|modifier) != 0 }

func isPath(word string) bool {
	if strings.ContainsRune(`/.~$\`, rune((word + " ")[0])) {
		return true
	}
	return strings.ContainsAny(word, `/\`) && !hasHan(word)
}

func isCapitalised(word string) bool {
	return len(word) > 0 && unicode.IsUpper(rune(word[0])) && isLetters(word) && word[1:] == strings.ToLower(word[1:])
}

func isForeign(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }
