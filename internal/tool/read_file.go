package tool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"unicode/utf8"

	"belay/internal/edit"
	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/plain"
)

const (
	usualPage = 48 << 10
	maxPage   = 96 << 10 // with its note, within what the gate passes on
	// margin is loaded beyond a page of a large file, so that a secret at the edge is seen whole.
	margin = 16 << 10
)

func readFile() spec {
	return spec{
		name: "read_file", about: "Read a text file, a page at a time.", onlyLooks: true,
		params: []param{
			pathParam(true),
			{name: "line", kind: number, about: "first line, from 1", also: "offset start start_line from"},
			{name: "lines", kind: number, about: "how many", also: "limit count max_lines"},
			{name: "column", kind: number},
			{name: "max_bytes", kind: number, also: "bytes"},
		},
		plan: func(ctx context.Context, c call) (gate.Action, error) { return c.reading(ctx, c.readPage) },
	}
}

func (c call) readPage(ctx context.Context, p place) (string, error) {
	e, err := c.regular(ctx, p)
	if err != nil {
		return "", err
	}
	first, column := c.count("line", 1, math.MaxInt), c.count("column", 1, math.MaxInt)
	room := max(c.count("max_bytes", usualPage, maxPage), 1)
	large := e.Size > maxFile
	var data []byte
	if large {
		data, err = c.window(ctx, p, first, column, room+margin)
	} else {
		data, err = c.load(ctx, p.real, 0, maxFile)
	}
	if err != nil {
		return "", err
	}
	doc, err := edit.Decode(data)
	if errors.Is(err, edit.ErrBinary) {
		c.remember(p, sighting{})
		return describeBinary(p, data, e.Size), nil
	}
	view := c.mask(doc.Text)

	from, total := 0, plain.Bytes(e.Size)
	if !large {
		lines := edit.CountLines(view)
		if first > max(lines, 1) {
			return "", fmt.Errorf("%s has only %s", p.name, plain.Count(lines, "line"))
		}
		from, total = afterLines(view, first-1), plain.Count(lines, "line")
		from = wholeAt(view, from+min(column-1, afterLines(view[from:], 1)))
	}
	page := cutPage(view[from:], c.count("lines", math.MaxInt, math.MaxInt), room)
	more := from+len(page) < len(view)
	if large {
		c.remember(p, sighting{})
	} else {
		c.saw(p, data, from, from+len(page), len(view))
	}

	switch next := first + strings.Count(page, "\n"); {
	case view == "":
		return "[the file is empty]", nil
	case !more:
		return page, nil
	case strings.HasSuffix(page, "\n"):
		return fmt.Sprintf("%s[truncated: the file has %s; go on with line=%d]", page, total, next), nil
	default:
		return fmt.Sprintf("%s\n[truncated: the file has %s; go on with line=%d, column=%d]", page, total, next, column+len(page)), nil
	}
}

func describeBinary(p place, head []byte, size int64) string {
	return fmt.Sprintf("[%s is a binary file: %s, %s]", p.name, http.DetectContentType(head), plain.Bytes(size))
}

// afterLines is the offset in text that follows its first n lines.
func afterLines(text string, n int) (offset int) {
	for line := range strings.Lines(text) {
		if n--; n < 0 {
			break
		}
		offset += len(line)
	}
	return offset
}

// wholeAt moves an offset back to the start of a character.
func wholeAt(text string, offset int) int {
	for back := 1; back < utf8.UTFMax && 0 < offset && offset < len(text) && !utf8.RuneStart(text[offset]); back++ {
		offset--
	}
	return offset
}

// cutPage takes the whole lines that fit, or else the start of the first.
func cutPage(text string, lines, room int) string {
	text = text[:afterLines(text, lines)]
	if len(text) <= room {
		return text
	}
	if end := strings.LastIndexByte(text[:room], '\n'); end >= 0 {
		return text[:end+1]
	}
	_, least := utf8.DecodeRuneInString(text)
	return text[:max(wholeAt(text, room), least)]
}

// window loads a part of a file that is too large to hold.
func (c call) window(ctx context.Context, p place, line, column, size int) (data []byte, err error) {
	err = c.open(ctx, p.real, 0, func(file io.Reader) error {
		r := bufio.NewReaderSize(file, 256<<10)
		for at := 1; at < line && err == nil; {
			if _, err = r.ReadSlice('\n'); err == nil {
				at++
			} else if errors.Is(err, bufio.ErrBufferFull) {
				err = nil
			}
		}
		if err == nil {
			_, err = r.Discard(column - 1)
		}
		if err == nil {
			_, err = r.Peek(1)
		}
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(r, int64(size)))
		}
		return err
	})
	if errors.Is(err, io.EOF) {
		err = hint.Errorf("tail_file shows its end", "%s ends before line %d, column %d", p.name, line, column)
	}
	return data, err
}
