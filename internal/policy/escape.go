package policy

import (
	"strconv"
	"strings"
)

// unescapeQuoted reads the backslashes of text in double quotes.
func unescapeQuoted(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && strings.IndexByte("$`\"\\\n", s[i+1]) >= 0 {
			if i++; s[i] == '\n' {
				continue
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// unescapeC reads the backslashes of $'…' and printf. One that shells read differently gives unknown text.
func unescapeC(s string) string {
	var b strings.Builder
	for s != "" {
		if len(s) > 1 && s[0] == '\\' && strings.IndexByte(`'"eE`, s[1]) >= 0 {
			b.WriteByte(strings.NewReplacer("e", "\x1b", "E", "\x1b").Replace(s[1:2])[0])
			s = s[2:]
			continue
		}
		if s[0] != '\\' {
			b.WriteByte(s[0])
			s = s[1:]
			continue
		}
		r, wide, rest, err := strconv.UnquoteChar(s, 0)
		switch {
		case err != nil || r <= rune(markLoose[0]):
			return b.String() + markData
		case wide:
			b.WriteRune(r)
		default:
			b.WriteByte(byte(r))
		}
		s = rest
	}
	return b.String()
}

// fields splits text at white space, honouring quotes and backslashes as xargs and env -S do.
func fields(s string) []arg {
	var out []arg
	var word strings.Builder
	var quote byte
	started := false
	for i := 0; i <= len(s); i++ {
		switch {
		case i == len(s) || quote == 0 && strings.IndexByte(" \t\n", s[i]) >= 0:
			if started {
				out = append(out, arg{s: word.String(), split: strings.Contains(word.String(), markData)})
			}
			word.Reset()
			started = false
			continue
		case quote != 0 && s[i] == quote:
			quote = 0
		case quote == 0 && (s[i] == '\'' || s[i] == '"'):
			quote = s[i]
		case quote == 0 && s[i] == '\\' && i+1 < len(s):
			i++
			fallthrough
		default:
			word.WriteByte(s[i])
		}
		started = true
	}
	return out
}
