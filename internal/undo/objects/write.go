package objects

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/undo/disk"
)

// add keeps an object in memory while the session is small, and in a pack from then on.
func (s *Session) add(r row, body []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.room != nil {
		size := int64(len(body) + rowSize)
		if size > *s.room {
			return ErrNoRoom
		}
		*s.room -= size
		return nil
	}
	if s.packer == nil && s.held+len(body) < journalLimit/2 {
		o := stored{row: r, body: slices.Clone(body)}
		s.fresh, s.held, s.recent[r.sum] = append(s.fresh, o), s.held+len(body)+rowSize, append(s.recent[r.sum], o)
		return nil
	}
	return s.pack(r, body)
}

func (s *Session) pack(r row, body []byte) (err error) {
	if s.packer == nil {
		if s.packer, err = newPacker(s.dir); err != nil {
			return err
		}
	}
	if err := s.packer.add(r, body); err != nil || s.packer.size < packLimit {
		return err
	}
	return s.finishPack()
}

func (s *Session) finishPack() error {
	w := s.packer
	if w == nil {
		return nil
	}
	s.packer, s.wrote = nil, true
	p, err := w.finish()
	if err == nil {
		s.adopt(p)
	}
	return err
}

// Commit puts all that was saved on the disk.
func (s *Session) Commit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var frames []byte
	for _, o := range s.fresh {
		frames = disk.Frame(frames, slices.Concat(o.sum[:], []byte{o.encoding, o.depth}, o.body))
	}
	if err := s.finishPack(); err != nil || frames == nil && !s.wrote {
		return err
	}
	s.fresh, s.held = nil, 0
	return disk.Locked(s.path(lockName), func() error {
		journal := s.path(journalName)
		size := fileSize(journal)
		if size+int64(len(frames)) > journalLimit {
			if err := s.sealJournal(); err != nil {
				return err
			}
		}
		if err := disk.Append(journal, frames); err != nil {
			return err
		}
		if err := disk.Sync(journal); err != nil {
			return err
		}
		if size == 0 {
			disk.SyncDir(s.dir)
		}
		if !s.wrote {
			return nil
		}
		s.wrote = false
		return s.measure()
	})
}

// sealJournal moves the journal's objects into a pack.
func (s *Session) sealJournal() error {
	journal, _, err := s.readJournal()
	if err != nil {
		return err
	}
	for _, o := range journal {
		if err := s.pack(o.row, o.body); err != nil {
			return err
		}
	}
	if err := s.finishPack(); err != nil {
		return err
	}
	return disk.Replace(s.path(journalName), nil)
}

func (s *Session) measure() error { return s.noteSize(packedSize(s.dir)) }

func (s *Session) noteSize(size int64) error {
	return disk.Replace(s.path(usageName), fmt.Appendln(nil, size))
}

func packedSize(dir string) (total int64) {
	names, _ := os.ReadDir(dir)
	for _, name := range names {
		if strings.HasSuffix(name.Name(), packSuffix) {
			total += fileSize(filepath.Join(dir, name.Name()))
		}
	}
	return total
}

func notedSize(dir string) (size int64) {
	if data, err := os.ReadFile(filepath.Join(dir, usageName)); err == nil {
		_, _ = fmt.Sscan(string(data), &size) // the next pack corrects it
	}
	return size
}

// Usage is the room that the objects in dir take.
func Usage(dir string) int64 { return notedSize(dir) + fileSize(filepath.Join(dir, journalName)) }

// Shrunk reports whether packs may have been deleted or cut short behind the store's back.
func Shrunk(dir string) bool { return notedSize(dir) > packedSize(dir) }

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
