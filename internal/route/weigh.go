package route

import (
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
	if weight > s.most || s.reason == "" {
		s.most, s.reason = weight, strings.Replace(reason, "%s", `"`+plain.Line(plain.Clip(word, 40))+`"`, 1)
	}
}

type evidence struct {
	forTask, forCommand side
	runs                bool // as a command, the line would start something
	sh                  Shell
}

func (e *evidence) score() float64 { return e.forTask.weight - e.forCommand.weight }

// A style says how much the words after a first word tell.
type style struct {
	content  float64 // an English noun or verb
	unlisted float64 // any other run of letters
	modifier float64
}

var (
	afterWord    = style{content: 0.8, unlisted: 0.5, modifier: 1.5}  // not a program
	afterVerb    = style{content: 0.7, unlisted: 0.3, modifier: 1.4}  // find, sort: a program and a verb
	afterProgram = style{content: 0.45, unlisted: 0.1, modifier: 1.2} // rm, grep
	afterTool    = style{content: 0.15, modifier: 0.5}                // git, apt: sub-commands and names
	afterUnknown = style{content: 0.4, unlisted: 0.45, modifier: 0.9}
)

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
	name := head.text[strings.LastIndexByte(head.text, '/')+1:]
	for lexicon()[name]&wrapper != 0 && len(operands) > 0 && lexicon()[operands[0].text]&program != 0 && lexicon()[operands[0].text]&grammar == 0 {
		name, operands = operands[0].text, operands[1:]
		st = styleOf(name)
		e.forCommand.add(0.5, "%s is a program", name)
	}
	switch {
	case isIdiom(name, operands):
		e.forCommand.add(3, "%s is a command", "who am i")
	case lexicon()[name]&takesText != 0:
		e.forCommand.add(0.5, "%s takes any text", name)
	case (name == "for" || name == "select" || name == "case") && len(operands) > 1 && operands[1].text == "in":
		e.forCommand.add(3, "%s starts a shell statement", name)
		e.operands(name, operands[2:], afterTool)
	default:
		e.operands(name, operands, st)
	}
}

func isIdiom(name string, operands []token) bool {
	return name == "who" && len(operands) == 2 && operands[0].text == "am" && strings.EqualFold(operands[1].text, "i")
}

func styleOf(name string) style {
	switch k := lexicon()[name]; {
	case k&(takesNames|wrapper) != 0 && k&verb != 0:
		return afterProgram
	case k&(takesNames|wrapper) != 0:
		return afterTool
	case englishKind(name)&(verb|grammar|opener) != 0:
		return afterVerb
	}
	return afterProgram
}

func (e *evidence) firstWord(head token, operands []token) style {
	word := head.word()
	k := englishKind(word)
	if head.shape == bare && e.isProgram(head.text) {
		e.runs = true
		e.forCommand.add(0.01, "%s is a program", word)
		e.programWord(word, k, operands)
		return styleOf(word)
	}
	switch {
	case head.shape == bare && e.sh.Exists(head.text) && len(operands) == 0:
		e.forCommand.add(1, "%s is a path", head.text)
	case isPath(head.text) && k == 0:
		e.runs = true
		e.forCommand.add(0.5, "%s is a path", head.text)
		return afterTool
	case hasHan(head.text):
		e.forTask.add(12, "it starts in Chinese", "")
	case k != 0:
		e.englishWord(head, k, len(operands))
		return afterWord
	case head.shape == bare && strings.ContainsFunc(word, isForeign):
		e.forTask.add(3, "%s is not a program", word)
	case mistyped(word) != "":
		e.forCommand.add(0.01, "it looks like a mistyped %s", mistyped(word))
		return afterTool
	case isCapitalised(word) && len(operands) > 0:
		e.forTask.add(2, "%s is not a program", word)
	}
	return afterUnknown
}

func (e *evidence) isProgram(word string) bool {
	if isCapitalised(word) && englishKind(word) != 0 {
		return false // "Find" would start find where file names ignore case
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
	if lexicon()[word]&takesNone != 0 && first.shape == bare && isLetters(first.word()) && !e.sh.Exists(first.text) {
		e.forTask.add(2, "%s takes no such operand", word)
	}
}

func (e *evidence) englishWord(head token, k kind, operands int) {
	weight := 1.5
	switch {
	case k&(grammar|connective|opener) != 0:
		weight = 5
	case k&(verb|modifier|generic) != 0:
		weight = 3.2
	}
	if operands > 0 && (isCapitalised(head.word()) || head.word() != head.text) {
		weight += 2
	}
	e.runs = e.sh.Knows(head.text)
	e.forTask.add(weight, "%s is an English word, not a program", head.word())
}

func (e *evidence) operands(name string, tokens []token, st style) {
	flags := 0.0
	for i, t := range tokens {
		switch {
		case t.isFlag() && i == 0:
			flags++
			e.forCommand.add(3.5, "%s is a flag", t.text)
		case t.isFlag():
			flags++
			e.forCommand.add(2/flags, "%s is a flag", t.text)
		case t.shape == redirect:
			e.runs = true
			e.forCommand.add(1.5, "%s is a redirection", t.text)
		case t.shape == parenthesis && i+1 < len(tokens) && lexicon()[tokens[i+1].text]&program == 0:
			e.forTask.add(1, "it has a remark in parentheses", "")
		case t.shape != bare:
		case t.isAssignment():
			e.forCommand.add(0.7, "%s is an assignment", t.text)
		case hasHan(t.text):
			e.chinese(name, tokens, i)
		default:
			e.operand(tokens, i, st)
		}
	}
}

func (e *evidence) operand(tokens []token, i int, st style) {
	t, last := tokens[i], i == len(tokens)-1
	word := t.word()
	weight := wordWeight(tokens, i, st)
	if i > 0 && tokens[i-1].isFlag() && weight < 3 {
		weight /= 3 // probably the flag's value
	}
	if isLetters(word) && len(word) > 1 && len(t.text) == len(word)+1 {
		switch mark := t.text[len(word)]; {
		case mark == ',' && !last:
			weight += 1.5
		case (mark == '?' || mark == '.' || mark == '!') && i > 0:
			weight += 2
		}
	}
	if weight > 0 && !e.sh.Exists(t.text) {
		e.forTask.add(weight, "%s belongs in a sentence", t.text)
	}
}

func wordWeight(tokens []token, i int, st style) float64 {
	word, last := tokens[i].word(), i == len(tokens)-1
	k := englishKind(word)
	if left, right, ok := strings.Cut(word, "/"); ok && englishKind(left)&englishKind(right)&generic != 0 {
		k = generic // files/directories
	}
	switch {
	case word == "a" || word == "i" || word == "I": // also `ip a` and `diff a b`
		if last || len(tokens[i+1].text) < 3 || !unicode.IsLetter(rune(tokens[i+1].text[0])) || strings.Contains(tokens[i+1].word(), ".") {
			return 0
		}
		return 1 + 2*st.content
	case k != 0 && word != strings.ToLower(word):
		return st.unlisted
	case k&grammar != 0:
		return 3
	case k&connective != 0 && last:
		return st.modifier
	case k&connective != 0:
		return 1.2 + st.content
	case k&modifier != 0:
		return st.modifier
	case k&generic != 0:
		return st.content * 1.6
	case k != 0:
		return st.content
	case len(word) > 1 && isLetters(word):
		return st.unlisted
	}
	return 0
}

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
