package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"belay/internal/hint"
	"belay/internal/sandbox/jail"
)

// landlockABI is a variable so that tests can play an older kernel.
var landlockABI = jail.ABI

const instead = "; until then belay asks before builds and scripts"

func probe() error {
	if nativeArch == 0 {
		return hint.Errorf("belay asks before builds and scripts instead", "commands cannot be confined on %s", runtime.GOARCH)
	}
	if landlockABI() < jail.MinABI {
		return hint.Errorf("use Linux 5.19 or later, with landlock in the lsm= boot option"+instead, "commands cannot be confined: Landlock is off or too old")
	}
	if plainlyAllowed() {
		return nil
	}
	return rehearse()
}

// plainlyAllowed spares most systems a rehearsal, which costs as much as confining a command.
// If it is wrong, the helper runs nothing and Blamed says so.
func plainlyAllowed() bool {
	status, _ := os.ReadFile("/proc/self/status")
	mounts, _ := os.ReadFile("/proc/self/mounts")
	// Containers filter system calls and cover parts of /proc.
	if !bytes.Contains(status, []byte("Seccomp:\t0")) || bytes.Count(mounts, []byte(" /proc/")) > bytes.Count(mounts, []byte(" /proc/sys/fs/binfmt_misc ")) {
		return false
	}
	// The child gets as far as a program that cannot exist only if it could make its mounts private.
	_, err := syscall.ForkExec(os.DevNull+"/none", []string{"none"}, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
	}})
	return errors.Is(err, syscall.ENOTDIR)
}

// rehearse builds a cell and runs nothing in it.
func rehearse() error {
	dir, err := os.MkdirTemp("", "belay-probe")
	if err != nil {
		return hint.Errorf("point TMPDIR at a writable directory"+instead, "confinement could not be tried: %w", err)
	}
	defer os.RemoveAll(dir)
	c := &Cell{dir: dir}
	var out []byte
	if err = c.write(nil); err == nil {
		cmd := exec.Command(c.argv[0], c.argv[1:]...)
		cmd.Dir = "/"
		out, err = cmd.CombinedOutput()
	}
	if err != nil {
		why, _, _ := strings.Cut(strings.TrimPrefix(string(out), jail.Failure), "\n")
		return hint.Errorf("allow user namespaces: see user.max_user_namespaces, on Ubuntu an AppArmor profile for belay with \"userns,\", "+
			"and in a container its seccomp profile and masked /proc"+instead, "commands cannot be confined: %s", cmp.Or(why, err.Error()))
	}
	return nil
}
