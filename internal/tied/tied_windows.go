package tied

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// jobs holds each child's job object. Windows kills a job's processes when its
// last handle closes, which it does when this process ends.
var jobs sync.Map // *exec.Cmd to windows.Handle

func start(cmd *exec.Cmd) error {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := enclose(cmd); err != nil {
		_ = cmd.Process.Kill()
		_ = kill(cmd)
		_ = cmd.Wait()
		return fmt.Errorf("cannot put %s in a job: %w", cmd.Path, err)
	}
	return nil
}

func enclose(cmd *exec.Cmd) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	jobs.Store(cmd, job)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	var assignErr error
	if err := cmd.Process.WithHandle(func(process uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process))
	}); err != nil {
		return err
	}
	return assignErr
}

func kill(cmd *exec.Cmd) error {
	if job, ok := jobs.LoadAndDelete(cmd); ok {
		return windows.CloseHandle(job.(windows.Handle))
	}
	return nil
}

func hold(*exec.Cmd) func() { return func() {} }
