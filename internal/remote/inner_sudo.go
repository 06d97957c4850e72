package remote

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/plain"
)

// An innerSudo answers a sudo within a script or a subshell, which signIn does not reach. See sudo.sh.
//
// The command could read whatever its askpass is given. So, as on a terminal, that is
// only what the user types for this very command, and never a password from before.
type innerSudo struct {
	askpass  string // its path on the target; "" if there is none
	typed    string
	lastPID  string // of the sudo that was answered last; it asks again if the password was wrong
	declined bool
}

// runners are programs whose arguments may name a script.
var runners = strings.Fields(". source exec command env nohup nice time timeout xargs sh bash dash ash ksh zsh fish python python3 perl ruby node")

// askpassTest is a shell command that succeeds if text may start such a sudo.
func askpassTest(text string, state host.State) string {
	const maxScripts = 32
	file := parse(text)
	if file == nil || state.User == "root" || state.Env["SUDO_ASKPASS"] != "" {
		return "false"
	}
	if strings.Count(text, "sudo") > outerSudos(file) || strings.Contains(text, "sudo -v") {
		return "true"
	}
	var scripts []string
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		words := make([]string, len(call.Args))
		for i, w := range call.Args {
			words[i] = strings.NewReplacer(`"`, "", "'", "", "$HOME", "~").Replace(text[w.Pos().Offset():w.End().Offset()])
		}
		switch program := path.Base(words[0]); {
		case program == "cd" && len(words) == 2:
			state.Dir, words = state.Abs(words[1]), nil
		case program == "make":
			words = []string{"./Makefile"}
		case !slices.Contains(runners, program):
			words = words[:1]
		}
		for i, word := range words {
			if i > 0 || strings.Contains(word, "/") {
				scripts = append(scripts, state.Abs(word))
			} else if word != "sudo" {
				scripts = append(scripts, word)
			}
		}
		return true
	})
	return plain.Quote(append([]string{"_mentions_sudo", state.Env["PATH"]}, scripts[:min(len(scripts), maxScripts)]...)...)
}

// outerSudos counts the sudos that are sure to be children of the command's own shell.
func outerSudos(file *syntax.File) (n int) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd:
			return true
		case *syntax.CallExpr:
			if isSudo(node) {
				n++
			}
		}
		return false
	})
	return n
}

// answerInnerSudo writes to the FIFO of a waiting askpass. Its only error is the user's Ctrl+C.
func (j *job) answerInnerSudo(ctx context.Context, fifo string) error {
	s, h := &j.inner, j.host
	pid := path.Ext(fifo)
	if !s.declined && (s.typed == "" || pid == s.lastPID) {
		defer j.keys.lend()()
		var err error
		s.typed, err = h.opts.Ask.Ask(ctx, event.Question{
			Text: "sudo password of " + plain.Line(h.first.user+" on "+h.Name()) + ", for what this command runs:", Secret: true,
		})
		if errors.Is(err, context.Canceled) {
			return err
		}
		if s.declined = err != nil || s.typed == ""; s.declined {
			s.typed = ""
		}
	}
	s.lastPID = pid
	// If this fails, the link is lost, which shows in the output.
	_, _ = h.call(ctx, request{script: plain.Quote("_answer_askpass", fifo, s.typed), once: true})
	return nil
}

// forget keeps the askpass's variables from carrying over to the next command.
func (s innerSudo) forget(before, after map[string]string) {
	if s.askpass == "" {
		return
	}
	for name, given := range map[string]string{"SUDO_ASKPASS": s.askpass, "DISPLAY": ""} {
		if after[name] == given && before[name] == "" {
			delete(before, name)
			delete(after, name)
		}
	}
}
