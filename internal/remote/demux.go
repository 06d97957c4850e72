package remote

import (
	"bytes"
	"io"
	"strings"
)

// A piece is part of what a channel says: output, or a record that one of belay's scripts printed.
type piece struct {
	stderr bool
	kind   string // a record's first word; "" for output
	text   string // the rest of a record
	data   []byte // output
}

// maxRecord bounds the memory that a line without an end can take.
const maxRecord = 1 << 20

// demux splits r into output and records until it ends or emit returns false.
// A record is mark, a word, any text and a newline, and may start anywhere.
func demux(r io.Reader, mark []byte, emit func(piece) bool) {
	var held []byte
	buf := make([]byte, 64<<10)
	for {
		n, err := r.Read(buf)
		held = append(held[:len(held):len(held)], buf[:n]...) // a fresh array: pieces keep the old one
		for {
			p, used := nextPiece(held, mark)
			if used == 0 {
				break
			}
			if held = held[used:]; !emit(p) {
				return
			}
		}
		if err != nil {
			if len(held) > 0 {
				emit(piece{data: held})
			}
			return
		}
	}
}

// nextPiece uses no bytes if it cannot yet tell what they are.
func nextPiece(b, mark []byte) (p piece, used int) {
	at := bytes.Index(b, mark)
	if at < 0 {
		at = len(b)
		if i := bytes.LastIndexByte(b, mark[0]); i >= 0 && bytes.HasPrefix(mark, b[i:]) {
			at = i
		}
		return piece{data: b[:at]}, at
	}
	if at > 0 {
		return piece{data: b[:at]}, at
	}
	line, _, whole := bytes.Cut(b, []byte{'\n'})
	switch {
	case whole:
		p.kind, p.text, _ = strings.Cut(string(line[len(mark):]), " ")
		return p, len(line) + 1
	case len(b) > maxRecord:
		return piece{data: b}, len(b)
	}
	return p, 0
}
