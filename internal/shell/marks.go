package shell

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
)

// A mark is markPrefix, a secret, ";", a kind, ";", a payload and BEL.
const (
	markPrefix = "\x1b]7770;"
	secretLen  = 26 // of rand.Text
	maxMark    = 8 << 20
)

func newSecret() string { return rand.Text()[:secretLen] }

// A scanner splits the shell's output into text and marks. Whatever lacks a live
// secret is text, byte for byte.
type scanner struct {
	// secrets are live, oldest first. The first mark under a newer one retires those
	// before it, so a secret that one command saw is dead when the next one starts.
	secrets []string
	last    string // the secret of the mark that belay writes when the shell has ended
	partial []byte
	text    func([]byte)
	mark    func(kind, payload string)
}

// offer makes a secret for the shell to use from now on.
func (s *scanner) offer() string {
	secret := newSecret()
	s.secrets = append(s.secrets, secret)
	return secret
}

func (s *scanner) scan(p []byte) {
	if len(s.partial) > 0 {
		s.partial = append(s.partial, p...)
		if n := len(s.partial); n-len(p) > len(markPrefix)+secretLen && n < maxMark && !bytes.ContainsAny(p, "\a\x1b") {
			return
		}
		p, s.partial = s.partial, nil
	}
	for from := 0; ; {
		i := bytes.IndexByte(p[from:], 0x1b)
		if i < 0 {
			s.emit(p)
			return
		}
		i += from
		n, incomplete := s.measure(p[i:])
		switch {
		case incomplete:
			s.emit(p[:i])
			s.partial = slices.Clone(p[i:])
			return
		case n == 0:
			from = i + 1
		default:
			s.emit(p[:i])
			s.accept(p[i : i+n])
			p, from = p[i+n:], 0
		}
	}
}

func (s *scanner) emit(p []byte) {
	if len(p) > 0 {
		s.text(p)
	}
}

// measure gives the length of the mark that p starts with, or 0.
func (s *scanner) measure(p []byte) (n int, incomplete bool) {
	head := min(len(p), len(markPrefix))
	if string(p[:head]) != markPrefix[:head] {
		return 0, false
	}
	secret := string(p[head:min(len(p), head+secretLen)])
	starts := func(live string) bool { return strings.HasPrefix(live, secret) }
	if !starts(s.last) && !slices.ContainsFunc(s.secrets, starts) {
		return 0, false
	}
	end := bytes.IndexAny(p[1:], "\a\x1b")
	if end < 0 {
		return 0, len(p) < maxMark
	}
	if p[end+1] == '\a' {
		end++
	}
	return end + 1, false
}

// accept reports a mark. One that other output cut short is dropped.
func (s *scanner) accept(p []byte) {
	secret, rest, _ := strings.Cut(string(p[len(markPrefix):]), ";")
	if i := slices.Index(s.secrets, secret); i > 0 {
		s.secrets = s.secrets[i:]
	}
	if rest, whole := strings.CutSuffix(rest, "\a"); whole {
		kind, payload, _ := strings.Cut(rest, ";")
		s.mark(kind, payload)
	}
}

// unescape undoes %XX, and leaves alone what is not that.
func unescape(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+3 <= len(s) {
			if c, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				b.WriteByte(byte(c))
				i += 2
				continue
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
