// Package files is the batched file system that undo works through. Each call
// covers many paths, so that a remote machine can answer it in one round trip.
//
// Paths are absolute, clean and slash-separated, and may hold any byte but NUL.
// A symlink in the last place of a path is never followed.
package files

import (
	"context"
	"io"
	"os"
	"time"

	"belay/internal/host"
)

// A System is one machine's files, seen with one user's rights. Its methods
// return an error only if the call as a whole failed.
type System interface {
	// Scan describes paths. Those that do not exist are left out.
	Scan(ctx context.Context, q Query) (Listing, error)
	// Read calls each once for every path, in any order and perhaps concurrently, with
	// the contents of that regular file or the reason why it cannot be read. A file
	// that is cut short must fail its reader. An error from each ends the call.
	Read(ctx context.Context, paths []string, each func(i int, contents io.Reader, err error) error) error
	// Apply makes the changes in order, going on past those that fail.
	// It returns their errors by index.
	Apply(ctx context.Context, changes []Change) (failed map[int]error, err error)
}

// A Cloner is a reader given by Read whose file system may be able to share its blocks with an empty file.
type Cloner interface {
	CloneTo(to *os.File) error
}

// A Provider is a host with a System of its own.
type Provider interface {
	UndoFiles(sudo bool) System
}

// For returns the System of h, or nil if undo cannot reach its files.
func For(h host.Host, sudo bool) System {
	if p, ok := h.(Provider); ok {
		return p.UndoFiles(sudo)
	}
	if h.Name() == host.LocalName {
		return Local()
	}
	return nil
}

// A Query says what to scan.
type Query struct {
	Trees  []string // each with all that lies below it
	Points []string // each by itself, even if it is a directory
	Skip   []string // trees to leave out
	// MaxEntries, unless 0, bounds the work. Past it, a System either gives every
	// directory that it did not list in full an Err, or sets Listing.Cut.
	MaxEntries int
	// Inline asks a System with costly round trips to fill Listing.Contents for each path
	// in Trees or Points that is itself a regular file of at most this size. 0 asks for none.
	Inline int64

	// Prior is an earlier listing in Compare order. A System may ignore it, or hand back
	// those of its entries that are Unchanged. Such a directory within Trees is listed there in full.
	// Progress, if set, may be told the count so far.
	Prior    []*Entry
	Progress func(entries int)
}

// A Listing is the answer to a Query.
type Listing struct {
	Entries  []*Entry          // in any order; a path may come twice
	Contents map[string][]byte // see Query.Inline; read after the entries were described
	Now      int64             // the machine's clock before the scan, in Unix nanoseconds; rounding down is safe
	Grain    time.Duration     // how coarse the timestamps are: time.Second for whole seconds
	Cut      bool              // MaxEntries was passed, and any directory may be listed in part
}

// A Kind is a type of file.
type Kind uint8

// The kinds of file.
const (
	Unknown Kind = iota // it could not be examined, and may or may not exist
	File
	Dir
	Symlink
	FIFO
	Special // a socket or a device, which is never recreated
)

// Meta is a set of kinds of metadata.
type Meta uint8

// The metadata that a System may be unable to capture or to put back.
const (
	Xattrs    Meta = 1 << iota // extended attributes, ACLs and security labels
	Owner                      // UID and GID
	FineTimes                  // the part of MTime below a second
	Identity                   // Dev, Ino and Links
)

// An Entry describes one path. It is not changed once a System has returned it.
type Entry struct {
	Path         string
	Link         string  // a symlink's target
	Err          string  // why this file cannot be read, this directory listed in full, or this path examined
	Xattrs       []Xattr // sorted by name
	Size         int64   // of a regular file
	Holes        int64   // how much of Size takes no room on disk
	MTime, CTime int64   // Unix nanoseconds; CTime is 0 if unknown
	Dev, Ino     uint64
	Mode         uint32 // the low twelve bits, as chmod takes them
	UID, GID     uint32
	Links        uint32
	Kind         Kind
	Lacks        Meta // what this entry may have that was not captured; Apply leaves it alone

	// The rest is filled in by undo.
	Racy     bool     // it was so new when scanned that a further write might not show in its times
	Database bool     // the contents are an SQLite database
	Sum      [32]byte // names the saved contents; zero if they were not saved
}

// An Xattr is an extended attribute.
type Xattr struct{ Name, Value string }

// TempName is the name under which Apply builds a file, in the directory that it
// is meant for, unless Change.Temp gives another.
const TempName = ".belay-undo.tmp"

// An Op is a kind of change.
type Op uint8

// The kinds of change.
const (
	// Remove unlinks a file or removes an empty directory, never a tree.
	// Entry.Kind says which is there. A missing path is no error.
	Remove Op = iota
	// Mkdir makes a directory of mode 0700. A later SetMeta completes it.
	Mkdir
	// Put builds a File, Symlink or FIFO with all its metadata under TempName, and renames
	// it over whatever non-directory is at the path. Where a regular file cannot be replaced
	// (a mount point, a directory that is not ours, a full disk), it falls back to Overwrite.
	Put
	// Overwrite truncates and rewrites a regular file, keeping its inode, and sets its metadata.
	Overwrite
	// HardLink makes the path another name of Change.From, replacing any non-directory.
	HardLink
	// SetMeta sets owner (where permitted, else silently not), extended attributes,
	// mode (not on a symlink) and mtime, in that order.
	SetMeta
)

// A Change is one step of a restore.
type Change struct {
	Op    Op
	Entry *Entry // the path, and what it is to become
	From  string // for HardLink
	Temp  string // stands for TempName, so that restores in one directory cannot mix up their files
	// Write streams exactly Entry.Size bytes, for Put and Overwrite of a File. It may be called again.
	Write func(w io.Writer) error
}
