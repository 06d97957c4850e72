package jail

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

// The Landlock ABIs that matter here.
const (
	MinABI      = 2 // before it, no file could be moved between directories
	truncateABI = 3
	SignalABI   = 6 // keeps signals inside
	SocketABI   = 9 // tells the host's Unix sockets from the command's own
)

const (
	accessWriteFile   = 1 << 1
	accessDirectories = 0x3ff0 // making, removing and moving entries of every kind
	accessTruncate    = 1 << 14
	accessHostSockets = 1 << 16
	scopeAll          = 3 // abstract sockets and signals
)

// ABI is the kernel's Landlock ABI, or 0 where Landlock is off.
func ABI() int {
	version, _ := open("", sysLandlockCreate, 0, 0, 1)
	return int(version)
}

// restrict takes from this thread, and so from the command, all means of undoing the view.
func restrict(plan Plan, writable []string) error {
	abi, _ := strconv.Atoi(plan.Arg(Landlock))
	filter := []byte(plan.Arg(Seccomp))
	if abi < MinABI || len(filter) == 0 {
		return errors.New("the plan is incomplete")
	}
	program := syscall.SockFprog{Len: uint16(len(filter) / syscall.SizeofSockFilter), Filter: (*syscall.SockFilter)(unsafe.Pointer(&filter[0]))}
	return errors.Join(
		raiseLoopback(),
		call("forbidding new privileges", syscall.SYS_PRCTL, prSetNoNewPrivs, 1),
		landlock(abi, writable),
		dropCapabilities(),
		// The other threads keep their rights, so nothing may trace this process or look into it.
		call("forbidding tracing", syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0),
		call("seccomp", syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, seccompModeFilter, uintptr(unsafe.Pointer(&program))),
	)
}

func raiseLoopback() error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer syscall.Close(fd)
	request := struct {
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP}
	return call("raising the loopback", syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))
}

// landlock stops what read-only mounts let through: named pipes, sockets and signals to the process group.
func landlock(abi int, writable []string) error {
	files := uint64(accessWriteFile)
	if abi >= truncateABI {
		files |= accessTruncate
	}
	attr := struct{ fs, net, scoped uint64 }{fs: files | accessDirectories}
	if abi >= SignalABI {
		attr.scoped = scopeAll
	}
	if abi >= SocketABI {
		attr.fs |= accessHostSockets // granted nowhere; the command's own sockets need no grant
	}
	ruleset, err := open("Landlock", sysLandlockCreate, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr))
	if err != nil {
		return err
	}
	defer syscall.Close(int(ruleset))
	allow := func(fd int, access uint64) error {
		rule := struct {
			access uint64
			fd     int32
		}{access, int32(fd)}
		return call("adding a Landlock rule", sysLandlockAddRule, ruleset, 1, uintptr(unsafe.Pointer(&rule)))
	}
	for _, path := range writable {
		fd, err := syscall.Open(path, oPath|syscall.O_CLOEXEC, 0)
		if err != nil {
			return &os.PathError{Op: "open", Path: path, Err: err}
		}
		if err := errors.Join(allow(fd, files|accessDirectories), syscall.Close(fd)); err != nil {
			return err
		}
	}
	// "> /dev/stderr" opens the terminal or log anew. A pipe takes no rule and needs none.
	_, _ = allow(syscall.Stdout, files), allow(syscall.Stderr, files)
	return call("enforcing Landlock", sysLandlockEnforce, ruleset)
}

// dropCapabilities leaves root what it needs to work on other users' files, and anyone else nothing.
func dropCapabilities() error {
	var keep uint32
	if os.Geteuid() == 0 {
		keep = 1<<capChown | 1<<capDACOverride | 1<<capFowner | 1<<capKill | 1<<capSetGID | 1<<capSetUID | 1<<capBindService
	}
	for c := range uintptr(64) {
		if keep>>c&1 != 0 {
			continue
		}
		if err := call("dropping capabilities", syscall.SYS_PRCTL, syscall.PR_CAPBSET_DROP, c); errors.Is(err, syscall.EINVAL) {
			break // past the kernel's last
		} else if err != nil {
			return err
		}
	}
	header := struct{ version, pid uint32 }{version: 0x20080522}
	sets := [2]struct{ effective, permitted, inheritable uint32 }{{effective: keep, permitted: keep}}
	return call("dropping capabilities", syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)))
}
