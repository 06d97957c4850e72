// Package undo records what an action changed and takes it back.
//
// Contents reach the disk before any record that names them, so a crash can leave
// unused data but never a record that cannot be restored. What was not captured is
// never taken for absent, and nothing is overwritten before it has been saved.
package undo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"belay/internal/hint"
	"belay/internal/undo/disk"
	"belay/internal/undo/files"
	"belay/internal/undo/objects"
)

const (
	formatVersion = 1
	formatLine    = "belay undo %d\n"
	day           = 24 * time.Hour
)

// The store's files and directories.
const (
	formatName  = "format"
	ledgerName  = "ledger"
	sweptName   = "collected" // its time is that of the last collection
	reserveName = "reserve"
	storeLock   = "store.lock"
	ledgerLock  = "ledger.lock"
	claimsLock  = "claims.lock"
	claimsDir   = "claims"
	objectsDir  = "objects"
	treesDir    = "trees"
	defaultKeep = 14
)

// Options are the store's limits; a zero takes the default.
type Options struct {
	MaxStoreBytes, MaxSnapshotBytes int64
	KeepDays                        int
	Home                            string // belay's home: never snapshotted or restored as part of a workspace
}

// A Store holds snapshots and the ledger. Goroutines and processes may share it.
type Store struct {
	dir        string
	opts       Options
	maxEntries int
	now        func() time.Time
	own        func() []string // belay's own directories, as a scan meets them

	mu       sync.Mutex
	lastTree *tree
	assessed *survey
}

// A Place is where an action lands.
type Place struct {
	Target, Workspace, Dir string
	Files                  files.System // nil: unreachable
	Sudo                   bool
}

// A Scope is what an action may write. With both empty, there is only a ledger entry.
type Scope struct {
	Paths     []string // each with all that lies below it; a symlink is saved, not its target
	Workspace bool
}

// Progress is told about long work. Total is 0 where it is unknown.
type Progress = func(text string, done, total int64)

// NewID returns a short id that is easy to type.
func NewID() string {
	const letters = "abcdefghjkmnpqrstvwxyz0123456789"
	var id [8]byte
	_, _ = rand.Read(id[:]) // never fails
	for i, b := range id {
		id[i] = letters[int(b)%len(letters)]
	}
	return string(id[:])
}

// Open opens the store in dir, making it if need be.
func Open(dir string, o Options) (*Store, error) {
	o.MaxStoreBytes, o.MaxSnapshotBytes = cmp.Or(o.MaxStoreBytes, 5<<30), cmp.Or(o.MaxSnapshotBytes, 2<<30)
	o.KeepDays = cmp.Or(o.KeepDays, defaultKeep)
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, opts: o, maxEntries: 400_000, now: time.Now}
	s.own = sync.OnceValue(func() []string { return []string{realPath(dir), realPath(cmp.Or(o.Home, dir))} })
	format, err := disk.Read(s.path(formatName))
	if err == nil && len(format) > 0 {
		var version int
		if _, err := fmt.Sscanf(string(format), formatLine, &version); err != nil || version < 1 {
			return nil, hint.Errorf("move that directory away to start a new store", "the undo store in %s has a damaged format file", dir)
		} else if version > formatVersion {
			return nil, hint.Errorf("update belay", "the undo store in %s has format %d, and this belay knows only %d", dir, version, formatVersion)
		}
	}
	if err == nil {
		err = s.prepare(len(format) == 0)
	}
	if err != nil {
		return nil, hint.Errorf("see that "+dir+" is yours and its disk has room", "the undo store cannot be opened: %w", err)
	}
	return s, nil
}

func (s *Store) prepare(isNew bool) error {
	for _, name := range []string{claimsDir, objectsDir, treesDir} {
		if err := os.MkdirAll(s.path(name), 0o700); err != nil {
			return err
		}
	}
	if info, err := os.Stat(s.dir); err != nil || info.Mode().Perm() != 0o700 {
		if err := os.Chmod(s.dir, 0o700); err != nil {
			return err
		}
	}
	if !isNew {
		return nil
	}
	// Nothing is synced before the first intent is. A power cut may leave the format empty, and then it is written again.
	return errors.Join(disk.Append(s.path(ledgerName), nil), disk.Append(s.path(sweptName), nil),
		os.WriteFile(s.path(formatName), fmt.Appendf(nil, formatLine, formatVersion), 0o600))
}

// Close lets go of what the store remembers. It holds no file open between calls.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastTree, s.assessed = nil, nil
	return nil
}

func (s *Store) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

// withObjects runs work on the stored contents while no collection can.
func (s *Store) withObjects(ctx context.Context, work func(*objects.Session) error) error {
	lock, err := disk.Share(ctx, s.path(storeLock))
	if err != nil {
		return err
	}
	defer lock.Close()
	session, err := objects.Open(s.path(objectsDir))
	if err != nil {
		return err
	}
	defer session.Close()
	return work(session)
}

func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return filepath.ToSlash(path)
}

// A meter passes on progress once work has taken a noticeable time, and then not too often.
type meter struct {
	mu     sync.Mutex
	report Progress
	next   time.Time
}

const progressEvery = 200 * time.Millisecond

func newMeter(report Progress) *meter {
	return &meter{report: report, next: time.Now().Add(progressEvery)}
}

func (m *meter) tell(text string, done, total int64) {
	if m == nil || m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := time.Now(); now.After(m.next) {
		m.next = now.Add(progressEvery)
		m.report(text, done, total)
	}
}
