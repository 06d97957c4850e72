// Package edit changes text as a model asks, and nothing else in the file.
//
// A model sees and writes UTF-8 with "\n". A Document puts its change back
// into the file's own encoding, byte order mark and line endings.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const bom = "\uFEFF"

// ErrBinary means that a file is not text.
var ErrBinary = errors.New("the file is binary")

// A Document is a text file. The zero Document is a file that does not exist yet.
type Document struct {
	Text string // without a byte order mark, and with "\n" for "\r\n"

	raw      string // Text with its own line endings
	mark     string
	encoding encoding
	damaged  bool // encoding Text would not give the file's bytes
}

// Decode reads UTF-8, UTF-16 or Windows-1252. Its only error is ErrBinary.
func Decode(data []byte) (Document, error) {
	d := Document{encoding: detect(data)}
	d.raw = d.encoding.decode(data)
	if looksBinary(d.raw) {
		return Document{}, ErrBinary
	}
	if d.encoding == utf16LE || d.encoding == utf16BE {
		again, _ := d.encoding.encode(d.raw) // UTF-16 has every character
		d.damaged = !bytes.Equal(again, data)
	}
	if rest, ok := strings.CutPrefix(d.raw, bom); ok {
		d.mark, d.raw = bom, rest
	}
	d.Text = Normalize(d.raw)
	return d, nil
}

// Normalize gives text the line endings of Document.Text.
func Normalize(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Encode returns the bytes of the file with text in place of d.Text.
func (d Document) Encode(text string) ([]byte, error) {
	if d.damaged {
		return nil, fmt.Errorf("the file is not valid %s, so an edit would change other bytes: convert it with iconv first", d.encoding)
	}
	if d.mark != "" && !strings.HasPrefix(d.Text, bom) {
		text = strings.TrimPrefix(text, bom)
	}
	switch crlf := len(d.raw) - len(d.Text); crlf {
	case 0:
	case strings.Count(d.Text, "\n"):
		text = strings.ReplaceAll(text, "\n", "\r\n")
	default:
		text = d.mixedEndings(text)
	}
	return d.encoding.encode(d.mark + text)
}

// mixedEndings keeps the ending of each unchanged line. A new line ends like the one that it replaces or precedes.
func (d Document) mixedEndings(text string) string {
	var out strings.Builder
	rest, offset := d.raw, 0 // offset is where rest starts in d.Text
	ending := "\n"
	advance := func(to int) string {
		from := rest
		for ; offset < to; offset++ {
			if strings.HasPrefix(rest, "\r\n") {
				rest = rest[1:]
			}
			rest = rest[1:]
		}
		return from[:len(from)-len(rest)]
	}
	for _, e := range udiff.Lines(d.Text, text) {
		out.WriteString(advance(e.Start))
		if line, _, found := strings.Cut(rest, "\n"); found {
			ending = "\n"
			if strings.HasSuffix(line, "\r") {
				ending = "\r\n"
			}
		}
		advance(e.End)
		out.WriteString(strings.ReplaceAll(e.New, "\n", ending))
	}
	return out.String() + rest
}

// A Change describes the step from one text to another.
type Change struct {
	Diff           string // unified
	Text           string // the added lines
	Added, Removed int
}

// Compare describes the step from before to after in the file called name.
func Compare(name, before, after string) Change {
	var c Change
	var added strings.Builder
	edits := udiff.Lines(before, after)
	for _, e := range edits {
		added.WriteString(e.New)
		c.Added += CountLines(e.New)
		c.Removed += CountLines(before[e.Start:e.End])
	}
	c.Text = added.String()
	c.Diff, _ = udiff.ToUnified(name, name, before, edits, udiff.DefaultContextLines) // its own edits always fit
	return c
}

// CountLines counts a last line that has no newline too.
func CountLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
