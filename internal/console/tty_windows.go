package console

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// An inputRecord is the console's INPUT_RECORD, laid out for a key.
type inputRecord struct {
	kind, _                  uint16
	down                     int32
	repeats, key, scan, char uint16
	modifiers                uint32
}

// readable drops events that are no characters, on which a read would block.
func readable(f *os.File, wait time.Duration) bool {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	for {
		if state, err := windows.WaitForSingleObject(windows.Handle(f.Fd()), uint32(wait.Milliseconds())); err != nil || state != windows.WAIT_OBJECT_0 {
			return false
		}
		var record inputRecord
		var n uint32
		if ok, _, _ := kernel.NewProc("PeekConsoleInputW").Call(f.Fd(), uintptr(unsafe.Pointer(&record)), 1, uintptr(unsafe.Pointer(&n))); ok == 0 || n == 0 {
			return false
		}
		if record.kind == windows.KEY_EVENT && record.down != 0 && record.char != 0 {
			return true
		}
		_, _, _ = kernel.NewProc("ReadConsoleInputW").Call(f.Fd(), uintptr(unsafe.Pointer(&record)), 1, uintptr(unsafe.Pointer(&n)))
	}
}

func inForeground(*os.File) bool { return true }

// enableSequences has the console act on colours and cursor movements.
func enableSequences(f *os.File) {
	var mode uint32
	if handle := windows.Handle(f.Fd()); windows.GetConsoleMode(handle, &mode) == nil {
		_ = windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
}
