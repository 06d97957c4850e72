package jail

import (
	"os"
	"slices"
	"syscall"
	"unsafe"
)

// What package syscall lacks. These numbers are the same on every supported architecture.
const (
	sysOpenTree        = 428
	sysMoveMount       = 429
	sysCloseRange      = 436
	sysMountSetattr    = 442
	sysLandlockCreate  = 444
	sysLandlockAddRule = 445
	sysLandlockEnforce = 446

	closeRangeCloexec = 4
	oPath             = 0x200000
	atFDCWD           = ^uintptr(99)
	atEmptyPath       = 0x1000
	atRecursive       = 0x8000
	openTreeClone     = 1
	moveFromEmptyPath = 4

	attrReadOnly = 1
	attrNoSUID   = 2
	attrNoDev    = 4

	capChown       = 0
	capDACOverride = 1
	capFowner      = 3
	capKill        = 5
	capSetGID      = 6
	capSetUID      = 7
	capSetPCap     = 8
	capBindService = 10
	capNetAdmin    = 12
	capSysAdmin    = 21

	prSetNoNewPrivs   = 38
	seccompModeFilter = 2
)

// call makes a system call; what names it in the error.
//
//go:uintptrescapes
func call(what string, number uintptr, args ...uintptr) error {
	_, err := open(what, number, args...)
	return err
}

// open makes a system call that returns a descriptor.
//
//go:uintptrescapes
func open(what string, number uintptr, args ...uintptr) (uintptr, error) {
	var a [6]uintptr
	copy(a[:], args)
	fd, _, errno := syscall.RawSyscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
	if errno != 0 {
		return 0, os.NewSyscallError(what, errno)
	}
	return fd, nil
}

func cString(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }

// A tree is a copy of mounts that is not attached anywhere yet.
type tree uintptr

// clone copies the mounts at and below path, and adds attributes to them.
func clone(path string, attributes uint64) (tree, error) {
	fd, err := open("copying the mount of "+path, sysOpenTree, atFDCWD, uintptr(cString(path)), openTreeClone|atRecursive|syscall.O_CLOEXEC)
	if err == nil && attributes != 0 {
		err = setAttributes(fd, "", attributes, atEmptyPath|atRecursive)
	}
	return tree(fd), err
}

func (t tree) attach(path string) error {
	defer syscall.Close(int(t))
	return call("mounting "+path, sysMoveMount, uintptr(t), uintptr(cString("")), atFDCWD, uintptr(cString(path)), moveFromEmptyPath)
}

func setAttributes(fd uintptr, path string, attributes uint64, flags uintptr) error {
	attr := [4]uint64{attributes}
	return call("restricting mounts", sysMountSetattr, fd, uintptr(cString(path)), flags, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr))
}

func mount(kind, path string, flags uintptr, options string) error {
	return os.NewSyscallError("mounting "+kind+" on "+path, syscall.Mount(kind, path, kind, flags|syscall.MS_NOSUID, options))
}

// fields splits s at any of the separators, and leaves out empty parts.
func fields(s string, separators ...byte) []string {
	var parts []string
	start := 0
	for i := range len(s) + 1 {
		if i == len(s) || slices.Contains(separators, s[i]) {
			if i > start {
				parts = append(parts, s[start:i])
			}
			start = i + 1
		}
	}
	return parts
}
