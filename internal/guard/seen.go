package guard

import "strings"

const (
	seenKey = 12 // no generated value is shorter
	maxSeen = 4096
)

// remember keeps the secrets that their surroundings gave away, so that they stay masked when
// they turn up bare, as after cut -d= -f2. Only generated ones: a chosen password may be a common word.
func (m *Masker) remember(text string, spans []span) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range spans {
		if v := text[s.start:s.end]; len(m.seen) < maxSeen && len(v) <= maxValue && random(v) && !HasMask(v) && m.seen[v[:seenKey]] == "" {
			if m.seen == nil {
				m.seen = map[string]string{}
			}
			v = strings.Clone(v)
			m.seen[v[:seenKey]] = v
		}
	}
}

// seenIn finds remembered secrets that start a word.
func (m *Masker) seenIn(text string) (spans []span) {
	for i := 0; len(m.seen) > 0 && i+seenKey <= len(text); i = max(i+1, skip(text, i, isAlnum)) {
		if text[i] <= ' ' {
			continue
		}
		if v := m.seen[text[i:i+seenKey]]; v != "" && strings.HasPrefix(text[i:], v) {
			spans = append(spans, span{i, i + len(v)})
		}
	}
	return spans
}
