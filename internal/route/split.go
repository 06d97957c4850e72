package route

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Only this much of a line is read, which bounds the time and the file look-ups.
const (
	maxBytes  = 4096
	maxTokens = 48
)

type shape int

const (
	bare        shape = iota // no quotes or expansions: it may be English
	quoted                   // holds quotes, an escape or a substitution
	separator                // | ; & && ||: a new command follows
	redirect                 // < > >>
	parenthesis              // "(" after a space, as in a sentence
)

type token struct {
	text  string
	shape shape
}

// split cuts a line into words as a shell would, but never fails, and takes
// the apostrophe of "what's" for a letter. A shell parser rejects such lines,
// and every parser knows only some of the dialects.
func split(line string) []token {
	rest := line[:min(len(line), maxBytes)]
	var tokens []token
	for len(tokens) < maxTokens {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		if rest == "" || (rest[0] == '#' && (len(tokens) == 0 || strings.HasPrefix(rest, "# "))) {
			break
		}
		t := next(rest)
		tokens, rest = append(tokens, t), rest[len(t.text):]
	}
	return tokens
}

func next(s string) token {
	switch {
	case strings.HasPrefix(s, "<("), strings.HasPrefix(s, ">("), strings.HasPrefix(s, "(("):
		return token{s[:1+closing(s[1:], ')')], quoted}
	case s[0] == '<', s[0] == '>', strings.HasPrefix(s, "&>"):
		return token{s[:len(s)-len(strings.TrimLeft(s, "<>&|"))], redirect}
	case s[0] == '|', s[0] == ';', s[0] == '&':
		return token{s[:len(s)-len(strings.TrimLeft(s, "|;&"))], separator}
	case s[0] == '(':
		return token{"(", parenthesis}
	}
	i, kind := 0, bare
	for i < len(s) {
		r, n := utf8.DecodeRuneInString(s[i:])
		switch {
		case unicode.IsSpace(r) || strings.ContainsRune("|;&<>", r):
			return token{s[:i], kind}
		case r == '\'' && isApostrophe(s[:i], s[i+1:]):
		case r == '`' && i == 0 && isOldQuote(s):
			n, kind = strings.IndexByte(s, '\'')+1, quoted
		case r == '\'' || r == '"' || r == '`':
			n, kind = closing(s[i:], s[i]), quoted
		case r == '(' && i > 0 && (s[i-1] == '$' || s[i-1] == '='):
			n, kind = closing(s[i:], ')'), quoted
		case r == '\\':
			n, kind = min(2, len(s)-i), quoted
		}
		i += n
	}
	return token{s, kind}
}

// closing is the length of the quoted or bracketed text that s starts with.
func closing(s string, end byte) int {
	depth := 1
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && end != '\'':
			i++
		case s[i] == end:
			if depth--; depth == 0 {
				return i + 1
			}
		case s[i] == s[0]:
			depth++
		}
	}
	return len(s)
}

// isOldQuote is true of `this', as manuals quote.
func isOldQuote(s string) bool { return strings.Count(s, "`")%2 == 1 && strings.Contains(s, "'") }

func isApostrophe(before, after string) bool {
	if !isLetters(before) {
		return false
	}
	tail := strings.TrimLeftFunc(after, unicode.IsLetter)
	switch strings.ToLower(after[:len(after)-len(tail)]) {
	case "s", "t", "d", "m", "re", "ve", "ll":
		return tail == "" || strings.ContainsRune(" ,.?!", rune(tail[0]))
	case "":
		return strings.HasSuffix(before, "s") && strings.HasPrefix(after, " ") && !strings.Contains(after, "'")
	}
	return false
}

func isLetters(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
}

func (t token) isFlag() bool {
	return len(t.text) > 1 && (t.text[0] == '-' || t.text[0] == '+')
}

func (t token) isAssignment() bool {
	name, _, ok := strings.Cut(t.text, "=")
	return ok && name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r >= utf8.RuneSelf || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_+[]$:", r))
	})
}

// word is the token without the punctuation that a sentence puts after it.
func (t token) word() string { return strings.TrimRight(t.text, ",.?!:)") }
