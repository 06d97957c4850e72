package policy

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// foreignSyntax names the first thing in a script, parsed as bash, that the dialect would read otherwise.
func foreignSyntax(stmts []*syntax.Stmt, text, dialect string) string {
	check := map[string]func(syntax.Node, string) string{"zsh": zshSyntax, "fish": fishSyntax, "sh": posixSyntax}[dialect]
	if check == nil {
		if dialect == "" || dialect == "bash" {
			return ""
		}
		return "commands"
	}
	for _, s := range stmts {
		for n := range syntax.Preorder(s) {
			if what := check(n, text); what != "" {
				return what
			}
		}
	}
	return ""
}

// after is the text that follows a node.
func after(n syntax.Node, text string) string {
	return text[min(int(n.End().Offset()), len(text)):]
}

func zshSyntax(n syntax.Node, text string) string {
	switch n := n.(type) {
	case *syntax.CallExpr:
		for _, w := range n.Args {
			if l, ok := w.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(l.Value, "=") && w.Lit() != "=" && w.Lit() != "==" {
				return "a word that starts with ="
			}
		}
	case *syntax.Lit:
		if strings.HasSuffix(n.Value, "$") && like(after(n, text), "=* ~* ^* +*") || like(n.Value, "*$=* *$~* *$^* *$+* ~[*") {
			return "this expansion"
		}
	case *syntax.ParamExp:
		rest := after(n, text)
		if n.Short && (strings.HasPrefix(rest, "[") || len(rest) > 1 && rest[0] == ':' && strings.IndexByte("aAcehlPqQrstuxgfFwW&", rest[1]) >= 0) || n.Excl || n.Slice != nil {
			return "a subscript or modifier"
		}
	case *syntax.SglQuoted:
		if strings.HasPrefix(after(n, text), "'") {
			return "doubled quotes"
		}
	case *syntax.ExtGlob:
		return "parentheses after a pattern"
	case *syntax.Redirect:
		if l, ok := n.Word.Parts[0].(*syntax.Lit); ok && (like(l.Value, "!* =*") || n.Op == syntax.RdrIn && strings.HasPrefix(after(n, text), ">")) {
			return "this redirect"
		}
	case *syntax.Comment:
		if strings.ContainsAny(n.Text, ";&|`$<>(") {
			return "a comment"
		}
	}
	return ""
}

func fishSyntax(n syntax.Node, text string) string {
	switch n := n.(type) {
	case nil, *syntax.Word, *syntax.CallExpr, *syntax.BinaryCmd, *syntax.Assign, *syntax.Comment:
	case *syntax.Stmt:
		if n.Background && !strings.ContainsAny((after(n, text) + " ")[:1], " \t\n") {
			return "& within a word"
		}
	case *syntax.DblQuoted:
		if n.Dollar || strings.Contains(scope{source: text}.text(n), "\\`") {
			return "these quotes"
		}
	case *syntax.Lit:
		for i := 0; i < len(n.Value)-1; i++ {
			if n.Value[i] == '\\' {
				if i++; strings.IndexByte("abcefnrtuUvxX01234567", n.Value[i]) >= 0 {
					return "a backslash"
				}
			}
		}
		if strings.Count(n.Value, "{") != strings.Count(n.Value, "}") || strings.Contains(n.Value, "[") && n.Value != "[" {
			return "brackets"
		}
	case *syntax.SglQuoted:
		if n.Dollar || strings.HasSuffix(n.Value, `\`) || strings.Contains(n.Value, `\\`) {
			return "a backslash in single quotes"
		}
	case *syntax.ParamExp:
		if !n.Short || n.Param == nil || !syntax.ValidName(n.Param.Value) || strings.HasSuffix(n.Param.Value, "PATH") {
			return "this variable"
		}
	case *syntax.CmdSubst:
		if n.Backquotes {
			return "backquotes"
		}
	case *syntax.Redirect:
		if n.Hdoc != nil || n.Op == syntax.RdrClob || like(n.Word.Lit(), "?*") {
			return "this redirect"
		}
	default:
		return "this construct"
	}
	return ""
}

func posixSyntax(n syntax.Node, _ string) string {
	switch n := n.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		return "a test or sum of bash's"
	case *syntax.ArithmExp:
		if n.Bracket {
			return "$[…]"
		}
	case *syntax.SglQuoted:
		if n.Dollar {
			return "$'…'"
		}
	case *syntax.Stmt:
		for _, r := range n.Redirs {
			if r.Op == syntax.RdrAll || r.Op == syntax.AppAll {
				return "&>"
			}
		}
	}
	return ""
}
