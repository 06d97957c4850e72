package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/hint"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// seatbelt allows only what it names; a later rule beats an earlier one. macOS has one loopback for
// everybody, so a command's own ports cannot be told from the host's, and it gets none.
const seatbelt = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.logger"))
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow file-ioctl (literal "/dev/tty") (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))
(deny file-ioctl (ioctl-command TIOCSTI))
(allow system-socket (socket-domain AF_UNIX))
`

func probe() error {
	if out, err := exec.Command(sandboxExec, "-p", seatbelt, "/usr/bin/true").CombinedOutput(); err != nil {
		return hint.Errorf("Seatbelt does not start inside another sandbox; belay asks before builds and scripts instead",
			"commands cannot be confined: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

func (c *Cell) confine(_ Spec, l layout) error {
	if withinAny(l.workspace, l.hidden) {
		return hint.Errorf(unconfinedHint, "the workspace %q lies among credentials", l.workspace)
	}
	// There are no layers here, so tools are pointed at caches of the workspace's own.
	cache, err := storeFor(l.store, "cache", l.workspace)
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("/private/tmp", "belay-")
	if err != nil {
		return err
	}
	c.release = func() { _ = os.RemoveAll(temp) }
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	profile := []byte(seatbelt)
	rule := func(rule string, paths ...string) {
		for _, path := range paths {
			profile = fmt.Appendf(profile, rule+"\n", `"`+quote(path)+`"`)
		}
	}
	rule("(allow file-write* (subpath %s))", l.workspace, temp)
	rule("(allow network-bind network-inbound network-outbound (subpath %s))", temp)
	rule("(deny file-write* file-link (subpath %s))", l.readOnly...)
	rule("(deny file-read* file-write* file-link (subpath %s))", l.hidden...)
	rule("(allow file-read-metadata (literal %s))", filepath.Dir(l.store), l.store)
	rule("(allow file-read* file-write* (subpath %s))", cache)
	rule("(deny file-link (require-not (subpath %s)))", l.workspace)
	path := filepath.Join(c.dir, "profile.sb")
	c.argv = []string{"/usr/bin/env"}
	for _, name := range l.unset {
		c.argv = append(c.argv, "-u", name)
	}
	c.argv = append(c.argv, "TMPDIR="+temp, "XDG_CACHE_HOME="+cache, "GOCACHE="+cache+"/go-build", "npm_config_cache="+cache+"/npm",
		"CLANG_MODULE_CACHE_PATH="+cache+"/clang", sandboxExec, "-f", path)
	return os.WriteFile(path, profile, 0o600)
}

// ended is always true: Seatbelt gives no way to follow a command's children.
func (*Cell) ended(time.Duration) bool { return true }
