package policy

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Variables that steer the shell itself, exported or not.
const shellVariables = `PATH path CDPATH cdpath FPATH fpath module_path MODULE_PATH IFS HOME PWD OLDPWD ENV SHELL SHELLOPTS BASHOPTS BASH_* ZDOTDIR
	PS0 PS1 PS2 PS3 PS4 PROMPT* prompt RPROMPT* RPS1 RPS2 SPROMPT GLOBIGNORE EXECIGNORE HIST* histchars SAVEHIST TMOUT MAILPATH mailpath
	POSIXLY_CORRECT NULLCMD READNULLCMD *_functions functions aliases galiases saliases commands options fish_* _belay* __belay* BELAY_*
	RANDOM SRANDOM SECONDS OPTIND LINENO TMPPREFIX STTY ARGV0`

// Variables that, in a program's environment, can make it run, load or write something else.
const steeringVariables = `LD_* DYLD_* GIT_* *PAGER *EDITOR VISUAL BROWSER LESS* MORE MAN* GROFF_* XDG_* TMPDIR *PATH *_OPTIONS *OPTS *OPT *_OPT *FLAGS
	*CONFIG* *_CONF *RC *_COMMAND *_CMD *ASKPASS *_PROXY *_proxy *_HOST *_ENDPOINT* *_BASE_URL *HOME *_ROOT *STARTUP *LIB *_RSH *_PROGRAM *_PRELOAD
	VERSION_CONTROL SIMPLE_BACKUP_SUFFIX TAPE GZIP BZIP BZIP2 XZ_* ZIP UNZIP ZIPINFO PATCH_* GREP EGREP FGREP DIFF CMP MAGIC SSLKEYLOGFILE MALLOC_* GLIBC_*
	SYSTEMD_* DOCKER_* KUBE* HELM_* CLOUDSDK_* AWS_PROFILE AZURE_* GH_* TF_* BAT_* SSH_* SUDO_* NPM_* npm_* PIP_* PYTHON*PREFIX PYTHONWARNINGS PYTHONINSPECT
	PYTHONUSERBASE PERL5* RUST*_WRAPPER RUSTC RUSTUP_* CARGO_* GOTOOLCHAIN GOROOT GOENV GOPROXY GOCACHEPROG CC CXX MAKEFILES HOMEBREW_* AGENT_* LLM_*`

// steers reports whether a variable with this value changes what a program does beyond its text.
func steers(name, value string) bool {
	switch {
	case strings.HasSuffix(name, "PAGER") && (value == "" || value == "cat"), strings.HasSuffix(name, "EDITOR") && among(value, "true :"):
		return false
	case like(name, "GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS SYSTEMD_COLORS MANWIDTH"):
		return false
	}
	return like(name, shellVariables) || like(name, steeringVariables)
}

// variable is the value of a plain $name.
func (j *judge) variable(name string, sc scope) arg {
	if v, ok := j.forced[name]; ok {
		return arg{s: v}
	}
	if v, ok := sc.vars[name]; ok {
		return v
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && sc.params != nil {
		if slices.ContainsFunc(sc.params, func(a arg) bool { return a.s == markData }) {
			return arg{s: markData}
		}
		if n <= len(sc.params) {
			return sc.params[n-1]
		}
		return arg{}
	}
	value, exported := j.Env[name]
	switch {
	case name == "PWD":
		return arg{s: cmp.Or(sc.dir(), markUsers)}
	case among(name, "? $ ! # RANDOM UID EUID PPID SECONDS LINENO EPOCHSECONDS PIPESTATUS"):
		return arg{s: markName}
	case among(name, "@ *") && sc.params != nil, like(name, "_ REPLY OPTARG MAPFILE BASH_REMATCH BASH_COMMAND BASH_EXECUTION_STRING BASH_ARG* MATCH match"):
		return arg{s: markData}
	case sc.cleared, name == "OLDPWD":
	case name == "HOME" && j.Home != "":
		return arg{s: j.Home}
	case exported && !strings.ContainsAny(value, marks):
		return arg{s: value}
	case name == "USER" && j.User != "":
		return arg{s: j.User}
	}
	// A confined child shell would not have it.
	j.realShell = j.realShell || j.live() && !sc.spawned
	if exported || j.Assigned != nil && (j.Assigned(name) || !syntax.ValidName(name) && j.Assigned("@")) {
		return arg{s: markData}
	}
	if name == "SHELL" {
		return arg{s: markUsers + "/sh"}
	}
	return arg{s: markUsers}
}

func isPlain(p *syntax.ParamExp) bool {
	return !p.Excl && !p.Length && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil
}

// parameter is the value of ${…}.
func (j *judge) parameter(p *syntax.ParamExp, sc scope) arg {
	if p.Param == nil || !j.enter() {
		j.note(untold("its syntax is not understood"))
		return arg{s: markData}
	}
	defer j.leave()
	v := j.variable(p.Param.Value, sc)
	rough := v.renamed(markData)
	if v.s == markUsers {
		rough.s = markUsers
	}
	if p.Index != nil {
		if w, ok := p.Index.(*syntax.Word); !ok || !among(w.Lit(), "@ *") {
			j.arithmetic(p.Index, sc)
		}
		if v.s != markName {
			v = rough
		}
	}
	if p.Excl {
		if p.Names == 0 && p.Index == nil {
			j.evaluated(v)
		}
		v, rough.s = arg{s: markData}, markData
	}
	switch {
	case p.Length:
		return arg{s: markName}
	case p.Slice != nil:
		j.arithmetic(p.Slice.Offset, sc)
		j.arithmetic(p.Slice.Length, sc)
		return rough
	case p.Repl != nil:
		old, with := j.value(p.Repl.Orig, sc), j.value(p.Repl.With, sc)
		if v.known() && old.known() && with.known() && old.s != "" && !strings.ContainsAny(old.s+with.s, `*?[\#%&`) {
			if p.Repl.All && len(v.s)*len(with.s) < maxBytes {
				return v.renamed(strings.ReplaceAll(v.s, old.s, with.s))
			} else if !p.Repl.All {
				return v.renamed(strings.Replace(v.s, old.s, with.s, 1))
			}
		}
		if mayHoldOption(with.s) || strings.ContainsAny(with.s, "/ ") || strings.Contains(with.s, "..") {
			return v.renamed(markData)
		}
		if !v.known() && !strings.ContainsAny(v.s, "/"+markData+markUsers+markBelow+markLoose) {
			return v.renamed(markName)
		}
		return rough
	case p.Exp != nil:
		return j.operated(p, v, rough, sc)
	}
	return v
}

// operated is the value of ${name OP word}. Rough is what is known of any piece of v.
func (j *judge) operated(p *syntax.ParamExp, v, rough arg, sc scope) arg {
	word := j.value(p.Exp.Word, sc)
	switch op := p.Exp.Op; op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return v
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		j.assign(p.Param.Value, arg{s: markData}, sc, false)
		j.forced[p.Param.Value] = markData
		fallthrough
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		if v.known() && v.s != "" {
			return v
		}
		fallthrough
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if v.s == markUsers && !mayHoldOption(word.s) && !strings.ContainsAny(word.s, ";&|$`'\"()[{\n ") {
			return rough
		}
		return arg{s: markData, download: v.download || word.download}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		quoted := p.Exp.Word != nil && p.Exp.Word.Lit() == ""
		if v.known() && word.known() && len(v.s) < 1024 && !strings.Contains(word.s, "[") && (!quoted || !strings.ContainsAny(word.s, "*?")) && !strings.Contains(p.Exp.Word.Lit(), `\`) {
			return v.renamed(trimmed(v.s, word.s, op))
		}
		dir, name := path.Split(v.s)
		switch {
		case v.known() || strings.ContainsAny(v.s, markData+markUsers):
		case op == syntax.RemLargePrefix && word.s == "*/":
			return v.renamed(markName)
		case op == syntax.RemSmallSuffix && word.known() && strings.HasPrefix(word.s, ".") && !strings.Contains(word.s, "/"):
			if strings.ContainsAny(name, markBelow+markLoose) {
				return v.renamed(dir + markLoose)
			}
			return v.renamed(dir + markName)
		}
	case syntax.OtherParamOps:
		if word.s == "P" {
			j.note(untold("it expands a variable as a prompt, which can run commands"))
		}
	}
	return rough
}

// trimmed removes a prefix or suffix that fits a glob.
func trimmed(s, glob string, op syntax.ParExpOperator) string {
	flat := strings.NewReplacer("/", markData) // here * crosses slashes
	for n := range len(s) + 1 {
		if op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix {
			n = len(s) - n
		}
		cut, rest := s[:n], s[n:]
		if op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix {
			cut, rest = s[len(s)-n:], s[:len(s)-n]
		}
		if ok, _ := path.Match(flat.Replace(glob), flat.Replace(cut)); ok {
			return rest
		}
	}
	return s
}

func mayHoldOption(s string) bool {
	return strings.Contains(s, markData) || slices.ContainsFunc(strings.Fields(s), func(w string) bool { return w[0] == '-' })
}
