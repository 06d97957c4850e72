package host

import (
	"context"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// An FS is a host's files, as tools and the file panel need them. Paths are
// absolute and slash-separated. A missing path gives an error that is fs.ErrNotExist.
type FS interface {
	// Stat follows symlinks.
	Stat(ctx context.Context, path string) (Entry, error)
	// ReadDir lists a directory by name, without following symlinks.
	ReadDir(ctx context.Context, path string) ([]Entry, error)
	// Open reads a regular file from an offset.
	Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error)
	// WriteFile replaces a file's contents, making missing parents. It writes through
	// symlinks and keeps mode, owner and extended attributes. It is atomic, except
	// where the file has several links or cannot be replaced: then it writes in place.
	WriteFile(ctx context.Context, path string, contents io.Reader) error
	// Resolve follows every symlink in path, dangling ones too. The part that does not exist is kept as it is.
	Resolve(ctx context.Context, path string) (string, error)
}

// An Entry describes a file.
type Entry struct {
	Name    string
	Mode    fs.FileMode
	Size    int64
	ModTime time.Time
	Link    string // a symlink's target
}

// Abs makes p absolute as the shell would, expanding a leading "~".
// It leaves ".." alone, since only the file system knows where that leads after a symlink.
func (s State) Abs(p string) string {
	switch {
	case p == "~" || strings.HasPrefix(p, "~/"):
		p = s.Home + p[1:]
	case !path.IsAbs(p) && !hasDrive(p):
		p = s.Dir + "/" + p
	}
	if strings.Contains(p+"/", "/../") {
		return p
	}
	return path.Clean(p)
}

func hasDrive(p string) bool { return len(p) > 2 && p[1] == ':' && (p[2] == '/' || p[2] == '\\') }

// Within reports whether the clean path p is dir or lies below it. Nothing is within "".
func Within(p, dir string) bool {
	return dir != "" && (p == dir || strings.HasPrefix(p, strings.TrimSuffix(dir, "/")+"/"))
}

// Glance is a view of files for one goroutine and one decision. Where a look costs a round trip, it
// does not look at a path twice.
func Glance(files FS) FS {
	if far, ok := files.(interface{ Glance() FS }); ok {
		return far.Glance()
	}
	return files
}

// Preview is a Glance for a file that is about to be read: one of up to limit bytes comes along with the first look at it.
func Preview(files FS, limit int64) FS {
	if far, ok := files.(interface{ Preview(limit int64) FS }); ok {
		return far.Preview(limit)
	}
	return files
}
