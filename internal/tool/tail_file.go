package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/edit"
	"belay/internal/gate"
	"belay/internal/plain"
)

// tailWindow holds a page even of UTF-16, and a margin.
const tailWindow = 2*maxPage + margin

func tailFile() spec {
	return spec{
		name: "tail_file", about: "Read the last lines of a file (50 by default).", onlyLooks: true,
		params: []param{pathParam(true), {name: "lines", kind: number, also: "n count limit num_lines"}},
		plan:   func(ctx context.Context, c call) (gate.Action, error) { return c.reading(ctx, c.tail) },
	}
}

func (c call) tail(ctx context.Context, p place) (string, error) {
	e, err := c.regular(ctx, p)
	if err != nil {
		return "", err
	}
	start := max(e.Size-tailWindow, 0) &^ 1 // UTF-16 comes in pairs
	data, err := c.load(ctx, p.real, start, maxFile)
	if err != nil {
		return "", err
	}
	doc, err := edit.Decode(data)
	if errors.Is(err, edit.ErrBinary) {
		return describeBinary(p, data, e.Size), nil
	}
	view, note := c.mask(doc.Text), ""
	from := afterLines(view, edit.CountLines(view)-c.count("lines", 50, maxPage))
	if len(view)-from > maxPage || start > 0 && from == 0 {
		from = wholeAt(view, max(len(view)-maxPage, 0))
		if next := from + afterLines(view[from:], 1); next < len(view) {
			from = next
		}
		note = fmt.Sprintf("[truncated to the last %s]\n", plain.Bytes(int64(len(view)-from)))
	}
	if start > 0 {
		c.remember(p, sighting{})
	} else {
		c.saw(p, data, from, len(view), len(view))
	}
	if strings.TrimSpace(view) == "" {
		return "[the file is empty]", nil
	}
	return note + view[from:], nil
}
