package guard

import "strings"

// assignment finds the value given to the name text[start:end], if that is a secret:
// NAME=value, name: value, "name": "value", env["NAME"] = "value" and headers.
func assignment(text string, start, end int) (span, bool) {
	i := skip(text, end, func(c byte) bool { return isQuote(c) || c == '\\' || c == ']' })
	sep := skip(text, i, isBlank)
	if c := byteAt(text, sep); c != '=' && c != ':' {
		return span{}, false
	}
	after := sep + 1
	if strings.HasPrefix(text[sep:], ":=") || strings.HasPrefix(text[sep:], "=>") {
		after++
	} else if byteAt(text, after) == text[sep] && text[sep] == ':' || strings.HasPrefix(text[sep:], "==") {
		return span{}, false
	}
	name, from := text[start:end], skip(text, after, isBlank)
	if isOneOf(name, "authorization", "proxy-authorization", "http_authorization") {
		return authorization(text, from)
	}
	if isOneOf(name, "cookie", "set-cookie") && text[sep] == ':' {
		return cookie(text, from)
	}
	kind := secretName(name)
	inQuery := byteAt(text, start-1) == '?' || byteAt(text, start-1) == '&'
	if inQuery && isOneOf(name, "key", "sig", "signature", "x-amz-signature") {
		kind = maybeKey
	}
	if isOneOf(name, "key") && isOneOf(wordBefore(text, start), "api", "secret", "access") {
		kind = maybeKey
	}
	// grep puts a file's name before a line.
	if kind == notSecret || text[sep] == ':' && from == sep+1 && (byteAt(text, start-1) == '/' || name == "passwd") {
		return span{}, false
	}
	for _, typed := range []string{"str = ", "string = ", "String = ", "&str = "} {
		if text[sep] == ':' && strings.HasPrefix(text[from:], typed) && isQuote(byteAt(text, from+len(typed))) {
			from += len(typed)
		}
	}
	if strings.HasPrefix(text[from:], "base64:") {
		from += len("base64:")
	}
	s, quoted := value(text, from)
	if inQuery && !quoted {
		s.end = skip(text[:s.end], s.start, func(c byte) bool { return c != '&' })
	}
	a := assigned{name: name, kind: kind, value: text[s.start:s.end], quoted: quoted,
		tight: sep == end && from == sep+1 && text[sep] == '=', colon: text[after-1] == ':', ends: endsValue(text, s.end)}
	a.tight = a.tight && byteAt(text, start-1) != '('
	a.ends = a.ends || inQuery
	return s, a.secret()
}

// An assigned is a value that was given to a secret name.
type assigned struct {
	name, value string
	kind        nameKind
	quoted      bool
	tight       bool // name=value, with no blanks
	colon       bool // name: value
	ends        bool // no more code follows on the line
}

// secret tells a literal from source code that merely handles one.
func (a assigned) secret() bool {
	v := a.value
	variable := a.tight && !has(a.name, isLower) // as in env and .env files
	switch {
	case placeholder(v), !a.quoted && expression(v), a.colon && a.quoted && isVersion(v): // a package may be called auth-token
		return false
	case a.kind == maybeKey:
		return generatedKey(v) && all(v, isOpaque)
	case variable:
		return a.quoted || a.ends || !all(v, isName) || has(v, isDigit) || has(v, isLower)
	case strings.Contains(v, " "), identifier(v) && secretName(v) != notSecret && (!a.quoted || !has(v, isDigit)):
		return false
	case a.quoted && a.kind == passwordName:
		return true
	case a.quoted:
		return len(v) >= 8 && has(v, isDigit) || len(v) >= 16 && all(v, isAlnum) || endsWith(a.name, "secret", "key") && len(v) >= 8
	case random(v):
		return true
	case strings.Contains(v, ".") && identifier(v), !a.ends && !a.tight:
		return false
	case a.kind == passwordName:
		return has(v, isDigit) || !identifier(v) || a.ends && (a.colon || a.tight) && (all(v, isLower) || len(v) >= 12 && all(v, isLetter))
	}
	return len(v) >= 8 && has(v, isDigit) && (a.tight || a.colon || len(v) >= 16) || len(v) >= 24 && all(v, isLower)
}

func isBare(c byte) bool { return c > ' ' && !isQuote(c) && c != '\\' }

// value returns the quoted or bare value that starts at i. In JSON its quotes are escaped.
func value(text string, i int) (s span, quoted bool) {
	text = text[:min(len(text), i+maxValue)]
	open := skip(text, i, func(c byte) bool { return c == '\\' })
	if !isQuote(byteAt(text, open)) {
		bare := text[i:skip(text, i, isBare)]
		if cut := strings.IndexByte(bare, ';'); cut >= 0 && strings.Contains(bare[cut:], "=") {
			bare = bare[:cut] // a connection string
		}
		if !strings.HasPrefix(bare, maskPrefix) {
			bare = strings.TrimRight(bare, ",;)}")
		}
		return span{i, i + len(bare)}, false
	}
	quote := text[i : open+1]
	for end := open + 1; end < len(text); end++ {
		switch {
		case strings.HasPrefix(text[end:], quote):
			return span{open + 1, end}, true
		case text[end] == '\n' || text[end] == text[open] && open > i && text[end-1] != '\\':
			return span{i, i}, true
		case text[end] == '\\' && open == i:
			end++
		}
	}
	return span{open + 1, skip(text, open+1, isBare)}, true // the text was cut off
}

func endsValue(text string, i int) bool {
	c := byteAt(text, skip(text, i, isBlank))
	return c == 0 || c == '\n' || c == '\r' || c == '#' || c == '\\' || isQuote(byteAt(text, i))
}

// authorization finds the credentials after an optional scheme.
func authorization(text string, i int) (span, bool) {
	i = skip(text, i, func(c byte) bool { return isQuote(c) || c == '\\' })
	end := skip(text, i, isOpaque)
	if byteAt(text, end) == ' ' && isOneOf(text[i:end], "bearer", "basic", "token", "apikey", "bot", "negotiate", "ntlm", "key") {
		s := span{end + 1, skip(text, end+1, isOpaque)}
		v := text[s.start:s.end]
		return s, len(v) >= 6 && !placeholder(v) && secretName(v) == notSecret || credential(v) && !placeholder(v)
	}
	return span{i, end}, random(text[i:end])
}

func cookie(text string, i int) (span, bool) {
	end := skip(text[:min(len(text), i+maxValue)], i, func(c byte) bool { return isBare(c) || c == ' ' })
	name, rest, _ := strings.Cut(text[i:end], "=")
	return span{i + len(name) + 1, end}, name != "" && all(name, isDotted) && len(rest) >= 8 && !reference(rest)
}

// reference reports whether v names a secret that is kept elsewhere: $NAME, {{ name }}, <name>, %s.
func reference(v string) bool {
	switch byteAt(v, 0) {
	case '$':
		c := byteAt(v, 1)
		return c == '{' || c == '(' || all(v[1:], isName) && !random(v) && (!has(v, isDigit) || !has(v, isLower))
	case '{', '<':
		return strings.ContainsAny(v, "}>") || all(strings.TrimLeft(v, "{<%= "), isDotted)
	case '%':
		return len(v) == 2 || v[len(v)-1] == '%' || byteAt(v, 1) == '('
	}
	return strings.HasPrefix(v, maskPrefix) || strings.HasPrefix(v, "#{") || strings.Trim(v, "*.") == ""
}

// placeholder reports whether v, though given to a secret name, is no secret.
func placeholder(v string) bool {
	lower := strings.ToLower(v[:min(len(v), 6)])
	isPath := strings.HasPrefix(v, "/") && (!random(v) || strings.Contains(v, ".")) || strings.HasPrefix(v, "./") || strings.HasPrefix(v, "~/")
	return len(v) < 4 || reference(v) || isPath || strings.HasPrefix(lower, "your_") || strings.HasPrefix(lower, "your-") ||
		strings.HasPrefix(v, "-----BEGIN") || all(v, func(c byte) bool { return c == 'x' || c == 'X' }) ||
		isOneOf(v, "true", "false", "null", "none", "undefined", "string", "bool", "boolean", "bytes", "required", "optional", "files", "compat")
}

func identifier(v string) bool {
	return !isDigit(v[0]) && all(v, func(c byte) bool { return isName(c) || c == '.' })
}

// expression reports whether a bare value is code: a call, an index, a pointer or a literal of a type.
func expression(v string) bool {
	operand := strings.TrimLeft(v, "&*!@<-+")
	head := skip(operand, 0, func(c byte) bool {
		return isName(c) || c == '.' || c == ':' || c == '?' || c == '-' || c == '>' || c == '!'
	})
	if random(operand[:head]) || random(v) && !strings.Contains(v, ".") && !strings.HasSuffix(v, "(") && len(operand[:head]) < 3 && head > 0 {
		return false
	}
	if c := byteAt(operand, head); c == '(' || c == '[' || c == '{' || c == '<' {
		return true
	}
	return strings.Contains(v, "->") || strings.Contains(v, "::") || strings.Contains(v, "?.") ||
		operand != v && operand != "" && identifier(operand) && !has(operand, isDigit)
}

// generatedKey reports whether v is a secret even under a name that only may be one's.
func generatedKey(v string) bool {
	isUUID := len(v) == 36 && strings.Count(v, "-") == 4 && all(strings.ReplaceAll(v, "-", ""), isHex)
	return random(v) && !isUUID
}

func isVersion(v string) bool {
	release, _, _ := strings.Cut(strings.TrimLeft(v, "^~>="), "-")
	return strings.Count(release, ".") == 2 && all(strings.ReplaceAll(release, ".", ""), isDigit)
}
