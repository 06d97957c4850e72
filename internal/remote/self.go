package remote

import (
	"cmp"
	"context"
	"os"

	"belay/internal/host"
	"belay/internal/undo/files"
)

// LocalSudo is this machine's files with root's rights, for undoing what a command does through sudo.
// It starts nothing until it is used, and then asks o.Ask for a password if sudo wants one.
// For root, and on Windows, it is files.Local. release ends root's shell.
func LocalSudo(o Options) (system files.System, release func()) {
	if os.Geteuid() <= 0 {
		return files.Local(), func() {}
	}
	o.fillIn()
	h := newHost(Target{Name: host.LocalName}, o, self{o.Env})
	h.first.user = cmp.Or(getenv(o.Env, "USER"), "you")
	return h.UndoFiles(true), h.pool.close
}

// self is the transport to this machine.
type self struct{ env []string }

func (self) connect(context.Context) (bool, error) { return false, nil }

func (self) shell() []string { return []string{"/bin/sh"} }

func (self) terminal(script string) []string { return []string{"/bin/sh", "-c", script} }

// environ has a fixed PATH: the user's may hold a project's directories, and must not choose what root runs.
func (s self) environ() []string {
	return []string{
		"PATH=/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin:/run/wrappers/bin:/run/current-system/sw/bin",
		"HOME=" + getenv(s.env, "HOME"),
	}
}

func (self) explain(said string) error {
	return clientError(Target{Name: host.LocalName}, said, "belay needs /bin/sh", nil)
}

func (self) close() {}
