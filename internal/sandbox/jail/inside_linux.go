package jail

import (
	"errors"
	"os"
	"syscall"
	"time"
)

const (
	lockFD       = 3
	reportFD     = 4
	lingerGrace  = 100 * time.Millisecond // for a child that is about to end, such as >(tee log)
	stopGrace    = time.Second            // between SIGTERM and SIGKILL
	maxDiscarded = 5                      // paths named in a report
)

// inside builds the confinement and runs argv in it. With no argv it only shows that it can.
func inside(cell string, argv []string) (int, error) {
	if os.Getpid() != 1 {
		return 0, errors.New("not in namespaces of its own")
	}
	syscall.CloseOnExec(lockFD)
	syscall.CloseOnExec(reportFD)
	listening := make(chan (<-chan os.Signal), 1)
	go func() { listening <- listen() }()
	plan, err := readPlan(cell)
	if err != nil {
		return 0, err
	}
	dir, err := syscall.Getwd()
	if err != nil {
		return 0, os.NewSyscallError("finding the current directory", err)
	}
	v := &view{}
	if err := v.build(plan); err != nil {
		return 0, err
	}
	// Until it is entered again, the directory is the one beneath the new mounts.
	if err := os.Chdir(dir); err != nil {
		return 0, err
	}
	if err := restrict(plan, v.writable); err != nil || len(argv) == 0 {
		return 0, err
	}
	for _, name := range []string{"TMP", "TEMP", "GOTMPDIR"} {
		if os.Getenv(name) != "" {
			_ = os.Setenv(name, v.temp)
		}
	}
	_ = os.Setenv("TMPDIR", v.temp)
	signals := <-listening
	pid, err := syscall.ForkExec(lookPath(argv[0]), argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 0, os.NewSyscallError("starting "+argv[0], err)
	}
	go relay(signals, -1)
	code, err := await(pid)
	if err != nil {
		return 0, err
	}
	found := v.discarded()
	if stopStragglers() {
		found = append(found, Stopped)
	}
	report(code, found)
	return code, nil
}

// report lets the outer helper go before the kernel has taken the namespaces down, which is slow.
func report(code int, found []string) {
	for fd := range reportFD {
		_ = syscall.Close(fd)
	}
	said := []byte{byte(code)}
	for _, entry := range found {
		said = append(append(said, entry...), 0)
	}
	_, _ = syscall.Write(reportFD, said)
	_ = syscall.Close(reportFD)
}

func lookPath(name string) string {
	if _, _, isPath := cut(name, '/'); !isPath {
		for _, dir := range fields(os.Getenv("PATH"), ':') {
			if info, err := os.Stat(dir + "/" + name); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
				return dir + "/" + name
			}
		}
	}
	return name
}

// stopStragglers ends what the command left running, which would otherwise write behind undo's back.
func stopStragglers() (found bool) {
	if alone(lingerGrace) {
		return false
	}
	_ = syscall.Kill(-1, syscall.SIGTERM)
	if !alone(stopGrace) {
		_ = syscall.Kill(-1, syscall.SIGKILL)
		alone(stopGrace)
	}
	return true
}

// alone reports whether all other processes ended within the limit.
func alone(limit time.Duration) bool {
	tick := time.Tick(2 * time.Millisecond)
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		switch pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); {
		case errors.Is(err, syscall.ECHILD):
			return true
		case pid == 0:
			<-tick
		}
	}
	return false
}
