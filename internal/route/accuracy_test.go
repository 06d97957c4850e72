package route

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"belay/internal/host"
)

var labelled = flag.String("lines", "../../../shared/data/routing-dev.jsonl", `a file of {"line", "want"} objects to measure`)

var withPath = flag.Bool("path", false, "also measure with the programs on this machine's PATH")

// TestAccuracy sees no files and no PATH, so its result is the same on every machine.
// It measures twice: with only the common programs, and with every program that a command names.
func TestAccuracy(t *testing.T) {
	data, err := os.ReadFile(*labelled)
	if err != nil {
		t.Skip("no labelled lines:", err)
	}
	var lines []labelledLine
	installed := map[string]bool{}
	for row := range strings.Lines(string(data)) {
		var c labelledLine
		if err := json.Unmarshal([]byte(row), &c); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, c)
		if head, _, _ := strings.Cut(c.Line, " "); c.Want == "command" {
			installed[head] = true
		}
	}
	t.Run("common programs", func(t *testing.T) { measure(t, lines, NewShell(host.State{}, false), 99, 0.3) })
	t.Run("all programs", func(t *testing.T) { measure(t, lines, NewShell(host.State{Functions: installed}, false), 99, 0.3) })
	if *withPath {
		here := host.State{Dir: t.TempDir(), Env: map[string]string{"PATH": os.Getenv("PATH")}}
		t.Run("this machine", func(t *testing.T) { measure(t, lines, NewShell(here, true), 99, 0.3) })
	}
}

type labelledLine struct{ Line, Want string }

func measure(t *testing.T, lines []labelledLine, sh Shell, leastRight, mostSent float64) {
	total, wrong, doubtful := map[string]int{}, map[string]int{}, map[string]int{}
	unasked := 0
	for _, c := range lines {
		d := Decide(c.Line, sh)
		total[c.Want]++
		if d.Doubtful {
			doubtful[c.Want]++
		}
		if d.Route.String() != c.Want {
			wrong[c.Want]++
			if d.Route == Command && !d.Doubtful {
				unasked++
			}
			t.Logf("MISS want %s, doubtful %t: %s", c.Want, d.Doubtful, c.Line)
		}
	}
	accuracy := 100 - 100*float64(wrong["command"]+wrong["task"])/float64(total["command"]+total["task"])
	sent := 100 * float64(wrong["command"]) / float64(total["command"])
	t.Logf("TOTAL %.2f%% right, %.2f%% of commands sent to the model; lines %v, wrong %v, doubtful %v, tasks taken for sure commands %d",
		accuracy, sent, total, wrong, doubtful, unasked)
	if accuracy < leastRight || sent > mostSent {
		t.Errorf("want %g%% right, and at most %g%% of commands sent to the model", leastRight, mostSent)
	}
}
