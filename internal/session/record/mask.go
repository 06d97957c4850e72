package record

import (
	"bytes"
	"encoding/json"
	"strings"

	"belay/internal/plain"
)

type masker func(string) string

// tree returns v as plain JSON values with every string masked, then clipped to limit runes unless
// that is 0. Masking encoded JSON would miss a secret with an escape in it, and clipping first half of one.
func (m masker) tree(v any, limit int) any { return m.walk(decode(marshal(v)), limit) }

func (m masker) walk(v any, limit int) any {
	switch v := v.(type) {
	case string:
		if limit == 0 {
			return m(v)
		}
		return plain.Clip(m(v), limit)
	case []any:
		for i := range v {
			v[i] = m.walk(v[i], limit)
		}
	case map[string]any:
		fields := make(map[string]any, len(v))
		for name, value := range v {
			if text, ok := value.(string); ok {
				value = m.named(name, text)
			}
			fields[m(name)] = m.walk(value, limit)
		}
		return fields
	}
	return v
}

// named masks a short value that only its name, such as "password", shows to be a secret.
func (m masker) named(name, value string) string {
	if len(value) > 512 {
		return value
	}
	if masked, ok := strings.CutPrefix(m(name+": "+value), name+": "); ok {
		return masked
	}
	return value
}

// marshal gives "null" for what cannot be encoded, which only a call with broken arguments is.
func marshal(v any) json.RawMessage {
	var b strings.Builder
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	if e.Encode(v) != nil {
		return json.RawMessage("null")
	}
	return json.RawMessage(strings.TrimSuffix(b.String(), "\n"))
}

func decode(data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if d.Decode(&v) != nil {
		return nil
	}
	return v
}
