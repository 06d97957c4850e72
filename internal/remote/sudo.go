package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

// A sudoer keeps sudo's password in memory. Whoever uses it holds the pool's opening token.
type sudoer struct{ password string }

// elevate replaces a channel's shell with root's. Nothing else is sent until
// that shell answers, so the password and the script cannot be taken for each other.
func (h *Host) elevate(ctx context.Context, c *channel) error {
	c.send(`exec sudo -S -p "$(_mark password; echo .)" /bin/sh -c ` +
		plain.Quote(`printf '\036%s\n' `+c.nonce+`root; exec /bin/sh`))
	said := host.NewCapture(1 << 10)
	for tries := 0; ; {
		p, err := c.next(ctx)
		switch {
		case errors.Is(err, errLost):
			h.sudo.password = ""
			return hint.Errorf("undo of root's files needs the right to run sh through sudo, without a terminal",
				"sudo failed on %s: %s", h.Name(), plain.Line(strings.Trim(said.String(), ".\n")))
		case err != nil:
			return err
		case p.kind == "root":
			_, err := c.greet(ctx)
			return err
		case p.kind == "password":
			if err := h.sendSudoPassword(ctx, c, tries, ", for undo to reach root's files"); err != nil {
				return err
			}
			tries++
		default:
			_, _ = said.Write(p.data)
		}
	}
}

func (h *Host) sendSudoPassword(ctx context.Context, c *channel, tries int, why string) (err error) {
	password := cmp.Or(h.sudo.password, h.opts.Password)
	if password == "" || tries > 0 {
		password, err = h.opts.Ask.Ask(ctx, event.Question{
			Text: "sudo password of " + plain.Line(h.first.user+" on "+h.Name()) + why + ":", Secret: true,
		})
	}
	if errors.Is(err, event.ErrNobody) {
		return hint.Errorf("run this in a terminal, or allow sudo without a password", "sudo on %s wants a password, and %w", h.Name(), err)
	}
	if err != nil {
		return err
	}
	// What followed a line break would reach root's shell.
	if strings.ContainsAny(password, "\r\n") {
		return errors.New("a sudo password cannot hold a line break")
	}
	h.sudo.password = password
	_, err = io.WriteString(c.stdin, password+"\n")
	return err
}

// parse returns nil for what is not bash, or may be nested too deeply for the parser.
func parse(text string) *syntax.File {
	if strings.Count(text, "(")+strings.Count(text, "{") > 10000 {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	return file
}

func isSudo(call *syntax.CallExpr) bool {
	return len(call.Args) > 1 && strings.HasSuffix("/"+call.Args[0].Lit(), "/sudo")
}

// callsSudo reports whether text runs a sudo that would ask a terminal for its password.
func callsSudo(text string) (found bool) {
	file := parse(text)
	if file == nil {
		return false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && isSudo(call) {
			found = found || !slices.Contains([]string{"-n", "-S", "-A", "--non-interactive", "--stdin", "--askpass"}, call.Args[1].Lit())
		}
		return !found
	})
	return found
}

// signIn goes before such a command. With no terminal, sudo remembers a password for the shell that
// called it, so the command needs none and cannot read it. An empty line lets the command try without.
// Both probes are needed: -v asks even a user who has NOPASSWD: ALL beside a group's rule, and any
// command asks even one who may not run it.
func (c *channel) signIn() string {
	mark := `printf '\036%s\n' ` + c.nonce
	return `{ case $(LC_ALL=C; export LC_ALL; sudo -n -v 2>&1 || sudo -n true 2>&1) in *required*required*) ` +
		`while ` + mark + `password; IFS= read -r _p && [ -n "$_p" ]; do printf '%s\n' "$_p" | sudo -S -v && break; done; unset _p;; ` +
		`esac; ` + mark + `signed; } 2>/dev/null; `
}

const maxSudoTries = 3

// answerSudo gives signIn its line. Its only error is the user's Ctrl+C.
func (j *job) answerSudo(ctx context.Context) error {
	release, err := hold(ctx, j.host.pool.opening)
	if err != nil {
		return err
	}
	defer release()
	if j.sudoTries++; j.sudoTries <= maxSudoTries {
		if err := j.host.sendSudoPassword(ctx, j.channel, j.sudoTries-1, ""); err == nil || errors.Is(err, context.Canceled) {
			return err
		}
	}
	j.host.sudo.password, j.inner.declined = "", true
	_, _ = io.WriteString(j.channel.stdin, "\n") // a lost link shows in the output
	return nil
}

// answerFor returns what answers p, if that asks for sudo's password.
func (j *job) answerFor(p piece) func(context.Context) error {
	switch {
	case p.kind == "password" && j.feedAt == "signed":
		return j.answerSudo
	case p.kind == "askpass" && j.inner.askpass != "" && strings.HasPrefix(p.text, j.inner.askpass+"."):
		return func(ctx context.Context) error { return j.answerInnerSudo(ctx, p.text) }
	}
	return nil
}
