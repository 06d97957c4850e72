package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxInline is the largest file that travels as part of a script. A larger one follows the
// script on standard input, which is faster by the byte but costs a round trip and the channel.
const maxInline = 256 << 10

var errWrongSize = errors.New("the contents are not of the size announced")

// A contents is a file's bytes on their way to the target.
type contents struct {
	size  int64
	write func(io.Writer) error
}

func (c contents) streamed() bool { return c.size > maxInline }

// script defines _fill, and says how the bytes travel in the word that change.sh expects.
func (c contents) script() (definition, how string, err error) {
	if c.streamed() {
		return fmt.Sprintf("_fill() { _take %d \"$1\"; }\n", c.size), "streamed", nil
	}
	var data bytes.Buffer
	if err := c.copy(&data); err != nil {
		return "", "", err
	}
	var b strings.Builder
	b.WriteString("_fill() { { true")
	// In pieces, for a shell whose printf is a program.
	for piece := range slices.Chunk(data.Bytes(), 16<<10) {
		b.WriteString(" &&\nprintf '")
		writeFormat(&b, piece)
		b.WriteString("'")
	}
	b.WriteString("; } >>\"$1\"; }\n")
	return b.String(), "inline", nil
}

// writeFormat writes a printf format that prints data and can stand in single quotes.
func writeFormat(b *strings.Builder, data []byte) {
	for i, c := range data {
		switch {
		case c == '%':
			b.WriteString("%%")
		case c == '\'' || c == '\\' || c > '~' || c < ' ' && c != '\n' && c != '\t' || c == '-' && i == 0:
			b.Write([]byte{'\\', '0' + c>>6, '0' + c>>3&7, '0' + c&7})
		default:
			b.WriteByte(c)
		}
	}
}

// copy writes exactly size bytes, or fails.
func (c contents) copy(w io.Writer) error {
	limited := &exactWriter{w, c.size}
	err := c.write(limited)
	if err == nil && limited.left > 0 {
		return errWrongSize
	}
	return err
}

type exactWriter struct {
	w    io.Writer
	left int64
}

func (e *exactWriter) Write(p []byte) (int, error) {
	if int64(len(p)) > e.left {
		return 0, errWrongSize
	}
	e.left -= int64(len(p))
	return e.w.Write(p)
}

// upload is the standard input from which _take reads each file in turn; nil if there are none.
// wait ends it, and returns the reason if a file's source failed.
func upload(all []contents) (stdin io.Reader, wait func() error) {
	if len(all) == 0 {
		return nil, func() error { return nil }
	}
	r, w := io.Pipe()
	failed := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(all) && err == nil; i++ {
			if err = all[i].copy(w); err == nil {
				_, err = io.WriteString(w, "ok\n")
			}
		}
		closeAll(w)
		failed <- err
	}()
	return r, func() error {
		closeAll(r)
		if err := <-failed; !errors.Is(err, io.ErrClosedPipe) {
			return err
		}
		return nil
	}
}
