package edit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxListed is how many places an error names.
const maxListed = 5

// Replace puts replacement where old is in text. Unless all is set, old must be there just once.
// An error may quote a few lines of text.
func Replace(text, old, replacement string, all bool) (string, error) {
	old, replacement = Normalize(old), Normalize(replacement)
	if old == "" {
		return "", errors.New("old is empty: give the text to replace, or use write_file for a whole file")
	}
	switch lines := occurrences(text, old); {
	case len(lines) == 0:
		return "", missing(text, old, replacement)
	case len(lines) > 1 && !all:
		return "", fmt.Errorf("old is in the file more than once, at lines %s: add lines around it to single one out, or set all to true", listLines(lines))
	}
	return strings.ReplaceAll(text, old, replacement), nil
}

// occurrences gives the lines, counted from 0, of the first few matches. Overlapping ones count.
func occurrences(text, old string) (lines []int) {
	for from := 0; len(lines) <= maxListed; from++ {
		i := strings.Index(text[from:], old)
		if i < 0 {
			break
		}
		from += i
		lines = append(lines, strings.Count(text[:from], "\n"))
	}
	return lines
}

func listLines(lines []int) string {
	var words []string
	for _, line := range lines[:min(len(lines), maxListed)] {
		words = append(words, strconv.Itoa(line+1))
	}
	if len(lines) > maxListed {
		words = append(words, "and more")
	}
	return strings.Join(words, ", ")
}

func missing(text, old, replacement string) error {
	const cause = "old is not in the file"
	near := nearest(splitLines(text), splitLines(old))
	if at := occurrences(text, replacement); len(replacement) >= 16 && len(at) == 1 {
		return fmt.Errorf("%s, but new is, at line %d, so this edit may be done already. %s", cause, at[0]+1, near)
	}
	return fmt.Errorf("%s. %s", cause, near)
}
