// Package nearest finds the name that a mistyped one was meant to be.
package nearest

import (
	"fmt"
	"strings"
)

// maxLength bounds the work: nobody mistypes a longer name by hand.
const maxLength = 100

// Name returns the candidate that is closest to name, whatever the letter
// case, or "" if none is close. The first of equally close ones wins.
func Name(name string, candidates []string) string {
	if name == "" || len(name) > maxLength {
		return ""
	}
	name = strings.ToLower(name)
	best, least := "", maxLength
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		d := Distance(name, lower)
		shortened := min(len(name), len(lower)) >= 3 && (strings.Contains(lower, name) || strings.Contains(name, lower))
		if d < least && (shortened || d <= (max(len(name), len(lower))+2)/3) {
			best, least = candidate, d
		}
	}
	return best
}

// Hint is a remedy for a wrong name: the nearest candidate, or else all of them.
func Hint(name string, candidates []string) string {
	if best := Name(name, candidates); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(candidates, ", ")
}

// Distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func Distance(a, b string) int {
	x, y := []rune(a), []rune(b)
	n := len(y) + 1
	rows := make([]int, 3*n)
	older, above, row := rows[:n], rows[n:2*n], rows[2*n:]
	for j := range above {
		above[j] = j
	}
	for i := range x {
		row[0] = i + 1
		for j := range y {
			replace := above[j]
			if x[i] != y[j] {
				replace++
			}
			row[j+1] = min(replace, row[j]+1, above[j+1]+1)
			if i > 0 && j > 0 && x[i] == y[j-1] && x[i-1] == y[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, above, row = above, row, older
	}
	return above[len(y)]
}
