//go:build unix

package pending

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// input uses select, since macOS cannot poll a terminal.
func input(f *os.File, wait time.Duration) bool {
	for fd := int(f.Fd()); ; {
		var set unix.FdSet
		set.Set(fd)
		var limit *unix.Timeval
		if wait != Forever {
			limit = new(unix.NsecToTimeval(wait.Nanoseconds()))
		}
		if n, err := unix.Select(fd+1, &set, nil, nil, limit); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
