package files

import (
	"os"

	"golang.org/x/sys/unix"
)

// CloneTo makes descriptor a Cloner.
func (d descriptor) CloneTo(to *os.File) error { return unix.IoctlFileClone(int(to.Fd()), int(d)) }
