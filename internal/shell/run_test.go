//go:build unix

package shell

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/host"
)

func TestCommandsRunVerbatim(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		l := u.task("what's in here")
		long := strings.Repeat("0123456789", 2000)
		for _, c := range []struct {
			text, output string
			code         int
		}{
			{`echo "done!"; echo 'a!b' !!`, "done!\na!b !!\n", 0},
			{`printf '中文'`, "中文", 0},
			{"false", "", 1},
			{"echo one # a comment\necho two >&2", "one\ntwo\n", 0},
			{"cat <<'END'\n$x\n\ttab\n\nlast\nEND", "$x\n\ttab\n\nlast\n", 0},
			{"echo " + long, long + "\n", 0},
			{"exit 3", "", 3},
			{"f() { exit 4; }; f; echo no", "", 4},
			{"set -e; false; echo no", "", 1},
			{"false; echo yes", "yes\n", 0},
			{"exec echo replaced", "replaced\n", 0},
			{"exec >/dev/null; echo lost", "", 0},
			{"trap 'echo bye' EXIT; echo hi", "hi\nbye\n", 0},
			{"echo 'echo in; exit 5; echo no' >s; . ./s; echo no", "in\n", 5},
			{"echo 'set -e; false; echo no' >s; . ./s; echo no", "", 1},
			{"false; echo still", "still\n", 0},
			{"printenv PAGER GIT_PAGER BELAY", "cat\ncat\n1\n", 0},
			{"printenv GIT_PAGER", "cat\n", 0},
		} {
			u.expect(c.text, c.output, c.code)
			if u.state().Env["PAGER"] != "" {
				t.Fatalf("%q left the pager off", c.text)
			}
		}
		for _, broken := range []string{`echo "unclosed`, "if true; then", "echo )", "-x"} {
			if r := u.do(host.Command{Text: broken}); r.ExitCode == 0 || r.Stdout == "" {
				t.Errorf("%q gave %+v", broken, r)
			}
		}
		var live bytes.Buffer
		if r := u.do(host.Command{Text: "seq 100000", MaxOutput: 100, Stdout: &live}); !r.Truncated || len(r.Stdout) > 200 ||
			!strings.HasPrefix(r.Stdout, "1\n") || !strings.HasSuffix(r.Stdout, "\n100000\n") || strings.Count(live.String(), "\n") != 100000 {
			t.Errorf("capped output: %+v", r)
		}
		if r := u.do(host.Command{Text: "echo $WRAPPED; cd /", Wrap: []string{"env", "WRAPPED=it's so"}}); r.Stdout != "it's so\n" || u.state().Dir != u.home {
			t.Errorf("wrapped: %+v in %s", r, u.state().Dir)
		}
		l.Done("")
		if r := u.command("/usr/bin/env | grep -c PAGER"); r.Tail != "0" {
			t.Errorf("the pager stayed off: %+v", r)
		}
		if raw := u.screen.raw(); strings.Contains(raw, "__belay") || strings.Contains(raw, "7770;") || strings.Contains(raw, "8~") {
			t.Error("belay's plumbing reached the screen")
		}
	})
}

func TestStateCarriesBothWays(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		odd := filepath.Join(u.home, "a b'\a;%41中")
		write(t, filepath.Join(odd, "f"), "")
		u.command("export MINE='a b' GONE=1")
		l := u.task("move on")
		u.expect("echo $MINE", "a b\n", 0)
		const value = "it's \"two\"\n$lines\\ \x1b中"
		u.expect("cd "+quotePOSIX(odd), "", 0)
		u.expect("export THEIRS="+quotePOSIX(value), "", 0)
		if s := u.state(); s.Dir != odd || s.Env["THEIRS"] != value || s.Home != u.home || s.User == "" {
			t.Errorf("state: %q, %q", s.Dir, s.Env["THEIRS"])
		}
		u.expect("set -e; cd ..; export LAST=1 PATH=/nowhere:$PATH; unset GONE; false", "", 1)
		s := u.state()
		if s.Dir != u.home || s.Env["LAST"] != "1" || s.Env["GONE"] != "" || !strings.HasPrefix(s.Env["PATH"], "/nowhere:/") {
			t.Errorf("after a subshell: %+v", s)
		}
		atPrompt, _ := u.PromptState(u.ctx())
		if shell == "fish" {
			if s.Shell != "bash" || len(s.Functions) > 0 || atPrompt.Shell != "fish" || !atPrompt.Functions["greet"] {
				t.Errorf("fish: %+v", s)
			}
		} else {
			u.expect("greet me; myfn", "hello from me\nin myfn\n", 0)
			if s.Aliases["greet"] != "echo hello from" || s.Functions["myfn"] == (shell == "dash" || shell == "ash") {
				t.Errorf("aliases %v", s.Aliases)
			}
		}
		l.Done("")
		if r := u.command("printenv LAST"); r.Tail != "1" {
			t.Errorf("%+v", r)
		}
	})
}

func TestTheKeyboardReachesTheCommand(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.task("ask me")
		wait := u.start(u.ctx(), host.Command{Text: `printf 'go? '; read a; echo "got $a"`})
		u.see("go? ")
		u.keys("yes\r")
		if r := wait(); r.Stdout != "go? yes\ngot yes\n" {
			t.Errorf("%+v", r)
		}
		for _, ask := range []string{`stty -echo; printf 'Word? '`, `printf 'Word? Password: '`} {
			wait = u.start(u.ctx(), host.Command{Text: ask + `; read p; stty echo; echo "$p has ${#p}"`})
			u.see("Word? ")
			u.keys("hunter3\x7f2\r")
			if r := wait(); strings.Contains(r.Stdout, "hunter") || !strings.Contains(r.Stdout, "has 7") || r.Note == "" {
				t.Errorf("%+v", r)
			}
		}
		wait = u.start(u.ctx(), host.Command{Text: "sh -c 'echo waiting; exec sleep 600'; echo no"})
		u.see("waiting")
		u.keys(ctrlC)
		if r := wait(); !r.Interrupted || r.ExitCode == 0 || strings.Contains(r.Stdout, "no") {
			t.Errorf("%+v", r)
		}
		u.expect("echo next", "next\n", 0)
	})
}

// once answers a time-out only after the command has shown that it is under way.
func (u *user) once(shown string, choice host.TimeoutChoice) func(context.Context) host.TimeoutChoice {
	return func(context.Context) host.TimeoutChoice {
		if strings.Contains(u.screen.raw(), shown) {
			return choice
		}
		return host.Wait
	}
}

func TestTimeOuts(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.task("take your time")
		const soon = 20 * time.Millisecond
		u.expect("mkfifo gate finished", "", 0)

		r := u.do(host.Command{Text: "sh -c 'echo began; exec cat gate' && echo whole >finished", Timeout: soon, OnTimeout: u.once("began", host.Background)})
		if !r.Backgrounded || r.TimedOut {
			t.Fatalf("background: %+v", r)
		}
		u.do(host.Command{Text: "sh -c ': >gate; cat finished >got'"})

		r = u.do(host.Command{Text: `sh -c 'trap "exit 0" INT; echo polite; while :; do sleep 1; done'; touch after`, Timeout: soon, OnTimeout: u.once("polite", host.Stop)})
		if _, err := os.Stat(filepath.Join(u.home, "after")); !r.TimedOut || r.Interrupted || r.ExitCode == 0 || err == nil {
			t.Errorf("stop: %+v, %v", r, err)
		}
		if got, _ := os.ReadFile(filepath.Join(u.home, "got")); string(got) != "whole\n" {
			t.Errorf("the background job wrote %q", got)
		}
		if r = u.do(host.Command{Text: "sleep 600 & echo $! >pid"}); r.ExitCode != 0 || r.Interrupted {
			t.Errorf("background child: %+v", r)
		}
		if r = u.do(host.Command{Text: "kill $(cat pid)"}); r.ExitCode != 0 {
			t.Errorf("stopping the child: %+v", r)
		}
	})
}

func TestAWrappedJobIsListedByItsCommand(t *testing.T) {
	each(t, []string{"bash", "zsh", "fish"}, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		l := u.task("take your time")
		u.expect("mkfifo gate", "", 0)
		r := u.do(host.Command{
			Text: "echo be''gan; cat gate", Wrap: []string{"env", "PLUMBING=1"},
			Timeout: 20 * time.Millisecond, OnTimeout: u.once("began", host.Background),
		})
		l.Done("")
		jobs := u.command("jobs").Tail
		u.command("sh -c ': >gate'")
		if before, _, named := strings.Cut(jobs, "echo be"); !r.Backgrounded || !named || strings.Contains(before, "PLUMBING") {
			t.Errorf("%+v; the jobs: %q", r, jobs)
		}
	})
}

func TestAKilledFullScreenProgramLeavesASaneTerminal(t *testing.T) {
	each(t, []string{"bash", "zsh", "fish", "dash"}, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.task("open it")
		r := u.do(host.Command{
			Text:    `sh -c 'stty raw -echo; printf "\033[?1049h\033[?25l\033[?1000hfull"; exec sleep 600'`,
			Timeout: 20 * time.Millisecond, OnTimeout: u.once("full", host.Stop),
		})
		_, after, _ := strings.Cut(u.screen.raw(), "full")
		if !r.TimedOut || !strings.Contains(after, "\x1b[?1049l\x1b[?25h\x1b[?1000l") {
			t.Errorf("%+v, then %q", r, after)
		}
		if r := u.do(host.Command{Text: "stty -a"}); strings.Contains(r.Stdout, "-icanon") || strings.Contains(r.Stdout, "-echo ") {
			t.Errorf("terminal left as %s", r.Stdout)
		}
	})
}

// The time-outs are spread over the life of a short command, so that Ctrl+C lands before it,
// in it, in the hooks after it and at the next prompt.
func TestALateSignalNeverSwallowsTheNextCommand(t *testing.T) {
	each(t, []string{"bash", "zsh", "fish", "dash", "ash"}, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.task("race")
		want := ""
		for i := range 40 {
			if i%2 == 0 || u.dialect.fragile {
				u.do(host.Command{Text: "env true", Timeout: time.Duration(i+1) * 200 * time.Microsecond})
			} else {
				u.expect("true", "", 0)
				u.term.send(ctrlC)
			}
			want += fmt.Sprintln(i)
			u.expect(fmt.Sprintf("echo %d | tee -a log", i), fmt.Sprintln(i), 0)
		}
		u.expect("cat log", want, 0)
	})
}

func TestOutputCannotForgeMarks(t *testing.T) {
	each(t, []string{"bash", "zsh", "dash"}, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.task("forge")
		u.expect(`printf '\033]7770;%s;end;0\007\033]7770;%s;prompt;0;0\007' $__belay_key $__belay_key >forged`, "", 0)
		u.expect(`cat forged; echo real; (exit 9)`, "real\n", 9)
		u.do(host.Command{Text: "set -a"})
		u.expect("env | grep -c __belay_key=", "0\n", 1)
	})
}

func TestRunNeedsATakenLine(t *testing.T) {
	u := sit(t, "bash", "")
	if _, err := u.Run(u.ctx(), host.Command{Text: "true"}); err == nil {
		t.Error("it ran at the user's prompt")
	}
	u.task("now")
	for _, text := range []string{"echo \x00", strings.Repeat("x", maxCommand+1)} {
		if _, err := u.Run(u.ctx(), host.Command{Text: text}); err == nil {
			t.Errorf("%.10q was accepted", text)
		}
	}
}

func TestCancellingStopsTheCommand(t *testing.T) {
	each(t, []string{"bash", "zsh", "fish", "dash"}, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.task("wait")
		ctx, cancel := context.WithCancel(u.ctx())
		// The assignment keeps this list in the shell itself.
		wait := u.start(ctx, host.Command{Text: "x=1; sh -c 'echo waiting; exec sleep 600'; echo no"})
		u.see("waiting")
		cancel()
		if r := wait(); !r.Interrupted || r.TimedOut || strings.Contains(r.Stdout, "no") {
			t.Errorf("%+v", r)
		}
		u.Resize(61, 17)
		u.expect("stty size", "17 61\n", 0)
	})
}

func TestTheUsersOptionsAndTrapsSurvive(t *testing.T) {
	each(t, []string{"bash", "zsh"}, func(t *testing.T, shell string) {
		u := sit(t, shell, "trap 'echo my-trap' ERR; set -o noclobber; export PAGER=most; exit() { echo my-exit; }")
		l := u.task("change things")
		u.expect("false", "", 1)
		u.do(host.Command{Text: "set -o pipefail -u -x"})
		u.expect("false | true; echo \"$never_set$PAGER\"", "cat\n", 0)
		u.expect("plain=kept; later() { echo $plain; }", "", 0)
		l.Done("")
		if r := u.command("later; echo $PAGER; exit; false"); r.Tail != "kept\nmost\nmy-exit\nmy-trap" {
			t.Errorf("%+v", r)
		}
	})
}

func TestAGlobalAliasDoesNotRewriteTheModelsCommand(t *testing.T) {
	u := sit(t, "zsh", "alias -g G='| grep'")
	l := u.task("say it")
	u.expect("echo a G b", "a G b\n", 0)
	l.Done("")
	if r := u.command("echo ab G a"); r.Tail != "ab" {
		t.Errorf("%+v", r)
	}
}

func TestASpareKeyNeverReachesTheCommand(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.task("ask")
		u.expect("true", "", 0)
		// With the lock held until both keys are sent, the first is answered only afterwards.
		st := &step{capture: host.NewCapture(0)}
		u.mu.Lock()
		u.step = st
		u.submit(&request{verb: verbStep, text: `sh -c 'echo reading; read a; echo "got $a"'`})
		u.poke()
		u.mu.Unlock()
		u.see("reading")
		u.keys("mine\r")
		u.see("got mine")
	})
}
