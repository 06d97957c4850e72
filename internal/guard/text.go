package guard

import (
	"iter"
	"strings"
)

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
func isName(c byte) bool   { return isAlnum(c) || c == '_' }
func isWord(c byte) bool   { return isName(c) || c == '-' }
func isDotted(c byte) bool { return isWord(c) || c == '.' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isOpaque(c byte) bool { return isDotted(c) || isBase64(c) || c == '~' }

// skip returns the first index from i on whose byte is not in the class.
func skip(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of the class that ends at i.
func skipBack(s string, i int, class func(byte) bool) int {
	for i > 0 && class(s[i-1]) {
		i--
	}
	return i
}

func all(s string, class func(byte) bool) bool { return skip(s, 0, class) == len(s) }

func has(s string, class func(byte) bool) bool {
	return !all(s, func(c byte) bool { return !class(c) })
}

// byteAt is s[i], or 0 past either end.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// occurrences yields where sub, which is not empty, starts in s.
func occurrences(s, sub string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(sub) {
			i := strings.Index(s[at:], sub)
			if at += i; i < 0 || !yield(at) {
				return
			}
		}
	}
}

// random reports whether s looks generated: it switches between digits, capitals
// and small letters more often than words and identifiers do.
func random(s string) bool {
	return len(s) >= 12 && switches(s)*5 >= len(s) && (has(s, isDigit) || len(s) >= 32)
}

func switches(s string) (n int) {
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if isAlnum(a) && isAlnum(b) && (isDigit(a) != isDigit(b) || isLower(a) && isUpper(b)) {
			n++
		}
	}
	return n
}
