package edit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// An encoding turns bytes into text, and that text back into the same bytes.
type encoding int

const (
	utf8Text encoding = iota // stray invalid bytes stay in the string as they are
	utf16LE
	utf16BE
	windows1252 // also carries any other 8-bit encoding unharmed
)

const sniffBytes = 8 << 10

func (e encoding) String() string {
	return [...]string{"UTF-8", "UTF-16LE", "UTF-16BE", "Windows-1252"}[e]
}

func detect(data []byte) encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return utf16LE
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return utf16BE
	}
	// Without a mark, UTF-16 shows as zeros in every other byte.
	head := data[:min(len(data), sniffBytes)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch often := max(len(head)/4, 1); {
	case zeros[1] > often && zeros[0] < zeros[1]/8+1:
		return utf16LE
	case zeros[0] > often && zeros[1] < zeros[0]/8+1:
		return utf16BE
	case mostlyUTF8(data):
		return utf8Text
	}
	return windows1252
}

func mostlyUTF8(data []byte) bool {
	if utf8.Valid(data) || bytes.HasPrefix(data, []byte(bom)) {
		return true
	}
	balance := 0
	for len(data) > 0 {
		r, n := utf8.DecodeRune(data)
		if n > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
		data = data[n:]
	}
	return balance >= 0
}

func (e encoding) order() interface {
	binary.ByteOrder
	binary.AppendByteOrder
} {
	if e == utf16BE {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func (e encoding) decode(data []byte) string {
	switch e {
	case utf16LE, utf16BE:
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = e.order().Uint16(data[2*i:])
		}
		return string(utf16.Decode(units))
	case windows1252:
		var b strings.Builder
		for _, c := range data {
			b.WriteRune(rune1252(c))
		}
		return b.String()
	}
	return string(data)
}

// rune1252 maps the five bytes that the code page leaves undefined to control characters, as Windows does.
func rune1252(c byte) rune {
	if r := charmap.Windows1252.DecodeByte(c); r != utf8.RuneError {
		return r
	}
	return rune(c)
}

func (e encoding) encode(text string) (data []byte, err error) {
	switch e {
	case utf16LE, utf16BE:
		for _, unit := range utf16.Encode([]rune(text)) {
			data = e.order().AppendUint16(data, unit)
		}
	case windows1252:
		for _, r := range text {
			c, ok := charmap.Windows1252.EncodeRune(r)
			if !ok {
				if c = byte(r); rune1252(c) != r {
					return nil, fmt.Errorf("the file is in %s, which has no %q: write it another way, or convert the file with iconv first", e, r)
				}
			}
			data = append(data, c)
		}
	default:
		data = []byte(text)
	}
	return data, nil
}

// looksBinary goes by NULs, and by control characters that text does not use.
func looksBinary(text string) bool {
	head := text[:min(len(text), sniffBytes)]
	odd := 0
	for i := range len(head) {
		if c := head[i]; c < ' ' && (c < '\a' || c > '\r') && c != '\x1b' {
			odd++
		}
	}
	return strings.Contains(head, "\x00") || odd > 2 && odd*20 > len(head)
}
