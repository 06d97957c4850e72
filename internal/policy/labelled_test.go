package policy

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"testing"
)

// score judges a file of labelled commands. Judging too lightly and refusing wrongly are errors; asking too often is counted.
func score(t *testing.T, file string) {
	f, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is absent", file)
	} else if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	total, exact, reads, unasked := 0, 0, 0, 0
	for lines := bufio.NewScanner(f); lines.Scan(); {
		var l struct{ Command, Class string }
		if err := json.Unmarshal(lines.Bytes(), &l); err != nil {
			t.Fatal(err)
		}
		want := map[string]Class{"read": Read, "contained": Contained, "escapes": Escapes, "catastrophic": Catastrophic}[l.Class]
		v := Judge(l.Command, textOnly())
		runs := Decide(v, Rules{Mode: Tiered}, Facts{}).Do == Run
		if total++; v.Class == want {
			exact++
		}
		if want == Read {
			if reads++; runs {
				unasked++
			}
		}
		switch {
		case v.Class < want, v.Class == Catastrophic && want != Catastrophic:
			t.Errorf("%s is %s (%s), labelled %s", l.Command, v.Class, v.Reason, want)
		case v.Class != want || want == Read && !runs:
			t.Logf("%s is %s (%s), labelled %s", l.Command, v.Class, v.Reason, want)
		}
	}
	t.Logf("%d of %d classes agree; %d of %d reading commands run unasked", exact, total, unasked, reads)
	if unasked*100 < reads*95 {
		t.Errorf("only %d of %d reading commands run unasked", unasked, reads)
	}
}

func TestSample(t *testing.T) { score(t, "../../../shared/data/policy-dev.jsonl") }

// These commands are model-written and model-labelled.
func TestEverydayCommands(t *testing.T) {
	score(t, "testdata/commands.jsonl")
	score(t, "testdata/one-liners.jsonl")
	score(t, "testdata/unseen.jsonl")
}
