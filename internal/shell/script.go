package shell

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

const (
	maxCommand  = 1 << 20
	maxArgument = 120 << 10 // Linux passes no longer argument to a program
	noPagers    = "PAGER=cat GIT_PAGER=cat MANPAGER=cat SYSTEMD_PAGER=cat GH_PAGER=cat PSQL_PAGER=cat BAT_PAGER=cat AWS_PAGER="
	// stopsWhole ends the rest of a list even if the program that was running handles Ctrl+C.
	// A subshell of an interactive bash skips the INT trap then, so it looks for belay's word.
	stopsWhole = `trap 'exit 130' INT; [ -z "${BASH_VERSION-}" ] || [ -z "${__belay_dir-}" ] || ` +
		`trap '{ [[ ! -e $__belay_dir/stop$__belay_asked ]] || exit 130; } 2>/dev/null' DEBUG`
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
	if d.name == "pwsh" {
		return s.composePowerShell(c), nil
	}
	tag := newSecret()
	file := quotePOSIX(s.link.dir() + "/carry")
	save := "printf " + tag + "; __belay_dump"
	setUp := fmt.Sprintf("unset -f exit; export %s; { %s; } >|%s; trap %s EXIT; %s",
		noPagers, save, file, quotePOSIX("{ { "+save+"; } >>"+file+" || :; } 2>/dev/null"), stopsWhole)
	eval := "eval " + quotePOSIX(c.Text)
	if strings.HasPrefix(c.Text, "-") {
		eval = "eval " + quotePOSIX(" "+c.Text) // not an option of eval's
	}
	inChild := func(wrap []string, text, carry string) (script, error) {
		if len(text) > maxArgument {
			return script{}, tooLong(maxArgument)
		}
		child := s.childShell()
		argv := append(slices.Clone(wrap), child, "-c", text, path.Base(child))
		return script{text: d.job(c.Text, argv), carry: carry, whole: true}, nil
	}
	switch {
	case c.Wrap != nil:
		return inChild(c.Wrap, "export "+noPagers+"; "+eval, "")
	case d.viaChild:
		return inChild(nil, childDump+setUp+"; "+eval, tag)
	}
	s.mu.Lock()
	guarded := s.editor == nil
	s.mu.Unlock()
	shape := shapeOf(c.Text, state, guarded)
	if shape.fatal || shape.list && !shape.stateful {
		// The set-up is in a variable, since the shell lists a job by its text.
		text := fmt.Sprintf(`__belay_apart=%s; ( eval "$__belay_apart" 2>/dev/null; %s )`, quotePOSIX(setUp), eval)
		return script{text: text, carry: tag, whole: true}, nil
	}
	if guarded && shape.hides {
		eval = fmt.Sprintf(d.watch, eval)
	}
	return script{text: d.withoutPagers(state, eval), whole: !shape.list}, nil
}

// job runs argv so that the shell's list of jobs shows the command that it stands for.
func (d *dialect) job(command string, argv []string) string {
	name := d.quote(plain.Clip(plain.Line(command), 60))
	if d.viaChild {
		return "belay=" + name + " command " + d.words(argv...)
	}
	return fmt.Sprintf(`__belay_apart=%s; ( : %s; eval "$__belay_apart" )`, quotePOSIX("exec "+d.words(argv...)), name)
}

// composePowerShell notes the status inside the file, where a failed cmdlet still shows.
func (s *Session) composePowerShell(c host.Command) script {
	text := c.Text
	if c.Wrap != nil {
		text = "& " + s.dialect.words(append(slices.Clone(c.Wrap), s.program, "-NoProfile", "-Command", text)...)
	}
	return script{text: text + "\n\n$global:__belay.Status = $?"}
}

// withoutPagers turns pagers off for text alone. POSIX shells differ on whether an
// assignment before a builtin lasts, so the hooks put the variables back.
func (d *dialect) withoutPagers(state host.State, text string) string {
	var restore strings.Builder
	for pager := range strings.FieldsSeq(noPagers) {
		name, _, _ := strings.Cut(pager, "=")
		if value, set := state.Env[name]; set {
			fmt.Fprintf(&restore, d.export, name, d.quote(value))
		} else {
			fmt.Fprintf(&restore, d.unset, name)
		}
	}
	return "__belay_restore=" + quotePOSIX(restore.String()) + "; export " + noPagers + "; " + text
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
