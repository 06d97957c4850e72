package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// Marks stand in a word for text that is not known, and say what that text can be.
const (
	markData  = "\x00" // anything at all
	markUsers = "\x01" // a variable of the user's own: any path, but taken not to be an option or code
	markName  = "\x02" // part of one file name, or a number
	markBelow = "\x03" // a relative path that does not climb
	markLoose = "\x04" // the same, but an odd name may have been split into other paths
	marks     = markData + markUsers + markName + markBelow + markLoose
)

// someHome is the home of another user, wherever that is.
const someHome = "/home/" + markUsers + "~"

// An arg is one word after expansion.
type arg struct {
	s        string
	pattern  string // s with its quoted parts escaped, if it is a glob
	split    bool   // unknown data in it may become further words
	download bool   // it holds, or names, what came from the network
	spare    bool   // a glob gives it only under options that are off by default
	literal  bool   // it did not come from a shell, so it holds no marks
	from     stream // what a process substitution gives
}

func (a arg) known() bool { return a.literal || !strings.ContainsAny(a.s, marks) }

// isDownload reports whether the word, taken as code, is a download rather than code that mentions one.
func (a arg) isDownload() bool {
	return a.download && strings.HasPrefix(strings.TrimSpace(a.s), markData)
}

// renamed is another path that stands or falls with a.
func (a arg) renamed(s string) arg { return arg{s: s, spare: a.spare, download: a.download} }

func texts(args []arg) []string {
	out := make([]string, len(args))
	for i, a := range args {
		out[i] = a.s
	}
	return out
}

// words expands words as a shell would, but for globs, and judges what their substitutions run.
func (j *judge) words(words []*syntax.Word, sc scope) []arg {
	var out []arg
	for _, w := range words {
		for _, w := range j.braces(w, sc) {
			e := expansion{judge: j, sc: sc, splits: true}
			e.word(w)
			out = append(out, e.finish()...)
		}
		if j.steps += len(out) / maxWords; j.steps > maxSteps || len(out) > 16*maxWords {
			j.tooComplex = true
			break
		}
	}
	return out
}

// value expands a word where the shell does not split it, as in an assignment.
func (j *judge) value(w *syntax.Word, sc scope) arg {
	if w == nil {
		return arg{}
	}
	if len(sc.dirs) > 1 && w.Lit() == "" {
		sc = sc.in("")
	}
	e := expansion{judge: j, sc: sc}
	e.word(w)
	e.cur.s = e.text.String()
	return e.cur
}

func (j *judge) braces(w *syntax.Word, sc scope) []*syntax.Word {
	opens := 0
	for _, p := range w.Parts {
		if l, ok := p.(*syntax.Lit); ok {
			opens += strings.Count(l.Value, "{")
		}
	}
	if opens > maxDepth {
		j.tooComplex = true
	}
	split := &syntax.Word{Parts: slices.Clone(w.Parts)}
	if opens == 0 || j.tooComplex || !syntax.SplitBraces(split) {
		return []*syntax.Word{w}
	}
	var out []*syntax.Word
	for one, err := range expand.BracesSeq(nil, split) {
		if err != nil || len(out) == maxWords {
			// The words that are left differ from the first only within the braces.
			rest := markData
			if lit := w.Lit(); lit != "" && !strings.ContainsAny(lit, `,\`) {
				rest = lit[:strings.Index(lit, "{")] + markName + lit[strings.LastIndex(lit, "}")+1:]
			}
			return append(out, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: rest}}})
		}
		out = append(out, one)
	}
	j.steps += len(out) / 16
	if sc.dialect == "sh" && len(out) > 1 {
		out = append(out, w) // some have no brace expansion
	}
	return out
}

// An expansion builds the words that one word of the text becomes.
type expansion struct {
	*judge
	sc            scope
	splits        bool
	done          []arg
	cur           arg
	text, escaped strings.Builder
	started, wild bool
}

func (e *expansion) word(w *syntax.Word) {
	parts := slices.Clone(w.Parts)
	// Brace expansion leaves a literal in pieces.
	for len(parts) > 1 {
		a, isA := parts[0].(*syntax.Lit)
		b, isB := parts[1].(*syntax.Lit)
		if !isA || !isB {
			break
		}
		parts = parts[1:]
		parts[0] = &syntax.Lit{Value: a.Value + b.Value}
	}
	for i, p := range parts {
		if l, ok := p.(*syntax.Lit); ok && i == 0 {
			e.unquoted(e.tilde(l.Value, len(parts) == 1))
		} else {
			e.part(p, false)
		}
	}
}

// tilde expands a leading ~, also in a word such as of=~/x, and returns the rest.
func (e *expansion) tilde(s string, whole bool) string {
	if name, rest, ok := strings.Cut(s, "=~"); ok && syntax.ValidName(name) {
		if e.sc.dialect != "bash" && e.sc.dialect != "" {
			e.quoted(name + "=" + markUsers)
			return rest
		}
		e.quoted(name + "=")
		s = "~" + rest
	}
	user, _, slash := strings.Cut(s, "/")
	if !strings.HasPrefix(user, "~") || !slash && !whole || strings.Contains(user, `\`) {
		return s
	}
	switch user {
	case "~":
		e.quoted(e.variable("HOME", e.sc).s)
	case "~+":
		e.quoted(e.variable("PWD", e.sc).s)
	case "~" + e.User:
		e.quoted(e.Home)
	default:
		e.quoted(someHome)
	}
	return s[len(user):]
}

func (e *expansion) part(p syntax.WordPart, quoted bool) {
	switch p := p.(type) {
	case *syntax.Lit:
		if quoted {
			e.quoted(unescapeQuoted(p.Value))
		} else {
			e.unquoted(p.Value)
		}
	case *syntax.SglQuoted:
		if p.Dollar {
			e.quoted(unescapeC(p.Value))
		} else {
			e.quoted(p.Value)
		}
	case *syntax.DblQuoted:
		e.started = true
		for _, inner := range p.Parts {
			e.part(inner, true)
		}
	case *syntax.ParamExp:
		if p.Param != nil && among(p.Param.Value, "@ *") && e.sc.params != nil && isPlain(p) && e.splits && (p.Param.Value == "@" || !quoted) {
			for i, a := range e.sc.params {
				if i > 0 {
					e.cut()
				}
				e.expanded(a, quoted)
				e.cur.split = e.cur.split || a.s == markData
			}
			return
		}
		e.expanded(e.parameter(p, e.sc), quoted)
		e.cur.split = e.cur.split || p.Index != nil && strings.Contains(e.text.String(), markData)
	case *syntax.CmdSubst:
		if p.TempFile || p.ReplyVar {
			e.note(untold("it substitutes a command that runs in the shell itself"))
		}
		out := e.list(p.Stmts, e.sc.subshell(), stream{}).out
		e.expanded(arg{s: out.value(), download: out.download}, quoted)
	case *syntax.ProcSubst:
		out := e.list(p.Stmts, e.sc.subshell(), stream{piped: p.Op == syntax.CmdOut, download: p.Op == syntax.CmdOut && e.forced[downloading] != ""}).out
		e.quoted("/dev/fd/63")
		e.cur.from, e.cur.download = out, e.cur.download || out.download
	case *syntax.ArithmExp:
		e.arithmetic(p.X, e.sc)
		e.quoted(markName)
	case *syntax.ExtGlob:
		// To zsh this may be a glob qualifier, which can run code.
		if strings.ContainsAny(p.Pattern.Value, "$`'\":+<>{/\\") {
			e.note(untold("its pattern could run a command"))
		}
		e.quoted(markName)
	default:
		e.note(untold("its syntax is not understood"))
		e.quoted(markData)
	}
}

// downloading is the entry in judge.forced that says a download is among the command's parts.
const downloading = "<download>"

func (e *expansion) quoted(s string) {
	if e.started = true; e.text.Len()+len(s) > 2*maxBytes {
		e.tooComplex = true
		return
	}
	e.text.WriteString(s)
	e.escaped.WriteString(pattern.QuoteMeta(s, 0))
}

func (e *expansion) unquoted(s string) {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '\\' && i+1 < len(s):
			i++
			e.quoted(s[i : i+1])
		case e.sc.dialect == "zsh" && strings.IndexByte("^#~", s[i]) >= 0 && (e.wild || s[i] != '~' && (!e.started || strings.HasSuffix(e.text.String(), "/"))):
			e.quoted(markName) // an operator of zsh's extended globs
		default:
			e.active(s[i])
		}
	}
}

// active adds a byte that globbing will act on.
func (e *expansion) active(b byte) {
	e.started, e.wild = true, e.wild || b == '*' || b == '?' || b == '['
	e.text.WriteByte(b)
	e.escaped.WriteByte(b)
}

// expanded adds the value of a variable or a substitution.
func (e *expansion) expanded(v arg, quoted bool) {
	flag := func() { e.cur.download, e.cur.spare = e.cur.download || v.download, e.cur.spare || v.spare }
	flag()
	e.steps += len(v.s) / 1024
	if quoted || !e.splits {
		e.quoted(v.s)
		return
	}
	if (e.sc.dialect == "zsh" || e.sc.dialect == "fish") && strings.ContainsAny(v.s, " \t*?[") {
		v.s = markData // these split and glob less, and by their settings
	}
	for _, b := range []byte(strings.ReplaceAll(v.s, markBelow, markLoose)) {
		if b == ' ' || b == '\t' || b == '\n' {
			e.cut()
			continue
		}
		flag()
		e.active(b)
		e.cur.split = e.cur.split || b == markData[0]
	}
}

// cut ends the current word.
func (e *expansion) cut() {
	if e.started {
		if e.cur.s = e.text.String(); e.wild && pattern.HasMeta(e.escaped.String(), 0) {
			e.cur.pattern = e.escaped.String()
		}
		e.done = append(e.done, e.cur)
	}
	e.text.Reset()
	e.escaped.Reset()
	e.cur, e.started, e.wild = arg{}, false, false
}

func (e *expansion) finish() []arg {
	e.cut()
	return e.done
}
