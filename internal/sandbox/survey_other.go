//go:build !unix

package sandbox

import (
	"io/fs"
	"os"
)

func openDir(path string) (*os.File, error) { return os.Open(path) }

func stampOf(string) stamp { return stamp{} }

func hasOtherNames(fs.FileInfo) bool { return false }

// eachLinked finds nothing: commands are never confined here.
func eachLinked(*os.File, []fs.DirEntry, func(string, inode, uint64)) {}
