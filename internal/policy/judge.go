package policy

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// The limits of judging. Past the first three a command is TooComplex; past the others its write-set is Hidden.
const (
	maxBytes   = 256 << 10
	maxDepth   = 32     // substitutions, blocks, wrappers and inner scripts within one another
	maxSteps   = 20_000 // statements, counting each turn of a loop that is followed
	maxWords   = 4096   // from one brace or glob
	maxLookups = 10_000 // calls of Files
	maxDirs    = 4      // directories that the shell may be in at one point
	maxTurns   = 64     // items of a loop that are followed one by one
)

// A judge holds what is learnt while one command is read.
type judge struct {
	Context
	files *fileView
	parts []Part

	depth, steps int
	tooComplex   bool
	realShell    bool
	forced       map[string]string       // variables assigned inside an expansion
	functions    map[string]*syntax.Stmt // defined by the command itself; nil while it is being followed
	expanding    map[string]bool         // aliases
	assigned     []string
	jumped       []scope // where break and continue left the loop that is being judged

	// What the command has done so far to the files that it is judged against.
	changed   bool     // a listing may be out of date
	dashed    bool     // a name that looks like an option has appeared
	madeHead  bool     // a file called HEAD has appeared, which can make a directory a repository
	oddGlobs  bool     // the rules of globbing have been changed
	unsettled []string // trees in which links may have appeared
	doors     []string // links that now lead out of the workspace, or to a protected place
}

func newJudge(c Context) *judge {
	return &judge{
		Context: c, files: newFileView(c.Files),
		forced: map[string]string{}, functions: map[string]*syntax.Stmt{}, expanding: map[string]bool{},
	}
}

// Judge says what a command would do.
func Judge(command string, c Context) (v Verdict) {
	// Text from a model must not bring down the user's terminal, nor run because judging it failed.
	defer func() {
		if fault := recover(); fault != nil {
			v = untold(fmt.Sprintf("belay failed to judge it (%v); write it more plainly", fault))
			v.TooComplex = true
		}
	}()
	return judgeText(command, c)
}

func judgeText(command string, c Context) Verdict {
	j := newJudge(c)
	switch {
	case len(command) > maxBytes:
		j.tooComplex = true
	case c.Shell == "pwsh":
		j.powerShell(command)
	default:
		j.script(j.withoutControls(command), scope{dirs: []string{c.Dir}, dialect: c.Shell}, stream{})
	}
	if j.tooComplex {
		v := untold(fmt.Sprintf("it is too long or too deeply nested to judge (the limits are %d KB, %d levels and %d steps); put it in a script, or split it", maxBytes>>10, maxDepth, maxSteps))
		v.TooComplex = true
		j.note(v)
	}
	if j.realShell {
		j.note(Verdict{realShell: true})
	}
	v := sum(strings.TrimSpace(command), j.parts)
	v.Assigns = j.assigned
	return v
}

// JudgeFiles judges a file tool by the paths that it reads and writes.
func JudgeFiles(tool string, reads, writes []string, c Context) Verdict {
	j := newJudge(c)
	k := &call{judge: j, sc: scope{dirs: []string{c.Dir}}, name: tool, part: &Part{Names: []string{tool}, Kind: tool}}
	for _, p := range reads {
		k.read(arg{s: c.Abs(p), literal: true})
	}
	for _, p := range writes {
		k.write(arg{s: c.Abs(p), literal: true}, content|parents)
		// A pattern that fits one of several files must not allow the rest.
		if real := k.settle(c.Abs(p), follows); real != "" && len(writes) == 1 {
			k.part.Names = append(k.part.Names, tool+" "+real)
		}
	}
	return sum("", []Part{*k.part})
}

// withoutControls blanks the characters that a terminal or a shell might act on, and that stand for unknown text here.
func (j *judge) withoutControls(text string) string {
	isControl := func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r == unicode.MaxASCII }
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	j.note(untold("it holds control characters"))
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return ' '
		}
		return r
	}, text)
}

// script judges shell text. A shell runs the lines before a syntax error, so those are judged too.
func (j *judge) script(text string, sc scope, in stream) outcome {
	if j.steps += len(text) / 64; j.steps > maxSteps {
		j.tooComplex = true
		return both(sc)
	}
	stmts, err := parse(text, syntax.LangBash)
	if err != nil {
		j.note(untold("its syntax is not understood"))
		if more, _ := parse(text, syntax.LangZsh); len(more) > len(stmts) {
			stmts = more
		}
	}
	if what := foreignSyntax(stmts, text, sc.dialect); what != "" {
		j.note(untold(sc.dialect + " reads " + what + " in its own way"))
	}
	outer := sc.source
	sc.source = text
	o := j.list(stmts, sc, in)
	o.ok.source, o.failed.source = outer, outer
	return o
}

func parse(text string, lang syntax.LangVariant) (stmts []*syntax.Stmt, err error) {
	for s, failure := range syntax.NewParser(syntax.Variant(lang), syntax.KeepComments(true)).StmtsSeq(strings.NewReader(text)) {
		if failure != nil {
			err = failure
		} else if err == nil {
			stmts = append(stmts, s)
		}
	}
	return stmts, err
}

// enter counts a step down into nested syntax. If it reports true, the caller must leave.
func (j *judge) enter() bool {
	if j.steps++; j.depth >= maxDepth || j.steps > maxSteps {
		j.tooComplex = true
		return false
	}
	j.depth++
	return true
}

func (j *judge) leave() { j.depth-- }

// note records a finding that belongs to no simple command, so that no rule's pattern allows it.
func (j *judge) note(v Verdict) { j.parts = append(j.parts, Part{Verdict: v}) }

// live reports whether commands run in a shell that the user goes on using.
func (j *judge) live() bool { return j.Aliases != nil }

// local reports whether looking at files is cheap.
func (j *judge) local() bool { return j.BelayHome != "" }

// untold is the verdict on something whose effects are not known, and that is not to run unasked even if confined.
func untold(reason string) Verdict {
	return Verdict{Class: Escapes, Reason: reason, Hidden: true, HiddenOutside: true}
}

// show makes text from a command fit for a reason.
func show(s string) string {
	s = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '…'
		}
		return r
	}, s)
	if r := []rune(s); len(r) > 80 {
		return string(r[:80]) + "…"
	}
	return s
}

// among reports whether word is in a list separated by white space.
func among(word, list string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}

// like reports whether word fits any pattern of a list separated by white space.
func like(word, patterns string) bool {
	for p := range strings.FieldsSeq(patterns) {
		if fits(p, word) {
			return true
		}
	}
	return false
}

func isAbs(p string) bool { return path.IsAbs(p) || len(p) > 2 && p[1] == ':' && p[2] == '/' }
