package objects

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"belay/internal/undo/disk"
)

const (
	maxDepth  = 200
	maxObject = 256 << 20 // what damaged bytes may make the decoder allocate
)

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxObject)) // fails only on a bad option
	return d
})

// An object is a whole small file, a chunk of a large one, or a list of chunks.
type object struct {
	data  []byte
	list  bool
	depth byte
}

// sum keeps a list from sharing its name with a file of the same bytes.
func (o object) sum() Sum {
	sum := blake3.Sum256(o.data)
	if o.list {
		blake3.DeriveKey("belay undo chunk list", sum[:], sum[:])
	}
	return sum
}

func (o object) chunks() []Sum {
	if !o.list {
		return nil
	}
	sums := make([]Sum, len(o.data)/len(Sum{}))
	for i := range sums {
		sums[i] = Sum(o.data[i*len(Sum{}):])
	}
	return sums
}

// get returns the first sound copy of an object whose depth is less than below.
func (s *Session) get(sum Sum, packed bool, below int) (object, error) {
	return s.first(sum, packed, below, s.decode)
}

func (s *Session) first(sum Sum, packed bool, below int, decode func(stored, bool) (object, bool)) (object, error) {
	for _, inPacks := range []bool{false, true} {
		if inPacks && !packed {
			break
		}
		copies, err := s.copies(sum, inPacks)
		if err != nil {
			return object{}, err
		}
		for _, c := range copies {
			// Those in memory have had their turn.
			if int(c.depth) >= below || inPacks && c.path == "" {
				continue
			}
			if o, ok := decode(c, packed); ok {
				return o, nil
			}
		}
	}
	return object{}, fmt.Errorf("object %x is missing or %w", sum[:6], ErrDamaged)
}

// decode checks only the end of a chain of deltas, unless that fails: then a base may have a better copy.
func (s *Session) decode(c stored, packed bool) (object, bool) {
	if o, ok := s.unchecked(c, packed); ok && o.sum() == c.sum {
		return o, true
	}
	return s.checked(c, packed)
}

func (s *Session) unchecked(c stored, packed bool) (object, bool) {
	return s.expand(c, packed, s.unchecked)
}

func (s *Session) checked(c stored, packed bool) (object, bool) {
	o, ok := s.expand(c, packed, s.checked)
	return o, ok && o.sum() == c.sum
}

const deltaHeader = 32 + 4 + 4

// expand returns bytes that the caller may change.
func (s *Session) expand(c stored, packed bool, decodeBase func(stored, bool) (object, bool)) (object, bool) {
	body, err := s.body(c)
	if err != nil {
		return object{}, false
	}
	o := object{data: body, list: c.encoding&isList != 0, depth: c.depth}
	switch c.encoding &^ isList {
	case compressed:
		o.data, err = decoder().DecodeAll(body, nil)
	case delta:
		if len(body) < deltaHeader {
			return o, false
		}
		base, err := s.first(Sum(body), packed, int(c.depth), decodeBase)
		start, end := int64(binary.LittleEndian.Uint32(body[32:])), int64(binary.LittleEndian.Uint32(body[36:]))
		if err != nil || start+end > int64(len(base.data)) {
			return o, false
		}
		o.data = slices.Replace(base.data, int(start), len(base.data)-int(end), body[deltaHeader:]...)
	}
	return o, err == nil
}

// Copy streams the contents that sum names.
func (s *Session) Copy(w io.Writer, sum Sum) error {
	o, err := s.get(sum, true, maxDepth+1)
	if err != nil {
		return err
	}
	if !o.list {
		_, err = w.Write(o.data)
		return err
	}
	var last Sum
	for _, chunk := range o.chunks() {
		if chunk != last { // a hole is one chunk many times over
			if o, err = s.get(chunk, true, maxDepth+1); err != nil {
				return err
			}
		}
		if _, err := w.Write(o.data); err != nil {
			return err
		}
		last = chunk
	}
	return nil
}

// Check reads contents through, to see that they are sound.
func (s *Session) Check(sum Sum) error { return s.Copy(io.Discard, sum) }

// Bytes returns the contents that sum names.
func (s *Session) Bytes(sum Sum) ([]byte, error) {
	var b bytes.Buffer
	err := s.Copy(&b, sum)
	return b.Bytes(), err
}

// Faults describes the packs and the journal where their own structure is damaged.
func (s *Session) Faults() ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.list(); err != nil {
		return nil, err
	}
	var faults []string
	for _, name := range s.broken {
		faults = append(faults, "the index of "+name+" is damaged")
	}
	err := disk.Locked(s.path(lockName), func() error {
		_, damaged, err := s.readJournal()
		if damaged {
			faults = append(faults, "part of the journal is damaged")
		}
		return err
	})
	return faults, err
}

// Digest hashes the first n bytes of the contents that sum names.
func (s *Session) Digest(sum Sum, n int64) (Sum, error) {
	w := &headWriter{blake3.New(), n}
	err := s.Copy(w, sum)
	return Sum(w.hash.Sum(nil)), err
}

type headWriter struct {
	hash *blake3.Hasher
	room int64
}

func (w *headWriter) Write(p []byte) (int, error) {
	n, err := w.hash.Write(p[:min(int64(len(p)), w.room)])
	w.room -= int64(n)
	return len(p), err
}
