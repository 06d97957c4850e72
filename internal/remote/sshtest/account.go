//go:build unix

package sshtest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"sync"

	"golang.org/x/crypto/bcrypt"

	"belay/internal/plain"
)

var canIsolate = sync.OnceValue(func() bool {
	return os.Getuid() == 0 && exec.Command("unshare", "-m", "mount", "-t", "tmpfs", "none", "/run").Run() == nil
})

func (s *Server) makeAccount(o Options) error {
	if err := errors.Join(os.Chmod(s.Dir, 0o755), os.Mkdir(s.Home, 0o755)); err != nil {
		return err
	}
	if s.isolated = canIsolate(); s.isolated {
		return s.writeAccount(o)
	}
	if os.Getuid() == 0 || o.Shell != "" || o.Auth != "" || o.Sudo != "" || o.Programs != nil {
		return fmt.Errorf("%w: an account of its own needs root and a mount namespace", ErrUnavailable)
	}
	me, err := user.Current()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	s.User, s.UID = me.Username, os.Getuid()
	return nil
}

func (s *Server) writeAccount(o Options) error {
	s.User, s.UID = "tester", 54321
	shell, err := s.findShell(cmp.Or(o.Shell, "bash"))
	if err == nil && o.Sudo != "" {
		_, err = exec.LookPath("sudo")
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(s.Password), bcrypt.MinCost)
	if err != nil {
		return err
	}
	const pam = "auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n"
	rule := map[string]string{"nopasswd": "tester ALL=(ALL) NOPASSWD: ALL\n", "password": "tester ALL=(ALL) ALL\n"}[o.Sudo]
	return errors.Join(
		os.Chown(s.Home, s.UID, s.UID),
		s.write(map[string]string{
			"etc/passwd": "root:x:0:0::/root:/bin/sh\nsshd:x:54320:65534::/run/sshd:/bin/false\n" +
				fmt.Sprintf("tester:x:%d:%[1]d::%s:%s\n", s.UID, s.Home, shell),
			"etc/group":       fmt.Sprintf("root:x:0:\ntty:x:5:\ntester:x:%d:\n", s.UID),
			"etc/pam.d/other": pam,
		}, 0o644),
		s.write(map[string]string{
			"etc/shadow":  "root:*:1::::::\ntester:" + string(hash) + ":1::::::\n",
			"etc/sudoers": "Defaults !fqdn, !lecture, !syslog\n" + rule,
		}, 0o440))
}

func (s *Server) findShell(name string) (string, error) {
	if name != "ash" {
		return exec.LookPath(name)
	}
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		return "", err
	}
	return s.Dir + "/ash", os.Symlink(busybox, s.Dir+"/ash")
}

// isolate runs argv where the server's account files hide the machine's, and logins leave no record.
func (s *Server) isolate(o Options, argv ...string) []string {
	if !s.isolated {
		return argv
	}
	script := `set -e
mount -t tmpfs -o mode=755 none /run; mkdir /run/sshd
[ ! -d /var/log ] || mount -t tmpfs none /var/log
for f in passwd group shadow sudoers pam.d; do [ ! -e /etc/$f ] || mount --bind "$0/etc/$f" /etc/$f; done
`
	for file, standIn := range o.Programs {
		script += plain.Quote("test", "!", "-e", file) + " || " + plain.Quote("mount", "--bind", standIn, file) + "\n"
	}
	return append([]string{"unshare", "-m", "sh", "-c", script + `exec "$@"`, s.Dir}, argv...)
}
