// Package plain keeps text from users, files and models from acting as
// anything but text, on a terminal or in a shell command.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text spells out control, bidi and other invisible characters. Newlines and tabs stay.
func Text(s string) string { return visible(s, "\n\t") }

// Line is Text for one line: newlines and tabs are spelt out too.
func Line(s string) string { return visible(s, "") }

func visible(s, keep string) string {
	var b strings.Builder
	for i := 0; i < len(s); {
		r, n := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && n == 1:
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case strings.ContainsRune(keep, r) || !hidden(r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
		i += n
	}
	return b.String()
}

func hidden(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }

// Clip shortens s to at most n runes, marking the cut.
func Clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:max(n-1, 0)]) + "…"
}

// Quote joins words into a POSIX shell command in which each stays one literal word.
// Fish reads the result the same way.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		// "a=b" in first place would be an assignment, and zsh expands a leading "=".
		if w != "" && strings.Trim(w, bare) == "" && w[0] != '=' && (i > 0 || !strings.Contains(w, "=")) {
			quoted[i] = w
		} else {
			quoted[i] = "'" + unquotable.Replace(w) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@"

// Backslashes leave the quotes too, because fish interprets them inside.
var unquotable = strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)

// Bytes writes a size for people: 512 B, 1.5 MB.
func Bytes(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1000, 0
	for ; size >= 999.95; unit++ {
		size /= 1000
	}
	return fmt.Sprintf("%.1f %cB", size, "kMGTPE"[unit])
}

// Count writes "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
