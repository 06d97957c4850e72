package objects

import (
	"bufio"
	"io"
	"math"
	"os"

	"belay/internal/undo/disk"
)

// WorthCloning is the size from which a file is worth a pack of its own.
const WorthCloning = 8 << 20

// SaveClone stores a file by letting the file system share its blocks with a new pack, whose
// objects are the file's chunks where they lie. Watch wraps the reader of the clone.
//
// It reports false, having stored nothing, if clone fails or the contents compress: a
// clone would keep all of their room once the original is gone.
func (s *Session) SaveClone(clone func(to *os.File) error, watch func(io.Reader) io.Reader) (saved Saved, ok bool, err error) {
	if s.room != nil {
		return Saved{}, false, nil
	}
	f, err := os.CreateTemp(s.dir, disk.TempPrefix)
	if err != nil {
		return Saved{}, false, err
	}
	defer disk.Discard(f) // nothing is left under this name once the pack is finished
	b := benches.Get().(*bench)
	defer benches.Put(b)
	size, ok := b.denseClone(f, clone)
	if !ok {
		return Saved{}, false, nil
	}
	copy(saved.Head[:], b.in)

	w, fresh := &packer{file: f, out: bufio.NewWriter(f), rows: map[Sum]row{}, size: uint32(size)}, int64(0)
	list := object{list: true}
	list.data, saved.Size, err = s.cut(watch(io.NewSectionReader(f, 0, size)), Sum{}, func(o object, sum, _ Sum, offset int64) error {
		has, err := s.has(sum)
		if _, seen := w.rows[sum]; !has && !seen {
			w.rows[sum], fresh = row{sum: sum, offset: uint32(offset), length: uint32(len(o.data))}, fresh+int64(len(o.data))
		}
		return err
	})
	if err != nil {
		return Saved{}, false, err
	}
	if fresh > size/2 {
		err = s.publishClone(w)
	} else {
		err = s.copyOut(b, w) // it is a new version of something stored
	}
	if saved.Sum = list.sum(); err == nil {
		err = s.put(b, list, saved.Sum, Sum{})
	}
	return saved, true, err
}

// denseClone fills f, leaves its start in b.in, and reports whether it is fit to be a pack.
func (b *bench) denseClone(f *os.File, clone func(to *os.File) error) (size int64, ok bool) {
	if clone(f) != nil {
		return 0, false
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil || size < wholeLimit || size > math.MaxUint32 {
		return 0, false
	}
	for _, at := range []int64{size / 2, 0} {
		if _, err := b.fill(io.NewSectionReader(f, at, wholeLimit)); err != nil || len(b.compress(b.in)) < len(b.in)*9/10 {
			return 0, false
		}
	}
	return size, true
}

func (s *Session) publishClone(w *packer) error {
	p, err := w.finish()
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.wrote = true
		s.adopt(p)
	}
	return err
}

// copyOut stores a clone's new chunks in the ordinary way.
func (s *Session) copyOut(b *bench, w *packer) error {
	buf := make([]byte, wholeLimit)
	for sum, r := range w.rows {
		o := object{data: buf[:r.length]}
		if _, err := w.file.ReadAt(o.data, int64(r.offset)); err != nil {
			return err
		}
		if err := s.put(b, o, sum, Sum{}); err != nil {
			return err
		}
	}
	return nil
}
