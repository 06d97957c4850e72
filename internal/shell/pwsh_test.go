//go:build unix

package shell

import (
	"strings"
	"testing"
	"time"

	"belay/internal/host"
)

func TestPowerShell(t *testing.T) {
	t.Parallel()
	u := sit(t, "pwsh", "")
	if r := u.command("$env:MINE = 'a b'; greet 世界; sh -c 'exit 7'"); r.Tail != "世界" || r.ExitCode != 7 {
		t.Errorf("%+v", r)
	}
	l := u.task("what's in here")
	u.expect("$env:MINE; myfn; $kept = 'it''s'", "a b\nin myfn\n", 0)
	u.expect("$kept; $env:PAGER", "it's\ncat\n", 0)
	u.expect("@'\n$x\n\n中文\n'@", "$x\n\n中文\n", 0)
	u.expect("exit 3", "", 3)
	u.expect("sh -c 'exit 4'", "", 4)
	u.expect("Set-Location /usr; $env:THEIRS = 'x'", "", 0)
	for _, failing := range []string{"Get-Item /no/such/file", `echo "unclosed`, "throw 'no'"} {
		if r := u.do(host.Command{Text: failing}); r.ExitCode == 0 || r.Stdout == "" {
			t.Errorf("%q gave %+v", failing, r)
		}
	}
	s := u.state()
	if s.Shell != "pwsh" || s.Dir != "/usr" || s.Env["THEIRS"] != "x" || s.Env["PAGER"] != "" || s.Aliases["greet"] != "Write-Output" || !s.Functions["myfn"] {
		t.Errorf("%+v", s)
	}
	r := u.do(host.Command{Text: "'began'; Start-Sleep 600", Timeout: 20 * time.Millisecond, OnTimeout: u.once("began", host.Stop)})
	if !r.TimedOut || r.ExitCode == 0 {
		t.Errorf("%+v", r)
	}
	u.mu.Lock()
	u.pokes++ // as after a key that was pressed twice
	u.mu.Unlock()
	u.expect("'next'", "next\n", 0)
	l.Done("greet put")
	u.keys("\r")
	u.next("greet put").Run("greet put")
	if r := u.ran("greet put"); r.Tail != "put" {
		t.Errorf("%+v", r)
	}
	u.keys("\x1d")
	if l = u.next(""); !l.Resend {
		t.Error("not marked as a resend")
	}
	l.Done("")
	u.keys(up + up + "\r")
	u.next("what's in here").Done("")
	if r := u.command("(Get-History).CommandLine"); strings.Contains(r.Tail, "__belay") {
		t.Errorf("%+v", r)
	}
}
