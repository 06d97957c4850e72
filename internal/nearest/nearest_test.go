package nearest

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	modes := []string{"undoable", "tiered", "approve-all", "deny-all"}
	all := "use one of: undoable, tiered, approve-all, deny-all"
	for name, want := range map[string]string{
		"teired": `did you mean "tiered"?`, "DENY_ALL": `did you mean "deny-all"?`, "approve": `did you mean "approve-all"?`,
		"yolo": all, "": all, strings.Repeat("tiered", 20): all,
	} {
		if got := Hint(name, modes); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestDistance(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"", ""}: 0, {"", "abc"}: 3, {"git", "gti"}: 1, {"kitten", "sitting"}: 3, {"日志", "日记"}: 1, {"abcd", "badc"}: 2,
	} {
		if got := Distance(pair[0], pair[1]); got != want {
			t.Errorf("%q: got %d, want %d", pair, got, want)
		}
	}
}

func FuzzDistance(f *testing.F) {
	f.Add("policy", "polcy")
	f.Fuzz(func(t *testing.T, a, b string) {
		x, y := []rune(a), []rune(b)
		d := Distance(a, b)
		if d != Distance(b, a) || d > max(len(x), len(y)) || d < len(x)-len(y) || (d == 0) != (string(x) == string(y)) {
			t.Errorf("%q, %q: got %d", a, b, d)
		}
	})
}
