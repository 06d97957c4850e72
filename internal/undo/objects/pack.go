package objects

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sort"

	"belay/internal/undo/disk"
)

// A pack is the objects' bodies, then one frame with their index sorted by sum, then the frame's offset.
const (
	packSuffix = ".pack"
	rowSize    = 32 + 4 + 4 + 2 // sum, offset, length, encoding, depth
	packLimit  = 64 << 20       // bounds what a collection copies to free one object
)

// How a body encodes an object.
const (
	raw        byte = iota
	compressed      // zstd
	delta           // the base's sum, the lengths of a shared start and end, the bytes between
)

// isList is set in the encoding of an object that lists a large file's chunks.
const isList byte = 0x80

// A row locates one copy of an object.
type row struct {
	sum            Sum
	offset, length uint32
	encoding       byte
	depth          byte // deltas to apply; a delta's base has a copy of smaller depth
}

type pack struct {
	path  string
	size  int64
	index []byte
}

func (p *pack) len() int { return len(p.index) / rowSize }

func (p *pack) row(i int) row {
	b := p.index[i*rowSize:]
	return row{Sum(b), binary.LittleEndian.Uint32(b[32:]), binary.LittleEndian.Uint32(b[36:]), b[40], b[41]}
}

func (p *pack) find(sum Sum) (row, bool) {
	i, ok := sort.Find(p.len(), func(i int) int { return bytes.Compare(sum[:], p.index[i*rowSize:][:32]) })
	if !ok {
		return row{}, false
	}
	return p.row(i), true
}

func openPack(path string) (*pack, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var tail [4]byte
	end := info.Size() - int64(len(tail))
	if end < 0 {
		return nil, ErrDamaged
	}
	if _, err := f.ReadAt(tail[:], end); err != nil {
		return nil, err
	}
	start := int64(binary.LittleEndian.Uint32(tail[:]))
	frame := make([]byte, max(end-start, 0))
	if _, err := f.ReadAt(frame, start); err != nil {
		return nil, err
	}
	bodies, damagedAt := disk.Frames(frame)
	if damagedAt >= 0 || len(bodies) != 1 {
		return nil, ErrDamaged
	}
	return &pack{path, info.Size(), bodies[0]}, nil
}

// A packer writes one pack.
type packer struct {
	file *os.File
	out  *bufio.Writer
	rows map[Sum]row
	size uint32
}

func newPacker(dir string) (*packer, error) {
	f, err := os.CreateTemp(dir, disk.TempPrefix)
	if err != nil {
		return nil, err
	}
	return &packer{file: f, out: bufio.NewWriterSize(f, 256<<10), rows: map[Sum]row{}}, nil
}

func (w *packer) add(r row, body []byte) error {
	if old, ok := w.rows[r.sum]; ok && old.depth < r.depth {
		return nil
	}
	r.offset, r.length = w.size, uint32(len(body))
	w.rows[r.sum], w.size = r, w.size+r.length
	_, err := w.out.Write(body)
	return err
}

func (w *packer) finish() (*pack, error) {
	rows := make([]row, 0, len(w.rows))
	for _, r := range w.rows {
		rows = append(rows, r)
	}
	slices.SortFunc(rows, func(a, b row) int { return bytes.Compare(a.sum[:], b.sum[:]) })
	index := make([]byte, 0, len(rows)*rowSize)
	for _, r := range rows {
		index = binary.LittleEndian.AppendUint32(append(index, r.sum[:]...), r.offset)
		index = append(binary.LittleEndian.AppendUint32(index, r.length), r.encoding, r.depth)
	}
	tail := binary.LittleEndian.AppendUint32(disk.Frame(nil, index), w.size)
	_, err := w.out.Write(tail)
	if err = errors.Join(err, w.out.Flush()); err != nil {
		disk.Discard(w.file)
		return nil, err
	}
	path := filepath.Join(filepath.Dir(w.file.Name()), rand.Text()[:16]+packSuffix)
	return &pack{path, int64(w.size) + int64(len(tail)), index}, disk.Publish(w.file, path)
}
