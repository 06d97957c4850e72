package route

import (
	"slices"
	"strings"
	"unicode"
)

// A style says how much the words after a first word tell.
type style struct {
	content  float64 // an English noun or verb
	unlisted float64 // any other run of letters
	modifier float64
	phrases  bool // connectives are part of the program's syntax
	anyWords bool // even grammar tells little
}

var (
	afterWord    = style{content: 0.8, unlisted: 0.5, modifier: 1.5}  // not a program
	afterVerb    = style{content: 0.7, unlisted: 0.3, modifier: 1.4}  // find, sort: a program and a verb
	afterProgram = style{content: 0.45, unlisted: 0.1, modifier: 1.2} // rm, grep
	afterTool    = style{content: 0.15, modifier: 0.5}                // git, apt: sub-commands and names
	afterRule    = style{content: 0.1, modifier: 0.2, phrases: true}  // ufw, ip
	afterScript  = style{content: 0.1, modifier: 0.3, anyWords: true} // ./run.sh
	afterUnknown = style{content: 0.4, unlisted: 0.45, modifier: 0.9}
)

func styleOf(name string) style {
	switch k := lexicon()[name]; {
	case k&takesPhrases != 0:
		return afterRule
	case k&(takesNames|wrapper) != 0 && k&verb != 0:
		return afterProgram
	case k&(takesNames|wrapper) != 0:
		return afterTool
	case englishKind(name)&(verb|grammar|opener) != 0:
		return afterVerb
	}
	return afterProgram
}

func (e *evidence) operands(name string, tokens []token, st style) {
	flags := 0.0
	for i, t := range tokens {
		switch {
		case (t.text == "-m" || t.text == "-am") && i == 1 && tokens[0].text == "commit":
			e.forCommand.add(3.5, "%s takes any text", t.text)
			return
		case isFreeWord(name, tokens, i):
		case t.isFlag() && i == 0:
			flags++
			e.forCommand.add(3.5, "%s is a flag", t.text)
		case t.isFlag():
			flags++
			e.forCommand.add(2/flags, "%s is a flag", t.text)
		case t.text == ">" || t.text == "<":
			e.runs = true
			if i+1 < len(tokens) && isQuantity(tokens[i+1].text) && i > 0 && englishKind(tokens[i-1].text) != 0 {
				e.forTask.add(1.5, "%s compares a quantity", t.text)
			} else {
				e.forCommand.add(1.5, "%s is a redirection", t.text)
			}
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
			e.operand(name, tokens, i, st)
		}
	}
}

// isFreeWord reports whether the operand is where any word may stand: the
// pattern of "grep the notes.txt", or a program in "brew install less more".
func isFreeWord(name string, tokens []token, i int) bool {
	if !isLetters(tokens[i].text) || hasHan(tokens[i].text) {
		return false
	}
	if lexicon()[name]&takesPattern != 0 && i == 0 && !isManner(tokens[i].text) {
		return len(tokens) == 1 || (len(tokens) == 2 && strings.ContainsAny(tokens[1].word(), "./*"))
	}
	if len(tokens) == 2 && lexicon()[name]&takesFiles != 0 { // diff small large: no noun for them to modify
		return lexicon()[tokens[0].text]&lexicon()[tokens[1].text]&modifier != 0 && lexicon()[tokens[1].text]&english == modifier
	}
	if (name == "which" || name == "whereis" || name == "type") && len(tokens) <= 3 { // which more less
		return !slices.ContainsFunc(tokens, func(t token) bool { return lexicon()[t.text]&program == 0 })
	}
	if len(tokens) == 2 && tokens[i].text == "why" { // yarn why react
		return i == 0 && lexicon()[name]&takesNames != 0
	}
	return lexicon()[name]&takesNames != 0 && i > 0 && tokens[0].text == "install" &&
		!slices.ContainsFunc(tokens[1:i+1], func(t token) bool { return lexicon()[t.text]&program == 0 })
}

func (e *evidence) operand(name string, tokens []token, i int, st style) {
	t, last := tokens[i], i == len(tokens)-1
	word := t.word()
	weight := wordWeight(tokens, i, st)
	if i > 0 && tokens[i-1].isFlag() && weight < 3 && !e.destroys {
		weight /= 3 // probably the flag's value
	}
	if isLetters(word) && len(word) > 1 && len(t.text) == len(word)+1 {
		switch mark := t.text[len(word)]; {
		case mark == ',' && !last:
			weight += 1.5
		case mark == '?' && last && lexicon()[name]&(takesFiles|takesPattern) == 0:
			weight += 3
		case (mark == '?' || mark == '.' || mark == '!') && i > 0:
			weight += 2
		}
	}
	if i > 0 && isCount(tokens[i-1].text) && (i == 1 || !strings.ContainsAny(tokens[i-2].text[:1], "-+")) && strings.HasSuffix(word, "s") && englishKind(word) != 0 {
		weight += 1.5 // "5 logins"
	}
	if st.anyWords && weight < 6 && word == t.text {
		weight /= 3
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
		if i == 0 && len(tokens) == 2 && englishKind(tokens[1].text)&noun != 0 && !st.anyWords && !st.phrases {
			return 3 // "bind a key"
		}
		if last || (len(tokens[i+1].text) < 3 && !isAcronym(tokens[i+1].text)) || !unicode.IsLetter(rune(tokens[i+1].text[0])) || strings.Contains(tokens[i+1].word(), ".") {
			return 0
		}
		return 1 + 2*st.content
	case k != 0 && k != generic && word != strings.ToLower(word):
		return st.unlisted
	case st.phrases && (k&connective != 0 || word == "any"):
		return st.modifier
	case k&grammar != 0 && !last && englishKind(tokens[i+1].word()) != 0:
		return 5.5 // "the build": two words of a phrase outweigh a flag
	case k&grammar != 0:
		return 3
	case k&pronoun != 0:
		return 2
	case word == "all" && (len(tokens) == 1 || (len(tokens) == 2 && i == 0 && englishKind(tokens[1].text)&verb != 0 && !strings.HasSuffix(tokens[1].text, "s"))):
		return min(st.modifier, 1) // make all, make all test
	case i == 0 && !last && (word == "to" || word == "into") && !st.anyWords:
		return 3 // "cd to", "ssh into"
	case k&connective != 0 && last:
		return st.modifier
	case (word == "and" || word == "then") && englishKind(tokens[i+1].text)&verb != 0:
		return 2.5 + st.content
	case k&connective != 0:
		return 1.8 + st.content*0.7
	case isManner(word):
		return 2.5 * st.modifier
	case k&modifier != 0:
		return st.modifier
	case k&generic != 0 && last && i > 0 && englishKind(tokens[i-1].text) != 0:
		return st.content * 3.2 // "log files"
	case k&generic != 0:
		return st.content * 1.6
	case k != 0:
		return st.content
	case isLetters(word) && strings.ContainsFunc(word, isForeign):
		return 3 * st.unlisted
	case len(word) > 1 && isLetters(word):
		return st.unlisted
	}
	return 0
}

// isQuantity is true of "100" and "1.5GB", not of "1.txt".
func isQuantity(s string) bool {
	unit := strings.TrimLeft(s, "0123456789.")
	return unit != s && s[0] != '.' && len(unit) <= 3 && !strings.HasSuffix(s, "."+unit)
}

// isCount is true of the "5" in "last 5 logins", not of the mode in "chmod 755 scripts".
func isCount(s string) bool { return s != "" && len(s) <= 2 && strings.Trim(s, "0123456789") == "" }

func isAcronym(s string) bool { return len(s) > 1 && isLetters(s) && s == strings.ToUpper(s) }
