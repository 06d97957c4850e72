package web

import (
	"strings"
	"unicode/utf8"
)

// JSON and a browser's strings cannot hold a file name that is not UTF-8, such as one in GBK.
// So each stray byte travels as one of the last 128 code points, which are for private use.
const strayBase = 0x10FF00

func isStray(r rune) bool { return r >= strayBase+utf8.RuneSelf }

// toPage spells a path for the page. A name that holds such a code point itself is spelt byte by byte.
func toPage(path string) string {
	var out strings.Builder
	for len(path) > 0 {
		r, n := utf8.DecodeRuneInString(path)
		if r == utf8.RuneError && n == 1 || isStray(r) {
			r, n = strayBase+rune(path[0]), 1
		}
		out.WriteRune(r)
		path = path[n:]
	}
	return out.String()
}

// fromPage is the reverse of toPage.
func fromPage(path string) string {
	var out strings.Builder
	for len(path) > 0 {
		r, n := utf8.DecodeRuneInString(path)
		if isStray(r) {
			out.WriteByte(byte(r - strayBase))
		} else {
			out.WriteString(path[:n])
		}
		path = path[n:]
	}
	return out.String()
}
