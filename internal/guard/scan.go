package guard

import "strings"

// maxValue bounds how far the end of a value is looked for, which keeps masking linear.
const maxValue = 8 << 10

// scan finds what looks like a secret by its shape or its surroundings.
// It reads the text once, word by word: regular expressions would be fifty times slower.
func scan(text string) []span {
	spans := privateKeys(text)
	for i := 0; i < len(text); {
		if !isWord(text[i]) {
			i++
			continue
		}
		start := i
		for i < len(text) && isWord(text[i]) {
			i++
		}
		if i-start > 1 && byteAt(text, start-1) == '\\' && strings.IndexByte("nrt", text[start]) >= 0 {
			start++ // an escape, as in JSON
		}
		if s, ok := secretAt(text, start, i); ok {
			spans = append(spans, s)
			i = max(i, s.end)
		}
	}
	return spans
}

// secretAt returns the secret that the word text[start:end] begins or introduces.
func secretAt(text string, start, end int) (span, bool) {
	if end-start >= minToken || byteAt(text, end) == '.' || byteAt(text, end) == '~' {
		if s, ok := token(text, start, end); ok {
			return s, true
		}
	}
	if c := byteAt(text, end); c == ':' || c == '.' || c == '~' {
		if s, ok := markedInside(text, start, end); ok {
			return s, true
		}
	}
	word := text[start:end]
	switch next := byteAt(text, end); {
	case next == ':' && strings.HasPrefix(text[end:], "://"):
		return urlPassword(text, end+3)
	case next == '>' && byteAt(text, start-1) == '<':
		return element(text, word, end+1)
	case next == '/' && (word == "services" || word == "webhooks"):
		return webhook(text, end)
	case next == ' ' && word == "Bearer":
		s := span{end + 1, skip(text, end+1, isOpaque)}
		return s, credential(text[s.start:s.end])
	case next == ' ' && word == "password":
		if s, ok := netrcPassword(text, start, end); ok {
			return s, true
		}
	case next == '(' && word == "tcp" && byteAt(text, start-1) == '@':
		return driverPassword(text, start-1)
	case word[0] == '-':
		if s, ok := shortFlag(text, start, end); ok {
			return s, true
		} else if next == ' ' {
			return flagValue(text, word, end+1)
		}
	}
	if s, ok := assignment(text, start, end); ok {
		return s, true
	}
	return beside(text, start, end)
}

// urlPassword finds the password in an authority that starts at i. The last @ ends it,
// since people do not escape theirs. A user with no password may be a token.
func urlPassword(text string, i int) (span, bool) {
	rest := text[i:min(len(text), i+maxValue)]
	if end := strings.IndexAny(rest, "/ \t\r\n\"'`<>\\"); end >= 0 {
		rest = rest[:end]
	}
	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return span{}, false
	}
	user, password, found := strings.Cut(rest[:at], ":")
	if !found || password == "" || password == "x-oauth-basic" {
		return span{i, i + len(user)}, len(user) >= 20 && (random(user) || all(user, isHex))
	}
	if _, isToken := token(text, i, skip(text, i, isWord)); isToken {
		return span{i, i + at}, true
	}
	return span{i + len(user) + 1, i + at}, !reference(password)
}

// webhook finds the secret path of a Slack or Discord hook; text[i] is its first slash.
func webhook(text string, i int) (span, bool) {
	if !strings.HasSuffix(text[:i], "hooks.slack.com/services") && !strings.HasSuffix(text[:i], ".com/api/webhooks") {
		return span{}, false
	}
	end := skip(text, i, func(c byte) bool { return isWord(c) || c == '/' })
	return span{i + 1, end}, end-i > 30
}

// element finds the text of <password>…</password>, which starts at i.
func element(text, name string, i int) (span, bool) {
	if secretName(name) < tokenName {
		return span{}, false
	}
	end := skip(text, i, func(c byte) bool { return c > ' ' && c != '<' })
	return span{i, end}, strings.HasPrefix(text[end:], "</") && !placeholder(text[i:end])
}

// netrcPassword finds X in "login NAME password X", on one line or two.
func netrcPassword(text string, start, end int) (span, bool) {
	before := strings.Fields(text[max(0, start-100):start])
	if len(before) < 2 || before[len(before)-2] != "login" {
		return span{}, false
	}
	s := span{end + 1, skip(text, end+1, isBare)}
	return s, len(before) >= 4 && before[len(before)-4] == "machine" && !placeholder(text[s.start:s.end])
}

// flagValue finds the secret in "--token VALUE" and "-u NAME:PASSWORD".
func flagValue(text, flag string, i int) (span, bool) {
	user := flag == "-u" || flag == "--user"
	if !user && (!strings.HasPrefix(flag, "--") || secretName(flag) < tokenName) {
		return span{}, false
	}
	s, _ := value(text, i)
	v := text[s.start:s.end]
	if user {
		name, password, _ := strings.Cut(v, ":")
		line := text[max(0, i-300):i]
		return span{s.start + len(name) + 1, s.end}, !placeholder(password) && strings.Contains(line[strings.LastIndexByte(line, '\n')+1:], "curl ")
	}
	// A plain word is the flag's description in a help text.
	return s, !placeholder(v) && v[0] != '-' && (has(v, isDigit) || len(v) >= 20 && all(v, isAlnum))
}

// credential reports whether what follows "Bearer" is more than a word of prose.
func credential(s string) bool { return len(s) >= 8 && has(s, isDigit) || len(s) >= 24 }
