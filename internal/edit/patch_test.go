package edit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const source = `import os

def first():
    value = 1
    return value

def second():
    value = 1
    return value
`

func apply(text, diff string) (string, error) {
	p, err := Parse(diff)
	if err != nil {
		return "", err
	}
	return p.Apply(text)
}

const hunkBody = " def first():\n-    value = 1\n+    value = 2\n     return value\n"

var imperfect = map[string]string{
	"right":                "--- a/f.py\n+++ b/f.py\n@@ -3,3 +3,3 @@\n" + hunkBody,
	"git's":                "diff --git a/f.py b/f.py\nindex 1..2 100644\n--- a/f.py\n+++ b/f.py\n@@ -3,3 +3,3 @@\n" + hunkBody,
	"wrong numbers":        "@@ -70,9 +70,1 @@\n" + hunkBody,
	"no numbers":           "@@ ... @@\n" + hunkBody,
	"no header":            hunkBody,
	"fenced, with prose":   "Here it is:\n```diff\n@@\n" + hunkBody + "```\nDone.",
	"CRLF":                 strings.ReplaceAll("@@\n"+hunkBody, "\n", "\r\n"),
	"unmarked context":     "@@\nimport os\n\ndef first():\n-    value = 1\n+    value = 2\n    return value",
	"wrong indentation":    "@@\n def first():\n-  value = 1\n+  value = 2\n   return value\n",
	"trailing spaces":      "@@\n def first():  \n-    value = 1 \n+    value = 2\n",
	"stale context":        "@@\n import sys\n \n" + hunkBody,
	"line number picks":    "@@ -4 +4 @@\n-    value = 1\n+    value = 2\n",
	"blank lines left out": "@@\n def first():\n-    value = 1\n+    value = 2\n     return value\n def second():\n     value = 1\n     return value\n",
	"an ellipsis":          "@@\n import os\n...\n" + hunkBody,
	"indented":             "  " + strings.ReplaceAll("@@\n"+hunkBody, "\n", "\n  "),
	"format-patch":         "@@ -3,3 +3,3 @@\n" + hunkBody + "-- \n2.39.5\n\n",
	"heading picks":        "*** Begin Patch\n*** Update File: f.py\n@@ def first():\n-    value = 1\n+    value = 2\n*** End Patch\n",
}

func TestImperfectDiffsApply(t *testing.T) {
	want := strings.Replace(source, "= 1", "= 2", 1)
	for name, diff := range imperfect {
		if got, err := apply(source, diff); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestPatchEdges(t *testing.T) {
	for name, c := range map[string]struct{ text, diff, want string }{
		"new file":          {"", "--- /dev/null\n+++ b/f\n@@ -0,0 +1,3 @@\n+a\n\n+b\n", "a\n\nb\n"},
		"keeps no newline":  {"a\nb", "@@\n a\n-b\n+c\n", "a\nc"},
		"adds the newline":  {"a\nb", "@@\n a\n-b\n\\ No newline at end of file\n+b\n", "a\nb\n"},
		"hunks in disorder": {"a\nb\nc\nd\n", "@@\n-d\n+D\n@@\n-a\n+A\n", "A\nb\nc\nD\n"},
		"SQL comment":       {"x\n-- a\ny\n", "@@\n x\n--- a\n+++ b\n y\n", "x\n++ b\ny\n"},
		"over a blank line": {"a\n\nb\n", "@@\n-a\n+A\n-b\n+B\n", "A\n\nB\n"},
		"insert by number":  {"a\nb\n", "@@ -1,0 +2 @@\n+x\n", "a\nx\nb\n"},
	} {
		if got, err := apply(c.text, c.diff); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestPatchNeverGuesses(t *testing.T) {
	for diff, want := range map[string]string{
		"@@\n-    value = 1\n+    value = 2\n":                  "fits at lines 4, 8",
		"@@\n def first():\n-    value = 9\n+    value = 2\n":   "does not match the file. The closest text, from line 3",
		"@@\n def first():\n-    value = 0\n+    value = 1\n":   "applied already",
		"@@\n-import os\n+import sys\n@@\n-absent\n+x\n":        "nothing was changed, because hunk 2",
		"@@\n-import os\n+a\n@@\n-import os\n+b\n":              "overlaps",
		"@@\n import os\n \n def first():\n+    a = 1\nb = 2\n": "does not match",
		"@@\n+x\n":   "does not show where",
		"just words": "changes nothing",
		"--- a/f\n+++ /dev/null\n@@\n-import os\n":                "deletes or moves",
		"--- /dev/null\n+++ f\n@@\n+x\n":                          "but it exists",
		"--- f\n+++ f\n@@\n-a\n+b\n--- g\n+++ g\n@@\n-a\n+b\n":    "several files",
		strings.Repeat("@@\n-a\n+b\n", maxHunks+1):                "more than 500 hunks",
		"@@\n" + strings.Repeat("+a\n", maxDiffLines) + "+more\n": "more than 20000 lines",
	} {
		if _, err := apply(source, diff); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", diff, err, want)
		}
	}
}

// A true diff always applies. Without its line numbers it gives the same text or an error, never another text.
func TestGeneratedDiffs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	line := func() string {
		return []string{"", "}", "\treturn nil", "-- note", "++ x", "```", "@@", fmt.Sprint("line ", random.IntN(99))}[min(random.IntN(12), 7)]
	}
	numbers := regexp.MustCompile(`(?m)^@@ .*$`)
	for range 3000 {
		var lines []string
		for range random.IntN(40) {
			lines = append(lines, line())
		}
		before := strings.Join(lines, "\n")
		for range 1 + random.IntN(3) {
			at := random.IntN(len(lines) + 1)
			lines = slices.Replace(lines, at, min(at+random.IntN(3), len(lines)), []string{line(), line()}[:random.IntN(3)]...)
		}
		after := strings.Join(lines, "\n")
		if before == after {
			continue
		}
		diff := Compare("f", before, after).Diff
		if got, err := apply(before, diff); got != after || err != nil {
			t.Fatalf("%q\n%s\ngot %q, %v", before, diff, got, err)
		}
		if got, err := apply(before, numbers.ReplaceAllString(diff, "@@")); got != after && err == nil {
			t.Fatalf("without numbers: %q\n%s\ngot %q", before, diff, got)
		}
	}
}

// Whatever the diff, the result holds only lines of the file and lines that the diff adds.
func FuzzPatch(f *testing.F) {
	for _, diff := range imperfect {
		f.Add(source, diff)
	}
	f.Fuzz(func(t *testing.T, text, diff string) {
		got, err := apply(text, diff)
		if err != nil {
			return
		}
		for _, line := range splitLines(got) {
			if line = strings.TrimSpace(line); !strings.Contains(text, line) && !strings.Contains(diff, line) {
				t.Fatalf("%q came from nowhere", line)
			}
		}
	})
}
