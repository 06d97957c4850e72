package agent

import (
	"strings"

	"belay/internal/guard"
)

// A sieve lets prose through as it streams, and holds back what may be code until the
// guardrails have seen the whole line or block.
type sieve struct {
	pass   func(string)
	lifted bool
	held   strings.Builder
	line   strings.Builder // what has been passed of the current line
}

const codeSigns = "`/\\|$(=<>{;"

func (s *sieve) add(piece string) {
	if s.lifted {
		s.pass(piece)
		return
	}
	for part := range strings.Lines(piece) {
		if s.held.Len() == 0 && !strings.ContainsAny(part, codeSigns) {
			s.line.WriteString(part)
			s.pass(part)
		} else {
			s.held.WriteString(part)
		}
		if strings.HasSuffix(part, "\n") && strings.Count(s.held.String(), "```")%2 == 0 {
			s.release()
		}
	}
}

func (s *sieve) release() {
	text := s.held.String()
	if clean, flagged := guard.Scrub(s.line.String() + text); flagged {
		text = strings.TrimPrefix(clean, s.line.String())
	}
	if text != "" {
		s.pass(text)
	}
	s.reset()
}

func (s *sieve) reset() {
	s.held.Reset()
	s.line.Reset()
}
