package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

// A sudoer keeps sudo's password in memory. It is used only while a channel opens.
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
			if err := h.sendSudoPassword(ctx, c, tries); err != nil {
				return err
			}
			tries++
		default:
			_, _ = said.Write(p.data)
		}
	}
}

func (h *Host) sendSudoPassword(ctx context.Context, c *channel, tries int) (err error) {
	password := cmp.Or(h.sudo.password, h.opts.Password)
	if password == "" || tries > 0 {
		password, err = h.opts.Ask.Ask(ctx, event.Question{
			Text: "sudo password of " + plain.Line(h.first.user+" on "+h.Name()) + ", for undo to reach root's files:", Secret: true,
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
