package objects

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/restic/chunker"
)

// These decide where files are cut, and so are part of the format.
const (
	wholeLimit = 1 << 20 // a smaller file is one object
	minChunk   = 512 << 10
	chunkBits  = 17
	polynomial = chunker.Pol(0x3DA3358B4DC173)
)

const worthCompressing = 256

// A ReadError is a failure of the source being saved, and not of the store.
type ReadError struct{ error }

func (e ReadError) Unwrap() error { return e.error }

// A bench holds one worker's buffers.
type bench struct {
	in, out []byte
	encoder *zstd.Encoder
}

var benches = sync.Pool{New: func() any { return new(bench) }}

func (b *bench) compress(data []byte) []byte {
	if b.encoder == nil {
		b.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(wholeLimit)) // fails only on a bad option
	}
	b.out = b.encoder.EncodeAll(data, b.out[:0])
	return b.out
}

// fill reads up to wholeLimit bytes, growing the buffer only as far as it must.
func (b *bench) fill(r io.Reader) (whole bool, err error) {
	for b.in = b.in[:0]; len(b.in) < wholeLimit; {
		if len(b.in) == cap(b.in) {
			b.in = slices.Grow(b.in, max(3*len(b.in), 16<<10))
		}
		n, err := r.Read(b.in[len(b.in):min(cap(b.in), wholeLimit)])
		if b.in = b.in[:len(b.in)+n]; errors.Is(err, io.EOF) {
			return len(b.in) < wholeLimit, nil
		} else if err != nil {
			return false, ReadError{err}
		}
	}
	return false, nil
}

// Saved describes contents that have been stored.
type Saved struct {
	Sum  Sum
	Size int64
	Head [16]byte // the first bytes
}

// Save stores what r holds. Like, unless zero, names an earlier version of it.
func (s *Session) Save(r io.Reader, like Sum) (Saved, error) {
	b := benches.Get().(*bench)
	defer benches.Put(b)
	whole, err := b.fill(r)
	if err != nil {
		return Saved{}, err
	}
	var saved Saved
	copy(saved.Head[:], b.in)
	o := object{data: b.in}
	if saved.Size = int64(len(b.in)); !whole {
		o.list = true
		keep := func(chunk object, sum, base Sum, _ int64) error { return s.put(b, chunk, sum, base) }
		if o.data, saved.Size, err = s.cut(io.MultiReader(bytes.NewReader(b.in), r), like, keep); err != nil {
			return Saved{}, err
		}
	}
	saved.Sum = o.sum()
	return saved, s.put(b, o, saved.Sum, like)
}

// cut passes r's chunks to keep, each with its counterpart in the earlier version, and returns their list.
func (s *Session) cut(r io.Reader, like Sum, keep func(chunk object, sum, base Sum, offset int64) error) (list []byte, size int64, err error) {
	var old []Sum // the earlier version's chunks, from the one that is expected next
	if like != (Sum{}) {
		if o, err := s.get(like, s.Thorough, maxDepth+1); err == nil {
			old = o.chunks()
		}
	}
	cutter := chunker.New(r, polynomial, chunker.WithBoundaries(minChunk, wholeLimit), chunker.WithAverageBits(chunkBits))
	buf, last := make([]byte, wholeLimit), make([]byte, 0, wholeLimit)
	var sum Sum
	for {
		chunk, err := cutter.Next(buf)
		if errors.Is(err, io.EOF) {
			return list, size, nil
		} else if err != nil {
			return nil, 0, ReadError{err}
		}
		o := object{data: chunk.Data}
		repeated, base := bytes.Equal(o.data, last), Sum{} // as in a hole
		if !repeated {
			sum = o.sum()
		}
		if len(old) > 0 {
			at := max(slices.Index(old[:min(len(old), 16)], sum), 0)
			base, old = old[at], old[at+1:]
		}
		if !repeated {
			if err := keep(o, sum, base, size); err != nil {
				return nil, 0, err
			}
		}
		buf, last = last, o.data
		list, size = append(list, sum[:]...), size+int64(len(o.data))
	}
}

func (s *Session) put(b *bench, o object, sum, like Sum) error {
	if has, err := s.has(sum); has || err != nil {
		return err
	}
	r, body := row{sum: sum}, o.data
	if patch, depth := s.difference(o.data, like); patch != nil {
		r.encoding, r.depth, body = delta, depth, patch
	} else if len(body) >= worthCompressing {
		if packed := b.compress(body); len(packed) < len(body) {
			r.encoding, body = compressed, packed
		}
	}
	if o.list {
		r.encoding |= isList
	}
	return s.add(r, body)
}

func (s *Session) has(sum Sum) (bool, error) {
	copies, err := s.copies(sum, s.Thorough)
	if len(copies) == 0 || err != nil {
		return false, err
	}
	if !s.Careful && slices.ContainsFunc(copies, func(c stored) bool { return c.depth == 0 }) {
		return true, nil
	}
	// A delta is only as good as its bases.
	_, err = s.get(sum, s.Thorough, maxDepth+1)
	return err == nil, nil
}

// difference encodes data as one replaced stretch of an earlier version, if that is much smaller.
func (s *Session) difference(data []byte, like Sum) (body []byte, depth byte) {
	if like == (Sum{}) || len(data) < worthCompressing {
		return nil, 0
	}
	// Reading applies every delta of a chain, so large objects get short chains.
	base, err := s.get(like, s.Thorough, min(maxDepth, max(32<<20/len(data), 1)))
	if err != nil {
		return nil, 0
	}
	limit, start, end := min(len(data), len(base.data)), 0, 0
	for start < limit && data[start] == base.data[start] {
		start++
	}
	for start+end < limit && data[len(data)-1-end] == base.data[len(base.data)-1-end] {
		end++
	}
	middle := data[start : len(data)-end]
	if len(middle) > len(data)/8 {
		return nil, 0
	}
	body = binary.LittleEndian.AppendUint32(like[:], uint32(start))
	return append(binary.LittleEndian.AppendUint32(body, uint32(end)), middle...), base.depth + 1
}
