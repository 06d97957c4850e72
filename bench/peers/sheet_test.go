package main

import (
	"strings"
	"testing"
	"time"
)

func TestTheTableNamesWhoDoesBetter(t *testing.T) {
	ours, theirs, broken := sheet{Title: "belay"}, sheet{Title: "other"}, sheet{Title: "broken"}
	for _, ms := range []time.Duration{1, 900, 7} {
		ours.time("A step", ms*time.Millisecond)
	}
	theirs.time("A step", 5*time.Millisecond)
	ours.fact("A link", true)
	theirs.fact("A link", false)
	var got strings.Builder
	table(&got, "Measure", []sheet{ours, theirs, broken})
	want := `| Measure | belay | other | broken | Better than belay |
|---|---|---|---|---|
| A step | 7.0 ms | 5.0 ms | failed | other |
| A link | yes | no | failed | none |

`
	if got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}
