package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/host"
)

// A shape is what decides whether a command runs in the shell itself or in a subshell of it.
type shape struct {
	fatal    bool // it could end the shell, or leave it unusable
	list     bool // more than one job, of which Ctrl+Z would stop only one
	unread   bool // it starts a background job whose output goes to the terminal
	stateful bool // it may change more than the directory and the exports
	hides    bool // it runs shell code that its text does not show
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
			sh.unread = sh.unread || n.Background && len(n.Redirs) == 0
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
		sh.stateful, sh.hides = true, true
		sh.fatal = sh.fatal || !guarded || strings.Contains(rest, "eval") || shapeOf(rest, state, guarded).fatal
	case "source", ".":
		sh.stateful, sh.hides = true, true
		sh.fatal = sh.fatal || !guarded
	case "alias", "unalias", "unset", "shopt", "unsetopt", "umask", "ulimit", "pushd", "popd", "hash", "rehash", "read", "mapfile", "readarray",
		"jobs", "fg", "bg", "wait", "kill", "disown", "bind", "bindkey", "complete", "history", "fc", "autoload", "enable", "zmodload", "zstyle":
		sh.stateful = true
	default:
		first, _, _ := strings.Cut(state.Aliases[name], " ")
		sh.stateful = sh.stateful || state.Functions[name] || first != "" && first != name
		sh.hides = sh.hides || state.Functions[name] || first != "" && first != name || strings.ContainsAny(state.Aliases[name], ";&|\n")
		sh.fatal = sh.fatal || strings.ContainsAny(name, "$`") && !strings.Contains(name, "/") || first == "exec"
	}
}
