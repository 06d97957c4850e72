package guard

import "strings"

// A nameKind is how strongly a name says that its value is secret.
type nameKind int

const (
	notSecret    nameKind = iota
	maybeKey              // STRIPE_KEY, but also CACHE_KEY: only a generated value counts
	tokenName             // token, api_key
	passwordName          // people choose these, so plain words count
)

// secretName judges a name in any casing, mostly by its ending: TOKEN_URL and max_tokens hold no secret.
func secretName(name string) nameKind {
	kind := secretEnding(name)
	if kind != notSecret || !isUpper(byteAt(name, 0)) || has(name, isLower) ||
		isOneOf(lastWord(name), "id", "name", "url", "uri", "file", "path", "dir", "arn", "hash", "sha", "commit", "version", "address", "fingerprint") {
		return kind
	}
	// A variable may say whose secret it holds last: API_KEY_OPENAI.
	for _, word := range []string{"API_KEY_", "SECRET_", "TOKEN_", "PASSWORD_"} {
		if strings.Contains(name, word) {
			return maybeKey
		}
	}
	return notSecret
}

func secretEnding(name string) nameKind {
	name = name[:skipBack(name, len(name), func(c byte) bool { return isDigit(c) || c == '_' })]
	if len(name) < 3 || !strings.ContainsRune("adehklnrstwy", rune(name[len(name)-1]|0x20)) {
		return notSecret
	}
	last := lastWord(name)
	rest := strings.TrimRight(name[:len(name)-len(last)], "_-")
	switch {
	case endsWith(name, "password", "passwd", "passphrase"), isOneOf(last, "pass", "pwd", "pw") && rest != "", isOneOf(name, "requirepass", "masterauth", "bindpw", "rootpw", "psk"), name == "Pwd":
		return passwordName
	case endsWith(name, "token"):
		if isOneOf(lastWord(rest), "page", "continuation", "next", "pad", "eos", "bos", "unk") {
			return notSecret
		}
		return tokenName
	case endsWith(name, "secret", "apikey", "secretkey", "accesskey", "privatekey", "presharedkey", "key_base", "key-data"):
		return tokenName
	case isOneOf(last, "key"):
		return keyName(name, lastWord(rest))
	case isOneOf(last, "keys") && !has(name, isLower):
		return min(keyName(name, lastWord(rest)), maybeKey)
	case isOneOf(last, "auth", "credential", "credentials", "pat", "salt"):
		return maybeKey
	case isOneOf(last, "prod", "production", "dev", "staging", "test", "live", "value") && name == strings.ToUpper(name):
		return min(secretEnding(rest[max(0, len(rest)-24):]), tokenName)
	}
	return notSecret
}

func keyName(name, sort string) nameKind {
	switch {
	case isOneOf(sort, "api", "secret", "access", "private", "signing", "encryption", "master", "account", "auth", "license", "subscription"):
		return tokenName
	case isOneOf(sort, "app", "session", "consumer", "admin", "shared"):
		return maybeKey
	case sort == "" || has(name, isLower) || isOneOf(sort, "public", "pub", "gpg", "cache", "idempotency", "publishable"):
		return notSecret
	}
	return maybeKey
}

// lastWord is the last part of a snake_case, kebab-case or camelCase name.
func lastWord(name string) string {
	i := skipBack(name, len(name), isLower)
	if i == len(name) {
		return name[skipBack(name, i, isUpper):]
	}
	if i > 0 && isUpper(name[i-1]) {
		i--
	}
	return name[i:]
}

func endsWith(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if n := len(s) - len(suffix); n >= 0 && s[n]|0x20 == suffix[0] && strings.EqualFold(s[n:], suffix) {
			return true
		}
	}
	return false
}

func isOneOf(s string, words ...string) bool {
	for _, word := range words {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return true
		}
	}
	return false
}
