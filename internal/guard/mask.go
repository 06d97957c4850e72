// Package guard keeps secrets from models, transcripts and traces, and holds the
// content guardrails.
//
// Values that a Masker was told about are always masked. Everything else here
// is a heuristic; docs/security.md lists what it catches and what it misses.
package guard

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
)

const (
	maskPrefix = "[masked:"
	maskDigits = 8
	maskLen    = len(maskPrefix) + maskDigits + 1
)

// maskKey salts masks, so that a weak password cannot be guessed from its mask.
var maskKey = sync.OnceValue(rand.Text)

// A Masker replaces secrets with masks. One value has one mask for the life of the
// process. It is safe for concurrent use, and a nil Masker masks nothing.
type Masker struct {
	mu    sync.RWMutex
	known []string
	given []string
	seen  map[string]string // generated secrets found in earlier texts, by their first bytes
}

// A span is the place of a secret in a text.
type span struct{ start, end int }

// NewMasker returns a Masker that also knows the given values.
func NewMasker(known ...string) *Masker {
	m := &Masker{given: known}
	for _, value := range known {
		m.add(value)
	}
	return m
}

// Given returns the values that NewMasker was given, which are belay's own keys.
func (m *Masker) Given() []string {
	if m == nil {
		return nil
	}
	return m.given
}

// Learn remembers the values of the secret variables in env, and the passwords in its
// URLs, so that they are masked wherever they turn up.
func (m *Masker) Learn(env map[string]string) {
	if m == nil {
		return
	}
	for name, value := range env {
		if kind := secretName(name); kind != notSecret && !placeholder(value) && (kind != maybeKey || generatedKey(value)) {
			m.add(value)
		} else if strings.Contains(value, "://") {
			for _, s := range scan(value) {
				m.add(value[s.start:s.end])
			}
		}
	}
}

// add skips values such as "postgres" or "1234": masking those everywhere would ruin ordinary output.
func (m *Masker) add(value string) {
	value = strings.TrimSpace(value)
	ordinary := all(value, isLetter) || all(value, isDigit)
	if len(value) < 6 || ordinary && len(value) < 10 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.known, value) {
		m.known = append(m.known, value)
	}
}

// Mask returns text with each secret replaced by its mask. Masking twice changes nothing more.
func (m *Masker) Mask(text string) string {
	spans := m.find(text)
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	at := 0
	for _, s := range spans {
		b.WriteString(text[at:s.start])
		b.WriteString(maskOf(text[s.start:s.end]))
		at = s.end
	}
	b.WriteString(text[at:])
	return b.String()
}

// Unmask puts back the secrets that original, a file's contents, itself holds.
// It reports false if a mask is left that original does not contain as plain text.
func (m *Masker) Unmask(text, original string) (string, bool) {
	masks := findMasks(text)
	if len(masks) == 0 {
		return text, true
	}
	values := map[string]string{}
	for _, s := range m.find(original) {
		values[maskOf(original[s.start:s.end])] = original[s.start:s.end]
	}
	var b strings.Builder
	at, whole := 0, true
	for _, s := range masks {
		mask := text[s.start:s.end]
		value, ok := values[mask]
		if !ok {
			value = mask
			whole = whole && strings.Contains(original, mask)
		}
		b.WriteString(text[at:s.start])
		b.WriteString(value)
		at = s.end
	}
	b.WriteString(text[at:])
	return b.String(), whole
}

// HasMask reports whether text holds a mask, and so must not be run or written to a file.
func HasMask(text string) bool { return len(findMasks(text)) > 0 }

// find returns the secrets in text, in order and without overlaps.
func (m *Masker) find(text string) []span {
	if m == nil {
		return nil
	}
	spans := scan(text)
	m.remember(text, spans)
	m.mu.RLock()
	spans = append(spans, m.seenIn(text)...)
	for _, value := range m.known {
		for at := range occurrences(text, value) {
			spans = append(spans, span{at, at + len(value)})
		}
	}
	m.mu.RUnlock()
	return outside(merge(spans), findMasks(text))
}

func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	out := spans[:0]
	for _, s := range spans {
		if n := len(out) - 1; n >= 0 && s.start < out[n].end {
			out[n].end = max(out[n].end, s.end)
		} else {
			out = append(out, s)
		}
	}
	return out
}

// outside cuts the masks that a text already holds out of spans. Both lists are in order.
func outside(spans, masks []span) []span {
	if len(masks) == 0 {
		return spans
	}
	var out []span
	for _, s := range spans {
		for len(masks) > 0 && masks[0].start < s.end {
			if masks[0].start > s.start {
				out = append(out, span{s.start, masks[0].start})
			}
			s.start = max(s.start, masks[0].end)
			if masks[0].end > s.end {
				break
			}
			masks = masks[1:]
		}
		if s.start < s.end {
			out = append(out, s)
		}
	}
	return out
}

func maskOf(value string) string {
	h := hmac.New(sha256.New, []byte(maskKey()))
	h.Write([]byte(value))
	return maskPrefix + hex.EncodeToString(h.Sum(nil)[:maskDigits/2]) + "]"
}

func findMasks(text string) []span {
	var masks []span
	for at := range occurrences(text, maskPrefix) {
		if end := at + maskLen; end <= len(text) && text[end-1] == ']' && all(text[at+len(maskPrefix):end-1], isHex) {
			masks = append(masks, span{at, end})
		}
	}
	return masks
}
