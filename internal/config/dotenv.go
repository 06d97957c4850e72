package config

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/hint"
)

// maxValueBytes bounds a variable, whose references could otherwise double it on every line.
const maxValueBytes = 64 << 10

// An assignment is one variable of a .env file, or a line that fails to be one.
type assignment struct {
	name    string // in upper case; "" if the line has none
	value   string
	literal bool // in single quotes: references are not expanded
	line    int
	err     error
}

// parseDotenv goes on after a broken line, which may be another program's.
// godotenv gives up on the whole file instead, and names no line.
func parseDotenv(text string) []assignment {
	var all []assignment
	for line := 1; text != ""; line++ {
		first, rest, _ := strings.Cut(text, "\n")
		trimmed := strings.TrimSpace(first)
		if trimmed != "" && trimmed[0] != '#' && trimmed[0] != ';' && !isBareExport(trimmed) {
			var a assignment
			a, rest = parseAssignment(text, first, rest)
			a.line = line
			all = append(all, a)
			line += strings.Count(strings.TrimSuffix(text[:len(text)-len(rest)], "\n"), "\n")
		}
		text = rest
	}
	return all
}

// isBareExport is true of the "export NAME" that follows an assignment in a shell's file.
func isBareExport(line string) bool {
	words := strings.Fields(line)
	return len(words) == 2 && words[0] == "export" && isName(words[1])
}

// parseAssignment reads from text, which is the line first and then rest.
func parseAssignment(text, first, rest string) (assignment, string) {
	left, right, found := strings.Cut(first, "=")
	words := strings.Fields(strings.ToUpper(left))
	if len(words) > 1 && (words[0] == "EXPORT" || words[0] == "SET") {
		words = words[1:]
	}
	var a assignment
	if len(words) > 0 {
		a.name = strings.TrimSuffix(strings.TrimPrefix(words[0], "$ENV:"), ":")
	}
	if !found || len(words) != 1 || !isName(a.name) {
		a.err = hint.Errorf("write NAME=value, or start the line with #", "this line is not an assignment")
		return a, rest
	}
	value := strings.TrimLeftFunc(right, unicode.IsSpace)
	if value == "" || (value[0] != '"' && value[0] != '\'') {
		a.value = strings.TrimSpace(withoutComment(right))
		return a, rest
	}
	a.literal = value[0] == '\''
	inside, tail, closed := unquote(text[len(first)-len(value):])
	tail, afterQuote, _ := strings.Cut(tail, "\n")
	if tail = strings.TrimLeft(strings.TrimSpace(tail), "; \t"); !closed || (tail != "" && tail[0] != '#') {
		a.err = hint.Errorf("put the whole value between one pair of quotes", "the quotes of %s do not match", show(a.name))
		return a, rest
	}
	a.value = inside
	return a, afterQuote
}

func withoutComment(value string) string {
	for i := 1; i < len(value); i++ {
		if value[i] == '#' && (value[i-1] == ' ' || value[i-1] == '\t') {
			return value[:i]
		}
	}
	return value
}

// unquote reads the quoted text at the start of s. As in a shell, only \" and
// \\ are escapes, so that "C:\new" survives.
func unquote(s string) (inside, tail string, closed bool) {
	var b strings.Builder
	for i := 1; i < min(len(s), maxValueBytes); i++ {
		if s[i] == s[0] {
			return b.String(), s[i+1:], true
		}
		if s[0] == '"' && (strings.HasPrefix(s[i:], `\"`) || strings.HasPrefix(s[i:], `\\`)) {
			i++
		}
		b.WriteByte(s[i])
	}
	return "", "", false
}

// expand replaces ${NAME} and ${NAME:-default}, and $NAME at the start of the
// value if it is set. Any other dollar sign is taken for part of a password.
func (a assignment) expand(lookUp func(string) string) (string, error) {
	rest := a.value
	switch {
	case strings.ContainsRune(rest, utf8.RuneError):
		return "", hint.Errorf("save the file as UTF-8", "%s holds bytes that are not UTF-8", show(a.name))
	case a.literal:
		return rest, nil
	}
	var b strings.Builder
	if head, _, _ := strings.Cut(rest, "/"); strings.HasPrefix(head, "$") && lookUp(head[1:]) != "" {
		b.WriteString(lookUp(head[1:]))
		rest = rest[len(head):]
	}
	for b.Len()+len(rest) <= maxValueBytes {
		before, reference, _ := strings.Cut(rest, "${")
		reference, tail, closed := strings.Cut(reference, "}")
		if !closed {
			return b.String() + rest, nil
		}
		name, value, optional := strings.Cut(reference, ":-")
		if set := lookUp(name); set != "" {
			value = set
		} else if !optional {
			return "", hint.Errorf("set it, or use single quotes to keep the text as it is", "%s refers to %s, which is not set", show(a.name), show(name))
		}
		b.WriteString(before + value)
		rest = tail
	}
	return "", hint.Errorf("shorten it", "%s is longer than %d bytes", show(a.name), maxValueBytes)
}

func isName(s string) bool {
	for i, r := range s {
		letter := r == '_' || (r < utf8.RuneSelf && unicode.IsLetter(r))
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return s != ""
}
