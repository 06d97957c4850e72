package guard

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// privateKeys finds the bodies of armoured private keys, also where output was cut
// and one marker or both are missing. Each line is a secret of its own: line numbers
// stay right, and a part of a file gets the same masks as the whole.
func privateKeys(text string) []span {
	var spans []span
	at, inKey, inPublic := 0, false, false
	for {
		m, found := nextMarker(text, at)
		switch body := (span{at, m.start}); {
		case inKey && found && !m.begins:
			spans = append(spans, keyLines(text, body, false)...)
		case inKey:
			spans = append(append(spans, keyLines(text, body, true)...), bareKeyLines(text, body)...)
		case found && !m.begins && m.private:
			spans = append(spans, keyTail(text, body)...)
		case !inPublic && (!found || m.begins):
			spans = append(spans, bareKeyLines(text, body)...)
		}
		if !found {
			return spans
		}
		at, inKey, inPublic = m.end, m.begins && m.private, m.begins && !m.private
	}
}

// A marker is a BEGIN or END line.
type marker struct {
	span
	begins, private bool
}

func nextMarker(text string, from int) (marker, bool) {
	for i := range occurrences(text[from:], "-----") {
		start := from + i
		label := skip(text[:min(len(text), start+10)], start, func(c byte) bool { return c == '-' })
		end := skip(text, label, func(c byte) bool { return isCapitalOrDigit(c) || c == ' ' })
		begins := strings.HasPrefix(text[label:end], "BEGIN ")
		if (begins || strings.HasPrefix(text[label:end], "END ")) && strings.HasPrefix(text[end:], "-----") {
			return marker{span{start, end + 5}, begins, strings.Contains(text[label:end], "PRIVATE KEY")}, true
		}
	}
	return marker{span: span{len(text), len(text)}}, false
}

// runs returns the runs of base64 in a part of text, leaving out the n of an escaped newline.
func runs(text string, part span, shortest int) []span {
	var out []span
	for i := part.start; i < part.end; i++ {
		start := i
		for i < part.end && isBase64(text[i]) {
			i++
		}
		if i-start >= shortest && byteAt(text, start-1) == '\\' {
			start++
		}
		if i-start >= shortest {
			out = append(out, span{start, i})
		}
	}
	return out
}

// maxKeyGap is what may stand between two lines of a key: headers, indentation, grep's file name.
const maxKeyGap = 200

// keyLines returns the key material that follows a BEGIN marker. Without an END marker it
// stops at the first line that is shorter than the one before.
func keyLines(text string, body span, cutOff bool) []span {
	var out []span
	last, width := body.start, 0
	for _, r := range runs(text, body, 4) {
		s := text[r.start:r.end]
		if r.start-last > maxKeyGap {
			break
		}
		if !keyMaterial(s) && (width == 0 || !endsLine(text, r.end)) && (cutOff || len(s) < 16 || !endsLine(text, r.end)) {
			continue
		}
		out, last = append(out, r), r.end
		if cutOff && len(s) < width {
			break
		}
		width = len(s)
	}
	return out
}

// keyTail returns the key material before an END marker whose BEGIN was cut off.
func keyTail(text string, body span) []span {
	var out []span
	found, next := runs(text, body, 4), body.end
	for i := len(found) - 1; i >= 0 && next-found[i].end <= maxKeyGap; i-- {
		r := found[i]
		lastLine := len(out) == 0 && endsLine(text, r.end) && i > 0 && (r.start == 0 || !isBlank(text[r.start-1]) || keyMaterial(text[found[i-1].start:found[i-1].end]))
		if s := text[r.start:r.end]; keyMaterial(s) || random(s) || lastLine && nearKeyLine(text, found[max(0, i-4):i]) {
			out, next = append(out, r), r.start
		}
	}
	return out
}

func nearKeyLine(text string, before []span) bool {
	for _, r := range before {
		if keyMaterial(text[r.start:r.end]) {
			return true
		}
	}
	return false
}

// bareKeyLines returns lines of a key that come with no marker, as grep, sed or a paged read gives them.
func bareKeyLines(text string, part span) []span {
	var out []span
	for _, r := range runs(text, part, 20) {
		if n := r.end - r.start - 1; text[r.start] == '+' && (n == 64 || n == 70) {
			r.start++ // a diff's
		}
		if !endsLine(text, r.end) && !strings.HasPrefix(text[r.end:], "$\n") || !scrambled(text[r.start:r.end]) {
			continue
		}
		switch n := r.end - r.start; {
		case (n == 64 || n == 70) && !strings.HasSuffix(text[:r.start], "sha384-"): // the widths that OpenSSL and OpenSSH write
			out = append(append(out, r), piecesBeside(text, r)...)
		case n < 70 && n%2 == 0 && random(text[r.start:r.end]) && startsLine(text, r.start): // a last line
			out = append(out, r)
		}
	}
	return out
}

// piecesBeside returns the short lines just before and after a key's line: its last one, or what a cut has left.
func piecesBeside(text string, line span) (out []span) {
	isBreak := func(c byte) bool { return c == '\n' || c == '\r' }
	end := skipBack(text, line.start, isBreak)
	start := skip(text, skip(text, line.end, isBreak), isBlank)
	for _, r := range []span{{skipBack(text, end, isBase64), end}, {start, skip(text, start, isBase64)}} {
		s := text[r.start:r.end]
		if len(s) < 70 && endsLine(text, r.end) && startsLine(text, r.start) && len(s) >= 4 && (s[len(s)-1] == '=' && has(s, isAlnum) || len(s) >= 8 && has(s[1:], isUpper) && has(s, isLower)) {
			out = append(out, r)
		}
	}
	return out
}

// startsLine reports whether only indentation, a line's number or the name of a key's file stands before i.
func startsLine(text string, i int) bool {
	before := text[max(0, i-maxKeyGap):i]
	before = strings.Trim(before[strings.LastIndexByte(before, '\n')+1:], " \t")
	before = strings.TrimRight(before, "0123456789:-|")
	return before == "" || endsWith(before, ".pem", ".key", "_rsa", "_ecdsa", "_ed")
}

// scrambled reports whether s is base64 of bytes that are not text, rather than a path or a long name.
func scrambled(s string) bool {
	if len(s) > 70 {
		return false
	}
	capitals := 0
	for i := range len(s) {
		if isUpper(s[i]) {
			capitals++
		}
	}
	plain, _ := base64.RawStdEncoding.DecodeString(s[:(len(s)-2)/4*4])
	isText := utf8.Valid(plain) && !bytes.ContainsRune(plain, 0)
	mixed := random(s) || capitals*5 >= len(s) && (switches(s)*8 >= len(s) || strings.Contains(s, "AAA"))
	return mixed && capitals > 0 && has(s, isLower) && !all(s, isHex) && !isText
}

func keyMaterial(s string) bool {
	return len(s) >= 40 && has(s, isUpper) && (has(s, isLower) || !all(s, isHex))
}

func endsLine(text string, i int) bool {
	c := byteAt(text, i)
	return c == 0 || c == '\n' || c == '\r' || c == '\\' || strings.HasPrefix(text[i:], " -----END")
}
