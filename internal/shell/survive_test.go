//go:build unix

package shell

import (
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/host"
)

func TestASourcedFileCannotEndTheShell(t *testing.T) {
	each(t, allShells, func(t *testing.T, shell string) {
		u := sit(t, shell, "")
		l := u.task("source things")
		for _, c := range []struct {
			file, output string
			code         int
		}{
			{"exec sh -c 'echo replaced; exit 6'; echo no", "replaced\n", 6},
			{"f() { true && WHO=me exec printenv WHO; }; f; echo no", "me\n", 0},
			{"(exec echo inner); echo $(exec echo sub); exec echo piped | cat; echo on", "inner\nsub\npiped\non\n", 0},
			{"exec 4>kept; echo four >&4; exec 4>&-; cat kept", "four\n", 0},
			{"exec >log 2>&1 </dev/null; echo logged", "", 0},
			{"cat log; test -t 0", "logged\n", 0},
			{"(exit 3); echo $?", "3\n", 0},
		} {
			write(t, filepath.Join(u.home, "s"), c.file+"\n")
			u.expect(". ./s", c.output, c.code)
		}
		ends := map[string][]string{"bash": {"builtin exit 0", "command exit", "builtin exec true"}, "zsh": {"builtin exit 0", "bye", "false || builtin exit"}}
		for _, end := range ends[shell] {
			write(t, filepath.Join(u.home, "s"), end+"\necho went-on\n")
			if r := u.do(host.Command{Text: ". ./s"}); strings.Contains(r.Stdout, "went-on") {
				t.Errorf("%s: %+v", end, r)
			}
		}
		l.Done("")
		u.keys("exec sh -c 'exit 8'\r")
		u.next("exec sh -c 'exit 8'").Run("exec sh -c 'exit 8'")
		if code, err := u.Wait(); code != 8 || err != nil {
			t.Errorf("the user's own exec gave %d, %v", code, err)
		}
	})
}

func TestTheUsersFunctionCannotEndTheShell(t *testing.T) {
	each(t, []string{"bash", "zsh"}, func(t *testing.T, shell string) {
		u := sit(t, shell, "again() { exec echo anew; }; alias fresh='true; exec echo afresh'; trap ': mine' DEBUG")
		l := u.task("reload")
		u.expect("again; echo no", "anew\n", 0)
		u.expect("fresh", "afresh\n", 0)
		u.expect("myfn", "in myfn\n", 0)
		l.Done("")
		if r := u.command("trap; type exec; echo $-"); !strings.Contains(r.Tail, ": mine") || strings.Contains(r.Tail, "belay") || strings.Contains(r.Tail, "function") {
			t.Errorf("%+v", r)
		}
	})
}

func TestUnusualOptionsLeaveStepsAsTheyAre(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"bash", "set -e", "errexit"}, {"bash", "set -o posix", "posix"}, {"bash", "set -x", "xtrace"}, {"bash", "readonly HISTIGNORE=ls", "history"},
		{"zsh", "setopt err_exit", "errexit"}, {"zsh", "setopt ksh_arrays rc_quotes ignore_braces", "ksharrays"}, {"zsh", "setopt print_exit_value", "printexitvalue"},
	} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			t.Parallel()
			u := sit(t, c[0], c[1])
			write(t, filepath.Join(u.home, "s"), "exit 4\n")
			l := u.task("go on")
			u.expect("false", "", 1)
			u.expect(`echo "it's"; echo so`, "it's\nso\n", 0)
			u.expect(". ./s", "", 4)
			l.Done("")
			if r := u.command("[[ -o " + c[2] + " ]] && echo kept"); !strings.HasSuffix(r.Tail, "kept") {
				t.Errorf("%+v", r)
			}
		})
	}
}

func TestAShellWithoutHooksSaysSo(t *testing.T) {
	t.Parallel()
	for why, c := range map[string][2]string{
		"line editing is off": {"zsh", "unsetopt zle"},
		"is read-only":        {"bash", "readonly PROMPT_COMMAND=:"},
		"started another one": {"bash", "export PS1; exec bash --norc"},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			u := sit(t, c[0], c[1])
			u.keys("echo al''ive\r")
			if u.see("alive"); !strings.Contains(u.screen.raw(), why) {
				t.Error("it did not say why")
			}
		})
	}
}
