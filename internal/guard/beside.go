package guard

import "strings"

// beside finds a secret that follows its name, text[start:end], with no sign of assignment between them.
func beside(text string, start, end int) (span, bool) {
	name, next := text[start:end], byteAt(text, end)
	if !isBlank(next) && !isQuote(next) && next != '\n' && next != '\r' {
		return span{}, false
	}
	if byteAt(text, end+1) == '\'' && (name == "PASSWORD" || isOneOf(name, "by") && endsWith(text[:start], "identified ")) { // SQL
		s, quoted := value(text, end+1)
		return s, quoted && !placeholder(text[s.start:s.end])
	}
	a := assigned{name: name, kind: secretName(name), ends: true, colon: true}
	if a.kind == notSecret {
		return span{}, false
	}
	from := skip(text, end, func(c byte) bool { return c <= ' ' || c == ',' || isQuote(c) })
	if after := skip(text, from+len("value"), isQuote); strings.HasPrefix(text[from:], "value") && (byteAt(text, after) == ':' || byteAt(text, after) == '=') {
		from = skip(text, after+1, isBlank) // a name and a value, as Kubernetes and XML pair them
	} else if isQuote(next) && byteAt(text, end+1) == ',' && !has(name, isLower) && strings.HasSuffix(strings.TrimRight(text[:start], `'" `), "(") {
		from = skip(text, end+2, isBlank) // define('NAME', 'value')
		if !isQuote(byteAt(text, from)) {
			return span{}, false
		}
	} else if isBlank(next) {
		from = skip(text, end, isBlank)
		if !isOneOf(wordBefore(text, start), "env", "setenv", "-x", "-gx", "define") && !isOneOf(name, "requirepass", "masterauth", "bindpw", "rootpw", "keyPassword", "storePassword") {
			a.kind = maybeKey // a table's row, or prose
		}
	} else {
		return span{}, false
	}
	s, quoted := value(text, from)
	a.value, a.quoted = text[s.start:s.end], quoted
	return s, a.secret() && (quoted || endsValue(text, s.end)) && (has(a.value, isLower) || has(a.value, isDigit)) && (a.kind != maybeKey || !all(a.value, isHex))
}

func wordBefore(text string, i int) string {
	end := skipBack(text, i, isBlank)
	return text[skipBack(text, end, isWord):end]
}

// shortFlag finds the password that a well-known client takes after a one-letter option, text[start:end].
func shortFlag(text string, start, end int) (span, bool) {
	line := text[max(0, start-300):start]
	line = line[strings.LastIndexAny(line, "\n;|&")+1:]
	flag, from := text[start:end], end+1
	switch {
	case strings.HasPrefix(flag, "-p") && (len(flag) > 2 || isQuote(byteAt(text, end))) && !strings.Contains(line, "docker ") && (strings.Contains(line, "mysql ") || strings.Contains(line, "mysqldump ") || strings.Contains(line, "mariadb ")) && strings.Contains(line, " -u"):
		from = start + 2
	case byteAt(text, end) != ' ':
		return span{}, false
	case flag == "-p" && (strings.HasSuffix(line, "sshpass ") || strings.Contains(line, "docker login ")), flag == "-a" && strings.Contains(line, "redis-cli "):
	default:
		return span{}, false
	}
	s, _ := value(text, from)
	return s, !placeholder(text[s.start:s.end])
}

// driverPassword finds the password in user:password@tcp(host), as Go's MySQL driver has it. The @ is at i.
func driverPassword(text string, i int) (span, bool) {
	from := skipBack(text, i, func(c byte) bool { return isBare(c) && c != '(' })
	user, password, found := strings.Cut(text[from:i], ":")
	return span{from + len(user) + 1, i}, found && !placeholder(password)
}
