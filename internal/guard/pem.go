package guard

import "strings"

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

// bareKeyLines returns neighbouring lines of the widths that OpenSSL and OpenSSH write.
func bareKeyLines(text string, part span) []span {
	var out []span
	var previous span
	for _, r := range runs(text, part, 64) {
		if n := r.end - r.start; n != 64 && n != 70 || !endsLine(text, r.end) || !keyMaterial(text[r.start:r.end]) {
			continue
		}
		if previous.end > 0 && r.start-previous.end <= maxKeyGap && strings.Count(text[previous.end:r.start], "\n") == 1 {
			out = append(out, previous, r)
		}
		previous = r
	}
	return out
}

func keyMaterial(s string) bool {
	return len(s) >= 40 && has(s, isUpper) && (has(s, isLower) || !all(s, isHex))
}

func endsLine(text string, i int) bool {
	c := byteAt(text, i)
	return c == 0 || c == '\n' || c == '\r' || c == '\\' || strings.HasPrefix(text[i:], " -----END")
}
