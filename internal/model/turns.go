package model

import (
	"bytes"
	"strings"
)

// Alternate appends a plain turn, or joins it to the last of the same role: chat templates may insist that roles alternate.
func Alternate(turns []Message, m Message) []Message {
	if last := len(turns) - 1; last >= 0 && turns[last].Role == m.Role {
		turns[last].Text += "\n\n" + m.Text
		return turns
	}
	return append(turns, m)
}

// Circling reports whether the last two steps were the same call with the same
// result. A small model does not leave such a circle unless it must answer.
func Circling(messages []Message) bool {
	if len(messages) < 4 {
		return false
	}
	m := messages[len(messages)-4:]
	return m[1].Role == Result && m[3].Role == Result && strings.Contains(m[3].Text, m[1].Text) &&
		len(m[0].Calls) == 1 && len(m[2].Calls) == 1 && m[0].Calls[0].Name == m[2].Calls[0].Name && bytes.Equal(m[0].Calls[0].Args, m[2].Calls[0].Args)
}
