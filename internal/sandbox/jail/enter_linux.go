package jail

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
)

// insideFlag marks the second helper, which is process 1 of the new namespaces.
const insideFlag = "--confined-init"

func init() { Enter() }

// Enter never returns in a helper, and does nothing in any other process.
func Enter() {
	if len(os.Args) < 3 || os.Args[1] != Flag && os.Args[1] != insideFlag {
		return
	}
	// Capabilities, Landlock, seccomp and the parent-death signal all belong to a thread.
	runtime.LockOSThread()
	stage := outside
	if os.Args[1] == insideFlag {
		stage = inside
	}
	code, err := stage(os.Args[2], os.Args[3:])
	if err != nil {
		_, _ = os.Stderr.WriteString(Failure + err.Error() + "\n")
		code = ExitFailure
	}
	syscall.Exit(code)
}

// outside makes the namespaces, and stands for the command in the shell's eyes.
func outside(cell string, argv []string) (int, error) {
	plan, err := readPlan(cell)
	if err != nil {
		return 0, err
	}
	// A descriptor that the shell left open would be a way out.
	if err := call("close_range", sysCloseRange, 3, 1<<32-1, closeRangeCloexec); err != nil {
		return 0, err
	}
	lock, err := syscall.Open(cell+"/"+PlanFile, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err == nil {
		err = syscall.Flock(lock, syscall.LOCK_SH)
	}
	if err != nil {
		return 0, os.NewSyscallError("locking the plan", err)
	}
	var report [2]int
	if err := syscall.Pipe2(report[:], syscall.O_CLOEXEC); err != nil {
		return 0, os.NewSyscallError("pipe", err)
	}
	attr := &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid == 0 {
		attr.UidMappings, attr.GidMappings, attr.GidMappingsEnableSetgroups = everyID("uid_map"), everyID("gid_map"), maySetGroups()
	} else {
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{capChown, capDACOverride, capFowner, capSetPCap, capNetAdmin, capSysAdmin}
	}
	pid, err := syscall.ForkExec("/proc/self/exe", append([]string{"belay", insideFlag, cell}, argv...),
		&syscall.ProcAttr{Env: environment(plan), Files: []uintptr{0, 1, 2, uintptr(lock), uintptr(report[1])}, Sys: attr})
	if err != nil {
		return 0, os.NewSyscallError("making namespaces", err)
	}
	go relay(listen(), pid)
	_ = syscall.Close(report[1])
	said, _ := io.ReadAll(os.NewFile(uintptr(report[0]), "report"))
	if len(said) == 0 {
		return await(pid)
	}
	if len(said) > 1 {
		_ = os.WriteFile(cell+"/"+ReportFile, said[1:], 0o600)
	}
	return int(said[0]), nil
}

func readPlan(cell string) (Plan, error) {
	data, err := os.ReadFile(cell + "/" + PlanFile)
	if err != nil {
		return nil, err
	}
	return Decode(string(data))
}

func environment(plan Plan) []string {
	for _, s := range plan {
		if s.Op == Unset {
			_ = syscall.Unsetenv(s.Arg)
		}
	}
	return syscall.Environ()
}

// everyID maps each id that exists here to itself, so that root can work in anybody's workspace.
func everyID(file string) []syscall.SysProcIDMap {
	data, _ := os.ReadFile("/proc/self/" + file)
	var ids []syscall.SysProcIDMap
	for f := fields(string(data), ' ', '\n'); len(f) >= 3; f = f[3:] {
		first, _ := strconv.Atoi(f[0])
		size, _ := strconv.Atoi(f[2])
		ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return ids
}

func maySetGroups() bool {
	data, _ := os.ReadFile("/proc/self/setgroups")
	return string(data) == "allow\n"
}

func listen() <-chan os.Signal {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	return signals
}

// relay passes on requests to end. The keyboard's signals reach the whole process group by themselves.
func relay(signals <-chan os.Signal, pid int) {
	for s := range signals {
		if s == syscall.SIGTERM || s == syscall.SIGHUP {
			_ = syscall.Kill(pid, s.(syscall.Signal))
		}
	}
}

// await reaps children until pid has ended, and returns its status as a shell gives it.
func await(pid int) (int, error) {
	for {
		var status syscall.WaitStatus
		switch ended, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, os.NewSyscallError("wait", err)
		case ended == pid && status.Signaled():
			return 128 + int(status.Signal()), nil
		case ended == pid:
			return status.ExitStatus(), nil
		}
	}
}
