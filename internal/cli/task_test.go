package cli

import (
	"strings"
	"testing"
)

func TestFlagsMayStandBetweenPAndItsTask(t *testing.T) {
	for given, want := range map[string]string{
		"-p hello --json":                 "-p hello --json",
		"-p --json hello":                 "--json -p hello",
		"-y -p --usd 1 -t web --json log": "-y --usd 1 -t web --json -p log",
		"--prompt --usd=1 json --yes":     "--usd=1 --prompt json --yes",
		"-p -- --json":                    "-p --json",
		"-p --what?":                      "-p --what?",
		"-p --json":                       "-p",
		"-p --model":                      "-p",
		"exec mkdir -p --json x":          "exec mkdir -p --json x",
		"--allow -p --json exec x":        "--allow -p --json exec x",
	} {
		if got := strings.Join(taskAfterFlag(Commands(), strings.Fields(given)), " "); got != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
}
