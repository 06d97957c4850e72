package edit

import (
	"fmt"
	"strings"

	"belay/internal/plain"
)

const (
	maxCompared = 40 // lines of the wanted text that are looked for
	maxQuoted   = 6
	quotedWidth = 160
)

// nearest tells a model where the file comes closest to the lines that it wanted, and what stands there.
func nearest(file, want []string) string {
	want = want[:min(len(want), maxCompared)]
	have, wanted := squeeze(file), squeeze(want)
	start, ok := closest(have, wanted)
	if !ok {
		return "Nothing there is close: read the file and copy the text exactly."
	}
	end := min(start+len(want), len(file))
	what := "The closest text"
	if strings.Contains(strings.Join(have[start:end], "\n"), strings.Join(wanted, "\n")) {
		what = "Only spaces or tabs differ. The text"
	}
	// A long quotation starts just before the first line that differs.
	for i := 0; end-start > maxQuoted && i+1 < len(want) && file[start] == want[i] && file[start+1] == want[i+1]; i++ {
		start++
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s, from line %d:", what, start+1)
	for _, line := range file[start:min(end, start+maxQuoted)] {
		b.WriteString("\n" + plain.Clip(plain.Text(line), quotedWidth))
	}
	return b.String()
}

func squeeze(lines []string) []string {
	squeezed := make([]string, len(lines))
	for i, line := range lines {
		squeezed[i] = strings.Join(strings.Fields(line), "")
	}
	return squeezed
}

// closest finds the start at which at least half of want's characters agree with have.
func closest(have, want []string) (start int, ok bool) {
	best := 0
	for at := range have {
		score := 0
		for i, line := range want[:min(len(want), len(have)-at)] {
			score += likeness(have[at+i], line)
		}
		if score > best {
			start, best = at, score
		}
	}
	return start, best > 0 && 2*best >= len(strings.Join(want, ""))
}

// likeness counts the bytes of want that have shares: all of them, or those at its two ends.
func likeness(have, want string) int {
	if strings.Contains(have, want) {
		return len(want)
	}
	shortest := min(len(have), len(want))
	head, tail := 0, 0
	for head < shortest && have[head] == want[head] {
		head++
	}
	for head+tail < shortest && have[len(have)-1-tail] == want[len(want)-1-tail] {
		tail++
	}
	return head + tail
}
