package remote

import (
	"strconv"
	"strings"
)

// parseExports reads what "export -p" prints in bash, dash, ash and ksh. Values
// may hold any bytes, which rules out a general shell parser.
func parseExports(text string) map[string]string {
	env := map[string]string{}
	for text != "" {
		var words []string
		words, text = nextStatement(text)
		if len(words) < 2 || strings.HasPrefix(words[1], "-") && strings.ContainsAny(words[1], "aA") {
			continue // an array is not in the environment
		}
		if name, value, ok := strings.Cut(words[len(words)-1], "="); ok && isName(name) {
			env[name] = value
		}
	}
	return env
}

func isName(s string) bool {
	const word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
	return s != "" && strings.Trim(s, word) == "" && (s[0] < '0' || s[0] > '9')
}

// nextStatement unquotes the words up to the first unquoted newline.
func nextStatement(s string) (words []string, rest string) {
	var word strings.Builder
	for s != "" && s[0] != '\n' {
		var part string
		switch {
		case s[0] == ' ':
			words, s = append(words, word.String()), s[1:]
			word.Reset()
		case s[0] == '\'':
			part, s, _ = strings.Cut(s[1:], "'")
		case s[0] == '"':
			part, s = unescapeUntil(s[1:], '"', quotedEscape)
		case strings.HasPrefix(s, "$'"):
			part, s = unescapeUntil(s[2:], '\'', cEscape)
		case s[0] == '\\' && len(s) > 1:
			part, s = s[1:2], s[2:]
		default:
			part, s = s[:1], s[1:]
		}
		word.WriteString(part)
	}
	return append(words, word.String()), strings.TrimPrefix(s, "\n")
}

func unescapeUntil(s string, quote byte, unescape func(string) (string, string)) (value, rest string) {
	var b strings.Builder
	for s != "" && s[0] != quote {
		part := s[:1]
		if s[0] == '\\' && len(s) > 1 {
			part, s = unescape(s)
		} else {
			s = s[1:]
		}
		b.WriteString(part)
	}
	return b.String(), s[min(1, len(s)):]
}

func quotedEscape(s string) (value, rest string) {
	if strings.ContainsAny(s[1:2], "\"\\$`") {
		return s[1:2], s[2:]
	}
	return s[:1], s[1:]
}

func cEscape(s string) (value, rest string) {
	if s[1] == 'e' || s[1] == 'E' {
		return "\x1b", s[2:]
	}
	r, multibyte, rest, err := strconv.UnquoteChar(s, '\'')
	switch {
	case err != nil:
		return s[1:2], s[2:]
	case multibyte:
		return string(r), rest
	}
	return string([]byte{byte(r)}), rest
}
