package tool

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"belay/internal/gate"
	"belay/internal/host"
	"belay/internal/plain"
)

const (
	maxScriptOutput = 4 << 20
	systemPath      = "/usr/local/bin:/usr/bin:/bin"
	// scriptMark starts every script, which lets list_processes leave itself out.
	scriptMark = ": belay-tool"
)

// A script is a tool's own fixed way of looking at a host.
type script struct {
	posix      string // for any sh, with GNU, BSD or busybox programs
	powershell string // for Windows
}

// Side returns the host on which h's target runs commands off the screen: h itself, unless it is a wrapped remote shell.
func Side(h host.Host) host.Host {
	if wrapped, ok := h.(interface{ Side() host.Host }); ok && wrapped.Side() != nil {
		return wrapped.Side()
	}
	return h
}

// run returns what a script printed on both streams. It leaves the user's shell as it was.
func (c call) run(ctx context.Context, s script) (string, error) {
	text := scriptMark + "; PATH=" + plain.Quote(c.searchPath()) + "; export PATH; exec 2>&1 </dev/null\n" + s.posix
	h := Side(c.host)
	if c.local() {
		o := host.LocalOptions{Dir: c.state.Dir, Shell: "/bin/sh", Env: []string{}}
		if c.info.OS == "windows" {
			o.Shell, text = "powershell", s.powershell
		}
		for name, value := range c.state.Env {
			o.Env = append(o.Env, name+"="+value)
		}
		var err error
		if h, err = host.NewLocal(o); err != nil {
			return "", err
		}
	} else {
		text = plain.Quote("/bin/sh", "-c", text)
	}
	r, err := h.Run(ctx, host.Command{Text: text, MaxOutput: maxScriptOutput})
	if err == nil && r.Interrupted {
		err = fmt.Errorf("it was stopped before it had finished: %w", cmp.Or(ctx.Err(), context.Canceled))
	}
	return r.Stdout + r.Stderr, err
}

// searchPath is the shell's PATH without the project's own directories: a script
// runs unasked and unconfined, so it must not start a program that a model wrote.
func (c call) searchPath() string {
	var dirs []string
	inProject := !host.Within(c.state.Home, c.state.Dir)
	for dir := range strings.SplitSeq(cmp.Or(c.state.Env["PATH"], systemPath), ":") {
		own := inProject && host.Within(dir, c.state.Dir) || strings.HasSuffix(dir, "/node_modules/.bin") ||
			dir == c.state.Env["VIRTUAL_ENV"]+"/bin"
		if path.IsAbs(dir) && !own || slices.Contains(strings.Split(systemPath, ":"), dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(append(dirs, "/usr/sbin", "/sbin"), ":")
}

// looking plans a script that changes nothing and reads none of the user's files.
func (c call) looking(s script, present func(output string) string) gate.Action {
	return gate.Action{Title: c.tool, Do: func(ctx context.Context) (string, error) {
		output, err := c.run(ctx, s)
		if err != nil {
			return "", err
		}
		return present(output), nil
	}}
}

// command joins words into a command for the user's shell, in which each stays one literal word.
func (c call) command(words ...string) string {
	if c.state.Shell != "pwsh" {
		return plain.Quote(words...)
	}
	quoted := make([]string, len(words))
	for i, w := range words {
		if quoted[i] = w; plain.Quote(w) != w || strings.ContainsAny(w, "@,") {
			quoted[i] = quotePowerShell(w)
		}
	}
	if quoted[0] != words[0] {
		quoted[0] = "& " + quoted[0]
	}
	return strings.Join(quoted, " ")
}

// quotePowerShell doubles curly quotes too, which PowerShell takes for straight ones.
func quotePowerShell(word string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(word) + "'"
}
