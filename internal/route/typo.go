package route

import (
	"strings"

	"belay/internal/nearest"
)

// The words that start lines often enough to be mistyped.
const (
	everydayPrograms = `ls cd git cat grep make sudo vim nvim ssh npm yarn pnpm node python python3 pip docker kubectl
		cargo curl wget mkdir rm mv cp less tail head clear exit echo find tar top htop ping apt brew systemctl tmux pwd chmod`
	everydayOpenings = `please what where which show list check create delete remove rename explain install update restart
		write count search compress convert`
)

// mistyped returns the one of names that is one slip away from word, or "".
func mistyped(word, names string) string {
	if len(word) < 2 || len(word) > 12 {
		return ""
	}
	for name := range strings.FieldsSeq(names) {
		if diff := len(name) - len(word); diff >= -1 && diff <= 1 && nearest.Distance(word, name) == 1 {
			return name
		}
	}
	return ""
}
