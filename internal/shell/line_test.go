//go:build unix

package shell

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/host"
)

const up = "\x1b[A"

func TestTheUsersCommands(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		if r := u.command("greet 世界 100%41"); r.Tail != "hello from 世界 100%41" || r.ExitCode != 0 {
			t.Errorf("%+v", r)
		}
		if r := u.command("sh -c 'printf oops; exit 7'"); r.Tail != "oops" || r.ExitCode != 7 {
			t.Errorf("%+v", r)
		}
		status := map[bool]string{true: "echo $status", false: "echo $?"}[shell == "fish"]
		if r := u.command(status); r.Tail != "7" || len(u.Recent()) != 3 {
			t.Errorf("%+v", u.Recent())
		}
		u.keys("\recho typed\r")
		u.next("echo typed").Run("echo other")
		if r := u.ran("echo other"); r.Tail != "other" {
			t.Errorf("%+v", r)
		}
		u.task("echo doubtful").Run("echo doubtful")
		if r := u.ran("echo doubtful"); r.Tail != "doubtful" {
			t.Errorf("%+v", r)
		}
		u.keys("exit 5\r")
		u.next("exit 5").Run("exit 5")
		if code, err := u.Wait(); code != 5 || err != nil {
			t.Errorf("ended with %d, %v", code, err)
		}
		if _, open := <-u.Lines(); open {
			t.Error("Lines is still open")
		}
		if _, err := os.Stat(u.link.dir()); err == nil {
			t.Error("the private directory was left")
		}
	})
}

func TestOnlyTheFirstLineOfACommandIsRouted(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		first, rest := "for i in a b; do", "echo $i$i\rdone\r"
		if shell == "fish" {
			first, rest = "for i in a b", "echo $i$i\rend\r"
		}
		u.keys(first + "\r" + rest)
		u.next(first).Run(first)
		u.see("aa\r\nbb\r\n")
		u.until("its record", func() bool { return len(u.recent) == 1 })
		if r := u.Recent()[0]; !strings.HasPrefix(r.Command, first) || !strings.Contains(r.Command, "echo $i$i") {
			t.Errorf("%+v", r)
		}
		u.command("echo routed again")
	})
}

func TestAPasteIsOneLine(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.keys("\x1b[200~why isn't\rthis working\x1b[201~\r")
		u.next("why isn't\nthis working").Done("")
		u.keys("\x1b[200~echo one\recho two\x1b[201~\r")
		u.next("echo one\necho two").Run("echo one\necho two")
		if r := u.ran("echo one\necho two"); r.Tail != "one\ntwo" {
			t.Errorf("%+v", r)
		}
	})
}

func TestTypeAheadKeepsItsOrder(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.keys("echo one\rit's a task\recho two\recho th")
		u.next("echo one").Run("echo one")
		l := u.next("it's a task")
		l.Take()
		u.expect("echo step", "step\n", 0)
		u.keys("ree\r")
		l.Done("")
		u.next("echo two").Run("echo two")
		u.next("echo three").Run("echo three")
		if r := u.ran("echo three"); r.Tail != "three" {
			t.Errorf("%+v", r)
		}
	})
}

func TestHistoryHasTasksButNoSteps(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		if u.command("echo first"); shell == "fish" {
			u.command("sleep 1.1") // fish 3 orders and rereads its history by whole seconds
		}
		l := u.task("what's up")
		u.expect("cat <<END\nby-the-model\nEND", "by-the-model\n", 0)
		u.expect("echo by-the-model", "by-the-model\n", 0)
		l.Done("")
		u.keys(up + "\r")
		u.next("what's up").Done("")
		u.keys("exit\r")
		u.next("exit").Run("exit")
		_, _ = u.Wait()
		_ = filepath.WalkDir(u.home, func(path string, _ fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), "by-the-model") || strings.Contains(string(data), "__belay") {
				t.Errorf("%s holds %q", path, data)
			}
			return nil
		})
	})
}

func TestResendAndPut(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.keys("\x1d")
		l := u.next("")
		if !l.Resend {
			t.Error("not marked as a resend")
		}
		l.Done("echo 'put'")
		u.keys(" back\r")
		if l = u.next("echo 'put' back"); l.Resend {
			t.Error("marked as a resend")
		}
		l.Run(l.Text)
		if r := u.ran(l.Text); r.Tail != "put back" {
			t.Errorf("%+v", r)
		}
	})
}

func TestViModeAndCompletion(t *testing.T) {
	each(t, hooked, func(t *testing.T, shell string) {
		u := sit(t, shell, map[string]string{"bash": "set -o vi", "zsh": "bindkey -v", "fish": "fish_vi_key_bindings"}[shell])
		write(t, filepath.Join(u.home, "completed"), "")
		u.keys("xls compl\t")
		u.see("eted")
		u.keys("x\x1b0x\r")
		l := u.next("ls completed x")
		l.Take()
		u.expect("echo vi", "vi\n", 0)
		l.Done("")
		u.command("echo inserting")
	})
}

func TestReadingTheRcFileAgainKeepsTheHooks(t *testing.T) {
	each(t, []string{"bash", "zsh", "dash"}, func(t *testing.T, shell string) {
		u := sit(t, shell, map[string]string{
			"bash": "set -u; PROMPT_COMMAND='COUNT=$((${COUNT-0}+1))'",
			"zsh":  "setopt nounset; zle-line-init() { :; }; zle-line-finish() { :; }; zle -N zle-line-init; zle -N zle-line-finish",
		}[shell])
		source := ". ~/" + rcFiles[shell][0]
		u.keys(source + "\r")
		u.next(source).Run(source)
		l := u.task("and now")
		u.expect(source, "", 0)
		u.expect("echo on", "on\n", 0)
		l.Done("")
		u.command("echo still")
	})
}

func TestANestedShellIsNotFollowed(t *testing.T) {
	each(t, []string{"bash", "zsh", "fish", "dash"}, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		u.keys("sh -i\r")
		u.next("sh -i").Run("sh -i")
		u.see("belay does not follow")
		u.see("ready> ")
		u.keys("echo in$BELAY\r")
		u.see("in1")
		if _, err := u.Run(u.ctx(), host.Command{Text: "true"}); err == nil || u.Foreign() != "sh -i" {
			t.Errorf("inside %q: %v", u.Foreign(), err)
		}
		u.keys("exit\r")
		if u.ran("sh -i"); u.Foreign() != "" {
			t.Error("still inside")
		}
		u.command("echo out")
	})
}

func TestThePlainEditor(t *testing.T) {
	o := account(t, "dash", "")
	u := sitAt(t, "dash", o)
	u.keys("thrown away\x03cho 中x wrong\x17\x7f\x7f文\x01e\x05!\x1b[D\x1b[3~\r")
	u.next("echo 中文").Run("echo 中文")
	u.ran("echo 中文")
	u.keys("\x04")
	if code, err := u.Wait(); code != 0 || err != nil {
		t.Errorf("Ctrl+D: %d, %v", code, err)
	}
	u = sitAt(t, "dash", o)
	u.keys(up + "\r")
	u.next("echo 中文")
}

func TestAShellStartsWithoutAScreen(t *testing.T) {
	each(t, []string{"bash", "fish", "pwsh"}, func(t *testing.T, shell string) {
		s, err := Start(t.Context(), account(t, shell, ""))
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		if state, err := s.PromptState(ctx); err != nil || state.Shell != shell || state.Env["BELAY"] != "1" {
			t.Errorf("%q, %v", state.Shell, err)
		}
	})
}
