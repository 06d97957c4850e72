package box

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"belay/internal/hint"
)

const (
	self         = "/proc/self/exe"
	nobody       = 65534
	user         = 1000
	maxProcesses = 2048
)

func mapping(inside, outside int) []syscall.SysProcIDMap {
	return []syscall.SysProcIDMap{{ContainerID: inside, HostID: outside, Size: 1}}
}

// Command returns the command that runs Main's argument in a new box, with the command's standard streams.
func Command(ctx context.Context, s Spec) (*exec.Cmd, error) {
	uid, gid, root := os.Geteuid(), os.Getegid(), os.Geteuid() == 0
	// Root keeps its rights over /proc/sys and its own files even in a namespace, so it lends another identity.
	if root {
		uid, gid = nobody, nobody
	}
	if root && s.Disk != "" {
		if err := os.Chown(s.Disk, uid, gid); err != nil {
			return nil, err
		}
	}
	spec, err := json.Marshal(s)
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Dir = []string{builder, string(spec)}, "/"
	cmd.Env = []string{"HOME=" + Home, "USER=user", "SHELL=/bin/bash", "PATH=/usr/bin:/bin:/usr/sbin:/sbin", "LANG=C.UTF-8", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		UidMappings: mapping(0, uid), GidMappings: mapping(0, gid), GidMappingsEnableSetgroups: root,
		Credential: &syscall.Credential{NoSetGroups: !root},
		Setsid:     true, Pdeathsig: unix.SIGKILL,
	}
	return cmd, err
}

// build is the box's first process. It makes the box, starts the tenant and collects orphans until that ends.
func build() error {
	var s Spec
	if err := json.Unmarshal([]byte(os.Args[1]), &s); err != nil {
		return err
	}
	for _, step := range []func() error{s.mount, raiseLoopback, limit} {
		if err := step(); err != nil {
			return hint.Errorf("it needs Linux 5.12 or later, user namespaces, and lent paths that any user can reach", "cannot make the box: %w", err)
		}
	}
	// Under nohup the tenant would inherit these ignored. A signal that is caught here is back to its default there.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT)
	// In a further user namespace the tenant has no say over the mounts.
	pid, err := syscall.ForkExec(self, []string{tenant}, &syscall.ProcAttr{
		Dir: Home, Env: os.Environ(), Files: []uintptr{0, 1, 2},
		Sys: &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER, UidMappings: mapping(user, 0), GidMappings: mapping(user, 0)},
	})
	for err == nil || err == unix.EINTR { //nolint:errorlint // a bare errno
		var status unix.WaitStatus
		var ended int
		if ended, err = unix.Wait4(-1, &status, 0, nil); ended == pid {
			os.Exit(status.ExitStatus())
		}
	}
	return err
}

func limit() error {
	unix.Umask(0o022)
	return unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: maxProcesses, Max: maxProcesses})
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// A tree is the new root while it is put together. It keeps the first error.
type tree struct{ err error }

// The new root is laid over a directory that every system has, and that nothing is lent from.
const staging = "/sys"

func (t *tree) do(what string, step func() error) {
	if t.err != nil {
		return
	}
	if err := step(); err != nil {
		t.err = fmt.Errorf("%s: %w", what, err)
	}
}

func (t *tree) fresh(kind, path, options string) {
	t.do(path, func() error { return os.MkdirAll(staging+path, 0o755) })
	t.do(path, func() error { return unix.Mount(kind, staging+path, kind, unix.MS_NOSUID, options) })
}

func (t *tree) write(path, text string) {
	t.do(path, func() error { return os.MkdirAll(filepath.Dir(staging+path), 0o755) })
	t.do(path, func() error { return os.WriteFile(staging+path, []byte(text), 0o644) })
}

func (t *tree) link(target, path string) {
	t.do(path, func() error { return os.Symlink(target, staging+path) })
}

func (t *tree) bind(from, path string) {
	if info, err := os.Stat(from); err == nil && info.IsDir() {
		t.do(path, func() error { return os.MkdirAll(staging+path, 0o755) })
	} else if _, err := os.Stat(staging + path); err != nil {
		t.write(path, "")
	}
	t.do(from, func() error { return unix.Mount(from, staging+path, "", unix.MS_BIND|unix.MS_REC, "") })
}

func (t *tree) seal(path string, flags uint) {
	t.do(path, func() error {
		return unix.MountSetattr(unix.AT_FDCWD, staging+path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	})
}

func (t *tree) lend(path string) {
	t.bind(path, path)
	t.seal(path, unix.AT_RECURSIVE)
}

func (s Spec) mount() error {
	var t tree
	t.do("/", func() error { return unix.Mount("", "/", "", unix.MS_PRIVATE|unix.MS_REC, "") })
	t.fresh("tmpfs", "/", "mode=755")
	t.fresh("proc", "/proc", "")
	t.fresh("tmpfs", "/tmp", "size=1g")
	if t.fresh("tmpfs", Home, "size=1g,mode=755"); s.Disk != "" {
		t.bind(s.Disk, Home)
	}
	for _, path := range []string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"} {
		if target, err := os.Readlink(path); err == nil {
			t.link(target, path)
		} else if _, err := os.Stat(path); err == nil {
			t.lend(path)
		}
	}
	for _, path := range s.ReadOnly {
		t.lend(path)
	}
	for name, line := range map[string]string{"passwd": "user:x:%[1]d:%[1]d::" + Home + ":/bin/bash\n", "group": "user:x:%d:\n"} {
		t.write("/run/"+name, fmt.Sprintf(line, user))
		t.bind(staging+"/run/"+name, "/etc/"+name)
		t.seal("/etc/"+name, 0)
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		t.bind("/dev/"+name, "/dev/"+name)
	}
	t.fresh("tmpfs", "/dev/shm", "size=256m")
	t.fresh("devpts", "/dev/pts", "ptmxmode=666")
	for name, target := range map[string]string{"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"} {
		t.link(target, "/dev/"+name)
	}
	t.seal("/", 0)
	t.do("the new root", func() error { return os.Chdir(staging) })
	t.do("the new root", func() error { return unix.PivotRoot(".", ".") })
	t.do("the old root", func() error { return unix.Unmount(".", unix.MNT_DETACH) })
	return t.err
}
