package route

import (
	_ "embed"
	"strings"
	"sync"
)

// A kind is a set of things that a word can be.
type kind uint32

const (
	grammar    kind = 1 << iota // the, is, whatever: hardly ever an operand
	connective                  // to, with, and: now and then a sub-command or a value
	pronoun                     // it, me
	modifier                    // large, unused, recursively
	generic                     // files, everything: a kind of thing, not a name
	verb
	noun
	opener // hello, thanks, why: starts only sentences

	usualName   // docs, backup: English, but what people call a file or a directory
	placeholder // old, first: a name wherever all the operands are such
	target      // clean, install: what a Makefile offers
	seldom      // view, enable: far more often a verb than a program
	alsoVerb    // gunzip, chmod: a program's name that people use as a verb

	builtin
	program
	wrapper      // runs the rest of the line
	takesText    // its operands may be any words
	takesNames   // its operands are sub-commands or names, not files
	takesNone    // no plain word is a likely operand
	takesFiles   // its operands are file names, which may be Chinese or end in "?"
	takesPattern // its first operand may be any word
	takesPhrases // its syntax has "from", "to" and "any"
	destroys     // a hint of a sentence is reason to ask
	closer       // a keyword that cannot start a line

	english = grammar | connective | pronoun | modifier | generic | verb | noun | opener
)

var (
	//go:embed words/english.txt
	englishWords string
	//go:embed words/programs.txt
	programWords string
)

var lexicon = sync.OnceValue(func() map[string]kind {
	headings := map[string]kind{
		"[grammar]": grammar, "[connective]": connective, "[modifier]": modifier, "[generic]": generic,
		"[verb]": verb, "[noun]": noun, "[opener]": opener, "[builtin]": builtin | program, "[program]": program,
		"[wrapper]": wrapper | program, "[takes-text]": takesText | program,
		"[takes-names]": takesNames | program, "[takes-none]": takesNone | program,
		"[takes-phrases]": takesPhrases | program, "[destroys]": destroys | program, "[closer]": closer | program, "[pronoun]": pronoun,
		"[takes-files]": takesFiles | program, "[takes-pattern]": takesPattern | program,
		"[usual-name]": usualName, "[placeholder]": placeholder, "[target]": target, "[seldom]": seldom, "[also-verb]": alsoVerb,
	}
	words := make(map[string]kind, 3500)
	var current kind
	for line := range strings.Lines(englishWords + programWords) {
		if line[0] == '#' {
			continue
		}
		if k, ok := headings[strings.TrimSpace(line)]; ok {
			current = k
			continue
		}
		for word := range strings.FieldsSeq(line) {
			words[word] |= current
		}
	}
	return words
})

// englishKind knows a word in any letter case, inflected or with a prefix.
func englishKind(word string) kind {
	if stem, ok := strings.CutSuffix(word, "s"); ok && len(stem) > 1 && isAcronym(strings.TrimRight(stem, "0123456789")) {
		return generic // PDFs
	}
	word = strings.ToLower(word)
	if k := inflected(word); k != 0 || lexicon()[word]&program != 0 {
		return k
	}
	if stem, _, ok := strings.Cut(strings.ReplaceAll(word, "’", "'"), "'"); ok && isLetters(stem) {
		return grammar
	}
	if left, right, ok := strings.Cut(word, "-"); ok && inflected(left) != 0 && isCompound(right) {
		return modifier
	}
	for _, prefix := range []string{"re-", "re", "un", "de", "pre", "non-", "auto-", "over", "sub", "force-"} {
		if stem, ok := strings.CutPrefix(word, prefix); ok && len(stem) > 2 {
			if k := inflected(stem) & (verb | noun | modifier); k != 0 {
				return k
			}
		}
	}
	return 0
}

// isCompound is true of the second half of "read-only" and "world-writable", and not of "list-units".
func isCompound(right string) bool {
	return right == "only" || right == "length" || right == "wide" || strings.Contains(right, "sensitive") || strings.HasSuffix(right, "able") && right != "enable" && right != "disable"
}

func inflected(word string) kind {
	words := lexicon()
	if k := words[word]; k&(english|program) != 0 {
		return k & english
	}
	for _, rule := range inflections {
		stem, ok := strings.CutSuffix(word, rule.suffix)
		if !ok || len(stem) < 3 {
			continue
		}
		k := words[stem] | words[stem+rule.restore]
		if n := len(stem); stem[n-1] == stem[n-2] {
			k |= words[stem[:n-1]] // stopped, biggest
		}
		if k &= rule.from; k != 0 && rule.to != 0 {
			return rule.to
		} else if k != 0 {
			return k
		}
	}
	if len(word) > 6 && isLetters(word) {
		for suffix, k := range endings() {
			if strings.HasSuffix(word, suffix) {
				return k
			}
		}
	}
	return 0
}

// An inflection makes a word of kind to (0: the same kind) from a stem of kind from.
var inflections = []struct {
	suffix, restore string
	from, to        kind
}{
	{"s", "", verb | noun, 0},
	{"es", "", verb | noun, 0},
	{"ies", "y", verb | noun, 0},
	{"ed", "e", verb | noun, modifier},
	{"ied", "y", verb, modifier},
	{"ing", "e", verb | noun, modifier},
	{"er", "e", modifier, modifier},
	{"est", "e", modifier, modifier},
	{"ly", "", english, modifier},
}

// endings give away an English word that the lists lack.
var endings = sync.OnceValue(func() map[string]kind {
	return map[string]kind{
		"ize": verb, "ise": verb, "ify": verb, "ate": verb,
		"ly": modifier, "able": modifier, "ible": modifier, "ous": modifier, "ive": modifier, "ical": modifier,
		"tion": noun, "tions": noun, "sion": noun, "ment": noun, "ments": noun, "ity": noun, "ities": noun, "ness": noun,
	}
})
