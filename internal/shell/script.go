package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/hint"
	"belay/internal/host"
)

const (
	maxCommand  = 1 << 20
	maxArgument = 120 << 10 // Linux passes no longer argument to a program
	noPagers    = "PAGER=cat GIT_PAGER=cat MANPAGER=cat SYSTEMD_PAGER=cat GH_PAGER=cat PSQL_PAGER=cat BAT_PAGER=cat AWS_PAGER="
	// childDump is __belay_dump for a shell that has no hooks.
	childDump = `__belay_dump() { printf '%s\0' "$PWD"; export -p; printf '\0\0\0\0'; }; `
)

// A script is the text that the hooked shell evaluates for one of the model's commands.
type script struct {
	text string
	// carry, if set, tags the states that a subshell saves in the file "carry" before and after.
	carry string
	whole bool // it is one job, so all of it can go to the background
}

func (s *Session) compose(c host.Command, state host.State) (script, error) {
	d := s.dialect
	if strings.Contains(c.Text, "\x00") {
		return script{}, hint.Errorf(`write it as printf '\0'`, "a command cannot hold a NUL byte")
	}
	tooLong := func(limit int) error {
		return hint.Errorf("put long text in a file", "the command is longer than %d KiB", limit>>10)
	}
	if len(c.Text) > maxCommand {
		return script{}, tooLong(maxCommand)
	}
	tag := newSecret()
	file := quotePOSIX(s.link.dir() + "/carry")
	save := "printf " + tag + "; __belay_dump"
	// The INT trap ends the rest of a list even if the program that was running handles Ctrl+C.
	apart := fmt.Sprintf("export %s; { %s; } >|%s; trap 'exit 130' INT; trap %s EXIT; eval %s",
		noPagers, save, file, quotePOSIX("{ { "+save+"; } >>"+file+" || :; } 2>/dev/null"), quotePOSIX(" "+c.Text))
	inChild := func(wrap []string, text, carry string) (script, error) {
		if len(text) > maxArgument {
			return script{}, tooLong(maxArgument)
		}
		argv := append(slices.Clone(wrap), s.childShell(), "-c", text)
		return script{text: noPagers + " command " + d.words(argv...), carry: carry, whole: true}, nil
	}
	switch {
	case c.Wrap != nil:
		return inChild(c.Wrap, c.Text, "")
	case !d.posix:
		return inChild(nil, childDump+apart, tag)
	}
	s.mu.Lock()
	guarded := s.editor == nil
	s.mu.Unlock()
	shape := shapeOf(c.Text, state, guarded)
	switch {
	case shape.fatal || shape.list && !shape.stateful:
		return script{text: "( unset -f exit 2>/dev/null; " + apart + " )", carry: tag, whole: true}, nil
	case guarded:
		return script{text: noPagers + ` \builtin eval ` + quotePOSIX(" "+c.Text), whole: !shape.list}, nil
	}
	return script{text: noPagers + " command eval " + quotePOSIX(" "+c.Text), whole: !shape.list}, nil
}

// A shape is what decides whether a command runs in the shell itself or in a subshell of it.
type shape struct {
	fatal    bool // it could end the shell, or leave it unusable
	list     bool // more than one job, of which Ctrl+Z would stop only one
	stateful bool // it may change more than the directory and the exports
}

// shapeOf is told whether the shell is guarded against an exit that the text does not show.
func shapeOf(text string, state host.State, guarded bool) (sh shape) {
	lang := syntax.LangBash
	if state.Shell == "zsh" {
		lang = syntax.LangZsh
	}
	if strings.Count(text, "(")+strings.Count(text, "{") > 10000 {
		return shape{fatal: true}
	}
	file, err := syntax.NewParser(syntax.Variant(lang)).Parse(strings.NewReader(text), "")
	if err != nil {
		return shape{fatal: true}
	}
	sh.list = len(file.Stmts) > 1
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
			return false
		case *syntax.Stmt:
			sh.stateful = sh.stateful || n.Background || n.Coprocess || n.Disown
		case *syntax.BinaryCmd:
			sh.list = sh.list || n.Op == syntax.AndStmt || n.Op == syntax.OrStmt
		case *syntax.ForClause, *syntax.WhileClause, *syntax.IfClause, *syntax.CaseClause, *syntax.Block:
			sh.list = true
		case *syntax.DeclClause:
			sh.stateful = sh.stateful || n.Variant.Value != "export"
		case *syntax.FuncDecl, *syntax.LetClause, *syntax.ArithmCmd, *syntax.CoprocClause:
			sh.stateful = true
		case *syntax.CallExpr:
			sh.call(n.Args, state, guarded)
		}
		return true
	})
	return sh
}

func (sh *shape) call(args []*syntax.Word, state host.State, guarded bool) {
	words := make([]string, len(args))
	for i, arg := range args {
		var b strings.Builder
		_ = syntax.NewPrinter().Print(&b, arg) // it fails only if the writer does
		words[i] = strings.Join(splitWords(b.String()), " ")
	}
	for len(words) > 1 && slices.Contains([]string{"builtin", "command", "noglob", "--", "-p"}, words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		sh.stateful = true // assignments
		return
	}
	name, rest := words[0], strings.Join(words[1:], " ")
	switch name {
	case "exit", "exec", "logout", "bye", "return", "suspend":
		sh.fatal = true
	case "set", "setopt":
		sh.stateful = true
		for _, w := range words[1:] {
			short := strings.HasPrefix(w, "-") && strings.ContainsAny(w, "ent")
			long := slices.Contains([]string{"errexit", "noexec", "onecmd"}, strings.ToLower(strings.ReplaceAll(w, "_", "")))
			sh.fatal = sh.fatal || short || long
		}
	case "trap":
		// Such a trap is meant for the end of a script, or would make the command unstoppable.
		sh.stateful = true
		sh.fatal = sh.fatal || strings.Contains(rest, "EXIT") || strings.Contains(rest, "INT") || strings.HasSuffix(rest, " 0")
	case "eval":
		sh.stateful = true
		sh.fatal = sh.fatal || !guarded || shapeOf(rest, state, guarded).fatal
	case "source", ".":
		sh.stateful = true
		sh.fatal = sh.fatal || !guarded
	case "alias", "unalias", "unset", "shopt", "unsetopt", "umask", "ulimit", "pushd", "popd", "hash", "rehash", "read", "mapfile", "readarray",
		"jobs", "fg", "bg", "wait", "kill", "disown", "bind", "bindkey", "complete", "history", "fc", "autoload", "enable", "zmodload", "zstyle":
		sh.stateful = true
	default:
		first, _, _ := strings.Cut(state.Aliases[name], " ")
		sh.stateful = sh.stateful || state.Functions[name] || first != "" && first != name
		sh.fatal = sh.fatal || strings.ContainsAny(name, "$`") && !strings.Contains(name, "/") || first == "exec"
	}
}

// carried is the text that repeats in the shell what a subshell did to its directory and exports.
func (d *dialect) carried(saved, tag string) string {
	_, saved, _ = strings.Cut(saved, tag)
	before, saved, ok := parseState(saved)
	_, saved, _ = strings.Cut(saved, tag)
	after, _, complete := parseState(saved)
	if !ok || !complete {
		return ""
	}
	var b strings.Builder
	if after.Dir != before.Dir {
		fmt.Fprintf(&b, d.cd, d.quote(after.Dir))
	}
	names := maps.Clone(before.Env)
	maps.Copy(names, after.Env)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		old, had := before.Env[name]
		value, has := after.Env[name]
		switch {
		case !syntax.ValidName(name) || slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL", "PS1", "SHELLOPTS"}, name):
		case !has:
			fmt.Fprintf(&b, d.unset, name)
		case !had || old != value:
			fmt.Fprintf(&b, d.export, name, d.quote(value))
		}
	}
	return b.String()
}
