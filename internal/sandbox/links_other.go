//go:build !unix

package sandbox

import (
	"io/fs"
	"os"
)

// eachLinked finds nothing: commands are never confined here.
func eachLinked(*os.File, []fs.DirEntry, func(string, inode, uint64)) {}
