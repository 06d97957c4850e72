package model

import "unicode/utf8"

// perMessage is what the framing of a message, a call or a tool costs in tokens.
const perMessage = 4

// EstimateTokens guesses the size of a request's prompt. It errs on the high
// side for prose, since budgets and context limits rest on it.
func EstimateTokens(r Request) int {
	n := EstimateText(r.System)
	for _, t := range r.Tools {
		n += perMessage + EstimateText(t.Name) + EstimateText(t.Description) + EstimateText(string(t.Schema))
	}
	for _, m := range r.Messages {
		n += perMessage + EstimateText(m.Text)
		for _, c := range m.Calls {
			n += perMessage + EstimateText(c.Name) + EstimateText(string(c.Args))
		}
	}
	return n
}

// EstimateText guesses the tokens in s. Command output is full of digits and
// punctuation, which cost far more than words do.
func EstimateText(s string) int {
	const token = 12
	parts := 0
	for _, r := range s {
		switch {
		case r >= utf8.RuneSelf:
			parts += token
		case r == ' ', 'a' <= r && r <= 'z':
			parts += token / 4
		default:
			parts += token * 2 / 3
		}
	}
	return (parts + token - 1) / token
}

// Add returns the sum of two counts.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, Output: u.Output + v.Output,
		CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		Estimated: u.Estimated || v.Estimated,
	}
}
