// Package gitindex tells a git index that was merely refreshed from one in which
// something else is staged. What it cannot parse counts as different.
package gitindex

import (
	"bytes"
	"encoding/binary"
)

const (
	headerSize = 12
	statSize   = 40 // times, device, inode, mode, owner and size
	modeAt     = 24
	extended   = 0x4000
)

// Same reports whether two index files stage the same paths, modes, objects and flags.
func Same(a, b []byte) bool {
	for _, hashSize := range []int{20, 32} {
		x, okX := staged(a, hashSize)
		y, okY := staged(b, hashSize)
		if okX && okY {
			return bytes.Equal(x, y)
		}
	}
	return false
}

// staged returns an index without what git only caches in it.
func staged(data []byte, hashSize int) (out []byte, ok bool) {
	if len(data) < headerSize+hashSize || string(data[:4]) != "DIRC" {
		return nil, false
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, false
	}
	data = data[headerSize : len(data)-hashSize]
	for range count {
		name := statSize + hashSize + 2
		if len(data) <= name {
			return nil, false
		}
		if binary.BigEndian.Uint16(data[name-2:])&extended != 0 {
			name += 2
		}
		if version == 4 { // a number says how much of the previous name to drop
			for name < len(data) && data[name]&0x80 != 0 {
				name++
			}
			name++
		}
		length := bytes.IndexByte(data[min(name, len(data)):], 0)
		end := name + length + 1
		size := end
		if version < 4 {
			size = (end + 7) &^ 7
		}
		if length < 0 || size > len(data) {
			return nil, false
		}
		out = append(append(out, data[modeAt:modeAt+4]...), data[statSize:end]...)
		data = data[size:]
	}
	for len(data) >= 8 {
		size := 8 + int64(binary.BigEndian.Uint32(data[4:]))
		if size > int64(len(data)) {
			return nil, false
		}
		if data[0] < 'A' || data[0] > 'Z' { // an extension that git may not ignore
			out = append(out, data[:size]...)
		}
		data = data[size:]
	}
	return out, len(data) == 0
}
