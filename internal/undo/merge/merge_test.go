package merge

import (
	"strings"
	"testing"
)

func TestMerge(t *testing.T) {
	lines := func(s string) []byte { return []byte(strings.ReplaceAll(s, " ", "\n")) }
	for _, c := range [][4]string{ // base, ours, theirs, and the result if it is clean
		{"1 2 3 ", "x 2 3 ", "1 2 y ", "x 2 y "},
		{"1 2 3 ", "x 2 3 ", "x 2 y ", "x 2 y "},
		{"1 2 3 ", "0 1 2 3 ", "1 2 3 4", "0 1 2 3 4"},
		{"1 2 3 4 ", "2 3 4 ", "1 2 3 ", "2 3 "},
		{"1\r 2\r 3\r ", "x\r 2\r 3\r ", "1\r 2\r ", "x\r 2\r "},
		{"1 2 3 ", "x 2 3 ", "y 2 3 ", ""},
		{"1 2 3 ", "x 2 3 ", "1 y 3 ", ""},
		{"1 ", "1 x ", "1 y ", ""},
		{"1 2 3 ", "1 x 3 ", "", ""},
		{"1 \x00 3 ", "x \x00 3 ", "1 \x00 y ", ""},
		{"1 \xe9\x01 3 ", "x \xe9\x01 3 ", "1 \xe9\x01 y ", ""},
		{"1 \xe9 3 ", "x \xe9 3 ", "1 \xe9 y ", "x \xe9 y "},
	} {
		for range 2 {
			c[1], c[2] = c[2], c[1]
			if got, clean := Merge(lines(c[0]), lines(c[1]), lines(c[2])); clean != (c[3] != "") || string(got) != string(lines(c[3])) {
				t.Errorf("%q: got %q, %v", c, got, clean)
			}
		}
	}
}
