// Package objects keeps file contents by their hash: compressed, packed, large files in
// chunks and small edits as differences. Whatever it returns has been checked against its hash.
//
// Small writes go to a short journal and look no further for duplicates, so that
// their cost does not grow with the store.
package objects

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/internal/undo/disk"
)

// A Sum names contents. The zero Sum names nothing.
type Sum = [32]byte

// ErrDamaged means that stored contents are missing or do not match their hash.
var ErrDamaged = errors.New("damaged")

// ErrNoRoom means that contents would take a trial past its limit.
var ErrNoRoom = errors.New("no room")

const (
	journalName  = "journal"
	lockName     = "journal.lock"
	usageName    = "usage"   // the packs' total size, so that asking costs one read
	damagedName  = "damaged" // present from the discovery of damage until a collection
	journalLimit = 512 << 10
	smallPack    = 2048 // rows; such packs share one map, so that many of them cost one lookup
	maxOpen      = 64
)

// A stored is one copy of an object, in a pack or in memory.
type stored struct {
	row
	path string
	body []byte
}

// A Session reads and adds objects. It is safe for goroutines, and any number of sessions
// and processes may work at once, though not during Sweep.
type Session struct {
	dir string
	// Thorough makes saving look for duplicates and bases in the packs too.
	Thorough bool
	// Careful makes saving read a duplicate back before relying on it.
	Careful bool

	mu      sync.Mutex
	room    *int64           // what is left to a trial
	recent  map[Sum][]stored // the journal, and what this session has yet to add to it
	fresh   []stored         // the latter
	held    int              // their size
	packer  *packer
	wrote   bool
	listed  map[string]bool
	packs   []*pack
	large   []*pack
	small   map[Sum][]stored
	broken  []string // packs whose index is damaged
	failure error    // of the system in reading, which says nothing about the data
	handles map[string]*os.File
}

// Open starts a session on a directory that exists.
func Open(dir string) (*Session, error) {
	s := &Session{dir: dir, recent: map[Sum][]stored{}, small: map[Sum][]stored{}, handles: map[string]*os.File{}}
	_, err := os.Lstat(s.path(damagedName))
	s.Careful = err == nil
	journal, _, err := s.readJournal()
	for _, o := range journal {
		s.recent[o.sum] = append(s.recent[o.sum], o)
	}
	return s, err
}

// Trial starts a session like s that writes nothing, and refuses what would take more than room in all.
func (s *Session) Trial(room int64) (*Session, error) {
	t, err := Open(s.dir)
	t.Thorough, t.Careful, t.room = s.Thorough, s.Careful, &room
	return t, err
}

// Close drops whatever was not committed.
func (s *Session) Close() {
	if s.packer != nil {
		disk.Discard(s.packer.file)
	}
	s.closeHandles()
}

func (s *Session) closeHandles() {
	for _, f := range s.handles {
		f.Close()
	}
	clear(s.handles)
}

func (s *Session) path(name string) string { return filepath.Join(s.dir, name) }

// NoteDamage makes every later session careful, so that new snapshots do not lean on bad copies.
func (s *Session) NoteDamage() error {
	return errors.Join(disk.Replace(s.path(damagedName), nil), disk.Locked(s.path(lockName), s.measure))
}

func (s *Session) readJournal() (objects []stored, damaged bool, err error) {
	data, err := disk.Read(s.path(journalName))
	bodies, damagedAt := disk.Frames(data)
	for _, b := range bodies {
		if len(b) >= 34 {
			objects = append(objects, stored{row: row{sum: Sum(b), encoding: b[32], depth: b[33]}, body: b[34:]})
		}
	}
	return objects, damagedAt >= 0, err
}

// list reads the packs' indexes, once. The journal was read first, so an object
// that has moved from there into a pack is not missed.
func (s *Session) list() error {
	if s.listed != nil {
		return nil
	}
	names, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	s.listed = map[string]bool{}
	for _, name := range names {
		if !strings.HasSuffix(name.Name(), packSuffix) {
			continue
		}
		switch p, err := openPack(s.path(name.Name())); {
		case err == nil:
			s.adopt(p)
		case errors.Is(err, ErrDamaged):
			s.broken = append(s.broken, name.Name())
		default:
			s.listed, s.packs, s.large = nil, nil, nil
			return err
		}
	}
	return nil
}

func (s *Session) adopt(p *pack) {
	if s.listed == nil || s.listed[p.path] {
		return
	}
	s.listed[p.path], s.packs = true, append(s.packs, p)
	if p.len() > smallPack {
		s.large = append(s.large, p)
		return
	}
	for i := range p.len() {
		r := p.row(i)
		s.small[r.sum] = append(s.small[r.sum], stored{row: r, path: p.path})
	}
}

// copies finds an object in memory and, if asked, in the packs.
func (s *Session) copies(sum Sum, packed bool) ([]stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := slices.Clip(s.recent[sum])
	if s.packer != nil {
		if r, ok := s.packer.rows[sum]; ok {
			found = append(found, stored{row: r})
		}
	}
	if !packed {
		return found, nil
	}
	err := s.list()
	found = append(found, s.small[sum]...)
	for _, p := range s.large {
		if r, ok := p.find(sum); ok {
			found = append(found, stored{row: r, path: p.path})
		}
	}
	return found, err
}

// body reads a copy as it is stored.
func (s *Session) body(o stored) ([]byte, error) {
	if o.body != nil || o.length == 0 {
		return slices.Clone(o.body), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	body := make([]byte, o.length)
	f, err := s.file(o)
	if err == nil {
		_, err = f.ReadAt(body, int64(o.offset))
	}
	s.failure = cmp.Or(s.failure, err)
	return body, err
}

func (s *Session) file(o stored) (*os.File, error) {
	if o.path == "" { // it was in the pack being written, which may have been finished since
		if s.packer != nil && s.packer.rows[o.sum] == o.row {
			return s.packer.file, s.packer.out.Flush()
		}
		i := slices.IndexFunc(s.packs, func(p *pack) bool { r, _ := p.find(o.sum); return r == o.row })
		if i < 0 {
			return nil, fs.ErrNotExist
		}
		o.path = s.packs[i].path
	}
	if f := s.handles[o.path]; f != nil {
		return f, nil
	}
	if len(s.handles) >= maxOpen {
		s.closeHandles()
	}
	f, err := os.Open(o.path)
	if err == nil {
		s.handles[o.path] = f
	}
	return f, err
}
