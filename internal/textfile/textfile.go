// Package textfile reads small text files as people save them, and writes
// them so that a crash leaves the old contents or the new, never a part.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"belay/internal/hint"
	"belay/internal/plain"
)

// MaxBytes is the size of the largest file that Read accepts.
const MaxBytes = 4_000_000

var (
	errNotText    = errors.New("it is not UTF-8 or UTF-16 text")
	errNotRegular = errors.New("it is not a regular file")
)

// Decode turns UTF-8 or UTF-16, with or without a byte order mark, into UTF-8
// with "\n" line ends. Bytes that are not valid become U+FFFD.
func Decode(data []byte) (string, error) {
	decoded, err := encodingOf(data).NewDecoder().Bytes(data)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return "", hint.Errorf("save it as UTF-8", "%w", errNotText)
	}
	text := strings.TrimLeft(string(decoded), "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}

// EncodeLike is the reverse of Decode: text in the encoding and line ends of original.
func EncodeLike(original []byte, text string) ([]byte, error) {
	if decoded, _ := encodingOf(original).NewDecoder().Bytes(original); bytes.IndexByte(decoded, '\r') >= 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return encodingOf(original).NewEncoder().Bytes([]byte(text))
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case len(data) < 2:
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return unicode.UTF8BOM
	case data[0] == 0xff && data[1] == 0xfe:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case data[0] == 0xfe && data[1] == 0xff:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case data[0] != 0 && data[1] == 0 && len(data)%2 == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case data[0] == 0 && data[1] != 0 && len(data)%2 == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF8
}

// Read decodes the file at path. For a missing one the error is fs.ErrNotExist.
func Read(path string) (string, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return "", err
	}
	text, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", plain.Line(path), err)
	}
	return text, nil
}

// ReadBytes reads a regular file of at most MaxBytes. It never opens a pipe or
// a device, which a repository's symlink could name to make belay wait for ever.
func ReadBytes(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, hint.Errorf("put a text file in its place", "%s: %w", plain.Line(path), errNotRegular)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, hint.Errorf("shorten it", "%s is larger than %s", plain.Line(path), plain.Bytes(MaxBytes))
	}
	return data, err
}
