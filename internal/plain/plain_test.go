package plain

import (
	"os/exec"
	"strings"
	"testing"
)

func TestHiddenCharactersAreSpeltOut(t *testing.T) {
	const in = "a\x1b[2K\r\u202eb\n中\xff"
	if got := Text(in); got != `a\x1b[2K\x0d\u202eb`+"\n"+`中\xff` {
		t.Errorf("Text: %q", got)
	}
	if got := Line("a\n\tb"); got != `a\n\tb` {
		t.Errorf("Line: %q", got)
	}
}

func TestQuoteSurvivesRealShells(t *testing.T) {
	words := []string{"", "a b", "it's", `\\ \'`, "$(echo x)", "*", "~", "=ls", "a=b", "中\n文", "{a,b}", "%1"}
	for _, shell := range []string{"sh", "bash", "zsh", "fish"} {
		if _, err := exec.LookPath(shell); err != nil {
			continue
		}
		cmd := exec.Command(shell, "-c", Quote(append([]string{"printf", "%s|"}, words...)...))
		cmd.Env = append(cmd.Environ(), "HOME="+t.TempDir())
		if out, err := cmd.Output(); err != nil || string(out) != strings.Join(words, "|")+"|" {
			t.Errorf("%s: %q, %v", shell, out, err)
		}
	}
}
