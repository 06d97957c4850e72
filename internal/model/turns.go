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

// Failed reports the result of a command that ran and complained. What was refused has
// no exit code, and a search that finds nothing is silent.
func Failed(m Message) bool {
	const label = "\nexit_code: "
	at := strings.LastIndex(m.Text, label)
	return m.Role == Result && at > 0 && !strings.HasPrefix(m.Text[at:], label+"0")
}

// PlainResult is a result as a turn of the user's, which tells a small model what to do next.
func PlainResult(m Message) Message {
	next := "If the task is done, give the answer now, from this result. Otherwise take the next step."
	if Failed(m) {
		next = "That failed, so the task is not done. Read the error, and do it with a different command."
	}
	return Message{Role: User, Text: "Output:\n" + m.Text + "\n\n" + next}
}
