package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"belay/e2e/rig"
	. "belay/internal/model/modeltest" //nolint:staticcheck // scripts read better without the prefix
)

func wrapped(w *rig.World, shell string, flags ...string) *rig.Terminal {
	return w.Terminal("belay --shell " + rig.Need(w.T, shell) + " " + strings.Join(flags, " ") + `; echo "ended $?"; sleep 600`)
}

func eachShell(t *testing.T, test func(t *testing.T, shell string)) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			test(t, shell)
		})
	}
}

func TestASentenceBecomesATaskInTheSameShell(t *testing.T) {
	eachShell(t, func(t *testing.T, shell string) {
		w := rig.New(t, Run("cd sub").Saying("Looking **now**."), Run("echo from-$COLOUR"), Say("It was missing."))
		w.Write("sub/inner.txt", "")
		term := wrapped(w, shell)
		term.Enter("export COLOUR=teal")
		term.Enter("ls nowhere")
		term.See("No such file")
		term.Enter("why didn't that work?")
		term.See("why didn't that work?", "Looking now.", "$ cd sub", "from-teal", "It was missing.", "done", "tokens")
		rig.Has(t, w.Model.Requests()[0].Last().Text, "(exit 2): ls nowhere", "No such file")
		rig.Lacks(t, told(w), rig.Prompt)
		term.Enter("/usr/bin/env ls")
		term.See("inner.txt")
		term.Enter("/exit")
		term.See("ended 0")
	})
}

func TestAChangeIsUndoneFromTheShell(t *testing.T) {
	eachShell(t, func(t *testing.T, shell string) {
		w := rig.New(t, Run("rm old.log"), Say("已删除"), Say("noted"))
		w.Write("old.log", "precious\n")
		term := wrapped(w, shell)
		term.Enter("删除所有日志")
		term.See("$ rm old.log", "deleted", "已删除", "/undo")
		w.Want("old.log", rig.Missing)
		term.Enter("/diff")
		term.See("-precious")
		term.Enter("/undo")
		term.Enter("?ls")
		term.See("noted")
		w.Want("old.log", "precious\n")
		rig.Has(t, told(w), "The user undid")
	})
}

func TestCtrlCStopsATask(t *testing.T) {
	eachShell(t, func(t *testing.T, shell string) {
		thinking := Say("never")
		thinking.Hold = make(chan struct{})
		w := rig.New(t, thinking, Run("printf 'wait%s\\n' 2; sleep 600"))
		term := wrapped(w, shell, "--yes")
		term.Enter("please think for ever")
		rig.Until(func() bool { return len(w.Model.Requests()) == 1 })
		term.Press("C-c")
		term.See("interrupted")
		term.Enter("please wait for ever")
		term.See("wait2")
		term.Press("C-c")
		term.See("interrupted", "wait2", "interrupted")
		term.Enter("printf 'a%se\\n' liv")
		term.See("alive")
	})
}

func TestThePanel(t *testing.T) {
	t.Parallel()
	w := rig.New(t,
		Run("touch 'a\u202eb'"), Run("touch wrong"), Run("mkdir one"), Run("mkdir two"), Run("touch last"), Say("finished"))
	term := wrapped(w, "bash", "--policy", "tiered")
	term.Enter("make some files for me")
	term.See("Run this?", "local", "undoable", "[y] run")
	rig.Lacks(t, term.Screen(), "\u202e")
	term.Press("n")
	term.See("reason")
	term.Type("no tricks")
	term.Press("Enter")

	term.See("touch wrong", "[y] run")
	rig.Has(t, told(w), "no tricks")
	term.Press("e")
	term.See("edit: touch wrong")
	term.Press("C-w")
	term.Type("right")
	term.Press("Enter")
	term.See("edit: touch right", "Run this?", "touch right", "[y] run")
	term.Press("y")

	term.See("mkdir one", "[a] allow")
	rig.Has(t, told(w), "touch right")
	term.Press("A")
	term.See("$ mkdir two", "touch last", "[y] run")
	term.Press("C-c")
	term.See("interrupted")
	w.Want("right", "")
	w.Want("wrong", rig.Missing)
	w.Want("last", rig.Missing)
	rig.Has(t, w.Read("~/.belay/config.toml"), "mkdir")
}

func TestTypeAheadNeverApproves(t *testing.T) {
	t.Parallel()
	hold := make(chan struct{})
	turn := Run("touch ~/outside")
	turn.Hold = hold
	w := rig.New(t, turn)
	term := wrapped(w, "bash")
	term.Enter("please touch something")
	rig.Until(func() bool { return len(w.Model.Requests()) == 1 })
	term.Press("y")
	term.See("thinking")
	close(hold)
	term.See("[y] run")
	term.Press("C-c")
	term.See("interrupted")
	w.Want("~/outside", rig.Missing)
}

func TestAPasswordGoesToTheCommandAlone(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run(`read -rsp "Pass${none}word: " p; echo "length ${#p}"`), Say("in"))
	term := wrapped(w, "bash", "--yes")
	term.Enter("please log me in")
	term.See("Password:")
	term.Type("swordfish")
	term.Press("Enter")
	term.See("length 9", "done")
	rig.Lacks(t, string(w.Model.Requests()[1].Raw), "swordfish")
}

func TestFullScreenProgramsAreNotRouted(t *testing.T) {
	t.Parallel()
	rig.Need(t, "vim")
	w := rig.New(t)
	term := wrapped(w, "bash")
	term.Enter("vim -u NONE note.txt")
	term.See("note.txt", "New")
	term.Type("iplease delete all the files")
	term.Press("Enter")
	term.See("please delete")
	term.Press("Escape") // Ctrl+C would make vim drop what it has not read yet
	term.Type(":wq")
	term.Press("Enter")
	term.Ready()
	w.Want("note.txt", "please delete all the files\n\n")
	term.Tmux("resize-window", "-x", "97", "-y", "31")
	term.Enter("until stty size | grep 97; do sleep 0.1; done")
	term.See("31 97")
}

func TestSlashCommands(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Say("first answer"), Say("second answer"))
	term := wrapped(w, "bash")
	term.Enter("/help")
	term.See("/undo", "/exit")
	term.Enter("?")
	term.See("/exit", rig.Prompt+" ?", "/exit")
	term.Enter("/system Alpine 3.20")
	term.Enter("tell me about ropes")
	term.See("first answer")
	rig.Has(t, told(w), "Alpine 3.20")
	term.Enter("/cost")
	term.See("/cost", "100 tokens in")
	term.Enter("/clear")
	term.Enter("/sessions")
	term.See("MESSAGES", "tell me about ropes")
	term.Enter("echo mark$((6*7))")
	term.Enter("/context")
	term.See("/context", "mark42")
	term.Enter("/models")
	term.See("CONTEXT", "*", Model)
	term.Enter("tell me about knots")
	term.See("second answer")
	rig.Lacks(t, string(w.Model.Requests()[1].Raw), "ropes")
}

func TestTheTerminalIsRestored(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]string{"exit": "exit 3", "terminated": "kill $PPID", "crashed": "kill -ABRT $PPID", "killed": "kill -9 $PPID"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			term := w.Terminal(`was=$(stty -g); belay --shell /bin/bash; s=$?; until [ "$(stty -g)" = "$was" ]; do sleep 0.1; done; echo "restored $s"; sleep 600`)
			term.Enter("!" + end)
			term.See("restored ")
			if name == "exit" {
				term.See("restored 3")
			}
		})
	}
}

// The lines come from the manual, so that it cannot go stale.
func TestTheLineForAnRCFile(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/shell.md")
	if err != nil {
		t.Fatal(err)
	}
	lines := regexp.MustCompile(`(?m)^.*belay --from-rc.*\n`).FindAllString(string(manual), -1)
	for shell, rc := range map[string][2]string{
		"bash": {"~/.bashrc", "PS1='" + rig.Prompt + " '\n" + lines[0]},
		"zsh":  {"~/.zshrc", "PS1='" + rig.Prompt + " '\n" + lines[0]},
		"fish": {"~/.config/fish/config.fish", "function fish_prompt; echo -n '" + rig.Prompt + " '; end\n" + lines[1]},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t, Say("I am here"))
			w.Write(rc[0], rc[1])
			term := w.Terminal(fmt.Sprintf(`export SHELL=%s; $SHELL; echo ended; echo wrong = 1 > ~/.belay/config.toml; $SHELL`, rig.Need(t, shell)))
			term.Enter("are you there?")
			term.See("I am here")
			term.Enter("exit 3")
			term.See("ended", "config.toml")
			term.Enter(`echo "plain[$BELAY]"`)
			term.See("plain[]")
		})
	}
}

func TestTheResendKeyAndADoubtfulLine(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Say("resent"), Say("routed"))
	w.Write("logs", "kept")
	term := wrapped(w, "bash")
	term.Enter("gti status")
	term.See("not found")
	term.Ready()
	term.Press("C-]")
	term.See("as a task: gti status", "resent")
	rig.Has(t, told(w), "</context>\ngti status")
	term.Enter("rm old logs")
	term.See("a command or a task")
	term.Press("t")
	term.See("routed")
	w.Want("logs", "kept")
	term.Ready()
	term.Press("C-]")
	term.See("!rm old logs")
	term.Press("Enter")
	term.See("cannot remove")
	w.Want("logs", rig.Missing)
}

func TestAResumedConversationIsNamedAndLeavesThePromptAlone(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Say("planned"), Say("again"))
	w.Belay(0, "-p", "--plan", "tidy the garden")
	term := w.Terminal("belay --shell bash --continue")
	term.Enter("please go on")
	term.See("please go on", `resumed "tidy the garden"`, "plan mode", "again")
}
